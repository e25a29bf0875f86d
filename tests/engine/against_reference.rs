//! The engine delivers every packet in the same cycle as the reference model.

use flitsim::deadlock::knot;
use flitsim::network::{Events, Network, NetworkSpec, Offer, Role, Tiling};
use flitsim::random::Seed;
use flitsim::study::Scenario;
use proptest::prelude::*;
use proptest::sample::select;
use rand::RngExt;

use super::reference::{Journeys, Model};
use crate::common::{scenario, seeded};

const NETWORKS: &[&str] = &[
    "topology.size=3x3",
    "topology.size=2x3 topology.nodes_per_router=2",
    "topology.size=1 topology.nodes_per_router=5",
    "topology.size=3x3 routing.algorithm=xy-yx",
    "topology.size=3x3 routing.algorithm=west-first routing.selector=first",
    "topology.size=4x3 routing.algorithm=odd-even routing.selector=random",
    "topology.size=3x3 routing.algorithm=adaptive",
    "topology.size=3x3 routing.algorithm=minimal-adaptive",
    "topology.size=3x3 routing.algorithm=adaptive routing.selector=round-robin",
    "topology.size=3x3 routing.algorithm=restricted-vcs routing.vc_rule=escape \
     routing.selector=round-robin",
    "topology.size=3x2 routing.algorithm=restricted-vcs routing.vc_rule=coordinate",
    "topology.kind=ring topology.size=5 routing.vc_sets=[[0,1],[1,2]]",
    "topology.size=3x2 routing.mechanism=source routing.ports_per_flit=2",
    "topology.size=3x3 topology.failed_routers=4",
    "topology.kind=hypercube topology.dimensions=3",
    "topology.size=2x2 topology.nodes_per_router=7",
    "topology.size=2 topology.nodes_per_router=14",
    "topology.kind=ring topology.size=6 routing.dateline=none",
    "topology.kind=ring topology.size=5 topology.one_way=true routing.dateline=balanced",
    "topology.kind=torus topology.size=4x3 routing.dateline=at-entry",
    "topology.kind=torus topology.size=4x3 routing.algorithm=adaptive",
    "topology.kind=butterfly topology.radix=2 topology.stages=3",
    "topology.kind=fat-tree topology.radix=2 topology.levels=3 routing.algorithm=nca-adaptive",
    "topology.kind=fat-tree topology.radix=3 topology.levels=2 routing.algorithm=nca-adaptive \
     routing.selector=best-of-two",
    "topology.kind=hyperx topology.size=4x2 routing.algorithm=row-column routing.detour=adaptive",
    "topology.kind=dragonfly topology.nodes_per_router=1 topology.routers_per_group=2 topology.global_links=1 \
     topology.global_cycles=4 routing.algorithm=ugal",
];

const BASICS: &[&[&str]] = &[
    &["router.vcs=1", "router.vcs=2", "router.vcs=3", "router.vcs=4", "router.vcs=6"],
    &[
        "router.buffer_flits=1",
        "router.buffer_flits=2",
        "router.buffer_flits=5",
        "router.buffer_flits=12",
    ],
    &["", "", "router.switching=cut-through", "router.switching=store-and-forward"],
    &["", "router.allocator=islip"],
    &["", "", "router.wait_for_tail_credit=true"],
    &["", "router.route_cycles=0", "router.route_cycles=3"],
    &["", "router.vc_alloc_cycles=0", "router.vc_alloc_cycles=2"],
    &["", "router.switch_alloc_cycles=2"],
    &["", "router.crossbar_cycles=0", "router.crossbar_cycles=2"],
    &["", "", "link.cycles=0", "link.cycles=3"],
    &["", "", "link.endpoint_cycles=0", "link.endpoint_cycles=2"],
    &["", "", "link.credit_cycles=2"],
];

