//! The named traffic patterns.

mod knuth;
mod numbering;
mod stress;

use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use super::Pattern;
use crate::Result;
use crate::memory;
use crate::random::Seed;
use crate::settings::{Entry, KeyInfo, List, Settings};
use crate::topology::cube::Cube;
use crate::topology::{Target, Topology};
use crate::units::{NodeId, RouterId};
use crate::wording::counted;
use crate::workloads::Context;
use numbering::Tiles;

/// The most (source, near node) pairs that the locality pattern lists.
const MOST_NEAR_PAIRS: u64 = 1 << 28;

crate::keys! {
    /// Where synthetic packets go.
    pub PATTERN: String = "workload.pattern";
    /// The hot spots of the `hot-spot` pattern.
    HOT_NODES: List<NodeId> = "workload.hot_nodes", default "0";
    /// The share of packets that the `hot-spot` pattern sends to the hot spots; the rest are uniform.
    HOT_FRACTION: f64 = "workload.hot_fraction", default "0.1", range 0..=1;
    /// How many hops away a node may be for the `locality` pattern to call it near.
    LOCAL_HOPS: u32 = "workload.local_hops", default "1";
    /// The share of packets that the `locality` pattern sends to near nodes; the rest are uniform.
    LOCAL_FRACTION: f64 = "workload.local_fraction", default "0.8", range 0..=1;
    /// The seed that picks the `random-permutation` pattern's permutation. It is `run.seed` unless given.
    PERMUTATION_SEED: u64 = "workload.permutation_seed";
}

/// The settings of every pattern.
pub(super) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    KEYS.iter().chain(stress::KEYS).chain(numbering::KEYS)
}

/// A named pattern.
pub type PatternEntry = Entry<fn(&mut Settings, &Topology, u64) -> Result<Pattern>>;

/// Every pattern.
pub const PATTERNS: &[PatternEntry] = &[
    entry(&["uniform", "uniform-random"], "Any node, the sender included.", |_, topology, _| {
        Ok(Pattern::uniform(topology))
    }),
    entry(&["transpose"], "With the nodes as a square, (x, y) sends to (y, x).", transpose),
    entry(
        &["bit-complement", "bitcomp"],
        "Node s of N sends to N − 1 − s.",
        |_, topology, _| Ok(Pattern::permutation(topology, |source| topology.nodes() - 1 - source)),
    ),
    entry(
        &["bit-reverse", "bitrev"],
        "The bits of the node's number, reversed.",
        |_, topology, _| {
            let bits = address_bits(topology)?;
            Ok(Pattern::permutation(topology, |source| {
                source.reverse_bits().unbounded_shr(32 - bits)
            }))
        },
    ),
    entry(&["shuffle"], "The bits of the node's number, rotated left by one.", |_, topology, _| {
        let top_bit = address_bits(topology)?.saturating_sub(1);
        Ok(Pattern::permutation(topology, |source| {
            (source << 1 | source >> top_bit) % topology.nodes()
        }))
    }),
    entry(
        &["tornado"],
        "⌈k/2⌉ − 1 further on in every dimension of size k.",
        |settings, topology, _| shifted(settings, topology, |size| size.div_ceil(2) - 1),
    ),
    entry(
        &["neighbour", "neighbor"],
        "One further on in every dimension.",
        |settings, topology, _| shifted(settings, topology, |_| 1),
    ),
    entry(
        &["random-permutation", "randperm"],
        "One destination each, fixed by a seed.",
        random_permutation,
    ),
    entry(&["hot-spot", "hotspot"], "A share of all packets goes to a few nodes.", hot_spot),
    entry(
        &["locality", "local"],
        "A share of each node's packets goes to other nodes near it.",
        locality,
    ),
    entry(
        &["booksim-permutation"],
        "The random permutation that a seed gives in BookSim.",
        knuth::permutation,
    ),
    entry(&["background"], "Any node but a few.", stress::background),
    entry(&["diagonal"], "A third to the next node, the rest to oneself.", stress::diagonal),
    entry(
        &["asymmetric"],
        "Oneself, or one's twin in the other half of the nodes.",
        stress::asymmetric,
    ),
    entry(&["taper64"], "Of 8×8 nodes, half to the 3×3 block around the sender.", stress::taper),
    entry(
        &["next-group"],
        "Any node of the next group: a dragonfly's worst case.",
        stress::next_group,
    ),
    entry(
        &["row-to-column"],
        "With the nodes as a square, row i sends anywhere in column i.",
        stress::row_to_column,
    ),
];

const fn entry(
    names: &'static [&'static str],
    summary: &'static str,
    build: fn(&mut Settings, &Topology, u64) -> Result<Pattern>,
) -> PatternEntry {
    Entry { names, summary, keys: &[], build }
}

pub(super) fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Pattern> {
    let topology = &context.network.topology;
    let entry = settings.pick(&PATTERN, "uniform", PATTERNS)?;
    let pattern = (entry.build)(settings, topology, context.seed)?;
    // Locality goes by the wiring, and not by the nodes' numbers.
    if entry.name() == "locality" {
        return Ok(pattern);
    }
    match Tiles::from_settings(settings, topology)? {
        Some(tiles) => tiles.place(pattern, topology),
        None => Ok(pattern),
    }
}

