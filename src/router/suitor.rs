//! The VCs that a suitor may have, and which of them it likes best.

use std::hint::select_unpredictable;

use super::arbiter::priority_after;
use super::buffers::Buffers;
use super::hops::Suitor;
use super::lanes::Lane;
use crate::link::lane::LaneId;
use crate::table::Records;
use crate::units::VcMask;

impl Suitor {
    /// The credits that a VC must have to be granted to it.
    #[inline(always)]
    pub fn credits_needed(&self, buffers: &Buffers) -> u32 {
        let is_atomic = self.is_atomic & !buffers.ports.links[self.link].ejects();
        buffers.settings.credits_needed(self.flits, is_atomic)
    }

    /// The VCs that could be granted to it now.
    #[inline(always)]
    pub fn open_vcs(&self, buffers: &Buffers) -> VcMask {
        buffers.with_credits(self.link, self.offered_vcs(buffers), self.credits_needed(buffers))
    }

    /// Whether any is open, found without asking every VC for its credits.
    #[inline(always)]
    pub fn has_open_vc(&self, buffers: &Buffers) -> bool {
        let credits = self.credits_needed(buffers);
        let has_room = |vc| buffers.counts[buffers.lane_of(self.link, vc).lane].credits >= credits;
        self.offered_vcs(buffers).iter().any(has_room)
    }

    #[inline(always)]
    fn offered_vcs(&self, buffers: &Buffers) -> VcMask {
        match buffers.has_finite_queues() && buffers.ports.links[self.link].ejects() {
            true => self.admitting_vc(buffers),
            false => self.free_vcs(buffers),
        }
    }

    /// As [`open_vcs`](Self::open_vcs), where no grant depends on credits or on a node's queue.
    #[inline(always)]
    pub fn free_vcs(&self, buffers: &Buffers) -> VcMask {
        buffers.ports.links[self.link].free & self.vcs
    }

    /// A finite receive queue offers one VC at a time, so that it never gains two packets for one
    /// place.
    #[inline(never)]
    fn admitting_vc(&self, buffers: &Buffers) -> VcMask {
        let node = buffers.ports.links[self.link].target;
        let free = buffers.ports.links[self.link].free & buffers.settings.classes.own(self.class);
        match buffers.receive_places[buffers.endpoints.queue_of(node, self.class)] {
            places if places == 0 || free.is_empty() => VcMask::EMPTY,
            _ => VcMask::only(free.first()),
        }
    }

    /// The open VC of the highest [`input_priority`](Self::input_priority), where each link has `vcs`.
    /// If none is open, it is some VC of the link.
    #[inline(always)]
    pub fn pick_vc(&self, open: VcMask, lanes: &Records<Lane>, vcs: u32) -> u32 {
        pick_from(lanes[self.at.lane].next_output.wrapping_sub(self.link * vcs), open, vcs)
    }

    /// How far the arbiter of this input lane must turn to reach one of some `open` VCs.
    #[inline(always)]
    pub fn turn(&self, open: VcMask, buffers: &Buffers) -> u32 {
        let (lanes, vcs) = (&*buffers.lanes, buffers.settings.vcs);
        let lane = self.link * vcs + self.pick_vc(open, lanes, vcs);
        lane.wrapping_sub(lanes[self.at.lane].next_output)
    }

    /// An output lane's priority at the arbiter of this input lane.
    #[inline(always)]
    pub fn input_priority(&self, lane: LaneId, lanes: &Records<Lane>) -> u32 {
        priority_after(lane + 1, lanes[self.at.lane].next_output)
    }

    /// This input lane's priority at the arbiter of an output lane.
    #[inline(always)]
    pub fn output_priority(&self, lane: LaneId, last_holders: &Records<u32>) -> u32 {
        priority_after(self.seat.word(), last_holders[lane])
    }
}

/// The first open VC from `start` on, or from 0 if a link of so many `vcs` has no such VC.
#[inline(always)]
pub(super) fn pick_from(start: u32, open: VcMask, vcs: u32) -> u32 {
    open.first_from(select_unpredictable(start < vcs, start, 0))
}
