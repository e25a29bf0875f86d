//! VC allocation: input VCs against output VCs.

use super::allocator::{Allocator, End, Request};
use super::arbiter::{Arbiters, Bid, Seat, Wins};
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::{Crosspoint, Way};
use super::diagonals::{Diagonal, diagonals};
use super::lanes::Turns;
use super::packets::{Handle, Packet, Suitor};
use super::ports::Link;
use super::{AllocatorKind, Arbitration, Buffering};
use crate::link::lane::{LaneId, LaneRef};
use crate::table::{Picker, Records, Spot, Table, hint, partition};
use crate::units::VcMask;

/// The tables of up to this many lanes stay near enough in the cache.
const CACHED_LANES: usize = 1 << 13;

/// A packet, and a lane of the link that it wants.
type Pick = (Handle, LaneId);

#[derive(Debug)]
pub(crate) struct VcAllocation {
    /// Whether each input has one suitor, which picks by itself, and outputs go round-robin.
    is_plain: bool,
    diagonals: Table<Diagonal>,
    picks: Vec<Pick>,
    contested: Vec<Pick>,
    /// This cycle's grants.
    pub granted: Vec<Connection>,
    /// With speculation, the suitors that asked in this cycle, granted or not.
    pub hopefuls: Vec<Way>,
}

