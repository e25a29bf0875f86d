//! Picks one of a head's legal choices, with congestion in view.

use std::hint::select_unpredictable;
use std::ptr;

use super::{Choice, Routing, Selector};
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
pub struct Candidate<'a> {
    /// The choice.
    pub choice: &'a Choice,
    /// Flits sent on its link, over all VCs, whose credits have not come back.
    pub backlog_flits: u32,
}

impl Selector {
    /// The selector for a routing. The setting is not read where there is nothing to select.
    pub(crate) fn from_settings(settings: &mut Settings, routing: &dyn Routing) -> Result<Self> {
        routing.selector().map_or(Ok(Self::First), |default| settings.get_or(&SELECTOR, default))
    }

    /// The choices that a newly routed head keeps: all or, where the rule decides once for all, that one
    /// and any escape. `chance` belongs to this head in this cycle.
    #[inline(always)]
    pub fn commit<Backlog: Fn(&Choice) -> u32, Chance: FnOnce() -> Seed>(
        self,
        choices: &[Choice],
        backlog_flits: Backlog,
        chance: Chance,
    ) -> impl Iterator<Item = &Choice> + use<'_, Backlog, Chance> {
        let rivals = || choices.iter().filter(|choice| !choice.escape);
        let winner = match self {
            _ if choices.len() < 2 => None,
            Self::BestOfTwo if rivals().nth(1).is_some() => {
                let (count, chance) = (rivals().count() as u64, chance());
                let draw = |turn| rivals().nth(chance.child(turn).below(count) as usize);
                (0..2).filter_map(draw).min_by_key(|choice| backlog_flits(choice))
            }
            Self::Threshold { flits } => {
                let (mut best, mut margin) = ((u64::MAX, None), 0);
                for choice in rivals() {
                    let cost =
                        u64::from(backlog_flits(choice)) * u64::from(choice.hops_left) + margin;
                    best = select_unpredictable(cost < best.0, (cost, Some(choice)), best);
                    margin = flits.into();
                }
                best.1
            }
            _ => None,
        };
        choices
            .iter()
            .filter(move |&it| winner.is_none_or(|winner| it.escape || ptr::eq(it, winner)))
    }

    /// Picks a candidate, and returns what came with it; an escape only if there is no other.
    /// `chance` belongs to this head in this cycle.
    #[inline(always)]
    pub fn select<'a, T>(
        self,
        candidates: impl Iterator<Item = (T, Candidate<'a>)>,
        chance: impl Fn() -> Seed,
    ) -> Option<T> {
        let breaks_ties_at_random = matches!(self, Self::Random | Self::MostCredits);
        let (mut best, mut least, mut best_index) = (None, u64::MAX, 0);
        for (index, (it, Candidate { choice, backlog_flits })) in (0..).zip(candidates) {
            let backlog = u64::from(backlog_flits);
            let congestion = match self {
                Self::MostCredits => backlog,
                Self::Ugal => (backlog + UNLOADED_HOP_CYCLES) * u64::from(choice.hops_left),
                _ => 0,
            };
            let cost = u64::from(choice.escape) << 63 | congestion;
            let wins_tie = || {
                let chance = chance();
                chance.child(index).below(u64::MAX) < chance.child(best_index).below(u64::MAX)
            };
            if cost < least || cost == least && breaks_ties_at_random && wins_tie() {
                (best, least, best_index) = (Some(it), cost, index);
            }
        }
        best
    }
}
