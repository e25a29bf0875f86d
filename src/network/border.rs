//! What crosses from one tile to another: flits, credits, and the packets behind their heads.
//!
//! A tile's stages treat a link across the border like any other. Shortly before a flit or a credit
//! on it falls due, the border takes it out of the tile's calendar and posts it to the other side.

use std::ops::Range;

use crate::link::lane::{LaneId, LaneRef};
use crate::link::sorter::Sorter;
use crate::link::wires::Wires;
use crate::router::buffers::Buffers;
use crate::router::hops::{Hop, HopId, Trail};
use crate::router::packets::Packet;
use crate::routing::RouteState;
use crate::table::{Picker, Records, Table, hint, prefetch};
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{Cycle, Divisor, LinkId};

/// What one tile has for another after a round. Lanes have the receiver's ids.
#[derive(Debug, Clone, Default)]
pub(super) struct Mail {
    /// The flits and the credits that fall due in each cycle from the end of the round.
    lanes: Vec<[Vec<LaneId>; 2]>,
    heads: Vec<Head>,
}

/// What a packet's next hop needs, with a copy of the packet.
#[derive(Debug, Clone, Copy)]
struct Head {
    lane: LaneId,
    /// The cycle in which it can start there.
    arrival: Cycle,
    state: RouteState,
    flits: u32,
    routers: u32,
    packet: Packet,
}

impl Mail {
    /// When the first of it falls due, if there is any. It was `posted` at the end of a round.
    pub fn first_due(&self, posted: Cycle) -> Option<Cycle> {
        let is_used = |lists: &[Vec<_>; 2]| lists.iter().any(|list| !list.is_empty());
        let lanes = self.lanes.iter().position(is_used).map(|offset| posted + offset as Cycle);
        match lanes {
            Some(due) if due == posted => lanes,
            _ => self.heads.iter().map(|head| head.arrival).chain(lanes).min(),
        }
    }

    fn prefetch(&self) {
        self.lanes.as_flattened().iter().for_each(|lanes| prefetch(lanes));
        prefetch(&self.heads);
    }

    pub fn credits(&self) -> impl Iterator<Item = LaneId> {
        self.lanes.iter().flat_map(|[_, credits]| credits).copied()
    }
}

/// The tile across some part of the border.
#[derive(Debug)]
pub(super) struct Neighbour {
    pub region: u32,
    /// Our own place among its neighbours.
    pub place: usize,
    pub outbox: Mail,
    pub inbox: Mail,
}

#[derive(Debug)]
pub(super) struct Border {
    pub neighbours: Vec<Neighbour>,
    /// By link, what to add to a lane's id: 0 inside the tile, or else enough to give 1 + the
    /// neighbour's place, above the id that the lane has there.
    shifts: Table<u32>,
    lane_bits: u32,
    vcs: Divisor,
    sorter: Sorter,
    crossing: Vec<u32>,
    entering: Vec<HopId>,
}

impl Border {
    /// The bits that any region's lanes need, if that leaves enough to tell its neighbours apart.
    pub fn lane_bits(regions: &[Region], vcs: u32) -> Option<u32> {
        let bits = (regions.iter().map(Region::link_ids).max()? * vcs).next_power_of_two().ilog2();
        regions.iter().all(|it| it.neighbours.len() < 1 << (u32::BITS - bits)).then_some(bits)
    }

