//! One engine with a clock of its own, which runs a round at a time and sleeps when it is idle.

use std::ops::Range;

use super::engine::Engine;
use super::post::Post;
use super::stages::Stages;
use super::{Events, Limits, Network, Offer};
use crate::router::allocator::Allocator;
use crate::units::Cycle;

/// A tile is fetched whole if its last round had a flit-hop for every so many lanes.
const LANES_PER_FLIT_HOP: u64 = 40;

/// The cycles in which every tile runs without hearing from another.
#[derive(Debug, Clone)]
pub(super) struct Round {
    /// How many came before it.
    pub number: usize,
    pub cycles: Range<Cycle>,
    /// The first cycle of its wave, which has at most 64.
    pub wave_start: Cycle,
    /// The cycle in which the round before ended, from which its mail counts.
    pub posted: Cycle,
    /// The later cycles whose flits and credits must then cross the borders.
    pub exports: Range<Cycle>,
    /// Whether the other tiles will have pushed a tile out of the cache.
    pub is_cold: bool,
}

/// Gives a source its next packet as its last one leaves, from that node's own state.
pub(super) trait Feed<S>: Sync {
    fn next(&self, state: &mut S, departed: &Offer) -> Offer;
}

impl<S, F: Fn(&mut S, &Offer) -> Offer + Sync> Feed<S> for F {
    #[inline(always)]
    fn next(&self, state: &mut S, departed: &Offer) -> Offer {
        self(state, departed)
    }
}

/// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
pub(super) struct Tile {
    /// The next cycle in which anything can happen in it.
    pub wake: Cycle,
    has_mail: bool,
    /// A bit for each cycle of the present wave in which a packet got further.
    pub moving_cycles: u64,
    /// Those of the present wave, and of its last round.
    pub flit_hops: u64,
    last_flit_hops: u64,
    /// What it has found in a wave.
    pub events: Events,
    limits: Limits,
    pub engine: Engine,
    /// By lane, the flits that had arrived at the end of the warm-up. Empty if not noted.
    pub arrived_before: Vec<u32>,
}

impl Tile {
    pub fn new(limits: Limits, stages: Stages) -> Self {
        Self {
            wake: Network::LAST_CYCLE,
            has_mail: false,
            flit_hops: 0,
            moving_cycles: 0,
            last_flit_hops: 0,
            events: Events::default(),
            limits,
            engine: Engine::new(stages),
            arrived_before: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, now: Cycle, offer: Offer) {
        self.wake = self.wake.min(offer.created.max(now));
        self.engine.stages.offers.push(now, offer);
    }

    /// Collects its mail. Returns whether it has anything to do in the round.
    #[inline(always)]
    pub fn prepare(&mut self, index: usize, round: &Round, post: &mut Post) -> bool {
        if let Some(due) = post.collect(index, &mut self.engine.stages.border, round.number) {
            (self.has_mail, self.wake) = (true, self.wake.min(due));
        }
        self.has_mail || self.wake < round.exports.end
    }

    /// Simulates a round, and delivers what arrives up to its end. `states` are those of the tile's
    /// own nodes, or empty if their packets come from outside.
    #[inline]
    pub fn run<S>(
        &mut self,
        round: &Round,
        (states, feed): (&mut [S], &impl Feed<S>),
        allocator: &mut Allocator,
        events: &mut Events,
    ) {
        let Self { engine, .. } = self;
        if round.is_cold
            && self.last_flit_hops * LANES_PER_FLIT_HOP > engine.stages.buffers.lanes.0.len() as u64
        {
            engine.stages.prefetch();
        }
        if std::mem::take(&mut self.has_mail) {
            engine.stages.border.import(
                round.posted,
                &mut engine.stages.wires,
                &mut engine.stages.buffers,
            );
        }
        while self.wake <= round.cycles.end {
            let now = self.wake;
            engine.stages.deliver(now, events);
            if now == round.cycles.end {
                break;
            }
            let first_departure = events.departures.len();
            if engine.simulate_cycle(now, allocator, events) {
                self.moving_cycles |= 1 << (now - round.wave_start);
                self.wake = now + 1;
            } else {
                self.wake = engine.stages.next_due(now);
            }
            let fed = if states.is_empty() { &[] } else { &events.departures[first_departure..] };
            for departed in fed {
                let state =
                    &mut states[(departed.source - engine.stages.region.nodes.start) as usize];
                let offer = feed.next(state, departed);
                assert!(
                    (offer.source, offer.class) == (departed.source, departed.class)
                        && self.limits.allow(&offer),
                    "a node was fed a packet that it cannot send"
                );
                engine.stages.offers.push(now + 1, offer);
            }
        }
        self.last_flit_hops = std::mem::take(&mut engine.new_flit_hops);
        self.flit_hops += self.last_flit_hops;
        if engine.stages.border.exists() {
            engine.stages.border.export(
                round.cycles.end,
                round.exports.clone(),
                &mut engine.stages.wires,
            );
        }
    }
}
