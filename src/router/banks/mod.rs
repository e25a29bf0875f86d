//! The switches of small and busy routers, 64 at a time in vectors of bytes.
//!
//! A *bank* costs the same in every tick however few flits move, so a [`Gauge`] decides when the
//! connections are in banks and when in lists. No result depends on that. A connection enters with a
//! *budget* of flits that it has credits for, and leaves when those have moved.

mod gauge;
mod outcome;
mod outputs;
mod round;
mod rows;
mod shape;
mod wavefront;

use fearless_simd::{Level, dispatch};

pub(crate) use gauge::Gauge;

use super::arbiter::Seat;
use super::buffers::Buffers;
use super::clock::Tick;
use super::diagonals::Diagonal;
use super::hops::{Hop, HopId, NO_HOP};
use super::lanes::Counts;
use super::pointers::Pointers;
use super::traversal::Traversal;
use crate::link::lane::LaneId;
use crate::table::{Picker, Records, Table, prefetch, split};
use outcome::Outcome;
use round::{Round, Rows};
use rows::{FLITS, GUARD, HEAD, MOST_VCS, Sheet, Slot, WIDTH, narrow, widen};
use shape::Shape;
use wavefront::Wavefronts;

#[derive(Debug)]
pub(crate) struct Banks {
    level: Level,
    shape: Shape,
    /// Whether a budget's credits are spent as it is given. An adaptive routing would see that.
    spends_ahead: bool,
    rows: Rows,
    /// By input lane. Those of nodes are in spare rows, which only `flits` has.
    slots: Table<Slot>,
    /// By slot, its connection, which is as it will be when its budget is spent.
    connections: Table<HopId>,
    round: Round,
    outcome: Outcome,
}

impl Banks {
    /// Banks that go on in `tick` from the lists' `pointers` and `diagonals`.
    pub(super) fn open(
        gauge: &Gauge,
        (pointers, diagonals): (&Records<Pointers>, &Records<Diagonal>),
        buffers: &Buffers,
        tick: Tick,
    ) -> Self {
        let (shape, ports) = (gauge.shape, &buffers.ports);
        let (port_rows, lane_rows) = (shape.port_rows(), shape.port_rows() * shape.vcs);
        let mut rows = Rows {
            flits: Sheet::new(lane_rows + shape.vcs, |_| 0),
            budgets: Sheet::new(lane_rows, |_| 0),
            seats: Sheet::new(lane_rows, |row| (row % shape.vcs) as u8),
            last_seats: Sheet::new(port_rows, |_| GUARD),
            turns: Sheet::new(shape.banks * shape.turn_rows(), |_| 0),
            wavefronts: Wavefronts::open(shape, diagonals, ports, tick),
            tallies: None,
        };
        let mut slots = Vec::with_capacity(ports.links.0.len() * shape.vcs as usize);
        for (id, link) in (0..).zip(&ports.links.0) {
            let mut slot = port_rows * WIDTH + id % WIDTH;
            if let Some((router, port)) = link.entry() {
                slot = shape.port_slot(router, port.into());
                let last = pointers[id].as_input;
                rows.last_seats[slot] =
                    narrow(Seat::new(last.port(), last.vc() % MOST_VCS)) | GUARD;
            }
            slots.extend((0..shape.vcs).map(|vc| shape.lane_slot(slot, vc)));
        }
        for output @ (_, link) in ports.all_outputs() {
            for port in pointers[link].as_output.port() + 1..shape.ports {
                let (slot, bit) = shape.turn(output, port);
                rows.turns[slot] |= bit;
            }
        }
        Self {
            level: gauge.level,
            shape,
            spends_ahead: !buffers.routes.is_adaptive,
            rows,
            slots: Table(slots),
            connections: Table(vec![NO_HOP; (lane_rows * WIDTH) as usize]),
            round: Round::new(shape),
            outcome: Outcome::default(),
        }
    }

    /// Hands the pointers, the diagonals and the connections back.
    pub(super) fn close(
        &self,
        (pointers, diagonals): (&mut Records<Pointers>, &mut Records<Diagonal>),
        Buffers { ports, counts, hops, .. }: &mut Buffers,
        connections: &mut Vec<HopId>,
        tick: Tick,
    ) {
        let Self { shape, rows, .. } = self;
        rows.wavefronts.iter().for_each(|it| it.close(diagonals, ports, tick));
        for (link, pointers) in ports.links.0.iter().zip(&mut pointers.0) {
            if let Some((router, port)) = link.entry() {
                let last = rows.last_seats[shape.port_slot(router, port.into())];
                pointers.as_input = widen(last, ports.outputs(router).start);
            }
        }
        for output @ (_, link) in ports.all_outputs() {
            let mut turns = (0..shape.ports).map(|port| shape.turn(output, port));
            let next = turns.position(|(slot, bit)| rows.turns[slot] & bit != 0);
            pointers[link].as_output = Seat::before(next.unwrap_or(0) as u32);
        }
        for slot in rows.budgets.used_slots() {
            let (id, flits) = (self.connections[slot], u32::from(rows.budgets[slot] & FLITS));
            counts[hops[id].to.lane].credits += if self.spends_ahead { flits } else { 0 };
            hops[id].next_flit = hops[id].next_flit.wrapping_sub(flits);
            connections.push(id);
        }
    }

