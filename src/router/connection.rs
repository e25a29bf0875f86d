//! A packet's hold on an output VC, from the grant until its tail has crossed the switch.

use super::arbiter::Seat;
use super::buffers::Counts;
use super::packets::Handle;
use crate::link::wires::{LaneId, LaneRef};
use crate::table::Records;
use crate::units::LinkId;

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(crate) struct Connection {
    pub from_lane: LaneId,
    pub from_link: LinkId,
    pub to_link: LinkId,
    /// Its input port and VC, as the output port's arbiter sees it.
    pub at_output: Seat,
    pub to_lane: LaneId,
    /// Its output and its input VC, as the input port's arbiter sees it.
    pub at_input: Seat,
    pub packet: Handle,
    /// The next flit to move, in the input lane's count of flits.
    pub next_flit: u32,
    /// The value of `next_flit` once the next router should hear of the packet.
    pub announcing_flit: u32,
    /// The value of `next_flit` once the tail has moved.
    pub end_flit: u32,
}

impl Connection {
    #[inline(always)]
    pub fn from(&self) -> LaneRef {
        LaneRef { lane: self.from_lane, link: self.from_link }
    }

    #[inline(always)]
    pub fn to(&self) -> LaneRef {
        LaneRef { lane: self.to_lane, link: self.to_link }
    }

    #[inline(always)]
    pub fn has_flit(&self, counts: &Records<Counts>) -> bool {
        counts[self.from_lane].arrived_flits != self.next_flit
    }

    #[inline(always)]
    pub fn has_credit(&self, counts: &Records<Counts>) -> bool {
        counts[self.to_lane].credits > 0
    }

    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.next_flit == self.end_flit
    }
}
