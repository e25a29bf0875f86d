//! A simulation with its instruments attached.

use super::{Observer, Packets, Physical, Progress, RunResult, Verdict};
use crate::deadlock::KnotReport;
use crate::measure::{Tally, Window};
use crate::network::{Blocked, Delivery, Network, Tiling};
use crate::study::observe::{Ending, Recorder};
use crate::study::{Scenario, Simulation};
use crate::units::Cycle;
use crate::wording::counted;
use crate::{Error, Result};

const PROGRESS_PACKETS: u64 = 4096;

/// Why a run cannot go on.
pub(super) enum Stop {
    Deadlock(Vec<Blocked>),
    Error(Error),
}

/// The packets created before a cycle. Once all have arrived, none is slower than the run is long.
#[derive(Debug, Clone, Copy, Default)]
struct Cohort {
    before: Cycle,
    missing: u64,
}

pub(super) struct Meter<'a> {
    pub scenario: &'a Scenario,
    pub simulation: Simulation,
    pub window: Window,
    /// The run's clock. The network's stops when nothing is left to send.
    pub now: Cycle,
    window_start: Cycle,
    /// Totals before the window.
    pub discarded: Tally,
    flits_created_before: u64,
    pub delivered: u64,
    cohort: Cohort,
    next_progress: u64,
    recorder: Recorder<'a>,
    observer: &'a mut dyn Observer,
}

impl<'a> Meter<'a> {
    pub fn new(
        scenario: &'a Scenario,
        tiling: Tiling,
        observer: &'a mut dyn Observer,
    ) -> Result<Self> {
        let Scenario { network, workload, run, cancel, .. } = scenario;
        let mut simulation =
            Simulation::tiled(network, workload.as_ref(), run.seed, tiling)?.stopped_by(cancel);
        Ok(Self {
            scenario,
            recorder: Recorder::new(scenario, &mut simulation.network),
            simulation,
            window: Window::new(0),
            now: 0,
            window_start: 0,
            discarded: Tally::default(),
            flits_created_before: 0,
            delivered: 0,
            cohort: Cohort::default(),
            next_progress: PROGRESS_PACKETS,
            observer,
        })
    }

    /// Simulates up to cycle `end`.
    pub fn advance(&mut self, end: Cycle) -> Result<(), Stop> {
        self.advance_closing(end, &[])
    }

    /// The same, and closes a slice of the window at each of some cycles up to then.
    pub fn advance_closing(&mut self, end: Cycle, slice_ends: &[Cycle]) -> Result<(), Stop> {
        self.window.plan_slices(slice_ends);
        let Self {
            simulation, window, delivered, cohort, next_progress, recorder, observer, ..
        } = self;
        let record = |deliveries: &[Delivery], network: &mut Network| {
            recorder.record(deliveries, network);
            let Some(first) = deliveries.first() else { return };
            window.record(deliveries);
            if cohort.missing > 0 {
                let is_member = |it: &&Delivery| it.offer.created < cohort.before;
                cohort.missing -= deliveries.iter().filter(is_member).count() as u64;
            }
            observer.deliveries(deliveries);
            *delivered += deliveries.len() as u64;
            if delivered >= next_progress {
                *next_progress = *delivered + PROGRESS_PACKETS;
                observer.progress(Progress { cycles: first.delivered, packets: *delivered });
            }
        };
        let knot = simulation.run_watching(end, record).map_err(Stop::Error)?;
        self.window.close_slices();
        let network = &self.simulation.network;
        self.now = match (&knot, self.scenario.workload.load()) {
            (None, Some(_)) => end,
            // The look for a knot can come long after the last move.
            (Some(_), None) => network.still_since(),
            _ => network.now(),
        };
        knot.map_or(Ok(()), |knot| Err(Stop::Deadlock(knot)))
    }

    /// Counts all so far as warm-up.
    pub fn restart_window(&mut self) {
        self.discarded =
            self.discarded + std::mem::replace(&mut self.window, Window::new(self.now)).total();
        self.window_start = self.now;
        self.simulation.traffic.start_measuring();
        self.recorder.restart(&mut self.simulation.network);
        if !self.is_open_loop() {
            self.flits_created_before = self.simulation.traffic.created(self.now).flits;
        }
    }

