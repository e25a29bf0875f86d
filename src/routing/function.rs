//! The routing function's signature.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Error;
use crate::random::Seed;
use crate::units::{LinkId, NodeId, PortId, RouterId, VcMask};

/// What a packet remembers between routers: a dateline class, an intermediate node, a table index.
///
/// A routing that others wrap keeps to the low 32 bits. Clearing what is no longer needed keeps
/// the states few, and so the deadlock check quick.
pub type RouteState = u64;

/// A packet's head at a router: all that a routing function may know.
///
/// The VC on which it arrived is left out. A choice pairs VCs with a state, so the state can say
/// whatever matters about them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Head {
    /// The router.
    pub router: RouterId,
    /// The input port by which the head arrived.
    pub arrival: PortId,
    /// The node that the packet is for.
    pub destination: NodeId,
    /// The state that its last choice, or its start, gave it.
    pub state: RouteState,
}

/// One legal way to leave a router.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    /// The output port; at the end of the route, the destination's exit port.
    pub port: PortId,
    /// The VCs that may be used on it.
    pub vcs: VcMask,
    /// The packet's state at the next router.
    pub state: RouteState,
    /// Taken only when no other choice is open. The escape choices alone must reach every node.
    pub escape: bool,
    /// A VC is granted only when it is empty or the whole packet fits in it.
    pub atomic: bool,
    /// Hops that remain by this way. It is only compared with the same head's other choices.
    pub hops_left: u16,
}

impl Choice {
    /// What the engine gives a head that has no choice.
    pub(crate) const STUCK: Self = Self::new(0, VcMask::EMPTY, 0);

    /// A plain choice: no escape, not atomic.
    #[inline]
    pub const fn new(port: PortId, vcs: VcMask, state: RouteState) -> Self {
        Self { port, vcs, state, escape: false, atomic: false, hops_left: 0 }
    }
}

/// A choice's port and whether it is atomic, in one word, so that a call returns it in a register.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Exit(u32);

impl Exit {
    /// The port, or a number beyond any port if the choice is atomic.
    #[inline(always)]
    pub(crate) fn plain_port(self) -> u32 {
        self.0
    }

    pub(crate) fn port(self) -> PortId {
        self.0 as PortId
    }
}

/// The link of a port that a routing has chosen, among a router's `outputs`.
#[inline(always)]
pub(crate) fn checked_output(outputs: &Range<LinkId>, port: PortId) -> LinkId {
    let link = outputs.start + LinkId::from(port);
    assert!(link < outputs.end, "the routing chose a port that the router does not have");
    link
}

/// A head's legal choices, the preferred first.
pub type Choices = SmallVec<[Choice; 8]>;

/// A rule for picking among choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selector {
    /// The first that the routing lists.
    First,
    /// Any, with equal chance.
    Random,
    /// The one whose link has the most free buffer space; ties at random.
    MostCredits,
    /// The one that would arrive first if every hop left had its link's backlog; ties to the first.
    Ugal,
    /// The one with the open VC that the head's round-robin arbiter comes to first, escape or not.
    RoundRobin,
    /// Once for all: the one with less backlog of two that are drawn at random.
    BestOfTwo,
    /// Once for all: the first, unless another has less hops left × backlog by more than `flits`.
    #[serde(skip)]
    Threshold {
        /// The margin.
        flits: u32,
    },
}

/// A routing algorithm on one network. It sees no buffers and draws no random numbers.
pub trait Routing: Send + Sync {
    /// Appends the head's legal choices. A head that is given none is stuck for good.
    fn route(&self, head: Head, choices: &mut Choices);

    /// The one choice of a head, or one without VCs if it has none. It replaces the head's `state`.
    /// This is compiled with each routing, so that the list is optimised away. There is no reason to
    /// override it.
    #[doc(hidden)]
    fn route_sole(
        &self,
        (router, arrival): (RouterId, PortId),
        destination: NodeId,
        state: &mut RouteState,
    ) -> (VcMask, Exit) {
        let mut choices = Choices::new();
        self.route(Head { router, arrival, destination, state: *state }, &mut choices);
        assert!(choices.len() <= 1, "a routing that gives several choices needs a `selector`");
        let choice = choices.first().copied().unwrap_or(Choice::STUCK);
        *state = choice.state;
        (choice.vcs, Exit(u32::from(choice.atomic) << PortId::BITS | u32::from(choice.port)))
    }

    /// One of a packet's starts, picked by child `index` of `family`, with its header's flits. As
    /// with [`route_sole`](Self::route_sole), there is no reason to override it.
    #[doc(hidden)]
    fn draw_start(
        &self,
        source: NodeId,
        destination: NodeId,
        (family, index): (Seed, u64),
    ) -> (RouteState, u32) {
        let start = family.child(index).below(self.starts(source, destination));
        let state = self.start(source, destination, start);
        (state, self.header_flits(state))
    }

    /// How many equally likely starts a packet has. All chance in a routing is here, such as
    /// Valiant's intermediate node or a tie on a ring, so that it can be enumerated.
    fn starts(&self, _source: NodeId, _destination: NodeId) -> u64 {
        1
    }

    /// The state of the start numbered `index`.
    fn start(&self, _source: NodeId, _destination: NodeId, _index: u64) -> RouteState {
        0
    }

    /// The VCs by which a packet may enter the network. It gives some for every destination, or `None`
    /// for every one, which stands for any VC.
    #[doc(hidden)]
    fn entry_vcs(&self, _destination: NodeId) -> Option<VcMask> {
        None
    }

    /// How to pick among choices by default, or `None` if a head never has more than one.
    fn selector(&self) -> Option<Selector> {
        None
    }

    /// Whether the choices can depend on [`Head::arrival`]. If not, a proof asks once for all ports.
    fn reads_arrival(&self) -> bool {
        true
    }

    /// Lists, for each destination, fewer sources than all, if every other route is pieced together
    /// from the turns of the listed ones and arrives as they do. A proof then follows only these.
    fn telling_sources(&self, _destination: NodeId) -> Option<Vec<NodeId>> {
        None
    }

    /// The two halves of a routing that takes every packet to the router of a uniformly random
    /// live node, and from there to its destination. Each half is a whole routing between nodes,
    /// in this one's VC numbers. Between routers they share no VC, and neither looks at the
    /// arrival port. Proofs and channel loads then need not enumerate the intermediate node.
    fn phases(&self) -> Option<[Arc<dyn Routing>; 2]> {
        None
    }

    /// Flits that the route adds to a packet with this start.
    fn header_flits(&self, _start: RouteState) -> u32 {
        0
    }

    /// The most that [`header_flits`](Self::header_flits) can be.
    fn most_header_flits(&self) -> u32 {
        0
    }

    /// Why some packet would never arrive, if that is known. Such a routing is not simulated.
    fn defect(&self) -> Option<Error> {
        None
    }
}