    pub fn connections(&self) -> impl Iterator<Item = HopId> {
        self.rows.budgets.used_slots().map(|slot| self.connections[slot])
    }

    pub fn prefetch(&self) {
        prefetch(&self.slots.0);
        prefetch(&self.rows.flits.0);
        prefetch(&self.rows.budgets.0);
        prefetch(&self.rows.seats.0);
        prefetch(&self.connections.0);
    }

    /// What to do with each flit that arrives.
    #[inline(always)]
    pub fn landing(&mut self) -> impl FnMut(LaneId) {
        let (flits, slots) = (&mut *self.rows.flits, &*self.slots);
        move |lane| flits[slots[lane]] = flits[slots[lane]].wrapping_add(1)
    }

    /// Takes in those of some connections that have a credit. The others are `starved`.
    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        candidates: &[HopId],
        starved: &mut Vec<HopId>,
        hops: &mut Records<Hop>,
        counts: &mut Records<Counts>,
    ) {
        let Rows { flits, budgets, seats, .. } = &mut self.rows;
        let (flits, budgets, seats) = (&mut **flits, &mut **budgets, &mut **seats);
        let (slots, connections, spends_ahead) =
            (&*self.slots, &mut *self.connections, self.spends_ahead);
        let mut starved = Picker::new(starved, candidates.len());
        for &id in candidates {
            let it = &mut hops[id];
            if !it.has_credit(counts) {
                starved.push(id);
                continue;
            }
            let slot = slots[it.from.lane];
            (connections[slot], seats[slot]) = (id, narrow(it.seat_at_input));
            flits[slot] = counts[it.from.lane].arrived_flits.wrapping_sub(it.next_flit) as u8;
            let credits = &mut counts[it.to.lane].credits;
            let budget = it.flits_left().min(*credits).min(FLITS.into());
            *credits -= if spends_ahead { budget } else { 0 };
            it.next_flit = it.next_flit.wrapping_add(budget);
            budgets[slot] = budget as u8 | (u8::from(it.onward.must_announce) * HEAD);
        }
    }

    /// Matches inputs to outputs in every router, and moves a flit for each match. A connection whose
    /// budget ends before its packet does is `going_on`.
    #[inline(never)]
    pub(super) fn step(
        &mut self,
        Buffers { hops, counts, .. }: &mut Buffers,
        Traversal { moves, announcing, finished }: &mut Traversal,
        going_on: &mut Vec<HopId>,
    ) {
        self.hold_round();
        let (hops, counts, connections) = (&mut *hops.records, &mut **counts, &*self.connections);
        let Outcome { moved, heads, spent } = &self.outcome;
        let moved = moved.all();
        let mut to = Picker::new(&mut moves.to, moved.len());
        let mut from = Picker::new(&mut moves.from, moved.len());
        for connection in moved.iter().map(|&slot| &hops[connections[slot]]) {
            to.push(connection.to.lane);
            from.push(connection.from.lane);
        }
        drop((to, from));
        if !self.spends_ahead {
            let sent = &moves.to[moves.to.len() - moved.len()..];
            sent.iter().for_each(|&lane| counts[lane].credits -= 1);
        }
        announcing.extend(heads.all().iter().map(|&slot| {
            let id = connections[slot];
            hops[id].onward.must_announce = false;
            id
        }));
        let spent = spent.all().iter().map(|&slot| connections[slot]);
        split(spent, [going_on, finished], |id| hops[id].is_finished());
    }

    #[inline(never)]
    fn hold_round(&mut self) {
        let Self { level, shape, rows, round, outcome, .. } = self;
        outcome.clear();
        dispatch!(*level, simd => round.run(simd, *shape, rows, outcome));
    }

    /// Makes the steps from now on count requests and flits. All must be taken at least every 255 steps.
    pub fn keep_tallies(&mut self) {
        let lane_rows = self.shape.port_rows() * self.shape.vcs;
        self.rows.tallies.get_or_insert_with(|| [(); 2].map(|()| Sheet::new(lane_rows, |_| 0)));
    }

    /// Hands over the output lane, the requests and the flits of the connections that left in the last
    /// step, and with `all` of the others too.
    #[inline(always)]
    pub fn take_tallies(
        &mut self,
        all: bool,
        hops: &Records<Hop>,
        mut add: impl FnMut(LaneId, u8, u8),
    ) {
        let Self { rows: Rows { tallies: Some([asked, moved]), .. }, connections, .. } = self
        else {
            return;
        };
        let (asked, moved, connections) = (&mut **asked, &mut **moved, &**connections);
        let mut take = |slot: Slot| {
            let [asked, moved] = [&mut asked[slot], &mut moved[slot]].map(std::mem::take);
            // A connection that has left is counted at once, and its hop may since be another's.
            if asked > 0 {
                add(hops[connections[slot]].to.lane, asked, moved);
            }
        };
        self.outcome.spent.all().iter().for_each(|&slot| take(slot));
        if all {
            self.rows.budgets.used_slots().for_each(take);
        }
    }
}
