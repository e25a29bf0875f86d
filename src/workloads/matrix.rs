//! Endless random traffic with a rate of its own for each pair of nodes.

mod file;

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use toml::Value;

use super::synthetic::{self, Generator, LOAD, SourceQueue};
use super::{Context, Created, FILE, Kind, Traffic, Workload};
use crate::network::{Events, Network, Offer};
use crate::random::{Seed, Stream};
use crate::settings::{Key, Settings};
use crate::units::{Cycle, NodeId};
use crate::{Error, Result};

/// About this many flits stand for the traffic.
const TYPICAL_FLITS: f64 = 200_000.0;

pub const KINDS: &[Kind] = &[Kind {
    names: &["matrix", "rate-matrix"],
    summary: "Random packets at the rates in `workload.file`, in flits per cycle: rows of \
        `source,destination,rate`, or a square. `workload.load` scales them.",
    keys: &[],
    build: |settings, context| Ok(Arc::new(Matrix::from_settings(settings, context)?)),
}];

/// A node that sends.
struct Sender {
    node: NodeId,
    /// Its flits per cycle for each unit of load.
    share: f64,
    destinations: Vec<NodeId>,
    rates: WeightedIndex<f64>,
}

#[derive(Clone)]
struct Matrix {
    /// In order of node.
    senders: Arc<[Sender]>,
    nodes: u32,
    /// Packet lengths and injection, at load 0.
    idle: Generator,
    /// The mean over all live nodes.
    load: f64,
    /// When each sender creates packets. Empty at load 0.
    clocks: Vec<Generator>,
}

impl Matrix {
    fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        let (path, topology) = (settings.path(&FILE)?, &context.network.topology);
        let rates = file::read(&path, topology)?;
        let total: f64 = rates.iter().flatten().map(|(_, rate)| rate).sum();
        let own_load = total / topology.live_nodes().count() as f64;
        if !own_load.is_normal() {
            let remedy = "give some pair of nodes a rate above 0";
            return Err(Error::new("the matrix has no traffic", remedy).at(path.display()));
        }
        let sender = |(node, row): (NodeId, Vec<(NodeId, f64)>)| {
            let rates = WeightedIndex::new(row.iter().map(|(_, rate)| rate)).ok()?;
            let destinations = row.iter().map(|&(destination, _)| destination).collect();
            Some(Sender { node, share: rates.total_weight() / own_load, destinations, rates })
        };
        let matrix = Self {
            senders: (0..).zip(rates).filter_map(sender).collect(),
            nodes: topology.nodes(),
            idle: read_generator(settings, context)?,
            load: 0.0,
            clocks: Vec::new(),
        };
        let load = match settings.origin(&LOAD) {
            Some(_) => settings.get(&LOAD)?,
            None => tidy(own_load),
        };
        matrix.at_load(load).ok_or_else(|| matrix.refusal(load))
    }

    fn at_load(&self, load: f64) -> Option<Self> {
        if !(0.0..=self.most_load()).contains(&load) {
            return None;
        }
        let clock = |it: &Sender| self.idle.with_load((load * it.share).min(self.idle.most_load()));
        let clocks =
            self.senders.iter().filter(|_| load > 0.0).map(clock).collect::<Option<_>>()?;
        let (senders, idle) = (Arc::clone(&self.senders), self.idle.clone());
        Some(Self { senders, nodes: self.nodes, idle, load, clocks })
    }

    fn busiest(&self) -> &Sender {
        let senders = self.senders.iter();
        senders.max_by(|a, b| a.share.total_cmp(&b.share)).expect("the matrix has traffic")
    }

    fn refusal(&self, load: f64) -> Error {
        let (Sender { node, share, .. }, most) = (self.busiest(), self.most_load());
        if load <= most {
            let cause = format!("at a load of {load}, some node sends too seldom for its bursts");
            return LOAD.error(cause, "raise the load, or lengthen the bursts");
        }
        let (flits, limit) = (tidy(load * share), self.idle.most_load());
        LOAD.error(
            format!("node {node} would create {flits} flits a cycle, and can create {limit}"),
            format!("scale the matrix with a {LOAD} of at most {most}"),
        )
    }

    /// About `count` pairs with weights: all of them, or an even sample if they are more.
    fn typical_pairs(&self, count: usize, seed: u64) -> Vec<(NodeId, NodeId, f64)> {
        let pairs = self.senders.iter().flat_map(|it| {
            let scale = it.share / it.rates.total_weight();
            let rates = it.destinations.iter().zip(it.rates.weights());
            rates.map(move |(&destination, rate)| (it.node, destination, rate * scale))
        });
        let listed: usize = self.senders.iter().map(|it| it.destinations.len()).sum();
        if listed <= count {
            return pairs.collect::<Vec<_>>().repeat(count / listed);
        }
        // One draw from each of `count` equal parts of the traffic.
        let part = self.senders.iter().map(|it| it.share).sum::<f64>() / count as f64;
        let mut random = Seed::new(seed, "typical").stream();
        let (mut sample, mut passed) = (Vec::new(), 0.0);
        let mut next = part * random.random::<f64>();
        for (source, destination, rate) in pairs {
            passed += rate;
            while next < passed {
                sample.push((source, destination, 1.0));
                next = part * (sample.len() as f64 + random.random::<f64>());
            }
        }
        sample
    }
}

