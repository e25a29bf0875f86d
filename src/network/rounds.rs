//! Runs the tiles in step. Nothing crosses a border in less than the lookahead, so for that many
//! cycles they need not hear from each other, and may run in any order or at once.

use std::sync::{Mutex, PoisonError, RwLock};

use rayon::prelude::*;

use super::border::Border;
use super::stages::Stages;
use super::tile::{Feed, Round, Tile};
use super::{Events, Limits, NetworkSpec, Offer, Tiling};
use crate::link::wires::WireRules;
use crate::router::allocator::Allocator;
use crate::topology::region::Region;
use crate::units::{Cycle, NodeId};

/// The longest round: a bit of a word for each cycle.
const MOST_ROUND_CYCLES: Cycle = 64;

pub(super) struct Rounds {
    /// Each physical network's in turn: one in all, unless each class has its own.
    pub tiles: Vec<Tile>,
    /// By region, the node after its last.
    node_ends: Vec<NodeId>,
    /// A power of two.
    pub lookahead_cycles: Cycle,
    /// When the last round ended.
    posted: Cycle,
    /// What crosses a border before this cycle is on the other side.
    pub exported_until: Cycle,
    /// By thread. An allocator keeps nothing from one use to the next, so tiles share them.
    allocators: Vec<Allocator>,
    parallel_flit_hops: Option<u64>,
    pub flit_hops: u64,
    last_flit_hops: u64,
}

impl Rounds {
    pub fn new(spec: &NetworkSpec, seed: u64, tiling: Tiling) -> Self {
        let (regions, link_bits) = tiling.regions(spec);
        let rules =
            WireRules::new(&spec.topology, &spec.link, spec.pipeline(), spec.router.counts_room());
        let lookahead_cycles = match regions.len() {
            1 => MOST_ROUND_CYCLES,
            _ => 1 << rules.least_crossing_cycles.min(MOST_ROUND_CYCLES / 4).ilog2(),
        };
        let tile = |index: usize| {
            let own = index % regions.len();
            let (place, vcs) = ((&regions[..], own as u32), spec.router.vcs);
            let border = Border::new(&spec.topology, place, link_bits, vcs, lookahead_cycles);
            Tile::new(
                Limits::of(spec),
                Stages::new(
                    spec,
                    seed,
                    regions[own].clone(),
                    &rules,
                    border,
                    tiling.bank_turn_ticks,
                ),
            )
        };
        let indices = 0..regions.len() * spec.physical_networks() as usize;
        let (tiles, threads) = match tiling.parallel_flit_hops {
            Some(_) => (indices.into_par_iter().map(tile).collect(), rayon::current_num_threads()),
            None => (indices.map(tile).collect(), 1),
        };
        let most_links = regions.iter().map(Region::link_ids).max().unwrap_or(0);
        Self {
            tiles,
            node_ends: regions.iter().map(|region| region.nodes.end).collect(),
            lookahead_cycles,
            posted: 0,
            exported_until: 0,
            allocators: (0..threads).map(|_| Allocator::new(&spec.router, most_links)).collect(),
            parallel_flit_hops: tiling.parallel_flit_hops,
            flit_hops: 0,
            last_flit_hops: 0,
        }
    }

    pub fn regions(&self) -> usize {
        self.node_ends.len()
    }

    /// The tile at which a packet enters.
    #[inline(always)]
    pub fn tile_of(&mut self, offer: &Offer) -> &mut Tile {
        let index = match self.tiles.len() {
            1 => 0,
            tiles => {
                let first = (usize::from(offer.class) * self.regions()).min(tiles - self.regions());
                first + self.node_ends.partition_point(|&end| end <= offer.source)
            }
        };
        &mut self.tiles[index]
    }

    /// The next cycle in which anything can happen.
    pub fn next_wake(&self, limit: Cycle) -> Cycle {
        self.tiles.iter().fold(limit, |limit, tile| limit.min(tile.wake))
    }

