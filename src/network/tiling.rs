//! Into how many tiles a network is cut, and on how many threads they run. No result depends on it.

use super::NetworkSpec;
use super::border::Border;
use crate::topology::region::Region;

/// A tile with up to this many VCs stays in the cache through a round.
const CACHED_TILE_VCS: u64 = 23 << 10;
/// Up to this many VCs, the cache gains less from tiles than their borders cost.
const UNTILED_VCS: u64 = 1 << 17;
/// The same for a quiet network. Tiles share their arbiters, so larger ones would take more memory.
const QUIET_TILE_VCS: u64 = 1 << 19;
const QUIET_UNTILED_VCS: u64 = 1 << 21;
/// A thread has two tiles if each then has this many VCs. It goes on with one while the other waits
/// for a neighbour, and a quicker thread takes work from a slower.
const SPARE_TILE_VCS: u64 = 1 << 13;
/// Each tile has calendars and lists of its own, which cost memory.
const MOST_CACHED_TILES: u64 = 512;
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
}

impl Tiling {
    /// One tile, on the caller's thread.
    pub const WHOLE: Self = Self { tiles: 1, parallel_flit_hops: None, bank_turn_ticks: None };

    /// Tiles that fit the cache, and enough for the threads.
    pub fn new(spec: &NetworkSpec, threads: usize) -> Self {
        let has_spares = threads > 1 && spec.all_vcs() >= 2 * threads as u64 * SPARE_TILE_VCS;
        let for_threads = threads as u64 * if has_spares { 2 } else { 1 };
        Self::of(tiles(spec, UNTILED_VCS, CACHED_TILE_VCS).max(for_threads), threads)
    }

    /// For a network that is mostly idle. Little of a tile is then used at a visit, so fetching only what
    /// each packet needs is several times quicker, and tiles are as few as the threads and memory allow.
    pub fn quiet(spec: &NetworkSpec, threads: usize) -> Self {
        Self::of(tiles(spec, QUIET_UNTILED_VCS, QUIET_TILE_VCS).max(threads as u64), threads)
    }

    fn of(tiles: u64, threads: usize) -> Self {
        let parallel_flit_hops = (threads > 1).then_some(PARALLEL_FLIT_HOPS);
        Self { tiles: tiles as u32, parallel_flit_hops, ..Self::WHOLE }
    }

    /// The tiles' regions, and the bits that their lanes' ids need.
    pub(super) fn regions(self, spec: &NetworkSpec) -> (Vec<Region>, u32) {
        let NetworkSpec { topology, link, endpoint, .. } = spec;
        // Signals and a bus's grants take effect at once, and a node's two ends share these queues.
        let may_split = link.watermarks.is_none() && link.bus.is_none();
        let needs_own_exits = endpoint.queue_packets.is_some() || endpoint.receive_cycles > 0;
        let mut count = if may_split { self.tiles } else { 1 };
        loop {
            let regions = Region::split(topology, count, spec.physical_networks());
            let pairs: usize = regions.iter().map(|region| region.neighbours.len()).sum();
            count = match Border::lane_bits(&regions, spec.router.vcs) {
                _ if regions.len() == 1 => return (regions, 0),
                _ if needs_own_exits && !regions.iter().all(|it| it.has_own_exits(topology)) => 1,
                Some(bits) if pairs <= MOST_NEIGHBOUR_PAIRS => return (regions, bits),
                _ => (count / 2).min(MOST_NEIGHBOUR_PAIRS.isqrt() as u32),
            }
        }
    }
}

/// How many of up to `tile_vcs` a network needs, unless it has at most `untiled_vcs`.
fn tiles(spec: &NetworkSpec, untiled_vcs: u64, tile_vcs: u64) -> u64 {
    match spec.all_vcs() > untiled_vcs {
        true => spec.all_vcs().div_ceil(tile_vcs).next_power_of_two().min(MOST_CACHED_TILES),
        false => 1,
    }
}

/// The rounds of a wave. Its front spans a tile of a chain for each, and should stay in the last level of
/// the cache. Elsewhere it cannot, so the wave is long enough for nearly all rounds to be leaps.
pub(super) fn wave_rounds(regions: &[Region]) -> u64 {
    let is_chain = regions.len() > 8 && regions.iter().all(|it| it.neighbours.len() <= 2);
    if is_chain { 8 } else { 16 }
}

/// By region, its turn in the first round of a wave. No two *leapers* are neighbours, and each comes
/// just after the last of its own, so that it can run two rounds at once.
pub(super) fn turns(regions: &[Region]) -> Vec<u32> {
    let mut turns: Vec<u32> = (0..regions.len() as u32).map(|own| 2 * own).collect();
    for (own, Region { neighbours, .. }) in regions.iter().enumerate() {
        let is_leaper = |&other: &u32| turns[other as usize] % 2 == 1;
        if let Some(last) = neighbours.last().filter(|_| !neighbours.iter().any(is_leaper)) {
            turns[own] = 2 * last + 1;
        }
    }
    turns
}
