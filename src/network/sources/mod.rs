//! The sending side of the nodes: a queue per node and class, each sending one packet at a time.

mod sending;
mod starting;

pub(super) use sending::Sending;

use super::NetworkSpec;
use crate::link::medium::Medium;
use crate::link::wires::Wires;
use crate::random::Seed;
use crate::router::buffers::Buffers;
use crate::router::hops::{HopId, NO_HOP};
use crate::router::offer::{Offer, Role};
use crate::router::packets::PacketId;
use crate::table::{Records, Table};
use crate::topology::region::{Members, Region};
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
    /// In a node's first queue: the class that last sent a flit.
    last_class: u8,
}

/// A packet whose tail has left its node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Departure {
    pub packet: PacketId,
    /// By the region's own id.
    pub node: u32,
}

pub(super) struct Sources {
    seed: Seed,
    first_injection_link: LinkId,
    queues: Table<Queue>,
    numbering: Numbering,
    are_cached: bool,
    /// Whether a flit may have to wait for another class, or for a slow link.
    shares_links: bool,
    /// Whether a head leaves in the cycle in which it gets its VC, and its router hears of it then.
    announces_at_start: bool,
    /// The first packets of their queues, which wait for a VC.
    pub starting: Vec<HopId>,
    pub sending: Vec<Sending>,
    medium: Option<Medium>,
    wanting: Vec<NodeId>,
    noteworthy: Vec<u32>,
    announcing: Vec<HopId>,
    /// Those of this cycle.
    pub departed: Vec<Departure>,
}

impl Sources {
    pub fn new(spec: &NetworkSpec, region: &Region, wires: &Wires, seed: u64) -> Self {
        let nodes = region.nodes.count();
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
            queues: Table(vec![queue; nodes * spec.router.classes.count as usize]),
            numbering: Numbering {
                nodes: region.nodes.clone(),
                classes: spec.router.classes.count,
            },
            are_cached: spec.topology.nodes() <= CACHED_NODES,
            shares_links,
            announces_at_start: !(shares_links || spec.router.announces_tails()),
            starting: Vec::new(),
            sending: Vec::new(),
            medium: spec
                .link
                .bus
                .map(|bus| Medium::new(bus, spec.topology.nodes(), Seed::new(seed, "bus"))),
            wanting: Vec::new(),
            noteworthy: Vec::new(),
            announcing: Vec::new(),
            departed: Vec::new(),
        }
    }

    /// Whether no packet is waiting to start.
    #[inline(always)]
    pub fn is_at_rest<const SINGLE: bool>(&self) -> bool {
        self.starting.is_empty() && (SINGLE || self.medium.is_none())
    }

    /// The link, VCs and credits that a packet needs to start.
    #[inline(always)]
    pub fn needs(
        &self,
        &Offer { source, class, flits, .. }: &Offer,
        buffers: &Buffers,
    ) -> (LinkId, VcMask, u32) {
        let link = self.first_injection_link + buffers.own_node(source);
        (link, buffers.settings.classes.own(class), buffers.settings.credits_to_start(flits))
    }

    /// Moves on the queues of the packets that have `departed`.
    #[inline(always)]
    pub fn move_on<const SINGLE: bool>(&mut self, buffers: &mut Buffers) {
        let (numbering, queues) = (&self.numbering, &mut *self.queues);
        for &Departure { packet, node } in &self.departed {
            let offer = &buffers.packets[packet].offer;
            let queue = &mut queues[numbering.at::<SINGLE>(node, offer)];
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
        let first = self.queues[buffers.queue_of(node, class)].first;
        std::iter::successors(some(first), move |&id| some(buffers.hops[id].next))
    }
}

/// How a region numbers its source queues.
struct Numbering {
    nodes: Members,
    classes: u32,
}

impl Numbering {
    /// A packet's queue, given an id of its `node`.
    #[inline(always)]
    fn at<const SINGLE: bool>(&self, node: u32, offer: &Offer) -> u32 {
        if SINGLE { node } else { node * self.classes + u32::from(offer.class) }
    }

    /// The region's own id of a packet's node, and its queue among `all`.
    #[inline(always)]
    fn queue<'a, const SINGLE: bool>(
        &self,
        offer: &Offer,
        all: &'a mut Records<Queue>,
    ) -> (u32, &'a mut Queue) {
        let node = self.nodes.own_id(offer.source);
        (node, &mut all[self.at::<SINGLE>(node, offer)])
    }
}
