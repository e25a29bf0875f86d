//! On separate physical networks, each class travels as if the others were not there.

use flitsim::network::{Delivery, Offer};
use flitsim::random::Seed;
use rand::RngExt;

use crate::common::{deliver, scenario};

const CLASSES: u8 = 3;

const NETWORKS: &[&str] = &[
    "topology.size=4x3",
    "topology.size=12x12",
    "topology.size=4x3 endpoint.send_cycles=2 endpoint.receive_cycles=3",
    "topology.size=4x3 link.flow_control=on-off",
    "topology.size=4x3 link.flit_cycles=2 link.endpoint_flit_cycles=2",
    "topology.size=4x3 router.allocator=wavefront router.input_speedup=2",
    "topology.size=4x3 routing.algorithm=adaptive router.allocator=islip",
    "topology.kind=torus topology.size=4x4",
    "topology.kind=hyperx topology.size=4x2 routing.algorithm=row-column routing.detour=adaptive",
    "topology.kind=bus topology.size=6 link.access=collision",
    "topology.kind=bus topology.size=6 link.access=token",
];

#[test]
fn no_class_feels_another() {
    for (seed, network) in (0..).zip(NETWORKS) {
        let classes = format!("router.classes={CLASSES} router.separate_networks=true");
        let spec = scenario(&format!("{network} {classes} router.vcs=12")).network;
        let (mut random, nodes) = (Seed::new(seed, "test").stream(), spec.topology.nodes());
        let offer = |id| Offer {
            id,
            created: random.random_range(0..60),
            source: random.random_range(0..nodes),
            destination: random.random_range(0..nodes),
            flits: random.random_range(1..9),
            class: random.random_range(0..CLASSES),
            ..Offer::default()
        };
        let offers: Vec<_> = (0..25 * u64::from(nodes)).map(offer).collect();
        let together = deliver(&spec, seed, &offers).unwrap();
        for class in 0..CLASSES {
            let own: Vec<_> = offers.iter().copied().filter(|it| it.class == class).collect();
            let among: Vec<Delivery> =
                together.iter().copied().filter(|it| it.offer.class == class).collect();
            assert!(deliver(&spec, seed, &own).unwrap() == among, "{network}: class {class}");
        }
    }
}
