//! How long endless traffic runs: warm-up, measurement, and the verdict.

use super::meter::{Meter, Stop};
use super::queues::Queues;
use super::{MAX_CYCLES, MAX_FLIT_HOPS, MEASURE_CYCLES, RunResult, RunSettings, Verdict};
use crate::Result;
use crate::measure::{Tally, Window};
use crate::network::Tiling;
use crate::study::Scenario;
use crate::units::Cycle;

/// The growth score that shows saturation. The worst of many queues is looked at many times.
const SURE_SCORE: f64 = 6.0;
/// The same for the single look at the end of a run.
const FINAL_SCORE: f64 = 4.0;
/// The score above which saturation is likelier than not.
const LIKELY_SCORE: f64 = 2.0;

/// Warm-up sees this many packets, and lasts this many unloaded latencies and bursts.
const WARMUP_PACKETS: u64 = 200;
const WARMUP_SPANS: f64 = 4.0;
/// An automatic measurement sees this many packets, or this many flits. It then meets rare delays,
/// and knows the accepted load to about 1%.
const MEASURED_PACKETS: u64 = 40_000;
const MEASURED_FLITS: u64 = 1_000_000;
/// No interval is believed with fewer packets, or in fewer mean latencies or bursts.
const LEAST_PACKETS: u64 = 320;
const LEAST_LATENCIES: f64 = 8.0;
const LEAST_BURSTS: f64 = 64.0;
/// The cap on work waits for this many unloaded latencies.
const FILL_LATENCIES: f64 = 12.0;
/// Drawing this many flits' packets takes about as long as a flit-hop.
const FLITS_PER_FLIT_HOP: f64 = 2.0;

/// An overloaded network runs for this many flit-hops or unloaded latencies, since its throughput
/// may sink slowly.
const OVERLOAD_FLIT_HOPS: u64 = 4_000_000;
const OVERLOAD_LATENCIES: f64 = 1000.0;

/// A probe decides after this many packets in all and from each node, as many bursts, and as many
/// unloaded latencies. Chance then moves the load on a bottleneck by a fraction of a percent.
const PROBE_PACKETS: f64 = 800_000.0;
const PROBE_PACKETS_PER_NODE: f64 = 2000.0;
const PROBE_BURSTS: f64 = 40_000.0;
const PROBE_LATENCIES: f64 = 100.0;
/// After a quarter of that, it takes a latency known to this fraction as proof of bounded queues.
const PROBE_PRECISION: f64 = 0.04;

/// Slices that are shorter than this are simulated several at a time.
const LEAST_STRIDE_CYCLES: Cycle = 32;

type Ending = Result<(Verdict, String), Stop>;

/// Runs endless traffic as its settings say.
pub(super) fn measure(meter: &mut Meter<'_>) -> Ending {
    let settings = meter.scenario.run.clone();
    Controller::new(meter, settings, false).measure()
}

/// Finds out as quickly as it can whether the queues stay bounded. The verdict is saturated if they
/// more likely do not, and the throughput is then rough. Also returns whether a cap left it unsure.
pub(in crate::study) fn probe(scenario: &Scenario) -> Result<(RunResult, bool)> {
    super::threads::on_threads(scenario, |tiling| probe_tiled(scenario, tiling))
}

fn probe_tiled(scenario: &Scenario, tiling: Tiling) -> Result<(RunResult, bool)> {
    let mut observer = ();
    let mut meter = Meter::new(scenario, tiling, &mut observer)?;
    let settings = RunSettings {
        warmup_cycles: None,
        measure_cycles: None,
        most_packets_per_node: None,
        ..scenario.run
    };
    let mut controller = Controller::new(&mut meter, settings, true);
    let ending = controller.probe();
    let is_short = controller.probe_share() < 0.25;
    let result = meter.finish(ending)?;
    let is_unsure = is_short && result.verdict == Verdict::Inconclusive;
    Ok((result, is_unsure))
}

struct Controller<'a, 'b> {
    meter: &'a mut Meter<'b>,
    settings: RunSettings,
    queues: Queues,
    /// Whether the packets of the run's first half had all arrived, when that was last looked at.
    is_flowing: bool,
    cohort_cycle: Cycle,
    is_probe: bool,
    senders: f64,
}

impl<'a, 'b> Controller<'a, 'b> {
    fn new(meter: &'a mut Meter<'b>, settings: RunSettings, is_probe: bool) -> Self {
        let senders = meter.senders();
        let queues = Queues::new(meter.scenario);
        Self { meter, settings, queues, is_flowing: true, cohort_cycle: 0, is_probe, senders }
    }

    fn measure(&mut self) -> Ending {
        self.warm_up()?;
        match self.settings.measure_cycles {
            Some(cycles) => self.measure_for(cycles)?,
            None => {
                self.measure_latency()?;
                if self.is_saturated() {
                    self.measure_throughput()?;
                    return Ok(saturated());
                }
            }
        }
        Ok(self.judge(FINAL_SCORE))
    }

    fn probe(&mut self) -> Ending {
        self.warm_up()?;
        self.measure_latency()?;
        Ok(self.judge(LIKELY_SCORE))
    }

