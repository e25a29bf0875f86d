//! The latency of a network with nothing else in it.

use rustc_hash::FxHashMap;

use crate::network::{Events, Network, NetworkSpec, Offer, Role};
use crate::study::Scenario;
use crate::study::run::longest_hop_cycles;

/// No packet on its own takes this long unless it is lost.
const PATIENCE_CYCLES: u64 = 1 << 44;

/// The mean latency of the workload's typical packets, sent one at a time so that none meets
/// another. `None` if there are none, or if one blocks itself for good.
pub(super) fn latency(scenario: &Scenario) -> Option<f64> {
    scenario.workload.load()?;
    let packets = scenario.workload.typical_packets(scenario.run.seed);
    mean_latency(scenario, &packets, is_repeatable(&scenario.network, &packets))
}

/// Whether a lone packet always takes the same time. A bus and a fractional speed-up make that
/// depend on the cycle in which it sets out.
fn is_repeatable(spec: &NetworkSpec, packets: &[(Offer, f64)]) -> bool {
    spec.link.bus.is_none()
        && spec.router.clock.ticks_per_thousand.is_multiple_of(1000)
        && spec.routing.selector().is_none()
        && packets
            .iter()
            .all(|(it, _)| it.id == 0 && spec.routing.starts(it.source, it.destination) == 1)
}

/// A small network's packets are listed thousands of times over, to average out chance. If they are
/// repeatable, each is simulated once.
fn mean_latency(scenario: &Scenario, packets: &[(Offer, f64)], is_repeatable: bool) -> Option<f64> {
    let (mut network, mut events) =
        (Network::new(&scenario.network, scenario.run.seed), Events::default());
    // Long enough for the last packet's credits to return.
    let pause_cycles = 2 * longest_hop_cycles(&scenario.network) + 2;
    let (mut total_cycles, mut total_weight) = (0.0, 0.0);
    let mut count = |weight: f64, cycles: u64| {
        total_cycles += weight * cycles as f64;
        total_weight += weight;
    };
    let mut known = FxHashMap::default();
    for message in packets.chunk_by(|_, next| next.0.id != 0) {
        let (Offer { source, destination, flits, class, .. }, weight) = message[0];
        let trip = (source, destination, flits, class);
        if let Some(&cycles) = known.get(&trip) {
            count(weight, cycles);
            continue;
        }
        let created = network.now() + pause_cycles;
        message
            .iter()
            .for_each(|&(offer, _)| network.offer(Offer { created, role: Role::OneWay, ..offer }));
        while network.packets_held() > 0 && network.now() < created + PATIENCE_CYCLES {
            network.advance(created + PATIENCE_CYCLES, &mut events);
            for packet in &events.deliveries {
                count(message[packet.offer.id as usize].1, packet.latency());
                known.extend(is_repeatable.then_some((trip, packet.latency())));
            }
        }
        (network.packets_held() == 0).then_some(())?;
    }
    (total_weight > 0.0).then(|| super::rounded(total_cycles / total_weight, 10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_are_simulated_once_only_where_that_changes_nothing() {
        for (arguments, expected) in [
            ("topology.size=2x2 workload.packet_flits=1,9 router.buffer_flits=2", true),
            ("topology.size=2x2 link.flit_cycles=3 router.internal_speedup=2", true),
            ("topology.size=2x2 link.flow_control=handshake endpoint.receive_cycles=3", true),
            ("topology.size=2x2 workload.kind=request-reply router.classes=2", true),
            ("topology.size=2x2 router.internal_speedup=1.3", false),
            ("topology.size=2x2 routing.algorithm=valiant", false),
            ("topology.kind=bus topology.size=3 link.access=token", false),
        ] {
            let scenario = Scenario::from_arguments(arguments).unwrap();
            let packets = &scenario.workload.typical_packets(1)[..300];
            let [once, always] =
                [true, false].map(|it| mean_latency(&scenario, packets, it).unwrap());
            assert_eq!(is_repeatable(&scenario.network, packets), expected, "{arguments}");
            assert_eq!(once == always, expected, "{arguments}");
        }
    }
}
