//! Open-loop traffic: nodes create packets whatever the network does.

use std::sync::Arc;

use super::generator::message::{self, Message, Reassembly};
use super::{Generator, Pattern, SourceQueue};
use crate::Result;
use crate::network::{Departed, Events, Network, Offer};
use crate::units::Cycle;
use crate::workloads::{Created, Kind, Outcome, Traffic, Workload};

pub(super) const KIND: Kind = Kind {
    names: &["synthetic"],
    summary: "Every node creates random packets at a steady mean load.",
    keys: message::KEYS,
    build: |settings, context| {
        let message = Message::from_settings(settings, context.network)?;
        Ok(Arc::new(Generator::read(settings, context, message)?))
    },
};

impl Workload for Generator {
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let sources =
            (0..).zip(self.streams(seed)).map(|(node, it)| SourceQueue::new(node, it)).collect();
        Ok(Box::new(OpenLoop {
            generator: self.clone(),
            sources,
            departed: Created::default(),
            fed: Departed::default(),
            reassembly: Reassembly::default(),
        }))
    }

    fn load(&self) -> Option<f64> {
        Some(self.load())
    }

    fn with_load(&self, load: f64) -> Option<Arc<dyn Workload>> {
        Some(Arc::new(self.with_load(load)?))
    }

    fn most_load(&self) -> f64 {
        self.most_load()
    }

    fn pattern(&self) -> Option<&Pattern> {
        Some(self.pattern())
    }

    fn mean_packet_flits(&self) -> f64 {
        self.mean_flits()
    }

    fn has_single_flits(&self) -> bool {
        self.has_single_flits()
    }

    fn payload_share(&self) -> Option<f64> {
        self.message.map(|message| message.payload_share())
    }

    fn burst_cycles(&self) -> f64 {
        self.burst_cycles()
    }

    fn typical_packets(&self, seed: u64) -> Vec<(Offer, f64)> {
        self.typical_packets(seed)
    }
}

struct OpenLoop {
    generator: Generator,
    /// By node, and from the start on by [place](Network::place_of).
    sources: Vec<SourceQueue>,
    /// The packets that have left, where it has acted and where it has fed the network.
    departed: Created,
    fed: Departed,
    reassembly: Reassembly,
}

impl OpenLoop {
    fn reassemble(&mut self, events: &Events) {
        if let Some(message) = &self.generator.message {
            events.deliveries.iter().for_each(|packet| self.reassembly.add(packet, message));
        }
    }
}

impl Traffic for OpenLoop {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        let (generator, sources) = (&self.generator, &mut self.sources);
        if network.now() == 0 {
            sources.sort_by_cached_key(|source| network.place_of(source.node) as u32);
            for node in generator.sources() {
                network.offer(sources[network.place_of(node)].next(generator));
            }
        }
        for packet in &events.departures {
            self.departed.add(packet.flits);
            network.offer(sources[network.place_of(packet.source)].next(generator));
        }
        self.reassemble(events);
        Ok(())
    }

    fn step(&mut self, limit: Cycle, events: &mut Events, network: &mut Network) -> Result<()> {
        let (generator, sources) = (&self.generator, &mut self.sources[..]);
        match generator.even() {
            Some(even) => network.advance_fed(
                limit,
                sources,
                #[inline(always)]
                move |source, _| source.draw(|node, stream| even.next(node, stream)),
                events,
            ),
            None => network.advance_fed(
                limit,
                sources,
                #[inline(always)]
                |source, _| source.next(generator),
                events,
            ),
        }
        self.fed = network.fed();
        self.reassemble(events);
        Ok(())
    }

    fn start_measuring(&mut self) {
        self.reassembly.start_measuring();
    }

    fn outcome(&mut self, _now: Cycle) -> Outcome {
        self.reassembly.outcome()
    }

    fn longest_wait(&self, now: Cycle) -> Cycle {
        self.sources.iter().map(|source| source.wait(now)).max().unwrap_or(0)
    }

    fn created(&self, now: Cycle) -> Created {
        let Created { packets, flits } = self.departed;
        let mut total =
            Created { packets: packets + self.fed.packets, flits: flits + self.fed.flits };
        self.sources.iter().for_each(|source| source.count(&self.generator, now, &mut total));
        total
    }
}
