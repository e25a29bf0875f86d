//! How a packet gets a VC of its injection link, and the start of its route.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::queue::{Queue, turn_priority};
use super::{Departure, Sending, Sources};
use crate::link::lane::LaneRef;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::random::Seed;
use crate::router::buffers::Buffers;
use crate::router::hops::{Hop, HopId, Trail};
use crate::router::lanes::Counts;
use crate::router::offer::Offer;
use crate::router::packets::{Packet, PacketId};
use crate::router::routes::Starts;
use crate::router::{Arbitration, RouterSettings};
use crate::routing::Routing;
use crate::table::{Picker, Records, hint};
use crate::units::{Cycle, LinkId, VcMask};

/// When packets start, and when single flits are then in their routers, if that is the same for all.
#[derive(Clone, Copy)]
struct Time {
    now: Cycle,
    arrival: Option<Cycle>,
}

/// What starting a packet reads and changes, besides its own records.
struct Launch<'a> {
    now: Cycle,
    seed: Seed,
    first_link: LinkId,
    is_announced: bool,
    /// The credits that any packet needs, if all need the same and may take any VC.
    plain_credits: Option<u32>,
    settings: &'a RouterSettings,
    entry: Option<&'a dyn Routing>,
    counts: &'a mut Records<Counts>,
    longest_packet_flits: &'a mut u32,
    announcing: Picker<'a, HopId>,
    departed: Picker<'a, Departure>,
    sending: &'a mut Vec<Sending>,
}

/// The launch of at most `count` packets. It borrows field by field, and leaves the queues, the hops and
/// the packets to its caller.
macro_rules! launch {
    ($sources:ident, $buffers:ident, $time:ident, $count:expr) => {{
        let announcing = match $time.arrival.filter(|_| SINGLE) {
            Some(due) => $buffers.arriving.on_wheel(due),
            None => &mut $sources.announcing,
        };
        let settings = &$buffers.settings;
        let is_plain = SINGLE
            || settings.classes.count * $sources.layout.senders == 1
                && !settings.counts_room()
                && $sources.entry.is_none();
        Launch {
            now: $time.now,
            seed: $sources.seed,
            first_link: $sources.first_injection_link,
            is_announced: SINGLE || $sources.announces_at_start,
            plain_credits: is_plain.then(|| settings.credits_to_start(1)),
            settings,
            entry: $sources.entry.as_deref(),
            counts: &mut $buffers.counts,
            longest_packet_flits: &mut $buffers.longest_packet_flits,
            announcing: Picker::new(announcing, $count),
            departed: Picker::new(&mut $sources.departed, if SINGLE { $count } else { 0 }),
            sending: &mut $sources.sending,
        }
    }};
}

impl Sources {
    /// Puts the packets that are `due` into their queues, and starts each first packet for which a VC
    /// is open. A single flit is then sent.
    #[inline(always)]
    pub fn start<const SINGLE: bool>(
        &mut self,
        now: Cycle,
        due: &mut Vec<PacketId>,
        wires: &Wires,
        buffers: &mut Buffers,
    ) {
        let is_bus = !SINGLE && !self.media.is_empty();
        let have_rivals = is_bus || !SINGLE && self.layout.shares_vcs();
        let time = Time { now, arrival: wires.common_arrival(now + 1, LinkKind::Injection) };
        if !(SINGLE || have_rivals || self.starting.is_empty()) {
            self.start_waiting::<SINGLE>(time, 0, buffers);
        }
        if !due.is_empty() {
            self.admit::<SINGLE>(time, due, have_rivals, buffers);
        }
        if is_bus {
            (0..self.media.len()).for_each(|network| self.start_on_bus(time, network, buffers));
        } else if have_rivals {
            self.start_in_turns(time, buffers);
        } else if SINGLE && !self.starting.is_empty() {
            self.start_waiting::<SINGLE>(time, 0, buffers);
        }
        if SINGLE && time.arrival.is_none() {
            buffers.expect_single_flits(&mut self.announcing, wires, now + 1);
        }
    }

