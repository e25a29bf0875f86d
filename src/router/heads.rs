//! Heads on their way to a router.
//!
//! A router hears of a packet as its head is sent, some cycles before it arrives. Routing is pure, so
//! it is routed there and then, and the router knows early what will want its outputs.

use super::buffers::Buffers;
use super::hops::{Hop, HopId};
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::table::{Picker, Records};
use crate::units::Cycle;

impl Buffers {
    /// Routes `heads` that have just been sent.
    #[inline(always)]
    pub fn hear_of(&mut self, heads: &[HopId]) {
        let Self { hops, ports, routes, demand, counts_room, .. } = self;
        let mut claims = demand.counted();
        let count =
            |id, hops: &mut Records<Hop>| claims.iter_mut().for_each(|it| it.enter(&hops[id]));
        routes.route(heads, (&mut hops.records, ports, counts_room), |_, _| {}, count);
        self.keep_to_classes(heads);
    }

    /// Replaces each of some hops, whose `heads` have just been sent, with the one that its packet makes
    /// next, and routes that.
    #[inline(always)]
    pub fn follow(&mut self, heads: &mut Vec<HopId>, next: &mut Vec<HopId>) {
        let Self { hops, ports, routes, demand, counts_room, .. } = self;
        let (mut claims, lasts) = (demand.counted(), Records::of(heads));
        let (new, hops, trails) = hops.create(heads.len());
        let mut listed = Picker::new(next, new.len());
        let carry_on = |index: u32, hops: &mut Records<Hop>| {
            let (last, id) = (lasts[index], Records::of(new)[index]);
            let (Hop { to, vcs, state, destination, flits, .. }, hop) = (hops[last], &mut hops[id]);
            (hop.to, hop.vcs, hop.state) = (to, vcs, state);
            (hop.destination, hop.flits) = (destination, flits);
            *trails.of_mut_hop(id) = trails.of_hop(last).at_next_router();
            listed.push(id);
        };
        let count =
            |id, hops: &mut Records<Hop>| claims.iter_mut().for_each(|it| it.enter(&hops[id]));
        routes.route(new, (hops, ports, counts_room), carry_on, count);
        drop(listed);
        heads.clear();
        self.keep_to_classes(next);
    }

    /// Turns the VCs that routes give into those of the packets' classes.
    #[inline(always)]
    fn keep_to_classes(&mut self, heads: &[HopId]) {
        let (classes, packets) = (self.settings.classes, &*self.packets.records);
        let (hops, trails) = (&mut *self.hops.records, &*self.hops.trails);
        if classes.count > 1 {
            for &id in heads {
                let class = packets[trails.of_hop(id).packet].offer.class;
                (hops[id].class, hops[id].vcs) = (class, classes.place(class, hops[id].vcs));
            }
        }
    }

    /// Expects routed `heads` at the ends of links of one `kind`, which they reached in cycle `sent`. It
    /// empties the list.
    #[inline(always)]
    pub fn expect(&mut self, heads: &mut Vec<HopId>, wires: &Wires, sent: Cycle, kind: LinkKind) {
        if let Some(arrival) = wires.common_arrival(sent, kind) {
            return self.arriving.append(arrival, heads);
        }
        let hops = &*self.hops.records;
        let dated = |&id: &HopId| (wires.arrival(sent, hops[id].from.lane, kind), id);
        self.arriving.push_all(heads.iter().map(dated));
        heads.clear();
    }

    /// The same for single flits, which are routed only as they arrive, on links whose delays differ.
    #[inline(always)]
    pub fn expect_single_flits(&mut self, flits: &mut Vec<HopId>, wires: &Wires, sent: Cycle) {
        let (hops, cycles) = (&*self.hops.records, wires.own_flit_cycles());
        self.arriving.push_all_near(flits.iter().map(|&id| (sent + cycles(hops[id].to.lane), id)));
        flits.clear();
    }
}
