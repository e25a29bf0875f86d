//! What watches an engine from within. Each stage calls it behind one test, and it only reads.

mod counters;
mod journal;
mod occupancy;
mod stalls;

pub(crate) use counters::Reading;
pub(crate) use journal::{Entry, Event};
pub use stalls::Stall;

use super::stages::Stages;
use crate::router::clock::Tick;
use crate::router::hops::HopId;
use crate::units::Cycle;
use counters::Counters;
use journal::Journal;
use occupancy::Occupancy;
use stalls::{SourceBefore, Waiter};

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
    stalled: Vec<HopId>,
    /// How many of this tick's moves have been counted.
    seen_moves: usize,
    /// Since all the banks' tallies were taken.
    bank_steps: u8,
}

impl Instruments {
    pub fn new(wanted: Wanted, stages: &Stages) -> Self {
        let Stages { buffers, wires, .. } = stages;
        let has_flits = wanted.journal >= Detail::Flits;
        let has_options = wires.can_refuse()
            || stages.sources.shares_links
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
            bank_steps: 0,
        }
    }

    /// Whether they must see every flit ask for the switch, which those of a train or a bank do not.
    pub fn follow_each_flit(&self) -> bool {
        self.counters.as_ref().is_some_and(|it| !it.is_plain())
    }

    /// Forgets what has been counted before cycle `now`.
    pub fn restart(&mut self, now: Cycle, stages: &mut Stages) {
        self.take_tallies(true, stages);
        self.counters.iter_mut().for_each(Counters::restart);
        self.occupancy.iter_mut().for_each(|occupancy| occupancy.restart(now));
    }

    /// Adds what the counters and the occupancy have come to.
    pub fn read(&mut self, now: Cycle, stages: &mut Stages, reading: &mut Reading) {
        self.take_tallies(true, stages);
        self.counters.iter().for_each(|counters| counters.read(stages, reading));
        self.occupancy.iter().for_each(|occupancy| occupancy.read(now, stages, reading));
    }

    pub fn take_journal(&mut self, entries: &mut Vec<Entry>) {
        entries.append(&mut self.journal.entries);
    }

    /// Before anything lands in cycle `now`.
    pub fn begin_cycle(&mut self, now: Cycle, stages: &mut Stages) {
        if self.next_cycle < now {
            self.catch_up(now, stages);
        }
        self.next_cycle = now + 1;
        if let Some(occupancy) = &mut self.occupancy {
            occupancy.land(now, stages.wires.flits_due(now));
        }
    }

    /// The clock jumps only when nothing can move, so whoever is stalled now was so all along.
    pub fn catch_up(&mut self, now: Cycle, stages: &Stages) {
        let from = std::mem::replace(&mut self.next_cycle, now);
        if from < now && self.counters.is_some() {
            let clock = stages.buffers.settings.clock;
            let ticks = clock.first_tick(now) - clock.first_tick(from);
            let in_routers = Span { from, cycles: now - from, weight: ticks };
            let at_sources = Span { weight: now - from, ..in_routers };
            self.note_queues(at_sources, stages);
            stalls::sources_before(from, stages, &mut self.sources_before);
            self.note_sources(at_sources, stages);
            self.note_heads(in_routers, stages);
            for group in 0..stages.switch.groups.0.len() as u32 {
                self.note_connections(in_routers, clock.first_tick(from), group, stages);
            }
        }
    }

    /// Before the sources send.
    #[inline(always)]
    pub fn before_sources(&mut self, now: Cycle, stages: &Stages) {
        self.note_queues(Span::one(now), stages);
        match &mut self.counters {
            Some(counters) if counters.is_plain() => {
                counters.count_sources(&stages.sources.sending, &stages.buffers.counts);
            }
            Some(_) => stalls::sources_before(now, stages, &mut self.sources_before),
            None => {}
        }
    }

    /// After they have.
    #[inline(always)]
    pub fn after_sources(&mut self, now: Cycle, stages: &Stages) {
        if !self.sources_before.is_empty() {
            self.note_sources(Span::one(now), stages);
        }
    }

    /// After VC allocation, before its grants go to the switch.
    pub fn after_vc_allocation(&mut self, now: Cycle, stages: &Stages) {
        self.journal.grants(now, stages);
        self.note_heads(Span::one(now), stages);
    }

    /// Before switch allocation in one group.
    #[inline(always)]
    pub fn before_switch(&mut self, group: u32, stages: &Stages) {
        if let Some(counters) = self.counters.as_mut().filter(|counters| counters.is_plain()) {
            counters.count_requests(&stages.switch.groups[group], &stages.buffers);
        }
    }

    /// Before switch allocation in the banks.
    pub fn before_banks(&mut self, stages: &mut Stages) {
        self.before_switch(0, stages);
        if let Some(banks) = stages.switch.banks.as_mut().filter(|_| self.counters.is_some()) {
            banks.keep_tallies();
        }
    }

    /// After it.
    pub fn after_banks(&mut self, now: Cycle, stages: &mut Stages) {
        let from = &stages.switch.traversal.moves.from;
        self.occupancy.iter_mut().for_each(|it| it.leave(now, &from[self.seen_moves..]));
        self.bank_steps += 1;
        self.take_tallies(self.bank_steps == u8::MAX, stages);
    }

    /// Counts what the banks have tallied: for `all` connections, or those that have just left.
    pub fn take_tallies(&mut self, all: bool, stages: &mut Stages) {
        if let (Some(counters), Some(banks)) = (&mut self.counters, &mut stages.switch.banks) {
            counters.count_tallies(banks, all, &stages.buffers.hops.records);
        }
        if all {
            self.bank_steps = 0;
        }
    }

    /// After the trains have moved their flits.
    pub fn after_trains(&mut self, now: Cycle, stages: &Stages) {
        let moves = &stages.switch.traversal.moves;
        self.seen_moves = moves.to.len();
        self.occupancy.iter_mut().for_each(|it| it.leave(now, &moves.from));
        self.counters.iter_mut().for_each(|it| it.count_unrivalled(&moves.to));
    }

    /// After switch allocation in one group, before its winners' flits go onto the wires.
    pub fn after_switch(&mut self, (now, tick): (Cycle, Tick), group: u32, stages: &Stages) {
        let moves = &stages.switch.traversal.moves;
        let first = std::mem::replace(&mut self.seen_moves, moves.to.len());
        self.occupancy.iter_mut().for_each(|it| it.leave(now, &moves.from[first..]));
        let Some(counters) = &mut self.counters else { return };
        counters.count_flits(tick, &moves.to[first..]);
        if !counters.is_plain() {
            self.journal.crossings((now, tick), group, counters, stages);
            self.note_connections(Span::one(now), tick, group, stages);
        }
    }

    /// Once they are on the wires.
    #[inline(always)]
    pub fn after_wires(&mut self, stages: &Stages) {
        if self.journal.has_flits() {
            self.journal.time_arrivals(stages);
        }
    }

    #[inline(always)]
    fn note_queues(&mut self, span: Span, stages: &Stages) {
        let Self { counters: Some(counters), journal, .. } = self else { return };
        stalls::starting(stages).for_each(|it| note(counters, journal, it, span, stages));
        journal.queues(span.from, stages);
    }

    fn note_sources(&mut self, span: Span, stages: &Stages) {
        let Self { counters: Some(counters), journal, sources_before, .. } = self else { return };
        for before in sources_before.drain(..) {
            let waiter = before.waiter(stages);
            match before.stall(stages) {
                Some(stall) => note(counters, journal, (waiter, stall), span, stages),
                None => {
                    counters.count_injected(before.lane());
                    journal.injection(span.from, waiter, stages);
                }
            }
        }
    }

    #[inline(always)]
    fn note_heads(&mut self, span: Span, stages: &Stages) {
        let Self { counters: Some(counters), journal, .. } = self else { return };
        stalls::each_head(stages, |it| note(counters, journal, it, span, stages));
    }

    fn note_connections(&mut self, span: Span, tick: Tick, group: u32, stages: &Stages) {
        let Self { counters: Some(counters), journal, stalled, .. } = self else { return };
        let connections = &stages.switch.groups[group];
        stalls::list_stalled(connections, stages, |it| counters.has_moved(it, tick), stalled);
        for (id, connection) in stalled.iter().map(|&id| (id, &stages.buffers.hops[id])) {
            let stall = stalls::of_connection(span.from, connection, stages);
            counters.count_stall(connection.to.link, stall, span.weight);
            if journal.has_flits() {
                journal.stall((Waiter::of(id, stages), stall), span, stages);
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
    stages: &Stages,
) {
    counters.count_stall(waiter.link, stall, span.weight);
    if journal.has_flits() {
        journal.stall((waiter, stall), span, stages);
    }
}
