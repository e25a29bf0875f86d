//! A packet's hold on an output VC, from the grant until its tail has crossed the switch.

use super::crosspoint::Crosspoint;
use super::lanes::Counts;
use super::packets::Handle;
use super::ports::Onward;
use crate::link::lane::LaneRef;
use crate::table::Records;

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(crate) struct Connection {
    pub from: LaneRef,
    pub to: LaneRef,
    pub at: Crosspoint,
    pub packet: Handle,
    /// The next flit to move, in the input lane's count of flits.
    pub next_flit: u32,
    /// The value of `next_flit` once the tail has moved.
    pub end_flit: u32,
    /// The output link's, except that the packet is announced only once.
    pub onward: Onward,
    /// The VC of `to`, from when that has been marked as held.
    pub to_vc: u16,
}

impl Connection {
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
    pub fn is_finished(&self) -> bool {
        self.next_flit == self.end_flit
    }
}
