//! The packets in one region, as far as only their two ends need them.

use super::offer::Offer;
use crate::table::{Records, Spot, Table, pop_many};
use crate::units::Cycle;

pub(crate) type PacketId = Spot;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Packet {
    pub offer: Offer,
    /// When it left its source queue, once it has.
    pub injected: Cycle,
}

/// Freed places are used again, so that a steady run allocates nothing.
#[derive(Debug)]
pub(crate) struct Packets {
    pub records: Table<Packet>,
    /// Each still holds what its last packet left there.
    pub vacant: Vec<PacketId>,
}

impl Packets {
    /// Most `nodes` have been offered a packet at any time.
    pub fn new(nodes: usize) -> Self {
        Self { records: Table(Vec::with_capacity(nodes)), vacant: Vec::new() }
    }

    /// So many new packets, and the table in which to fill them in.
    #[inline(always)]
    pub fn create(&mut self, count: usize) -> (&[PacketId], &mut Records<Packet>) {
        if self.vacant.len() < count {
            self.grow(count);
        }
        (pop_many(&mut self.vacant, count), &mut self.records)
    }

    #[cold]
    fn grow(&mut self, vacant: usize) {
        // An idle network has just over one for each node, and should not pay for twice that.
        let records = &mut self.records.0;
        if records.len() + vacant > records.capacity() {
            records.reserve_exact(vacant + records.len() / 8);
        }
        self.records.grow(&mut self.vacant, vacant);
    }
}

impl std::ops::Index<PacketId> for Packets {
    type Output = Packet;
    #[inline(always)]
    fn index(&self, id: PacketId) -> &Packet {
        &self.records[id]
    }
}

impl std::ops::IndexMut<PacketId> for Packets {
    #[inline(always)]
    fn index_mut(&mut self, id: PacketId) -> &mut Packet {
        &mut self.records[id]
    }
}
