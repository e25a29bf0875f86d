//! One engine with a clock of its own, which runs a round at a time and sleeps when it is idle.

use std::ops::Range;

use super::engine::{Engine, OnDeparture};
use super::feed::{Feed, Next, feed_sources};
use super::offers::Offers;
use super::post::Post;
use super::sources::Departure;
use super::stages::Stages;
use super::{Departed, Events, Limits, Network, Offer};
use crate::router::allocator::Allocator;
use crate::router::packets::Packets;
use crate::units::Cycle;

/// A tile is fetched whole if its last round had a flit-hop for every so many lanes.
const LANES_PER_FLIT_HOP: u64 = 40;

/// For so long after a single flit has moved, stepping through idle cycles is quicker than a search.
const PATIENT_CYCLES: Cycle = 10;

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

impl Round {
    /// That of a network which is one tile, and so has no mail.
    #[inline(always)]
    pub fn alone(cycles: Range<Cycle>) -> Self {
        let Range { start, end } = cycles;
        Self {
            number: 0,
            cycles,
            wave_start: start,
            posted: start,
            exports: end..end,
            is_cold: false,
        }
    }
}

/// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
pub(super) struct Tile {
    /// The next cycle in which anything can happen in it.
    pub wake: Cycle,
    has_mail: bool,
    /// The lowest goes first in a wave.
    pub turn: u32,
    /// The one that ran it last.
    pub thread: usize,
    /// A bit for each cycle of the present wave in which a packet got further.
    pub moving_cycles: u64,
    /// Those of the present wave, and of its last round.
    pub flit_hops: u64,
    last_flit_hops: u64,
    /// What it has found in a wave.
    pub events: Events,
    pub limits: Limits,
    /// Whether a flit for a node counts as arrived once it has left its router. It does in the cycle for
    /// single flits, and so also where only instruments keep a network from that cycle.
    pub counts_ejections_early: bool,
    /// The packets whose nodes it has fed their next.
    pub fed: Departed,
    pub engine: Engine,
    /// By lane, the flits that had arrived at the end of the warm-up. Empty if not noted.
    pub arrived_before: Vec<u32>,
}

impl Tile {
    pub fn new(limits: Limits, turn: u32, stages: Stages) -> Self {
        Self {
            wake: Network::LAST_CYCLE,
            has_mail: false,
            turn,
            thread: 0,
            flit_hops: 0,
            moving_cycles: 0,
            last_flit_hops: 0,
            events: Events::default(),
            limits,
            counts_ejections_early: false,
            fed: Departed::default(),
            engine: Engine::new(stages),
            arrived_before: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, now: Cycle, offer: Offer) {
        self.wake = self.wake.min(offer.created.max(now));
        let Stages { offers, buffers, .. } = &mut self.engine.stages;
        let (new, packets) = buffers.packets.create(1);
        packets[new[0]].offer = offer;
        offers.push(now, offer.created, new[0]);
    }

    /// Collects its mail. Returns whether it has anything to do in the round.
    #[inline(always)]
    pub fn prepare(&mut self, index: usize, round: &Round, post: &mut Post) -> bool {
        if let Some(due) = post.collect(index, &mut self.engine.stages.border, round.number) {
            (self.has_mail, self.wake) = (true, self.wake.min(due));
        }
        self.has_mail || self.wake < round.exports.end
    }

    /// Brings a busy tile into the cache, if others will have pushed it out.
    #[inline(always)]
    pub fn fetch(&self, round: &Round) {
        let stages = &self.engine.stages;
        if round.is_cold
            && self.last_flit_hops * LANES_PER_FLIT_HOP > stages.buffers.lanes.0.len() as u64
        {
            stages.prefetch();
        }
    }

    /// Simulates a round, and delivers what arrives up to its end. `states` are those of the tile's
    /// own nodes, or empty if their packets come from outside.
    #[inline(always)]
    pub fn run<S>(
        &mut self,
        round: &Round,
        (states, feed): (&mut [S], &Feed<'_, impl Next<S>>),
        allocator: &mut Allocator,
        events: &mut Events,
    ) {
        let Self { engine, limits, fed, .. } = self;
        if std::mem::take(&mut self.has_mail) {
            engine.stages.border.import(
                round.posted,
                engine.is_single,
                &mut engine.stages.wires,
                &mut engine.stages.buffers,
            );
        }
        engine.stages.sinks.begin_round(round.cycles.end);
        let (limits, is_fed) = (*limits, !states.is_empty());
        let mut list = |left: &[Departure], _, packets: &mut Packets, _: &mut Offers| {
            events.departures.extend(left.iter().map(|it| packets[it.packet].offer));
        };
        let mut feed = |left: &[Departure], now, packets: &mut Packets, offers: &mut Offers| {
            fed.packets += left.len() as u64;
            fed.flits += feed_sources(left, now + 1, (states, feed), limits, (packets, offers));
        };
        let departed: &mut OnDeparture<'_> = if is_fed { &mut feed } else { &mut list };
        let (wake, moving_cycles) = match engine.is_single {
            true => run_cycles::<true>(engine, self.wake, round, allocator, departed),
            false => run_cycles::<false>(engine, self.wake, round, allocator, departed),
        };
        (self.wake, self.moving_cycles) = (wake, self.moving_cycles | moving_cycles);
        engine.stages.sinks.end_round(&mut events.deliveries);
        self.last_flit_hops = std::mem::take(&mut engine.stages.new_flit_hops);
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

/// Simulates a round from cycle `now` on. Returns the next cycle in which anything can happen, and a
/// bit for each cycle of the wave in which a packet got further.
#[inline(never)]
fn run_cycles<const SINGLE: bool>(
    engine: &mut Engine,
    mut now: Cycle,
    round: &Round,
    allocator: &mut Allocator,
    departed: &mut OnDeparture<'_>,
) -> (Cycle, u64) {
    let (end, mut moving_cycles, mut patient_until) = (round.cycles.end, 0, 0);
    while now < end {
        if engine.simulate_cycle::<SINGLE>(now, allocator, departed) {
            moving_cycles |= 1 << (now - round.wave_start);
            (now, patient_until) = (now + 1, now + PATIENT_CYCLES);
        } else if SINGLE && now + 1 < patient_until.min(end) {
            now += 1;
        } else {
            now = engine.stages.next_due(now);
        }
    }
    if SINGLE {
        engine.stages.deliver_single_flits();
    }
    (now, moving_cycles)
}
