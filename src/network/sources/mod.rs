//! The sending side of the nodes: a queue per node and class, each sending one packet at a time.

mod sending;

use std::hint::select_unpredictable;

use smallvec::SmallVec;

pub(super) use sending::Sending;

use super::NetworkSpec;
use crate::link::lane::LaneRef;
use crate::link::medium::Medium;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::random::Seed;
use crate::router::buffers::Buffers;
use crate::router::hops::{HopId, NO_HOP, Trail};
use crate::router::offer::{Offer, Role};
use crate::router::packets::{Packet, PacketId};
use crate::table::{Picker, Table, hint};
use crate::topology::region::Region;
use crate::units::{Cycle, LinkId, NodeId, VcMask};

/// The records of up to this many nodes stay near enough in the cache.
pub(super) const CACHED_NODES: usize = 1024;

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

impl Queue {
    /// Notes that a packet starts on one of so many `vcs`, and returns how many did before.
    #[inline(always)]
    fn start(&mut self, vc: u32, vcs: u32) -> u32 {
        self.next_vc = select_unpredictable(vc + 1 < vcs, vc + 1, 0) as u8;
        let next = self.started.wrapping_add(1);
        std::mem::replace(&mut self.started, next)
    }
}

pub(super) struct Sources {
    seed: Seed,
    first_injection_link: LinkId,
    queues: Table<Queue>,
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
    /// The packets whose tails have left in this cycle.
    pub departed: Vec<PacketId>,
}

