//! What watches an engine from within. Each stage calls it behind one test, and it only reads.

mod counters;
mod journal;
mod occupancy;
mod stalls;

pub(crate) use counters::Reading;
pub(crate) use journal::{Entry, Event};
pub use stalls::Stall;

use super::Network;
use super::engine::Engine;
use crate::router::clock::Tick;
use crate::units::{Cycle, LinkId};
use counters::Counters;
use journal::Journal;
use occupancy::Occupancy;
use stalls::{SourceBefore, Waiter};

/// The most lanes whose flits are noted at the end of a warm-up. More would cost a run that
/// measures nothing too much memory.
const MOST_NOTED_LANES: usize = 1 << 22;

/// How much the journal records. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Detail {
    #[default]
    Nothing,
    Grants,
    /// Every flit that is sent, and every stall.
    Flits,
    /// The first few packets of each source queue.
    Queues,
}

/// The instruments to attach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Wanted {
    pub counters: bool,
    pub occupancy: bool,
    pub journal: Detail,
}

/// The instruments of one engine.
#[derive(Debug)]
pub(super) struct Instruments {
    /// The first cycle whose stalls have not been counted.
    next_cycle: Cycle,
    /// Also present for a journal of flits, which needs to know who has moved.
    counters: Option<Counters>,
    occupancy: Option<Occupancy>,
    journal: Journal,
    sources_before: Vec<SourceBefore>,
    stalled: Vec<u32>,
    /// How many of this tick's moves have been counted.
    seen_moves: usize,
}

/// What reached the far end of one link of one physical network.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Arrivals {
    pub link: LinkId,
    pub flits: u64,
    pub busiest_vc_flits: u32,
}

impl Engine {
    /// Shows the engine to its instruments, if it has any.
    #[inline(always)]
    pub(super) fn observe(&mut self, look: impl FnOnce(&mut Instruments, &mut Engine)) {
        #[inline(never)]
        fn lend(engine: &mut Engine, look: impl FnOnce(&mut Instruments, &mut Engine)) {
            if let Some(mut instruments) = engine.instruments.take() {
                look(&mut instruments, engine);
                engine.instruments = Some(instruments);
            }
        }
        if self.instruments.is_some() {
            lend(self, look);
        }
    }
}

impl Instruments {
    fn new(wanted: Wanted, engine: &Engine) -> Self {
        let Engine { buffers, wires, .. } = engine;
        let has_flits = wanted.journal >= Detail::Flits;
        let has_options = wires.can_refuse()
            || wires.is_paced()
            || buffers.settings.speculative
            || buffers.settings.classes.count > 1;
        Self {
            next_cycle: 0,
            counters: (wanted.counters || has_flits)
                .then(|| Counters::new(buffers, !(has_flits || has_options))),
            occupancy: wanted.occupancy.then(|| Occupancy::new(buffers)),
            journal: Journal::new(wanted.journal),
            sources_before: Vec::new(),
            stalled: Vec::new(),
            seen_moves: 0,
        }
    }

    /// Before anything lands in cycle `now`.
    pub fn begin_cycle(&mut self, now: Cycle, engine: &mut Engine) {
        if self.next_cycle < now {
            self.catch_up(now, engine);
        }
        self.next_cycle = now + 1;
        if let Some(occupancy) = &mut self.occupancy {
            occupancy.land(now, engine.wires.flits_due(now));
        }
    }

    /// The clock jumps only when nothing can move, so whoever is stalled now was so all along.
    fn catch_up(&mut self, now: Cycle, engine: &Engine) {
        let from = std::mem::replace(&mut self.next_cycle, now);
        if from < now && self.counters.is_some() {
            let clock = engine.buffers.settings.clock;
            let ticks = clock.first_tick(now) - clock.first_tick(from);
            let in_routers = Span { from, cycles: now - from, weight: ticks };
            let at_sources = Span { weight: now - from, ..in_routers };
            self.note_queues(at_sources, engine);
            stalls::sources_before(from, engine, &mut self.sources_before);
            self.note_sources(at_sources, engine);
            self.note_heads(in_routers, engine);
            for group in 0..engine.switch.groups.0.len() as u32 {
                self.note_connections(in_routers, clock.first_tick(from), group, engine);
            }
        }
    }

    /// Before the sources send.
    #[inline(always)]
    pub fn before_sources(&mut self, now: Cycle, engine: &Engine) {
        self.note_queues(Span::one(now), engine);
        match &mut self.counters {
            Some(counters) if counters.is_plain() => {
                counters.count_sources(&engine.sources.sending, &engine.buffers.counts);
            }
            Some(_) => stalls::sources_before(now, engine, &mut self.sources_before),
            None => {}
        }
    }

