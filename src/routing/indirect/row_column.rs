//! One dimension after another, with the order and any detour settled at the source router. Each
//! order has VCs of its own, and within them so has the way to a waypoint.

use std::hint::select_unpredictable;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::detour::{DETOUR, Detour};
use super::misfit;
use crate::Result;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, RouteState, Routing, Selector};
use crate::settings::{Settings, Typed};
use crate::topology::Topology;
use crate::topology::cube::{Axis, Cube};
use crate::topology::indirect::{ExpressMesh, HyperX};
use crate::units::{NodeId, PortId, RouterId, VcMask};

crate::keys! {
    /// The order of the dimensions in `row-column` routing: `rising`, `random` (rising or falling),
    /// or `adaptive` (whichever of those starts on the link with less backlog).
    ORDER: Order = "routing.order", default "rising";
}

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["row-column"],
    summary: "Meshes, express meshes and HyperX: one dimension after another, with `routing.order` and \
              `routing.detour` settled at the source router.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(RowColumn::new(settings, context)?)),
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Order {
    Rising,
    Random,
    Adaptive,
}

impl Typed for Order {}

/// The state is these two bits, and above them any waypoint's router plus one.
const FALLING: RouteState = 1;
const UNDECIDED: RouteState = 2;
const WAYPOINT_SHIFT: u32 = 2;

enum Lattice {
    Mesh(Cube),
    Express(ExpressMesh),
    HyperX(Box<HyperX>),
}

impl Lattice {
    fn of(topology: &Topology) -> Option<Self> {
        let mesh = topology.shape_as::<Cube>().filter(|cube| !cube.has_rings());
        (mesh.cloned().map(Self::Mesh))
            .or_else(|| topology.shape_as().cloned().map(Self::Express))
            .or_else(|| topology.shape_as().cloned().map(Box::new).map(Self::HyperX))
    }

    #[inline(always)]
    fn port_towards(&self, router: RouterId, other: RouterId, is_falling: bool) -> PortId {
        match self {
            Self::Mesh(cube) => port_in_mesh(cube, router, other, is_falling),
            Self::Express(mesh) => mesh.port_towards(router, other, is_falling),
            Self::HyperX(grid) => grid.port_towards(router, other, is_falling),
        }
    }
}

#[inline(never)]
fn port_in_mesh(cube: &Cube, router: RouterId, other: RouterId, is_falling: bool) -> PortId {
    let port_along = |axis: &Axis| {
        let [from, to] = [router, other].map(|it| axis.coordinate(cube.packed(it)));
        (from != to).then_some(if to < from { axis.minus_port } else { axis.plus_port })
    };
    let mut ports = cube.axes().iter().filter_map(port_along);
    if is_falling { ports.next_back() } else { ports.next() }.expect("the routers differ")
}

struct RowColumn {
    topology: Arc<Topology>,
    lattice: Lattice,
    /// The bits of a start's number that pick the order: 1 if it may be falling, and otherwise 0.
    order_bits: u32,
    detour: Detour,
    selector: Option<Selector>,
    /// By order, the VCs on the way to a waypoint and those on the way to the destination.
    vcs: [[VcMask; 2]; 2],
    any_vc: VcMask,
}

impl RowColumn {
    fn new(settings: &mut Settings, context: &Context) -> Result<Self> {
        let lattice = Lattice::of(&context.topology).ok_or_else(|| {
            misfit(context, "`row-column`", "a mesh, an express mesh or a HyperX")
        })?;
        let (order, (detour, selector)) = (settings.get(&ORDER)?, Detour::from_settings(settings)?);
        if detour != Detour::Never
            && (order == Order::Adaptive || !matches!(lattice, Lattice::HyperX(_)))
        {
            let cause = "a detour needs a HyperX, and an order that is not adaptive";
            return Err(DETOUR.error(cause, "use `valiant` or `ugal` routing"));
        }
        let [orders, phases] =
            [order != Order::Rising, detour != Detour::Never].map(|it| 1 + u32::from(it));
        context.need_vcs(orders * phases, "row-column routing with this order and detour")?;
        let share =
            |order, phase| VcMask::share(order * phases + phase, orders * phases, context.vcs);
        Ok(Self {
            topology: Arc::clone(&context.topology),
            lattice,
            order_bits: orders.ilog2(),
            detour,
            selector: selector
                .or((order == Order::Adaptive).then_some(Selector::Threshold { flits: 0 })),
            vcs: [0, orders - 1].map(|order| [0, phases - 1].map(|phase| share(order, phase))),
            any_vc: VcMask::all(context.vcs),
        })
    }

