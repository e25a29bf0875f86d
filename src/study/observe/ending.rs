//! What a run tells its recorder when it is over.

use crate::deadlock::KnotReport;
use crate::network::Blocked;
use crate::study::verdict::Verdict;
use crate::units::Cycle;

/// The figures of a result that its bottleneck and its measurements depend on.
#[derive(Clone, Copy)]
pub(in crate::study) struct Ending<'a> {
    pub verdict: Verdict,
    pub cycles: Cycle,
    pub warmup_cycles: Cycle,
    pub has_latency: bool,
    pub knot: &'a [Blocked],
    pub knot_report: Option<&'a KnotReport>,
}
