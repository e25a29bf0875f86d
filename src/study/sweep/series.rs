//! The runs of one curve with one seed, and the loads that they call for: first to bracket
//! saturation, then to draw the bend.

use super::job::{Answer, Work};
use super::{Curve, Point, rounded};
use crate::study::run::Verdict;
use crate::workloads::Workload;

/// The search ends when a stable and a saturated load are within this ratio.
const RESOLUTION: f64 = 1.01;
/// A network that cannot carry this load has no saturation point.
const LEAST_LOAD: f64 = 1e-12;
/// The points, as fractions of the saturation load. Latency climbs as the inverse of the distance
/// to saturation, so that distance shrinks by about a third from each to the next.
const BELOW: [f64; 9] = [0.05, 0.2, 0.35, 0.5, 0.65, 0.76, 0.84, 0.9, 0.94];
const ABOVE: [f64; 3] = [1.1, 1.4, 2.0];
/// A probe is shown as a point if it converged, or if it is this close to saturation and its latency
/// is known to this fraction.
const SHOWN_FROM: f64 = 0.92;
const SHOWN_PRECISION: f64 = 0.1;
/// About how many probes a search takes.
const USUAL_PROBES: usize = 10;

fn load_of(point: &Point) -> f64 {
    point.load.unwrap_or(0.0)
}

fn is_stable(point: &Point) -> bool {
    !matches!(point.result.verdict, Verdict::Saturated | Verdict::Deadlocked)
}

pub(super) struct Series<'a> {
    pub seed: u64,
    workload: &'a dyn Workload,
    /// Whether a good probe can stand in for a point.
    shows_probes: bool,
    /// Whether a probe ended in an error, so that the bracket can be narrowed no more.
    is_stuck: bool,
    probes: Vec<Point>,
    curve: Curve,
}

impl<'a> Series<'a> {
    pub fn new(seed: u64, workload: &'a dyn Workload, shows_probes: bool) -> Self {
        let (probes, curve) = Default::default();
        Self { seed, workload, shows_probes, is_stuck: false, probes, curve }
    }

    /// A guess at the probes and points of later rounds.
    pub fn runs_to_come(&self) -> usize {
        USUAL_PROBES.saturating_sub(self.probes.len()) + BELOW.len() + ABOVE.len()
    }

    pub fn accept(&mut self, work: Work, answer: Answer) {
        let insert = |points: &mut Vec<Point>, point: Point| {
            points.insert(points.partition_point(|other| other.load < point.load), point);
        };
        match answer {
            Answer::ZeroLoad(latency) => self.curve.zero_load_latency = latency,
            Answer::Ideal(throughput) => self.curve.ideal_throughput = throughput,
            Answer::Proof(proof) => self.curve.deadlock_check = proof,
            Answer::Probe { point, is_unsure } => {
                self.curve.saturation_is_rough |= is_unsure;
                insert(&mut self.probes, point);
            }
            Answer::Run(point) => insert(&mut self.curve.points, point),
            Answer::Error(error) => {
                self.is_stuck |= matches!(work, Work::Probe(_));
                self.curve.errors.push(error);
            }
        }
    }

    /// The probes to make next. There are none once the bracket is as narrow as it will get.
    pub fn next_probes(&self) -> Vec<Work> {
        let loads = match self.probes[..] {
            _ if self.is_stuck => Vec::new(),
            [] => vec![self.workload.most_load()],
            _ => self.possible(self.probe_loads(), 4).collect(),
        };
        loads.into_iter().map(Work::Probe).collect()
    }

    /// The points that draw the curve, once the probes are done.
    pub fn points_to_run(&self) -> Vec<Work> {
        let loads = self.possible(self.point_loads(), 3).chain(self.overload());
        loads.map(|load| Work::Run(Some(load))).collect()
    }

    /// Those of some loads, rounded, that the traffic can have short of its highest.
    fn possible(&self, loads: Vec<f64>, digits: usize) -> impl Iterator<Item = f64> {
        let workload = self.workload;
        let is_possible = move |&load: &f64| {
            (LEAST_LOAD..workload.most_load()).contains(&load) && workload.with_load(load).is_some()
        };
        loads.into_iter().map(move |load| rounded(load, digits)).filter(is_possible)
    }

