//! Flits, stalls and occupancy by link.

use flitsim::study::channel_load::ideal_of;
use flitsim::study::observe::{LinkKind, Links};
use proptest::prelude::*;

use super::{Observed, any_network, observe, observe_trace, packets};
use crate::common::{assert_near, seeded};

fn links(observed: &Observed) -> &Links {
    observed.result.measurements.links.as_ref().unwrap()
}

fn flits_on(links: &Links, kinds: &[LinkKind]) -> u64 {
    links.kind.iter().zip(&links.flits).filter(|(it, _)| kinds.contains(it)).map(|it| it.1).sum()
}

/// No VC, no credit, lost the switch and link busy, over all links.
fn stalls(observed: &Observed) -> [u64; 4] {
    let Links { no_vc, no_credit, lost_switch, link_busy, .. } = links(observed);
    [no_vc, no_credit, lost_switch, link_busy].map(|counts| counts.iter().sum())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn counts_on_router_and_ejection_links_sum_to_the_flit_hops(network in any_network(), seed: u64) {
        let rows = packets(&network, seed, 60, 0.7);
        let observed = observe_trace(&format!("{network} run.measure=links"), &rows);
        let links = links(&observed);
        let flit_hops = flits_on(links, &[LinkKind::Router, LinkKind::Ejection]);
        prop_assert_eq!(flit_hops, observed.result.flit_hops);
        prop_assert_eq!(flits_on(links, &[LinkKind::Unused]), 0);
        if !observed.result.has_failed() {
            let injected = flits_on(links, &[LinkKind::Injection]);
            prop_assert_eq!(injected, flits_on(links, &[LinkKind::Ejection]));
            prop_assert!(injected >= rows.iter().map(|row| row[3]).sum());
        }
    }
}

#[test]
fn the_warm_up_is_left_out() {
    let flit_hops = |cycles| {
        let length = format!("run.warmup_cycles=0 run.measure_cycles={cycles}");
        observe(&format!("topology.size=4x4 {length}")).result.flit_hops
    };
    let later =
        observe("topology.size=4x4 run.warmup_cycles=300 run.measure_cycles=200 run.measure=links");
    let counted = flits_on(links(&later), &[LinkKind::Router, LinkKind::Ejection]);
    assert_eq!(counted, flit_hops(500) - flit_hops(300));
}

#[test]
fn uniform_traffic_gives_the_computed_loads() {
    const CYCLES: f64 = 12_000.0;
    for (network, load) in [
        ("topology.size=4x4", 0.3),
        ("topology.kind=torus topology.size=5x3", 0.3),
        ("topology.size=4x3 routing.algorithm=valiant router.vcs=4", 0.15),
        ("topology.kind=fat-tree topology.radix=2 topology.levels=3", 0.3),
        ("topology.size=4x4 link.flit_cycles=3 link.endpoint_flit_cycles=2", 0.1),
    ] {
        let observed = observe(&format!(
            "{network} workload.load={load} workload.packet_flits=1 run.measure=links \
             run.warmup_cycles=300 run.measure_cycles={CYCLES}"
        ));
        let (computed, links) = (ideal_of(&observed.scenario).unwrap().loads, links(&observed));
        assert_eq!(computed.len(), links.utilization.len());
        for (link, (per_load, &measured)) in computed.iter().zip(&links.utilization).enumerate() {
            // A count of independent packets varies by at most its square root.
            let deviations = 4.5 / (links.flits[link].max(1) as f64).sqrt();
            assert_near(measured, per_load * load, deviations, &format!("{network}: link {link}"));
        }
        let totals = [links.utilization.iter().sum(), load * computed.iter().sum::<f64>()];
        assert_near(totals[0], totals[1], 0.02, network);
    }
}

#[test]
fn separate_networks_count_the_busier_copy_of_a_link() {
    let observed = observe(
        "topology.size=2 workload.kind=request-reply router.classes=2 router.separate_networks=true \
         workload.packet_flits=1 workload.reply_flits=4 workload.load=0.1 run.measure=links \
         run.warmup_cycles=100 run.measure_cycles=5000",
    );
    let (links, link) = (links(&observed), observed.scenario.network.topology.injection_link(0));
    let all_flits = links.flits[link as usize] as f64 / 5000.0;
    assert_near(links.utilization[link as usize], 0.8 * all_flits, 0.05, "the replies' share");
}

