//! The routings, selectors and layouts that BookSim files need, against their definitions.

use flitsim::deadlock::{Verdict, check};
use flitsim::network::Offer;
use flitsim::random::Seed;
use flitsim::routing::{Choice, Choices, Head, Selector};
use flitsim::units::VcMask;

use super::against_booksim::{rows, scenario as imported};
use crate::common::{assert_near, deliver, refusal, scenario};

#[test]
fn only_the_functions_that_can_deadlock_fail_their_proof() {
    for (settings, _) in rows() {
        let has = |words: [&str; 2]| words.iter().all(|word| settings.contains(word));
        let is_unsafe = has(["dragonfly", "ugal"])
            || has(["torus", "min_adapt"])
            || settings.contains("num_vcs=3 ")
                && ["dim_order ", "romm", "valiant", "ugal"].iter().any(|it| settings.contains(it));
        let verdict = check(&imported(settings).network, false, 1, &|_, _| {}).verdict();
        if !settings.contains("anynet") {
            assert_eq!(verdict != Verdict::DeadlockFree, is_unsafe, "{settings}: {verdict:?}");
        }
    }
}

#[test]
fn a_routing_keeps_to_its_sets_of_vcs() {
    let ring =
        |sets| format!("topology.kind=ring topology.size=5 router.vcs=4 routing.vc_sets={sets}");
    let network = scenario(&ring("[[0,2,3],[1]]")).network;
    let vcs_from = |router: u32| {
        let (mut choices, destination) = (Choices::new(), (router + 1) % 5);
        network.routing.route(Head { router, arrival: 0, destination, state: 0 }, &mut choices);
        choices[0].vcs
    };
    // Only the wrap link is past the dateline.
    assert_eq!([vcs_from(0), vcs_from(4)], [VcMask(0b1101), VcMask(0b0010)]);
    let verdict = |sets| check(&scenario(&ring(sets)).network, false, 1, &|_, _| {}).verdict();
    assert_eq!(verdict("[[0,2,3],[1]]"), Verdict::DeadlockFree);
    assert_ne!(verdict("[[0],[0]]"), Verdict::DeadlockFree);

    let cases = [
        ("[]", "0 lists"),
        ("[[0],[]]", "empty"),
        ("[[0],[4]]", "no VC 4"),
        ("[[0,1]]", "more VCs than 1"),
    ];
    for (sets, cause) in cases {
        let message = refusal(&ring(sets));
        assert!(message.contains(cause) && message.contains("vc_sets"), "{message}");
    }
}

#[test]
fn the_vcs_by_which_packets_enter_hold_under_every_mechanism() {
    let rule = "topology.size=4x4 router.vcs=4 routing.algorithm=restricted-vcs routing.vc_rule=coordinate";
    let others = [
        "",
        "routing.mechanism=table",
        "routing.mechanism=table routing.lookup=index",
        "routing.mechanism=source",
        "routing.vc_sets=[[0],[1],[2],[3]]",
    ];
    for other in others {
        let routing = scenario(&format!("{rule} {other}")).network.routing;
        assert_eq!(routing.entry_vcs(6), Some(VcMask::only(2)), "{other}");
    }
}

#[test]
fn flitsims_own_settings_replace_the_senders_and_the_shared_vc() {
    let batch =
        super::import(&format!("{}classes = 2;", super::MESH), "workload.kind=packet-batch");
    assert_eq!(batch.unwrap().network.endpoint.senders, 1);
    let torus = "topology = torus; k = 4; routing_function = dim_order; num_vcs = 5;";
    let has_sets = |arguments| {
        super::import(torus, arguments).unwrap().resolved["routing"].get("vc_sets").is_some()
    };
    assert!(has_sets("") && !has_sets("router.classes=2 router.shared_vcs=1"));
}

/// The ports that are left of choices with these backlogs, of which the last is an escape.
fn kept(selector: Selector, backlogs: [u32; 3], draw: u64) -> Vec<u16> {
    let choice = |port| Choice {
        hops_left: port + 1,
        escape: port == 2,
        ..Choice::new(port, VcMask::only(0), 0)
    };
    let choices: Choices = (0..3).map(choice).collect();
    let backlog = |it: &Choice| backlogs[usize::from(it.port)];
    selector.commit(&choices, backlog, || Seed::new(draw, "test")).map(|it| it.port).collect()
}

#[test]
fn two_selectors_decide_once_and_keep_the_escape() {
    assert_eq!(kept(Selector::Threshold { flits: 4 }, [10, 3, 0], 0), [0, 2]);
    assert_eq!(kept(Selector::Threshold { flits: 4 }, [11, 3, 0], 0), [1, 2]);
    assert_eq!(kept(Selector::MostCredits, [11, 3, 0], 0), [0, 1, 2]);
    // The worse of two wins only if it is drawn twice.
    let worse = (0..4000).filter(|&draw| kept(Selector::BestOfTwo, [11, 3, 0], draw) == [0, 2]);
    assert_near(worse.count() as f64, 1000.0, 0.1, "picks of the worse");
}

#[test]
fn links_on_a_floorplan_take_a_cycle_for_each_node_that_they_pass() {
    let cases = [
        // An express link spans two tiles.
        ("topology.kind=express-mesh topology.tile_side=3", 0, 10, 1 + 6 + 3 + 3 + 1),
        ("topology.kind=express-mesh topology.tile_side=3", 0, 15, 1 + 6 + 3 + 6 + 3 + 1),
        (
            "topology.kind=hyperx topology.size=8 topology.tile_side=1 topology.tiles_per_row=4",
            0,
            7,
            1 + 4 + 1,
        ),
    ];
    for (arguments, source, destination, link_cycles) in cases {
        let offer = Offer { source, destination, flits: 1, ..Offer::default() };
        let packet = deliver(&scenario(arguments).network, 1, &[offer]).unwrap()[0];
        assert_eq!(
            packet.latency(),
            4 * u64::from(packet.hops + 1) + link_cycles + 1,
            "{arguments}"
        );
    }
}

#[test]
fn a_forced_detour_on_a_dragonfly_takes_two_global_links() {
    let arguments =
        "topology.kind=dragonfly router.vcs=3 routing.algorithm=vc-per-phase routing.detour=always";
    let offer = |id| Offer { id, created: 50 * id, destination: 71, flits: 1, ..Offer::default() };
    let packets =
        deliver(&scenario(arguments).network, 1, &Vec::from_iter((0..200).map(offer))).unwrap();
    assert_eq!(packets.iter().map(|it| it.hops).max(), Some(6));
}

#[test]
fn what_does_not_fit_is_refused() {
    let cases = [
        ("topology.kind=express-mesh topology.size=5x5", "an even side"),
        ("topology.kind=torus routing.algorithm=row-column", "needs a mesh"),
        ("routing.algorithm=row-column routing.detour=always", "needs a HyperX"),
        ("routing.algorithm=row-column routing.order=random router.vcs=1", "needs 2 VCs"),
        ("routing.algorithm=restricted-vcs routing.vc_rule=destination", "needs 64 VCs"),
        ("routing.algorithm=restricted-vcs routing.vc_rule=two-datelines", "does not fit"),
        ("routing.algorithm=vc-per-phase", "needs a dragonfly"),
        ("topology.size=512x512 workload.pattern=booksim-permutation", "limited to 131072"),
    ];
    for (arguments, cause) in cases {
        assert!(refusal(arguments).contains(cause), "{}", refusal(arguments));
    }
}
