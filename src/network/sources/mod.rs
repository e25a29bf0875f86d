//! The sending side of the nodes: a queue per node and class, each sending one packet at a time.

mod sending;
mod starting;

pub(super) use sending::Sending;

use super::NetworkSpec;
use crate::link::medium::Medium;
use crate::link::wires::Wires;
use crate::random::Seed;
use crate::router::buffers::Buffers;
use crate::router::endpoints::Endpoints;
use crate::router::hops::{HopId, NO_HOP};
use crate::router::offer::{Offer, Role};
use crate::router::packets::PacketId;
use crate::table::{Records, Table};
use crate::topology::region::Region;
use crate::units::{LinkId, NodeId, VcMask};

/// The records of a network of up to this many nodes stay near enough in the cache.
pub(super) const CACHED_NODES: u32 = 1024;

/// The first hops of one node and class's packets that have not begun to leave.
#[derive(Debug, Clone)]
struct Queue {
    first: HopId,
    last: HopId,
    /// Packets started so far, wrapping. It picks each packet's random route.
    started: u32,
    next_vc: u8,
    /// Whether a packet of this queue is waiting for a VC or being sent.
    is_busy: bool,
    /// In an endpoint's first queue: the class that last sent a flit.
    last_class: u8,
}

/// A packet whose tail has left its node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Departure {
    pub packet: PacketId,
    pub endpoint: u32,
}

pub(super) struct Sources {
    seed: Seed,
    first_injection_link: LinkId,
    queues: Table<Queue>,
    are_cached: bool,
    /// Whether a flit may have to wait for another class, or for a slow link.
    shares_links: bool,
    /// Whether a head leaves in the cycle in which it gets its VC, and its router hears of it then.
    announces_at_start: bool,
    /// The first packets of their queues, which wait for a VC.
    pub starting: Vec<HopId>,
    pub sending: Vec<Sending>,
    /// A bus for each physical network, or none.
    media: Vec<Medium>,
    wanting: Vec<NodeId>,
    noteworthy: Vec<u32>,
    announcing: Vec<HopId>,
    /// Those of this cycle.
    pub departed: Vec<Departure>,
}

impl Sources {
    pub fn new(
        spec: &NetworkSpec,
        region: &Region,
        endpoints: &Endpoints,
        wires: &Wires,
        seed: u64,
    ) -> Self {
        let medium = |bus| Medium::new(bus, spec.topology.nodes(), Seed::new(seed, "bus"));
        let shares_links = spec.router.classes.count > spec.physical_networks() || wires.is_paced();
        let queue = Queue {
            first: NO_HOP,
            last: NO_HOP,
            started: 0,
            next_vc: 0,
            is_busy: false,
            last_class: u8::MAX,
        };
        Self {
            seed: Seed::new(seed, "routes"),
            first_injection_link: region.first_injection_link(),
            queues: Table(vec![queue; endpoints.queues()]),
            are_cached: spec.topology.nodes() <= CACHED_NODES,
            shares_links,
            announces_at_start: !(shares_links || spec.router.announces_tails()),
            starting: Vec::new(),
            sending: Vec::new(),
            media: spec.link.bus.map_or(Vec::new(), |bus| {
                (0..spec.physical_networks()).map(|_| medium(bus)).collect()
            }),
            wanting: Vec::new(),
            noteworthy: Vec::new(),
            announcing: Vec::new(),
            departed: Vec::new(),
        }
    }

    /// Whether no packet is waiting to start.
    #[inline(always)]
    pub fn is_at_rest<const SINGLE: bool>(&self) -> bool {
        self.starting.is_empty() && (SINGLE || self.media.is_empty())
    }

    /// The link, VCs and credits that a packet needs to start.
    #[inline(always)]
    pub fn needs(
        &self,
        &Offer { source, class, flits, .. }: &Offer,
        buffers: &Buffers,
    ) -> (LinkId, VcMask, u32) {
        let link = self.first_injection_link + buffers.endpoints.of(source, class);
        (link, buffers.settings.classes.own(class), buffers.settings.credits_to_start(flits))
    }

    /// Moves on the queues of the packets that have `departed`.
    #[inline(always)]
    pub fn move_on<const SINGLE: bool>(&mut self, buffers: &mut Buffers) {
        let queues = &mut *self.queues;
        for &Departure { packet, endpoint } in &self.departed {
            let offer = &buffers.packets[packet].offer;
            let queue = &mut queues[queue_at::<SINGLE>(&buffers.endpoints, endpoint, offer)];
            queue.is_busy = queue.first != NO_HOP;
            if queue.is_busy {
                self.starting.push(queue.first);
                queue.first = std::mem::replace(&mut buffers.hops[queue.first].next, NO_HOP);
            }
            if !SINGLE && buffers.has_finite_queues() && offer.role == Role::Reply {
                buffers.free_receive_place(offer.source, 0);
            }
        }
    }

    /// The packets behind the one that a node's queue is sending or starting.
    pub fn queued(
        &self,
        node: NodeId,
        class: u8,
        buffers: &Buffers,
    ) -> impl Iterator<Item = HopId> {
        let some = |id| (id != NO_HOP).then_some(id);
        let first = self.queues[buffers.endpoints.queue_of(node, class)].first;
        std::iter::successors(some(first), move |&id| some(buffers.hops[id].next))
    }
}

/// A packet's queue at its source's `endpoint`. Single flits have one class.
#[inline(always)]
fn queue_at<const SINGLE: bool>(endpoints: &Endpoints, endpoint: u32, offer: &Offer) -> u32 {
    if SINGLE { endpoint } else { endpoints.queue_at(endpoint, offer.class) }
}

/// That endpoint, and the queue among `all`.
#[inline(always)]
fn queue_of<'a, const SINGLE: bool>(
    endpoints: &Endpoints,
    offer: &Offer,
    all: &'a mut Records<Queue>,
) -> (u32, &'a mut Queue) {
    let endpoint = endpoints.of(offer.source, if SINGLE { 0 } else { offer.class });
    (endpoint, &mut all[queue_at::<SINGLE>(endpoints, endpoint, offer)])
}
