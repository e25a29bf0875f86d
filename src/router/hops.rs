//! A *hop* is one packet's passage through one router, from when the router hears of its head until
//! its tail has crossed the switch. A flit is never an object: buffers count them.
//!
//! A hop is a *suitor* while it asks for a VC, and a *connection* once it holds one.

use super::arbiter::Seat;
use super::lanes::Counts;
use super::packets::PacketId;
use super::ports::Onward;
use crate::link::lane::{LaneId, LaneRef};
use crate::routing::RouteState;
use crate::table::{Records, Spot, Table, pop_many, prefetch};
use crate::units::{LinkId, NodeId, VcMask};

pub(crate) type HopId = Spot;
/// The id of no hop. Its place exists, so that a write to it needs no test.
pub(crate) const NO_HOP: HopId = Spot(0);

/// All that the stages need, in one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Hop {
    /// The link that it wants and, from its grant on, the lane. Until it is routed, the lane by which
    /// it comes.
    pub to: LaneRef,
    /// Those that it asks for, or the one of that lane.
    pub vcs: VcMask,
    /// The packet's, at the next router once it is routed.
    pub state: RouteState,
    pub destination: NodeId,
    /// The packet's length on the wire.
    pub flits: u32,
    pub from: LaneRef,
    /// Its input port and VC, and its output link and input VC.
    pub seat: Seat,
    pub seat_at_input: Seat,
    /// The next flit to move, in the input lane's count of flits.
    pub next_flit: u32,
    /// The value of `next_flit` once the tail has moved. A single flit notes here when it reaches its node.
    pub end_flit: u32,
    /// The hop behind it in its lane or its source queue.
    pub next: HopId,
    /// The output link's, from the grant on, except that the packet is announced only once.
    pub onward: Onward,
    pub class: u8,
    pub is_atomic: bool,
}

/// What a hop needs only as it begins and ends.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(8))]
pub(crate) struct Trail {
    pub packet: PacketId,
    /// Those that the packet has entered, this one included.
    pub routers: u32,
}

impl Trail {
    #[inline(always)]
    pub fn at_next_router(self) -> Self {
        Self { routers: self.routers.wrapping_add(1), ..self }
    }
}

impl Records<Trail> {
    #[inline(always)]
    pub fn of_hop(&self, id: HopId) -> &Trail {
        &self[Self::beside::<Hop>(id)]
    }

    #[inline(always)]
    pub fn of_mut_hop(&mut self, id: HopId) -> &mut Trail {
        &mut self[Self::beside::<Hop>(id)]
    }
}

/// A head's request for a VC of one link.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Suitor {
    pub at: LaneRef,
    pub link: LinkId,
    pub seat: Seat,
    pub vcs: VcMask,
    pub flits: u32,
    pub class: u8,
    pub is_atomic: bool,
}

impl Hop {
    pub const NO_LANE: LaneId = LaneId::MAX;

    /// Puts a head that has not been routed onto one `vc` of a link.
    #[inline(always)]
    pub fn send_on(&mut self, lane: LaneRef, vc: u32) {
        (self.to, self.vcs) = (lane, VcMask::only(vc));
    }

    #[inline(always)]
    pub fn held_vc(&self) -> u32 {
        self.vcs.first() % VcMask::CAPACITY
    }

    /// Makes it a suitor of a link.
    #[inline(always)]
    pub fn aim(&mut self, link: LinkId, vcs: VcMask) {
        (self.to, self.vcs, self.is_atomic) = (LaneRef { lane: Self::NO_LANE, link }, vcs, false);
        self.seat_at_input = Seat::new(link, self.seat.vc());
    }

    /// Marks a single flit as gone from its input lane, and returns that.
    #[inline(always)]
    pub fn leave_lane(&mut self) -> LaneId {
        std::mem::replace(&mut self.from.lane, Self::NO_LANE)
    }

    #[inline(always)]
    pub fn has_left(&self) -> bool {
        self.from.lane == Self::NO_LANE
    }

    #[inline(always)]
    pub fn suitor(&self) -> Suitor {
        let Self { from: at, to, seat, vcs, flits, class, is_atomic, .. } = *self;
        Suitor { at, link: to.link, seat, vcs, flits, class, is_atomic }
    }

    /// Whether it is in a router and has no VC yet.
    #[inline(always)]
    pub fn lacks_vc(&self) -> bool {
        self.to.lane == Self::NO_LANE
    }

    #[inline(always)]
    pub fn has_flit(&self, counts: &Records<Counts>) -> bool {
        counts[self.from.lane].arrived_flits != self.next_flit
    }

    #[inline(always)]
    pub fn has_credit(&self, counts: &Records<Counts>) -> bool {
        counts[self.to.lane].credits > 0
    }

    /// Moves some flits. Returns whether the first is a head that a router must hear of.
    #[inline(always)]
    pub fn advance(&mut self, flits: u32, counts: &mut Records<Counts>) -> bool {
        counts[self.to.lane].credits -= flits;
        self.next_flit = self.next_flit.wrapping_add(flits);
        std::mem::take(&mut self.onward.must_announce)
    }

    #[inline(always)]
    pub fn flits_left(&self) -> u32 {
        self.end_flit.wrapping_sub(self.next_flit)
    }

    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.next_flit == self.end_flit
    }
}

/// Freed places are used again, so that a steady run allocates nothing.
#[derive(Debug)]
pub(crate) struct Hops {
    pub records: Table<Hop>,
    pub trails: Table<Trail>,
    /// Each still holds what its last hop left there, and has no `next`.
    pub vacant: Vec<HopId>,
}

impl Hops {
    pub fn new() -> Self {
        let (records, trails) = (Table(vec![Hop::default()]), Table(vec![Trail::default()]));
        Self { records, trails, vacant: Vec::new() }
    }

    /// So many new hops, and the tables in which to fill them in.
    #[inline(always)]
    pub fn create(&mut self, count: usize) -> (&[HopId], &mut Records<Hop>, &mut Records<Trail>) {
        if self.vacant.len() < count {
            self.grow(count);
        }
        (pop_many(&mut self.vacant, count), &mut self.records, &mut self.trails)
    }

    #[cold]
    fn grow(&mut self, vacant: usize) {
        self.records.grow(&mut self.vacant, vacant);
        self.trails.0.resize(self.records.0.len(), Trail::default());
    }

    #[inline(always)]
    pub fn trail(&self, id: HopId) -> &Trail {
        self.trails.of_hop(id)
    }

    pub fn prefetch(&self) {
        prefetch(&self.records.0);
        prefetch(&self.trails.0);
    }
}

impl std::ops::Index<HopId> for Hops {
    type Output = Hop;
    #[inline(always)]
    fn index(&self, id: HopId) -> &Hop {
        &self.records[id]
    }
}

impl std::ops::IndexMut<HopId> for Hops {
    #[inline(always)]
    fn index_mut(&mut self, id: HopId) -> &mut Hop {
        &mut self.records[id]
    }
}