    /// How much of its longest run a probe has made. It is 0 in any other run.
    fn probe_share(&self) -> f64 {
        if !self.is_probe {
            return 0.0;
        }
        let packets = PROBE_PACKETS.max(PROBE_PACKETS_PER_NODE * self.senders);
        let bursts = (PROBE_BURSTS / self.senders).max(4.0 * LEAST_BURSTS);
        let cycles = (bursts * self.meter.scenario.workload.burst_cycles())
            .max(PROBE_LATENCIES * self.queues.unloaded_cycles(self.meter));
        (self.meter.delivered as f64 / packets).min(self.meter.now as f64 / cycles)
    }

    /// The same for a point that a sweep chose.
    fn point_share(&self) -> f64 {
        let packets = self.meter.delivered as f64 / self.senders;
        self.settings.most_packets_per_node.map_or(0.0, |most| packets / most as f64)
    }

    fn advance(&mut self, end: Cycle) -> Result<(), Stop> {
        while self.queues.next_sample <= end {
            self.meter.advance(self.queues.next_sample)?;
            self.queues.sample(self.meter);
        }
        self.meter.advance(end)
    }

    /// Adds slices to the window that last `cycles` in all. The cap may cut an automatic one short.
    fn run_slices(&mut self, slices: usize, cycles: Cycle, is_automatic: bool) -> Result<(), Stop> {
        let (start, last) =
            (self.meter.now, if is_automatic { self.settings.max_cycles } else { Cycle::MAX });
        let end_of = |slice| {
            last.min(start + (u128::from(cycles) * slice as u128 / slices as u128) as Cycle)
        };
        let ends: Vec<_> = (1..=slices).map(end_of).collect();
        let (mut closed, mut is_capped) = (0, false);
        while let Some(&first) = ends.get(closed) {
            // A large network runs much faster for many cycles at a time.
            let stride =
                if is_capped { first } else { first.max(self.meter.now + LEAST_STRIDE_CYCLES) };
            let stop = stride.min(self.queues.next_sample).min(end_of(slices));
            let count = ends[closed..].partition_point(|&end| end <= stop);
            self.meter.advance_closing(stop, &ends[closed..][..count])?;
            closed += count;
            if stop == self.queues.next_sample {
                self.queues.sample(self.meter);
            }
            is_capped = is_automatic && closed >= Window::BATCHES && self.is_capped();
            if is_capped && stop == end_of(closed) {
                break;
            }
        }
        Ok(())
    }

    /// Starts a window that is as long as the run so far, or that fits what the cap leaves.
    fn open_window(&mut self) -> Result<(), Stop> {
        self.meter.restart_window();
        let slice_cycles = (self.meter.now / Window::LEAST_SLICES as Cycle).max(1);
        let room = self.settings.max_cycles - self.meter.now;
        let cycles = room.min(slice_cycles * Window::LEAST_SLICES as Cycle);
        self.run_slices(Window::LEAST_SLICES, cycles, true)
    }

    /// Makes the window longer by a quarter at most.
    fn extend_window(&mut self) -> Result<(), Stop> {
        let cycles = self.meter.window.slice_cycles() * Window::BATCHES as Cycle;
        self.run_slices(Window::BATCHES, cycles, true)
    }

    /// Each time the run has doubled, sees whether the packets of its first half have arrived.
    fn follow_cohort(&mut self) {
        if self.meter.now >= 2 * self.cohort_cycle {
            self.is_flowing = self.meter.has_cohort_arrived();
            self.cohort_cycle = self.meter.now;
            self.meter.mark_cohort();
        }
    }

    fn warm_up(&mut self) -> Result<(), Stop> {
        if let Some(cycles) = self.settings.warmup_cycles {
            self.advance(cycles)?;
            self.follow_cohort();
            return Ok(());
        }
        let has_room = self.settings.max_cycles >= 2 * Window::LEAST_SLICES as Cycle;
        let mut is_warm = !has_room || self.meter.simulation.is_over();
        while !is_warm && !self.is_saturated() && !self.would_be_capped(4) {
            self.open_window()?;
            self.follow_cohort();
            let burst_cycles = self.meter.scenario.workload.burst_cycles();
            let span = self.queues.unloaded_cycles(self.meter).max(burst_cycles);
            is_warm = self.is_flowing
                && self.meter.delivered >= WARMUP_PACKETS
                && self.meter.now as f64 >= WARMUP_SPANS * span
                && !self.meter.window.drifts(Tally::latency, self.settings.precision);
        }
        Ok(())
    }

    fn measure_for(&mut self, cycles: Cycle) -> Result<(), Stop> {
        if self.settings.warmup_cycles.is_none() && self.is_saturated() {
            self.measure_throughput()?;
        }
        self.meter.restart_window();
        self.run_slices(Window::BATCHES, cycles, false)?;
        self.is_flowing = self.meter.has_cohort_arrived();
        Ok(())
    }

