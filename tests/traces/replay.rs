//! When a trace's packets are created, and which traces are refused.

use std::fmt::Write;

use flitsim::network::Offer;
use proptest::prelude::*;

use super::{assert_refused, load, replay, start};
use crate::common::{deliver, flitsim_in, folder_with, scenario, seeded};

const HEADER: &str = "cycle,source,destination,flits,id,after\n";

#[test]
fn ids_count_rows_and_gaps_are_skipped() {
    let deliveries = replay("900000000000000,0,63,5\n# remark\n5000000000,0,1,1\n", "");
    let times: Vec<_> = deliveries.iter().map(|got| (got.offer.id, got.delivered)).collect();
    // H·P + (H−1)·K + 2E + L
    assert_eq!(
        times,
        [(0, 900_000_000_000_000 + 60 + 14 + 2 + 5), (1, 5_000_000_000 + 8 + 1 + 2 + 1)]
    );
}

#[test]
fn a_source_sends_one_cycles_packets_by_row_or_in_a_log_by_id() {
    for (column, expected) in [("cycle", [1, 2, 0]), ("created", [0, 1, 2])] {
        let trace =
            format!("{column},source,destination,flits,id\n0,3,1,1,2\n0,3,1,1,0\n0,3,1,1,1\n");
        let injected: Vec<_> = replay(trace, "").iter().map(|got| got.injected).collect();
        assert_eq!(injected, expected, "{column}");
    }
}

#[test]
fn packets_keep_their_class() {
    let trace = "cycle,source,destination,flits,class\n0,0,1,1,1\n0,0,1,1,\n";
    let classes: Vec<_> =
        replay(trace, "router.classes=2").iter().map(|got| got.offer.class).collect();
    assert_eq!(classes, [1, 0]);
    assert_refused(trace, "", 2, "router.classes=2");
}

#[test]
fn a_bad_row_is_refused_before_the_run() {
    for (rows, line, cause) in [
        ("0,64,1,1", 3, "`source` is node 64, which does not exist"),
        ("0,1,64,1", 3, "`destination` is node 64"),
        ("0,1,2,0", 3, "`flits` is 0"),
        ("0,1,2,17", 3, "router.buffer_flits=17"),
        ("0,1,2,1,0", 3, "has the id 0 too"),
        ("0,1,2,1,2\n0,1,2,1,1\n0,1,2,1,2", 5, "has the id 2 too"),
        ("0,1,2,1,1,0\n0,1,2,1,2,0 9", 4, "the id 9, which no row has"),
        ("0,1,2,1,1,1", 3, "circular: 1 after 1"),
        ("0,1,2,1,1,2\n0,1,2,1,2,0;3\n0,1,2,1,3,2", 4, "circular: 2 after 3 after 2"),
    ] {
        let trace = format!("{HEADER}0,0,0,1\n{rows}\n");
        assert_refused(trace, "router.switching=cut-through", line, cause);
    }
}

#[test]
fn a_long_chain_may_point_down_the_file() {
    let chain = |last: &str| {
        let rows = (0..20_000).map(|id| format!("0,0,0,1,{id},{}\n", id + 1));
        format!("{HEADER}{}0,0,0,1,20000,{last}\n", rows.collect::<String>())
    };
    assert_eq!(replay(chain(""), "")[0].delivered, 20_001 * 7);
    assert_refused(chain("0"), "", 2, "7 after … after 0");
}

#[test]
fn a_sorted_trace_is_read_as_it_runs() {
    let trace: String = (0..200_000).map(|row| format!("{},0,1,1\n", row * 100)).collect();
    let (scenario, folder) = load(&trace, "");
    let mut simulation = start(&scenario.unwrap());
    simulation.run_until(1000, |_| {}).unwrap();
    assert_eq!(simulation.traffic.created(1000).packets, 10);
    std::fs::write(folder.path().join("trace.csv"), &trace[..trace.find("\n15000000,").unwrap()])
        .unwrap();
    let error = simulation.run_until(1 << 60, |_| {}).unwrap_err();
    assert!(error.to_string().contains("changed after it was checked"), "{error}");
}

#[test]
fn a_trace_of_single_flits_may_not_gain_a_longer_packet() {
    let trace = |last| "0,0,1,1\n".to_owned() + &"9,0,1,1\n".repeat(200_000) + last;
    let (scenario, folder) = load(trace("9,0,1,1\n"), "");
    let mut simulation = start(&scenario.unwrap());
    std::fs::write(folder.path().join("trace.csv"), trace("9,0,1,2\n")).unwrap();
    let error = simulation.run_until(100, |_| {}).unwrap_err();
    assert!(error.to_string().contains("changed after it was checked"), "{error}");
}

#[test]
fn a_replay_in_waves_is_the_same_as_one_cycle_by_cycle() {
    for most_flits in [1, 6] {
        let packet = |id: u64| Offer {
            id,
            created: id / 4 + id / 500 * 333,
            source: (id * id % 61) as u32,
            destination: (id * 7 % 64) as u32,
            flits: 1 + id as u32 % most_flits,
            ..Offer::default()
        };
        let offers: Vec<_> = (0..3000).map(packet).collect();
        let row =
            |it: &Offer| format!("{},{},{},{}\n", it.created, it.source, it.destination, it.flits);
        let trace: String = offers.iter().map(row).collect();
        let expected = deliver(&scenario("").network, 1, &offers).unwrap();
        assert!(replay(&trace, "") == expected);
        let (scenario, _folder) = load(&trace, "");
        let mut simulation = start(&scenario.unwrap());
        simulation.run_until(1 << 60, |_| {}).unwrap();
        assert_eq!(Some(simulation.network.now()), expected.iter().map(|it| it.delivered).max());
    }
}

