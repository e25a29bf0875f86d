//! The three ways to share a bus, against their closed forms.

use flitsim::network::{Delivery, Offer};
use flitsim::study::channel_load::ideal_of;

use crate::common::{assert_near, deliver, refusal, scenario};

/// Sends ten-flit packets, all created in cycle 0, and returns them in the order of their sending.
fn send(settings: &str, sources: impl Iterator<Item = u32>) -> Vec<Delivery> {
    let spec = scenario(&format!("topology.kind=bus topology.size=8 {settings}")).network;
    let offer = |(id, source)| Offer {
        id,
        source,
        destination: (source + 3) % 8,
        flits: 10,
        ..Offer::default()
    };
    let mut sent = deliver(&spec, 1, &(0..).zip(sources).map(offer).collect::<Vec<_>>()).unwrap();
    sent.sort_by_key(|packet| packet.injected);
    sent
}

fn starts(sent: &[Delivery]) -> Vec<(u32, u64)> {
    sent.iter().map(|packet| (packet.offer.source, packet.injected)).collect()
}

#[test]
fn an_arbiter_takes_the_nodes_in_turn() {
    let sent = send("link.access=central link.access_cycles=2", [5, 5, 1, 1, 7].into_iter());
    assert_eq!(starts(&sent), [(1, 2), (5, 14), (7, 26), (1, 38), (5, 50)]);
}

#[test]
fn a_node_sends_the_oldest_packet_of_its_senders() {
    let flows = "workload.kind=mixed workload.flows=[{},{sender=1}]";
    let spec = scenario(&format!("topology.kind=bus topology.size=2 {flows}")).network;
    let offer = |id: u64| Offer {
        id,
        created: id,
        destination: 1,
        flits: 10,
        sender: (id % 3 % 2) as u8,
        ..Offer::default()
    };
    let mut sent = deliver(&spec, 1, &(0..9).map(offer).collect::<Vec<_>>()).unwrap();
    sent.sort_by_key(|packet| packet.injected);
    assert!(sent.iter().map(|packet| packet.offer.id).eq(0..9));
}

#[test]
fn a_token_visits_every_node_whether_it_sends_or_not() {
    let sent = send("link.access=token link.access_cycles=3", [2, 2, 6].into_iter());
    assert_eq!(starts(&sent), [(2, 2 * 3), (6, 6 + 10 + 4 * 3), (2, 28 + 10 + 4 * 3)]);
}

#[test]
fn a_narrow_bus_is_held_until_its_last_flit_is_through() {
    let sent = send("link.flit_cycles=4", [0, 1].into_iter());
    assert_eq!(starts(&sent), [(0, 1), (1, 1 + 40 + 1)]);
}

#[test]
fn a_lone_sender_never_collides() {
    let sent = send("link.access=collision link.access_cycles=5", [4, 4].into_iter());
    assert_eq!(starts(&sent), [(4, 0), (4, 10)]);
}

/// After the nth collision two nodes pick the same of 2ⁿ slots with chance 2⁻ⁿ.
#[test]
fn two_senders_back_off_as_on_ethernet() {
    let spec = scenario("topology.kind=bus link.access=collision link.access_cycles=5").network;
    let offers =
        [0, 1].map(|node| Offer { id: node.into(), source: node, flits: 1, ..Offer::default() });
    let first_start =
        |seed| deliver(&spec, seed, &offers).unwrap().iter().map(|it| it.injected).min().unwrap();
    let slots = (0..4000).map(first_start).sum::<u64>() as f64 / 5.0 / 4000.0;
    let (mut expected, mut chance) = (0.0, 1.0);
    for range in (1..10).map(|collisions| f64::from(1 << collisions)) {
        let least_of_two = (range - 1.0) * (2.0 * range - 1.0) / (6.0 * range);
        expected += chance * (1.0 + least_of_two);
        chance /= range;
    }
    assert_near(slots, expected, 0.04, "slots until the first success");
}

#[test]
fn packets_never_overlap() {
    for access in ["central", "token", "collision"] {
        let sent = send(&format!("link.access={access}"), (0..400).map(|number| number % 8));
        assert!(sent.windows(2).all(|pair| pair[1].injected >= pair[0].injected + 10), "{access}");
    }
}

#[test]
fn the_ideal_is_one_flit_a_cycle_for_all() {
    assert_eq!(
        ideal_of(&scenario("topology.kind=bus topology.size=16")).unwrap().throughput,
        1.0 / 16.0
    );
}

#[test]
fn bus_settings_belong_to_a_bus() {
    assert!(refusal("link.access=token").contains("no effect"));
    assert!(refusal("topology.kind=bus endpoint.queue_packets=2").contains("a bus cannot"));
}
