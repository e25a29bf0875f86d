//! Picks one of a head's legal choices, with congestion in view.

use super::{Choice, Choices, Routing, Selector};
use crate::Result;
use crate::random::Seed;
use crate::settings::{Settings, Typed};

crate::keys! {
    /// How an adaptive routing picks among its open choices: `first`, `random`, `most-credits`,
    /// `ugal` (the least hops left × (backlog in flits + 5)), or `best-of-two` (the one with less
    /// backlog of two drawn at random, open or not, and once for all).
    pub(crate) SELECTOR: Selector = "routing.selector";
}

/// What UGAL takes a hop to cost without a backlog: its cycles at the default timing. It keeps a
/// passing packet from sending the next on a detour.
const UNLOADED_HOP_CYCLES: u64 = 5;

impl Typed for Selector {}

/// A choice that has a VC to grant in this cycle.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// The choice, narrowed to the VCs that can be granted.
    pub choice: Choice,
    /// Flits sent on its link, over all VCs, whose credits have not come back.
    pub backlog_flits: u32,
}

impl Selector {
    /// The selector for a routing. The setting is not read where there is nothing to select.
    pub(crate) fn from_settings(settings: &mut Settings, routing: &dyn Routing) -> Result<Self> {
        routing.selector().map_or(Ok(Self::First), |default| settings.get_or(&SELECTOR, default))
    }

    /// Where the rule decides once for all, drops a newly routed head's choices but for that one
    /// and any escape. `chance` belongs to this head in this cycle.
    #[inline]
    pub fn commit(
        self,
        choices: &mut Choices,
        backlog_flits: impl Fn(&Choice) -> u32,
        chance: Seed,
    ) {
        let rivals = || choices.iter().filter(|choice| !choice.escape);
        let winner = match self {
            _ if choices.len() < 2 => None,
            Self::BestOfTwo if rivals().nth(1).is_some() => {
                let count = rivals().count() as u64;
                let draw = |turn| rivals().nth(chance.child(turn).below(count) as usize);
                (0..2).filter_map(draw).min_by_key(|choice| backlog_flits(choice))
            }
            Self::Threshold { flits } if rivals().nth(1).is_some() => {
                let cost = |&(index, choice): &(usize, &Choice)| {
                    let margin = if index == 0 { 0 } else { flits };
                    u64::from(backlog_flits(choice)) * u64::from(choice.hops_left)
                        + u64::from(margin)
                };
                rivals().enumerate().min_by_key(cost).map(|(_, choice)| choice)
            }
            _ => None,
        };
        if let Some(&winner) = winner {
            choices.retain(|choice| choice.escape || *choice == winner);
        }
    }

    /// Picks a candidate; an escape only if there is no other. `chance` belongs to this head in
    /// this cycle.
    #[inline]
    pub fn select(self, candidates: &[Candidate], chance: Seed) -> Option<&Candidate> {
        let count = candidates.len() as u64;
        let cost = |index: u64, Candidate { choice, backlog_flits }: &Candidate| {
            let backlog = u64::from(*backlog_flits);
            let (congestion, tie_break) = match self {
                Self::First | Self::BestOfTwo | Self::Threshold { .. } => (0, index),
                Self::Random => (0, chance.child(index).below(u64::MAX)),
                Self::MostCredits => (backlog, chance.child(index).below(u64::MAX)),
                Self::Ugal => {
                    ((backlog + UNLOADED_HOP_CYCLES) * u64::from(choice.hops_left), index)
                }
            };
            (choice.escape, congestion, tie_break)
        };
        if count == 1 {
            return candidates.first();
        }
        (0..count)
            .zip(candidates)
            .min_by_key(|&(index, candidate)| cost(index, candidate))
            .map(|(_, best)| best)
    }
}
