//! One run, to a verdict.

mod endless;
mod meter;
mod physical;
mod queues;
mod result;
mod threads;

pub use super::scenario::run_settings::*;
pub use super::verdict::Verdict;
pub use physical::Physical;
pub use result::{Packets, RunResult};

pub(super) use endless::probe;
pub(super) use queues::longest_hop_cycles;
pub(super) use threads::useful_threads;

use super::Scenario;
use crate::Result;
use crate::deadlock::{QuickProof, quick_proof};
use crate::network::{Delivery, Network, Tiling};
use crate::units::Cycle;
use meter::{Meter, Stop};

/// How far a run has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Progress {
    /// The current cycle.
    pub cycles: Cycle,
    /// The packets delivered so far.
    pub packets: u64,
}

/// Watches a run. It cannot change the result.
#[doc(hidden)]
pub trait Observer: Send {
    /// Sees the packets delivered in the next few cycles, in no particular order, warm-up included.
    fn deliveries(&mut self, _deliveries: &[Delivery]) {}

    /// Is called every few thousand packets.
    fn progress(&mut self, _progress: Progress) {}
}

impl Observer for () {}

/// Runs a scenario: endless traffic until its latency or its saturation is known, and any other
/// workload to its end.
///
/// ```
/// use flitsim::study::{Scenario, run::{Verdict, run}};
///
/// let result = run(&Scenario::from_arguments("topology.size=4x4 workload.load=0.2")?)?;
/// assert_eq!(result.verdict, Verdict::Converged);
/// # Ok::<(), flitsim::Error>(())
/// ```
#[doc(hidden)]
pub fn run(scenario: &Scenario) -> Result<RunResult> {
    run_observed(scenario, &mut ())
}

/// As [`run`], with an observer.
#[doc(hidden)]
pub fn run_observed(scenario: &Scenario, observer: &mut dyn Observer) -> Result<RunResult> {
    threads::on_threads(scenario, |tiling| run_tiled(scenario, tiling, observer))
}

fn run_tiled(
    scenario: &Scenario,
    tiling: Tiling,
    observer: &mut dyn Observer,
) -> Result<RunResult> {
    let mut meter = Meter::new(scenario, tiling, observer)?;
    let ending = match scenario.workload.load() {
        Some(_) => endless::measure(&mut meter),
        None => run_to_end(&mut meter),
    };
    meter.finish(ending)
}

/// What can be proved in a moment about deadlock under any traffic. A run that does not deadlock
/// proves nothing.
pub(crate) fn deadlock_check(scenario: &Scenario) -> Option<QuickProof> {
    quick_proof(&scenario.network, scenario.workload.has_replies())
}

fn run_to_end(meter: &mut Meter<'_>) -> Result<(Verdict, String), Stop> {
    meter.advance(Network::LAST_CYCLE)?;
    Ok(match meter.simulation.is_over() {
        true => (Verdict::Completed, "the workload ran to its end".to_owned()),
        false => (Verdict::Inconclusive, "the workload never ends".to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_measurement_depends_on_the_tiles() {
        let steady = "run.warmup_cycles=150 run.measure_cycles=400";
        for arguments in [
            format!("{steady} topology.size=4x4 workload.load=0.7 routing.algorithm=adaptive"),
            format!("{steady} topology.size=4x4 link.cycles=40 router.buffer_flits=2"),
            format!("{steady} topology.kind=torus topology.size=4x4 topology.one_way=true"),
            format!("{steady} topology.size=4x4 link.flit_cycles=3 routing.mechanism=source"),
            format!("{steady} topology.size=4x4 router.internal_speedup=1.5 workload.load=0.6"),
            format!(
                "{steady} topology.kind=dragonfly topology.routers_per_group=2 \
                 topology.global_links=1 topology.global_cycles=9 router.vcs=4"
            ),
            format!(
                "{steady} topology.size=4x4 workload.kind=request-reply router.classes=2 \
                 router.separate_networks=true"
            ),
            "topology.size=4x4 workload.kind=all-to-all".to_owned(),
        ] {
            let arguments = format!("{arguments} run.measure=all,flows");
            let scenario = Scenario::from_arguments(&arguments).unwrap();
            let whole = run_tiled(&scenario, Tiling::WHOLE, &mut ()).unwrap();
            for (tiles, parallel_flit_hops) in [(3, None), (16, Some(0))] {
                let tiling = Tiling { tiles, parallel_flit_hops, bank_turn_ticks: Some(tiles * 7) };
                assert!(Network::tiled(&scenario.network, 1, tiling).tiles() > 1);
                assert!(run_tiled(&scenario, tiling, &mut ()).unwrap() == whole, "{arguments}");
            }
        }
    }
}
