//! A route stage that is not pipelined: it takes in every head that waits, and then none until they
//! have left.

use super::buffers::Buffers;
use super::clock::Tick;
use super::hops::HopId;
use crate::table::Table;

/// By router, the tick in which the heads of its last batch first ask for a VC.
pub(super) struct RouteBatches(Table<Tick>);

impl RouteBatches {
    /// Absent if the stage is pipelined.
    pub fn new(Buffers { settings, ports, .. }: &Buffers) -> Option<Self> {
        settings.route_in_batches.then(|| Self(Table(vec![0; ports.routers() as usize])))
    }

    /// Of the `heads` that a pipeline would have routed by this tick, puts off those that found the stage
    /// taken.
    #[inline(never)]
    pub fn put_off_latecomers(
        &mut self,
        tick: Tick,
        heads: &mut Vec<HopId>,
        buffers: &mut Buffers,
    ) {
        let stage_ticks = Tick::from(buffers.settings.route_cycles);
        heads.retain(|&id| {
            let end = &mut self.0[buffers.ports.links[buffers.hops[id].from.link].target];
            if tick >= *end + stage_ticks {
                *end = tick;
            } else if tick > *end {
                buffers.asking.push(*end + stage_ticks, id);
            }
            tick == *end
        });
    }
}
