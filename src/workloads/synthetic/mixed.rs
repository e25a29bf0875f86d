//! Open-loop traffic of several flows, with replies, at any load.

use std::sync::Arc;

use super::flows::Flows;
use super::senders::{Senders, Turn};
use super::{Generator, LOAD, NodeStream, Pattern};
use crate::Result;
use crate::network::{Events, Network, Offer};
use crate::random::Seed;
use crate::settings::{Key, KeyInfo, Settings};
use crate::units::{Cycle, NodeId};
use crate::workloads::{Context, Created, Kind, Outcome, Traffic, Workload};

/// Counting a backlog takes time in proportion to its packets.
const MOST_PACKETS_PER_CYCLE: f64 = 16.0;

pub const KIND: Kind = Kind {
    names: &["mixed"],
    summary: "Open-loop synthetic flows side by side, which may be answered. The load may pass 1.",
    keys: super::flows::KEYS,
    build: |settings, context| Ok(Arc::new(Mixed::from_settings(settings, context)?)),
};

#[derive(Clone)]
struct Mixed {
    flows: Arc<Flows>,
    response_cycles: Cycle,
    load: f64,
    /// By flow.
    clocks: Vec<Clock>,
}

/// A generator offers a flit a cycle at most, so that of an overload runs faster than the network.
#[derive(Clone)]
struct Clock {
    generator: Generator,
    ticks_per_cycle: u64,
}

impl Clock {
    #[inline]
    fn next(&self, node: NodeId, stream: &mut NodeStream) -> Offer {
        let offer = self.generator.next(node, stream);
        Offer { created: offer.created / self.ticks_per_cycle, ..offer }
    }
}

impl Mixed {
    fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        let flows = Flows::from_settings(settings, context, true)?;
        let range = Some(0.0..=MOST_PACKETS_PER_CYCLE * flows.mean_flits());
        let load = settings.get(&Key::new(KeyInfo { range, ..LOAD.info }))?;
        let response_cycles = flows.response_cycles(settings, false)?;
        let idle = Self { flows: Arc::new(flows), response_cycles, load: 0.0, clocks: Vec::new() };
        idle.at_load(load).ok_or_else(|| {
            let cause = format!("the bursts of a flow cannot carry its share of a load of {load}");
            LOAD.error(cause, "change the load, or the lengths of the bursts and pauses")
        })
    }

    /// Each flow's generator, with its fraction of the flits.
    fn fractions(&self) -> impl Iterator<Item = (&Generator, f64)> {
        let mean_flits = self.flows.mean_flits();
        let flows = self.flows.list.iter();
        flows.map(move |it| (&it.generator, it.share * it.generator.mean_flits() / mean_flits))
    }

    fn at_load(&self, load: f64) -> Option<Self> {
        if !(0.0..=MOST_PACKETS_PER_CYCLE * self.flows.mean_flits()).contains(&load) {
            return None;
        }
        let clock = |(generator, fraction): (&Generator, f64)| {
            let ticks = (load * fraction).ceil().max(1.0);
            let generator = generator.with_load(load * fraction / ticks)?;
            Some(Clock { generator, ticks_per_cycle: ticks as u64 })
        };
        let clocks = self.fractions().map(clock).collect::<Option<_>>()?;
        Some(Self { load, clocks, flows: Arc::clone(&self.flows), ..*self })
    }
}

