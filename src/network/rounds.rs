//! Runs the tiles in rounds. Nothing crosses a border in less than the lookahead, so for that many
//! cycles they need not hear from each other, and may run in any order or at once.

use rayon::prelude::*;

use super::border::Border;
use super::feed::{Feed, Next};
use super::post::Post;
use super::stages::Stages;
use super::tile::{Round, Tile};
use super::{Events, Limits, NetworkSpec, Offer, Tiling, tiling, wave};
use crate::link::wires::WireRules;
use crate::router::allocator::Allocator;
use crate::topology::region::Region;
use crate::units::{Cycle, NodeId};

/// The longest wave: a bit of a word for each cycle.
const MOST_WAVE_CYCLES: Cycle = 64;
/// Where tiles have fewer in a round, their order matters less than the cost of working it out.
const BUSY_TILE_FLIT_HOPS: u64 = 8;

pub(super) struct Rounds {
    pub tiles: Vec<Tile>,
    /// By tile, the place after that of its last node.
    node_ends: Vec<u32>,
    pub post: Post,
    /// The longest round and the longest wave. Both are powers of two.
    lookahead_cycles: Cycle,
    pub wave_cycles: Cycle,
    /// How many there have been, and those of the present wave.
    count: usize,
    wave: Vec<Round>,
    /// When the last round ended.
    posted: Cycle,
    /// What crosses a border before this cycle is on the other side.
    pub exported_until: Cycle,
    /// By thread. An allocator keeps nothing from one use to the next, so tiles share them.
    allocators: Vec<Allocator>,
    parallel_flit_hops: Option<u64>,
    pub flit_hops: u64,
    /// Those of a round of the last wave.
    last_flit_hops: u64,
}

