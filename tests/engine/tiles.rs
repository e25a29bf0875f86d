//! No result depends on the tiles or the threads.

use std::fmt::Debug;

use flitsim::network::Tiling;
use flitsim::study::{Scenario, Simulation};

use crate::common::{flitsim_in, scenario};

const WORKLOADS: &[&str] = &[
    "workload.load=0.3",
    "workload.load=0.3 workload.packet_flits=1 router.allocator=islip link.credit_cycles=1",
    "workload.load=0.2 workload.packet_flits=1 router.wait_for_tail_credit=true router.vcs=4",
    "topology.size=4x4 workload.load=0.05 workload.packet_flits=1 link.endpoint_cycles=70",
    "workload.load=0.0005 link.cycles=40",
    "workload.load=0.6 workload.packet_flits=1,9 routing.algorithm=adaptive link.cycles=3",
    "topology.kind=torus topology.one_way=true workload.message_bytes=300 link.flit_bits=64 router.buffer_flits=40",
    "topology.kind=dragonfly topology.routers_per_group=3 topology.global_links=1 routing.algorithm=ugal router.vcs=4",
    "topology.kind=butterfly topology.radix=2 topology.stages=4 workload.load=0.4",
    "topology.kind=butterfly topology.radix=2 topology.stages=6 endpoint.receive_cycles=2",
    "topology.kind=omega topology.radix=2 topology.stages=4 workload.load=0.3",
    "topology.kind=torus topology.size=4x3x5 topology.nodes_per_router=2 endpoint.send_cycles=3",
    "topology.kind=fat-tree topology.radix=2 topology.levels=4 routing.algorithm=nca-adaptive",
    "topology.failed_routers=9,40 router.vcs=4",
    "workload.kind=request-reply router.classes=2 endpoint.queue_packets=2",
    "workload.kind=request-reply router.classes=2 router.separate_networks=true",
    "workload.kind=request-reply router.classes=2 router.separate_networks=true topology.kind=butterfly \
     topology.radix=2 topology.stages=4 endpoint.send_cycles=2",
    "workload.kind=ghs routing.algorithm=adaptive",
    "workload.kind=async-bfs workload.load=0.1",
    "workload.kind=load-sharing workload.tasks=400 workload.service_cycles=100",
    "workload.kind=all-to-all topology.size=4x4",
    // These lock up, the first wholly and the second in some rings only.
    "topology.kind=ring topology.size=12 routing.dateline=none router.vcs=1 router.buffer_flits=2 workload.load=0.5",
    "topology.kind=torus topology.size=6x6 routing.dateline=none router.vcs=1 router.buffer_flits=3 workload.load=0.2",
];

/// All that can be seen of a run, and the tiles that it had.
fn history(scenario: &Scenario, tiling: Tiling) -> (impl PartialEq + Debug + Send + use<>, usize) {
    let mut simulation =
        Simulation::tiled(&scenario.network, scenario.workload.as_ref(), 5, tiling).unwrap();
    let (mut deliveries, mut looks) = (Vec::new(), Vec::new());
    for end in [1, 2, 77, 78, 301, 2500] {
        let knot =
            simulation.run_watching(end, |some, _| deliveries.extend_from_slice(some)).unwrap();
        let Simulation { network, traffic, .. } = &mut simulation;
        let counts = (network.flit_hops(), network.packets_held(), deliveries.len());
        let clocks = (network.now(), network.still_since(), network.moving_cycles());
        looks.push((knot, network.blocked(), counts, clocks, traffic.created(network.now())));
    }
    let outcome = simulation.traffic.outcome(simulation.network.now());
    // A process's packets are numbered in the order of all sends, which the sorted events fix.
    deliveries.sort_by_key(|it| (it.delivered, it.offer.destination, it.offer.class));
    assert!(!deliveries.is_empty());
    ((deliveries, looks, outcome), simulation.network.tiles())
}

#[test]
fn every_kind_of_workload_runs_the_same_in_tiles_on_more_threads_than_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores + 3).build().unwrap();
    for arguments in WORKLOADS {
        let scenario = scenario(arguments);
        let (whole, _) = history(&scenario, Tiling::WHOLE);
        for (tiles, parallel_flit_hops) in [(2, None), (7, Some(0)), (8, None), (1000, Some(20))] {
            let tiling = Tiling { tiles, parallel_flit_hops, bank_turn_ticks: Some(tiles * 7) };
            let (tiled, count) = pool.install(|| history(&scenario, tiling));
            assert!(count > 1, "{arguments}: it was not cut");
            assert!(tiled == whole, "{arguments}: {tiles} tiles differ");
        }
    }
}

#[test]
fn the_output_is_the_same_to_the_byte_for_any_threads() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = [1, 2, 9].map(|threads| {
        let ran = flitsim_in(
            folder.path(),
            &format!(
                "run topology.size=64x64 routing.algorithm=adaptive workload.load=0.02 run.warmup_cycles=40 \
                 run.measure_cycles=60 --json --packets packets.csv --threads {threads}"
            ),
        );
        assert!(ran.json()["packets"]["delivered"].as_u64().unwrap() > 20);
        (ran.stdout, std::fs::read_to_string(folder.path().join("packets.csv")).unwrap())
    });
    assert!(outputs[0] == outputs[1] && outputs[0] == outputs[2]);
}

#[test]
fn a_large_network_is_cut_for_the_cache_only_if_it_is_busy() {
    let tiles = |workload: &str| {
        let Scenario { network, workload, .. } =
            scenario(&format!("topology.size=32x32x16 {workload}"));
        Simulation::new(&network, workload.as_ref(), 1).unwrap().network.tiles()
    };
    let workloads = ["workload.load=0.05", "workload.load=0.001", "workload.kind=async-bfs"];
    assert_eq!(workloads.map(tiles), [16, 1, 1]);
}
