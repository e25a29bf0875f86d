//! What a run takes, against what it is said to take.

use flitsim::study::Simulation;

use crate::common::scenario;

#[test]
fn a_router_of_a_four_dimensional_torus_takes_at_most_a_kibibyte() {
    let peak_bytes = |size: &str| {
        let arguments = format!("topology.kind=torus topology.size={size} workload.load=0.00001");
        let counted = allocation_counter::measure(|| {
            let scenario = scenario(&arguments);
            let mut run =
                Simulation::new(&scenario.network, scenario.workload.as_ref(), 1).unwrap();
            run.run_until(50, |_| {}).unwrap();
        });
        counted.bytes_max
    };
    // Both have the most tiles, so the difference is the routers' own.
    let bytes = peak_bytes("32x32x32x16") - peak_bytes("32x32x32x8");
    assert!((512..=1024).contains(&(bytes >> 18)), "{} bytes", bytes >> 18);
}
