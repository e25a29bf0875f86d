//! The VCs that a suitor may have, and which of them it likes best.

use std::hint::select_unpredictable;

use super::arbiter::priority_after;
use super::buffers::Buffers;
use super::packets::Suitor;
use crate::link::lane::{LaneId, LaneRef};
use crate::units::{LinkId, VcMask};

impl Suitor {
    pub const GRANTED: LinkId = LinkId::MAX;

    #[inline(always)]
    pub fn is_granted(&self) -> bool {
        self.link == Self::GRANTED
    }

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

    /// Whether any VC is open, found without a branch, and the link's [backlog](Buffers::backlog_flits).
    #[inline(always)]
    pub fn prospects(&self, buffers: &Buffers) -> (bool, u32) {
        let (first, credits) = (buffers.lane_of(self.link, 0).lane, self.credits_needed(buffers));
        let (mut offered, mut is_open) = (self.offered_vcs(buffers).0, false);
        for lane in first..first + buffers.settings.vcs {
            is_open |= (offered & 1 == 1) & (buffers.counts[lane].credits >= credits);
            offered >>= 1;
        }
        (is_open, buffers.backlog_flits(self.link))
    }

    /// Its [`pick`](Self::pick) among them, found without asking every VC for its credits.
    #[inline(always)]
    pub fn first_open(&self, buffers: &Buffers) -> Option<LaneId> {
        let (mut offered, credits) = (self.offered_vcs(buffers), self.credits_needed(buffers));
        while !offered.is_empty() {
            let lane = self.pick(offered, buffers);
            if buffers.counts[lane].credits >= credits {
                return Some(lane);
            }
            offered.0 ^= 1 << buffers.vc_of(LaneRef { lane, link: self.link });
        }
        None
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
    /// is some lane of the link.
    #[inline(always)]
    pub fn pick(&self, open: VcMask, buffers: &Buffers) -> LaneId {
        let first = buffers.lane_of(self.link, 0).lane;
        self.pick_from(buffers.turns[self.at.lane].next_output.wrapping_sub(first), open, buffers)
    }

    /// The first open lane from VC `start` on, or from VC 0 if the link has no such VC.
    #[inline(always)]
    pub fn pick_from(&self, start: u32, open: VcMask, buffers: &Buffers) -> LaneId {
        let start = select_unpredictable(start < buffers.settings.vcs, start, 0);
        buffers.lane_of(self.link, open.first_from(start)).lane
    }

    /// An output lane's priority at the arbiter of this input lane.
    #[inline(always)]
    pub fn input_priority(&self, lane: LaneId, buffers: &Buffers) -> u32 {
        priority_after(lane + 1, buffers.turns[self.at.lane].next_output)
    }

    /// This input lane's priority at the arbiter of an output lane.
    #[inline(always)]
    pub fn output_priority(&self, lane: LaneId, buffers: &Buffers) -> u32 {
        self.seat.joint_priority_after(buffers.turns[lane].last_holder)
    }
}
