//! Wiring, closed forms and refusals.

use std::collections::BTreeSet;

use flitsim::topology::{Target, Topology};

use super::{arguments, hops_from, spec};
use crate::common::{assert_near, refusal};

/// Networks with their nodes, routers and one-way links between routers, counted on paper.
const SIZES: &[(&str, [usize; 3])] = &[
    ("crossbar", [8, 1, 0]),
    ("crossbar size=1", [1, 1, 0]),
    ("tree", [64, 63, 124]),
    ("tree radix=3 levels=3 nodes_per_router=1", [9, 13, 24]),
    ("tree radix=4 levels=2", [16, 5, 8]),
    ("tree radix=2 levels=4", [16, 15, 28]),
    ("fat-tree", [64, 48, 256]),
    ("fat-tree levels=1", [4, 1, 0]),
    ("fat-tree levels=2", [16, 8, 32]),
    ("fat-tree radix=2 levels=3", [8, 12, 32]),
    ("fat-tree radix=2 levels=3 up_links=[1,2]", [8, 8, 16]),
    ("fat-tree radix=2 levels=3 up_links=[1,4]", [8, 10, 24]),
    ("fat-tree radix=2 levels=3 up_links=[3,1]", [8, 13, 36]),
    ("fat-tree radix=3 levels=3 nodes_per_router=2", [18, 27, 108]),
    ("fat-tree levels=2 up_links=3", [16, 7, 24]),
    ("fat-tree levels=4 up_links=[2,4]", [256, 160, 768]),
    ("butterfly", [64, 192, 320]),
    ("butterfly stages=1", [2, 1, 0]),
    ("butterfly stages=3", [8, 12, 16]),
    ("butterfly radix=4 stages=2 nodes_per_router=1", [4, 8, 16]),
    ("butterfly radix=3 stages=3 nodes_per_router=5", [45, 27, 54]),
    ("omega", [64, 192, 320]),
    ("omega radix=3 stages=3 extra_stages=2", [27, 45, 108]),
    ("benes", [64, 352, 640]),
    ("benes stages=3", [4, 6, 8]),
    ("benes stages=5", [8, 20, 32]),
    ("benes radix=3 stages=5", [27, 45, 108]),
    ("dragonfly", [72, 36, 180]),
    ("dragonfly nodes_per_router=4", [1056, 264, 2904]),
    ("dragonfly nodes_per_router=1", [6, 6, 12]),
    ("dragonfly routers_per_group=5 global_links=1", [60, 30, 150]),
    ("dragonfly routers_per_group=1 global_links=1", [4, 2, 2]),
    ("dragonfly groups=4", [32, 16, 72]),
    ("dragonfly groups=2", [16, 8, 40]),
    ("hyperx", [64, 64, 896]),
    ("hyperx size=6", [6, 6, 30]),
    ("hyperx size=4x4", [16, 16, 96]),
    ("hyperx size=2x1x5", [10, 10, 50]),
    ("hyperx size=3x4", [12, 12, 60]),
    ("flattened-butterfly size=3x2x3 nodes_per_router=3", [54, 18, 90]),
    ("linear-array", [8, 8, 14]),
    ("line size=6 nodes_per_router=2", [12, 6, 10]),
];

fn links(topology: &Topology) -> Vec<(u32, u32)> {
    let from = |router| topology.neighbours(router).map(move |(_, next)| (router, next));
    (0..topology.routers()).flat_map(from).collect()
}

#[test]
fn sizes_are_those_counted_on_paper() {
    for (network, expected) in SIZES {
        let topology = spec(network).topology;
        let counts =
            [topology.nodes() as usize, topology.routers() as usize, links(&topology).len()];
        assert_eq!(counts, *expected, "{network}");
        let label = |router| topology.shape().router_label(router);
        let labels: BTreeSet<_> = (0..topology.routers()).map(label).collect();
        assert_eq!(labels.len(), expected[1], "{network}: labels");
    }
}

#[test]
fn no_two_links_end_at_one_port() {
    for (network, _) in SIZES {
        let (topology, mut inputs) = (spec(network).topology, BTreeSet::new());
        for link in 0..topology.link_ids() {
            if let Target::Router { router, port } = topology.target(link) {
                assert!(inputs.insert((router, port)), "{network}");
                assert!(usize::from(port) < topology.outputs(router).len(), "{network}");
            }
        }
    }
}

#[test]
fn distances_agree_with_breadth_first_search() {
    let mut figures = 0;
    for (network, _) in SIZES {
        let topology = spec(network).topology;
        let form = topology.shape().closed_form();
        let hops: Vec<_> =
            (0..topology.nodes()).flat_map(|node| hops_from(&topology, node)).collect();
        if let Some(diameter) = form.diameter {
            assert_eq!(Some(&(diameter as usize)), hops.iter().max(), "{network}");
            figures += 1;
        }
        if let Some(mean) = form.mean_distance {
            assert_near(
                mean,
                hops.iter().sum::<usize>() as f64 / hops.len() as f64,
                1e-12,
                network,
            );
            figures += 1;
        }
    }
    assert!(figures >= 70, "{figures}");
}

