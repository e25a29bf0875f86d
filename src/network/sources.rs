//! The sending side of the nodes: a queue per node and class, each sending one packet at a time.

use std::hint::select_unpredictable;
use std::sync::Arc;

use smallvec::SmallVec;

use super::offers::Offers;
use super::{Events, NetworkSpec};
use crate::link::lane::LaneRef;
use crate::link::medium::Medium;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::random::Seed;
use crate::router::arbiter::{Arbiters, Bid, Seat, priority_after};
use crate::router::buffers::Buffers;
use crate::router::offer::{Offer, Role};
use crate::router::packets::{Handle, NO_PACKET};
use crate::routing::Routing;
use crate::table::{Picker, Table, retain};
use crate::topology::region::Region;
use crate::units::{Cycle, LinkId, NodeId, VcMask};

/// The packets of one node and class that have not begun to leave.
#[derive(Debug, Clone)]
struct Queue {
    first: Handle,
    last: Handle,
    /// Packets started so far, wrapping. It picks each packet's random route.
    started: u32,
    next_vc: u8,
    /// Whether a packet of this queue is waiting for a VC or being sent.
    is_busy: bool,
    /// In a node's first queue: the class that last sent a flit.
    last_class: u8,
}

/// A packet that has a VC of its injection link.
#[derive(Debug, Clone, Copy)]
#[repr(align(16))]
pub(super) struct Sending {
    pub to: LaneRef,
    pub packet: Handle,
    queue: u32,
    /// Flits until the router should hear of the packet or, once it has, until the tail is sent.
    flits_to_go: u32,
    /// The rest of the packet, until the router has heard of it.
    flits_after_announcing: u32,
    is_announced: bool,
    /// 1, or 0 while its link is busy or another class has its turn.
    allowed_flits: u32,
}

impl Sending {
    /// The flits that have yet to be sent.
    pub fn flits_left(&self) -> u32 {
        self.flits_to_go + self.flits_after_announcing
    }
}

pub(super) struct Sources {
    routing: Arc<dyn Routing>,
    seed: Seed,
    first_injection_link: LinkId,
    queues: Table<Queue>,
    /// Whether a flit may have to wait for another class, or for a slow link.
    shares_links: bool,
    /// Whether a head leaves in the cycle in which it gets its VC, and its router hears of it then.
    announces_at_start: bool,
    /// The first packets of their queues, which wait for a VC.
    pub starting: Vec<Handle>,
    pub sending: Vec<Sending>,
    medium: Option<Medium>,
    wanting: Vec<NodeId>,
    noteworthy: Vec<u32>,
    announcing: Vec<Handle>,
}

impl Sources {
    pub fn new(spec: &NetworkSpec, region: &Region, wires: &Wires, seed: u64) -> Self {
        let nodes = region.nodes.len();
        let shares_links = spec.router.classes.count > spec.physical_networks() || wires.is_paced();
        let queue = Queue {
            first: NO_PACKET,
            last: NO_PACKET,
            started: 0,
            next_vc: 0,
            is_busy: false,
            last_class: u8::MAX,
        };
        Self {
            routing: Arc::clone(&spec.routing),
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
        }
    }

    /// Takes in the packets that are due.
    #[inline(never)]
    pub fn admit(&mut self, now: Cycle, offers: &mut Offers, buffers: &mut Buffers) {
        offers.take(now, |offer| self.enqueue(now, offer, buffers));
    }

