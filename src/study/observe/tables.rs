//! What was measured. Each table is a set of equally long columns, as a data frame takes them.

use serde::{Deserialize, Serialize};

use super::{Frames, Journey, LatencyParts};
use crate::units::{Cycle, NodeId};

/// The measurements that `run.measure` asked for. All but the series and the frames cover the
/// measured cycles, which follow the warm-up.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurements {
    /// Flits, utilisation and stalls by link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Links>,
    /// Occupancy by buffer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffers: Option<Buffers>,
    /// The parts of the latency, if the run has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_split: Option<LatencySplit>,
    /// Throughput by source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Sources>,
    /// How evenly the sources were served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fairness: Option<Fairness>,
    /// Figures by source and destination.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flows: Option<Flows>,
    /// Figures over time, warm-up included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<Series>,
    /// Where every flit is in each of some cycles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<Frames>,
    /// The journey of the packet that `run.watch` names, if it came to the front of its source queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journey: Option<Journey>,
}

/// What a link joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    /// Two routers.
    Router,
    /// A node to its router.
    Injection,
    /// A router to a node.
    Ejection,
    /// Nothing: it is a port at the edge of a mesh, or has failed.
    Unused,
}

/// A row for each link id. A stall is one packet's wait of one cycle for the link.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Links {
    /// What it joins.
    pub kind: Vec<LinkKind>,
    /// The router that it leaves, or the node of an injection link.
    pub from: Vec<u32>,
    /// The router that it enters, or the node of an ejection link. It is `from` if unused.
    pub to: Vec<u32>,
    /// The flits sent on it.
    pub flits: Vec<u64>,
    /// The share of the cycles in which it was busy.
    pub utilization: Vec<f64>,
    /// Stalls of heads that were not granted a VC.
    pub no_vc: Vec<u64>,
    /// Stalls for want of room at the far end.
    pub no_credit: Vec<u64>,
    /// Stalls of flits that could have gone, had another not won the switch.
    pub lost_switch: Vec<u64>,
    /// Stalls while a narrow link was still sending the flit before.
    pub link_busy: Vec<u64>,
}

/// A row for each VC of each link id, at `link * router.vcs + vc`: the buffer at the link's far end.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Buffers {
    /// The mean of the flits in it.
    pub mean_flits: Vec<f64>,
    /// The most flits in it at once.
    pub peak_flits: Vec<u32>,
}

/// Where the latency of the measured packets went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LatencySplit {
    /// The measured packets.
    pub packets: u64,
    /// Cycles per packet.
    pub mean: LatencyParts<f64>,
    /// Cycles of all the packets, which add up to exactly the sum of their latencies.
    pub total: LatencyParts<i64>,
}

/// A row for each node.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sources {
    /// Its packets that were delivered.
    pub packets: Vec<u64>,
    /// Their flits per cycle.
    pub throughput: Vec<f64>,
    /// Their mean latency, if there were any and the run has a latency.
    pub mean_latency: Vec<Option<f64>>,
    /// The flits per cycle that were delivered to it.
    pub received: Vec<f64>,
}

/// How evenly the nodes that send were served.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fairness {
    /// Jain's index of their throughputs: 1 if all are equal, and 1/n if one of n has it all.
    pub jain_index: f64,
    /// The node with the least throughput.
    pub slowest: NodeId,
    /// The node with the most.
    pub fastest: NodeId,
}

/// A row for each source and destination between which a packet was delivered, in their order.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flows {
    /// The node that sent.
    pub source: Vec<NodeId>,
    /// The node that received.
    pub destination: Vec<NodeId>,
    /// The packets delivered.
    pub packets: Vec<u64>,
    /// Their flits per cycle.
    pub throughput: Vec<f64>,
    /// Their mean latency, if the run has a latency.
    pub mean_latency: Vec<Option<f64>>,
    /// Their highest, likewise.
    pub max_latency: Vec<Option<Cycle>>,
    /// The mean of the router-to-router links that they crossed.
    pub mean_hops: Vec<f64>,
}

/// A row for each step of time, of the packets delivered in it.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Series {
    /// The cycle at which the step starts.
    pub cycle: Vec<Cycle>,
    /// The packets delivered.
    pub packets: Vec<u64>,
    /// Their flits per sending node per cycle.
    pub accepted_load: Vec<f64>,
    /// Their mean latency, if there were any. It keeps rising in a saturated run.
    pub mean_latency: Vec<Option<f64>>,
    /// The part of that spent in the source queue.
    pub mean_source_queue: Vec<Option<f64>>,
}
