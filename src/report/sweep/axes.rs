//! What every picture of a sweep shares, as a file or on the page: its figures, axes and marks.

use std::collections::HashMap;

use super::tables::{figure, figure_ci95};
use crate::report::plot::{self, Axis};
use crate::report::run::{LOAD_UNIT, load_text};
use crate::study::sweep::{Curve, Point};

/// With more curves than this, their own ideal throughputs are not marked.
pub(crate) const MOST_LABELLED_CURVES: usize = 4;
/// Chosen loads are drawn up to this many times the highest saturation load.
const MOST_OVERLOAD: f64 = 3.0;

/// A number, and half the width of its 95% interval.
pub(crate) type Reading = (f64, Option<f64>);
/// One of the numbers of a point.
pub(crate) type Figure<'a> = &'a dyn Fn(&Point) -> Option<Reading>;
/// A curve with its colour.
pub(crate) type Coloured<'a> = (usize, &'a Curve);

pub(crate) fn mean_latency(point: &Point) -> Option<Reading> {
    point.result.latency.as_ref().map(|latency| (latency.mean, latency.ci95))
}

pub(crate) fn accepted_load(point: &Point) -> Option<Reading> {
    Some((point.result.accepted_load, point.result.accepted_load_ci95))
}

pub(crate) fn finishing_cycles(point: &Point) -> Option<Reading> {
    Some((point.result.cycles as f64, point.ci95.get("cycles").copied()))
}

/// One of the numbers that the workload reports for itself.
pub(crate) fn workload_figure(point: &Point, name: &str) -> Option<Reading> {
    Some((figure(point, name)?, figure_ci95(point, name)))
}

/// A figure of a run as a place in a chart, unless the run failed.
pub(crate) fn plotted(x: f64, point: &Point, figure: Figure) -> Option<plot::Point> {
    let (y, error) = figure(point).filter(|_| !point.result.has_failed())?;
    Some(plot::Point { x, y, error })
}

pub(crate) fn load_axis(is_closed_loop: bool) -> Axis {
    let quantity = if is_closed_loop { "Request load asked for" } else { "Offered load" };
    Axis::linear(format!("{quantity} ({LOAD_UNIT})")).starting_at(0.0)
}

pub(crate) fn accepted_load_axis() -> Axis {
    Axis::linear(format!("Accepted load ({LOAD_UNIT})")).starting_at(0.0)
}

/// The saturation load of a curve that does saturate.
fn saturation(curve: &Curve) -> Option<f64> {
    curve.unstable_load.and(curve.saturation_load)
}

/// The highest load that a curve needs drawn. Loads that the user listed are all drawn.
pub(crate) fn most_drawn_load(curve: &Curve, are_listed: bool) -> f64 {
    saturation(curve).filter(|_| !are_listed).map_or(f64::INFINITY, |load| MOST_OVERLOAD * load)
}

/// Marks each saturation load, with a label if there are at most `most_labelled` curves.
pub(crate) fn mark_saturations(axis: &mut Axis, curves: &[Coloured], most_labelled: usize) {
    for &(colour, curve) in curves {
        let Some(load) = saturation(curve) else { continue };
        let label = match curves.len() {
            count if count > most_labelled => String::new(),
            1 if curve.is_bounded_by_deadlock() => format!("deadlock {}", load_text(load)),
            1 => format!("saturation {}", load_text(load)),
            _ => format!("sat. {}", load_text(load)),
        };
        axis.mark(load, label, Some(colour));
    }
}

/// Marks the ideal throughputs up to `most`: once in grey if the curves share one.
pub(crate) fn mark_ideals(axis: &mut Axis, curves: &[Coloured], most: f64) {
    let is_shared = curves.iter().all(|it| it.1.ideal_throughput == curves[0].1.ideal_throughput);
    let count = match curves.len() {
        _ if is_shared => 1,
        count @ ..=MOST_LABELLED_CURVES => count,
        _ => 0,
    };
    for &(colour, curve) in curves.iter().take(count) {
        if let Some(ideal) = curve.ideal_throughput.filter(|&ideal| ideal <= most) {
            axis.mark(ideal, format!("ideal {}", load_text(ideal)), (!is_shared).then_some(colour));
        }
    }
}

/// Items by their names, in order of first appearance.
pub(crate) fn grouped_by_name<N: AsRef<str>, T>(
    items: impl IntoIterator<Item = (N, T)>,
) -> Vec<(N, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (name, item) in items {
        let place = *places.entry(name.as_ref().to_owned()).or_insert(groups.len());
        if place == groups.len() {
            groups.push((name, Vec::new()));
        }
        groups[place].1.push(item);
    }
    groups
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    grouped_by_name(texts.map(|text| (text, ()))).into_iter().map(|(text, _)| text).collect()
}

/// The number of the varied setting that has the most values among some curves of one sweep.
pub(crate) fn most_varied<'a>(curves: impl Iterator<Item = &'a Curve> + Clone) -> Option<usize> {
    let count = |&at: &usize| distinct(curves.clone().map(|curve| &*curve.values[at])).len();
    (0..curves.clone().next()?.values.len()).rev().max_by_key(count)
}

/// The values of a setting along an axis: as numbers if they all are, or else as names.
pub(crate) struct SettingAxis<'a> {
    pub axis: Axis,
    pub is_numeric: bool,
    pub places: HashMap<&'a str, f64>,
}

impl<'a> SettingAxis<'a> {
    pub fn new(name: &str, values: impl Iterator<Item = &'a str>) -> Self {
        let values = distinct(values);
        let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
        let axis = match &numbers {
            Some(numbers) if spans_two_decades(numbers) => Axis::log(name),
            Some(_) => Axis::linear(name),
            None => Axis::categories(name, values.iter().map(|&it| it.to_owned())),
        };
        let is_numeric = numbers.is_some();
        let places = numbers.unwrap_or_else(|| (0..values.len()).map(|at| at as f64).collect());
        Self { axis, is_numeric, places: values.into_iter().zip(places).collect() }
    }
}

fn spans_two_decades(numbers: &[f64]) -> bool {
    let least = numbers.iter().copied().fold(f64::INFINITY, f64::min);
    least > 0.0 && numbers.iter().any(|&number| number >= 100.0 * least)
}