/// Tries every split of the routers that keeps each node's two routers together and halves the nodes.
fn least_cut(topology: &Topology) -> Option<u64> {
    let links = links(topology);
    let is_two_way = links.iter().all(|&(from, to)| links.contains(&(to, from)));
    let cut = |upper: u32| {
        let side = |router| upper >> router & 1;
        let mut upper_nodes = 0;
        for node in 0..topology.nodes() {
            let exit = side(topology.exit(node).router);
            upper_nodes += (side(topology.entry(node)?.router) == exit).then_some(exit)?;
        }
        (2 * upper_nodes == topology.nodes())
            .then(|| links.iter().filter(|&&(from, to)| side(from) != side(to)).count() as u64)
    };
    Some((0..1 << topology.routers()).filter_map(cut).min()? / if is_two_way { 2 } else { 1 })
}

#[test]
fn bisections_agree_with_trying_every_cut() {
    let mut figures = 0;
    for (network, _) in SIZES.iter().filter(|(_, [_, routers, _])| *routers <= 20) {
        let topology = spec(network).topology;
        if let Some(bisection) = topology.shape().closed_form().bisection_links {
            assert_eq!(Some(bisection), least_cut(&topology), "{network}");
            figures += 1;
        }
    }
    assert!(figures >= 15, "{figures}");
}

#[test]
fn descriptions_name_the_network() {
    let cases = [
        ("crossbar size=5", "5-port crossbar", "0"),
        ("array size=5", "linear array of 5", "(4)"),
        ("tree levels=3", "2-ary tree of 3 levels", "L2:0"),
        ("fat-tree", "4-ary 3-tree", "L2:15"),
        ("fat-tree up_links=[2,4]", "4-ary 3-tree with 2, 4 up-links", "L2:7"),
        ("butterfly radix=4", "4-ary 3-stage butterfly", "S2:15"),
        ("omega stages=3 extra_stages=1", "2-ary 3-stage omega network + 1 extra", "S3:3"),
        ("benes stages=5", "2-ary 5-stage Beneš network", "S4:3"),
        ("dragonfly", "dragonfly of 9 groups (p=2, a=4, h=2)", "G8:3"),
        ("hyperx size=3x5", "3×5 HyperX", "(2,4)"),
    ];
    for (network, description, last_router) in cases {
        let topology = spec(network).topology;
        assert_eq!(topology.shape().describe(), description);
        assert_eq!(topology.shape().router_label(topology.routers() - 1), last_router);
    }
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let cases = [
        ("crossbar size=4x4", "one number"),
        ("crossbar size=40000", "ports on one router"),
        ("crossbar nodes_per_router=2", "no effect"),
        ("array size=4x4", "use a mesh"),
        ("tree radix=1", "out of range"),
        ("tree up_links=2", "no effect"),
        ("tree radix=300 levels=3", "more than 16777216 nodes"),
        ("tree radix=32768 levels=24", "more than 16777216 nodes"),
        ("fat-tree radix=2 levels=20 up_links=32768", "more than 16777216 routers"),
        ("fat-tree radix=32768 levels=2 nodes_per_router=1", "ports on one router"),
        ("fat-tree up_links=[2,2,2]", "3 numbers cannot fit 2 levels"),
        ("fat-tree up_links=[]", "0 numbers"),
        ("butterfly radix=32768 stages=47", "more than 16777216 nodes"),
        ("omega stages=3 extra_stages=3", "at most 2"),
        ("benes stages=4", "odd number"),
        ("benes stages=47", "more than 16777216 routers"),
        ("dragonfly groups=10", "at most 9"),
        ("dragonfly routers_per_group=32768 global_links=32768", "more than 16777216 nodes"),
        ("hyperx size=16777216x16777216x16777216", "more than 16777216 nodes"),
        ("hyperx size=4096x4096", "more than 268435456 ports"),
        ("mesh routing.algorithm=nca", "a tree or a fat tree"),
        ("tree routing.algorithm=destination-tag", "a butterfly, omega or Beneš"),
        ("torus routing.algorithm=minimal", "a dragonfly, a HyperX or a crossbar"),
        ("hyperx routing.algorithm=romm", "a mesh, torus, ring or hypercube"),
        ("butterfly routing.algorithm=valiant", "`destination-tag`"),
        ("benes routing.algorithm=ugal", "`destination-tag`"),
        ("dragonfly router.vcs=1", "needs 2 VCs"),
        ("dragonfly routing.algorithm=valiant", "needs 3 VCs"),
        ("dragonfly routing.algorithm=ugal", "needs 3 VCs"),
        ("mesh routing.algorithm=valiant router.vcs=1", "needs 2 VCs"),
        ("torus routing.algorithm=romm router.vcs=3", "needs 4 VCs and has 3"),
        ("torus routing.algorithm=valiant router.vcs=1", "needs 4 VCs and has 1"),
        ("ring one_way=true routing.algorithm=ugal routing.dateline=at-entry", "one-way ring"),
        ("fat-tree routing.selector=random", "no effect"),
    ];
    for (network, cause) in cases {
        let error = refusal(&arguments(network));
        assert!(error.contains(cause), "{network}: {error}");
    }
}
