//! Flits that cross a switch one after another, without arbitration, because nothing can stop them.
//!
//! A router hears of a head several cycles before that head can ask for its switch. So if no other
//! packet has entered by a connection's input or wants its output, the connection will win in each
//! of the next few cycles. Given the flits and the credits, it boards a *train* for those cycles.
//! Its flits and credits still go onto the wires one a cycle, so no other stage can tell.

use std::hint::select_unpredictable;

use super::RouterSettings;
use super::buffers::Buffers;
use super::clock::Tick;
use super::demand::{Claims, Demand};
use super::hops::{Hop, HopId};
use super::lanes::Counts;
use super::pointers::Pointers;
use super::traversal::Traversal;
use crate::calendar::Calendar;
use crate::link::wires::{Moves, WireRules};
use crate::table::{Picker, Records, split};

/// Longer trains would gain little, and be harder to come by.
const MOST_TRAIN_FLITS: u32 = 16;
/// How often a long packet that has had a rival may board again.
const CALL_TICKS: Tick = 4;
/// The trains rest once looking for them has lost this much, in units of one look at a connection.
const MOST_LOSS: i64 = 500;
const REST_TICKS: Tick = 4096;
/// The lanes of trains that have ended are dropped in lots of at least this many.
const SPENT_LANES: usize = 1024;

/// What the network's delays let a router foresee.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Foresight {
    /// No head that the router has not heard of can ask for its switch within this many cycles.
    horizon_cycles: u32,
    /// So many flits that have all been sent arrive in time to move one a cycle from now.
    flight_flits: u32,
    /// The flits that have arrived when the head of an unhindered packet first asks for the switch.
    lead_flits: u32,
    buffer_flits: u32,
}

impl Foresight {
    /// Absent if anything but a rival, a late flit or a missing credit can hold up a connection, or
    /// if a head can come unannounced.
    pub fn new(router: &RouterSettings, rules: &WireRules) -> Option<Self> {
        let (least, most) = rules.free_flight_cycles?;
        let head_cycles = router.route_cycles + router.vc_alloc_cycles;
        (!router.speculative && !router.hold_switch).then_some(Self {
            horizon_cycles: (least + head_cycles).min(MOST_TRAIN_FLITS),
            flight_flits: most,
            lead_flits: head_cycles + 1,
            buffer_flits: router.buffer_flits,
        })
    }

    /// The trains that suit packets of up to `packet_flits`.
    fn plan(self, packet_flits: u32) -> Plan {
        let most_flits = self.horizon_cycles.min(self.buffer_flits);
        let is_whole = (self.flight_flits..=most_flits).contains(&packet_flits);
        let flits =
            if is_whole { packet_flits } else { packet_flits.min(self.lead_flits).min(most_flits) };
        Plan { flits, is_whole, packet_flits }
    }
}

/// All trains have one length, so they end in the order in which they began.
#[derive(Debug, Clone, Copy)]
struct Plan {
    flits: u32,
    /// Whether a train is a whole packet, whose last flits may be on their way. Otherwise it takes
    /// only flits that have arrived.
    is_whole: bool,
    /// The longest packet that the plan allows for.
    packet_flits: u32,
}

#[derive(Debug)]
pub(crate) struct Trains {
    foresight: Foresight,
    plan: Plan,
    boarding: Vec<HopId>,
    /// The connections, as they will be at the end, by the tick in which their last flits move.
    riding: Calendar<HopId>,
    /// Their lanes, from `first_riding` on.
    lanes: Moves,
    first_riding: usize,
    /// What trains have saved of late, less what looking for them has cost.
    gain: i64,
    rest_until: Tick,
}

impl Trains {
    pub fn new(foresight: Foresight) -> Self {
        Self {
            foresight,
            plan: foresight.plan(1),
            boarding: Vec::new(),
            riding: Calendar::new(MOST_TRAIN_FLITS.into()),
            lanes: Moves::default(),
            first_riding: 0,
            gain: 0,
            rest_until: 0,
        }
    }

    /// Ends any rest.
    pub fn resume(&mut self) {
        (self.gain, self.rest_until) = (0, 0);
    }