impl VcAllocation {
    pub fn new(Buffers { settings, ports, .. }: &Buffers) -> Self {
        let is_plain = settings.allocator == AllocatorKind::Separable
            && settings.arbitration == Arbitration::RoundRobin
            && settings.buffering == Buffering::Fifo;
        Self {
            is_plain,
            diagonals: diagonals(settings, ports, [settings.vcs; 2]),
            picks: Vec::new(),
            contested: Vec::new(),
            granted: Vec::new(),
            hopefuls: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn allocate(
        &mut self,
        tick: Tick,
        suitors: &[Handle],
        buffers: &mut Buffers,
        allocator: &mut Allocator,
    ) {
        if buffers.lanes.0.len() > CACHED_LANES {
            hint_records(suitors, buffers, allocator.second.scratch());
        }
        if buffers.settings.speculative {
            self.list_hopefuls(suitors, buffers);
        }
        if !(buffers.counts_room || buffers.has_finite_queues()) {
            return self.allocate_with(tick, suitors, buffers, allocator, |suitor, buffers| {
                let free = suitor.free_vcs(buffers);
                (suitor.pick(free, buffers), !free.is_empty())
            });
        }
        self.allocate_with(tick, suitors, buffers, allocator, |suitor, buffers| {
            let pick = suitor.first_open(buffers);
            (pick.unwrap_or(0), pick.is_some())
        });
        if buffers.has_finite_queues() {
            self.granted.iter().for_each(|connection| buffers.take_receive_place(connection));
        }
    }

    #[inline(never)]
    fn list_hopefuls(&mut self, suitors: &[Handle], buffers: &Buffers) {
        for &packet in suitors {
            let suitor = &buffers.packets[packet].suitor;
            let Suitor { at, link: to_link, seat, .. } = *suitor;
            let way = Way { from_link: at.link, to_link, seat, packet };
            self.hopefuls.extend(suitor.first_open(buffers).map(|_| way));
        }
    }

    /// `pick` gives the lane that a suitor likes best, and whether any is open.
    #[inline(always)]
    fn allocate_with(
        &mut self,
        tick: Tick,
        suitors: &[Handle],
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        pick: impl Fn(&Suitor, &Buffers) -> (LaneId, bool),
    ) {
        if self.is_plain {
            let wins = contest(suitors, buffers, &mut allocator.second, pick);
            let picks = wins.map(|win| (Spot(win.bidder), win.arbiter));
            return grant::<true>(picks, buffers, &mut self.granted);
        }
        let Self { picks, contested, .. } = self;
        sort_out(suitors, buffers, allocator.first.scratch(), [picks, contested], pick);
        if self.diagonals.are_used() {
            self.pick_by_diagonals(tick, buffers);
        }
        if !self.contested.is_empty() {
            self.settle_contests(tick, buffers, allocator);
        }
        grant::<true>(self.picks.iter().copied(), buffers, &mut self.granted);
        self.picks.clear();
    }

    /// A wavefront gives a suitor without a rival the first VC that it comes to.
    #[inline(never)]
    fn pick_by_diagonals(&mut self, tick: Tick, buffers: &Buffers) {
        for (packet, lane) in &mut self.picks {
            let suitor = &buffers.packets[*packet].suitor;
            let first = buffers.lane_of(suitor.link, 0).lane;
            let priority = wavefront(&mut self.diagonals, tick, suitor, buffers)(first);
            *lane = suitor.pick_from(priority + 1, suitor.open_vcs(buffers), buffers);
        }
    }

    /// Adds the winners among the `contested` to the `picks`.
    #[inline(never)]
    fn settle_contests(&mut self, tick: Tick, buffers: &mut Buffers, allocator: &mut Allocator) {
        for (asker, pick) in self.contested.drain(..) {
            let suitor = &buffers.packets[asker].suitor;
            let request = |lane, [at_input, at_output]: [u32; 2]| Request {
                input: End { arbiter: suitor.at.lane, priority: at_input },
                output: End { arbiter: lane, priority: at_output },
                asker,
            };
            let by_turns = |lane| {
                request(
                    lane,
                    [suitor.input_priority(lane, buffers), suitor.output_priority(lane, buffers)],
                )
            };
            let open = suitor.open_vcs(buffers);
            let lanes = open.iter().map(|vc| buffers.lane_of(suitor.link, vc).lane);
            Picker::fill(
                [&mut allocator.requests],
                open.len() as usize,
                |[requests]| match buffers.settings.allocator {
                    AllocatorKind::Separable => requests.push(by_turns(pick)),
                    AllocatorKind::Islip => lanes.for_each(|lane| requests.push(by_turns(lane))),
                    AllocatorKind::Wavefront => {
                        let priority = wavefront(&mut self.diagonals, tick, suitor, buffers);
                        lanes
                            .for_each(|lane| requests.push(request(lane, [priority(lane) + 1; 2])));
                    }
                },
            );
        }
        allocator.restart();
        let [first, later] = allocator.allocate(|packet| buffers.packets.offer(packet).created);
        let pick = |request: &Request| (request.asker, request.output.arbiter);
        self.picks.extend(first.iter().map(pick));
        if !later.is_empty() {
            grant::<false>(later.iter().map(pick), buffers, &mut self.granted);
        }
    }
}

/// Sends for what the suitors will need. The loops that use it are too long to wait for many at once.
#[inline(never)]
fn hint_records(suitors: &[Handle], buffers: &Buffers, arbiters: &Records<u64>) {
    let (packets, turns) = (&*buffers.packets.records, &*buffers.turns);
    let (free, links, vcs) = (&*buffers.free, &*buffers.ports.links, buffers.settings.vcs);
    for &Suitor { at, link, .. } in suitors.iter().map(|&packet| &packets[packet].suitor) {
        hint(&turns[at.lane]);
        hint(&turns[link * vcs]);
        hint(&arbiters[link * vcs]);
        hint(&free[link]);
        hint(&links[link]);
    }
}

/// Turns the wavefront of a suitor's router, and gives the suitor's priority for any output lane.
#[inline(always)]
fn wavefront(
    diagonals: &mut Records<Diagonal>,
    tick: Tick,
    suitor: &Suitor,
    buffers: &Buffers,
) -> impl Fn(LaneId) -> u32 + use<> {
    let diagonal = &mut diagonals[buffers.ports.links[suitor.at.link].target];
    diagonal.turn(tick, 1);
    let (diagonal, row) = (*diagonal, suitor.seat.lane(buffers.settings.vcs));
    move |lane| diagonal.priority(tick, row, lane)
}

/// Each suitor picks an open VC, and each VC picks one of its suitors.
#[inline(never)]
fn contest<'a>(
    suitors: &[Handle],
    buffers: &Buffers,
    arbiters: &'a mut Arbiters,
    pick: impl Fn(&Suitor, &Buffers) -> (LaneId, bool),
) -> Wins<'a> {
    arbiters.decide(suitors.iter().map(|&packet| {
        let suitor = &buffers.packets[packet].suitor;
        let (lane, is_open) = pick(suitor, buffers);
        Bid::new(lane, suitor.output_priority(lane, buffers), packet.0).only_if(is_open)
    }))
}

