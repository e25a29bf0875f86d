//! Measurements, bottlenecks, journeys, frames and timelines.

mod bottlenecks;
mod command;
mod deliveries;
mod frames;
mod journeys;
mod latency;
mod links;

use flitsim::Delivery;
use flitsim::study::Scenario;
use flitsim::study::run::{Observer, RunResult, run_observed};
use proptest::prelude::*;
use proptest::sample::select;
use tempfile::TempDir;

use crate::common::{folder_with, scenario};
use crate::engine::against_reference::{OPTIONS, networks};

/// A run, with every packet that it delivered.
struct Observed {
    scenario: Scenario,
    result: RunResult,
    deliveries: Vec<Delivery>,
    /// Holds the trace, which a replay reads again.
    _folder: Option<TempDir>,
}

struct Collector(Vec<Delivery>);

impl Observer for Collector {
    fn deliveries(&mut self, deliveries: &[Delivery]) {
        self.0.extend_from_slice(deliveries);
    }
}

fn observe(arguments: &str) -> Observed {
    let (scenario, mut collector) = (scenario(arguments), Collector(Vec::new()));
    let result = run_observed(&scenario, &mut collector).unwrap();
    // An observer sees them in no particular order.
    collector.0.sort_by_key(|it| (it.delivered, it.offer.destination, it.offer.class));
    Observed { scenario, result, deliveries: collector.0, _folder: None }
}

/// Runs rows of `cycle,source,destination,flits`, whose ids count from 0.
fn observe_trace(arguments: &str, rows: &[[u64; 4]]) -> Observed {
    let row = |(id, [cycle, from, to, flits]): (usize, &[u64; 4])| {
        format!("{cycle},{from},{to},{flits},{id}\n")
    };
    let text: String = rows.iter().enumerate().map(row).collect();
    let folder = folder_with(&[("t.csv", &format!("cycle,source,destination,flits,id\n{text}"))]);
    let file = folder.path().join("t.csv");
    let arguments = arguments.replace("workload.packet_flits=1 ", "");
    let trace = format!("{arguments} workload.kind=trace workload.file={}", file.display());
    Observed { _folder: Some(folder), ..observe(&trace) }
}

impl Observed {
    /// The packets that were delivered after the warm-up.
    fn measured(&self) -> impl Iterator<Item = &Delivery> + Clone {
        self.deliveries.iter().filter(|it| it.delivered > self.result.warmup_cycles)
    }
}

/// Small networks with any of the router's options, or none.
fn any_network() -> impl Strategy<Value = String> {
    let option = || prop_oneof![1 => Just(""), 3 => select(OPTIONS)];
    networks((option(), option()).prop_map(|(one, other)| format!("{one} {other}")))
}

/// Packets between live nodes, `gap_cycles` apart on average, that any switching can carry.
fn packets(arguments: &str, seed: u64, count: u64, gap_cycles: f64) -> Vec<[u64; 4]> {
    use rand::RngExt;
    let spec = scenario(arguments).network;
    let mut random = flitsim::random::Seed::new(seed, "test").stream();
    let nodes: Vec<_> = spec.topology.live_nodes().collect();
    let row = |index: u64| {
        let [from, to] = [(); 2].map(|()| nodes[random.random_range(0..nodes.len())]);
        let flits = random.random_range(1..=spec.most_packet_flits().min(14));
        [(index as f64 * gap_cycles) as u64, from.into(), to.into(), flits.into()]
    };
    (0..count).map(row).collect()
}
