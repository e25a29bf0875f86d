//! The program under a cap on its memory.

use crate::common::flitsim_within;

#[track_caller]
fn assert_stopped(mebibytes: u32, arguments: &str, phrase: &str) {
    let ran = flitsim_within(mebibytes, arguments);
    assert!(ran.status == 2 && ran.stderr.contains(phrase), "{arguments}: {}", ran.stderr);
}

#[test]
fn what_cannot_fit_is_refused_at_once() {
    for arguments in [
        "run topology.size=150x150 routing.algorithm=shortest-path",
        "run topology.size=150x150 routing.algorithm=shortest-path routing.paths=least-delay",
        "run topology.size=100x100 routing.mechanism=table",
        "run topology.size=100x100 routing.mechanism=source",
        "run topology.size=120x120 workload.pattern=locality workload.local_hops=100",
        "run workload.kind=ghs workload.graph=complete workload.processes=8000 workload.mapping=block",
        "run workload.kind=barrier workload.processes=16777216 workload.mapping=block",
        "run workload.kind=all-to-all workload.processes=8192 workload.mapping=block",
        "run workload.kind=task-farm workload.tasks=20000000",
        "routes topology.size=100x100",
    ] {
        assert_stopped(300, arguments, "of memory");
    }
}

#[test]
fn a_run_is_refused_before_its_network_is_built() {
    // Not even the wiring of these fits, so the run's estimate must have come first.
    for network in [
        "topology.size=2048x2048",
        "topology.kind=hypercube topology.dimensions=20",
        "topology.kind=hyperx topology.size=256x256",
        "topology.kind=fat-tree topology.radix=16 topology.levels=5",
        "topology.kind=butterfly topology.radix=4 topology.stages=10",
    ] {
        assert_stopped(100, &format!("run {network}"), "this run needs about");
        assert_stopped(100, &format!("topology {network}"), "wiring needs about");
    }
}

#[test]
fn so_is_a_sweep() {
    for sweep in ["topology.size=2048x2048", "--loads 0.1 --vary topology.size=2x2,2048x2048"] {
        assert_stopped(100, &format!("sweep {sweep}"), "this run needs about");
    }
}

#[test]
fn separate_networks_are_each_counted() {
    let run = "run topology.size=288x288 router.vcs=64 router.classes=2 \
               router.separate_networks=true workload.kind=request-reply";
    assert_stopped(1024, run, "GiB of memory, and there is 1.00 GiB");
}

const OVERLOAD: &str = "run topology.size=8x8 workload.packet_flits=1 workload.load=1 \
                        workload.pattern=hot-spot workload.hot_fraction=1 run.warmup_cycles=0";

#[test]
fn an_overload_ends_with_its_verdict_if_the_buffers_fit() {
    let ran = flitsim_within(100, &format!("{OVERLOAD} run.measure_cycles=100000 --json"));
    assert_eq!(ran.json()["verdict"], "saturated");
}

#[test]
fn a_backlog_that_would_fill_the_memory_stops_the_run() {
    let deep = "run.measure_cycles=1000000 router.buffer_flits=1000000";
    assert_stopped(150, &format!("{OVERLOAD} {deep}"), "backlog has filled");
}

#[test]
fn so_does_a_flood_within_one_cycle() {
    let graph = "workload.graph=complete workload.processes=1000 workload.mapping=block";
    // Each leaves room for the graph even if the system reserves 64 MiB for a second thread.
    for mebibytes in [140, 170, 200] {
        assert_stopped(mebibytes, &format!("run workload.kind=floodmax {graph}"), "backlog");
    }
}
