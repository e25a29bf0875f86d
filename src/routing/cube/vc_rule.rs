//! Dimension order under the rules for VCs that BookSim has beside the usual one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::grid::{Gap, Grid};
use crate::Result;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, RouteState, Routing, Selector};
use crate::settings::{Settings, Typed};
use crate::topology::cube::Wiring;
use crate::units::{NodeId, VcMask};

crate::keys! {
    /// The VCs that a packet may use in `restricted-vcs` routing. `destination`: its destination's
    /// share. `coordinate` (meshes): the share of the place where it will turn. On a mesh both hold from the node on. `upper-third`
    /// (meshes): only those. `two-datelines` (tori): the upper half of a ring if it will cross the
    /// wrap link, the lower if it will cross the middle, and otherwise either. `escape`: VC 0 (on a
    /// torus, 0 or 1) when no other (on a torus, VC 3) is free, and from then on.
    RULE: Rule = "routing.vc_rule";
}

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["restricted-vcs"],
    summary: "Meshes and tori: dimension order, on the VCs that `routing.vc_rule` allows.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(Restricted::new(settings, context)?)),
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    Destination,
    Coordinate,
    UpperThird,
    TwoDatelines,
    Escape,
}

impl Typed for Rule {}

/// The state is these bits, and above them the coins that the packet has yet to toss.
const HAS_ESCAPED: RouteState = 1;
/// It is on its way round a ring, and the next two bits say how.
const IS_UNDER_WAY: RouteState = 2;
const MINUS: RouteState = 4;
const UPPER: RouteState = 8;
const COINS_SHIFT: u32 = 4;

/// On a torus, the only VC that is no escape.
const FREE_RING_VC: u32 = 3;

struct Restricted {
    grid: Grid,
    rule: Rule,
    vcs: u32,
}

impl Restricted {
    fn new(settings: &mut Settings, context: &Context) -> Result<Self> {
        let (grid, rule) = (Grid::new(context)?, settings.get(&RULE)?);
        let (axes, has_rings) = (grid.cube.axes(), grid.cube.has_rings());
        let needed = match rule {
            _ if axes.iter().any(|axis| axis.wiring == Wiring::OneWayRing) => None,
            Rule::Destination => Some(context.topology.nodes()),
            Rule::Coordinate => axes.iter().map(|axis| axis.size).max().filter(|_| !has_rings),
            Rule::UpperThird => (!has_rings).then_some(3),
            Rule::TwoDatelines => has_rings.then_some(2),
            Rule::Escape => Some(if has_rings { FREE_RING_VC + 1 } else { 2 }),
        };
        let cause = format!("this rule does not fit this {}", context.topology.shape().describe());
        let needed = needed.ok_or_else(|| RULE.error(cause, RULE.info.doc))?;
        context.need_vcs(needed, "this rule for VCs")?;
        Ok(Self { grid, rule, vcs: context.vcs })
    }

    /// The state with a way round the ring and a class, both of which hold for the whole dimension.
    fn enter(&self, gap: Gap<'_>, state: RouteState) -> RouteState {
        if state & IS_UNDER_WAY != 0 || gap.axis.wiring == Wiring::Open {
            return state;
        }
        let mut coins = state >> COINS_SHIFT;
        let mut toss = || {
            let heads = coins & 1 == 1;
            coins >>= 1;
            heads
        };
        let minus = if gap.is_tie() { toss() } else { gap.is_minus() };
        let is_low = |at: u32| at <= (gap.axis.size - 1) / 2;
        let will_wrap = minus == (gap.from < gap.to);
        let upper = match self.rule {
            Rule::TwoDatelines => (toss() && is_low(gap.from) == is_low(gap.to)) || will_wrap,
            _ => will_wrap,
        };
        let way = (RouteState::from(minus) * MINUS) | (RouteState::from(upper) * UPPER);
        coins << COINS_SHIFT | way | IS_UNDER_WAY | state & HAS_ESCAPED
    }

    /// One of `count` equal shares of the VCs.
    fn share(&self, index: u32, count: u32) -> VcMask {
        let each = self.vcs / count;
        VcMask::range(index * each..(index + 1) * each)
    }
}

impl Routing for Restricted {
    fn route(&self, head: Head, choices: &mut Choices) {
        let Some(gap) = self.grid.gaps(head).next() else {
            return choices.extend(self.grid.leave(head));
        };
        let mut state = self.enter(gap, head.state);
        let (port, class) =
            (gap.port(gap.is_minus() || state & MINUS != 0), u32::from(state & UPPER != 0));
        if gap.axis.distance(gap.from, gap.to) == 1 {
            state &= !(IS_UNDER_WAY | MINUS | UPPER);
        }
        let vcs = match self.rule {
            Rule::Destination => self.share(head.destination, self.grid.topology.nodes()),
            Rule::Coordinate => self.share(gap.to, gap.axis.size),
            Rule::UpperThird => VcMask::range(self.vcs / 3 * 2..self.vcs),
            Rule::TwoDatelines => VcMask::share(class, 2, self.vcs),
            Rule::Escape => VcMask::only(class),
        };
        if self.rule != Rule::Escape {
            return choices.push(Choice::new(port, vcs, state));
        }
        if head.state & HAS_ESCAPED == 0 {
            let free = match self.grid.cube.has_rings() {
                true => VcMask::only(FREE_RING_VC),
                false => VcMask::range(1..self.vcs),
            };
            choices.push(Choice::new(gap.port(gap.is_minus() || gap.is_tie()), free, head.state));
        }
        choices.push(Choice { escape: true, ..Choice::new(port, vcs, state | HAS_ESCAPED) });
    }

    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let gaps = self.grid.gaps_between(self.grid.place(source), self.grid.place(destination));
        let rings = gaps.filter(|gap| gap.axis.wiring != Wiring::Open);
        let coins =
            |gap: Gap<'_>| u32::from(gap.is_tie()) + u32::from(self.rule == Rule::TwoDatelines);
        1 << rings.map(coins).sum::<u32>()
    }

    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        index << COINS_SHIFT
    }

    fn entry_vcs(&self, destination: NodeId) -> Option<VcMask> {
        let (cube, topology) = (&self.grid.cube, &self.grid.topology);
        match self.rule {
            _ if cube.has_rings() => None,
            Rule::Destination => Some(self.share(destination, topology.nodes())),
            Rule::Coordinate => cube.axes().first().map(|axis| {
                let packed = cube.packed(topology.exit(destination).router);
                self.share(axis.coordinate(packed), axis.size)
            }),
            _ => None,
        }
    }

    fn selector(&self) -> Option<Selector> {
        (self.rule == Rule::Escape).then_some(Selector::First)
    }

    fn reads_arrival(&self) -> bool {
        false
    }
}
