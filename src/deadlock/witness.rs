//! A deadlock, as packets that block each other and the traffic that leads to them.

use serde::Serialize;

use super::flow::Flow;
use super::{KnotReport, Place};
use crate::units::NodeId;

/// Packets that fill some channels and have no choice but those channels.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// A cycle of the channels, each waiting for the next.
    pub cycle: Vec<Place>,
    /// What fills the channels of the cycle, in the same order, and then the others.
    pub blockers: Vec<Blocker>,
    /// Whether it was found by simulation. It may then list only part of the packets.
    pub is_simulated: bool,
    /// Whether its traffic is requests, which wait for their replies to leave.
    pub involves_replies: bool,
    pub(super) flows: Vec<Flow>,
}

/// Packets of one source and destination that fill some VCs of one link.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Blocker {
    /// The node that sends them. A node's full queue has requests from any.
    pub source: Option<NodeId>,
    /// The node that they are for.
    pub destination: NodeId,
    /// The channels that they fill.
    pub holds: Vec<Place>,
    /// All the channels that they could enter.
    pub wants: Vec<Place>,
}

impl Witness {
    /// The deadlock that a simulation of the flows ended in.
    pub(super) fn from_knot(knot: KnotReport, flows: Vec<Flow>, involves_replies: bool) -> Self {
        let blocker = |packet: &super::StuckPacket| Blocker {
            source: Some(packet.source),
            destination: packet.destination,
            holds: vec![packet.at],
            wants: packet.wants.clone(),
        };
        let blockers = knot.packets.iter().map(blocker).collect();
        Self { cycle: knot.cycle, blockers, is_simulated: true, involves_replies, flows }
    }
}
