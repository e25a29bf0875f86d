//! Offers a trace's packets as they fall due, reading no further ahead than it must.

use std::path::PathBuf;

use super::dependences::Dependences;
use super::{Row, Rows, Trace};
use crate::calendar::Calendar;
use crate::network::{Events, Network, Offer, Role};
use crate::units::{Cycle, NodeId};
use crate::workloads::{Created, Outcome, Traffic};
use crate::{Error, Result};

/// In a sorted trace, most rows come at most this long after the row above.
const USUAL_GAP_CYCLES: Cycle = 14;
/// After a burst, a cycle's list keeps room for no more packets than this.
const USUAL_PACKETS: usize = 64;

pub struct Replay<R> {
    rows: R,
    path: PathBuf,
    packets: u64,
    unread: u64,
    disorder_cycles: Cycle,
    has_single_flits: bool,
    /// No unread row has an earlier cycle.
    horizon: Cycle,
    /// Absent if no row waits for another.
    dependences: Option<Dependences>,
    due: Agenda,
    offered: Created,
    /// The last cycle in which packets could be offered, and the total before it.
    before: (Cycle, Created),
    last_delivery: Cycle,
}

/// A packet that waits only for its cycle. Those of one cycle sort in the order of their creation.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    rank: u64,
    id: u64,
    source: NodeId,
    destination: NodeId,
    flits: u32,
    class: u8,
}

/// The packets that are due, by cycle.
struct Agenda {
    calendar: Calendar<Due>,
    /// The first cycle that has any.
    first: Cycle,
}

impl Agenda {
    #[inline(always)]
    fn add(&mut self, row: &Row, now: Cycle) {
        let Offer { id, created, source, destination, flits, class, .. } = row.offer;
        let cycle = created.max(now);
        self.calendar.push(cycle, Due { rank: row.rank, id, source, destination, flits, class });
        self.first = self.first.min(cycle);
    }

    #[inline(always)]
    fn take(&mut self, now: Cycle, mut create: impl FnMut(Offer)) {
        let due = self.calendar.due(now);
        if due.is_empty() {
            return;
        }
        // Order matters only within a source's queue, and few cycles need the sort.
        let (mut sources, mut shared) = (0_u64, 0);
        for bit in due.iter().map(|it| 1 << (it.source % u64::BITS)) {
            shared |= sources & bit;
            sources |= bit;
        }
        if shared != 0 {
            due.sort_unstable();
        }
        for Due { id, source, destination, flits, class, .. } in due.drain(..) {
            let role = Role::OneWay;
            create(Offer { id, created: now, source, destination, flits, class, sender: 0, role });
        }
        due.shrink_to(USUAL_PACKETS);
        self.first = self.calendar.next_due(Cycle::MAX);
    }
}

impl<R: Rows> Replay<R> {
    pub fn new(rows: R, trace: &Trace) -> Self {
        let Trace { path, survey, obeys_dependences, .. } = trace;
        let usual_cycles = survey.disorder_cycles + USUAL_GAP_CYCLES;
        Self {
            rows,
            path: path.clone(),
            packets: survey.packets,
            unread: survey.packets,
            disorder_cycles: survey.disorder_cycles,
            has_single_flits: survey.has_single_flits(),
            horizon: 0,
            dependences: obeys_dependences.then(|| Dependences::new(&survey.named_early)),
            due: Agenda { calendar: Calendar::new(usual_cycles), first: Cycle::MAX },
            offered: Created::default(),
            before: (0, Created::default()),
            last_delivery: 0,
        }
    }

    /// Offers the packets that are created in a `cycle`.
    #[inline(never)]
    fn offer(&mut self, cycle: Cycle, network: &mut Network) -> Result<()> {
        self.read(cycle)?;
        self.due.take(cycle, |offer| {
            self.offered.add(offer.flits);
            network.offer(offer);
        });
        Ok(())
    }

    /// Reads every row whose cycle may have come.
    fn read(&mut self, now: Cycle) -> Result<()> {
        while self.horizon <= now {
            let row = self.rows.next_row()?.filter(|Row { offer, .. }| {
                offer.created >= self.horizon && (offer.flits == 1 || !self.has_single_flits)
            });
            let Some(row) = row else {
                let remedy = "leave the file alone during the run, and write results elsewhere";
                let error = Error::new("the trace changed after it was checked", remedy);
                return Err(error.at(self.path.display()));
            };
            self.unread -= 1;
            self.horizon = match self.unread == 0 {
                true => Cycle::MAX,
                false => row.offer.created.saturating_sub(self.disorder_cycles).max(self.horizon),
            };
            let ready = match &mut self.dependences {
                Some(dependences) => dependences.admit(row),
                None => Some(row),
            };
            if let Some(row) = ready {
                self.due.add(&row, now);
            }
        }
        Ok(())
    }
}

impl<R: Rows> Traffic for Replay<R> {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        let now = network.now();
        let delivered = events.deliveries.iter().map(|it| it.delivered);
        self.last_delivery = delivered.fold(self.last_delivery, Cycle::max);
        if let Some(dependences) = &mut self.dependences {
            for delivery in &events.deliveries {
                dependences.deliver(delivery.offer.id, |row| self.due.add(&row, now));
            }
        }
        self.before = (now, self.offered);
        self.offer(now, network)
    }

    /// Packets that wait for no other are offered a whole wave ahead.
    fn step(&mut self, limit: Cycle, events: &mut Events, network: &mut Network) -> Result<()> {
        if self.dependences.is_some() {
            network.advance(self.next_wake(limit), events);
            return self.act(events, network);
        }
        let end = network.wave_end(limit);
        while let cycle = self.next_wake(end)
            && cycle < end
        {
            self.offer(cycle, network)?;
        }
        // The run must end with its last delivery, and not with a wave.
        let end = if self.next_wake(Cycle::MAX) == Cycle::MAX { network.now() + 1 } else { end };
        network.advance_unfed(end, self.next_wake(limit), events);
        self.act(events, network)
    }

    fn next_wake(&self, limit: Cycle) -> Cycle {
        limit.min(self.due.first).min(self.horizon)
    }

    fn created(&self, now: Cycle) -> Created {
        if now > self.before.0 { self.offered } else { self.before.1 }
    }

    fn outcome(&mut self, _now: Cycle) -> Outcome {
        let mut outcome = self.rows.description();
        outcome.figures.insert("trace_packets".to_owned(), self.packets.into());
        outcome.figures.insert("last_delivery".to_owned(), self.last_delivery.into());
        outcome.summary.push(("last delivery".to_owned(), format!("cycle {}", self.last_delivery)));
        outcome
    }
}