    /// The run at the highest stable load below the lowest unstable one, and the run at that one.
    fn bracket(&self) -> (Option<&Point>, Option<&Point>) {
        let points = self.curve.points.iter();
        // A point may have been too short to tell; a probe is never undecided.
        let decided = points.filter(|point| point.result.verdict != Verdict::Inconclusive);
        let runs = decided.chain(&self.probes);
        let by_load = |a: &&Point, b: &&Point| load_of(a).total_cmp(&load_of(b));
        let high = runs.clone().filter(|run| !is_stable(run)).min_by(by_load);
        let below = runs.filter(|run| high.is_none_or(|high| run.load < high.load));
        (below.max_by(by_load), high)
    }

    fn probe_loads(&self) -> Vec<f64> {
        let (low, Some(high)) = self.bracket() else { return Vec::new() };
        let top = load_of(high);
        let Some(bottom) = low.map(load_of) else {
            // What an overloaded network accepts is a fair guess, though starved flows put
            // saturation lower and a collapse puts it higher.
            let bound = self.curve.ideal_throughput.unwrap_or(top).min(top);
            let guess = high.result.accepted_load.min(bound).max(top / 1000.0);
            return vec![(1.03 * guess).min(0.97 * top), 0.8 * guess];
        };
        let ratio = top / bottom;
        let steps = match ratio {
            _ if ratio <= RESOLUTION => Vec::new(),
            _ if ratio <= RESOLUTION.powi(2) => vec![1.0 / 2.0],
            _ => vec![1.0 / 3.0, 2.0 / 3.0],
        };
        steps.into_iter().map(|step| bottom * ratio.powf(step)).collect()
    }

    /// The load at which latency climbs.
    pub fn bend(&self) -> Option<f64> {
        let (low, high) = self.bracket();
        // Closed-loop traffic never saturates, but bends where it stops getting what it asks for.
        let carried = |low: &Point| low.result.accepted_load.min(load_of(low));
        low.map(|low| if high.is_some() { load_of(low) } else { carried(low) })
    }

    fn point_loads(&self) -> Vec<f64> {
        let Some(bend) = self.bend() else { return Vec::new() };
        let is_new = |&load: &f64| {
            let is_near =
                |probe: &Point| (load_of(probe) - load).abs() < 0.12 * (bend - load).abs();
            !self.probes.iter().any(|probe| self.is_shown(probe) && is_near(probe))
        };
        BELOW.iter().rev().chain(&ABOVE).map(|fraction| fraction * bend).filter(is_new).collect()
    }

    /// The highest load, unless its probe will do as a point, or found it carried in full. The
    /// source queues are then at exactly their capacity, where no run can settle or saturate.
    fn overload(&self) -> Option<f64> {
        let is_at_capacity = |Point { result, .. }: &Point| {
            result.verdict == Verdict::Inconclusive && result.accepted_load * RESOLUTION >= 1.0
        };
        self.probes.last().filter(|it| !self.is_shown(it) && !is_at_capacity(it)).map(load_of)
    }

    fn is_shown(&self, probe: &Point) -> bool {
        let latency = probe.result.latency.as_ref();
        let is_precise =
            latency.is_some_and(|it| it.ci95.is_some_and(|ci| ci <= SHOWN_PRECISION * it.mean));
        let (low, high) = self.bracket();
        let is_close = low.is_some_and(|low| load_of(probe) >= SHOWN_FROM * load_of(low));
        let is_good = probe.result.verdict == Verdict::Converged || is_close && is_precise;
        let is_below = high.is_none_or(|high| probe.load < high.load);
        probe.result.has_failed() || is_good && is_below && self.shows_probes
    }

    /// The curve of this seed alone, without its name.
    pub fn finish(self) -> Curve {
        let (low, high) = self.bracket();
        let (stable_load, unstable_load) =
            (low.and_then(|it| it.load), high.and_then(|it| it.load));
        let is_resolved = match stable_load.zip(unstable_load) {
            Some((stable, unstable)) => unstable <= stable * RESOLUTION,
            None => stable_load == Some(self.workload.most_load()),
        };
        let shown: Vec<_> = self.probes.iter().filter(|it| self.is_shown(it)).cloned().collect();
        let mut curve = self.curve;
        curve.points.extend(shown);
        curve.points.sort_by(|a, b| load_of(a).total_cmp(&load_of(b)));
        curve.points.dedup_by(|a, b| a.load == b.load && a.result.verdict == b.result.verdict);
        curve.errors.sort_by(|a, b| {
            a.load.unwrap_or(0.0).total_cmp(&b.load.unwrap_or(0.0)).then(a.work.cmp(&b.work))
        });
        curve.saturation_load = stable_load.filter(|_| is_resolved);
        curve.saturation_is_rough &= is_resolved;
        Curve { stable_load, unstable_load, ..curve }
    }
}
