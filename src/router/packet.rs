//! The packets in the network. A flit is never an object: buffers count them.

use super::clock::Tick;
use super::suitor::Suitor;
use crate::routing::RouteState;
use crate::table::{Records, Spot, Table};
use crate::units::{Cycle, NodeId};

/// A packet's place in the store.
pub(crate) type Handle = Spot;
/// The handle of no packet. Its place exists, so that a write to it needs no test.
pub(crate) const NO_PACKET: Handle = Spot(0);

/// A packet as a workload offers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Offer {
    /// The workload's own name for it, handed back on delivery.
    pub id: u64,
    /// The cycle from which its latency counts. It may be past or future.
    pub created: Cycle,
    /// The node that sends it.
    pub source: NodeId,
    /// The node that receives it.
    pub destination: NodeId,
    /// Its length, at least 1, without any flits that the routing adds.
    pub flits: u32,
    /// Its message class, below `router.classes`.
    pub class: u8,
    /// Its part in a request and its reply.
    pub role: Role,
}

/// A request keeps its place in the destination's queue until the reply has left. That matters
/// only if the queue is finite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    /// It needs no answer.
    #[default]
    OneWay,
    /// The destination must answer it with one reply. Its class is 0.
    Request,
    /// It answers a request that its source has received.
    Reply,
}

/// What every hop touches comes first.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(crate) struct Packet {
    /// Its head, in the last router that has heard of it.
    pub suitor: Suitor,
    pub state: RouteState,
    /// When it can start in the buffer that its head is in.
    pub arrived: Tick,
    /// The packet behind its tail. The tail is in one queue at a time, so one link serves them all.
    pub next: Handle,
    /// Its length on the wire.
    pub flits: u32,
    /// How many flits entered its head's lane before it, wrapping.
    pub position: u32,
    /// Routers that have granted it a VC.
    pub routers: u32,
    pub offer: Offer,
    pub injected: Cycle,
}

impl Packet {
    #[inline(always)]
    pub fn new(offer: Offer) -> Self {
        Self {
            suitor: Suitor::new(offer.class),
            state: 0,
            arrived: 0,
            next: NO_PACKET,
            flits: offer.flits,
            position: 0,
            routers: 0,
            offer,
            injected: 0,
        }
    }
}

/// A store whose freed places are used again, so that a steady run allocates nothing.
#[derive(Debug)]
pub(crate) struct Slab<T> {
    pub records: Table<T>,
    free: Vec<Handle>,
}

impl<T> Slab<T> {
    /// `nothing` fills the place of [`NO_PACKET`].
    pub fn new(nothing: T, expected: usize) -> Self {
        let mut records = Vec::with_capacity(1 + expected);
        records.push(nothing);
        Self { records: Table(records), free: Vec::new() }
    }

    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Handle {
        if let Some(handle) = self.free.pop() {
            self.records[handle] = record;
            return handle;
        }
        let index = self.records.0.len();
        assert!(index < Records::<T>::MOST_SPOTS, "there are too many packets at once");
        self.records.0.push(record);
        Records::<T>::spot(index)
    }

    #[inline]
    pub fn remove(&mut self, handle: Handle) -> &T {
        self.free.push(handle);
        &self.records[handle]
    }
}

impl<T> std::ops::Index<Handle> for Slab<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, handle: Handle) -> &T {
        &self.records[handle]
    }
}

impl<T> std::ops::IndexMut<Handle> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        &mut self.records[handle]
    }
}
