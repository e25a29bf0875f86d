//! The networks under traffic.

use flitsim::network::{Delivery, Offer};
use flitsim::study::Simulation;

use super::{arguments, spec};
use crate::common::{assert_near, deliver, scenario};

/// The load accepted and the mean hops over some cycles, after a warm-up.
fn measure(network: &str, cycles: u64) -> (f64, f64) {
    let scenario = scenario(&arguments(network));
    let mut simulation = Simulation::new(&scenario.network, scenario.workload.as_ref(), 1).unwrap();
    let (mut packets, mut flits, mut hops) = (0.0, 0.0, 0.0);
    simulation.run_until(1000, |_| {}).unwrap();
    let count = |deliveries: &[Delivery]| {
        for delivery in deliveries {
            packets += 1.0;
            flits += f64::from(delivery.offer.flits);
            hops += f64::from(delivery.hops);
        }
    };
    simulation.run_until(1000 + cycles, count).unwrap();
    (flits / cycles as f64 / f64::from(scenario.network.topology.nodes()), hops / packets)
}

fn offer(id: u64, source: u32, destination: u32, flits: u32) -> Offer {
    Offer { id, created: 0, source, destination, flits, ..Offer::default() }
}

/// The limits of an input-queued switch with first-in, first-out queues; 2 − √2 for many ports.
#[test]
fn a_crossbar_saturates_at_the_head_of_line_limit() {
    let switch = "router.vcs=1 router.route_cycles=0 router.vc_alloc_cycles=0 \
                  router.crossbar_cycles=0 workload.packet_flits=1 workload.load=1";
    for (ports, limit) in [(2, 0.75), (4, 0.6553), (8, 0.618), (128, 2.0 - 2_f64.sqrt())] {
        let (accepted, _) = measure(&format!("crossbar size={ports} {switch}"), 400_000 / ports);
        assert_near(accepted, limit, 0.01, &format!("{ports} ports"));
    }
}

#[test]
fn overloaded_networks_drain() {
    let networks = [
        "crossbar",
        "array",
        "tree levels=4 router.vcs=1",
        "fat-tree up_links=2 router.vcs=1",
        "fat-tree routing.algorithm=nca-random router.vcs=1",
        "fat-tree routing.algorithm=nca-adaptive router.vcs=1",
        "butterfly nodes_per_router=3 stages=4",
        "omega extra_stages=2 stages=4 router.vcs=1",
        "benes stages=7",
        "hyperx size=4x4 nodes_per_router=3 router.vcs=1",
        "hyperx size=4x4 nodes_per_router=3 routing.algorithm=ugal",
        "dragonfly global_cycles=7",
        "dragonfly groups=4 routing.algorithm=valiant router.vcs=3",
        "dragonfly routing.algorithm=ugal router.vcs=3",
        "mesh size=5x5 routing.algorithm=valiant",
        "torus size=6x4 routing.algorithm=romm router.vcs=4",
        "torus size=6x4 routing.algorithm=ugal router.vcs=4",
    ];
    for network in networks {
        let spec = spec(&format!("{network} router.buffer_flits=2"));
        let nodes = spec.topology.nodes();
        let packet = |id: u32| offer(id.into(), id % nodes, (id / nodes + 7 * id) % nodes, 6);
        let offers: Vec<_> = (0..40 * nodes).map(packet).collect();
        let deliveries = deliver(&spec, 1, &offers).unwrap_or_else(|| panic!("{network} locked"));
        assert!(deliveries.iter().map(|delivery| &delivery.offer).eq(&offers), "{network}");
    }
}

#[test]
fn only_global_links_take_the_global_delay() {
    let latency = |network, destination| {
        deliver(&spec(network), 1, &[offer(0, 0, destination, 1)]).unwrap()[0].latency()
    };
    let added = |to| latency("dragonfly global_cycles=41", to) - latency("dragonfly", to);
    assert_eq!([added(7), added(8), added(71)], [0, 40, 40]);
}

#[test]
fn ugal_is_near_minimal_on_uniform_traffic_and_near_valiant_on_adversarial() {
    for network in ["dragonfly router.vcs=3", "hyperx size=8 nodes_per_router=8"] {
        let compare = |traffic| {
            ["minimal", "valiant", "ugal"].map(|algorithm| {
                measure(&format!("{network} routing.algorithm={algorithm} {traffic}"), 2000)
            })
        };
        let [minimal, valiant, ugal] = compare("workload.load=0.1").map(|(_, hops)| hops);
        assert!(ugal - minimal < 0.1 * (valiant - minimal), "{network}: {ugal} hops");
        let [minimal, valiant, ugal] = compare("workload.load=0.7").map(|(load, _)| load);
        assert!(ugal > 0.85 * minimal && valiant < 0.6 * minimal, "{network}: uniform {ugal}");
        let [minimal, valiant, ugal] =
            compare("workload.load=0.4 workload.pattern=tornado").map(|(load, _)| load);
        assert!(ugal > 0.9 * valiant && minimal < 0.85 * valiant, "{network}: tornado {ugal}");
    }
}

#[test]
fn an_adaptive_climb_spreads_what_the_destination_s_digits_crowd() {
    let accepted = |algorithm| {
        let traffic = "workload.pattern=bit-reverse workload.load=0.5";
        measure(&format!("fat-tree routing.algorithm={algorithm} {traffic}"), 2000).0
    };
    assert!(accepted("nca") < 0.4);
    assert_near(accepted("nca-adaptive"), 0.5, 0.03, "adaptive");
}
