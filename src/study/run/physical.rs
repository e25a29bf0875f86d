//! A run's figures in nanoseconds and megabytes per second.

use serde::{Deserialize, Serialize};

use crate::measure::Latency;
use crate::study::Scenario;
use crate::units::Cycle;

/// The figures that follow from `link.clock_mhz` and, for throughput, `link.flit_bits`. A megabyte is
/// a million bytes, and throughput is per sending node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Physical {
    /// The whole run.
    pub duration_ns: f64,
    /// The mean latency.
    pub latency_mean_ns: Option<f64>,
    /// Half the width of its 95% confidence interval.
    pub latency_ci95_ns: Option<f64>,
    /// The median latency.
    pub latency_p50_ns: Option<f64>,
    /// The 99th percentile.
    pub latency_p99_ns: Option<f64>,
    /// The offered load.
    pub offered_mb_per_s: Option<f64>,
    /// The accepted load.
    pub accepted_mb_per_s: Option<f64>,
    /// The accepted load without envelopes, if messages are given in bytes.
    pub payload_mb_per_s: Option<f64>,
}

impl Physical {
    pub(super) fn new(
        scenario: &Scenario,
        cycles: Cycle,
        latency: Option<&Latency>,
        (offered_load, accepted_load): (f64, f64),
    ) -> Option<Self> {
        let link = &scenario.network.link;
        let clock_mhz = link.clock_mhz?;
        let ns = |cycles: f64| cycles * 1000.0 / clock_mhz;
        let mb_per_s =
            |load: f64| link.flit_bits.map(|bits| load * clock_mhz * f64::from(bits) / 8.0);
        Some(Self {
            duration_ns: ns(cycles as f64),
            latency_mean_ns: latency.map(|it| ns(it.mean)),
            latency_ci95_ns: latency.and_then(|it| it.ci95).map(ns),
            latency_p50_ns: latency.map(|it| ns(it.p50 as f64)),
            latency_p99_ns: latency.map(|it| ns(it.p99 as f64)),
            offered_mb_per_s: mb_per_s(offered_load),
            accepted_mb_per_s: mb_per_s(accepted_load),
            payload_mb_per_s: scenario
                .workload
                .payload_share()
                .and_then(|share| mb_per_s(share * accepted_load)),
        })
    }
}