#[test]
fn a_large_network_is_cut_for_the_cache_only_if_its_trace_is_busy() {
    let tiles = |packets_per_cycle: u32| {
        let row = |id| format!("{},{id},0,5\n", id / packets_per_cycle * 1000);
        let (scenario, _folder) =
            load((0..4000).map(row).collect::<String>(), "topology.size=32x32x16");
        start(&scenario.unwrap()).network.tiles()
    };
    assert_eq!([200, 2].map(tiles), [16, 1]);
}

#[test]
fn a_packet_log_replays_to_the_same_deliveries() {
    let synthetic = scenario("topology.size=4x4 workload.load=0.4");
    let mut first = Vec::new();
    start(&synthetic).run_until(3000, |new| first.extend_from_slice(new)).unwrap();
    let mut log = "id,source,destination,flits,created,delivered,hops\n".to_owned();
    for got in &first {
        let Offer { id, source, destination, flits, created, .. } = got.offer;
        let (delivered, hops) = (got.delivered, got.hops);
        writeln!(log, "{id},{source},{destination},{flits},{created},{delivered},{hops}").unwrap();
    }
    let mut second = replay(log, "topology.size=4x4");
    assert_eq!(second.len(), first.len());
    // The log lacks the packets that were still on their way at its end.
    for deliveries in [&mut first, &mut second] {
        deliveries.retain(|got| got.delivered < 2500);
        deliveries.sort_by_key(|got| (got.delivered, got.offer.destination));
    }
    assert!(first.len() > 3000 && first == second);
}

#[test]
fn the_program_replays_its_own_packets_file() {
    let trace = format!("{HEADER}0,0,63,1,10,\n0,63,0,9,11,10\n50,7,8,5,12,10 11\n0,0,9,4,13,\n");
    let folder = folder_with(&[("trace.csv", &trace)]);
    let run = |from: &str, to: &str| {
        let arguments =
            format!("run workload.kind=trace workload.file={from} --packets {to} --json");
        let document = flitsim_in(folder.path(), &arguments).json();
        assert_eq!(document["verdict"], "completed");
        // Three unloaded packets in a chain, through 15, 15 and 9 routers.
        assert_eq!(document["workload"]["last_delivery"], (76 + 1) + (76 + 9) + (46 + 5));
        std::fs::read_to_string(folder.path().join(to)).unwrap()
    };
    assert_eq!(run("trace.csv", "first.csv"), run("first.csv", "second.csv"));
}

#[test]
fn dependences_can_be_switched_off() {
    let trace = format!("{HEADER}0,0,63,1,0,\n3,63,0,1,1,0\n");
    assert_eq!(replay(&trace, "")[1].offer.created, 77);
    assert_eq!(replay(&trace, "workload.dependences=false")[1].offer.created, 3);
    for setting in ["workload.dependences=false", "workload.region=0"] {
        let error = load("0,1,2,3\n", setting).0.err().unwrap();
        assert!(error.to_string().contains("no effect"), "{error}");
    }
}

#[test]
fn a_failed_node_is_refused() {
    assert_refused(
        "0,1,2,1\n0,1,9,1\n",
        "topology.failed_routers=9",
        2,
        "node 9, which has failed",
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    /// Packet `id` waits for lower ids only, but the rows come in any order.
    #[test]
    fn a_packet_is_created_at_the_later_of_its_cycle_and_its_dependences(
        packets in prop::collection::vec(
            (0..300u64, 0..16u32, 0..16u32, 1..9u32, prop::collection::vec(0..1000usize, 0..3), any::<u8>()),
            1..60,
        ),
        is_sorted: bool,
    ) {
        let after = |id: usize| packets[id].4.iter().filter_map(move |pick| pick.checked_rem(id));
        let mut order: Vec<_> = (0..packets.len()).collect();
        order.sort_by_key(|&id| if is_sorted { packets[id].0 } else { packets[id].5.into() });
        let mut trace = HEADER.to_owned();
        for &id in &order {
            let (cycle, source, destination, flits, ..) = packets[id];
            let list: String = after(id).map(|earlier| format!("{earlier} ")).collect();
            writeln!(trace, "{cycle},{source},{destination},{flits},{id},{list}").unwrap();
        }
        let deliveries = replay(trace, "topology.size=4x4");
        prop_assert_eq!(deliveries.len(), packets.len());
        for (id, got) in deliveries.iter().enumerate() {
            let due = after(id).map(|earlier| deliveries[earlier].delivered).fold(packets[id].0, u64::max);
            prop_assert_eq!(got.offer.created, due);
        }
        // The same packets, offered all at once in the file's order, arrive in the same cycles.
        let offers: Vec<_> = order.iter().map(|&id| deliveries[id].offer).collect();
        prop_assert_eq!(deliver(&scenario("topology.size=4x4").network, 1, &offers), Some(deliveries));
    }
}