/// Drops the rounding errors of a sum, so that a hundred rates of 0.01 make 1.
fn tidy(number: f64) -> f64 {
    format!("{number:.9e}").parse().unwrap_or(number)
}

/// Reads the packet lengths and injection of synthetic traffic, but not its pattern or load.
fn read_generator(settings: &mut Settings, context: Context<'_>) -> Result<Generator> {
    const REPLACED: [(&str, &str); 2] = [("load", "0"), ("pattern", "uniform")];
    let mut copy = settings.clone();
    for (leaf, value) in REPLACED {
        copy.apply(&format!("workload.{leaf}={value}"))?;
    }
    let generator = Generator::from_settings(&mut copy, context)?;
    let read = &copy.resolved()["workload"];
    for key in synthetic::keys() {
        let leaf = key.name.trim_start_matches("workload.");
        if read.get(leaf).is_some() && REPLACED.iter().all(|(replaced, _)| *replaced != leaf) {
            settings.optional(&Key::<Value>::new(key.clone()))?;
        }
    }
    Ok(generator)
}

impl Workload for Matrix {
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let (streams, choices) = (self.idle.streams(seed), Seed::new(seed, "destinations"));
        let mut places = vec![0; self.nodes as usize];
        let mut sources = Vec::new();
        for (sender, clock) in self.senders.iter().zip(&self.clocks) {
            places[sender.node as usize] = sources.len();
            sources.push(Source {
                clock: clock.clone(),
                queue: SourceQueue::new(sender.node, streams[sender.node as usize].clone()),
                choices: choices.child(sender.node.into()).stream(),
            });
        }
        let senders = Arc::clone(&self.senders);
        Ok(Box::new(Flows { senders, sources, places, departed: Created::default() }))
    }

    fn load(&self) -> Option<f64> {
        Some(self.load)
    }

    fn with_load(&self, load: f64) -> Option<Arc<dyn Workload>> {
        Some(Arc::new(self.at_load(load)?))
    }

    fn most_load(&self) -> f64 {
        tidy(self.idle.most_load() / self.busiest().share)
    }

    fn mean_packet_flits(&self) -> f64 {
        self.idle.mean_packet_flits()
    }

    fn burst_cycles(&self) -> f64 {
        Workload::burst_cycles(&self.idle)
    }

    fn typical_packets(&self, seed: u64) -> Vec<(Offer, f64)> {
        let mut lengths = BTreeMap::<u32, f64>::new();
        for (offer, weight) in Workload::typical_packets(&self.idle, seed) {
            *lengths.entry(offer.flits).or_default() += weight;
        }
        let flits: f64 = lengths.keys().copied().map(f64::from).sum();
        let pairs = self.typical_pairs((TYPICAL_FLITS / flits).max(64.0) as usize, seed);
        let packets = pairs.into_iter().flat_map(|(source, destination, rate)| {
            lengths.iter().map(move |(&flits, weight)| {
                (Offer { source, destination, flits, ..Offer::default() }, rate * weight)
            })
        });
        packets.collect()
    }
}

/// A sender in one run.
struct Source {
    clock: Generator,
    queue: SourceQueue,
    choices: Stream,
}

struct Flows {
    senders: Arc<[Sender]>,
    /// By sender.
    sources: Vec<Source>,
    /// By node, its place among the senders.
    places: Vec<usize>,
    departed: Created,
}

impl Flows {
    #[inline]
    fn offer_next(&mut self, place: usize, network: &mut Network) {
        let (sender, source) = (&self.senders[place], &mut self.sources[place]);
        let destination = sender.destinations[source.choices.sample(&sender.rates)];
        network.offer(Offer { destination, ..source.queue.next(&source.clock) });
    }
}

impl Traffic for Flows {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        if network.now() == 0 {
            (0..self.sources.len()).for_each(|place| self.offer_next(place, network));
        }
        for packet in &events.departures {
            self.departed.add(packet.flits);
            self.offer_next(self.places[packet.source as usize], network);
        }
        Ok(())
    }

    fn longest_wait(&self, now: Cycle) -> Cycle {
        self.sources.iter().map(|it| it.queue.wait(now)).max().unwrap_or(0)
    }

    fn created(&self, now: Cycle) -> Created {
        let mut total = self.departed;
        for source in &self.sources {
            source.queue.count(&source.clock, now, &mut total);
        }
        total
    }
}
