//! Load sharing: tasks keep arriving at every node, and an overloaded node sends them elsewhere.
//! A policy has three parts: information, transfer and placement.

mod arrivals;
mod centre;
mod information;
mod node;
mod policy;
mod responses;

use std::sync::Arc;

use super::common_outcome;
use crate::Result;
use crate::random::Seed;
use crate::settings::Settings;
use crate::units::Cycle;
use crate::workloads::processes::{Algorithm, MOST_MESSAGE_FLITS, Machine, Tally};
use crate::workloads::{Context, Kind, Outcome, Workload};
use arrivals::{Demand, Spacing};
use information::Information;
use node::Node;
use policy::{Migrate, Placement, Policy};
use responses::Responses;

crate::keys! {
    /// Where `load-sharing` sends a task: `none`, `random`, `threshold`, `shortest`, `central` or
    /// `reservation`.
    PLACEMENT: Placement = "workload.placement", default "threshold";
    /// The share of its time that each node would be busy in `load-sharing` if no task moved.
    UTILIZATION: f64 = "workload.utilization", default "0.7", range 0.001..=0.999;
    /// How tasks arrive in `load-sharing`: `poisson` or `periodic`.
    ARRIVALS: Spacing = "workload.arrivals", default "poisson";
    /// The share of the time, from the start, whose arrivals `load-sharing` leaves out of the
    /// response time.
    WARMUP_FRACTION: f64 = "workload.warmup_fraction", default "0.1", range 0..=0.9;
    /// The most nodes probed in one search by `threshold`, `shortest` or `reservation` placement.
    PROBES: u32 = "workload.probes", default "3", range 1..=1000;
    /// The most overloaded nodes at which `reservation` placement registers in one search.
    RESERVATIONS: u32 = "workload.reservations", default "1", range 1..=1000;
    /// A node's load in `load-sharing`: `queue` (the tasks that it holds), `smoothed` (their
    /// exponential average) or `stale` (their number at the last sampling).
    INFORMATION: Information = "workload.information", default "queue";
    /// The time constant of a `smoothed` load, or the sampling period of a `stale` one. It is
    /// `workload.service_cycles` unless given.
    INFORMATION_CYCLES: Cycle = "workload.information_cycles", range 1..=1e15;
    /// The second threshold of `load-sharing`: only a task with more cycles left than this moves.
    LONG_TASK_CYCLES: Cycle = "workload.long_task_cycles", default "0", range 0..=1e15;
    /// Which tasks `load-sharing` may move: `new`, or `running` for the running one too.
    MIGRATE: Migrate = "workload.migrate", default "new";
    /// The flits that a running task carries beyond `workload.task_flits` when it moves.
    STATE_FLITS: u32 = "workload.state_flits", default "32", range 0..=MOST_MESSAGE_FLITS;
}

pub const KIND: Kind = Kind {
    names: &["load-sharing"],
    summary: "Tasks arrive at every node, and overloaded nodes place them elsewhere.",
    keys: KEYS,
    build,
};

fn build(settings: &mut Settings, context: Context<'_>) -> Result<Arc<dyn Workload>> {
    let nodes = context.network.topology.live_nodes().count() as u32;
    let machine = Machine::from_settings(settings, context, nodes)?.with_speeds(settings)?;
    machine.refuse_shared_nodes()?;
    let demand = Demand::from_settings(settings, &machine)?;
    let policy = Arc::new(Policy::from_settings(settings, &machine, demand.lengths.mean_cycles)?);
    let responses = Responses::new(settings.get(&WARMUP_FRACTION)?, demand.span_cycles);
    Ok(machine.running(Sharing { demand, policy, responses }))
}

struct Sharing {
    demand: Demand,
    policy: Arc<Policy>,
    /// Empty.
    responses: Responses,
}

impl Algorithm for Sharing {
    type Process = Node;

    fn processes(&self, seed: Seed) -> Vec<Node> {
        let node =
            |(id, arrivals)| Node::new(id, Arc::clone(&self.policy), arrivals, self.responses);
        (0..).zip(self.demand.split(seed)).map(node).collect()
    }

    fn tasks(&self) -> Option<u64> {
        Some(self.demand.tasks.into())
    }

    fn outcome(&self, nodes: &[Node], tally: &Tally) -> Outcome {
        let queues: Vec<_> = nodes.iter().map(|node| &node.queue).collect();
        let mut outcome = common_outcome(&queues, self.demand.tasks, tally);
        let mut responses = self.responses;
        nodes.iter().for_each(|node| responses.merge(&node.responses));
        responses.add_to(&mut outcome, nodes.len(), self.demand.lengths.mean_cycles);
        let unused = &self.policy.unused_settings;
        if !unused.is_empty() {
            outcome.figures.insert("unused_settings".into(), unused.clone().into());
            outcome.summary.push(("not used by this placement".into(), unused.join(", ")));
        }
        outcome
    }
}
