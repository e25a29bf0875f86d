//! Turns a witness into traffic, and runs it until the network locks up.
//!
//! A packet cannot be told to wait for the others, so each source keeps sending, and lengths vary
//! so that the network does not settle into a rhythm that never blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::flow::Flow;
use super::steered::Steered;
use super::{KnotReport, Witness, knot};
use crate::network::{Events, Network, NetworkSpec, Offer, Role};
use crate::random::Seed;
use crate::units::{Cycle, NodeId};

/// The least flit-hops that each kind of traffic is given in a replay.
const REPLAY_FLIT_HOPS: u64 = 1 << 22;
/// The flit-hops that each kind is given when a check looks for a deadlock by trial.
const TRIAL_FLIT_HOPS: u64 = 1 << 18;
/// The cycles before the first look for a knot. The gaps then grow with the run.
const FIRST_LOOK_CYCLES: Cycle = 32;

/// What became of a witness in the simulator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// Whether the network locked up.
    pub locked: bool,
    /// The cycles simulated in the last attempt.
    pub cycles: Cycle,
    /// The pairs of nodes that sent packets.
    pub flows: usize,
    /// The packets delivered in that attempt.
    pub delivered: u64,
    /// Its shortest and longest packets, in flits.
    pub packet_flits: [u32; 2],
    /// Whether each packet's random start, and its choice at its first router, were set to the
    /// witness's.
    pub steered: bool,
    /// The packets that will never move again.
    pub knot: Option<KnotReport>,
}

/// Sends the packets of a witness through the network until it locks, or a bounded effort is spent.
pub fn replay(spec: &NetworkSpec, witness: &Witness, seed: u64) -> Replay {
    let (flows, with_replies) = (&witness.flows, witness.involves_replies);
    if witness.is_simulated {
        return trial(spec, flows, with_replies);
    }
    let flit_hops = REPLAY_FLIT_HOPS.max(flows.len() as u64 * 1024);
    Flood { spec, flows, with_replies, seed, flit_hops }.attempts()
}

/// A brief replay, which is the same whatever the user's seed.
pub(super) fn trial(spec: &NetworkSpec, flows: &[Flow], with_replies: bool) -> Replay {
    Flood { spec, flows, with_replies, seed: 1, flit_hops: TRIAL_FLIT_HOPS }.attempts()
}

/// Flows from every node to a few others, in every message class that can be chosen freely.
pub(super) fn random_flows(spec: &NetworkSpec, with_replies: bool) -> Vec<Flow> {
    const PER_NODE: u64 = 16;
    let nodes: Vec<NodeId> = spec.topology.live_nodes().collect();
    let classes = if with_replies { 1 } else { spec.router.classes.count };
    let flow = |source: NodeId, index: u64| {
        let chance = Seed::new(1, "trial").child(source.into()).child(index);
        let destination = nodes[chance.below(nodes.len() as u64) as usize];
        Flow { source, destination, class: (index % u64::from(classes)) as u8, launch: None }
    };
    nodes.iter().flat_map(|&node| (0..PER_NODE).map(move |index| flow(node, index))).collect()
}

#[derive(Clone, Copy)]
struct Flood<'a> {
    spec: &'a NetworkSpec,
    flows: &'a [Flow],
    with_replies: bool,
    seed: u64,
    flit_hops: u64,
}

