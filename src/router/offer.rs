//! A packet before it enters the network.

use crate::units::{Cycle, NodeId};

/// A packet as a workload offers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Offer {
    /// The workload's own name for it, handed back on delivery.
    pub id: u64,
    /// The cycle from which its latency counts. It may be past or future.
    pub created: Cycle,
    /// The node that sends it.
    pub source: NodeId,
    /// The node that receives it.
    pub destination: NodeId,
    /// Its length, at least 1, without any flits that the routing adds.
    pub flits: u32,
    /// Its message class, below `router.classes`.
    pub class: u8,
    /// Which of its node's [senders](crate::network::spec::EndpointSettings::senders) has it.
    pub sender: u8,
    /// Its part in a request and its reply.
    pub role: Role,
}

/// A request keeps its place in the destination's queue until the reply has left. That matters
/// only if the queue is finite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    /// It needs no answer.
    #[default]
    OneWay,
    /// The destination must answer it with one reply. Its class is 0.
    Request,
    /// It answers a request that its source has received.
    Reply,
}
