//! The settings that several kinds of distributed algorithm read.

use std::path::PathBuf;

use serde::Deserialize;

use super::{MOST_MESSAGE_FLITS, MOST_PROCESSES, ProcessId};
use crate::settings::{List, Typed};
use crate::units::{Cycle, NodeId};

crate::keys! {
    /// Where the processes of a distributed algorithm run: `in-order` (process i on node i),
    /// or `round-robin`, `block` or `random`, which may put several on a node.
    pub MAPPING: Mapping = "workload.mapping", default "in-order";
    /// The node of each process of a distributed algorithm, in place of `workload.mapping`.
    pub PROCESS_NODES: List<NodeId> = "workload.process_nodes";
    /// The length of a distributed algorithm's message in flits, without any task or table that
    /// it carries.
    pub MESSAGE_FLITS: u32 = "workload.message_flits", default "1", range 1..=MOST_MESSAGE_FLITS;
    /// Cycles that a node of speed 1 takes over each message of a distributed algorithm, one
    /// message at a time.
    pub HANDLER_CYCLES: Cycle = "workload.handler_cycles", default "0", range 0..=1e6;
    /// The nodes' speeds, as a list that is repeated over the nodes. Tasks and
    /// `workload.handler_cycles` take their cycles divided by the speed.
    pub SPEEDS: List<f64> = "workload.speeds", default "1", range 1e-6..=1e6;
    /// The graph of a graph algorithm, or of balancing among neighbours: a CSV file of
    /// `from,to[,weight]`, `topology` for the network's own links, or `ring`, `line`, `star`,
    /// `tree`, `grid`, `complete` or `random`.
    pub GRAPH: PathBuf = "workload.graph";
    /// A graph written out as `[[from, to, weight], ...]`, in place of `workload.graph`.
    pub EDGES: Vec<Vec<f64>> = "workload.edges";
    /// The processes of a generated graph. One for each node unless given.
    pub PROCESSES: u32 = "workload.processes", range 1..=MOST_PROCESSES;
    /// The mean number of neighbours in a `random` graph: 4 unless given.
    pub DEGREE: f64 = "workload.degree", range 0..=1e6;
    /// For `bellman-ford` and `ghs` on a generated graph or the topology's: draws whole weights
    /// from 1 to this. Otherwise a generated edge weighs 1, and a link its delay in cycles.
    pub MOST_WEIGHT: u64 = "workload.most_weight", range 1..=1e12;
    /// The process at which a graph algorithm's tree is rooted.
    pub ROOT: ProcessId = "workload.root", default "0";
    /// A bound on the diameter that the processes know. `floodmax` runs this many rounds, and
    /// `async-bfs` sends no longer estimate. One that is too low gives a wrong answer.
    pub DISTANCE_BOUND: u32 = "workload.distance_bound", range 0..=MOST_PROCESSES;
    /// The tasks over all nodes. Unless given, 1,000 a node in `load-sharing` (more where
    /// busy nodes share nothing), 100 a node in `batch-balancing` and 1,000 in `task-farm`.
    pub TASKS: u32 = "workload.tasks", range 1..=1e9;
    /// The mean length of a drawn task, in cycles at speed 1.
    pub SERVICE_CYCLES: f64 = "workload.service_cycles", default "10000", range 1..=1e12;
    /// How the lengths of tasks are drawn: `exponential`, `constant`, `uniform` (from 0 to twice the
    /// mean) or `lognormal` (with σ = 1.5, a heavy tail).
    pub SERVICE: Service = "workload.service", default "exponential";
    /// The flits that a task carries when load balancing moves it.
    pub TASK_FLITS: u32 = "workload.task_flits", default "4", range 0..=MOST_MESSAGE_FLITS;
    /// A number of tasks, the running one included. In `load-sharing` a node that holds this many
    /// offloads an arrival. In diffusion a sender holds more than this, and a receiver fewer.
    pub THRESHOLD: u32 = "workload.threshold", default "2", range 1..=1e9;
    /// Cycles between a node's reports to the centre, or between its checks of its load in
    /// `batch-balancing`. Chosen from the mean length of a task unless given.
    pub PERIOD_CYCLES: Cycle = "workload.period_cycles", range 1..=1e15;
}

/// How processes are dealt to the live nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mapping {
    #[serde(alias = "identity")]
    InOrder,
    RoundRobin,
    Block,
    Random,
}

impl Typed for Mapping {}

/// How the lengths of tasks are drawn.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Service {
    Exponential,
    #[serde(alias = "deterministic")]
    Constant,
    Uniform,
    Lognormal,
}

impl Typed for Service {}