impl Flood<'_> {
    fn attempts(self) -> Replay {
        let NetworkSpec { router, routing, .. } = self.spec;
        let filling = router.buffer_flits.saturating_sub(routing.most_header_flits()).max(1);
        let spanning = router.buffer_flits.saturating_mul(4).min(self.spec.most_packet_flits());
        let mut lengths = vec![[filling; 2], [1, filling], [1, spanning.max(1)], [1, 1]];
        lengths.dedup();
        // A node's queue can wait for its injection link, where a steered packet is not truly stuck.
        let steered = Steered::new(self.spec, self.flows).filter(|_| !self.with_replies);
        let steered = steered.map(|routing| {
            let mut spec = self.spec.clone();
            spec.routing = Arc::new(routing);
            spec
        });
        let brief = Flood { flit_hops: self.flit_hops / 16, ..self };
        let thorough = Flood { spec: steered.as_ref().unwrap_or(self.spec), ..self };
        let mut last = None;
        for (flood, is_steered) in [(brief, false), (thorough, steered.is_some())] {
            for &packet_flits in &lengths {
                let replay = flood.run(packet_flits, is_steered);
                if replay.locked {
                    return replay;
                }
                last = Some(replay);
            }
        }
        last.expect("there is an attempt")
    }

    fn run(self, packet_flits: [u32; 2], steered: bool) -> Replay {
        let spec = self.spec;
        let mut senders = Senders::new(self, packet_flits);
        let (mut network, mut events) = (Network::new(spec, self.seed), Events::default());
        senders.begin(&mut network);
        let (mut delivered, mut stuck, mut moved) = (0, Vec::new(), true);
        while stuck.is_empty() && moved && network.flit_hops() < self.flit_hops {
            let (look_at, before) =
                (network.now() + FIRST_LOOK_CYCLES.max(network.now() / 4), network.flit_hops());
            while network.now() < look_at {
                network.advance(look_at, &mut events);
                delivered += events.deliveries.len() as u64;
                senders.react(&events, &mut network);
            }
            stuck = knot(network.blocked());
            stuck.retain(|blocked| !steered || blocked.at.link < spec.topology.injection_link(0));
            // Long delays pass in one step, so only a network at rest gets this far without moving.
            moved = network.flit_hops() > before || network.now() < 1 << 40;
        }
        Replay {
            locked: !stuck.is_empty(),
            cycles: network.now(),
            flows: self.flows.len(),
            delivered,
            packet_flits,
            steered,
            knot: (!stuck.is_empty()).then(|| KnotReport::new(&spec.topology, &stuck)),
        }
    }
}

/// The nodes, each of which always has a packet ready for one of its destinations.
struct Senders<'a> {
    flood: Flood<'a>,
    packet_flits: [u32; 2],
    /// By source and class. Sorted, so that packets are numbered alike in every run.
    destinations: BTreeMap<(NodeId, u8), Vec<NodeId>>,
    offered: u64,
}

impl<'a> Senders<'a> {
    fn new(flood: Flood<'a>, packet_flits: [u32; 2]) -> Self {
        let mut destinations = BTreeMap::<_, Vec<_>>::new();
        for &Flow { source, destination, class, .. } in flood.flows {
            // A flow of replies is asked for from its other end.
            match flood.with_replies && class > 0 {
                true => destinations.entry((destination, 0)).or_default().push(source),
                false => destinations.entry((source, class)).or_default().push(destination),
            }
        }
        Self { flood, packet_flits, destinations, offered: 0 }
    }

    fn begin(&mut self, network: &mut Network) {
        // Replies that share a source queue wait behind the requests that are in it.
        let places = self.flood.spec.endpoint.queue_packets.filter(|_| self.flood.with_replies);
        let queues: Vec<_> = self.destinations.keys().copied().collect();
        let backlog = 2 + (4 * places.unwrap_or(0) as usize).min((1 << 22) / queues.len().max(1));
        for _ in 0..backlog {
            queues.iter().for_each(|&(source, class)| self.ask(source, class, network));
        }
    }

    fn react(&mut self, events: &Events, network: &mut Network) {
        // The engine lists events in no set order.
        let mut offers: Vec<_> = events.departures.iter().map(|&offer| (false, offer)).collect();
        offers.extend(events.deliveries.iter().map(|delivery| (true, delivery.offer)));
        offers.sort_unstable_by_key(|(_, offer)| offer.id);
        for (has_arrived, Offer { source, destination, class, role, .. }) in offers {
            if !has_arrived && role != Role::Reply {
                self.ask(source, class, network);
            } else if has_arrived && role == Role::Request {
                let class = (self.flood.spec.router.classes.count - 1) as u8;
                self.send(destination, source, class, Role::Reply, network);
            }
        }
    }

    fn chance(&self, purpose: &str) -> Seed {
        Seed::new(self.flood.seed, purpose).child(self.offered)
    }

    fn ask(&mut self, source: NodeId, class: u8, network: &mut Network) {
        let destinations = &self.destinations[&(source, class)];
        let destination = destinations[self.chance("to").below(destinations.len() as u64) as usize];
        let role = if self.flood.with_replies { Role::Request } else { Role::OneWay };
        self.send(source, destination, class, role, network);
    }

    fn send(
        &mut self,
        source: NodeId,
        destination: NodeId,
        class: u8,
        role: Role,
        network: &mut Network,
    ) {
        let [shortest, longest] = self.packet_flits;
        let flits = shortest + self.chance("flits").below((longest - shortest + 1).into()) as u32;
        let (id, created) = (self.offered, network.now());
        network.offer(Offer { id, created, source, destination, flits, class, sender: 0, role });
        self.offered += 1;
    }
}
