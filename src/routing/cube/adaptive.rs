//! Fully adaptive minimal routing, with Duato's escape VCs or without.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::dateline::{Dateline, MEMORY_BITS, MEMORY_MASK, Stepper};
use super::grid::Grid;
use super::ordered::Order;
use crate::Result;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, Routing, Selector};
use crate::settings::Settings;
use crate::units::VcMask;

crate::keys! {
    /// The routing on the escape VCs of `adaptive` routing: `dimension-order` or `direction-order`.
    ESCAPE: Order = "routing.escape", default "dimension-order";
}

pub(super) const WITH_ESCAPE: Algorithm = Algorithm {
    names: &["adaptive", "duato"],
    summary: "Cubes: any shortest path, with the lowest VC (on a torus, the lowest two) as an escape.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(Duato::new(settings, context)?)),
};

pub(super) const UNRESTRICTED: Algorithm = Algorithm {
    names: &["minimal-adaptive", "unrestricted"],
    summary: "Cubes: any shortest path on any VC. It can deadlock.",
    keys: &[],
    build: |_, context| Ok(Arc::new(Unrestricted(Grid::new(context)?))),
};

struct Unrestricted(Grid);

impl Routing for Unrestricted {
    fn route(&self, head: Head, choices: &mut Choices) {
        let Self(grid) = self;
        choices.extend(grid.leave(head));
        let hops_left = grid.hops_left(head);
        for gap in grid.gaps(head) {
            choices.extend(
                gap.ways().map(|minus| Choice {
                    hops_left,
                    ..Choice::new(gap.port(minus), grid.any_vc, 0)
                }),
            );
        }
    }

    fn reads_arrival(&self) -> bool {
        false
    }

    fn selector(&self) -> Option<Selector> {
        Some(Selector::MostCredits)
    }
}

/// The state is a dateline memory for each dimension. Adaptive hops update it too, so that a
/// packet never returns to a class that it has left.
struct Duato {
    grid: Grid,
    order: Order,
    escape: Stepper,
    adaptive_vcs: VcMask,
}

impl Duato {
    fn new(settings: &mut Settings, context: &Context) -> Result<Self> {
        let grid = Grid::new(context)?;
        let rule = Dateline::from_settings(settings, &grid.cube)?;
        context.need_vcs(rule.classes() + 1, "adaptive routing with its escape")?;
        Ok(Self {
            grid,
            order: settings.get(&ESCAPE)?,
            escape: Stepper::new(rule, VcMask::all(rule.classes())),
            adaptive_vcs: VcMask::range(rule.classes()..context.vcs),
        })
    }
}

impl Routing for Duato {
    fn route(&self, head: Head, choices: &mut Choices) {
        let (first, mut hops_left) = (choices.len(), 0);
        // The escape is the first hop of all or, in direction order, the first in a + direction.
        let (mut escape, mut escape_rank) = ((0, VcMask::EMPTY), u8::MAX);
        for gap in self.grid.gaps(head) {
            let (shift, mut minus) = (gap.dimension * MEMORY_BITS, gap.is_minus());
            let mut rank = u8::from(minus & (self.order == Order::Direction));
            loop {
                let hop = self.escape.step(gap, minus, head.state >> shift & MEMORY_MASK);
                let state = head.state & !(MEMORY_MASK << shift) | hop.state << shift;
                escape = select_unpredictable(rank < escape_rank, (choices.len(), hop.vcs), escape);
                escape_rank = escape_rank.min(rank);
                choices.push(Choice { vcs: self.adaptive_vcs, state, atomic: true, ..hop });
                if !gap.is_tie() || minus {
                    break;
                }
                (minus, rank) = (true, u8::MAX);
            }
            hops_left += gap.axis.distance(gap.from, gap.to);
        }
        let (index, vcs) = escape;
        let escape = match choices.len() > first {
            true => Some(Choice { vcs, atomic: false, ..choices[index] }),
            false => self.grid.leave(head),
        };
        if let Some(escape) = escape {
            choices.push(Choice { escape: true, ..escape });
        }
        let hops_left = hops_left.try_into().unwrap_or(u16::MAX);
        choices[first..].iter_mut().for_each(|choice| choice.hops_left = hops_left);
    }

    fn reads_arrival(&self) -> bool {
        false
    }

    fn selector(&self) -> Option<Selector> {
        Some(Selector::MostCredits)
    }
}
