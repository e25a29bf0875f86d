//! Attaching instruments to a network, and reading them.

use super::Network;
use super::instruments::{Entry, Instruments, Reading, Wanted};
use super::stages::Stages;
use super::tile::Tile;
use crate::link::lane::LaneId;
use crate::units::{Cycle, LinkId};

/// The most lanes whose flits are noted at the end of a warm-up. More would cost a run that
/// measures nothing too much memory.
const MOST_NOTED_LANES: usize = 1 << 22;

/// What reached the far end of one link of one physical network or, if single flits for a node are
/// counted early, what was sent on it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Arrivals {
    pub link: LinkId,
    pub flits: u64,
    pub busiest_vc_flits: u32,
}

impl Network {
    /// Attaches instruments to a network that has not yet run.
    pub(crate) fn attach(&mut self, wanted: Wanted) {
        for Tile { engine, .. } in
            self.rounds.tiles.iter_mut().filter(|_| wanted != Wanted::default())
        {
            let instruments = Instruments::new(wanted, &engine.stages);
            if instruments.follow_each_flit() {
                engine.stages.keep_to_lists();
            }
            (engine.instruments, engine.is_single) = (Some(Box::new(instruments)), false);
        }
    }

    /// Shows each engine's instruments, which have caught up with the clock.
    fn each_instrument(&mut self, mut look: impl FnMut(&mut Instruments, &mut Stages)) {
        for tile in &mut self.rounds.tiles {
            tile.engine.observe(|instruments, stages| {
                instruments.catch_up(self.now, stages);
                look(instruments, stages);
            });
        }
    }

    /// Forgets what has been counted so far.
    pub(crate) fn restart_counters(&mut self) {
        let now = self.now;
        self.each_instrument(|instruments, stages| instruments.restart(now, stages));
        let Stages { topology, buffers, .. } = &self.rounds.tiles[0].engine.stages;
        let lanes = topology.link_ids() as usize * buffers.settings.vcs as usize;
        if now > 0 && lanes <= MOST_NOTED_LANES {
            self.arrivals_since = now;
            for tile in &mut self.rounds.tiles {
                tile.arrived_before = tile.arrived_flits();
            }
        }
    }

    /// What the counters and the occupancy have come to.
    pub(crate) fn read_counters(&mut self) -> Reading {
        let (mut reading, now) = (Reading::default(), self.now);
        self.each_instrument(|instruments, stages| instruments.read(now, stages, &mut reading));
        reading
    }

    /// Replaces `entries` with what the journal has gained, by cycle.
    pub(crate) fn take_journal(&mut self, entries: &mut Vec<Entry>) {
        entries.clear();
        self.each_instrument(|instruments, _| instruments.take_journal(entries));
        entries.sort_by_key(|entry| entry.cycle);
    }

    /// The cycle from which [`arrivals`](Self::arrivals) counts.
    pub(crate) fn arrivals_since(&self) -> Cycle {
        self.arrivals_since
    }

    /// Every link that has carried a flit, in no particular order. Flow control counts these flits
    /// anyway, so they need no instrument. Each VC's count wraps at 2³².
    pub(crate) fn arrivals(&self) -> impl Iterator<Item = Arrivals> {
        self.rounds.tiles.iter().flat_map(|tile| {
            let Stages { buffers, region, topology, .. } = &tile.engine.stages;
            let (vcs, mut new) = (buffers.settings.vcs as usize, tile.arrived_flits());
            for (new, before) in new.iter_mut().zip(&tile.arrived_before) {
                *new = new.wrapping_sub(*before);
            }
            (0..new.len() / vcs).filter_map(move |own| {
                let lanes = new[own * vcs..][..vcs].iter().copied();
                let flits = lanes.clone().map(u64::from).sum();
                let link = (flits > 0).then(|| region.received_on(topology, own as LinkId))??;
                Some(Arrivals { link, flits, busiest_vc_flits: lanes.max()? })
            })
        })
    }
}

impl Tile {
    /// By lane, the flits that count as arrived, wrapping.
    fn arrived_flits(&self) -> Vec<u32> {
        let Stages { buffers, wires, .. } = &self.engine.stages;
        let mut flits: Vec<_> = buffers.counts.0.iter().map(|it| it.arrived_flits).collect();
        let ejects = |lane: &LaneId| buffers.ports.links[lane / buffers.settings.vcs].ejects();
        for lane in
            wires.flits_in_flight().take_while(|_| self.counts_ejections_early).filter(ejects)
        {
            flits[lane as usize] = flits[lane as usize].wrapping_add(1);
        }
        flits
    }
}