/// Each test of one of these adds up to two more.
pub const OPTIONS: &[&str] = &[
    "router.allocator=islip router.iterations=3",
    "router.allocator=wavefront",
    "router.arbitration=oldest-first",
    "router.buffering=damq",
    "router.speculative=true router.vc_alloc_cycles=1",
    "router.speculative=true router.vc_alloc_cycles=1 router.speculation_yields=false",
    "router.route_cycles=3 router.route_in_batches=true",
    "router.hold_switch=true",
    "router.input_speedup=2",
    "router.input_speedup=3 router.output_speedup=2",
    "router.output_speedup=3",
    "router.output_speedup=2 endpoint.receive_cycles=3",
    "router.internal_speedup=2",
    "router.internal_speedup=1.7",
    "router.classes=2 router.vcs=6",
    "router.classes=2 router.vcs=5 router.shared_vcs=1",
    "router.classes=2 router.vcs=6 endpoint.restart_vcs=true",
    "link.flit_cycles=3",
    "link.flit_cycles=2 link.endpoint_flit_cycles=1",
    "link.flow_control=handshake",
    "link.flow_control=on-off router.buffer_flits=11",
    "link.flow_control=on-off router.buffer_flits=14 link.off_flits=3 link.on_flits=0",
    "endpoint.queue_packets=1",
    "endpoint.queue_packets=3 endpoint.receive_cycles=4",
    "endpoint.send_cycles=3",
];

/// A valid network from one pick of each list, then `extra`.
pub fn networks(extra: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let basics: Vec<_> = BASICS.iter().map(|choices| select(*choices)).collect();
    (select(NETWORKS), basics, extra)
        .prop_map(|(network, basics, extra)| {
            format!("workload.packet_flits=1 {network} {} {extra}", basics.join(" "))
        })
        .prop_filter("the settings must go together", |arguments| {
            Scenario::from_arguments(arguments)
                .is_ok_and(|valid| valid.network.most_packet_flits() > 0)
        })
}

/// Bursts that fill the buffers, with gaps in which the network drains. Half of the time the traffic
/// is lighter and most packets have one length, which lets them move as trains.
fn traffic(spec: &NetworkSpec, seed: u64, (packets, most_flits): (u64, u32)) -> Vec<Offer> {
    let mut random = Seed::new(seed, "test").stream();
    let nodes: Vec<_> = spec.topology.live_nodes().collect();
    let longest = spec.most_packet_flits().min(random.random_range(1..=most_flits));
    let (is_light, asks) = (random.random_bool(0.5), random.random_bool(0.5));
    let (span, odd_share) = if is_light { (100..400, 0.05) } else { (1..150, 1.0) };
    let span = random.random_range(span);
    let offer = |number| {
        let [source, destination] = [(); 2].map(|()| nodes[random.random_range(0..nodes.len())]);
        let is_request = asks && random.random_bool(0.5);
        let shortest = if random.random_bool(odd_share) { 1 } else { longest };
        Offer {
            id: 2 * number,
            created: random.random_range(0..span) + 300 * random.random_range(0..2),
            source,
            destination,
            flits: random.random_range(shortest..=longest),
            class: if is_request {
                0
            } else {
                random.random_range(0..spec.router.classes.count) as u8
            },
            sender: (number % u64::from(spec.endpoint.senders)) as u8,
            role: if is_request { Role::Request } else { Role::OneWay },
        }
    };
    (0..packets).map(offer).collect()
}