    pub fn new(
        topology: &Topology,
        (regions, own): (&[Region], u32),
        lane_bits: u32,
        vcs: u32,
        lookahead_cycles: Cycle,
    ) -> Self {
        let region = &regions[own as usize];
        let place_in = |region: &Region, other| region.neighbours.partition_point(|&it| it < other);
        let mail = || Mail {
            lanes: vec![Default::default(); lookahead_cycles as usize],
            heads: Vec::new(),
        };
        let neighbour = |&other: &u32| Neighbour {
            region: other,
            place: place_in(&regions[other as usize], own),
            outbox: mail(),
            inbox: mail(),
        };
        let shift = |id: LinkId| {
            let far =
                |(other, link)| ((place_in(region, other) as u32 + 1) << lane_bits) | (link * vcs);
            region.across(regions, topology, id).map_or(0, |it| far(it) - id * vcs)
        };
        let links = if region.neighbours.is_empty() { 0 } else { region.link_ids() };
        Self {
            neighbours: region.neighbours.iter().map(neighbour).collect(),
            shifts: (0..links).map(shift).collect(),
            lane_bits,
            vcs: Divisor::new(vcs),
            sorter: Sorter::new(),
            crossing: Vec::new(),
            entering: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        !self.neighbours.is_empty()
    }

    pub fn prefetch(&self) {
        prefetch(&self.shifts.0);
    }

    /// The mail for a lane that has been shifted, and what the lane is called there.
    #[inline(always)]
    fn across(neighbours: &mut [Neighbour], shifted: u32, lane_bits: u32) -> (&mut Mail, LaneId) {
        let place = (shifted >> lane_bits) - 1;
        (&mut Records::of_mut(neighbours)[place].outbox, shifted & ((1 << lane_bits) - 1))
    }

    pub fn is_crossed_by(&self, link: LinkId) -> bool {
        self.exists() && self.shifts[link] != 0
    }

    /// Posts the packets of some hops whose outputs cross, each to be there at the `arrival` of its lane.
    /// An original stays until its tail has left.
    #[inline(always)]
    pub fn post(&mut self, ids: &[HopId], arrival: impl Fn(LaneId) -> Cycle, buffers: &Buffers) {
        let (hops, trails, packets) =
            (&*buffers.hops.records, &*buffers.hops.trails, &*buffers.packets.records);
        // A packet has lain untouched since it entered the tile.
        ids.iter().for_each(|&id| hint(&packets[trails.of_hop(id).packet]));
        for &id in ids {
            let (&Hop { to, state, flits, .. }, &Trail { packet, routers }) =
                (&hops[id], trails.of_hop(id));
            let (mail, lane) =
                Self::across(&mut self.neighbours, to.lane + self.shifts[to.link], self.lane_bits);
            let (arrival, packet) = (arrival(to.lane), packets[packet]);
            Picker::new(&mut mail.heads, 1).push(Head {
                lane,
                arrival,
                state,
                flits,
                routers,
                packet,
            });
        }
    }

    /// Posts the flits and credits that fall due in `cycles`, at the end of a round.
    #[inline(never)]
    pub fn export(&mut self, now: Cycle, cycles: Range<Cycle>, wires: &mut Wires) {
        for (kind, calendar) in wires.calendars().into_iter().enumerate() {
            calendar.edit(now, cycles.clone(), |due, lanes| {
                self.take_crossing(lanes);
                let list = 2 * (due - now) as u32 + kind as u32;
                for shifted in self.crossing.drain(..) {
                    let (mail, lane) = Self::across(&mut self.neighbours, shifted, self.lane_bits);
                    Records::of_mut(mail.lanes.as_flattened_mut())[list].push(lane);
                }
            });
        }
    }

    /// Takes the lanes that cross out of a list, and lists them shifted.
    #[inline(never)]
    fn take_crossing(&mut self, lanes: &mut Vec<LaneId>) {
        let (shifts, vcs) = (&*self.shifts, self.vcs);
        lanes.iter_mut().for_each(|lane| *lane += shifts[vcs.quotient(*lane)]);
        self.sorter.take_high(lanes, 1 << self.lane_bits, &mut self.crossing);
    }

    /// Takes in what was posted in the round that ended in cycle `now`.
    #[inline(never)]
    pub fn import(
        &mut self,
        now: Cycle,
        is_single: bool,
        wires: &mut Wires,
        buffers: &mut Buffers,
    ) {
        buffers.arriving.skip_to(now);
        self.neighbours.iter().for_each(|it| it.inbox.prefetch());
        for Neighbour { inbox, outbox, .. } in &mut self.neighbours {
            for (due, lists) in (now..).zip(&mut inbox.lanes) {
                for (calendar, lanes) in wires.calendars().into_iter().zip(lists) {
                    calendar.edit(now, due..due + 1, |_, due_lanes| due_lanes.append(lanes));
                }
            }
            let (heads, ids) = (&inbox.heads, &mut self.entering);
            let (new_packets, packets) = buffers.packets.create(heads.len());
            let (new, hops, trails) = buffers.hops.create(heads.len());
            new_packets.iter().for_each(|&packet| hint(&packets[packet]));
            for ((head, &packet), &id) in heads.iter().zip(new_packets).zip(new) {
                let (hop, trail) = (&mut hops[id], Trail { packet, routers: head.routers });
                let at = LaneRef { lane: head.lane, link: self.vcs.quotient(head.lane) };
                hop.send_on(at, at.vc(self.vcs.value));
                (hop.state, hop.flits) = (head.state, head.flits);
                (hop.destination, packets[packet]) = (head.packet.offer.destination, head.packet);
                // A single flit's router is counted as it arrives.
                *trails.of_mut_hop(id) = if is_single { trail } else { trail.at_next_router() };
                buffers.longest_packet_flits = head.flits.max(buffers.longest_packet_flits);
            }
            ids.extend_from_slice(new);
            if !is_single {
                buffers.hear_of(ids);
            }
            buffers.arriving.push_all(heads.iter().map(|head| head.arrival).zip(ids.drain(..)));
            inbox.heads.clear();
            // Both are empty, and this one is now in the cache.
            std::mem::swap(inbox, outbox);
        }
    }
}
