//! What a sweep finds.

use flitsim::settings::Settings;
use flitsim::study::run::Verdict;
use flitsim::study::sweep::{Curve, Plan, SweepResult, sweep};

use super::result_of;
use super::verdicts::DEADLOCKING;
use crate::common::{assert_near, flitsim, flitsim_in, folder_with};

fn swept(arguments: &str, vary: &[&str], loads: Option<&[f64]>, threads: usize) -> SweepResult {
    let vary: Vec<_> = vary.iter().map(|&it| it.to_owned()).collect();
    let plan = Plan::new(&Settings::from_arguments(arguments).unwrap(), &vary, loads).unwrap();
    sweep(&plan, threads, &mut |_| {}).unwrap()
}

fn curve(arguments: &str) -> Curve {
    swept(arguments, &[], None, 2).curves.remove(0)
}

/// All four nodes send to one, whose link takes a flit in every cycle.
#[test]
fn saturation_is_found_to_1_percent_and_the_points_crowd_towards_it() {
    let curve = curve(
        "topology.size=2x2 router.vcs=8 workload.packet_flits=1 workload.pattern=hot-spot \
         workload.hot_fraction=1",
    );
    assert_near(curve.saturation_load.unwrap(), 0.25, 0.01, "saturation");
    assert_eq!((curve.ideal_throughput, curve.saturation_is_rough), (Some(0.25), false));
    let count = |range: std::ops::Range<f64>| {
        curve.points.iter().filter(|point| range.contains(&point.load.unwrap())).count()
    };
    assert!(count(0.0..0.0625) >= 1 && count(0.1875..0.25) >= 2 * count(0.0..0.0625));
    for point in &curve.points {
        assert_eq!(point.result.verdict == Verdict::Saturated, point.load > curve.saturation_load);
    }
    assert_near(curve.points.last().unwrap().result.accepted_load, 0.25, 0.01, "overload");
}

/// BookSim has this network stable at 0.12, and accepting 0.064 when overloaded.
#[test]
fn saturation_is_not_the_throughput_after_a_collapse() {
    let curve = curve(
        "topology.kind=torus routing.dateline=at-entry router.buffer_flits=8 link.cycles=2 \
         link.credit_cycles=1 workload.pattern=tornado workload.packet_flits=4 \
         run.max_flit_hops=4e6",
    );
    assert!((0.12..0.15).contains(&curve.saturation_load.unwrap()), "{:?}", curve.saturation_load);
    assert_near(curve.points.last().unwrap().result.accepted_load, 0.0643, 0.05, "overload");
}

#[test]
fn a_network_may_carry_the_highest_load() {
    let curve =
        curve("topology.size=[2] router.vcs=8 workload.packet_flits=1 workload.pattern=neighbour");
    assert_eq!((curve.saturation_load, curve.unstable_load), (Some(1.0), None));
    assert!(curve.points.len() > 5);
    assert!(curve.points.iter().all(|point| point.result.verdict == Verdict::Converged));
}

/// One node's source is a queue that random arrivals fill exactly at a load of 1.
#[test]
fn the_points_of_a_tiny_network_are_kept_short() {
    let curve = curve("topology.size=1 workload.packet_flits=2");
    assert_eq!((curve.saturation_load, curve.unstable_load), (Some(1.0), None));
    assert!(curve.points.iter().all(|point| point.result.packets.delivered < 1_300_000));
    let last = curve.points.last().unwrap();
    assert_eq!((last.load, last.result.verdict), (Some(0.94), Verdict::Inconclusive));
    assert!(last.result.reason.contains("--loads"), "{}", last.result.reason);
}

