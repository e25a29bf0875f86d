//! Tests that look inside the engine.

use std::sync::Mutex;

use fearless_simd::Level;

use super::stages::Stages;
use super::{Delivery, Events, Network, NetworkSpec, Offer, Tiling, Wanted};
use crate::router::buffers::Buffers;
use crate::router::hops::NO_HOP;
use crate::router::switch::Switch;
use crate::settings::Settings;

fn network(arguments: &str) -> Network {
    tiled(arguments, Tiling::WHOLE)
}

fn tiled(arguments: &str, tiling: Tiling) -> Network {
    let mut settings = Settings::from_arguments(arguments).unwrap();
    Network::tiled(&NetworkSpec::from_settings(&mut settings).unwrap(), 1, tiling)
}

fn switch(network: &mut Network) -> &mut Switch {
    &mut network.rounds.tiles[0].engine.stages.switch
}

/// The connections that were on a train and in a bank, summed over the cycles.
#[derive(Debug, Default, PartialEq)]
struct Carried {
    riding: u64,
    banked: u64,
}

/// Delivers 2,000 packets, one created every `gap_cycles` from now on.
fn deliver(
    network: &mut Network,
    gap_cycles: u64,
    flits: fn(u32) -> u32,
) -> (Vec<Delivery>, Carried) {
    let nodes = network.limits.nodes;
    for n in 0..2000 {
        let (source, destination) = (n % nodes, n * n % (nodes - 3));
        let created = network.now() + u64::from(n) * gap_cycles;
        network.offer(Offer { source, destination, created, flits: flits(n), ..Offer::default() });
    }
    let (mut events, mut deliveries, mut carried) =
        (Events::default(), Vec::new(), Carried::default());
    while network.packets_held() > 0 {
        network.advance(Network::LAST_CYCLE, &mut events);
        deliveries.append(&mut events.deliveries);
        let Switch { trains, banks, .. } = switch(network);
        carried.riding += trains.iter().flat_map(|it| it.connections()).count() as u64;
        carried.banked += banks.iter().flat_map(|it| it.connections()).count() as u64;
        assert!(network.now() < Network::LAST_CYCLE, "packets are stuck");
    }
    assert_eq!(deliveries.len(), 2000);
    (deliveries, carried)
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
        while network.now() < Network::LAST_CYCLE {
            network.advance(Network::LAST_CYCLE, &mut Events::default());
        }
        let Buffers { counts, lanes, ports, settings, .. } =
            &network.rounds.tiles[0].engine.stages.buffers;
        assert!(ports.links.0.iter().all(|link| link.free.len() == settings.vcs));
        for lane in 0..lanes.0.len() as u32 {
            let (counts, ejects) = (&counts[lane], ports.links[lane / settings.vcs].ejects());
            assert!(
                counts.credits == settings.buffer_flits || ejects && counts.credits == u32::MAX
            );
            assert_eq!(lanes[lane].last, NO_HOP);
        }
    }
}

#[test]
fn counts_may_pass_two_to_the_32() {
    for flits in [|_| 5, |n| 1 + n % 16] {
        let (deliveries, _) = deliver(&mut network(""), 1, flits);
        let mut aged = network("");
        aged.rounds.flit_hops = u32::MAX.into();
        let counts = &mut aged.rounds.tiles[0].engine.stages.buffers.counts;
        (0..).zip(&mut counts.0).for_each(|(index, it)| it.arrived_flits = u32::MAX - index % 50);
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
        let (deliveries, Carried { riding, .. }) = deliver(&mut network(options), 8, flits);
        assert!(riding * 4 > flit_hops(&deliveries), "{options}: {riding}");
        let mut without = network(options);
        switch(&mut without).trains = None;
        assert_eq!(deliver(&mut without, 8, flits), (deliveries, Carried::default()), "{options}");
    }
}