impl Rounds {
    pub fn new(spec: &NetworkSpec, seed: u64, tiling: Tiling) -> Self {
        let (regions, lane_bits) = tiling.regions(spec);
        let rules =
            WireRules::new(&spec.topology, &spec.link, spec.pipeline(), spec.router.counts_room());
        let lookahead_cycles = match regions.len() {
            1 => MOST_WAVE_CYCLES,
            _ => 1 << rules.least_crossing_cycles.min(MOST_WAVE_CYCLES / 4).ilog2(),
        };
        let turns = tiling::turns(&regions);
        let tile = |own: usize| {
            let (place, vcs) = ((&regions[..], own as u32), spec.router.vcs);
            let border = Border::new(&spec.topology, place, lane_bits, vcs, lookahead_cycles);
            Tile::new(
                Limits::of(spec),
                turns[own],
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
        let indices = 0..regions.len();
        let (tiles, threads): (Vec<_>, _) = match tiling.parallel_flit_hops {
            Some(_) => (indices.into_par_iter().map(tile).collect(), rayon::current_num_threads()),
            None => (indices.map(tile).collect(), 1),
        };
        let most_links = regions.iter().map(Region::link_ids).max().unwrap_or(0);
        Self {
            post: Post::new(tiles.iter().map(|tile| &tile.engine.stages.border)),
            wave_cycles: MOST_WAVE_CYCLES.min(lookahead_cycles * tiling::wave_rounds(&regions)),
            count: 0,
            wave: Vec::new(),
            tiles,
            node_ends: regions.iter().map(|region| region.nodes.own.end).collect(),
            lookahead_cycles,
            posted: 0,
            exported_until: 0,
            allocators: (0..threads).map(|_| Allocator::new(&spec.router, most_links)).collect(),
            parallel_flit_hops: tiling.parallel_flit_hops,
            flit_hops: 0,
            last_flit_hops: 0,
        }
    }

    #[inline(always)]
    pub fn place_of(&self, node: NodeId) -> u32 {
        *self.tiles[0].engine.stages.region.nodes.place(node)
    }

    /// The tile at which a packet enters.
    #[inline(always)]
    pub fn tile_of(&mut self, offer: &Offer) -> &mut Tile {
        let index = match self.tiles.len() {
            1 => 0,
            _ => {
                let place = self.place_of(offer.source);
                self.node_ends.partition_point(|&end| end <= place)
            }
        };
        &mut self.tiles[index]
    }

    /// The next cycle in which anything can happen.
    pub fn next_wake(&self, limit: Cycle) -> Cycle {
        self.tiles.iter().fold(self.post.next_due(limit), |limit, tile| limit.min(tile.wake))
    }

    /// Simulates from cycle `start` until `end`, and returns a bit for each cycle in which a packet
    /// got further. `states` are by place.
    #[inline]
    pub fn run<S: Send>(
        &mut self,
        (start, end): (Cycle, Cycle),
        (states, feed): (&mut [S], &Feed<'_, impl Next<S>>),
        events: &mut Events,
    ) -> u64 {
        if let [tile] = &mut self.tiles[..] {
            tile.run(&Round::alone(start..end), (states, feed), &mut self.allocators[0], events);
            self.flit_hops += std::mem::take(&mut tile.flit_hops);
            return std::mem::take(&mut tile.moving_cycles);
        }
        self.run_tiles((start, end), (states, feed), events)
    }

    #[inline(never)]
    fn run_tiles<S: Send>(
        &mut self,
        (start, end): (Cycle, Cycle),
        (states, feed): (&mut [S], &Feed<'_, impl Next<S>>),
        events: &mut Events,
    ) -> u64 {
        let is_parallel = self.parallel_flit_hops.is_some_and(|least| self.last_flit_hops >= least);
        let first = self.next_round(start, start, end);
        let has_several = first.cycles.end < end;
        if is_parallel || has_several {
            self.plan_wave(first.clone(), end);
        }
        let Self { tiles, post, wave, allocators, .. } = self;
        let is_busy = self.last_flit_hops >= BUSY_TILE_FLIT_HOPS * tiles.len() as u64;
        if is_parallel || has_several && is_busy {
            let threads = if is_parallel { allocators.len() } else { 1 };
            wave::run(wave, with_states(tiles, states), (post, feed), &mut allocators[..threads]);
            for tile in tiles {
                events.deliveries.append(&mut tile.events.deliveries);
                events.departures.append(&mut tile.events.departures);
            }
        } else {
            for round in if has_several { wave } else { std::slice::from_ref(&first) } {
                for (index, (tile, own)) in with_states(tiles, states).enumerate() {
                    if tile.prepare(index, round, post) {
                        tile.fetch(round);
                        tile.run(round, (own, feed), &mut allocators[0], events);
                        let border = &mut tile.engine.stages.border;
                        post.send(border, round.number, round.cycles.end);
                    }
                }
            }
        }
        self.add_up(self.count - first.number)
    }

    /// The round from cycle `start`, of a wave from `wave_start` until `wave_end`.
    #[inline(always)]
    fn next_round(&mut self, wave_start: Cycle, start: Cycle, wave_end: Cycle) -> Round {
        let end = wave_end.min(start + self.lookahead_cycles);
        let exports = self.exported_until.max(end)..end + self.lookahead_cycles;
        let (number, posted) = (self.count, self.posted);
        (self.count, self.posted, self.exported_until) = (number + 1, end, exports.end);
        let is_cold = self.tiles.len() > 2 * self.allocators.len();
        Round { number, cycles: start..end, wave_start, posted, exports, is_cold }
    }

    fn plan_wave(&mut self, first: Round, end: Cycle) {
        let start = first.wave_start;
        self.wave.clear();
        self.wave.push(first);
        while self.posted < end {
            let round = self.next_round(start, self.posted, end);
            self.wave.push(round);
        }
    }

    /// Adds up what the tiles did in some `rounds`.
    #[inline]
    fn add_up(&mut self, rounds: usize) -> u64 {
        let (mut moving_cycles, mut flit_hops) = (0, 0);
        for tile in &mut self.tiles {
            moving_cycles |= std::mem::take(&mut tile.moving_cycles);
            flit_hops += std::mem::take(&mut tile.flit_hops);
        }
        self.flit_hops += flit_hops;
        self.last_flit_hops = flit_hops >> rounds.ilog2();
        moving_cycles
    }
}

/// Each tile with the `states` of its nodes, if there are any.
#[inline(always)]
fn with_states<'a, S>(
    tiles: &'a mut [Tile],
    mut states: &'a mut [S],
) -> impl Iterator<Item = (&'a mut Tile, &'a mut [S])> {
    tiles.iter_mut().map(move |tile| {
        let own = states.split_off_mut(..tile.engine.stages.region.nodes.count());
        (tile, own.unwrap_or_default())
    })
}
