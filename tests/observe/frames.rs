//! Where every flit is, cycle by cycle.

use std::collections::BTreeMap;

use flitsim::study::observe::{FlitPlace, FlitRun, Frames, Stall};
use proptest::prelude::*;

use super::{Observed, any_network, observe, observe_trace, packets};
use crate::common::seeded;

fn frames(observed: &Observed) -> &Frames {
    observed.result.measurements.frames.as_ref().unwrap()
}

proptest! {
    #![proptest_config(seeded(100))]

    /// Frames are made cycle by cycle, and the counters while the clock jumps.
    #[test]
    fn frames_add_up_to_the_counters(network in any_network(), seed: u64) {
        let arguments = format!("{network} run.measure=frames,links,buffers run.frames=2000");
        let observed = observe_trace(&arguments, &packets(&network, seed, 25, 1.5));
        let (result, router) = (&observed.result, &observed.scenario.network.router);
        prop_assume!(!result.has_failed() && result.cycles < 2000);
        let all = &frames(&observed).cycles;
        prop_assert_eq!(all.len() as u64, result.cycles + 1);

        let buffers = result.measurements.buffers.as_ref().unwrap();
        let mut held = vec![vec![0; all.len()]; buffers.peak_flits.len()];
        for (cycle, runs) in all.iter().enumerate() {
            for run in runs.iter().filter(|run| run.place == FlitPlace::Buffer) {
                held[(run.link * router.vcs + run.vc) as usize][cycle] += run.flits;
            }
        }
        for (row, by_cycle) in held.iter().enumerate() {
            let counted = (buffers.mean_flits[row] * result.cycles as f64).round() as u32;
            prop_assert_eq!(by_cycle.iter().sum::<u32>(), counted);
            prop_assert_eq!(by_cycle.iter().max(), Some(&buffers.peak_flits[row]));
            prop_assert!(buffers.peak_flits[row] <= router.buffer_flits);
        }
        if !network.contains("internal_speedup") {
            let links = result.measurements.links.as_ref().unwrap();
            for (stall, counts) in [
                (Stall::NoVc, &links.no_vc),
                (Stall::NoCredit, &links.no_credit),
                (Stall::LostSwitch, &links.lost_switch),
                (Stall::LinkBusy, &links.link_busy),
            ] {
                let shown = all.iter().flatten().filter(|run| run.stall == Some(stall)).count();
                prop_assert_eq!(shown as u64, counts.iter().sum::<u64>(), "{:?}", stall);
            }
        }
    }

    #[test]
    fn each_flit_is_in_one_place_until_it_is_delivered(network in any_network(), seed: u64) {
        let arguments = format!("{network} run.measure=frames run.first_frame=9 run.frames=300");
        let observed = observe_trace(&arguments, &packets(&network, seed, 25, 1.5));
        let Frames { first_cycle, packets, cycles, .. } = frames(&observed);
        for (now, runs) in (*first_cycle..).zip(cycles) {
            let mut flits = BTreeMap::<_, Vec<_>>::new();
            for &FlitRun { packet, first_flit, flits: count, .. } in runs {
                flits.entry(packets[packet as usize].id).or_default().extend(first_flit..first_flit + count);
            }
            for packet in observed.deliveries.iter().filter(|it| it.injected <= now) {
                let mut left = flits.remove(&packet.offer.id).unwrap_or_default();
                left.sort_unstable();
                let length = packets.iter().find(|it| it.id == packet.offer.id).map_or(0, |it| it.flits);
                // Flits arrive in order, so those that are left are the last.
                prop_assert!(left.iter().copied().eq(length - left.len() as u32..length));
                let may_have_arrived = now >= packet.delivered || network.contains("receive_cycles");
                prop_assert!(!left.is_empty() || may_have_arrived);
                prop_assert!(left.is_empty() || now < packet.delivered);
            }
        }
    }
}

#[test]
fn a_worm_spreads_over_routers_and_a_stored_packet_does_not() {
    for (switching, most_buffers) in [("wormhole", 3), ("store-and-forward", 2)] {
        let arguments = format!("topology.size=6 router.switching={switching} run.measure=frames");
        let observed = observe_trace(&arguments, &[[0, 0, 5, 12]]);
        let buffers =
            |runs: &Vec<FlitRun>| runs.iter().filter(|it| it.place == FlitPlace::Buffer).count();
        assert_eq!(frames(&observed).cycles.iter().map(buffers).max(), Some(most_buffers));
        let is_whole = |run: &&FlitRun| run.place == FlitPlace::Buffer && run.flits == 12;
        let is_stored = frames(&observed).cycles.iter().flatten().any(|run| is_whole(&run));
        assert_eq!(is_stored, switching == "store-and-forward");
    }
}

#[test]
fn a_source_queue_shows_its_packets_in_order() {
    let observed = observe_trace("topology.size=2 run.measure=frames", &[[0, 0, 1, 3]; 3]);
    let queued = frames(&observed).cycles[1].iter().filter(|run| run.place == FlitPlace::Source);
    let found: Vec<_> =
        queued.map(|run| (run.packet, run.first_flit, run.flits, run.distance)).collect();
    assert_eq!(found, [(0, 1, 2, 0), (1, 0, 3, 2), (2, 0, 3, 5)]);
}

#[test]
fn frames_find_a_late_deadlock_unless_told_where_to_start() {
    let ring = "topology.kind=ring topology.size=4 topology.one_way=true routing.dateline=none \
                router.vcs=1 router.buffer_flits=2 run.measure=frames";
    let rows = [0, 1, 2, 3].map(|node| [1_000_000_000, node, (node + 2) % 4, 9]);
    let observed = observe_trace(ring, &rows);
    let [first, .., before_last, last] = &frames(&observed).cycles[..] else { panic!("too few") };
    assert!(first.is_empty() && before_last == last);
    assert_eq!(last.iter().filter(|run| run.stall == Some(Stall::NoVc)).count(), 4);
    let early = observe_trace(&format!("{ring} run.first_frame=7 run.frames=3"), &rows);
    assert_eq!((frames(&early).first_cycle, &frames(&early).cycles), (7, &vec![Vec::new(); 3]));
}

#[test]
fn there_are_no_frames_after_the_run() {
    let short = "run.warmup_cycles=0 run.measure_cycles=50 run.measure=frames";
    for (first, count) in [(40, 11), (51, 0)] {
        assert_eq!(
            frames(&observe(&format!("{short} run.first_frame={first}"))).cycles.len(),
            count
        );
    }
}
