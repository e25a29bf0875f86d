//! Curves of latency and throughput against load, one for each combination of varied settings.

mod grid;
mod job;
mod plan;
mod pooling;
mod result;
mod search;
mod series;
mod workers;
mod zero_load;

pub(crate) use grid::MOST_SEEDS;
#[doc(hidden)]
pub use plan::{Plan, Variant};
pub use result::{Curve, Point, RunError, SeedRun, SeedSaturation, SweepResult};

pub(crate) use job::{Answer, Job, Store};
pub(crate) use plan::Venue;
pub(crate) use pooling::points as pooled_points;
pub(crate) use workers::{PartState, Standing, complete, survey};

use crate::Result;

/// How far a sweep has got, in runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Progress {
    /// Those that have ended.
    pub done: usize,
    /// A guess at how many there will be.
    pub expected: usize,
}

/// Runs a plan. The result is the same for any number of threads. A run that ends in an error or a
/// panic is recorded in its curve, and the rest go on.
///
/// ```
/// use flitsim::settings::Settings;
/// use flitsim::study::sweep::{Plan, sweep};
///
/// let settings = Settings::from_arguments("topology.size=4x4")?;
/// let plan = Plan::new(&settings, &["router.vcs=2,4".into()], Some(&[0.1, 0.2]))?;
/// let result = sweep(&plan, 2, &mut |_| {})?;
/// assert_eq!(result.curves[1].zero_load_latency, Some(23.5));
/// # Ok::<(), flitsim::Error>(())
/// ```
#[doc(hidden)]
pub fn sweep(
    plan: &Plan,
    threads: usize,
    progress: &mut dyn FnMut(Progress),
) -> Result<SweepResult> {
    let standing = complete(plan, &(), &|_| true, threads, progress)?;
    Ok(standing.result.expect("every part was run"))
}

/// A number with only so many significant digits.
fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().expect("a number reads back")
}
