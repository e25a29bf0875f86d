//! Picks one of a head's legal choices, with congestion in view.

use std::hint::select_unpredictable;
use std::ptr;

use super::{Choice, Routing, Selector};
use crate::Result;
use crate::random::Seed;
use crate::settings::{Settings, Typed};

crate::keys! {
    /// How an adaptive routing picks among its open choices: `first`, `random`, `most-credits`,
    /// `ugal` (the least hops left × (backlog in flits + 5)), `round-robin` (the next open VC after
    /// the last that its input VC was granted, escape or not), or `best-of-two` (the one with less
    /// backlog of two drawn at random, open or not, and once for all).
    pub(crate) SELECTOR: Selector = "routing.selector";
}

/// What UGAL takes a hop to cost without a backlog: its cycles at the default timing. It keeps a
/// passing packet from sending the next on a detour.
const UNLOADED_HOP_CYCLES: u64 = 5;

/// As many as fit in a cost, below a backlog and the bit that makes an escape the last resort.
const TIE_BREAKS: u64 = 1 << 31;

impl Typed for Selector {}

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
        Self::kept(choices, self.decide(choices, backlog_flits, chance))
    }

    /// The choices that a head keeps, given the `winner` of a [decision](Self::decide).
    #[inline(always)]
    pub(crate) fn kept<'a>(
        choices: &'a [Choice],
        winner: Option<&'a Choice>,
    ) -> impl Iterator<Item = &'a Choice> {
        choices
            .iter()
            .filter(move |&it| winner.is_none_or(|winner| it.escape || ptr::eq(it, winner)))
    }

    /// The choice that a newly routed head takes once for all, if the rule is of that kind.
    #[inline(always)]
    pub(crate) fn decide(
        self,
        choices: &[Choice],
        backlog_flits: impl Fn(&Choice) -> u32,
        chance: impl FnOnce() -> Seed,
    ) -> Option<&Choice> {
        let rivals = || choices.iter().filter(|choice| !choice.escape);
        match self {
            _ if choices.len() < 2 => None,
            Self::BestOfTwo if rivals().nth(1).is_some() => {
                let (count, chance) = (rivals().count() as u64, chance());
                let draw = |turn| rivals().nth(chance.child(turn).below(count) as usize);
                (0..2).filter_map(draw).min_by_key(|choice| backlog_flits(choice))
            }
            Self::Threshold { flits } => {
                let (mut least, mut best, mut margin) = (u64::MAX, None, 0);
                for choice in rivals() {
                    let cost =
                        u64::from(backlog_flits(choice)) * u64::from(choice.hops_left) + margin;
                    best = select_unpredictable(cost < least, Some(choice), best);
                    (least, margin) = (least.min(cost), flits.into());
                }
                best
            }
            _ => None,
        }
    }

    /// What an open choice costs a head, which takes the first of the cheapest. `backlog_flits` were
    /// sent on its link and their credits have not come back. `turn` orders its first open VC among the
    /// router's, from the arbiter's pointer on. `chance` belongs to this choice in this cycle.
    #[inline(always)]
    pub fn cost(
        self,
        choice: &Choice,
        backlog_flits: u32,
        turn: impl FnOnce() -> u32,
        chance: impl FnOnce() -> Seed,
    ) -> u64 {
        let (backlog, tie_break) = (u64::from(backlog_flits), || chance().below(TIE_BREAKS));
        let congestion = match self {
            Self::First | Self::BestOfTwo | Self::Threshold { .. } => 0,
            Self::RoundRobin => return turn().into(),
            Self::Random => tie_break(),
            Self::MostCredits => backlog * TIE_BREAKS + tie_break(),
            Self::Ugal => (backlog + UNLOADED_HOP_CYCLES) * u64::from(choice.hops_left),
        };
        u64::from(choice.escape) << 63 | congestion
    }
}