    /// After they have.
    #[inline(always)]
    pub fn after_sources(&mut self, now: Cycle, engine: &Engine) {
        if !self.sources_before.is_empty() {
            self.note_sources(Span::one(now), engine);
        }
    }

    /// After VC allocation, before its grants go to the switch.
    pub fn after_vc_allocation(&mut self, now: Cycle, engine: &Engine) {
        self.journal.grants(now, engine);
        self.note_heads(Span::one(now), engine);
    }

    /// Before switch allocation in one group.
    #[inline(always)]
    pub fn before_switch(&mut self, group: u32, engine: &Engine) {
        if let Some(counters) = self.counters.as_mut().filter(|counters| counters.is_plain()) {
            counters.count_requests(&engine.switch.groups[group].0, &engine.buffers.counts);
        }
    }

    /// Before switch allocation in the banks.
    pub fn before_banks(&mut self, engine: &mut Engine) {
        self.before_switch(0, engine);
        if let Some(banks) = engine.switch.banks.as_mut().filter(|_| self.counters.is_some()) {
            banks.note_losers();
        }
    }

    /// After the trains and the banks have moved their flits.
    pub fn after_trains(&mut self, now: Cycle, engine: &Engine) {
        if let (Some(counters), Some(banks)) = (&mut self.counters, &engine.switch.banks) {
            banks.losers().for_each(|it| counters.count_stall(it.to.link, Stall::LostSwitch, 1));
        }
        let moves = &engine.switch.traversal.moves;
        self.seen_moves = moves.to.len();
        self.occupancy.iter_mut().for_each(|it| it.leave(now, &moves.from));
        self.counters.iter_mut().for_each(|it| it.count_unrivalled(&moves.to));
    }

    /// After switch allocation in one group, before its winners' flits go onto the wires.
    pub fn after_switch(&mut self, (now, tick): (Cycle, Tick), group: u32, engine: &Engine) {
        let moves = &engine.switch.traversal.moves;
        let first = std::mem::replace(&mut self.seen_moves, moves.to.len());
        self.occupancy.iter_mut().for_each(|it| it.leave(now, &moves.from[first..]));
        let Some(counters) = &mut self.counters else { return };
        counters.count_flits(tick, &moves.to[first..]);
        if !counters.is_plain() {
            self.journal.crossings((now, tick), group, counters, engine);
            self.note_connections(Span::one(now), tick, group, engine);
        }
    }

    /// Once they are on the wires.
    #[inline(always)]
    pub fn after_wires(&mut self, engine: &Engine) {
        if self.journal.has_flits() {
            self.journal.time_arrivals(engine);
        }
    }

    #[inline(always)]
    fn note_queues(&mut self, span: Span, engine: &Engine) {
        let Self { counters: Some(counters), journal, .. } = self else { return };
        stalls::starting(engine).for_each(|it| note(counters, journal, it, span, engine));
        journal.queues(span.from, engine);
    }

    fn note_sources(&mut self, span: Span, engine: &Engine) {
        let Self { counters: Some(counters), journal, sources_before, .. } = self else { return };
        for before in sources_before.drain(..) {
            let waiter = before.waiter(engine);
            match before.stall(engine) {
                Some(stall) => note(counters, journal, (waiter, stall), span, engine),
                None => {
                    counters.count_injected(before.lane());
                    journal.injection(span.from, waiter, engine);
                }
            }
        }
    }

    #[inline(always)]
    fn note_heads(&mut self, span: Span, engine: &Engine) {
        let Self { counters: Some(counters), journal, .. } = self else { return };
        stalls::heads(engine).for_each(|it| note(counters, journal, it, span, engine));
    }

    fn note_connections(&mut self, span: Span, tick: Tick, group: u32, engine: &Engine) {
        let Self { counters: Some(counters), journal, stalled, .. } = self else { return };
        let connections = &*engine.switch.groups[group];
        stalls::list_stalled(connections, engine, |it| counters.has_moved(it, tick), stalled);
        for connection in stalled.iter().map(|&index| &connections[index]) {
            let stall = stalls::of_connection(span.from, connection, engine);
            counters.count_stall(connection.to.link, stall, span.weight);
            if journal.has_flits() {
                journal.stall((Waiter::of(connection, engine), stall), span, engine);
            }
        }
    }
}

/// Cycles in which the same packets are stalled.
#[derive(Debug, Clone, Copy)]
struct Span {
    from: Cycle,
    cycles: Cycle,
    /// The chances to move that they hold: more than the cycles in a router with a faster clock.
    weight: u64,
}