/// Lists the suitors for which a VC is open: those that are alone in wanting their link, and so get
/// what they like best from any allocator, and the rest.
#[inline(never)]
fn sort_out(
    suitors: &[Handle],
    buffers: &Buffers,
    counts: &mut Records<u64>,
    [alone, contested]: [&mut Vec<Pick>; 2],
    pick: impl Fn(&Suitor, &Buffers) -> (LaneId, bool),
) {
    Picker::fill([&mut *alone], suitors.len(), |[open]| {
        for &packet in suitors {
            let suitor = &buffers.packets[packet].suitor;
            let (lane, is_open) = pick(suitor, buffers);
            counts[suitor.link] += u64::from(is_open);
            open.keep_if(is_open, (packet, lane));
        }
    });
    // In a multi-queue buffer a suitor also has rivals in its own lane.
    let lone_count = if buffers.settings.buffering == Buffering::Fifo { 1 } else { u64::MAX };
    let packets = &*buffers.packets.records;
    // A count is forgotten at the first look, so the link's other suitors do not see 1 either.
    partition(alone, contested, |&(packet, _)| {
        std::mem::take(&mut counts[packets[packet].suitor.link]) != lone_count
    });
}

/// Gives each packet its lane, and appends the connections.
#[inline(always)]
fn grant<const MOVES_POINTERS: bool>(
    picks: impl ExactSizeIterator<Item = Pick>,
    Buffers { packets, turns, free, ports, speedup, settings, .. }: &mut Buffers,
    granted: &mut Vec<Connection>,
) {
    let (packets, first) = (&mut *packets.records, granted.len());
    // Each arm is compiled by itself, so that a switch without speed-up pays nothing for it.
    match speedup.is_none() {
        true => connect(picks, packets, &ports.links, granted, Crosspoint::without_speedup),
        false => connect(picks, packets, &ports.links, granted, |way| speedup.crosspoint(way)),
    }
    take_lanes::<MOVES_POINTERS>(&mut granted[first..], packets, turns, free, settings.vcs);
}

/// Appends a connection for each pick.
#[inline(never)]
fn connect(
    picks: impl ExactSizeIterator<Item = Pick>,
    packets: &Records<Packet>,
    links: &Records<Link>,
    granted: &mut Vec<Connection>,
    cross: impl Fn(Way) -> Crosspoint,
) {
    Picker::fill([granted], picks.len(), |[granted]| {
        for (packet, lane) in picks {
            let Packet { suitor: Suitor { at, link, seat, flits, .. }, position, .. } =
                packets[packet];
            granted.push(Connection {
                from: at,
                to: LaneRef { lane, link },
                at: cross(Way { from_link: at.link, to_link: link, seat, packet }),
                packet,
                next_flit: position,
                end_flit: position.wrapping_add(flits),
                onward: links[link].onward,
                to_vc: 0,
            });
        }
    });
}

/// Marks the lanes of new connections as held, and moves their heads on to them.
#[inline(never)]
fn take_lanes<const MOVES_POINTERS: bool>(
    granted: &mut [Connection],
    packets: &mut Records<Packet>,
    turns: &mut Records<Turns>,
    free: &mut Records<VcMask>,
    vcs: u32,
) {
    for &mut Connection { from, to, packet, ref mut to_vc, .. } in granted {
        let Packet { suitor, routers, .. } = &mut packets[packet];
        if MOVES_POINTERS {
            turns[from.lane].next_output = to.lane + 1;
            turns[to.lane].last_holder = suitor.seat;
        }
        let vc = to.vc(vcs);
        (suitor.at, suitor.link, suitor.seat) = (to, Suitor::GRANTED, Seat::new(0, vc));
        *to_vc = vc as u16;
        *routers = routers.wrapping_add(1);
        free[to.link].0 ^= 1 << vc;
    }
}