fn compare(arguments: &str, seed: u64, packets @ (_, most_flits): (u64, u32)) {
    let spec = scenario(arguments).network;
    let offers = traffic(&spec, seed, packets);
    let class = spec.router.classes.count as u8 - 1;
    let answer = |request: &Offer, now| {
        let (source, destination) = (request.destination, request.source);
        let reply = Offer {
            id: request.id + 1,
            created: now,
            source,
            destination,
            class,
            role: Role::Reply,
            ..*request
        };
        (request.role == Role::Request).then_some(reply)
    };

    // Half of the networks are one tile. All are too small for banks, unless made to use them.
    let tiles = [1, 1, 1, 2, 3, 64][(seed % 6) as usize];
    let bank_turn_ticks = [None, Some(1), Some(7), Some(40)][(seed / 6 % 4) as usize];
    let tiling = Tiling { tiles, bank_turn_ticks, ..Tiling::WHOLE };
    let (mut network, mut events, mut journeys) =
        (Network::tiled(&spec, seed, tiling), Events::default(), Journeys::new());
    if most_flits == 1 {
        network = network.for_single_flits(&spec);
    }
    offers.iter().for_each(|&offer| network.offer(offer));
    let (mut last_step, mut stuck) = (0, Vec::new());
    while network.now() < Network::LAST_CYCLE {
        last_step = network.now();
        network.advance(Network::LAST_CYCLE, &mut events);
        for delivery in &events.deliveries {
            journeys
                .insert(delivery.offer.id, (delivery.injected, delivery.delivered, delivery.hops));
            answer(&delivery.offer, network.now())
                .into_iter()
                .for_each(|reply| network.offer(reply));
        }
        if network.now() % 16 == 0 || network.now() == Network::LAST_CYCLE {
            stuck.extend(knot(network.blocked()).into_iter().map(|blocked| blocked.packet.id));
        }
    }
    assert_eq!(
        stuck.is_empty(),
        network.packets_held() == 0,
        "{arguments}: a deadlock was missed or invented"
    );
    assert!(
        stuck.iter().all(|id| !journeys.contains_key(id)),
        "{arguments}: a packet of a knot arrived"
    );

    let mut model = Model::new(&spec, seed);
    offers.iter().for_each(|&offer| model.offer(offer));
    model.run_until(last_step + 50, answer);
    let differs = model.journeys.iter().filter(|(id, journey)| journeys.get(id) != Some(journey));
    if let Some((id, journey)) = differs.min_by_key(|(_, journey)| journey.1) {
        panic!(
            "{arguments}: packet {id} took {:?}, and {journey:?} in the model",
            journeys.get(id)
        );
    }
    assert_eq!(
        (journeys.len(), network.flit_hops()),
        (model.journeys.len(), model.flit_hops()),
        "{arguments}"
    );
}

#[test]
fn every_network_of_the_list_can_be_built() {
    for network in NETWORKS {
        scenario(&format!("{network} router.vcs=4"));
    }
}

#[test]
fn with_the_basic_router() {
    proptest!(seeded(600), |(arguments in networks(Just(String::new())), seed: u64)| compare(&arguments, seed, (120, 9)));
}

#[test]
fn with_each_option() {
    for option in OPTIONS {
        let others = proptest::collection::vec(select(OPTIONS), 0..3);
        let extra = others.prop_map(move |others| format!("{} {option}", others.join(" ")));
        proptest!(seeded(40), |(arguments in networks(extra), seed: u64)| compare(&arguments, seed, (120, 9)));
    }
}

/// Half have an option too, most of which rule out the cycle for single flits.
#[test]
fn with_single_flits() {
    let extra = proptest::option::of(select(OPTIONS)).prop_map(|it| it.unwrap_or("").to_owned());
    proptest!(seeded(900), |(arguments in networks(extra), seed: u64)| compare(&arguments, seed, (400, 1)));
    for seed in [2, 4] {
        compare("topology.kind=torus topology.size=8x8x4 router.buffer_flits=3", seed, (20_000, 1));
    }
}

#[test]
fn with_several_senders() {
    let options = [
        "",
        "router.hold_switch=true",
        "router.arbitration=oldest-first",
        "router.classes=2 router.vcs=4 endpoint.restart_vcs=true",
    ];
    let extra = (select(options.to_vec()), proptest::option::of(select(OPTIONS))).prop_map(
        |(one, other)| {
            let flows = "workload.kind=mixed workload.flows=[{},{},{sender=2}]";
            format!("{flows} {one} {}", other.unwrap_or(""))
        },
    );
    proptest!(seeded(200), |(arguments in networks(extra), seed: u64, most_flits in 1..9_u32)| compare(&arguments, seed, (200, most_flits)));
}

/// iSLIP takes a link's VCs eight at a time, and some loops are compiled for eight.
#[test]
fn with_many_vcs() {
    let counts = select(&[8, 9, 16, 27, 64][..]);
    let extra = counts.prop_map(|vcs| format!("router.vcs={vcs} router.allocator=islip"));
    proptest!(seeded(80), |(arguments in networks(extra), seed: u64, most_flits in 1..4_u32)| compare(&arguments, seed, (400, most_flits)));
}

/// So many connections at once make the switch work group by group.
#[test]
fn on_a_large_network() {
    compare(
        "topology.kind=torus topology.size=8x8x4 router.vcs=4 router.buffer_flits=3",
        2,
        (9000, 9),
    );
}