    /// The next hop of a packet that has decided, and has not reached its `exit` router.
    #[inline(always)]
    fn hop(&self, router: RouterId, exit: RouterId, state: RouteState) -> Choice {
        let (order, waypoint) = (state & FALLING, waypoint_in(state).unwrap_or(router));
        let is_homeward = waypoint == router;
        let target = select_unpredictable(is_homeward, exit, waypoint);
        Choice::new(
            self.lattice.port_towards(router, target, order == FALLING),
            self.vcs[order as usize][usize::from(is_homeward)],
            select_unpredictable(is_homeward, order, state),
        )
    }

    /// Offers the route that the start favours, and then the other.
    #[inline(never)]
    fn decide(&self, router: RouterId, exit: RouterId, state: RouteState, choices: &mut Choices) {
        let hop = |state, hops| Choice { hops_left: hops as u16, ..self.hop(router, exit, state) };
        match (&self.lattice, waypoint_in(state)) {
            (Lattice::HyperX(grid), Some(waypoint)) => {
                choices.push(hop(state & FALLING, grid.distance(router, exit)));
                if (waypoint != router) & (waypoint != exit) {
                    let hops = grid.distance(router, waypoint) + grid.distance(waypoint, exit);
                    choices.push(hop(state, hops));
                }
            }
            _ => choices.extend([state, state ^ FALLING].map(|order| hop(order, 1))),
        }
    }

    #[inline(always)]
    fn router_of(&self, node: NodeId) -> RouterId {
        self.topology.exit(node).router
    }
}

#[inline(always)]
fn waypoint_in(state: RouteState) -> Option<RouterId> {
    ((state >> WAYPOINT_SHIFT) as RouterId).checked_sub(1)
}

impl Routing for RowColumn {
    #[inline]
    fn route(&self, head: Head, choices: &mut Choices) {
        let exit = self.topology.exit(head.destination);
        if head.router == exit.router {
            choices.push(Choice::new(exit.port, self.any_vc, 0));
        } else if head.state & UNDECIDED == 0 {
            choices.push(self.hop(head.router, exit.router, head.state));
        } else {
            self.decide(head.router, exit.router, head.state ^ UNDECIDED, choices);
        }
    }

    #[inline(always)]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let waypoints = match (self.detour, &self.lattice) {
            (Detour::Never, _) => 1,
            (Detour::Adaptive, Lattice::HyperX(grid)) => {
                grid.span(self.router_of(source), self.router_of(destination))
            }
            _ => self.topology.routers(),
        };
        u64::from(waypoints) << self.order_bits
    }

    #[inline(always)]
    fn start(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        let (order, draw) = (index & u64::from(self.order_bits), (index >> self.order_bits) as u32);
        let waypoint = match (self.detour, &self.lattice) {
            (Detour::Never, _) => None,
            (Detour::Adaptive, Lattice::HyperX(grid)) => {
                Some(grid.router_in_span(self.router_of(source), self.router_of(destination), draw))
            }
            _ => Some(draw),
        };
        let memory = waypoint.map_or(0, |router| RouteState::from(router + 1) << WAYPOINT_SHIFT);
        memory | order | self.selector.map_or(0, |_| UNDECIDED)
    }

    fn selector(&self) -> Option<Selector> {
        self.selector
    }

    fn reads_arrival(&self) -> bool {
        false
    }
}
