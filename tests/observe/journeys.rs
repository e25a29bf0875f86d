//! A packet's journey, stage by stage.

use std::ops::ControlFlow;

use flitsim::study::observe::{Journey, Stage, Stall, Step, journeys};
use proptest::prelude::*;

use super::{Observed, any_network, observe_trace, packets};
use crate::common::seeded;

fn all_journeys(observed: &Observed) -> Vec<Journey> {
    let mut all = Vec::new();
    let keep = |journey| {
        all.push(journey);
        ControlFlow::Continue(())
    };
    journeys(&observed.scenario, observed.result.cycles, |_| true, keep).unwrap();
    all
}

fn watched(arguments: &str, rows: &[[u64; 4]], id: u64) -> Journey {
    let observed = observe_trace(&format!("{arguments} run.watch={id}"), rows);
    observed.result.measurements.journey.unwrap()
}

fn of_head(journey: &Journey) -> impl Iterator<Item = &Step> {
    journey.steps.iter().filter(|step| step.flit == 0)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn journeys_account_for_every_cycle_and_every_stall(network in any_network(), seed: u64) {
        let rows = packets(&network, seed, 40, 0.7);
        let observed = observe_trace(&format!("{network} run.measure=links,latency"), &rows);
        let all = all_journeys(&observed);
        for journey in &all {
            let mut reached = journey.created;
            for step in of_head(journey) {
                prop_assert_eq!(step.cycle, reached, "{:#?}", journey);
                reached = step.end();
            }
            prop_assert_eq!(reached, journey.delivered.unwrap_or(observed.result.cycles));
            prop_assert!(journey.steps.iter().all(|step| !step.behind.contains(&journey.id)));
        }
        if observed.result.has_failed() {
            return Ok(());
        }
        for delivery in &observed.deliveries {
            let journey = all.iter().find(|it| it.id == delivery.offer.id).unwrap();
            prop_assert_eq!(journey.delivered, Some(delivery.delivered));
            let grants = of_head(journey).filter(|step| step.stage == Stage::VcAllocation);
            prop_assert_eq!(grants.count() as u32, delivery.hops + 1);
        }
        let measurements = &observed.result.measurements;
        let contention: i64 = all.iter().map(|it| it.latency.unwrap().contention).sum();
        prop_assert_eq!(contention, measurements.latency_split.as_ref().unwrap().total.contention);
        // Counters are in the router's cycles, and journeys in the links'.
        if !network.contains("internal_speedup") {
            let links = measurements.links.as_ref().unwrap();
            let steps = all.iter().flat_map(|it| &it.steps);
            let stalled = steps.filter(|step| matches!(step.stage, Stage::Stalled(_)));
            let counted = [&links.no_vc, &links.no_credit, &links.lost_switch, &links.link_busy];
            let total: u64 = counted.into_iter().flatten().sum();
            prop_assert_eq!(stalled.map(|step| step.cycles).sum::<u64>(), total);
        }
    }
}

#[test]
fn a_lone_head_takes_each_stage_for_as_long_as_it_is_set() {
    use Stage::*;
    let timing = "topology.size=2 router.route_cycles=2 router.vc_alloc_cycles=3 \
                  router.switch_alloc_cycles=4 router.crossbar_cycles=5 link.cycles=6 \
                  link.endpoint_cycles=7 endpoint.send_cycles=8 endpoint.receive_cycles=9";
    for (switching, stored) in [("wormhole", &[][..]), ("store-and-forward", &[(AwaitTail, 3)])] {
        let journey =
            watched(&format!("{timing} router.switching={switching}"), &[[100, 0, 1, 4]], 0);
        let router = &[(Route, 2), (VcAllocation, 3), (SwitchAllocation, 4), (Crossbar, 5)][..];
        let expected = [
            &[(SourceQueue, 8), (Injection, 1), (Link, 7)][..],
            stored,
            router,
            &[(Link, 6)],
            stored,
            router,
            &[(Link, 7), (AwaitTail, 3), (Receive, 9)],
        ];
        let found: Vec<_> = of_head(&journey).map(|step| (step.stage, step.cycles)).collect();
        assert_eq!(found, expected.concat(), "{switching}");
    }
}

#[test]
fn a_wait_names_the_packet_in_the_way() {
    // Packet 0 is long, and holds the link from router 1 to router 2 when the others want it.
    let rows = [[0, 1, 2, 30], [0, 0, 2, 3], [0, 0, 1, 3], [0, 0, 1, 1]];
    for (more, id, stage, behind) in [
        ("router.vcs=1", 1, Stage::Stalled(Stall::NoVc), 0),
        ("router.vcs=1", 2, Stage::Buffer, 1),
        ("router.vcs=1", 2, Stage::SourceQueue, 1),
        ("router.vcs=1 router.buffer_flits=3", 2, Stage::Stalled(Stall::NoCredit), 1),
        ("", 1, Stage::Stalled(Stall::LostSwitch), 0),
        ("link.flit_cycles=5 link.endpoint_flit_cycles=1", 1, Stage::Stalled(Stall::LinkBusy), 0),
    ] {
        let journey = watched(&format!("topology.size=3 {more}"), &rows, id);
        let is_expected = |step: &Step| step.stage == stage && step.behind == [behind];
        assert!(journey.steps.iter().any(is_expected), "{more}: {journey:#?}");
    }
}

#[test]
fn a_packet_in_a_deadlock_waits_to_the_end() {
    let ring = "topology.kind=ring topology.size=4 topology.one_way=true routing.dateline=none \
                router.vcs=1 router.buffer_flits=2";
    let journey = watched(ring, &[0, 1, 2, 3].map(|node| [0, node, (node + 2) % 4, 9]), 2);
    let last = of_head(&journey).last().unwrap();
    assert_eq!((journey.delivered, last.stage), (None, Stage::Stalled(Stall::NoVc)));
    assert_eq!(last.behind, [3]);
}

#[test]
fn packets_that_two_senders_start_together_have_a_journey_each() {
    let flows = "workload.kind=mixed workload.flows=[{},{sender=1}] workload.load=0.4";
    let observed = super::observe(&format!(
        "topology.size=4x4 {flows} run.warmup_cycles=0 run.measure_cycles=600"
    ));
    let journeys = all_journeys(&observed);
    let has_journey = |id| journeys.iter().any(|journey| journey.id == id);
    assert!(observed.deliveries.iter().all(|it| has_journey(it.offer.id)));
}