impl Sources {
    pub fn new(spec: &NetworkSpec, region: &Region, wires: &Wires, seed: u64) -> Self {
        let nodes = region.nodes.len();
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

    /// Puts the packets that are `due` into their queues, and starts each first packet for which a VC
    /// is open. A single flit is then sent.
    #[inline(never)]
    pub fn start<const SINGLE: bool>(
        &mut self,
        now: Cycle,
        due: &mut Vec<PacketId>,
        wires: &Wires,
        buffers: &mut Buffers,
    ) {
        if !due.is_empty() {
            self.admit::<SINGLE>(due, buffers);
        }
        if !SINGLE && self.medium.is_some() {
            return self.start_on_bus(now, buffers);
        }
        self.start_on_links::<SINGLE>(now, 0, buffers);
        if SINGLE {
            buffers.expect_single_flits(&mut self.announcing, wires, now + 1, LinkKind::Injection);
        }
    }

    #[inline(always)]
    fn admit<const SINGLE: bool>(&mut self, due: &mut Vec<PacketId>, buffers: &mut Buffers) {
        let (place, queues) = (Place::new::<SINGLE>(buffers), &mut *self.queues);
        let packets = &*buffers.packets.records;
        if queues.0.len() > CACHED_NODES {
            due.iter().for_each(|&packet| hint(&packets[packet]));
            due.iter()
                .for_each(|&packet| hint(&queues[place.queue::<SINGLE>(&packets[packet].offer)]));
        }
        let (new, hops, trails) = buffers.hops.create(due.len());
        let mut starting = Picker::new(&mut self.starting, due.len());
        for (&packet, &id) in due.iter().zip(new) {
            let offer = &packets[packet].offer;
            // A single flit's router is counted as it arrives.
            *trails.of_mut_hop(id) = Trail { packet, routers: (!SINGLE).into() };
            hops[id].flits = offer.flits;
            let queue = &mut queues[place.queue::<SINGLE>(offer)];
            if !std::mem::replace(&mut queue.is_busy, true) {
                starting.push(id);
                continue;
            }
            match queue.first {
                NO_HOP => queue.first = id,
                _ => hops[queue.last].next = id,
            }
            queue.last = id;
        }
        due.clear();
    }

    /// The link, VCs and credits that a packet needs to start.
    #[inline(always)]
    pub fn needs(
        &self,
        &Offer { source, class, flits, .. }: &Offer,
        buffers: &Buffers,
    ) -> (LinkId, VcMask, u32) {
        let link = self.first_injection_link + buffers.own_node(source);
        (
            link,
            buffers.settings.classes.own(class),
            buffers.settings.credits_needed(flits, false).max(1),
        )
    }

    /// The node that gets the bus starts the packet of its highest class, so replies go first.
    #[inline(never)]
    fn start_on_bus(&mut self, now: Cycle, buffers: &mut Buffers) {
        let mut wanting = std::mem::take(&mut self.wanting);
        let is_open = |id: &HopId| {
            let (link, vcs, credits) = self.needs(buffers.offer(*id), buffers);
            self.sending.is_empty() && !buffers.with_credits(link, vcs, credits).is_empty()
        };
        let open: SmallVec<[HopId; 32]> = self.starting.iter().copied().filter(is_open).collect();
        wanting.clear();
        wanting.extend(open.iter().map(|&id| buffers.offer(id).source));
        wanting.sort_unstable();
        wanting.dedup();
        let sender = self.medium.as_mut().and_then(|medium| medium.grant(now, &wanting));
        self.wanting = wanting;
        let own = open.into_iter().filter(|&id| Some(buffers.offer(id).source) == sender);
        if let Some(id) = own.max_by_key(|&id| buffers.offer(id).class) {
            self.starting.retain(|&other| other != id);
            self.starting.push(id);
            self.start_on_links::<false>(now, self.starting.len() - 1, buffers);
        }
    }

    /// Gives those that are starting, from the `first` on, a VC and the start of their routes.
    #[inline(always)]
    fn start_on_links<const SINGLE: bool>(
        &mut self,
        now: Cycle,
        first: usize,
        buffers: &mut Buffers,
    ) {
        let Self { queues, starting, announcing, departed, sending, .. } = self;
        let (place, queues, seed) = (Place::new::<SINGLE>(buffers), &mut **queues, self.seed);
        let Buffers { hops, packets, counts, routes, settings, longest_packet_flits, .. } = buffers;
        let (trails, hops, packets) = (&*hops.trails, &mut *hops.records, &mut *packets.records);
        let (counts, vcs, count) = (&mut **counts, settings.vcs, starting.len() - first);
        let is_announced = SINGLE || self.announces_at_start;
        let single_credits = settings.credits_needed(1, false).max(1);
        let [mut announcing, mut departed] =
            [announcing, departed].map(|list| Picker::new(list, count));
        let mut kept = first;
        for index in first..starting.len() {
            let (id, packet) = (starting[index], trails.of_hop(starting[index]).packet);
            let Packet { offer, injected } = &mut packets[packet];
            let (queue, link) = (
                &mut queues[place.queue::<SINGLE>(offer)],
                self.first_injection_link + place.node(offer),
            );
            let is_plain = SINGLE || place.classes == 1 && !settings.counts_room();
            let credits = if is_plain {
                single_credits
            } else {
                settings.credits_needed(offer.flits, false).max(1)
            };
            let has_room = |vc: u32| counts[link * vcs + vc].credits >= credits;
            let mut vc = u32::from(queue.next_vc);
            if !(is_plain && has_room(vc)) {
                let open = settings.classes.own(offer.class).filter(has_room);
                if open.is_empty() {
                    (starting[kept], kept) = (id, kept + 1);
                    continue;
                }
                vc = open.first_from(vc);
            }
            let started = queue.start(vc, vcs);
            let chance =
                || (seed, u64::from(place.in_topology::<SINGLE>(offer)) << 32 | u64::from(started));
            let (state, header_flits) = routes.draw_start(offer.source, offer.destination, chance);
            let (hop, to) = (&mut hops[id], LaneRef { lane: link * vcs + vc, link });
            hop.send_on(to, vc);
            (hop.state, hop.destination, *injected) = (state, offer.destination, now);
            announcing.keep_if(is_announced, id);
            if SINGLE {
                counts[to.lane].credits -= 1;
                departed.push(packet);
            } else {
                hop.flits += header_flits;
                *longest_packet_flits = hop.flits.max(*longest_packet_flits);
                sending.push(Sending::new((id, hop), is_announced, settings.announces_tails()));
            }
        }
        starting.truncate(kept);
    }

    /// Moves on the queues of the packets that have `departed`.
    #[inline(always)]
    pub fn move_on<const SINGLE: bool>(&mut self, buffers: &mut Buffers) {
        let (place, queues) = (Place::new::<SINGLE>(buffers), &mut *self.queues);
        for &packet in &self.departed {
            let offer = &buffers.packets[packet].offer;
            let queue = &mut queues[place.queue::<SINGLE>(offer)];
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
#[derive(Clone, Copy)]
struct Place {
    first_node: NodeId,
    classes: u32,
}

impl Place {
    #[inline(always)]
    fn new<const SINGLE: bool>(buffers: &Buffers) -> Self {
        Self {
            first_node: buffers.first_node,
            classes: if SINGLE { 1 } else { buffers.settings.classes.count },
        }
    }

    #[inline(always)]
    fn node(self, offer: &Offer) -> u32 {
        offer.source - self.first_node
    }

    #[inline(always)]
    fn queue<const SINGLE: bool>(self, offer: &Offer) -> u32 {
        self.node(offer) * self.classes + if SINGLE { 0 } else { offer.class.into() }
    }

    #[inline(always)]
    fn in_topology<const SINGLE: bool>(self, offer: &Offer) -> u32 {
        offer.source * self.classes + if SINGLE { 0 } else { offer.class.into() }
    }
}