    /// Puts a packet into its queue, or starts it at once.
    #[inline(always)]
    fn enqueue(&mut self, now: Cycle, offer: &Offer, buffers: &mut Buffers) {
        let handle = buffers.packets.create(offer);
        let queue = &mut self.queues[buffers.queue_of(offer.source, offer.class)];
        if std::mem::replace(&mut queue.is_busy, true) {
            match queue.first {
                NO_PACKET => queue.first = handle,
                _ => buffers.packets[queue.last].next = handle,
            }
            queue.last = handle;
        } else if self.medium.is_none()
            && let Some(to) = self.open_lane(offer, buffers)
        {
            self.start_packet(now, (handle, offer), to, buffers);
        } else {
            self.starting.push(handle);
        }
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

    /// The lane on which a packet can start: round-robin among those with enough credits.
    #[inline(always)]
    fn open_lane(&self, offer: &Offer, buffers: &Buffers) -> Option<LaneRef> {
        let Offer { source, class, .. } = *offer;
        let next_vc = self.queues[buffers.queue_of(source, class)].next_vc.into();
        if !buffers.counts_room && buffers.settings.classes.count == 1 {
            let vc = select_unpredictable(next_vc < buffers.settings.vcs, next_vc, 0);
            let next = buffers.lane_of(self.first_injection_link + buffers.own_node(source), vc);
            if buffers.counts[next.lane].credits > 0 {
                return Some(next);
            }
        }
        self.search_lanes(offer, next_vc, buffers)
    }

    #[inline(never)]
    fn search_lanes(&self, offer: &Offer, next_vc: u32, buffers: &Buffers) -> Option<LaneRef> {
        let (link, mut vcs, credits) = self.needs(offer, buffers);
        while !vcs.is_empty() {
            let vc = vcs.first_from(next_vc);
            if buffers.counts[buffers.lane_of(link, vc).lane].credits >= credits {
                return Some(buffers.lane_of(link, vc));
            }
            vcs.0 ^= 1 << vc;
        }
        None
    }

    /// Starts each first packet for which a VC is open.
    #[inline(always)]
    pub fn start(&mut self, now: Cycle, buffers: &mut Buffers) {
        if self.medium.is_some() {
            self.start_on_bus(now, buffers);
        } else if !self.starting.is_empty() {
            self.start_on_links(now, buffers);
        }
    }

    #[inline(never)]
    fn start_on_links(&mut self, now: Cycle, buffers: &mut Buffers) {
        let mut starting = std::mem::take(&mut self.starting);
        retain(&mut starting, |handle| {
            let offer = *buffers.packets.offer(handle);
            let open = self.open_lane(&offer, buffers);
            open.map(|to| self.start_packet(now, (handle, &offer), to, buffers)).is_none()
        });
        self.starting = starting;
    }

    /// The node that gets the bus starts the packet of its highest class, so replies go first.
    #[inline(never)]
    fn start_on_bus(&mut self, now: Cycle, buffers: &mut Buffers) {
        let mut wanting = std::mem::take(&mut self.wanting);
        let offer_of = |handle| *buffers.packets.offer(handle);
        let is_open = |handle: &Handle| {
            self.sending.is_empty() && self.open_lane(&offer_of(*handle), buffers).is_some()
        };
        let open: SmallVec<[Handle; 32]> = self.starting.iter().copied().filter(is_open).collect();
        wanting.clear();
        wanting.extend(open.iter().map(|&handle| offer_of(handle).source));
        wanting.sort_unstable();
        wanting.dedup();
        let sender = self.medium.as_mut().and_then(|medium| medium.grant(now, &wanting));
        self.wanting = wanting;
        let own = open.into_iter().filter(|&handle| Some(offer_of(handle).source) == sender);
        if let Some(handle) = own.max_by_key(|&handle| offer_of(handle).class)
            && let offer = offer_of(handle)
            && let Some(to) = self.open_lane(&offer, buffers)
        {
            self.starting.retain(|&other| other != handle);
            self.start_packet(now, (handle, &offer), to, buffers);
        }
    }

    /// Gives a packet a VC and the start of its route.
    #[inline(always)]
    fn start_packet(
        &mut self,
        now: Cycle,
        (handle, offer): (Handle, &Offer),
        to: LaneRef,
        buffers: &mut Buffers,
    ) {
        let (Offer { source, destination, class, .. }, vc) = (*offer, buffers.vc_of(to));
        let own_queue = buffers.queue_of(source, class);
        let queue = &mut self.queues[own_queue];
        let queue_id = source * buffers.settings.classes.count + u32::from(class);
        let chance = (self.seed, u64::from(queue_id) << 32 | u64::from(queue.started));
        (queue.next_vc, queue.started) = (vc as u8 + 1, queue.started.wrapping_add(1));
        buffers.packets.label_mut(handle).injected = now;
        let packet = &mut buffers.packets[handle];
        (packet.suitor.at, packet.suitor.seat) = (to, Seat::new(0, vc));
        let (state, header_flits) = self.routing.draw_start(source, destination, chance);
        let flits = packet.suitor.flits + header_flits;
        (packet.state, packet.suitor.flits) = (state, flits);
        buffers.note_length(flits);
        let mut sending = Sending {
            to,
            packet: handle,
            queue: own_queue,
            flits_to_go: flits,
            flits_after_announcing: 0,
            is_announced: self.announces_at_start,
            allowed_flits: 1,
        };
        if self.announces_at_start {
            self.announcing.push(handle);
        } else {
            sending.flits_to_go = if buffers.settings.announces_tails() { flits } else { 1 };
            sending.flits_after_announcing = flits - sending.flits_to_go;
        }
        self.sending.push(sending);
    }

    /// Sends one flit from each node that has a flit and a credit. Returns whether the sources may
    /// act in the next cycle without anything falling due.
    #[inline(always)]
    pub fn send(
        &mut self,
        now: Cycle,
        buffers: &mut Buffers,
        arbiters: &mut Arbiters,
        wires: &mut Wires,
        events: &mut Events,
    ) -> bool {
        let any_sent =
            !self.sending.is_empty() && self.send_flits(now, buffers, arbiters, wires, events);
        any_sent || self.medium.is_some() && !self.starting.is_empty()
    }

    #[inline(never)]
    fn send_flits(
        &mut self,
        now: Cycle,
        buffers: &mut Buffers,
        arbiters: &mut Arbiters,
        wires: &mut Wires,
        events: &mut Events,
    ) -> bool {
        if self.shares_links {
            self.share_links(now, buffers, arbiters, wires);
        }
        let counts = &mut *buffers.counts;
        let any_sent = wires.inject(now, |sent| {
            Picker::fill([sent, &mut self.noteworthy], self.sending.len(), |[sent, noteworthy]| {
                for (index, sending) in (0..).zip(&mut self.sending) {
                    let (lane, credits) = (sending.to.lane, counts[sending.to.lane].credits);
                    let flits = sending.allowed_flits.min(credits);
                    let flits_to_go = sending.flits_to_go - flits;
                    (counts[lane].credits, sending.flits_to_go) = (credits - flits, flits_to_go);
                    sent.keep_if(flits & 1 == 1, lane);
                    noteworthy.keep_if(flits_to_go == 0, index);
                }
            })
        });
        // From the highest index down, so that removing one leaves the others in place.
        while let Some(index) = self.noteworthy.pop() {
            let sending = &mut self.sending[index as usize];
            let Sending { to, packet, queue, .. } = *sending;
            if !std::mem::replace(&mut sending.is_announced, true) {
                sending.flits_to_go = std::mem::take(&mut sending.flits_after_announcing);
                self.announcing.push(packet);
            }
            if sending.flits_to_go == 0 {
                self.sending.swap_remove(index as usize);
                buffers.demand.complete(to.link);
                self.finish(packet, queue, buffers, events);
                if let Some(medium) = &mut self.medium {
                    medium.release(now + wires.period_cycles(to.lane, LinkKind::Injection));
                }
            }
        }
        if !self.announcing.is_empty() {
            buffers.enter_from(wires, &self.announcing, now + 1, LinkKind::Injection);
            self.announcing.clear();
        }
        any_sent
    }

    /// A node's classes take turns on its injection link, flit by flit, whenever that is idle.
    #[inline(never)]
    fn share_links(
        &mut self,
        now: Cycle,
        buffers: &Buffers,
        arbiters: &mut Arbiters,
        wires: &Wires,
    ) {
        let wins = arbiters.decide(self.sending.iter_mut().enumerate().map(|(index, sending)| {
            sending.allowed_flits = 0;
            let Offer { source, class, .. } = *buffers.packets.offer(sending.packet);
            let last_class = self.queues[buffers.queue_of(source, 0)].last_class;
            let bid = Bid::new(
                sending.to.link,
                priority_after(class.into(), last_class.into()),
                index as u32,
            );
            bid.only_if(buffers.counts[sending.to.lane].credits > 0)
                .only_if(wires.is_idle(now, sending.to.link))
        }));
        for win in wins.map(|win| win) {
            let sending = &mut self.sending[win.bidder as usize];
            sending.allowed_flits = 1;
            let Offer { source, class, .. } = *buffers.packets.offer(sending.packet);
            self.queues[buffers.queue_of(source, 0)].last_class = class;
        }
    }

    /// Moves a queue on after its packet's tail has left.
    #[inline]
    fn finish(&mut self, handle: Handle, queue: u32, buffers: &mut Buffers, events: &mut Events) {
        events.departures.extend_from_slice(std::slice::from_ref(buffers.packets.offer(handle)));
        if buffers.has_finite_queues()
            && let Offer { source, role: Role::Reply, .. } = *buffers.packets.offer(handle)
        {
            buffers.free_receive_place(source, 0);
        }
        let queue = &mut self.queues[queue];
        queue.is_busy = queue.first != NO_PACKET;
        if queue.is_busy {
            self.starting.push(queue.first);
            queue.first = std::mem::replace(&mut buffers.packets[queue.first].next, NO_PACKET);
        }
    }

    /// The links on which a router has heard of a packet whose tail has not been sent.
    pub fn unfinished_links(&self) -> impl Iterator<Item = LinkId> {
        self.sending.iter().filter(|it| it.is_announced).map(|it| it.to.link)
    }

    /// The packets behind the one that a node's queue is sending or starting.
    pub fn queued(
        &self,
        node: NodeId,
        class: u8,
        buffers: &Buffers,
    ) -> impl Iterator<Item = Handle> {
        let some = |handle| (handle != NO_PACKET).then_some(handle);
        let first = self.queues[buffers.queue_of(node, class)].first;
        std::iter::successors(some(first), move |&handle| some(buffers.packets[handle].next))
    }
}
