//! What can go wrong with a route in an empty network.

use serde::Serialize;

use crate::units::{NodeId, PortId, RouterId};

/// A route that does not arrive, or need not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The node that sends the packet.
    pub source: NodeId,
    /// The node that it is for.
    pub destination: NodeId,
    /// What goes wrong at the last router of the route.
    #[serde(flatten)]
    pub kind: FaultKind,
    /// The routers that it visits.
    pub route: Vec<RouterId>,
}

/// What goes wrong with a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum FaultKind {
    /// The routing offers no choice.
    NoChoice,
    /// It offers a port without a working link.
    NoLink {
        /// The port.
        port: PortId,
    },
    /// It delivers the packet to another node.
    WrongNode {
        /// That node.
        node: NodeId,
    },
    /// The packet has been here before, and can never arrive.
    EndlessLoop,
    /// The packet has been here before, but other choices lead to its destination.
    PossibleLoop,
}

impl Fault {
    /// Whether the packet is lost for good.
    pub(super) fn is_fatal(&self) -> bool {
        self.kind != FaultKind::PossibleLoop
    }

    /// A fatal fault before a possible loop, and then the lower destination.
    pub(super) fn graver(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).min_by_key(|fault| (!fault.is_fatal(), fault.destination))
    }
}