impl Span {
    fn one(from: Cycle) -> Self {
        Self { from, cycles: 1, weight: 1 }
    }
}

#[inline(always)]
fn note(
    counters: &mut Counters,
    journal: &mut Journal,
    (waiter, stall): (Waiter, Stall),
    span: Span,
    engine: &Engine,
) {
    counters.count_stall(waiter.link, stall, span.weight);
    if journal.has_flits() {
        journal.stall((waiter, stall), span, engine);
    }
}

impl Network {
    /// Attaches instruments to a network that has not yet run.
    pub(crate) fn attach(&mut self, wanted: Wanted) {
        for tile in self.rounds.tiles.iter_mut().filter(|_| wanted != Wanted::default()) {
            let instruments = Instruments::new(wanted, &tile.engine);
            // The flits of a train or a bank cannot be followed one by one.
            if instruments.counters.as_ref().is_some_and(|it| !it.is_plain()) {
                (tile.engine.switch.trains, tile.engine.buffers.demand) = Default::default();
                tile.engine.switch.gauge = None;
            }
            tile.engine.instruments = Some(Box::new(instruments));
        }
    }

    /// Shows each engine's instruments, which have caught up with the clock.
    fn each_instrument(&mut self, mut look: impl FnMut(&mut Instruments, &Engine)) {
        for tile in &mut self.rounds.tiles {
            tile.engine.observe(|instruments, engine| {
                instruments.catch_up(self.now, engine);
                look(instruments, engine);
            });
        }
    }

    /// Forgets what has been counted so far.
    pub(crate) fn restart_counters(&mut self) {
        let now = self.now;
        self.each_instrument(|Instruments { counters, occupancy, .. }, _| {
            counters.iter_mut().for_each(Counters::restart);
            occupancy.iter_mut().for_each(|occupancy| occupancy.restart(now));
        });
        let Engine { topology, buffers, .. } = &self.rounds.tiles[0].engine;
        let lanes = topology.link_ids() as usize * buffers.settings.vcs as usize;
        if now > 0 && lanes <= MOST_NOTED_LANES {
            self.arrivals_since = now;
            for Engine { buffers, arrived_before, .. } in
                self.rounds.tiles.iter_mut().map(|tile| &mut tile.engine)
            {
                arrived_before.clear();
                arrived_before.extend(buffers.counts.0.iter().map(|it| it.arrived_flits));
            }
        }
    }

    /// What the counters and the occupancy have come to.
    pub(crate) fn read_counters(&mut self) -> Reading {
        let (mut reading, now) = (Reading::default(), self.now);
        self.each_instrument(|Instruments { counters, occupancy, .. }, engine| {
            counters.iter().for_each(|counters| counters.read(engine, &mut reading));
            occupancy.iter().for_each(|occupancy| occupancy.read(now, engine, &mut reading));
        });
        reading
    }

    /// Replaces `entries` with what the journal has gained, by cycle.
    pub(crate) fn take_journal(&mut self, entries: &mut Vec<Entry>) {
        entries.clear();
        self.each_instrument(|instruments, _| entries.append(&mut instruments.journal.entries));
        entries.sort_by_key(|entry| entry.cycle);
    }

    /// The cycle from which [`arrivals`](Self::arrivals) counts.
    pub(crate) fn arrivals_since(&self) -> Cycle {
        self.arrivals_since
    }

    /// Every link that has carried a flit, in no particular order. Flow control counts these flits
    /// anyway, so they need no instrument. Each VC's count wraps at 2³².
    pub(crate) fn arrivals(&self) -> impl Iterator<Item = Arrivals> {
        self.rounds.tiles.iter().flat_map(|tile| {
            let Engine { buffers, arrived_before, region, topology, .. } = &tile.engine;
            let vcs = buffers.settings.vcs as usize;
            let links = buffers.counts.0.chunks(vcs).enumerate();
            links.filter_map(move |(own, lanes)| {
                let (mut flits, mut busiest_vc_flits) = (0, 0);
                for (vc, lane) in lanes.iter().enumerate() {
                    let before = arrived_before.get(own * vcs + vc).copied().unwrap_or(0);
                    let new = lane.arrived_flits.wrapping_sub(before);
                    flits += u64::from(new);
                    busiest_vc_flits = new.max(busiest_vc_flits);
                }
                let link = (flits > 0).then(|| region.received_on(topology, own as LinkId))??;
                Some(Arrivals { link, flits, busiest_vc_flits })
            })
        })
    }
}
