//! Dragonfly routing as BookSim has it: each phase of a route has one VC, the ejection link included.
//!
//! The phases are the way to any waypoint, the way to the last global link, and the rest. The first
//! takes local links both before and after a global one, so a detour can deadlock.

use std::sync::Arc;

use super::detour::{self, Detour};
use super::shape_for;
use crate::routing::{Algorithm, Choice, Choices, Head, RouteState, Routing, Selector};
use crate::topology::indirect::{Dragonfly, Stretch};
use crate::topology::{Port, Topology};
use crate::units::{NodeId, RouterId, VcMask};

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["vc-per-phase"],
    summary: "Dragonfly: as `minimal`, on one VC before the global link and one after it. A \
              `routing.detour` takes a third, and can deadlock.",
    keys: detour::KEYS,
    build: |settings, context| {
        let shape = shape_for(context, "`vc-per-phase`", "a dragonfly")?;
        let (detour, selector) = Detour::from_settings(settings)?;
        context
            .need_vcs(2 + u32::from(detour != Detour::Never), "a VC for each phase of the route")?;
        let topology = Arc::clone(&context.topology);
        Ok(match detour {
            Detour::Never => Arc::new(VcPerPhase::<false> { topology, shape, selector }),
            _ => Arc::new(VcPerPhase::<true> { topology, shape, selector }),
        })
    },
};

/// The state is the phase, and above it the waypoint's router while there is one.
const LEAVING: RouteState = 0;
const ARRIVING: RouteState = 1;
const STRAYING: RouteState = 2;
const UNDECIDED: RouteState = 3;
const PHASE_BITS: u32 = 2;

/// Detours take VC 0, and the other phases those after it.
struct VcPerPhase<const HAS_DETOURS: bool> {
    topology: Arc<Topology>,
    shape: Dragonfly,
    selector: Option<Selector>,
}

impl<const HAS_DETOURS: bool> VcPerPhase<HAS_DETOURS> {
    #[inline(always)]
    fn homeward(&self, head: Head, phase: RouteState) -> Choice {
        let (port, stretch) = self.shape.step(head.router, self.topology.exit(head.destination), 0);
        let phase = if stretch == Stretch::Global { ARRIVING } else { phase };
        Choice::new(port, VcMask::only(u32::from(HAS_DETOURS) + phase as u32), phase)
    }

    fn outward(&self, head: Head, waypoint: RouterId) -> Choice {
        let state = RouteState::from(waypoint) << PHASE_BITS | STRAYING;
        let (port, _) = self.shape.step(head.router, Port { router: waypoint, port: 0 }, 0);
        Choice::new(port, VcMask::only(0), state)
    }

    fn group_of(&self, node: NodeId) -> u32 {
        self.shape.group_of(self.topology.exit(node).router)
    }

    fn may_stray(&self, source: NodeId, destination: NodeId) -> bool {
        HAS_DETOURS && self.group_of(source) != self.group_of(destination)
    }
}

impl<const HAS_DETOURS: bool> Routing for VcPerPhase<HAS_DETOURS> {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let waypoint = (head.state >> PHASE_BITS) as RouterId;
        match head.state % (1 << PHASE_BITS) {
            phase if !HAS_DETOURS => choices.push(self.homeward(head, phase)),
            UNDECIDED => choices.extend([
                Choice { hops_left: 1, ..self.homeward(head, LEAVING) },
                Choice { hops_left: 2, ..self.outward(head, waypoint) },
            ]),
            STRAYING if head.router == waypoint => choices.push(self.homeward(head, LEAVING)),
            STRAYING => choices.push(self.outward(head, waypoint)),
            phase => choices.push(self.homeward(head, phase)),
        }
    }

    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        if self.may_stray(source, destination) { self.topology.routers().into() } else { 1 }
    }

    fn start(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        if !self.may_stray(source, destination) {
            // Within a group a packet keeps to VC 0, or to VC 2 if there are three.
            if HAS_DETOURS { ARRIVING } else { LEAVING }
        } else if self.shape.group_of(index as RouterId) == self.group_of(source) {
            LEAVING
        } else {
            index << PHASE_BITS | self.selector.map_or(STRAYING, |_| UNDECIDED)
        }
    }

    fn selector(&self) -> Option<Selector> {
        self.selector
    }

    fn reads_arrival(&self) -> bool {
        false
    }
}
