//! A routed head that asks for a VC of one link: which VCs it may have, and what a grant changes.

use std::hint::select_unpredictable;

use super::arbiter::{Seat, priority_after};
use super::buffers::Buffers;
use super::connection::Connection;
use super::packet::Handle;
use crate::link::wires::{LaneId, LaneRef};
use crate::routing::Choice;
use crate::units::{LinkId, PortId, VcMask};

/// It starts as a [`Connection`] does, so that a grant copies those fields at once.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(crate) struct Suitor {
    /// The head's lane or, from its grant on, the next one.
    pub at: LaneRef,
    /// The link that it wants, until its grant.
    pub link: LinkId,
    /// Its input port and VC.
    pub seat: Seat,
    pub vcs: VcMask,
    pub credits_needed: u32,
    pub class: u8,
}

impl Suitor {
    const GRANTED: LinkId = LinkId::MAX;

    /// A head that is in no router yet.
    #[inline(always)]
    pub fn new(class: u8) -> Self {
        let (at, seat) = (LaneRef::default(), Seat::new(0, 0));
        Self { at, link: 0, seat, vcs: VcMask::EMPTY, credits_needed: 0, class }
    }

    /// The suitor of one of an adaptive head's choices.
    #[inline(always)]
    pub fn of_choice(packet: Handle, choice: &Choice, buffers: &Buffers) -> Self {
        let mut suitor = buffers.packets[packet].suitor;
        suitor.link = buffers.ports.output(suitor.at.link, choice.port);
        (suitor.vcs, suitor.credits_needed) = (choice.vcs, 0);
        if buffers.has_grant_rules {
            suitor.apply_rules(buffers.packets[packet].flits, choice.atomic, buffers);
        }
        suitor
    }

    #[inline(always)]
    pub fn seat_at(at: LaneRef, arrival: PortId, vcs: u32) -> Seat {
        Seat::new(arrival.into(), at.lane - at.link * vcs)
    }

    /// Narrows a routing's VCs by the packet's class and length.
    #[inline(always)]
    pub fn apply_rules(&mut self, flits: u32, is_atomic: bool, buffers: &Buffers) {
        let is_atomic = is_atomic & !buffers.ports.links[self.link].ejects;
        self.vcs = buffers.settings.classes.place(self.class, self.vcs);
        self.credits_needed = buffers.settings.credits_needed(flits, is_atomic);
    }

    #[inline(always)]
    pub fn is_granted(&self) -> bool {
        self.link == Self::GRANTED
    }

    /// The VCs that could be granted to it now.
    #[inline(always)]
    pub fn open_vcs(&self, buffers: &Buffers) -> VcMask {
        buffers.with_credits(self.link, self.offered_vcs(buffers), self.credits_needed)
    }

    /// Its [`pick`](Self::pick) among those, found without asking every VC for its credits.
    #[inline(always)]
    pub fn first_open(&self, buffers: &Buffers) -> Option<LaneId> {
        let mut offered = self.offered_vcs(buffers);
        while !offered.is_empty() {
            let lane = self.pick(offered, buffers);
            if buffers.counts[lane].credits >= self.credits_needed {
                return Some(lane);
            }
            offered.0 ^= 1 << buffers.vc_of(LaneRef { lane, link: self.link });
        }
        None
    }

    #[inline(always)]
    fn offered_vcs(&self, buffers: &Buffers) -> VcMask {
        match buffers.has_finite_queues() && buffers.ports.links[self.link].ejects {
            true => self.admitting_vc(buffers),
            false => self.free_vcs(buffers),
        }
    }

    /// As [`open_vcs`](Self::open_vcs), where no grant depends on credits or on a node's queue.
    #[inline(always)]
    pub fn free_vcs(&self, buffers: &Buffers) -> VcMask {
        buffers.free[self.link] & self.vcs
    }

    /// A finite receive queue offers one VC at a time, so that it never gains two packets for one
    /// place.
    #[inline(never)]
    fn admitting_vc(&self, buffers: &Buffers) -> VcMask {
        let node = buffers.ports.links[self.link].target;
        let free = buffers.free[self.link] & buffers.settings.classes.own(self.class);
        match buffers.receive_places[buffers.queue_of(node, self.class)] {
            places if places == 0 || free.is_empty() => VcMask::EMPTY,
            _ => VcMask::only(free.first()),
        }
    }

    /// The open lane of the highest [`input_priority`](Self::input_priority). If none is open, it
    /// is the link's first.
    #[inline(always)]
    pub fn pick(&self, open: VcMask, buffers: &Buffers) -> LaneId {
        let first = buffers.lane_of(self.link, 0).lane;
        let last_vc = buffers.turns[self.at.lane].last_granted.wrapping_sub(first);
        let later = open.0 & (!1 << last_vc.min(VcMask::CAPACITY - 1));
        first + select_unpredictable(later == 0, open.0, later).trailing_zeros() % VcMask::CAPACITY
    }

    /// An output lane's priority at the arbiter of this input lane.
    #[inline(always)]
    pub fn input_priority(&self, lane: LaneId, buffers: &Buffers) -> u32 {
        priority_after(lane, buffers.turns[self.at.lane].last_granted)
    }

    /// This input lane's priority at the arbiter of an output lane.
    #[inline(always)]
    pub fn output_priority(&self, lane: LaneId, buffers: &Buffers) -> u32 {
        self.seat.joint_priority_after(buffers.turns[lane].last_holder)
    }
}

impl Buffers {
    /// Gives a packet's suitor a lane of its link.
    #[inline(always)]
    pub fn grant(&mut self, handle: Handle, lane: LaneId, moves_pointers: bool) -> Connection {
        let packet = &mut self.packets[handle];
        let Suitor { at, link, seat, .. } = packet.suitor;
        if moves_pointers {
            self.turns[at.lane].last_granted = lane;
            self.turns[lane].last_holder = seat;
        }
        (packet.suitor.at, packet.suitor.link) = (LaneRef { lane, link }, Suitor::GRANTED);
        self.free[link].0 ^= 1 << (lane - link * self.settings.vcs);
        packet.routers = packet.routers.wrapping_add(1);
        // A node hears of a packet when its connection finishes, not before.
        let announcing = self.settings.announcing_flit(packet.flits);
        let announcing = select_unpredictable(self.ports.links[link].ejects, 0, announcing);
        Connection {
            from_lane: at.lane,
            from_link: at.link,
            to_link: link,
            at_output: seat,
            to_lane: lane,
            at_input: Seat::new(link, seat.vc()),
            packet: handle,
            next_flit: packet.position,
            announcing_flit: packet.position.wrapping_add(announcing),
            end_flit: packet.position.wrapping_add(packet.flits),
        }
    }
}
