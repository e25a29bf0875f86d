//! VC allocation: input VCs against output VCs.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use super::allocator::{Allocator, End, Request};
use super::buffers::Buffers;
use super::claims;
use super::clock::Tick;
use super::diagonals::{Diagonal, diagonals};
use super::grants::{Grants, Verdicts};
use super::hops::{Hop, HopId, Suitor};
use super::suitor::pick_from;
use super::{AllocatorKind, Arbitration, Buffering};
use crate::link::lane::LaneId;
use crate::table::{Picker, Records, Table, hint, pick};
use crate::units::VcMask;

#[derive(Debug)]
pub(crate) struct VcAllocation {
    /// The allocator, if it is two ranks of round-robin arbiters and each input has one suitor.
    pub plain_kind: Option<AllocatorKind>,
    level: Level,
    diagonals: Table<Diagonal>,
    /// By suitor, the VCs that it wants, open or not.
    asked: Vec<VcMask>,
    contested: Vec<HopId>,
    /// With speculation, the suitors that asked in this tick, granted or not.
    pub hopefuls: Vec<HopId>,
}

impl VcAllocation {
    pub fn new(Buffers { settings, ports, .. }: &Buffers) -> Self {
        let is_plain = settings.allocator != AllocatorKind::Wavefront
            && settings.iterations == 1
            && settings.arbitration == Arbitration::RoundRobin
            && settings.buffering == Buffering::Fifo;
        Self {
            plain_kind: is_plain.then_some(settings.allocator),
            level: Level::new(),
            diagonals: diagonals(settings, ports, [settings.vcs; 2]),
            asked: Vec::new(),
            contested: Vec::new(),
            hopefuls: Vec::new(),
        }
    }

    /// Decides who of the `suitors` gets a VC.
    #[inline(always)]
    pub fn allocate<const SINGLE: bool>(
        &mut self,
        (tick, suitors): (Tick, &[HopId]),
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        [granted, losers]: Verdicts<'_>,
    ) {
        if SINGLE && let &[only] = suitors {
            let suitor = || buffers.hops[only].suitor();
            let open = if buffers.counts_room {
                suitor().open_vcs(buffers)
            } else {
                suitor().free_vcs(buffers)
            };
            if open.is_empty() {
                return losers.push(only);
            }
            Grants::new(buffers).grant_best(only, open);
            return granted.push(only);
        }
        if buffers.is_large() {
            hint_records(suitors, buffers, allocator.first.scratch());
        }
        if !(SINGLE || buffers.speedup.is_none()) {
            buffers.speedup.place(suitors, &buffers.hops.records);
        }
        if !SINGLE && buffers.settings.speculative {
            let is_hopeful = |id: &&HopId| buffers.hops[**id].suitor().has_open_vc(buffers);
            self.hopefuls.extend(suitors.iter().filter(is_hopeful));
        }
        match buffers.counts_room || !SINGLE && buffers.has_finite_queues() {
            true => self.allocate_by_room((tick, suitors), buffers, allocator, [granted, losers]),
            false => {
                self.allocate_free::<SINGLE>((tick, suitors), buffers, allocator, [granted, losers])
            }
        }
    }

    /// The same where a free VC may not be open. For this tick, suitors ask only for those that are.
    #[inline(never)]
    fn allocate_by_room(
        &mut self,
        (tick, suitors): (Tick, &[HopId]),
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        [granted, losers]: Verdicts<'_>,
    ) {
        let before = granted.len();
        self.asked.clear();
        let asked = &mut self.asked;
        buffers.unrolled(
            #[inline(always)]
            move |buffers| {
                let mut asked = Picker::new(asked, suitors.len());
                for &id in suitors {
                    let open = buffers.hops[id].suitor().open_vcs(buffers);
                    asked.push(std::mem::replace(&mut buffers.hops[id].vcs, open));
                }
            },
        );
        self.allocate_free::<false>((tick, suitors), buffers, allocator, [&mut *granted, losers]);
        if granted.len() - before < suitors.len() {
            let hops = &mut *buffers.hops.records;
            for (&id, &asked) in suitors.iter().zip(&self.asked) {
                hops[id].vcs = select_unpredictable(hops[id].lacks_vc(), asked, hops[id].vcs);
            }
        }
        if buffers.has_finite_queues() {
            granted[before..].iter().for_each(|&id| buffers.take_receive_place(id));
        }
    }

