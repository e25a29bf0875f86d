//! The flows, batches and patterns that BookSim files need, against their definitions.

use std::collections::BTreeSet;

use flitsim::network::{Delivery, Role};
use flitsim::study::Simulation;
use flitsim::study::run::run;

use crate::common::{assert_near, refusal, scenario};

fn deliveries(arguments: &str, cycles: u64) -> Vec<Delivery> {
    let scenario = scenario(&format!("topology.size=4x4 {arguments}"));
    let mut simulation = Simulation::new(&scenario.network, scenario.workload.as_ref(), 1).unwrap();
    let mut all = Vec::new();
    simulation.run_until(cycles, |deliveries| all.extend(deliveries)).unwrap();
    all
}

#[test]
fn flows_have_their_shares_patterns_classes_and_replies() {
    let flows = r#"[{share=3,packet_flits=1,reply_flits=4},{pattern="bitcomp",class=[0,1]}]"#;
    let arguments = "workload.kind=mixed router.classes=2 workload.response_cycles=3";
    let all = deliveries(&format!("{arguments} workload.flows={flows}"), 20_000);
    let of = |role| all.iter().filter(move |it| it.offer.role == role);
    // A load of 0.1 in packets of 2 flits on average, from 16 nodes.
    assert_near(of(Role::Request).count() as f64, 12_000.0, 0.03, "requests");
    assert_near(of(Role::OneWay).count() as f64, 4000.0, 0.05, "others");
    assert_near(
        of(Role::OneWay).filter(|it| it.offer.class == 1).count() as f64,
        2000.0,
        0.08,
        "class",
    );
    assert!(of(Role::OneWay).all(|it| it.offer.source + it.offer.destination == 15));
    let asked: BTreeSet<_> =
        of(Role::Request).map(|it| (it.offer.destination, it.offer.source, it.delivered)).collect();
    for Delivery { offer, .. } in of(Role::Reply) {
        assert!(asked.contains(&(offer.source, offer.destination, offer.created)));
        assert_eq!((offer.flits, offer.class), (4, 1));
    }
    assert_near(of(Role::Reply).count() as f64, asked.len() as f64, 0.01, "replies");
    assert_eq!(of(Role::Reply).map(|it| it.injected - it.offer.created).min(), Some(3));
}

#[test]
fn a_short_packet_passes_a_long_one_only_from_another_sender() {
    let longest_wait = |sender| {
        let flows = format!("[{{packet_flits=100}},{{packet_flits=1,sender={sender}}}]");
        let all = deliveries(&format!("workload.kind=mixed workload.flows={flows}"), 50_000);
        let short = all.iter().filter(|it| it.offer.flits == 1);
        short.map(|it| it.injected - it.offer.created).max().unwrap()
    };
    assert!(longest_wait(0) > 90 && longest_wait(1) < 10, "{}", longest_wait(1));
    let batch = refusal("workload.kind=packet-batch workload.flows=[{},{sender=1}]");
    assert!(batch.contains("one sender for a batch"), "{batch}");
}

#[test]
fn bad_flows_are_refused() {
    let cases = [
        ("[]", "there are 0 flows"),
        ("[{sender=1}]", "more senders than there are flows"),
        ("[{share=0}]", "every share is 0"),
        ("[{share=-1}]", "`share` is out of range"),
        ("[{},{class=1}]", "flow 2: workload.flows: there is no such message class"),
        ("[{reply_flits=0}]", "`reply_flits` is out of range"),
        ("[{hot_nodes=3}]", "`hot_nodes` has no effect"),
        ("[{load=0.1}]", "`load` has no effect"),
        ("[{packet_flits=0}]", "flow 1: workload.packet_flits"),
        ("[{packet_flits=1}] workload.packet_flits=2", "workload.packet_flits: it has no effect"),
        ("[{reply_flits=1}] endpoint.queue_packets=1", "could block a reply"),
        ("[{}] workload.load=81", "out of range"),
    ];
    for (flows, cause) in cases {
        let message = refusal(&format!("workload.kind=mixed workload.flows={flows}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn batches_take_the_time_worked_out_on_paper() {
    // Two routers: a lone 5-flit packet takes 2·4 + 1 + 2 + 5 cycles, and one of 1 flit takes 12.
    let pair = "topology.size=2 router.vcs=4 workload.kind=packet-batch workload.pattern=bitcomp";
    let replies = "workload.batch_window=1 workload.flows=[{reply_flits=1}]";
    let cases = [
        ("workload.batches=3".to_owned(), 16 + 9 * 5, 60),
        ("workload.batch_window=1".to_owned(), 10 * 16, 20),
        ("workload.batch_window=1 workload.response_cycles=2".to_owned(), 10 * 16 + 9 * 2, 20),
        (replies.to_owned(), 10 * 28, 40),
        (format!("{replies} workload.batch_counts_replies=true"), 5 * 28, 20),
    ];
    for (arguments, cycles, packets) in cases {
        let result =
            run(&scenario(&format!("{pair} workload.batch_packets=10 {arguments}"))).unwrap();
        assert_eq!(result.workload.figures["batch_cycles"], f64::from(cycles), "{arguments}");
        assert_eq!(result.packets.delivered, packets, "{arguments}");
    }
}

#[test]
fn patterns_reach_the_nodes_that_they_should() {
    let tiles = "topology.nodes_per_router=4 workload.tile_side=2 workload.tiles_per_row=4";
    let cases: [(&str, &[u32]); 8] = [
        ("diagonal", &[6, 7]),
        ("asymmetric", &[6, 14]),
        ("next-group workload.group_nodes=4", &[8, 9, 10, 11]),
        ("row-to-column", &[1, 5, 9, 13]),
        ("background workload.excluded_nodes=[0,1,2,3,4,5,6,7,8,9,10,11,13]", &[12, 14, 15]),
        ("neighbour workload.pattern_grid=8x2", &[15]),
        // Node 6 is at (2,1) on the chip. Nodes 17 and 21 are at (1,2) and (3,2).
        (&format!("transpose {tiles}"), &[17]),
        (&format!("neighbour {tiles}"), &[21]),
    ];
    for (pattern, expected) in cases {
        let all = deliveries(&format!("workload.packet_flits=1 workload.pattern={pattern}"), 1000);
        let from_six = all.iter().filter(|it| it.offer.source == 6).map(|it| it.offer.destination);
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(from_six)), expected, "{pattern}");
    }
    assert!(refusal("workload.pattern=tornado workload.pattern_grid=3x3").contains("64 nodes"));
    assert!(refusal("workload.tile_side=2 workload.tiles_per_row=3").contains("do not fill"));
}