    fn measure_latency(&mut self) -> Result<(), Stop> {
        if self.is_saturated() && self.settings.warmup_cycles.is_none() {
            return Ok(());
        }
        let precision = self.settings.precision;
        self.open_window()?;
        loop {
            self.follow_cohort();
            let total = self.meter.window.total();
            let has_enough = total.packets >= MEASURED_PACKETS || total.flits >= MEASURED_FLITS;
            let is_precise = has_enough && self.is_precise(precision)
                || self.probe_share() >= 0.25 && self.is_precise(PROBE_PRECISION);
            if self.is_saturated() || self.is_capped() || self.meter.simulation.is_over() {
                return Ok(());
            } else if self.may_restart() && self.meter.window.drifts(Tally::latency, precision) {
                self.open_window()?;
            } else if is_precise && self.growth_score() < LIKELY_SCORE {
                return Ok(());
            } else {
                self.extend_window()?;
            }
        }
    }

    /// Doubles the run until its second half has a steady throughput.
    fn measure_throughput(&mut self) -> Result<(), Stop> {
        let precision = 2.0 * self.settings.precision;
        while !self.is_capped() {
            let is_long = self.meter.simulation.network.flit_hops() >= OVERLOAD_FLIT_HOPS
                || self.has_lasted(OVERLOAD_LATENCIES);
            let window = &self.meter.window;
            let is_steady =
                window.estimate(Tally::throughput).is_some_and(|it| it.is_within(precision));
            if is_long && is_steady && self.has_lasted(FILL_LATENCIES) {
                break;
            }
            match self.may_restart() {
                true => self.open_window()?,
                false => self.extend_window()?,
            }
        }
        Ok(())
    }

    fn growth_score(&self) -> f64 {
        self.queues.growth_score(self.meter)
    }

    fn is_saturated(&self) -> bool {
        self.growth_score() >= SURE_SCORE
    }

    fn has_lasted(&self, unloaded_latencies: f64) -> bool {
        self.meter.now as f64 >= unloaded_latencies * self.queues.unloaded_cycles(self.meter)
    }

    /// The work so far. Far beyond saturation, most of it is counting packets that never leave.
    fn work_flit_hops(&self) -> u64 {
        let load = self.meter.scenario.workload.load().filter(|_| self.meter.is_open_loop());
        let offered_flits = load.unwrap_or(0.0) * self.senders * self.meter.now as f64;
        self.meter.simulation.network.flit_hops().max((offered_flits / FLITS_PER_FLIT_HOP) as u64)
    }

    /// Whether a run `times` as long as this one would be at a cap.
    fn would_be_capped(&self, times: u64) -> bool {
        self.meter.now * times >= self.settings.max_cycles
            || self.probe_share().max(self.point_share()) * times as f64 >= 1.0
            || self.work_flit_hops().saturating_mul(times) >= self.settings.max_flit_hops
                && self.has_lasted(FILL_LATENCIES / times as f64)
    }

    fn is_capped(&self) -> bool {
        self.would_be_capped(1)
    }

    /// Whether the window may be dropped: the next would still be half of the run at the cap.
    fn may_restart(&self) -> bool {
        self.settings.warmup_cycles.is_none() && !self.would_be_capped(2)
    }

    fn is_precise(&self, precision: f64) -> bool {
        let window = &self.meter.window;
        let bursts = LEAST_BURSTS * self.meter.scenario.workload.burst_cycles();
        self.is_flowing
            && window.total().packets >= LEAST_PACKETS
            && window.is_evenly_filled()
            && window.estimate(Tally::latency).is_some_and(|latency| {
                let least_cycles = bursts.max(LEAST_LATENCIES * latency.mean);
                latency.is_within(precision) && self.meter.window_cycles() as f64 >= least_cycles
            })
    }

    fn judge(&self, saturating_score: f64) -> (Verdict, String) {
        let RunSettings { precision, max_cycles, max_flit_hops, .. } = self.settings;
        let percent = (precision * 1e8).round() / 1e6;
        let score = self.growth_score();
        if score >= saturating_score {
            return saturated();
        } else if score < LIKELY_SCORE && self.is_precise(precision) {
            return (Verdict::Converged, format!("the mean latency is known to {percent}%"));
        }
        let doubt = if self.meter.window.total().packets == 0 {
            "no packet was delivered".to_owned()
        } else if score >= LIKELY_SCORE {
            "the queues may still be growing".to_owned()
        } else {
            format!("the mean latency is not known to {percent}%")
        };
        let limit = match self.settings.measure_cycles {
            _ if self.meter.simulation.is_over() => {
                return (Verdict::Inconclusive, "nothing is sent".to_owned());
            }
            Some(cycles) => format!("{MEASURE_CYCLES}={cycles}"),
            None if self.meter.now >= max_cycles => format!("{MAX_CYCLES}={max_cycles}"),
            None if self.work_flit_hops() >= max_flit_hops => {
                format!("{MAX_FLIT_HOPS}={max_flit_hops}")
            }
            None if self.is_probe => "the length of a probe for saturation".to_owned(),
            None => "the length of a sweep's own point; one of --loads runs longer".to_owned(),
        };
        (Verdict::Inconclusive, format!("{doubt} within {limit}"))
    }
}

fn saturated() -> (Verdict, String) {
    (Verdict::Saturated, "queues grow without bound, so there is no latency".to_owned())
}
