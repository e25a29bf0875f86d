//! A lane's records.

use crate::link::lane::LaneId;
use crate::table::Spot;

/// A link's VCs are read so many at a time, so some tables need as many more records at their ends.
pub(super) const VECTOR_VCS: u32 = 8;

/// The part of a lane that every flit touches.
#[derive(Debug, Clone)]
pub(crate) struct Counts {
    /// Free slots, as the sender knows them.
    pub credits: u32,
    /// Flits that have reached the buffer, wrapping.
    pub arrived_flits: u32,
}

impl Counts {
    #[inline(always)]
    pub fn count_arrival(&mut self) {
        self.arrived_flits = self.arrived_flits.wrapping_add(1);
    }
}

/// One VC of one link: an output VC of one router and an input VC of the next.
#[derive(Debug, Clone)]
pub(crate) struct Lane {
    /// The last hop of the queue. The first is known to the stage that it is in.
    pub last: Spot,
    /// VC allocation's pointer as an input: the lane after the last that it was granted.
    pub next_output: LaneId,
}