fn address_bits(topology: &Topology) -> Result<u32> {
    let nodes = topology.nodes();
    nodes.is_power_of_two().then(|| nodes.ilog2()).ok_or_else(|| {
        let cause =
            format!("this pattern permutes address bits, and {nodes} nodes is not a power of two");
        PATTERN.error(cause, "change the size of the network, or use `random-permutation`")
    })
}

fn transpose(_: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let (nodes, side) = (topology.nodes(), topology.nodes().isqrt());
    if side * side != nodes {
        let cause = format!("transpose needs a square number of nodes, and there are {nodes}");
        return Err(PATTERN.error(cause, "change the size of the network, or use another pattern"));
    }
    Ok(Pattern::permutation(topology, |source| source % side * side + source / side))
}

/// Outside cubes, the nodes count as one ring unless a grid is given.
fn shifted(
    settings: &mut Settings,
    topology: &Topology,
    shift_along: impl Fn(u32) -> u32,
) -> Result<Pattern> {
    let shift = |at: u32, size: u32| (at + shift_along(size)) % size;
    let grid = numbering::grid(settings, topology)?;
    let cube = topology.shape_as::<Cube>().filter(|_| grid.is_none());
    let sizes = grid.unwrap_or(vec![topology.nodes()]);
    Ok(Pattern::permutation(topology, |source| match cube {
        Some(cube) => {
            let (router, seat) =
                (source / cube.nodes_per_router(), source % cube.nodes_per_router());
            let there =
                cube.coordinates(router).zip(cube.axes()).map(|(at, axis)| shift(at, axis.size));
            cube.router_at(there) * cube.nodes_per_router() + seat
        }
        None => {
            let step = |(there, stride), &size| {
                (there + shift(source / stride % size, size) * stride, stride * size)
            };
            sizes.iter().fold((0, 1), step).0
        }
    }))
}

fn random_permutation(settings: &mut Settings, topology: &Topology, seed: u64) -> Result<Pattern> {
    let seed = settings.get_or(&PERMUTATION_SEED, seed)?;
    let mut shuffled: Vec<_> = topology.live_nodes().collect();
    shuffled.shuffle(&mut Seed::new(seed, "permutation").stream());
    Ok(Pattern::favouring(topology, 1.0, |source| {
        topology.is_alive(source).then(|| shuffled.pop()).flatten()
    }))
}

fn hot_spot(settings: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let List(nodes) = settings.get(&HOT_NODES)?;
    let remedy = format!("list live nodes from 0 to {}", topology.nodes() - 1);
    if let Some(node) =
        nodes.iter().find(|&&node| node >= topology.nodes() || !topology.is_alive(node))
    {
        return Err(HOT_NODES.error(format!("there is no live node {node}"), remedy));
    }
    if nodes.is_empty() {
        return Err(HOT_NODES.error("the list is empty", remedy));
    }
    Ok(Pattern::converging(topology, settings.get(&HOT_FRACTION)?, nodes))
}

fn locality(settings: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let hops = settings.get(&LOCAL_HOPS)?;
    let near = |source| {
        let start = topology.entry(source).map(|entry| entry.router);
        let mut nodes = start.map_or(Vec::new(), |start| nodes_within(topology, start, hops));
        nodes.retain(|&node| node != source);
        nodes
    };
    let samples = || {
        (0..16)
            .map(|part| near((u64::from(topology.nodes()) * (2 * part + 1) / 32) as NodeId).len())
    };
    let remedy = "lower it, or use the uniform pattern";
    match samples().max().unwrap_or(0) as u64 {
        0 => Err(LOCAL_HOPS.error(
            format!("no node is within {hops} of another", hops = counted(hops, "hop")),
            "raise it",
        )),
        most if most * u64::from(topology.nodes()) > MOST_NEAR_PAIRS => Err(LOCAL_HOPS.error(
            format!("more than {MOST_NEAR_PAIRS} pairs of nodes are within {hops} hops"),
            remedy,
        )),
        most => {
            // A list that grows may take twice its room.
            let bytes = most * u64::from(topology.nodes()) * 2 * size_of::<NodeId>() as u64;
            memory::ensure(bytes, "the list of near nodes", remedy)
                .map_err(|it| it.about(LOCAL_HOPS))?;
            Ok(Pattern::favouring(topology, settings.get(&LOCAL_FRACTION)?, near))
        }
    }
}

fn nodes_within(topology: &Topology, start: RouterId, hops: u32) -> Vec<NodeId> {
    let mut seen = FxHashSet::from_iter([start]);
    let (mut routers, mut next, mut nodes) = (vec![(start, 0)], 0, Vec::new());
    while let Some(&(router, distance)) = routers.get(next) {
        next += 1;
        for link in topology.outputs(router) {
            match topology.target(link) {
                Target::Node(node) => nodes.push(node),
                Target::Router { router, .. } if distance < hops && seen.insert(router) => {
                    routers.push((router, distance + 1));
                }
                _ => {}
            }
        }
    }
    nodes
}