/// Every set of vector instructions that this processor has.
fn levels() -> Vec<Level> {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [Level::new().as_sse4_2().map(Level::Sse4_2), Level::new().as_avx2().map(Level::Avx2)]
            .into_iter()
            .flatten(),
    );
    levels
}

#[test]
fn banks_change_no_delivery_and_no_count_with_any_vectors() {
    let networks = [
        "topology.size=9x15",
        "topology.size=9x9 router.allocator=islip router.vcs=8",
        "topology.kind=torus topology.size=3x3x3x3 routing.algorithm=adaptive router.vcs=3",
        "topology.size=3x2 topology.nodes_per_router=12 router.vcs=4 router.allocator=islip",
        "topology.size=4x4 router.buffer_flits=255",
        "topology.kind=fat-tree topology.radix=4 topology.levels=3 router.allocator=wavefront",
        "topology.size=9x9 router.allocator=wavefront router.vcs=3",
    ];
    let measure = |mut network: Network| {
        network.attach(Wanted { counters: true, occupancy: true, ..Wanted::default() });
        let (deliveries, carried) =
            deliver(&mut network, 0, |n| if n % 97 == 0 { 300 } else { 1 + n % 5 });
        let reading = network.read_counters();
        ((deliveries, reading.flits, reading.stalls, reading.buffered), carried.banked)
    };
    for arguments in networks {
        let mut without = network(arguments);
        switch(&mut without).gauge = None;
        let (expected, _) = measure(without);
        for level in levels() {
            let mut network =
                tiled(arguments, Tiling { bank_turn_ticks: Some(290), ..Tiling::WHOLE });
            switch(&mut network).gauge.as_mut().expect(arguments).level = level;
            let (found, banked) = measure(network);
            assert!(banked > 0 && found == expected, "{arguments}, {level:?}");
        }
    }
}

#[test]
fn banks_take_over_under_load_and_hand_back_to_trains() {
    let mut network = network("router.vcs=1 topology.size=8x8 router.buffer_flits=64");
    let (light, fresh) = deliver(&mut network, 8, |_| 5);
    assert_eq!(fresh.banked, 0);
    for source in 0..64 {
        let (destination, created) = (source ^ 1, network.now());
        network.offer(Offer { source, destination, created, flits: 3000, ..Offer::default() });
    }
    let mut had_banks = false;
    while network.packets_held() > 0 {
        network.advance(Network::LAST_CYCLE, &mut Events::default());
        had_banks |= switch(&mut network).banks.is_some();
    }
    assert!(had_banks);
    let (_, again) = deliver(&mut network, 8, |_| 5);
    assert!(switch(&mut network).banks.is_none());
    assert!(again.riding * 4 > flit_hops(&light), "{again:?}");
}

#[test]
fn demand_is_counted_anew_as_it_would_have_been_kept() {
    for options in ["", "router.switching=store-and-forward", "router.buffer_flits=3"] {
        let mut kept = network(options);
        switch(&mut kept).gauge = None;
        let mut anew = tiled(options, Tiling { bank_turn_ticks: Some(20), ..Tiling::WHOLE });
        let [kept, anew] = [&mut kept, &mut anew].map(|network| {
            for n in 0..2000 {
                let (source, destination) = (n % 64, n * n % 61);
                network.offer(Offer { source, destination, flits: 2 + n % 5, ..Offer::default() });
            }
            (0..45).for_each(|_| network.advance(0, &mut Events::default()));
            let buffers = &network.rounds.tiles[0].engine.stages.buffers;
            let claims = buffers.demand.0.0.iter().zip(&buffers.ports.links.0);
            claims
                .filter(|(_, link)| !link.ejects())
                .map(|(it, _)| format!("{it:?}"))
                .collect::<Vec<_>>()
        });
        assert!(!kept.is_empty() && kept == anew, "{options}");
    }
}

