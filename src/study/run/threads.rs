//! How many threads one run takes.

use crate::cores;
use crate::network::Tiling;
use crate::study::Scenario;
use crate::study::footprint::{flit_hops_per_cycle, tiling};

/// A thread pays for itself if it has this many flit-hops to make in a cycle,
const FLIT_HOPS_PER_THREAD: f64 = 300.0;
/// or, where the traffic is not known beforehand, this many routers.
const ROUTERS_PER_THREAD: f64 = 2048.0;

/// As many of some threads as a run can keep busy.
pub(in crate::study) fn useful_threads(scenario: &Scenario, most: usize) -> usize {
    let routers = f64::from(scenario.network.topology.routers());
    let busy = match flit_hops_per_cycle(&scenario.network, scenario.workload.as_ref()) {
        Some(flit_hops) => flit_hops.min(routers) / FLIT_HOPS_PER_THREAD,
        None => routers / ROUTERS_PER_THREAD,
    };
    (busy as usize).min(most).max(1)
}

/// Calls `run` where it can use the threads of its tiling.
pub(super) fn on_threads<T: Send>(scenario: &Scenario, run: impl FnOnce(Tiling) -> T + Send) -> T {
    let threads = useful_threads(scenario, scenario.run.threads);
    let tiling = |threads| tiling(&scenario.network, scenario.workload.as_ref(), threads);
    // The result is the same on one thread, so that serves if the system has no more.
    match (threads > 1).then(|| cores::pool(threads).ok()).flatten() {
        Some(pool) => pool.install(|| run(tiling(threads))),
        None => run(tiling(1)),
    }
}