#[test]
fn zero_load_latency_follows_the_formula_for_crossed_settings() {
    let vary = ["router.switching=wormhole,store-and-forward", "topology.size=[4,4],16x16"];
    let mixed = "workload.packet_flits=[1,9] workload.packet_weights=[3,1]";
    let curves = swept(mixed, &vary, Some(&[0.0]), 2).curves;
    let cases = [(0.0, 4.0, 1e-9), (0.0, 16.0, 0.005), (2.0, 4.0, 1e-9), (2.0, 16.0, 0.005)];
    assert_eq!(curves.len(), cases.len());
    for (curve, (stored, side, tolerance)) in curves.iter().zip(cases) {
        let routers = 2.0 * (side - 1.0 / side) / 3.0 + 1.0;
        let expected = routers * (4.0 + stored) + (routers - 1.0) + 2.0 + 3.0;
        assert_near(curve.zero_load_latency.unwrap(), expected, tolerance, &curve.label);
    }
}

#[test]
fn replies_and_flows_meet_nothing_at_zero_load() {
    for workload in [
        "workload.kind=request-reply workload.packet_flits=1 workload.reply_flits=7",
        "workload.kind=mixed workload.flows=[{share=1,packet_flits=1},{share=1,packet_flits=7}]",
    ] {
        let arguments = format!("topology.size=2x2 router.classes=2 {workload}");
        let curve = swept(&arguments, &[], Some(&[0.0]), 1).curves.remove(0);
        // Two routers, the link between them, the nodes' links, and four flits.
        assert_eq!(curve.zero_load_latency, Some(2.0 * 4.0 + 1.0 + 2.0 + 4.0), "{workload}");
    }
}

#[test]
fn listed_loads_are_plain_runs_that_only_bracket_saturation() {
    let curve = swept("topology.size=3x3", &[], Some(&[1.0, 0.2]), 2).curves.remove(0);
    assert_eq!(curve.points[0].result, result_of("topology.size=3x3 workload.load=0.2"));
    let found = (curve.stable_load, curve.unstable_load, curve.saturation_load);
    assert_eq!(found, (Some(0.2), Some(1.0), None));
}

#[test]
fn threads_change_nothing_and_a_low_cap_is_owned_up_to() {
    let on = |threads| {
        swept("topology.size=3x3 run.max_cycles=3000", &["router.vcs=1,2"], None, threads)
    };
    let result = on(1);
    assert_eq!(result, on(5));
    assert!(result.curves.iter().all(|curve| curve.saturation_is_rough));
}

#[test]
fn a_deadlocked_point_is_recorded_and_fails_the_sweep() {
    let ran = flitsim(&format!("sweep {DEADLOCKING} run.max_cycles=5000 --json"));
    let json = ran.json();
    let last = json["curves"][0]["points"].as_array().unwrap().last().unwrap();
    assert_eq!((ran.status, last["verdict"].as_str()), (1, Some("deadlocked")));
    assert!(last["latency"].is_null() && last["knot"].is_object());
}

#[test]
fn a_replaced_load_is_noted_and_the_default_one_is_no_obstacle() {
    let short = "sweep topology.size=2x2 run.measure_cycles=100 --loads 0.01";
    assert!(
        flitsim(&format!("{short} workload.load=0.3")).stderr.contains("workload.load is not used")
    );
    let rare = flitsim(&format!("{short} workload.injection=on-off workload.off_cycles=9000"));
    assert_eq!(rare.status, 0, "{}", rare.stderr);
}

/// The packet crosses 14 links and 15 routers.
#[test]
fn a_trace_runs_once_for_each_value() {
    let folder = folder_with(&[("t.csv", "cycle,source,destination,flits\n0,0,63,1\n")]);
    let command = "sweep workload.kind=trace workload.file=t.csv --vary link.cycles=1,10 --out o";
    let json = flitsim_in(folder.path(), &format!("{command} --json")).json();
    assert_eq!(
        [0, 1].map(|at| json["curves"][at]["points"][0]["cycles"].as_u64()),
        [Some(77), Some(203)]
    );
    for chart in ["cycles.svg", "workload-last-delivery.svg"] {
        assert!(
            std::fs::read_to_string(folder.path().join("o").join(chart))
                .unwrap()
                .contains("link.cycles")
        );
    }
    std::fs::write(folder.path().join("t.csv"), "cycle,source,destination,flits\n0,0,9,1\n")
        .unwrap();
    assert_eq!(flitsim_in(folder.path(), command).status, 2, "another trace is another study");
}
