//! A lane's records. Each is one word, which a processor indexes without a product.

use super::arbiter::Seat;
use super::packets::Handle;
use crate::link::lane::LaneId;

/// The part of a lane that every flit touches.
#[derive(Debug, Clone)]
pub(crate) struct Counts {
    /// Free slots, as the sender knows them.
    pub credits: u32,
    /// Flits that have reached the buffer, wrapping.
    pub arrived_flits: u32,
}

/// One VC of one link: an output VC of one router and an input VC of the next.
#[derive(Debug, Clone)]
pub(crate) struct Lane {
    /// Flits of all the packets that have been queued here, wrapping.
    pub queued_flits: u32,
    /// The last packet of the queue. The first is known to the stage that it is in.
    pub last: Handle,
}

/// VC allocation's round-robin pointers at a lane.
#[derive(Debug, Clone)]
pub(crate) struct Turns {
    /// As an input: the lane after the last that it was granted.
    pub next_output: LaneId,
    /// As an output.
    pub last_holder: Seat,
}