    /// Queues the packets that are `due`, and starts them unless they `have_rivals`. A single flit tries
    /// only its next VC here, so that the loop calls nothing.
    #[inline(always)]
    fn admit<const SINGLE: bool>(
        &mut self,
        time: Time,
        due: &mut Vec<PacketId>,
        have_rivals: bool,
        buffers: &mut Buffers,
    ) {
        let mut launch = launch!(self, buffers, time, due.len());
        let (queues, packets) = (&mut *self.queues, &mut *buffers.packets.records);
        let (endpoints, layout) = (&buffers.endpoints, self.layout);
        if !self.are_cached {
            due.iter().for_each(|&packet| hint(&packets[packet]));
            due.iter().for_each(|&it| hint(endpoints.nodes.place(packets[it].offer.source)));
            due.iter().for_each(|&it| {
                hint(layout.queue_of::<SINGLE>(endpoints, &packets[it].offer, queues).1)
            });
        }
        let (new, hops, trails) = buffers.hops.create(due.len());
        let mut starting = Picker::new(&mut self.starting, due.len());
        buffers.routes.with_starts(
            #[inline(always)]
            |starts| {
                for (&packet, &id) in due.iter().zip(new) {
                    // A single flit's router is counted as it arrives.
                    *trails.of_mut_hop(id) = Trail { packet, routers: (!SINGLE).into() };
                    let (record, hop) = (&mut packets[packet], &mut hops[id]);
                    hop.flits = record.offer.flits;
                    let (endpoint, queue) =
                        layout.queue_of::<SINGLE>(endpoints, &record.offer, queues);
                    if std::mem::replace(&mut queue.is_busy, true) {
                        queue.push(id, hops);
                    } else if !have_rivals
                        && let Some(vc) = launch.vc(
                            !SINGLE,
                            &record.offer,
                            endpoint,
                            queue,
                            VcMask::all(VcMask::CAPACITY),
                        )
                    {
                        launch.start::<SINGLE>(
                            (id, hop),
                            (packet, record),
                            (endpoint, queue, vc),
                            starts,
                        );
                    } else {
                        starting.push(id);
                    }
                }
            },
        );
        due.clear();
    }

    /// Tries again for those that are starting, from the `first` on.
    #[inline(never)]
    fn start_waiting<const SINGLE: bool>(
        &mut self,
        time: Time,
        first: usize,
        buffers: &mut Buffers,
    ) {
        let mut launch = launch!(self, buffers, time, self.starting.len());
        let (queues, packets) = (&mut *self.queues, &mut *buffers.packets.records);
        let (hops, trails) = (&mut *buffers.hops.records, &*buffers.hops.trails);
        let (starting, mut kept) = (&mut self.starting[..], first);
        let starts = buffers.routes.starts();
        for index in first..starting.len() {
            let (id, packet) = (starting[index], trails.of_hop(starting[index]).packet);
            let (endpoint, queue) =
                self.layout.queue_of::<SINGLE>(&buffers.endpoints, &packets[packet].offer, queues);
            let (record, hop) = (&mut packets[packet], &mut hops[id]);
            let free = &mut buffers.ports.links[launch.first_link + endpoint].free;
            match launch.vc(true, &record.offer, endpoint, queue, *free) {
                Some(vc) => {
                    if !SINGLE && self.layout.shares_vcs() {
                        free.0 ^= VcMask::only(vc).0;
                    }
                    launch.start::<SINGLE>(
                        (id, hop),
                        (packet, record),
                        (endpoint, queue, vc),
                        starts,
                    );
                }
                None => (starting[kept], kept) = (id, kept + 1),
            }
        }
        self.starting.truncate(kept);
    }

    /// A node's senders take VCs in the order of their turns on its link.
    #[inline(never)]
    fn start_in_turns(&mut self, time: Time, buffers: &mut Buffers) {
        self.starting.sort_by_cached_key(|&id| {
            let (first_queue, turn) = self.layout.turn(&buffers.endpoints, buffers.offer(id));
            let age = (buffers.settings.arbitration == Arbitration::OldestFirst)
                .then(|| buffers.offer(id).created);
            (age, Reverse(turn_priority(turn, self.queues[first_queue].last_turn)))
        });
        self.start_waiting::<false>(time, 0, buffers);
    }