    #[inline(always)]
    fn allocate_free<const SINGLE: bool>(
        &mut self,
        (tick, suitors): (Tick, &[HopId]),
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        [granted, losers]: Verdicts<'_>,
    ) {
        if (SINGLE || self.plain_kind.is_some()) && Grants::new(buffers).are_apart(suitors) {
            return Grants::new(buffers).grant_apart(suitors, granted);
        } else if self.plain_kind == Some(AllocatorKind::Separable) {
            return Grants::new(buffers).inputs_first(
                suitors,
                &mut allocator.first,
                [granted, losers],
            );
        } else if !SINGLE && self.plain_kind.is_none() {
            return self.allocate_with_options(
                (tick, suitors),
                buffers,
                allocator,
                [granted, losers],
            );
        }
        let (first, contested, scratch) =
            (granted.len(), &mut self.contested, allocator.first.scratch());
        Grants::new(buffers).sort_out(suitors, scratch, [&mut *granted, contested]);
        if !contested.is_empty() {
            let lists = [&mut *granted, losers];
            dispatch!(self.level, simd => claims::settle(simd, contested, buffers, scratch, lists));
            contested.clear();
        }
        Grants::new(buffers).grant_all(&granted[first..]);
    }

    #[inline(never)]
    fn allocate_with_options(
        &mut self,
        (tick, suitors): (Tick, &[HopId]),
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        [granted, losers]: Verdicts<'_>,
    ) {
        let (first, vcs) = (granted.len(), buffers.settings.vcs);
        // In a multi-queue buffer a suitor also has rivals in its own lane.
        match buffers.settings.buffering {
            Buffering::Damq => self.contested.extend_from_slice(suitors),
            Buffering::Fifo => {
                let lists = [&mut *granted, &mut self.contested];
                Grants::new(buffers).sort_out(suitors, allocator.first.scratch(), lists);
            }
        }
        if self.diagonals.are_used() {
            // A wavefront gives a suitor without a rival the first VC that it comes to.
            for &id in &granted[first..] {
                let suitor = &buffers.hops[id].suitor();
                let priority =
                    wavefront(&mut self.diagonals, tick, suitor, buffers)(suitor.link * vcs);
                let vc = pick_from(priority + 1, suitor.free_vcs(buffers), vcs);
                Grants::new(buffers).grant::<true>(id, suitor.link * vcs + vc);
            }
        } else {
            Grants::new(buffers).grant_all(&granted[first..]);
        }
        if !self.contested.is_empty() {
            self.settle_contests(tick, buffers, allocator, granted);
            pick(losers, &self.contested, |&id| buffers.hops[id].lacks_vc());
            self.contested.clear();
        }
    }

    /// Grants VCs to the winners among the `contested`.
    #[inline(always)]
    fn settle_contests(
        &mut self,
        tick: Tick,
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        granted: &mut Vec<HopId>,
    ) {
        let (lanes, last_holders) = (&*buffers.lanes, &*buffers.last_holders);
        let vcs = buffers.settings.vcs;
        for &asker in &self.contested {
            let suitor = &buffers.hops[asker].suitor();
            let request = |lane, [at_input, at_output]: [u32; 2]| Request {
                input: End { arbiter: suitor.at.lane, priority: at_input },
                output: End { arbiter: lane, priority: at_output },
                asker,
            };
            let by_turns = |lane| {
                request(
                    lane,
                    [
                        suitor.input_priority(lane, lanes),
                        suitor.output_priority(lane, last_holders),
                    ],
                )
            };
            let (open, lane) = (suitor.free_vcs(buffers), |vc| suitor.link * vcs + vc);
            if open.is_empty() {
                continue;
            }
            let mut requests = Picker::new(&mut allocator.requests, vcs as usize);
            match buffers.settings.allocator {
                AllocatorKind::Separable => {
                    requests.push(by_turns(lane(suitor.pick_vc(open, lanes, vcs))))
                }
                AllocatorKind::Islip => {
                    open.iter().for_each(|vc| requests.push(by_turns(lane(vc))))
                }
                AllocatorKind::Wavefront => {
                    let priority = wavefront(&mut self.diagonals, tick, suitor, buffers);
                    for lane in open.iter().map(lane) {
                        requests.push(request(lane, [priority(lane) + 1; 2]));
                    }
                }
            }
        }
        allocator.restart();
        let [first, later] = allocator.allocate(|id| buffers.offer(id).created);
        let mut grants = Grants::new(buffers);
        first.iter().for_each(|it| grants.grant::<true>(it.asker, it.output.arbiter));
        later.iter().for_each(|it| grants.grant::<false>(it.asker, it.output.arbiter));
        granted.extend(first.iter().chain(later).map(|it| it.asker));
    }
}

/// Sends for what the suitors will need. The loops that use it are too long to wait for many at once.
#[inline(never)]
fn hint_records(suitors: &[HopId], buffers: &Buffers, arbiters: &Records<u64>) {
    let (hops, lanes) = (&*buffers.hops.records, &*buffers.lanes);
    let (links, vcs) = (&*buffers.ports.links, buffers.settings.vcs);
    for Hop { from, to, .. } in suitors.iter().map(|&id| &hops[id]) {
        hint(&lanes[from.lane]);
        hint(&buffers.last_holders[to.link * vcs]);
        hint(&arbiters[to.link * vcs]);
        hint(&links[to.link]);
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
