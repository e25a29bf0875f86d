//! Tests that look inside the engine.

use super::{Delivery, Events, Network, NetworkSpec, Offer};
use crate::router::buffers::Buffers;
use crate::settings::Settings;

fn network(arguments: &str) -> Network {
    let mut settings = Settings::from_arguments(arguments).unwrap();
    Network::new(&NetworkSpec::from_settings(&mut settings).unwrap(), 1)
}

/// Delivers 2,000 packets, one created every `gap_cycles`. Also returns the connections that were on
/// a train, summed over the cycles.
fn deliver(
    network: &mut Network,
    gap_cycles: u64,
    flits: fn(u32) -> u32,
) -> (Vec<Delivery>, usize) {
    for n in 0..2000 {
        let (source, destination, created) = (n % 64, n * n % 61, u64::from(n) * gap_cycles);
        network.offer(Offer { source, destination, created, flits: flits(n), ..Offer::default() });
    }
    let (mut events, mut deliveries, mut riding) = (Events::default(), Vec::new(), 0);
    while network.now() < Network::LAST_CYCLE {
        network.advance(Network::LAST_CYCLE, &mut events);
        deliveries.append(&mut events.deliveries);
        let trains = &network.rounds.tiles[0].engine.stages.switch.trains;
        riding += trains.as_ref().map_or(0, |trains| trains.connections().count());
    }
    assert_eq!((network.packets_held(), deliveries.len()), (0, 2000));
    (deliveries, riding)
}

fn flit_hops(deliveries: &[Delivery]) -> u64 {
    deliveries.iter().map(|it| u64::from(it.offer.flits * (it.hops + 1))).sum()
}

#[test]
fn flits_and_credits_are_conserved() {
    for extra in
        ["", "router.buffer_flits=2 link.credit_cycles=3", "router.switching=store-and-forward"]
    {
        let mut network = network(&format!("topology.kind=torus {extra}"));
        let (deliveries, _) = deliver(&mut network, 0, |n| 1 + n % 7);
        assert_eq!(network.flit_hops(), flit_hops(&deliveries));
        let Buffers { counts, lanes, ports, free, settings, .. } =
            &network.rounds.tiles[0].engine.stages.buffers;
        assert!(free.0.iter().all(|free| free.len() == settings.vcs));
        for lane in 0..lanes.0.len() as u32 {
            let (counts, ejects) = (&counts[lane], ports.links[lane / settings.vcs].ejects());
            assert!(
                counts.credits == settings.buffer_flits || ejects && counts.credits == u32::MAX
            );
            assert!(counts.arrived_flits == lanes[lane].queued_flits || ejects);
        }
    }
}

#[test]
fn counts_may_pass_two_to_the_32() {
    for flits in [|_| 5, |n| 1 + n % 16] {
        let (deliveries, _) = deliver(&mut network(""), 1, flits);
        let mut aged = network("");
        aged.rounds.flit_hops = u32::MAX.into();
        let Buffers { counts, lanes, .. } = &mut aged.rounds.tiles[0].engine.stages.buffers;
        for (index, (counts, lane)) in (0..).zip(counts.0.iter_mut().zip(&mut lanes.0)) {
            (counts.arrived_flits, lane.queued_flits) =
                (u32::MAX - index % 50, u32::MAX - index % 50);
        }
        assert_eq!(deliver(&mut aged, 1, flits).0, deliveries);
        assert_eq!(aged.flit_hops(), u64::from(u32::MAX) + flit_hops(&deliveries));
    }
}

#[test]
fn trains_carry_much_of_a_light_load_and_change_nothing() {
    let options = [
        "",
        "router.allocator=wavefront",
        "router.input_speedup=2",
        "router.switching=store-and-forward",
        "router.buffering=damq",
    ];
    for (options, flits) in
        options.into_iter().flat_map(|it| [|_| 5, |_| 16].map(|flits: fn(u32) -> u32| (it, flits)))
    {
        let (deliveries, riding) = deliver(&mut network(options), 8, flits);
        assert!(riding as u64 * 4 > flit_hops(&deliveries), "{options}: {riding}");
        let mut without = network(options);
        without.rounds.tiles[0].engine.stages.switch.trains = None;
        assert_eq!(deliver(&mut without, 8, flits), (deliveries, 0), "{options}");
    }
}
