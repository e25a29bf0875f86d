//! VC allocation: input VCs against output VCs.

use super::allocator::{Allocator, Diagonals, End, Match, Request};
use super::arbiter::{Arbiters, Bid, Wins};
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::Way;
use super::packet::Handle;
use super::suitor::Suitor;
use super::{AllocatorKind, Arbitration, Buffering, RouterSettings};
use crate::link::wires::LaneId;
use crate::table::Spot;

#[derive(Debug)]
pub(crate) struct VcAllocation {
    /// Whether each input has one suitor, which picks by itself, and outputs go round-robin.
    is_plain: bool,
    diagonals: Option<Diagonals>,
    /// This cycle's grants.
    pub granted: Vec<Connection>,
    /// With speculation, the suitors that asked in this cycle, granted or not.
    pub hopefuls: Vec<Way>,
}

impl VcAllocation {
    pub fn new(settings: &RouterSettings, routers: u32) -> Self {
        let is_plain = settings.allocator == AllocatorKind::Separable
            && settings.arbitration == Arbitration::RoundRobin
            && settings.buffering == Buffering::Fifo;
        Self {
            is_plain,
            diagonals: Diagonals::new(settings, routers),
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
        if buffers.settings.speculative {
            for &packet in suitors {
                let suitor = &buffers.packets[packet].suitor;
                let Suitor { at, link: to_link, seat, .. } = *suitor;
                let way = Way { from_link: at.link, to_link, seat, packet };
                self.hopefuls.extend(suitor.first_open(buffers).map(|_| way));
            }
        }
        if self.is_plain {
            let wins = match buffers.has_grant_rules || buffers.has_finite_queues() {
                true => contest(suitors, buffers, &mut allocator.second, |suitor| {
                    let pick = suitor.first_open(buffers);
                    (pick.unwrap_or(0), pick.is_some())
                }),
                false => contest(suitors, buffers, &mut allocator.second, |suitor| {
                    let free = suitor.free_vcs(buffers);
                    (suitor.pick(free, buffers), !free.is_empty())
                }),
            };
            grant(wins, buffers, &mut self.granted);
        } else {
            self.allocate_generally(tick, suitors, buffers, allocator);
        }
        if buffers.has_finite_queues() {
            self.granted.iter().for_each(|connection| buffers.take_receive_place(connection));
        }
    }

    #[inline(never)]
    fn allocate_generally(
        &mut self,
        tick: Tick,
        suitors: &[Handle],
        buffers: &mut Buffers,
        allocator: &mut Allocator,
    ) {
        // A link's only suitor gets what it likes best, unless the suitor's lane has others.
        let may_skip = buffers.settings.buffering == Buffering::Fifo;
        suitors.iter().for_each(|&it| allocator.first.count(buffers.packets[it].suitor.link));
        for &asker in suitors {
            let suitor = &buffers.packets[asker].suitor;
            let is_alone = may_skip & (allocator.first.take_count(suitor.link) == 1);
            let Some(mut pick) = suitor.first_open(buffers) else { continue };
            let mut request =
                |lane| Self::request(&mut self.diagonals, tick, asker, suitor, lane, buffers);
            let lanes =
                || suitor.open_vcs(buffers).iter().map(|vc| buffers.lane_of(suitor.link, vc).lane);
            match (is_alone, buffers.settings.allocator) {
                (true, AllocatorKind::Wavefront) => {
                    let best = lanes().map(request).min_by_key(Request::wavefront_order);
                    pick = best.map_or(pick, |best| best.output.arbiter);
                }
                (true, _) => {}
                (false, AllocatorKind::Separable) => allocator.requests.push(request(pick)),
                (false, _) => allocator.requests.extend(lanes().map(request)),
            }
            if is_alone {
                self.granted.push(buffers.grant(asker, pick, true));
            }
        }
        if allocator.requests.is_empty() {
            return;
        }
        allocator.restart();
        allocator.allocate();
        for &Match { request, moves_pointers } in &allocator.matches {
            let (packet, lane) = (Spot(request.asker), request.output.arbiter);
            self.granted.push(buffers.grant(packet, lane, moves_pointers));
        }
    }

    #[inline(always)]
    fn request(
        diagonals: &mut Option<Diagonals>,
        tick: Tick,
        asker: Handle,
        suitor: &Suitor,
        lane: LaneId,
        buffers: &Buffers,
    ) -> Request {
        let rank = match diagonals {
            None => buffers.packets[asker].offer.created,
            Some(diagonals) => {
                let (input, vcs) = (&buffers.ports.links[suitor.at.link], buffers.settings.vcs);
                let outputs = buffers.ports.outputs(input.target);
                let cell =
                    [suitor.seat.port() * vcs + suitor.seat.vc(), lane - outputs.start * vcs];
                diagonals.rank(tick, input.target, cell, outputs.len() as u32 * vcs)
            }
        };
        Request {
            input: End { arbiter: suitor.at.lane, priority: suitor.input_priority(lane, buffers) },
            output: End { arbiter: lane, priority: suitor.output_priority(lane, buffers) },
            rank,
            asker: asker.0,
        }
    }
}

/// Each suitor picks an open VC, and each VC picks one of its suitors.
#[inline(never)]
fn contest<'a>(
    suitors: &[Handle],
    buffers: &Buffers,
    arbiters: &'a mut Arbiters,
    pick: impl Fn(&Suitor) -> (LaneId, bool),
) -> Wins<'a> {
    arbiters.decide(suitors.iter().map(|&packet| {
        let suitor = &buffers.packets[packet].suitor;
        let (lane, is_open) = pick(suitor);
        Bid::new(lane, suitor.output_priority(lane, buffers), packet.0).only_if(is_open)
    }))
}

#[inline(never)]
fn grant(wins: Wins<'_>, buffers: &mut Buffers, granted: &mut Vec<Connection>) {
    granted.extend(wins.map(|win| buffers.grant(Spot(win.bidder), win.arbiter, true)));
}
