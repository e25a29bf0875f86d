//! All that a page needs from the networks themselves, so that it can be rebuilt without their files.

use serde::{Deserialize, Serialize};

use super::drawing::{Drawing, Traced};
use super::hazard::Hazard;
use crate::report::json::FORMAT;
use crate::study::Scenario;
use crate::study::channel_load::ideal_of;
use crate::study::observe::{Buffers, Links};
use crate::study::run::RunResult;
use crate::study::sweep::{Curve, Point};

/// The most curves of a study that are shown in detail.
pub const MOST_SHEETS: usize = 16;
/// A stroke's value is kept in this many parts of the highest.
const PARTS: f64 = 1000.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Atlas {
    format: u32,
    study: String,
    /// The name of each curve's network.
    pub networks: Vec<String>,
    pub drawings: Vec<Drawing>,
    pub sheets: Vec<Sheet>,
}

/// One curve's results, placed on a drawing.
#[derive(Serialize, Deserialize)]
pub struct Sheet {
    pub curve: usize,
    pub drawing: usize,
    /// By rising load.
    pub scenes: Vec<Scene>,
    pub hazard: Option<Hazard>,
    /// The stroke of each link id, if there are frames to show.
    pub link_strokes: Vec<Option<u32>>,
}

/// The links at one point of a curve.
#[derive(Serialize, Deserialize)]
pub struct Scene {
    pub point: usize,
    /// If not, it is computed from the routes and the pattern.
    pub is_measured: bool,
    pub layers: Vec<Layer>,
}

/// One figure for each stroke: the highest of its links'.
#[derive(Serialize, Deserialize)]
pub struct Layer {
    quantity: Quantity,
    peak: f64,
    thousandths: Vec<u16>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Quantity {
    /// The share of the cycles in which a link is busy.
    Load,
    /// The mean number of packets that wait for it.
    Stalls,
    /// How full the buffers at its far end are on average, as a share.
    Buffers,
}

impl Atlas {
    /// `study` is a fingerprint, and each curve has a scenario. Those that failed are drawn first.
    pub fn new(study: &str, curves: &[Curve], scenarios: &[&Scenario]) -> Self {
        let name = |scenario: &&Scenario| scenario.network.topology.shape().describe();
        let mut atlas = Self {
            format: FORMAT,
            study: study.to_owned(),
            networks: scenarios.iter().map(name).collect(),
            ..Self::default()
        };
        let mut chosen: Vec<_> = (0..curves.len()).collect();
        chosen.sort_by_key(|&it| !curves[it].points.iter().any(|it| it.result.has_failed()));
        chosen.truncate(MOST_SHEETS);
        chosen.sort_unstable();
        chosen.into_iter().for_each(|index| atlas.add(index, &curves[index], scenarios[index]));
        atlas
    }

    fn add(&mut self, index: usize, curve: &Curve, scenario: &Scenario) {
        let topology = &scenario.network.topology;
        let traced = Traced::new(topology);
        let measured = |(at, point)| measured_scene(&traced, scenario, at, point);
        let mut scenes: Vec<_> = curve.points.iter().enumerate().filter_map(measured).collect();
        if scenes.is_empty() {
            scenes.extend(computed_scene(&traced, scenario, curve));
        }
        let has_frames = curve.points.iter().any(|it| shown_run(it).measurements.frames.is_some());
        let links = 0..if has_frames { topology.link_ids() } else { 0 };
        let link_strokes = links.map(|link| traced.stroke_of(link)).collect();
        let hazard = Hazard::find(&traced, scenario, curve);
        let known = self.drawings.iter().position(|drawing| *drawing == traced.drawing);
        let drawing = known.unwrap_or(self.drawings.len());
        self.drawings.extend(known.is_none().then_some(traced.drawing));
        self.sheets.push(Sheet { curve: index, drawing, scenes, hazard, link_strokes });
    }

    /// Whether it is that of a study, and refers only to what is there.
    pub fn belongs_to(&self, study: &str, curves: &[Curve]) -> bool {
        let fits = |sheet: &Sheet| {
            let points = curves.get(sheet.curve).map(|curve| curve.points.len());
            points.is_some_and(|points| sheet.scenes.iter().all(|scene| scene.point < points))
                && sheet.drawing < self.drawings.len()
        };
        self.study == study && self.networks.len() == curves.len() && self.sheets.iter().all(fits)
    }
}

/// The run whose measurements stand for a point: of several seeds, the first to fail or the first.
pub fn shown_run(point: &Point) -> &RunResult {
    let first = point.runs.first().filter(|_| !point.result.has_failed());
    first.map_or(&point.result, |first| &first.result)
}

impl Layer {
    /// `values` are by link id.
    fn new(traced: &Traced, quantity: Quantity, values: impl Iterator<Item = f64>) -> Self {
        let values = traced.highest((0..).zip(values));
        let peak = values.iter().copied().fold(0.0, f64::max);
        // A link that is used at all stays apart from an idle one.
        let part = |&value: &f64| ((value / peak * PARTS).round() as u16).max((value > 0.0).into());
        Self { quantity, peak, thousandths: values.iter().map(part).collect() }
    }
}

fn measured_scene(traced: &Traced, scenario: &Scenario, at: usize, point: &Point) -> Option<Scene> {
    let run = shown_run(point);
    let Links { utilization, no_vc, no_credit, lost_switch, link_busy, .. } =
        run.measurements.links.as_ref()?;
    let cycles = run.cycles.saturating_sub(run.warmup_cycles).max(1) as f64;
    let stalls = (0..utilization.len())
        .map(|at| (no_vc[at] + no_credit[at] + lost_switch[at] + link_busy[at]) as f64 / cycles);
    let mut layers = vec![
        Layer::new(traced, Quantity::Load, utilization.iter().copied()),
        Layer::new(traced, Quantity::Stalls, stalls),
    ];
    if let Some(Buffers { mean_flits, .. }) = &run.measurements.buffers {
        let (vcs, flits) =
            (mean_flits.len() / utilization.len(), scenario.network.router.buffer_flits);
        let share = |means: &[f64]| means.iter().sum::<f64>() / (vcs as f64 * f64::from(flits));
        layers.push(Layer::new(traced, Quantity::Buffers, mean_flits.chunks(vcs).map(share)));
    }
    Some(Scene { point: at, is_measured: true, layers })
}

/// The loads that the routes put on the links, at the highest load that was carried.
fn computed_scene(traced: &Traced, scenario: &Scenario, curve: &Curve) -> Option<Scene> {
    let carried = curve.points.iter().rposition(|point| point.result.latency.is_some());
    let point = carried.unwrap_or(0);
    let load = curve.points.get(point)?.load?;
    let per_load = ideal_of(scenario).ok().filter(|ideal| !ideal.loads.is_empty())?.loads;
    let layer = Layer::new(traced, Quantity::Load, per_load.iter().map(|share| share * load));
    Some(Scene { point, is_measured: false, layers: vec![layer] })
}
