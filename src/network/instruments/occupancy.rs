//! The flits in each buffer over time. A flit counts from the cycle in which it arrives through the
//! one in which it wins the switch.

use super::Reading;
use crate::link::lane::LaneId;
use crate::network::stages::Stages;
use crate::router::buffers::Buffers;
use crate::table::Table;
use crate::units::Cycle;

#[derive(Debug, Clone, Copy, Default)]
struct Buffer {
    flits: u32,
    peak_flits: u32,
    /// The cycles of departures less those of arrivals, wrapping. No cycle then needs a visit.
    balance: u64,
}

/// By input lane.
#[derive(Debug)]
pub(super) struct Occupancy(Table<Buffer>);

impl Buffer {
    /// What the balance gains if all its flits leave just before cycle `now`.
    fn owed(&self, now: Cycle) -> u64 {
        u64::from(self.flits).wrapping_mul(now)
    }
}

impl Occupancy {
    pub fn new(buffers: &Buffers) -> Self {
        Self(Table(vec![Buffer::default(); buffers.lanes.0.len()]))
    }

    pub fn land(&mut self, now: Cycle, lanes: &[LaneId]) {
        for &lane in lanes {
            let buffer = &mut self.0[lane];
            // Nothing leaves a node's lanes, which are never read.
            buffer.flits = buffer.flits.wrapping_add(1);
            buffer.peak_flits = buffer.peak_flits.max(buffer.flits);
            buffer.balance = buffer.balance.wrapping_sub(now);
        }
    }

    pub fn leave(&mut self, now: Cycle, lanes: &[LaneId]) {
        for &lane in lanes {
            let buffer = &mut self.0[lane];
            buffer.flits -= 1;
            buffer.balance = buffer.balance.wrapping_add(now + 1);
        }
    }

    pub fn restart(&mut self, now: Cycle) {
        for buffer in &mut self.0.0 {
            (buffer.peak_flits, buffer.balance) = (buffer.flits, buffer.owed(now).wrapping_neg());
        }
    }

    pub fn read(&self, now: Cycle, stages: &Stages, reading: &mut Reading) {
        let Stages { topology, region, buffers, .. } = stages;
        let vcs = buffers.settings.vcs as usize;
        reading.buffered.resize(topology.link_ids() as usize * vcs, (0, 0));
        let links =
            (0..).zip(self.0.0.chunks(vcs)).filter(|(own, _)| !buffers.ports.links[*own].ejects());
        for (own, lanes) in links {
            let Some(link) = region.received_on(topology, own) else { continue };
            // Separate networks use different VCs, so at most one has anything to add.
            for (total, it) in reading.buffered[link as usize * vcs..].iter_mut().zip(lanes) {
                *total = (total.0 + it.balance.wrapping_add(it.owed(now)), total.1 + it.peak_flits);
            }
        }
    }
}