    /// Simulates from cycle `start` until `end`, and returns a bit for each cycle in which a packet
    /// got further. `states` are by node, and feed the first physical network.
    #[inline]
    pub fn run<S: Send>(
        &mut self,
        (start, end): (Cycle, Cycle),
        (mut states, feed): (&mut [S], &impl Feed<S>),
        events: &mut Events,
    ) -> u64 {
        let exports = self.exported_until.max(end)..end + self.lookahead_cycles;
        let is_cold = self.regions() > 2 * self.allocators.len();
        let round = Round { cycles: start..end, posted: self.posted, exports, is_cold };
        (self.posted, self.exported_until) = (end, round.exports.end);
        let is_parallel = self.parallel_flit_hops.is_some_and(|least| self.last_flit_hops >= least);
        let work = self.tiles.iter_mut().filter_map(|tile| {
            let own =
                states.split_off_mut(..tile.engine.stages.region.nodes.len()).unwrap_or_default();
            tile.takes_part(&round).then_some((tile, own))
        });
        if is_parallel {
            share(work, &mut self.allocators, |(tile, own), allocator| {
                let mut events = std::mem::take(&mut tile.events);
                tile.run(&round, (own, feed), allocator, &mut events);
                tile.events = events;
            });
            for tile in self.tiles.iter_mut().filter(|tile| tile.has_run) {
                events.deliveries.append(&mut tile.events.deliveries);
                events.departures.append(&mut tile.events.departures);
            }
        } else {
            let allocator = &mut self.allocators[0];
            work.for_each(|(tile, own)| tile.run(&round, (own, feed), allocator, events));
        }
        self.close_round()
    }

    /// Adds up what the tiles did, and carries their mail.
    #[inline]
    fn close_round(&mut self) -> u64 {
        let (mut moving_cycles, flit_hops_before) = (0, self.flit_hops);
        for index in 0..self.tiles.len() {
            let tile = &mut self.tiles[index];
            if std::mem::take(&mut tile.has_run) {
                moving_cycles |= tile.moving_cycles;
                tile.last_flit_hops = std::mem::take(&mut tile.engine.new_flit_hops);
                self.flit_hops += tile.last_flit_hops;
                (0..tile.engine.stages.border.neighbours.len())
                    .for_each(|place| self.carry(index, place));
            }
        }
        self.last_flit_hops = self.flit_hops - flit_hops_before;
        moving_cycles
    }

    /// A tile with mail takes part in the next round, so every inbox is empty by now.
    fn carry(&mut self, from: usize, place: usize) {
        let neighbour = &self.tiles[from].engine.stages.border.neighbours[place];
        let due_cycles = neighbour.outbox.first_due_cycles();
        if due_cycles.is_none() && !neighbour.outbox.has_packets() {
            return;
        }
        let (to, far_place) =
            (from - from % self.regions() + neighbour.region as usize, neighbour.place);
        let [from, to] = self.tiles.get_disjoint_mut([from, to]).expect("no tile borders itself");
        std::mem::swap(
            &mut from.engine.stages.border.neighbours[place].outbox,
            &mut to.engine.stages.border.neighbours[far_place].inbox,
        );
        to.has_mail = true;
        to.wake = due_cycles.map_or(to.wake, |cycles| to.wake.min(self.posted + cycles));
    }
}

/// Runs the `jobs` on as many threads as there are `allocators`.
fn share<J>(
    jobs: impl Iterator<Item = J> + Send,
    allocators: &mut [Allocator],
    run: impl Fn(J, &mut Allocator) + Sync,
) {
    let (jobs, working) = (Mutex::new(jobs), RwLock::new(()));
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    allocators.par_iter_mut().for_each(|allocator| {
        let at_work = working.read();
        std::iter::from_fn(next).for_each(|job| run(job, allocator));
        drop(at_work);
        // A thread that went back to the pool early would fall asleep, and be late for the next round.
        while working.try_write().is_err() {
            std::thread::yield_now();
        }
    });
}
