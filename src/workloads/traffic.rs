//! What every workload provides.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use crate::Result;
use crate::network::{Events, Network, Offer};
use crate::units::Cycle;

/// A validated workload, from which any number of runs can start.
pub trait Workload: Send + Sync {
    /// The state of a new run.
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>>;

    /// For endless traffic, its load in flits per node per cycle. Other workloads run to their end.
    fn load(&self) -> Option<f64> {
        None
    }

    /// The same endless traffic at another load, from 0 to [`most_load`](Self::most_load).
    fn with_load(&self, _load: f64) -> Option<Arc<dyn Workload>> {
        None
    }

    /// The highest load that endless traffic can be given.
    fn most_load(&self) -> f64 {
        1.0
    }

    /// Where its packets go, if that is known beforehand.
    fn pattern(&self) -> Option<&Pattern> {
        None
    }

    /// For endless traffic, the mean length of the packets that `load` counts, in flits.
    fn mean_packet_flits(&self) -> f64 {
        1.0
    }

    /// For endless traffic that comes in bursts, the cycles after which a node's rate says little
    /// about its rate now. A measurement must last many times as long.
    fn burst_cycles(&self) -> f64 {
        0.0
    }

    /// For endless traffic, packets that stand for all of it, each with its weight.
    /// A packet whose id is not 0 is created together with the one before it.
    fn typical_packets(&self, _seed: u64) -> Vec<(Offer, f64)> {
        Vec::new()
    }

    /// The share of its flits that are payload, if its messages are given in bytes.
    fn payload_share(&self) -> Option<f64> {
        None
    }

    /// Roughly the flits that all of so many `nodes` create in a cycle while they are busy, if that is
    /// known beforehand. It decides on tiles and threads, and no result depends on it.
    fn flits_per_cycle(&self, nodes: u32) -> Option<f64> {
        Some(self.load()? * f64::from(nodes))
    }

    /// Whether most links are idle at most times, where that is not known. No result depends on it.
    fn is_sparse(&self) -> bool {
        false
    }

    /// The packets of a whole run, if that is known beforehand.
    fn total_packets(&self) -> Option<u64> {
        None
    }

    /// Whether it is known beforehand that every packet is one flit, which is quicker to simulate.
    fn has_single_flits(&self) -> bool {
        false
    }

    /// Whether it sends requests that must be answered.
    fn has_replies(&self) -> bool {
        false
    }

    /// One more than the highest [`Offer::sender`] that it uses.
    fn senders(&self) -> u32 {
        1
    }
}

/// A workload in one run.
pub trait Traffic {
    /// Reacts to the current cycle's events by offering packets. It is called in cycle 0, in every
    /// cycle with an event or a wake, and in others.
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()>;

    /// Moves the network on, not past cycle `limit`, and reacts. Traffic that never looks beyond one
    /// node's own departures can do so inside the tiles, with [`Network::advance_fed`].
    fn step(&mut self, limit: Cycle, events: &mut Events, network: &mut Network) -> Result<()> {
        network.advance(self.next_wake(limit), events);
        self.act(events, network)
    }

    /// The first later cycle in which it wants to act without an event, or `limit` if that is
    /// sooner. A run ends when the network is empty and nothing will wake.
    fn next_wake(&self, limit: Cycle) -> Cycle {
        limit
    }

    /// Whether the work is done, whatever packets and wakes remain.
    fn is_finished(&self) -> bool {
        false
    }

    /// What was created before cycle `now`, whether or not it has been offered yet.
    fn created(&self, now: Cycle) -> Created;

    /// For endless traffic, how long the oldest packet in any source queue has waited.
    fn longest_wait(&self, _now: Cycle) -> Cycle {
        0
    }

    /// Tells endless traffic that all so far was warm-up, to be left out of its outcome.
    fn start_measuring(&mut self) {}

    /// The workload's own results at the end of a run.
    fn outcome(&mut self, _now: Cycle) -> Outcome {
        Outcome::default()
    }
}

/// Totals of packets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Created {
    /// How many.
    pub packets: u64,
    /// Their flits.
    pub flits: u64,
}

impl Created {
    /// Counts one packet.
    #[inline]
    pub fn add(&mut self, flits: u32) {
        self.packets += 1;
        self.flits += u64::from(flits);
    }
}

/// A workload's own results.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Outcome {
    /// The `workload` object of the JSON document.
    pub figures: serde_json::Map<String, serde_json::Value>,
    /// The same for the terminal: a label, and a value with its unit.
    #[serde(skip)]
    pub summary: Vec<(String, String)>,
    /// Why the run failed, if it gave a wrong answer or hung. The exit status is then 1.
    #[serde(skip)]
    pub failure: Option<String>,
}
