//! Batches: every node sends a fixed number of packets as fast as it may, and the result is the time.

use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::flows::Flows;
use super::senders::{Senders, Turn};
use super::{Generator, NodeStream};
use crate::Result;
use crate::network::{Events, Network, Offer, Role};
use crate::random::{Seed, Stream};
use crate::settings::Settings;
use crate::units::{Cycle, NodeId};
use crate::workloads::{Context, Created, Kind, Outcome, Traffic, Workload};

crate::keys! {
    /// Packets that each node sends in a batch of `packet-batch` traffic.
    PACKETS: u32 = "workload.batch_packets", default "1000", range 1..=1e9;
    /// Batches of `packet-batch` traffic. Each starts when the last has been delivered.
    BATCHES: u32 = "workload.batches", default "1", range 1..=1e6;
    /// The most packets of a batch that a node may have undelivered, or unanswered if they call for
    /// a reply. There is no limit unless one is given.
    WINDOW: u32 = "workload.batch_window", range 1..=1e9;
    /// Whether the replies that a node sends count towards its batch, as they do in BookSim.
    COUNTS_REPLIES: bool = "workload.batch_counts_replies", default "false";
}

pub(super) const KIND: Kind = Kind {
    names: &["packet-batch"],
    summary: "Every node sends a fixed number of synthetic packets as fast as it may.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(Batches::from_settings(settings, context)?)),
};

#[derive(Clone)]
struct Batches {
    flows: Arc<Flows>,
    packets: u32,
    count: u32,
    window: u32,
    counts_replies: bool,
    response_cycles: Cycle,
}

impl Batches {
    fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        let flows = Arc::new(Flows::from_settings(settings, context, false)?);
        let window = settings.optional(&WINDOW)?;
        Ok(Self {
            packets: settings.get(&PACKETS)?,
            count: settings.get(&BATCHES)?,
            window: window.unwrap_or(u32::MAX),
            counts_replies: flows.has_replies() && settings.get(&COUNTS_REPLIES)?,
            response_cycles: flows.response_cycles(settings, window.is_some())?,
            flows,
        })
    }
}

impl Workload for Batches {
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let flows = &self.flows.list;
        let streams: Vec<_> = (0..flows.len()).map(|flow| self.flows.streams(flow, seed)).collect();
        let nodes = streams[0].len();
        let mut flows_at = vec![0; nodes];
        for node in flows.iter().flat_map(|flow| flow.generator.pattern().sources()) {
            flows_at[node as usize] += 1;
        }
        let choice_seed = Seed::new(seed, "batch");
        let node =
            |node| Node { random: choice_seed.child(node).stream(), left: 0, open: 0, due: 0 };
        let at_full_load = |it: &Generator| it.with_load(1.0).expect("it has no bursts");
        Ok(Box::new(Running {
            settings: self.clone(),
            generators: flows.iter().map(|flow| at_full_load(&flow.generator)).collect(),
            shares: WeightedIndex::new(flows.iter().map(|it| it.share)).expect("a share is not 0"),
            streams,
            senders: Senders::new(&self.flows, nodes, self.response_cycles, seed),
            nodes: (0..nodes as u64).map(node).collect(),
            members: (0..nodes as NodeId)
                .filter(|&it| flows_at[it as usize] == flows.len())
                .collect(),
            stirred: Vec::new(),
            unfinished: 0,
            started: 0,
        }))
    }

    fn has_replies(&self) -> bool {
        self.flows.has_replies()
    }
}

/// A node creates a packet in every cycle in which its window has room.
struct Node {
    random: Stream,
    /// Packets of this batch still to send.
    left: u32,
    /// Places of its window that are taken.
    open: u32,
    due: Cycle,
}

struct Running {
    settings: Batches,
    generators: Vec<Generator>,
    shares: WeightedIndex<f64>,
    /// By flow, then node.
    streams: Vec<Vec<NodeStream>>,
    senders: Senders,
    nodes: Vec<Node>,
    /// The nodes that have somewhere to send in every flow.
    members: Vec<NodeId>,
    stirred: Vec<NodeId>,
    /// The sum of `left` and `open` over all nodes.
    unfinished: u64,
    started: u32,
}

impl Running {
    fn start_batch(&mut self, now: Cycle) {
        self.started += 1;
        for &member in &self.members {
            let node = &mut self.nodes[member as usize];
            (node.left, node.due) = (self.settings.packets, now);
        }
        self.unfinished = self.members.len() as u64 * u64::from(self.settings.packets);
        self.stirred.extend(&self.members);
    }

    fn close(&mut self, owner: NodeId, now: Cycle) {
        let node = &mut self.nodes[owner as usize];
        if node.open == self.settings.window {
            node.due = node.due.max(now + self.settings.response_cycles);
            self.stirred.push(owner);
        }
        node.open -= 1;
        self.unfinished -= 1;
    }

    fn take_turn(&mut self, id: NodeId, network: &mut Network) {
        let node = &mut self.nodes[id as usize];
        let has_packet = node.left > 0 && node.open < self.settings.window;
        match self.senders.turn((id, 0), has_packet.then_some(node.due), network) {
            Turn::SendsOwn => {
                let flow = node.random.sample(&self.shares);
                let offer = self.generators[flow].next(id, &mut self.streams[flow][id as usize]);
                self.senders.send(flow, Offer { created: node.due, ..offer }, network);
                (node.left, node.open, node.due) = (node.left - 1, node.open + 1, node.due + 1);
            }
            Turn::HasReplied if self.settings.counts_replies && node.left > 0 => {
                node.left -= 1;
                self.unfinished -= 1;
            }
            Turn::HasReplied | Turn::Waits => {}
        }
    }
}

impl Traffic for Running {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        let now = network.now();
        self.senders.observe(events, now, &mut self.stirred);
        for packet in events.deliveries.iter().map(|delivery| &delivery.offer) {
            match packet.role {
                Role::OneWay => self.close(packet.source, now),
                Role::Reply => self.close(packet.destination, now),
                Role::Request => {}
            }
        }
        if self.unfinished == 0 && self.started < self.settings.count {
            self.start_batch(now);
        }
        while let Some(node) = self.stirred.pop() {
            self.take_turn(node, network);
        }
        Ok(())
    }

    fn next_wake(&self, limit: Cycle) -> Cycle {
        self.senders.next_wake(limit)
    }

    fn is_finished(&self) -> bool {
        self.unfinished == 0
    }

    fn created(&self, now: Cycle) -> Created {
        self.senders.created(now)
    }

    fn outcome(&mut self, now: Cycle) -> Outcome {
        let mut outcome = self.senders.outcome();
        if self.is_finished() {
            let mean = now as f64 / f64::from(self.started);
            outcome.figures.insert("batch_cycles".into(), mean.into());
            outcome.summary.push(("batch time".into(), format!("{mean:.1} cycles")));
        }
        outcome
    }
}
