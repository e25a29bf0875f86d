//! Watches the queues of a run for growth without bound.

use std::ops::RangeInclusive;

use super::meter::Meter;
use crate::measure::{Tally, Trace};
use crate::network::NetworkSpec;
use crate::router::Switching;
use crate::study::Scenario;
use crate::units::Cycle;

/// A sample ends a wave of the tiles, so the first step is as long as a wave where that loses nothing.
const FIRST_STEP_CYCLES: RangeInclusive<Cycle> = 4..=32;
/// A source is not behind until about this many of its packets wait,
const LEAST_WAITING_PACKETS: f64 = 30.0;
/// and the oldest has waited for this many unloaded latencies.
const LEAST_WAIT_LATENCIES: f64 = 5.0;
/// Queues inside the network count once the mean latency is this many unloaded latencies.
const LEAST_LATENCIES: f64 = 20.0;
/// A queue may grow throughout a burst, so this many must have come and gone.
const LEAST_BURSTS: f64 = 20.0;

/// At least the time that a flit or a credit takes from any buffer to the next.
pub(in crate::study) fn longest_hop_cycles(spec: &NetworkSpec) -> Cycle {
    let slowest =
        spec.topology.timings().values().flat_map(|it| [it.cycles, it.flit_cycles]).flatten().max();
    let wire = spec.link.cycles.max(spec.link.endpoint_cycles).max(slowest.unwrap_or(0));
    // A token may have to go all the way round a bus.
    let access = spec
        .link
        .bus
        .map_or(0, |bus| Cycle::from(bus.access_cycles) * Cycle::from(spec.topology.nodes()));
    let link =
        Cycle::from(wire + spec.link.flit_cycles.max(spec.link.endpoint_flit_cycles) - 1) + access;
    let overhead =
        spec.link.credit_cycles + spec.endpoint.send_cycles + spec.endpoint.receive_cycles;
    Cycle::from(spec.router.pipeline_cycles()) + link + Cycle::from(overhead)
}

pub(super) struct Queues {
    pub next_sample: Cycle,
    step_cycles: Cycle,
    /// The wait behind [`LEAST_WAITING_PACKETS`].
    backlog_cycles: f64,
    longest_hop_cycles: f64,
    /// The wait of the oldest packet at any source, so that one starved flow is enough.
    longest_wait: Trace,
    /// The mean latency in each step, which shows growth inside very deep buffers.
    latency: Trace,
    /// The totals at the last sample.
    total: Tally,
}

impl Queues {
    pub fn new(Scenario { network, workload, .. }: &Scenario) -> Self {
        let gap_cycles = workload.mean_packet_flits() / workload.load().unwrap_or(0.0);
        let backlog_cycles = LEAST_WAITING_PACKETS * gap_cycles;
        // No trace is judged sooner than that, and by then it would have dropped shorter steps.
        let longest = (backlog_cycles / Trace::LEAST_STEPS as f64) as Cycle;
        let step_cycles =
            1 << longest.clamp(*FIRST_STEP_CYCLES.start(), *FIRST_STEP_CYCLES.end()).ilog2();
        Self {
            next_sample: step_cycles,
            step_cycles,
            backlog_cycles,
            longest_hop_cycles: longest_hop_cycles(network) as f64,
            longest_wait: Trace::new(),
            latency: Trace::new(),
            total: Tally::default(),
        }
    }

    pub fn sample(&mut self, meter: &Meter<'_>) {
        let total = meter.discarded + meter.window.total();
        let latency = match total.packets - self.total.packets {
            0 => self.latency.latest(),
            packets => (total.latency_cycles - self.total.latency_cycles) as f64 / packets as f64,
        };
        self.total = total;
        self.latency.push(latency);
        if self.longest_wait.push(meter.simulation.traffic.longest_wait(meter.now) as f64) {
            self.step_cycles *= 2;
        }
        self.next_sample += self.step_cycles;
    }

    /// Roughly the latency that the packets so far would have had alone: the network's time scale.
    pub fn unloaded_cycles(&self, meter: &Meter<'_>) -> f64 {
        let spec = &meter.scenario.network;
        let routers = self.total.per_packet(self.total.hops) + 1.0;
        let flits = meter.scenario.workload.mean_packet_flits()
            * f64::from(spec.link.inner_period_cycles());
        let is_stored = spec.router.switching == Switching::StoreAndForward;
        let hop = (Cycle::from(spec.router.pipeline_cycles())
            + Cycle::from(spec.link.cycles + spec.link.flit_cycles - 1)) as f64;
        routers * (hop + if is_stored { flits } else { 0.0 })
            + flits
            + 2.0 * self.longest_hop_cycles
    }

    /// The stronger of the [growth scores](Trace::growth_score) of the queues at the sources and in
    /// the network. Queues that are short by the network's own measure score 0.
    pub fn growth_score(&self, meter: &Meter<'_>) -> f64 {
        let workload = &meter.scenario.workload;
        if (meter.now as f64) < LEAST_BURSTS * workload.burst_cycles() {
            return 0.0;
        }
        let unloaded = self.unloaded_cycles(meter);
        let score = |trace: &Trace, latencies: f64| {
            if trace.latest() < self.backlog_cycles.max(latencies * unloaded) {
                0.0
            } else {
                trace.growth_score()
            }
        };
        score(&self.longest_wait, LEAST_WAIT_LATENCIES).max(score(&self.latency, LEAST_LATENCIES))
    }
}