#[test]
#[should_panic = "a node was fed a packet that it cannot send"]
fn a_panic_in_one_tile_leaves_no_thread_waiting() {
    let mut network = tiled("", Tiling { tiles: 8, parallel_flit_hops: Some(0), ..Tiling::WHOLE });
    (0..64).for_each(|source| network.offer(Offer { source, flits: 5, ..Offer::default() }));
    let next = |(): &mut (), last: &Offer| Offer { flits: u32::from(last.source != 20), ..*last };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| network.advance_fed(100, &mut [(); 64], next, &mut Events::default()));
}

#[test]
fn tiles_that_leapfrog_run_two_rounds_at_a_visit() {
    let mut network = tiled("topology.kind=torus", Tiling { tiles: 8, ..Tiling::WHOLE });
    let tile_of: Vec<_> = (0..64).map(|node| network.place_of(node) / 8).collect();
    // Each node sends to itself without a pause, so a tile is seen in every round.
    for source in 0..64 {
        network.offer(Offer { source, destination: source, flits: 2, ..Offer::default() });
    }
    network.advance_fed(16, &mut [(); 64], |(), last| *last, &mut Events::default());
    let visits = Mutex::new(Vec::new());
    let next = |(): &mut (), last: &Offer| {
        visits.lock().unwrap().push(tile_of[last.source as usize]);
        *last
    };
    network.advance_fed(32, &mut [(); 64], next, &mut Events::default());
    let mut visits = visits.into_inner().unwrap();
    assert_eq!((network.now(), visits.len()), (32, 64 * 8));
    visits.dedup();
    // Half of the tiles begin and end with a single round.
    assert_eq!(visits.len(), 4 * 4 + 4 * 5);
}

#[test]
fn tiles_are_equal_and_few_links_cross_their_borders() {
    let crossing = |arguments: &str, tiles: u32| {
        let tiles = tiled(arguments, Tiling { tiles, ..Tiling::WHOLE }).rounds.tiles;
        let of_tile = |Stages { region, border, .. }: &Stages| {
            let links = 0..region.link_ids();
            (region.routers.count(), links.filter(|&link| border.is_crossed_by(link)).count())
        };
        let mut all: Vec<_> = tiles.iter().map(|tile| of_tile(&tile.engine.stages)).collect();
        all.dedup();
        all
    };
    // Blocks of 4×4×4 and of 4×6 routers, and slabs of 64×4.
    assert_eq!(crossing("topology.kind=torus topology.size=8x8x8", 8), [(64, 6 * 16)]);
    assert_eq!(crossing("topology.kind=torus topology.size=12x12", 6), [(24, 2 * (4 + 6))]);
    assert_eq!(crossing("topology.kind=torus topology.size=64x64", 16), [(256, 2 * 64)]);
    // Seven slices of eight planes would be uneven.
    assert!(crossing("topology.size=8x8x8", 7).iter().all(|it| it.0.abs_diff(73) <= 1));
    // A subtree of 16 leaves with its roots: three in four of the links below each root cross, both ways.
    let tree = "topology.kind=fat-tree topology.radix=4 topology.levels=4";
    assert_eq!(crossing(tree, 4), [(64, 2 * 16 * 3)]);
    // Half of the links after one stage cross.
    for kind in ["butterfly", "omega"] {
        let arguments = format!("topology.kind={kind} topology.radix=2 topology.stages=5");
        assert_eq!(crossing(&arguments, 2), [(5 * 8, 2 * 8)], "{kind}");
    }
}

#[test]
fn single_flits_have_their_own_cycle_unless_an_option_rules_it_out() {
    let is_single = |arguments: &str| {
        let spec = NetworkSpec::from_settings(&mut Settings::from_arguments(arguments).unwrap());
        let spec = spec.unwrap();
        Network::new(&spec, 1).for_single_flits(&spec).rounds.tiles[0].engine.is_single
    };
    assert!(is_single("") && is_single("router.allocator=islip routing.algorithm=adaptive"));
    assert!(!is_single("link.cycles=5000") && !is_single("router.output_speedup=2"));
}
