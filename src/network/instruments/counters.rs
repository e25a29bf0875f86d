//! Flits and stalls by link.

use super::Stall;
use crate::link::lane::LaneId;
use crate::network::sources::Sending;
use crate::network::stages::Stages;
use crate::router::banks::Banks;
use crate::router::buffers::Buffers;
use crate::router::clock::Tick;
use crate::router::hops::{Hop, HopId};
use crate::router::lanes::Counts;
use crate::table::{Records, Table};
use crate::units::LinkId;

/// What the instruments have counted, by the topology's ids. A list is empty if its instrument is
/// not attached. Channel `link * vcs + vc` is that VC of that link.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// By channel, the flits sent on it.
    pub flits: Vec<u64>,
    /// By link and then by [`Stall`].
    pub stalls: Vec<[u64; 4]>,
    /// By channel, the flits in its buffer summed over the cycles, and the most in any cycle.
    pub buffered: Vec<(u64, u32)>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Output {
    flits: u64,
    /// The flits that asked for a plain switch. Those that were not sent lost it.
    requests: u64,
}

#[derive(Debug)]
pub(super) struct Counters {
    /// By output lane.
    outputs: Table<Output>,
    /// By output lane, when it last took a flit from the switch. Empty if the switch is plain.
    moved_at: Table<Tick>,
    /// By output link and then by [`Stall`].
    stalls: Table<[u64; 4]>,
}

impl Counters {
    /// Where the engine is plain and nobody wants to know who stalled, stalls need not be found one
    /// by one.
    pub fn new(buffers: &Buffers, is_plain: bool) -> Self {
        let lanes = buffers.lanes.0.len();
        Self {
            outputs: Table(vec![Output::default(); lanes]),
            moved_at: Table(vec![Tick::MAX; if is_plain { 0 } else { lanes }]),
            stalls: Table(vec![[0; 4]; buffers.ports.links.0.len()]),
        }
    }

    /// Whether every flit that has a credit is sent from a source, and asks for the switch in a router.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.moved_at.0.is_empty()
    }

    /// Counts what plain sources are about to do.
    #[inline(always)]
    pub fn count_sources(&mut self, sending: &[Sending], counts: &Records<Counts>) {
        for Sending { to, .. } in sending {
            match counts[to.lane].credits {
                0 => self.count_stall(to.link, Stall::NoCredit, 1),
                _ => self.count_injected(to.lane),
            }
        }
    }

    /// Counts the flits that are about to ask for a plain switch, and those that cannot.
    #[inline(never)]
    pub fn count_requests(&mut self, connections: &[HopId], buffers: &Buffers) {
        let (hops, counts) = (&*buffers.hops.records, &*buffers.counts);
        let (outputs, stalls) = (&mut *self.outputs, &mut *self.stalls);
        for connection in connections.iter().map(|&id| &hops[id]) {
            let flits = u64::from(connection.has_flit(counts));
            if connection.has_credit(counts) {
                outputs[connection.to.lane].requests += flits;
            } else {
                let count = &mut stalls[connection.to.link][Stall::NoCredit as usize];
                *count = count.saturating_add(flits);
            }
        }
    }

    #[inline(always)]
    pub fn count_flits(&mut self, tick: Tick, lanes: &[LaneId]) {
        let outputs = &mut *self.outputs;
        lanes.iter().for_each(|&lane| outputs[lane].flits += 1);
        if !self.is_plain() {
            lanes.iter().for_each(|&lane| self.moved_at[lane] = tick);
        }
    }

    /// Counts flits that have crossed a plain switch without asking.
    #[inline(always)]
    pub fn count_unrivalled(&mut self, lanes: &[LaneId]) {
        let outputs = &mut *self.outputs;
        for &lane in lanes {
            outputs[lane].flits += 1;
            outputs[lane].requests += 1;
        }
    }

    #[inline(always)]
    pub fn count_tallies(&mut self, banks: &mut Banks, all: bool, hops: &Records<Hop>) {
        let outputs = &mut *self.outputs;
        banks.take_tallies(all, hops, |lane, requests, flits| {
            outputs[lane].requests += u64::from(requests);
            outputs[lane].flits += u64::from(flits);
        });
    }

    #[inline(always)]
    pub fn count_injected(&mut self, lane: LaneId) {
        self.outputs[lane].flits += 1;
    }

    /// On a plain switch this is asked only of cycles in which nothing moved.
    #[inline(always)]
    pub fn has_moved(&self, connection: &Hop, tick: Tick) -> bool {
        !self.is_plain() && self.moved_at[connection.to.lane] == tick
    }

    #[inline(always)]
    pub fn count_stall(&mut self, link: LinkId, stall: Stall, weight: u64) {
        let count = &mut self.stalls[link][stall as usize];
        *count = count.saturating_add(weight);
    }

    pub fn restart(&mut self) {
        self.outputs.0.fill(Output::default());
        self.stalls.0.fill([0; 4]);
    }

    pub fn read(&self, stages: &Stages, reading: &mut Reading) {
        let (links, vcs) =
            (stages.topology.link_ids() as usize, stages.buffers.settings.vcs as usize);
        reading.flits.resize(links * vcs, 0);
        reading.stalls.resize(links, [0; 4]);
        for (own, (lanes, stalls)) in (0..).zip(self.outputs.0.chunks(vcs).zip(&self.stalls.0)) {
            let Some(link) = stages.region.sent_on(&stages.topology, own) else { continue };
            for (total, output) in reading.flits[link as usize * vcs..].iter_mut().zip(lanes) {
                *total += output.flits;
                let lost = output.requests.saturating_sub(output.flits);
                reading.stalls[link as usize][Stall::LostSwitch as usize] += lost;
            }
            for (total, count) in reading.stalls[link as usize].iter_mut().zip(stalls) {
                *total = total.saturating_add(*count);
            }
        }
    }
}
