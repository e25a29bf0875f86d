//! The packets in one region. A flit is never an object: buffers count them.

use super::arbiter::Seat;
use super::clock::Tick;
use super::offer::Offer;
use crate::link::lane::LaneRef;
use crate::routing::RouteState;
use crate::table::{Records, Spot, Table, copy};
use crate::units::{Cycle, LinkId, NodeId, VcMask};

/// A packet's place in the store.
pub(crate) type Handle = Spot;
/// The handle of no packet. Its place exists, so that a write to it needs no test.
pub(crate) const NO_PACKET: Handle = Spot(0);

/// A routed head that asks for a VC of one link.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Suitor {
    /// The head's lane or, from its grant on, the next one.
    pub at: LaneRef,
    /// The link that it wants, until its grant.
    pub link: LinkId,
    /// Its input port and VC. The port is 0 until the router has heard of it.
    pub seat: Seat,
    pub vcs: VcMask,
    /// The packet's length on the wire.
    pub flits: u32,
    pub class: u8,
    pub is_atomic: bool,
}

/// What every hop touches, in one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Packet {
    /// Its head, in the last router that has heard of it.
    pub suitor: Suitor,
    pub state: RouteState,
    /// When it can start in the buffer that its head is in.
    pub arrived: Tick,
    /// The packet behind its tail. The tail is in one queue at a time, so one link serves them all.
    pub next: Handle,
    /// How many flits entered its head's lane before it, wrapping.
    pub position: u32,
    /// Routers that have granted it a VC.
    pub routers: u32,
    pub destination: NodeId,
}

impl Packet {
    /// It wants no link, like one that has been delivered or has not yet been routed.
    fn vacant() -> Self {
        Self { suitor: Suitor { link: Suitor::GRANTED, ..Suitor::default() }, ..Self::default() }
    }
}

/// What only its two ends need.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Label {
    pub offer: Offer,
    pub injected: Cycle,
}

/// Freed places are used again, so that a steady run allocates nothing.
#[derive(Debug)]
pub(crate) struct Packets {
    pub records: Table<Packet>,
    labels: Table<Label>,
    free: Vec<Handle>,
}

impl Packets {
    pub fn new() -> Self {
        let (records, labels) = (Table(vec![Packet::vacant()]), Table(vec![Label::default()]));
        Self { records, labels, free: Vec::new() }
    }

    /// A place that still holds what its last packet left there.
    #[inline(always)]
    fn vacancy(&mut self) -> Handle {
        self.free.pop().unwrap_or_else(|| self.grow())
    }

    #[cold]
    fn grow(&mut self) -> Handle {
        let index = self.records.0.len();
        assert!(index < Records::<Packet>::MOST_SPOTS, "there are too many packets at once");
        self.records.0.push(Packet::vacant());
        self.labels.0.push(Label::default());
        Records::<Packet>::spot(index)
    }

    /// A packet at its source. Its other fields are set as it gets to them.
    #[inline(always)]
    pub fn create(&mut self, offer: &Offer) -> Handle {
        let handle = self.vacancy();
        copy(offer, &mut self.label_mut(handle).offer);
        let packet = &mut self.records[handle];
        (packet.suitor.flits, packet.suitor.class) = (offer.flits, offer.class);
        (packet.next, packet.routers, packet.destination) = (NO_PACKET, 0, offer.destination);
        handle
    }

    /// A packet from another region.
    #[inline(always)]
    pub fn insert(&mut self, packet: &Packet, label: &Label) -> Handle {
        let handle = self.vacancy();
        (self.records[handle], *self.label_mut(handle)) = (*packet, *label);
        handle
    }

    /// Removes all of a list's packets, and empties it.
    #[inline(always)]
    pub fn remove_all(&mut self, handles: &mut Vec<Handle>) {
        self.free.append(handles);
    }

    #[inline(always)]
    pub fn label(&self, handle: Handle) -> &Label {
        &self.labels[Records::<Packet>::index_of(handle)]
    }

    #[inline(always)]
    pub fn label_mut(&mut self, handle: Handle) -> &mut Label {
        &mut self.labels[Records::<Packet>::index_of(handle)]
    }

    #[inline(always)]
    pub fn offer(&self, handle: Handle) -> &Offer {
        &self.label(handle).offer
    }
}

impl std::ops::Index<Handle> for Packets {
    type Output = Packet;
    #[inline(always)]
    fn index(&self, handle: Handle) -> &Packet {
        &self.records[handle]
    }
}

impl std::ops::IndexMut<Handle> for Packets {
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle) -> &mut Packet {
        &mut self.records[handle]
    }
}
