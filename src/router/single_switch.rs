//! The switch where every packet is one flit. A winner is head and tail at once, so it gives up its
//! lane and its VC as it moves, and its record goes on to the next router.

use super::allocator::Allocator;
use super::apart::are_apart;
use super::buffers::Buffers;
use super::clock::Tick;
use super::contest::{Contest, winner};
use super::crosspoint::Crosspoint;
use super::hops::{Hop, HopId, NO_HOP};
use super::lanes::{Counts, Lane};
use super::pointers::Pointers;
use super::ports::Link;
use super::queueing::leave;
use super::switch::Switch;
use crate::link::lane::LaneId;
use crate::link::wires::CreditLists;
use crate::table::{Picker, Records, pick, push_if};
use crate::units::Cycle;

/// What a crossing changes.
struct Tables<'a> {
    hops: &'a mut Records<Hop>,
    lanes: &'a mut Records<Lane>,
    counts: &'a mut Records<Counts>,
    links: &'a mut Records<Link>,
    pointers: &'a mut Records<Pointers>,
}

/// Where a tick's winners are listed.
pub(crate) struct Crossed<'a> {
    pub credits: CreditLists<'a>,
    /// When those that go on to a router of this region are there. If that differs, they are `staying`.
    pub arrival: Option<Cycle>,
    pub staying: &'a mut Vec<HopId>,
    /// The rest, and what each of them notes.
    pub leaving: &'a mut Vec<HopId>,
    pub spare_cycles: u32,
}

impl Switch {
    /// The connections that ask in this tick.
    #[inline(always)]
    pub fn single_flits(&mut self, tick: Tick) -> &[HopId] {
        let (formed, stuck) = (self.forming.on_wheel(tick), &mut self.stuck);
        if !stuck.is_empty() {
            formed.append(stuck);
        }
        formed
    }

    /// Moves the only one of those, which has a credit. Returns the lane that it has left.
    #[inline(always)]
    pub fn cross_alone(&mut self, tick: Tick, id: HopId, buffers: &mut Buffers) -> LaneId {
        self.forming.on_wheel(tick).clear();
        let Buffers { hops, lanes, counts, ports, asking, settings, .. } = buffers;
        let (hops, links, pointers) = (&mut hops.records, &mut ports.links, &mut self.pointers);
        let (from, front) = Tables { hops, lanes, counts, links, pointers }.cross(id);
        push_if(
            asking.on_wheel(tick + 1 + Tick::from(settings.route_cycles)),
            front != NO_HOP,
            front,
        );
        from
    }

    /// Moves the winners among any number of them, and returns how many.
    #[inline(always)]
    pub fn cross_rivals(
        &mut self,
        tick: Tick,
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        Crossed { credits, arrival, staying, leaving, spare_cycles }: Crossed<'_>,
    ) -> usize {
        let Buffers { hops, lanes, counts, ports, asking, arriving, settings, .. } = buffers;
        let (hops, counts, pointers) = (&mut *hops.records, &mut **counts, &mut *self.pointers);
        let connections = self.forming.on_wheel(tick);
        let fronts = asking.on_wheel(tick + 1 + Tick::from(settings.route_cycles));
        let staying = arrival.map_or(staying, |due| arriving.on_wheel(due));
        let lists = (credits, [fronts, staying, leaving]);
        let ends = |id: HopId| [hops[id].from.link, hops[id].to.link];
        let (links, mut count) = (&mut *ports.links, connections.len());
        if are_apart(connections, |id| hops[id].has_credit(counts), ends) {
            let tables = Tables { hops, lanes, counts, links, pointers };
            tables.cross_all(connections.iter().copied(), spare_cycles, lists);
        } else {
            let contest = Contest { connections, hops, last: pointers, kind: settings.allocator };
            let winners = contest
                .wins_here(allocator, Crosspoint::without_speedup, |hop| hop.has_credit(counts))
                .map(winner);
            count = winners.len();
            Tables { hops, lanes, counts, links, pointers }.cross_all(winners, spare_cycles, lists);
        }
        if count < connections.len() {
            let [connections, next] = self.forming.two_on_wheel([tick, tick + 1]);
            // Unless something has moved, the clock must be free to jump.
            let losers = if count > 0 { next } else { &mut self.stuck };
            pick(losers, connections, |&id| !hops[id].has_left());
        }
        self.forming.on_wheel(tick).clear();
        count
    }
}

impl Tables<'_> {
    /// Returns the lane that a winner leaves, and the hop that comes to its front, if any.
    #[inline(always)]
    fn cross(&mut self, id: HopId) -> (LaneId, HopId) {
        let hop = &mut self.hops[id];
        Pointers::pass(self.pointers, Crosspoint::without_speedup(id, hop));
        self.counts[hop.to.lane].credits -= 1;
        let front = leave(id, hop, self.lanes, self.links);
        (hop.leave_lane(), front)
    }

    #[inline(always)]
    fn cross_all(
        self,
        winners: impl ExactSizeIterator<Item = HopId>,
        spare_cycles: u32,
        (credits, lists): (CreditLists<'_>, [&mut Vec<HopId>; 3]),
    ) {
        let mut all = Picker::new(credits.all, winners.len());
        let Some((first, injection)) = credits.injection else {
            return self.cross_each(winners, spare_cycles, lists, |lane| all.push(lane));
        };
        let mut injection = Picker::new(injection, winners.len());
        self.cross_each(winners, spare_cycles, lists, |lane| {
            all.keep_if(lane < first, lane);
            injection.keep_if(lane >= first, lane);
        });
    }

    #[inline(always)]
    fn cross_each(
        mut self,
        winners: impl ExactSizeIterator<Item = HopId>,
        spare_cycles: u32,
        [fronts, staying, leaving]: [&mut Vec<HopId>; 3],
        mut send_credit: impl FnMut(LaneId),
    ) {
        let mut fronts = Picker::new(fronts, winners.len());
        let mut staying = Picker::new(staying, winners.len());
        let mut leaving = Picker::new(leaving, winners.len());
        for id in winners {
            let ((lane, front), leaves) = (self.cross(id), self.hops[id].onward.leaves);
            self.hops[id].end_flit = spare_cycles;
            send_credit(lane);
            fronts.keep_if(front != NO_HOP, front);
            staying.keep_if(!leaves, id);
            leaving.keep_if(leaves, id);
        }
    }
}
