//! The sending side of the nodes: a queue per node, class and sender, each sending one packet at a time.

mod queue;
mod sending;
mod starting;

use std::sync::Arc;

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
use crate::routing::Routing;
use crate::table::Table;
use crate::topology::region::Region;
use crate::units::{LinkId, NodeId, VcMask};
use queue::{Layout, Queue};

/// The records of a network of up to this many nodes stay near enough in the cache.
pub(super) const CACHED_NODES: u32 = 1024;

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
    layout: Layout,
    restarts_vcs: bool,
    /// The routing, if it says by which VCs packets enter.
    entry: Option<Arc<dyn Routing>>,
    are_cached: bool,
    /// Whether a flit may have to wait for another queue, or for a slow link.
    pub shares_links: bool,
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
        let senders = spec.endpoint.senders;
        let shares_links =
            spec.router.classes.count * senders > spec.physical_networks() || wires.is_paced();
        Self {
            seed: Seed::new(seed, "routes"),
            first_injection_link: region.first_injection_link(),
            queues: Table(vec![Queue::EMPTY; endpoints.queues() * senders as usize]),
            layout: Layout { senders },
            restarts_vcs: spec.endpoint.restarts_vcs,
            entry: spec.routing.entry_vcs(0).map(|_| Arc::clone(&spec.routing)),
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
        offer @ &Offer { source, class, flits, .. }: &Offer,
        buffers: &Buffers,
    ) -> (LinkId, VcMask, u32) {
        let link = self.first_injection_link + buffers.endpoints.of(source, class);
        let vcs = self.queue_of(offer, buffers).entry_vcs(
            offer,
            buffers.settings.classes,
            self.entry.as_deref(),
        );
        (link, vcs, buffers.settings.credits_to_start(flits))
    }

    fn queue_of(&self, offer: &Offer, buffers: &Buffers) -> &Queue {
        let (first_queue, turn) = self.layout.turn(&buffers.endpoints, offer);
        &self.queues[first_queue + turn]
    }

    /// Moves on the queues of the packets that have `departed`.
    #[inline(always)]
    pub fn move_on<const SINGLE: bool>(&mut self, buffers: &mut Buffers) {
        let queues = &mut *self.queues;
        for &Departure { packet, endpoint } in &self.departed {
            let offer = &buffers.packets[packet].offer;
            let queue =
                &mut queues[self.layout.queue_at::<SINGLE>(&buffers.endpoints, endpoint, offer)];
            queue.is_busy = queue.first != NO_HOP;
            if queue.is_busy {
                self.starting.push(queue.first);
                queue.first = std::mem::replace(&mut buffers.hops[queue.first].next, NO_HOP);
            }
            if !SINGLE && self.restarts_vcs {
                for class in (0..buffers.endpoints.classes as u8).filter(|&it| it != offer.class) {
                    let other = Offer { class, ..*offer };
                    self.layout.queue_of::<false>(&buffers.endpoints, &other, queues).1.next_vc =
                        Queue::RESTARTS;
                }
            }
            if !SINGLE && buffers.has_finite_queues() && offer.role == Role::Reply {
                buffers.free_receive_place(offer.source, 0);
            }
        }
    }

    /// The packets behind the `front` one of a queue, which is being sent or started.
    pub fn queued(&self, front: HopId, buffers: &Buffers) -> impl Iterator<Item = HopId> {
        let some = |id| (id != NO_HOP).then_some(id);
        let first = self.queue_of(buffers.offer(front), buffers).first;
        std::iter::successors(some(first), move |&id| some(buffers.hops[id].next))
    }
}
