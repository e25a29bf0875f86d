//! How packets enter a router's lanes and leave them.

use std::hint::select_unpredictable;

use super::Buffering;
use super::buffers::Buffers;
use super::clock::Tick;
use super::hops::{Hop, HopId, NO_HOP};
use super::lanes::{Counts, Lane};
use super::ports::Link;
use crate::table::{Picker, Records};
use crate::units::Cycle;

impl Buffers {
    /// Queues the heads that arrive in cycle `now`. One that is at the front starts its route stage.
    #[inline(always)]
    pub fn queue_arrivals<const SINGLE: bool>(&mut self, now: Cycle) {
        let heads = if SINGLE { self.arriving.turn_to(now) } else { self.arriving.due(now) };
        match (heads.is_empty(), SINGLE) {
            (true, _) => {}
            (false, true) => self.queue_single_flits(now),
            (false, false) => self.queue_heads(now),
        }
    }

    #[inline(always)]
    fn queue_heads(&mut self, now: Cycle) {
        let Self { hops, lanes, counts, settings, arriving, asking, .. } = self;
        let (counts, is_whole) = (&**counts, settings.announces_tails());
        let (hops, lanes, heads) = (&mut *hops.records, &mut **lanes, arriving.on_wheel(now));
        let tick = settings.clock.first_tick(now);
        asking.skip_to(tick);
        asking.extend(
            tick + Tick::from(settings.route_cycles),
            #[inline(always)]
            |fronts| {
                // In a multi-queue buffer each head asks as it arrives, and queues afterwards.
                if settings.buffering == Buffering::Damq {
                    heads.iter().for_each(|&id| count_in(&mut hops[id], counts, is_whole));
                    return fronts.extend_from_slice(heads);
                }
                let mut fronts = Picker::new(fronts, heads.len());
                for &id in &*heads {
                    count_in(&mut hops[id], counts, is_whole);
                    fronts.keep_if(join(id, hops, lanes), id);
                }
            },
        );
        heads.clear();
    }

    #[inline(always)]
    fn queue_single_flits(&mut self, now: Cycle) {
        let Self { hops, lanes, counts, ports, routes, arriving, asking, counts_room, .. } = self;
        let (counts, settings) = (&mut **counts, &self.settings);
        let (trails, lanes, heads) = (&mut *hops.trails, &mut **lanes, arriving.on_wheel(now));
        let fronts = asking.on_wheel(now + Tick::from(settings.route_cycles));
        let mut fronts = Picker::new(fronts, heads.len());
        routes.route(
            heads,
            (&mut hops.records, ports, counts_room),
            |_, _| {},
            |id, hops| {
                counts[hops[id].from.lane].count_arrival();
                let routers = &mut trails.of_mut_hop(id).routers;
                *routers = routers.wrapping_add(1);
                fronts.keep_if(join(id, hops, lanes), id);
            },
        );
        drop(fronts);
        heads.clear();
    }

    /// Ends the hops whose tails have moved in `tick`, except that it lists those that are `leaving`
    /// for a node or another region.
    #[inline(always)]
    pub fn release(&mut self, finished: &[HopId], tick: Tick, leaving: &mut Vec<HopId>) {
        let Self { hops, lanes, ports, demand, settings, asking, .. } = self;
        let (vacant, hops) = (&mut hops.vacant, &mut *hops.records);
        let mut claims = demand.counted();
        let (lanes, links) = (&mut **lanes, &mut *ports.links);
        asking.extend(
            tick + 1 + Tick::from(settings.route_cycles),
            #[inline(always)]
            |fronts| {
                let mut fronts = Picker::new(fronts, finished.len());
                let mut leaving = Picker::new(leaving, finished.len());
                let mut vacant = Picker::new(vacant, finished.len());
                for &id in finished {
                    claims.iter_mut().for_each(|claims| claims.leave(&hops[id]));
                    let (leaves, front) =
                        (hops[id].onward.leaves, leave(id, &mut hops[id], lanes, links));
                    fronts.keep_if(front != NO_HOP, front);
                    leaving.keep_if(leaves, id);
                    vacant.keep_if(!leaves, id);
                }
            },
        );
    }
}

/// Gives a hop's flits their place in the count of its lane. Its head has just arrived, or its tail if
/// it `is_whole`.
#[inline(always)]
fn count_in(hop: &mut Hop, counts: &Records<Counts>, is_whole: bool) {
    let arrived = if is_whole { hop.flits } else { 1 };
    hop.next_flit = counts[hop.from.lane].arrived_flits.wrapping_sub(arrived);
    hop.end_flit = hop.next_flit.wrapping_add(hop.flits);
}

/// Puts a hop at the back of its lane. Returns whether that is also the front.
#[inline(always)]
fn join(id: HopId, hops: &mut Records<Hop>, lanes: &mut Records<Lane>) -> bool {
    let ahead = std::mem::replace(&mut lanes[hops[id].from.lane].last, id);
    hops[ahead].next = id;
    ahead == NO_HOP
}

/// Takes a hop whose tail has moved out of its lane, and frees its output VC. Returns the hop that
/// comes to the front, if any.
#[inline(always)]
pub(super) fn leave(
    id: HopId,
    hop: &mut Hop,
    lanes: &mut Records<Lane>,
    links: &mut Records<Link>,
) -> HopId {
    let (last, next) = (&mut lanes[hop.from.lane].last, std::mem::replace(&mut hop.next, NO_HOP));
    links[hop.to.link].free.0 |= hop.vcs.0;
    // Nothing follows a lane's last hop, so this leaves the lane empty.
    *last = select_unpredictable(*last == id, next, *last);
    next
}
