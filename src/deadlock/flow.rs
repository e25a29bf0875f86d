//! The traffic that a witness asks for.

use crate::routing::RouteState;
use crate::units::{NodeId, PortId};

/// Packets from one node to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flow {
    pub source: NodeId,
    pub destination: NodeId,
    pub class: u8,
    /// How the packets should set out, if that matters.
    pub launch: Option<Launch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Launch {
    pub start: RouteState,
    /// The way out of the first router, unless they are to stay there.
    pub port: Option<PortId>,
}