    pub fn window_cycles(&self) -> Cycle {
        self.now - self.window_start
    }

    /// Starts to wait for all the packets that exist now.
    pub fn mark_cohort(&mut self) {
        let missing = self.simulation.traffic.created(self.now).packets - self.delivered;
        self.cohort = Cohort { before: self.now, missing };
    }

    pub fn has_cohort_arrived(&self) -> bool {
        self.cohort.missing == 0
    }

    pub fn is_open_loop(&self) -> bool {
        self.scenario.workload.load().is_some() && !self.scenario.workload.has_replies()
    }

    /// The nodes among which loads are shared.
    pub fn senders(&self) -> f64 {
        let live = || self.scenario.network.topology.live_nodes().count();
        self.scenario.workload.pattern().map_or_else(live, |it| it.sources().count()).max(1) as f64
    }

    /// The result of a run that ended in this way, unless it has deadlocked since the last look.
    pub fn finish(mut self, ending: Result<(Verdict, String), Stop>) -> Result<RunResult> {
        let ending = ending.and_then(|ending| {
            let knot = self.simulation.knot();
            knot.map_or(Ok(ending), |knot| Err(Stop::Deadlock(knot)))
        });
        let (verdict, reason, knot) = match ending {
            Ok((verdict, reason)) => (verdict, reason, Vec::new()),
            Err(Stop::Deadlock(knot)) => {
                let reason = format!("{} will never move again", counted(knot.len(), "channel"));
                (Verdict::Deadlocked, reason, knot)
            }
            Err(Stop::Error(error)) => return Err(error),
        };
        let (total, senders) = (self.window.total(), self.senders());
        let as_load = |flits: u64| flits as f64 / senders / self.window_cycles().max(1) as f64;
        let created = self.simulation.traffic.created(self.now);
        let given_load = self.scenario.workload.load().filter(|_| self.is_open_loop());
        let is_deadlocked = verdict == Verdict::Deadlocked;
        let throughput = self.window.estimate(Tally::throughput).filter(|_| !is_deadlocked);
        let mut result = RunResult {
            verdict,
            reason,
            cycles: self.now,
            warmup_cycles: self.window_start,
            flit_hops: self.simulation.network.flit_hops(),
            offered_load: given_load.unwrap_or(as_load(created.flits - self.flits_created_before)),
            accepted_load: as_load(total.flits),
            accepted_load_ci95: throughput.map(|estimate| estimate.ci95 / senders),
            latency: self.window.latency(),
            mean_hops: (total.packets > 0).then(|| total.per_packet(total.hops)),
            packets: Packets { created: created.packets, delivered: self.delivered },
            physical: None,
            workload: self.simulation.traffic.outcome(self.now),
            knot_report: is_deadlocked
                .then(|| KnotReport::new(&self.scenario.network.topology, &knot)),
            knot,
            bottleneck: None,
            measurements: Default::default(),
        };
        if is_deadlocked || verdict == Verdict::Saturated {
            result.latency = None;
            if self.scenario.workload.load().is_some() {
                // Endless traffic's own figures are latencies too.
                result.workload = Default::default();
            }
        }
        if verdict == Verdict::Inconclusive && self.scenario.workload.load().is_none() {
            result.workload.failure.get_or_insert_with(|| result.reason.clone());
        }
        let loads = (result.offered_load, result.accepted_load);
        let physical = Physical::new(self.scenario, self.now, result.latency.as_ref(), loads);
        let ending = Ending {
            verdict,
            cycles: result.cycles,
            warmup_cycles: result.warmup_cycles,
            has_latency: result.latency.is_some(),
            knot: &result.knot,
            knot_report: result.knot_report.as_ref(),
        };
        let (bottleneck, measurements) =
            self.recorder.finish(ending, (total, senders), &mut self.simulation.network)?;
        Ok(RunResult { physical, bottleneck: Some(bottleneck), measurements, ..result })
    }
}
