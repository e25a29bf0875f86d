//! Where processes run, how fast, and over what other traffic.

use rand::seq::SliceRandom;

use crate::Result;
use crate::memory;
use crate::random::Seed;
use crate::settings::{List, Settings};
use crate::units::{Cycle, NodeId};
use crate::workloads::processes::shared_keys::{
    HANDLER_CYCLES, MAPPING, MESSAGE_FLITS, Mapping, PROCESS_NODES, SPEEDS,
};
use crate::workloads::processes::{MOST_PROCESSES, ProcessId};
use crate::workloads::synthetic::{Generator, LOAD};
use crate::workloads::{Context, KIND};

/// The network's nodes as hosts of processes.
#[derive(Debug, Clone)]
pub struct Machine {
    /// By process.
    pub(super) hosts: Vec<NodeId>,
    /// Repeated over the nodes.
    speeds: Vec<f64>,
    pub(super) nodes: u32,
    pub(super) message_flits: u32,
    pub(super) most_packet_flits: u32,
    pub(super) handler_cycles: Cycle,
    pub(super) background: Option<Generator>,
}

impl Machine {
    /// Reads the mapping, the size and cost of a message, and any background traffic.
    pub fn from_settings(
        settings: &mut Settings,
        context: Context<'_>,
        processes: u32,
    ) -> Result<Self> {
        /// The least that a process and its first message take, whatever the algorithm.
        const PROCESS_BYTES: u64 = 250;
        memory::ensure(u64::from(processes) * PROCESS_BYTES, "this run", "use fewer processes")?;
        let has_background = settings.origin(&LOAD).is_some();
        let machine = Self {
            hosts: read_hosts(settings, context, processes)?,
            speeds: vec![1.0],
            nodes: context.network.topology.nodes(),
            message_flits: settings.get(&MESSAGE_FLITS)?,
            most_packet_flits: context.network.most_packet_flits(),
            handler_cycles: settings.get(&HANDLER_CYCLES)?,
            background: has_background
                .then(|| Generator::from_settings(settings, context))
                .transpose()?,
        };
        context.network.check_packet(1).map_err(|error| error.about(MESSAGE_FLITS))?;
        if machine.handler_cycles > 0 { machine.with_speeds(settings) } else { Ok(machine) }
    }

    /// Also reads the nodes' speeds, as an algorithm that computes must.
    pub fn with_speeds(self, settings: &mut Settings) -> Result<Self> {
        let List(speeds) = settings.get(&SPEEDS)?;
        if !(1..=self.nodes as usize).contains(&speeds.len()) {
            let cause = format!("there are {} speeds for {} nodes", speeds.len(), self.nodes);
            return Err(SPEEDS.error(cause, "give one for each node, or a shorter list to repeat"));
        }
        Ok(Self { speeds, ..self })
    }

    /// How many processes it hosts.
    pub fn processes(&self) -> u32 {
        self.hosts.len() as u32
    }

    /// The speed of a process's node.
    pub fn speed(&self, process: ProcessId) -> f64 {
        self.speeds[self.hosts[process as usize] as usize % self.speeds.len()]
    }

    /// For processes that each take a whole processor.
    pub(crate) fn refuse_shared_nodes(&self) -> Result<()> {
        let mut is_taken = vec![false; self.nodes as usize];
        match self.hosts.iter().find(|&&node| std::mem::replace(&mut is_taken[node as usize], true))
        {
            None => Ok(()),
            Some(node) => Err(KIND.error(
                format!(
                    "node {node} would host several processes, and each needs a whole processor"
                ),
                "give each process a node of its own",
            )),
        }
    }

    /// The speed of the slowest node that hosts a process.
    pub(crate) fn least_speed(&self) -> f64 {
        (0..self.processes()).map(|process| self.speed(process)).fold(f64::INFINITY, f64::min)
    }

    /// The flits of a message without a payload.
    pub(crate) fn message_flits(&self) -> u32 {
        self.message_flits
    }

    /// The most processes that the mapping has room for.
    pub(crate) fn room(settings: &mut Settings, context: Context<'_>) -> Result<u32> {
        let is_in_order = settings.origin(&PROCESS_NODES).is_none()
            && settings.get(&MAPPING)? == Mapping::InOrder;
        let live_nodes = context.network.topology.live_nodes().count() as u32;
        Ok(if is_in_order { live_nodes } else { MOST_PROCESSES })
    }
}

fn read_hosts(
    settings: &mut Settings,
    context: Context<'_>,
    processes: u32,
) -> Result<Vec<NodeId>> {
    let mut live: Vec<_> = context.network.topology.live_nodes().collect();
    let (count, nodes) = (processes as usize, live.len());
    if let Some(List(hosts)) = settings.optional(&PROCESS_NODES)? {
        if hosts.len() != count {
            let cause = format!("there are {} nodes for {count} processes", hosts.len());
            return Err(PROCESS_NODES.error(cause, "give one node for each process"));
        }
        if let Some(node) = hosts.iter().find(|node| live.binary_search(node).is_err()) {
            let last = context.network.topology.nodes() - 1;
            let remedy = format!("give nodes from 0 to {last} that have not failed");
            return Err(PROCESS_NODES.error(format!("there is no live node {node}"), remedy));
        }
        return Ok(hosts);
    }
    let mapping = settings.get(&MAPPING)?;
    if nodes == 0 || mapping == Mapping::InOrder && count > nodes {
        return Err(MAPPING.error(
            format!("there are {count} processes and only {nodes} nodes"),
            format!("use a larger network, or let them share nodes with {MAPPING}=block"),
        ));
    }
    if mapping == Mapping::Random {
        live.shuffle(&mut Seed::new(context.seed, "mapping").stream());
    }
    let position = |process: usize| match mapping {
        Mapping::Block => process * nodes / count,
        _ => process % nodes,
    };
    Ok((0..count).map(|process| live[position(process)]).collect())
}
