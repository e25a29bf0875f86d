//! What a run found.

use serde::{Deserialize, Serialize};

use super::{Physical, Verdict};
use crate::deadlock::KnotReport;
use crate::measure::Latency;
use crate::network::Blocked;
use crate::study::observe::{Bottleneck, Measurements};
use crate::units::Cycle;
use crate::workloads::Outcome;

/// Packets over a whole run, warm-up included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Packets {
    /// How many were created.
    pub created: u64,
    /// How many arrived.
    pub delivered: u64,
}

/// What a run found. Loads are in flits per sending node per cycle.
// Sweeps store these and later releases read them, so a new field needs a serde default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunResult {
    /// How it ended.
    pub verdict: Verdict,
    /// Why, in a phrase.
    pub reason: String,
    /// Its whole length.
    pub cycles: Cycle,
    /// The first cycles, which were not measured.
    pub warmup_cycles: Cycle,
    /// How many times a flit crossed a router, warm-up included.
    pub flit_hops: u64,
    /// The load that open-loop traffic was given, or that any other created while measured.
    pub offered_load: f64,
    /// The load delivered while measured.
    pub accepted_load: f64,
    /// Half the width of its 95% confidence interval, for endless traffic.
    pub accepted_load_ci95: Option<f64>,
    /// The latency, unless the network saturated, deadlocked or delivered nothing.
    pub latency: Option<Latency>,
    /// The mean router-to-router links that the measured packets crossed.
    pub mean_hops: Option<f64>,
    /// Counts of packets.
    pub packets: Packets,
    /// The same figures in ns and MB/s, if the network has a clock.
    pub physical: Option<Physical>,
    /// The workload's own results.
    pub workload: Outcome,
    /// The packets of a deadlock.
    #[serde(skip)]
    pub knot: Vec<Blocked>,
    /// The same with their places named.
    #[serde(rename = "knot")]
    pub knot_report: Option<KnotReport>,
    /// What limits it. Every run says, but a stored document may not.
    pub bottleneck: Option<Bottleneck>,
    /// What `run.measure` asked for.
    #[serde(flatten)]
    pub measurements: Measurements,
}

impl RunResult {
    /// Whether the network deadlocked, or the workload hung or gave a wrong answer.
    pub fn has_failed(&self) -> bool {
        self.verdict == Verdict::Deadlocked || self.workload.failure.is_some()
    }
}