    /// Whether no connection is riding or about to.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.first_riding == self.lanes.to.len() && self.boarding.is_empty()
    }

    /// Whether packets are longer than trains, so that one may board in the middle.
    #[inline(always)]
    fn are_partial(&self) -> bool {
        self.plan.flits < self.plan.packet_flits
    }

    /// Whether the connections that were left behind should be looked at again in this tick.
    #[inline(always)]
    pub fn calls_again(&self, tick: Tick) -> bool {
        self.are_partial() && tick >= self.rest_until && tick.is_multiple_of(CALL_TICKS)
    }

    /// Takes those of the `candidates` that can board, and appends the rest to `others`.
    #[inline(always)]
    pub fn select(
        &mut self,
        tick: Tick,
        candidates: &[HopId],
        others: &mut Vec<HopId>,
        buffers: &mut Buffers,
    ) {
        let is_outdated = self.plan.packet_flits < buffers.longest_packet_flits;
        if tick < self.rest_until || is_outdated && !self.is_empty() {
            return others.extend_from_slice(candidates);
        }
        if is_outdated {
            self.plan = self.foresight.plan(buffers.longest_packet_flits);
        }
        let boarded = self.boarding.len();
        let (state, lists) = (
            (&*buffers.hops.records, &*buffers.demand.0, &*buffers.counts),
            [others, &mut self.boarding],
        );
        match self.plan.is_whole {
            true => select::<true>(candidates, self.plan.flits, state, lists),
            false => select::<false>(candidates, self.plan.flits, state, lists),
        }
        // A flit on a train saves about two looks, and boarding and alighting cost about two.
        let saved = (self.boarding.len() - boarded) * 2 * (self.plan.flits as usize - 1);
        self.gain = MOST_LOSS.min(self.gain + saved as i64 - candidates.len() as i64);
        if self.gain < -MOST_LOSS {
            (self.gain, self.rest_until) = (0, tick + REST_TICKS);
            // Such traffic seldom changes, and does better without the count of demand.
            if self.plan.flits == 1 {
                (self.rest_until, buffers.demand) = (Tick::MAX, Demand::default());
            }
        }
    }

    /// The connections that were selected, and the length of their trains.
    pub fn boarding(&self) -> (&[HopId], u32) {
        (&self.boarding, self.plan.flits)
    }

    /// Starts their trains.
    #[inline(always)]
    pub(super) fn board(
        &mut self,
        tick: Tick,
        Buffers { hops, counts, speedup, .. }: &mut Buffers,
        pointers: &mut Records<Pointers>,
        traversal: &mut Traversal,
    ) {
        let (Moves { to, from }, flits) = (&mut self.lanes, self.plan.flits);
        let (hops, counts, cross) = (&mut *hops.records, &mut **counts, speedup.finder());
        let (count, boarding) = (self.boarding.len(), &mut self.boarding);
        let mut announcing = Picker::new(&mut traversal.announcing, count);
        let mut to = Picker::new(to, count);
        let mut from = Picker::new(from, count);
        for &id in &*boarding {
            let connection = &mut hops[id];
            announcing.keep_if(connection.advance(flits, counts), id);
            to.push(connection.to.lane);
            from.push(connection.from.lane);
            Pointers::pass(pointers, cross(id, connection));
        }
        drop((announcing, to, from));
        self.riding.skip_to(tick);
        self.riding.append(tick + Tick::from(flits) - 1, boarding);
    }

    /// Moves a flit of each train. A connection whose train ends before its packet does is
    /// `forming` again.
    #[inline(always)]
    pub fn ride(
        &mut self,
        tick: Tick,
        hops: &Records<Hop>,
        traversal: &mut Traversal,
        forming: &mut Calendar<HopId>,
    ) {
        let (are_partial, ending) = (self.are_partial(), self.riding.due(tick));
        traversal.moves.to.extend_from_slice(&self.lanes.to[self.first_riding..]);
        traversal.moves.from.extend_from_slice(&self.lanes.from[self.first_riding..]);
        self.first_riding += ending.len();
        if are_partial {
            forming.extend(tick + 1, |going_on| {
                split(ending.iter().copied(), [going_on, &mut traversal.finished], |id| {
                    hops[id].is_finished()
                });
            });
            ending.clear();
        } else {
            std::mem::swap(ending, &mut traversal.finished);
        }
        if self.first_riding >= SPENT_LANES.max(self.lanes.to.len() - self.first_riding) {
            self.lanes.to.drain(..self.first_riding);
            self.lanes.from.drain(..self.first_riding);
            self.first_riding = 0;
        }
    }

    /// The connections that are on a train.
    pub fn connections(&self) -> impl Iterator<Item = HopId> {
        self.riding.iter().copied()
    }
}

#[inline(always)]
fn select<const IS_WHOLE: bool>(
    candidates: &[HopId],
    flits: u32,
    (hops, claims, counts): (&Records<Hop>, &Records<Claims>, &Records<Counts>),
    lists: [&mut Vec<HopId>; 2],
) {
    split(candidates.iter().copied(), lists, |id| {
        let it = &hops[id];
        let mut ready = it.flits_left().min(counts[it.to.lane].credits);
        if !IS_WHOLE {
            ready = ready.min(counts[it.from.lane].arrived_flits.wrapping_sub(it.next_flit));
        }
        select_unpredictable(claims.is_alone(it, IS_WHOLE), ready, 0) >= flits
    });
}