impl Workload for Mixed {
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let mut sources: Vec<Vec<Source>> = Vec::new();
        for (flow, clock) in self.clocks.iter().enumerate() {
            let streams = self.flows.streams(flow, seed);
            sources.resize_with(streams.len(), Vec::new);
            for node in clock.generator.sources() {
                let mut stream = streams[node as usize].clone();
                let next = clock.next(node, &mut stream);
                sources[node as usize].push(Source {
                    flow,
                    sender: self.flows.list[flow].sender,
                    stream,
                    next,
                });
            }
        }
        Ok(Box::new(Running {
            clocks: self.clocks.clone(),
            last_sender: self.flows.last_sender(),
            senders: Senders::new(&self.flows, sources.len(), self.response_cycles, seed),
            stirred: (0..sources.len() as NodeId).collect(),
            sources,
        }))
    }

    fn load(&self) -> Option<f64> {
        Some(self.load)
    }

    fn with_load(&self, load: f64) -> Option<Arc<dyn Workload>> {
        Some(Arc::new(self.at_load(load)?))
    }

    fn most_load(&self) -> f64 {
        // Rounding must not take a flow past its own limit.
        let most = |(generator, fraction): (&Generator, f64)| match generator.most_load() {
            most if most < fraction => most / fraction * (1.0 - 1e-12),
            _ => 1.0,
        };
        self.fractions().map(most).fold(1.0, f64::min)
    }

    fn pattern(&self) -> Option<&Pattern> {
        let [flow] = &self.flows.list[..] else { return None };
        Some(flow.generator.pattern())
    }

    fn mean_packet_flits(&self) -> f64 {
        self.flows.mean_flits()
    }

    fn has_single_flits(&self) -> bool {
        !self.has_replies() && self.fractions().all(|(generator, _)| generator.has_single_flits())
    }

    fn burst_cycles(&self) -> f64 {
        self.fractions().map(|(generator, _)| generator.burst_cycles()).fold(0.0, f64::max)
    }

    fn typical_packets(&self, seed: u64) -> Vec<(Offer, f64)> {
        let mut typical = Vec::new();
        for (index, flow) in self.flows.list.iter().enumerate() {
            let packets = flow.generator.typical_packets(seed);
            let scale = flow.share / packets.iter().map(|(_, weight)| weight).sum::<f64>();
            for (offer, weight) in packets {
                let packet = self.flows.label(index, offer, Seed::new(seed, "typical"));
                let both = [Some(packet), self.flows.reply_to(&packet, 0)].into_iter().flatten();
                typical.extend(both.map(|packet| (Offer { id: 0, ..packet }, weight * scale)));
            }
        }
        typical
    }

    fn has_replies(&self) -> bool {
        self.flows.has_replies()
    }

    fn senders(&self) -> u32 {
        u32::from(self.flows.last_sender()) + 1
    }
}

/// One flow at one node. Its backlog is the part of its random sequence that lies in the past.
#[derive(Clone)]
struct Source {
    flow: usize,
    sender: u8,
    stream: NodeStream,
    next: Offer,
}

impl Source {
    #[inline]
    fn take(&mut self, clocks: &[Clock]) -> Offer {
        let following = clocks[self.flow].next(self.next.source, &mut self.stream);
        std::mem::replace(&mut self.next, following)
    }
}

struct Running {
    clocks: Vec<Clock>,
    last_sender: u8,
    senders: Senders,
    /// By node.
    sources: Vec<Vec<Source>>,
    stirred: Vec<NodeId>,
}

impl Traffic for Running {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        self.senders.observe(events, network.now(), &mut self.stirred);
        for node in self.stirred.drain(..) {
            for sender in 0..=self.last_sender {
                let own = self.sources[node as usize].iter_mut().filter(|it| it.sender == sender);
                let oldest = own.min_by_key(|it| it.next.created);
                let due = oldest.as_ref().map(|it| it.next.created);
                let turn = self.senders.turn((node, sender), due, network);
                if let Some(source) = oldest.filter(|_| turn == Turn::SendsOwn) {
                    self.senders.send(source.flow, source.take(&self.clocks), network);
                }
            }
        }
        Ok(())
    }

    fn next_wake(&self, limit: Cycle) -> Cycle {
        self.senders.next_wake(limit)
    }

    fn created(&self, now: Cycle) -> Created {
        let mut total = self.senders.created(now);
        for mut source in self.sources.iter().flatten().cloned() {
            while source.next.created < now {
                total.add(source.take(&self.clocks).flits);
            }
        }
        total
    }

    fn longest_wait(&self, now: Cycle) -> Cycle {
        let waiting = self.sources.iter().flatten().map(|source| source.next.created);
        waiting.chain(self.senders.oldest()).min().map_or(0, |created| now.saturating_sub(created))
    }

    fn start_measuring(&mut self) {
        self.senders.start_measuring();
    }

    fn outcome(&mut self, _now: Cycle) -> Outcome {
        self.senders.outcome()
    }
}