#[test]
fn stalls_match_counts_worked_out_on_paper() {
    let meeting = [[0, 0, 1, 4], [0, 2, 1, 4]];
    let cases: [(_, &[[u64; 4]], _); 6] = [
        ("", &[[0, 0, 2, 4]], [0, 0, 0, 0]),
        // The loser waits from its first request until the cycle after the winner's tail.
        ("router.vcs=1", &meeting, [5, 0, 0, 0]),
        // They ask for the same VC, so one is a cycle late. Then each of the next six flits beats one.
        ("", &meeting, [1, 0, 6, 0]),
        // The second flit is there a cycle after the first and waits two for the link. Its ejection
        // link has room for it.
        ("link.flit_cycles=3 link.endpoint_flit_cycles=1", &[[0, 0, 1, 2]], [0, 0, 0, 2]),
        // The source gets its credit back in cycle 6, so it stalls for 5. The flit is in the router
        // from 8, and the head's credit comes in 4 + 2 × 1000 + 5, while the clock jumps.
        ("router.buffer_flits=1 link.cycles=1000", &[[0, 0, 1, 2]], [0, 5 + 2001, 0, 0]),
        // The second packet gets the bus once the first's four flits have gone.
        ("topology.kind=bus link.access=central", &meeting, [0, 0, 0, 1 + 6]),
    ];
    for (more, rows, expected) in cases {
        let observed = observe_trace(&format!("topology.size=3 {more} run.measure=links"), rows);
        assert_eq!(stalls(&observed), expected, "{more}");
    }
}

#[test]
fn a_stall_counts_for_the_link_that_was_wanted() {
    let rows = [[0, 0, 1, 4], [0, 2, 1, 4]];
    let observed = observe_trace("topology.size=3 router.vcs=1 run.measure=links", &rows);
    let links = links(&observed);
    let link = links.no_vc.iter().position(|&count| count > 0).unwrap();
    assert_eq!((links.kind[link], links.from[link], links.to[link]), (LinkKind::Ejection, 1, 1));
}

#[test]
fn occupancy_matches_counts_worked_out_on_paper() {
    // Each of 4 flits stays for the route, VC and switch stages, and if stored for 3 cycles more.
    for (switching, stay_cycles, peak) in [("wormhole", 3.0, 3), ("store-and-forward", 6.0, 4)] {
        let arguments = format!("topology.size=3 router.switching={switching} run.measure=buffers");
        let result = observe_trace(&arguments, &[[5000, 0, 2, 4]]).result;
        let buffers = result.measurements.buffers.unwrap();
        let used = buffers.mean_flits.iter().zip(&buffers.peak_flits).filter(|it| *it.1 > 0);
        assert_eq!(used.clone().count(), 3);
        for (mean, &most) in used {
            assert_near(mean * result.cycles as f64, 4.0 * stay_cycles, 0.001, switching);
            assert_eq!(most, peak);
        }
    }
}

#[test]
fn a_locked_ring_keeps_its_buffers_full() {
    let result = observe(
        "topology.kind=ring topology.size=8 topology.one_way=true routing.dateline=none router.vcs=1 \
         router.buffer_flits=2 workload.load=0.9 workload.packet_flits=8 run.measure=buffers,links \
         run.warmup_cycles=500 run.measure_cycles=400",
    )
    .result;
    let (links, buffers) =
        (result.measurements.links.unwrap(), result.measurements.buffers.unwrap());
    for link in (0..links.kind.len()).filter(|&link| links.kind[link] == LinkKind::Router) {
        assert_eq!((links.flits[link], buffers.mean_flits[link]), (0, 2.0));
        assert!(links.no_vc[link] + links.no_credit[link] >= 400);
    }
}

#[test]
fn senders_that_share_a_link_are_counted_once() {
    let flows = "workload.kind=mixed workload.flows=[{},{sender=1}] workload.load=0.4";
    let length = "run.warmup_cycles=0 run.measure_cycles=5000";
    let observed = observe(&format!("topology.size=4x4 {flows} {length} run.measure=links"));
    let [injected, ejected] = [LinkKind::Injection, LinkKind::Ejection]
        .map(|kind| flits_on(links(&observed), &[kind]) as f64);
    assert_near(injected, ejected, 0.02, "flits");
}