    /// The node that gets the bus of one physical `network` starts the packet of its highest class, so
    /// replies go first, and of those the oldest.
    #[inline(never)]
    fn start_on_bus(&mut self, time: Time, network: usize, buffers: &mut Buffers) {
        let is_here =
            |id| buffers.settings.classes.network_of(buffers.offer(id).class) as usize == network;
        let is_idle = !self.sending.iter().any(|it| is_here(it.hop));
        let mut wanting = std::mem::take(&mut self.wanting);
        let is_open = |id: &HopId| {
            let (link, vcs, credits) = self.needs(buffers.offer(*id), buffers);
            is_idle && is_here(*id) && !buffers.with_credits(link, vcs, credits).is_empty()
        };
        let open: SmallVec<[HopId; 32]> = self.starting.iter().copied().filter(is_open).collect();
        wanting.clear();
        wanting.extend(open.iter().map(|&id| buffers.offer(id).source));
        wanting.sort_unstable();
        wanting.dedup();
        let sender = self.media[network].grant(time.now, &wanting);
        self.wanting = wanting;
        let own = open.into_iter().filter(|&id| Some(buffers.offer(id).source) == sender);
        let rank = |it: &Offer| (it.class, Reverse((it.created, it.sender)));
        if let Some(id) = own.max_by_key(|&id| rank(buffers.offer(id))) {
            self.starting.retain(|&other| other != id);
            self.starting.push(id);
            self.start_waiting::<false>(time, self.starting.len() - 1, buffers);
        }
    }
}

impl Launch<'_> {
    /// The `free` VC on which the first packet of a `queue` can start. Unless it `searches`, that is the
    /// next in turn or none.
    #[inline(always)]
    fn vc(
        &self,
        searches: bool,
        offer: &Offer,
        endpoint: u32,
        queue: &Queue,
        free: VcMask,
    ) -> Option<u32> {
        let (link, next) = (self.first_link + endpoint, u32::from(queue.next_vc));
        let credits = || self.counts[link * self.settings.vcs + next].credits;
        if self.plain_credits.is_some_and(|needed| credits() >= needed) {
            return Some(next);
        }
        (searches && (self.settings.vcs > 1 || self.plain_credits.is_none())).then(|| {
            open_vc((link, free), (offer, queue, self.entry), self.settings, self.counts)
        })?
    }

    /// Gives that packet the VC, and the start of its route.
    #[inline(always)]
    fn start<const SINGLE: bool>(
        &mut self,
        (id, hop): (HopId, &mut Hop),
        (packet, Packet { offer, injected }): (PacketId, &mut Packet),
        (endpoint, queue, vc): (u32, &mut Queue, u32),
        starts: Starts<'_>,
    ) {
        let (link, vcs) = (self.first_link + endpoint, self.settings.vcs);
        let (classes, class) = (self.settings.classes, if SINGLE { 0 } else { offer.class });
        let name =
            if SINGLE { offer.source } else { offer.source * classes.count + u32::from(class) };
        let started = queue.start(vc, vcs);
        let seed = || {
            if SINGLE || offer.sender == 0 {
                self.seed
            } else {
                self.seed.child(offer.sender.into())
            }
        };
        let chance = || (seed(), u64::from(name) << 32 | u64::from(started));
        let (state, header_flits) =
            starts.draw(classes.network_of(class), (offer.source, offer.destination), chance);
        let to = LaneRef { lane: link * vcs + vc, link };
        hop.send_on(to, vc);
        (hop.state, hop.destination, *injected) = (state, offer.destination, self.now);
        self.announcing.keep_if(self.is_announced, id);
        if SINGLE {
            self.counts[to.lane].credits -= 1;
            self.departed.push(Departure { packet, endpoint });
        } else {
            hop.flits += header_flits;
            *self.longest_packet_flits = hop.flits.max(*self.longest_packet_flits);
            let must_be_whole = self.settings.announces_tails();
            self.sending.push(Sending::new((id, hop), self.is_announced, must_be_whole));
        }
    }
}

/// The first of a packet's `free` VCs, from its queue's next on, that has room for it to start.
#[inline(never)]
fn open_vc(
    (link, free): (LinkId, VcMask),
    (offer, queue, entry): (&Offer, &Queue, Option<&dyn Routing>),
    settings: &RouterSettings,
    counts: &Records<Counts>,
) -> Option<u32> {
    let credits = settings.credits_to_start(offer.flits);
    let has_room = |vc: u32| counts[link * settings.vcs + vc].credits >= credits;
    let open = (queue.entry_vcs(offer, settings.classes, entry) & free).filter(has_room);
    (!open.is_empty()).then(|| open.first_from(queue.next_vc.into()))
}
