//! Into how many tiles a network is cut, and on how many threads they run. No result depends on it.

use super::NetworkSpec;
use super::border::Border;
use super::wave::Order;
use crate::topology::region::Region;

/// A tile with this many VCs stays in the cache through a round.
const CACHED_TILE_VCS: u64 = 1 << 15;
/// Up to this many VCs, the cache gains less from tiles than their borders cost.
const UNTILED_VCS: u64 = 1 << 17;
/// A front that is no deeper saves fewer fetches than leapfrogging does.
const FEW_WAVE_ROUNDS: u64 = 2;
const MOST_WAVE_ROUNDS: u64 = 16;
/// Each tile has calendars and lists of its own, which cost memory.
const MOST_CACHED_TILES: u64 = 256;
/// Mail is looked for between every two neighbours in every round.
const MOST_NEIGHBOUR_PAIRS: usize = 1 << 14;
/// A round with fewer flit-hops is over before another thread could help.
const PARALLEL_FLIT_HOPS: u64 = 400;

/// How the work of one network is divided.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tiling {
    /// The most tiles. A bus, and a network with on/off flow control, are always one.
    pub tiles: u32,
    /// After a round of this many flit-hops, the next runs on the threads of rayon's current pool.
    pub parallel_flit_hops: Option<u64>,
    /// Makes switches work in lists and in banks for this many ticks each, whatever the load.
    pub bank_turn_ticks: Option<u32>,
    /// So many VCs stay in the last level of the cache. It decides the order in which tiles run.
    pub cached_vcs: u64,
}

impl Tiling {
    /// One tile, on the caller's thread.
    pub const WHOLE: Self =
        Self { tiles: 1, parallel_flit_hops: None, bank_turn_ticks: None, cached_vcs: 1 << 18 };

    /// Tiles that fit the cache, and equally many for each thread.
    pub fn new(spec: &NetworkSpec, threads: usize) -> Self {
        let vcs = u64::from(spec.topology.link_ids()) * u64::from(spec.router.vcs);
        let for_cache =
            if vcs <= UNTILED_VCS { 1 } else { (vcs / CACHED_TILE_VCS).next_power_of_two() };
        Self {
            tiles: for_cache.min(MOST_CACHED_TILES).next_multiple_of(threads as u64) as u32,
            parallel_flit_hops: (threads > 1).then_some(PARALLEL_FLIT_HOPS),
            ..Self::WHOLE
        }
    }

    /// The rounds of a wave: a power of two, and few enough for the tiles that it spans to stay in the
    /// last level of the cache. If hardly any would, the tiles leapfrog instead.
    pub(super) fn waves(
        self,
        spec: &NetworkSpec,
        regions: &[Region],
        threads: usize,
    ) -> (u64, Order) {
        let (count, vcs) = (regions.len() as u32, spec.router.vcs);
        let gaps = (0..count).zip(regions).flat_map(|(own, region)| {
            region.neighbours.iter().map(move |other| other.abs_diff(own))
        });
        let reach = gaps.map(|gap| gap.min(count - gap)).max().unwrap_or(1);
        let step_vcs = u64::from(regions[0].link_ids()) * u64::from(vcs) * u64::from(reach);
        let rounds = 1 << (self.cached_vcs / step_vcs).clamp(1, MOST_WAVE_ROUNDS).ilog2();
        if rounds > FEW_WAVE_ROUNDS || regions.len() <= 2 * threads {
            return (rounds, Order::Front);
        }
        let mut leapers = vec![false; regions.len()];
        for (own, region) in regions.iter().enumerate() {
            leapers[own] = !region.neighbours.iter().any(|&other| leapers[other as usize]);
        }
        (MOST_WAVE_ROUNDS, Order::Leapfrog(leapers.repeat(spec.physical_networks() as usize)))
    }

    /// The tiles' regions, and the bits that their lanes' ids need.
    pub(super) fn regions(self, spec: &NetworkSpec) -> (Vec<Region>, u32) {
        let NetworkSpec { topology, link, endpoint, .. } = spec;
        // Signals and a bus's grants take effect at once, and a node's two ends share these queues.
        let may_split = link.watermarks.is_none() && link.bus.is_none();
        let needs_own_exits = endpoint.queue_packets.is_some() || endpoint.receive_cycles > 0;
        let mut count = if may_split { self.tiles } else { 1 };
        while count > 1
            && let Some(regions) = Region::split(topology, count)
            && (!needs_own_exits || regions.iter().all(|it| it.has_own_exits(topology)))
        {
            let pairs: usize = regions.iter().map(|region| region.neighbours.len()).sum();
            match Border::lane_bits(&regions, spec.router.vcs) {
                Some(bits) if pairs <= MOST_NEIGHBOUR_PAIRS => return (regions, bits),
                _ => count = (count / 2).min(MOST_NEIGHBOUR_PAIRS.isqrt() as u32),
            }
        }
        (vec![Region::whole(topology)], 0)
    }
}
