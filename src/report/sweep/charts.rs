//! A sweep's plots.

use super::axes::{
    self, Figure, MOST_LABELLED_CURVES, SettingAxis, accepted_load, finishing_cycles, mark_ideals,
    mean_latency, plotted, workload_figure,
};
use super::tables::figure_names;
use crate::report::naming::slug;
use crate::report::plot::{Axis, Chart, Series, Style};
use crate::study::sweep::{Curve, Plan, Point, SweepResult};

/// Each chart, with the name of its files.
pub(super) fn all(plan: &Plan, SweepResult { curves }: &SweepResult) -> Vec<(String, Chart)> {
    if plan.has_loads() {
        let charts = [("latency", latency(plan, curves)), ("throughput", throughput(plan, curves))];
        return charts.map(|(name, chart)| (name.to_owned(), chart)).into();
    }
    let chart = |name: &str, label: &str, figure: Figure| {
        (name.to_owned(), against_setting(plan, curves, label, figure))
    };
    let over_seeds = |it: &Point| {
        accepted_load(it).map(|(load, ci95)| (load, ci95.filter(|_| it.runs.len() > 1)))
    };
    let mut charts = vec![
        chart("cycles", "Time to finish (cycles)", &finishing_cycles),
        chart("latency", "Mean latency (cycles)", &mean_latency),
        chart("throughput", &axes::accepted_load_axis().label, &over_seeds),
    ];
    charts.extend(figure_names(curves).into_iter().map(|name| {
        let file = format!("workload-{}", slug(name));
        chart(&file, &name.replace('_', " "), &|it| workload_figure(it, name))
    }));
    charts
}

/// What all the variants have in common: `8×8 mesh, dimension-order routing, uniform traffic`.
fn title(plan: &Plan) -> String {
    let describe = |scenario: &crate::study::Scenario| {
        let setting =
            |section: &str, name: &str| scenario.resolved.get(section)?.get(name)?.as_str();
        [
            Some(scenario.network.topology.shape().describe()),
            setting("routing", "algorithm").map(|name| format!("{name} routing")),
            setting("workload", "kind").filter(|&kind| kind != "synthetic").map(str::to_owned),
            setting("workload", "pattern").map(|name| format!("{name} traffic")),
        ]
    };
    let parts: Vec<_> = plan.variants.iter().map(|variant| describe(&variant.scenario)).collect();
    let is_shared = |&at: &usize| parts.iter().all(|other| other[at] == parts[0][at]);
    let shared = (0..parts[0].len()).filter(is_shared).filter_map(|at| parts[0][at].clone());
    shared.collect::<Vec<_>>().join(", ")
}

/// A figure against the load, with saturation marked.
fn against_load(plan: &Plan, curves: &[Curve], y: Axis, figure: Figure) -> Chart {
    let is_closed = plan.variants.iter().all(|variant| variant.scenario.workload.has_replies());
    let mut chart = Chart::new(title(plan), axes::load_axis(is_closed), y);
    axes::mark_saturations(&mut chart.x, &coloured(curves), MOST_LABELLED_CURVES);
    let most_loads = curves.iter().map(|it| axes::most_drawn_load(it, plan.loads.is_some()));
    let most_load = most_loads.fold(0.0, f64::max);
    let place = |it: &Point| plotted(it.load.filter(|&load| load <= most_load)?, it, figure);
    for (colour, curve) in coloured(curves) {
        let points = curve.points.iter().filter_map(place);
        chart.series.push(Series::new(&curve.label, colour, Style::LineAndMarkers, points));
    }
    chart
}

fn coloured(curves: &[Curve]) -> Vec<axes::Coloured<'_>> {
    curves.iter().enumerate().collect()
}

fn latency(plan: &Plan, curves: &[Curve]) -> Chart {
    let y = Axis::linear("Mean latency (cycles), with 95% interval").starting_at(0.0);
    let mut chart = against_load(plan, curves, y, &mean_latency);
    for (series, curve) in chart.series.iter_mut().zip(curves) {
        series.points.splice(..0, curve.zero_load_latency.map(|latency| (0.0, latency).into()));
    }
    let loads = chart.series.iter().flat_map(|series| &series.points).map(|point| point.x);
    // A bound far beyond the curves would squeeze them into a corner.
    mark_ideals(&mut chart.x, &coloured(curves), 2.0 * loads.fold(0.0, f64::max));
    chart
}

fn throughput(plan: &Plan, curves: &[Curve]) -> Chart {
    let mut chart = against_load(plan, curves, axes::accepted_load_axis(), &accepted_load);
    mark_ideals(&mut chart.y, &coloured(curves), f64::INFINITY);
    chart
}

/// A figure against the varied setting with the most values, and a series for each combination of
/// the others.
fn against_setting(plan: &Plan, curves: &[Curve], label: &str, figure: Figure) -> Chart {
    let y = Axis::linear(label).starting_at(0.0);
    let point_at = |x: f64, curve: &Curve| plotted(x, curve.points.first()?, figure);
    let Some(along) = axes::most_varied(curves.iter()) else {
        let x = Axis::categories("", [format!("mean of {} seeds", plan.seeds.len())]);
        let mut chart = Chart::new(title(plan), x, y);
        chart.series.push(Series::new("", 0, Style::Markers, point_at(0.0, &curves[0])));
        return chart;
    };
    let name = &plan.varied[along];
    let SettingAxis { axis, is_numeric, places } =
        SettingAxis::new(name, curves.iter().map(|curve| &*curve.values[along]));
    let style = if is_numeric { Style::LineAndMarkers } else { Style::Markers };
    let labelled = curves.iter().map(|curve| {
        let others = plan.varied.iter().zip(&curve.values).filter(|(other, _)| *other != name);
        let others: Vec<_> = others.map(|(name, value)| format!("{name}={value}")).collect();
        (others.join(" "), point_at(places[&*curve.values[along]], curve))
    });
    let mut chart = Chart::new(title(plan), axis, y);
    for (colour, (label, points)) in axes::grouped_by_name(labelled).into_iter().enumerate() {
        let mut series = Series::new(label, colour, style, points.into_iter().flatten());
        series.points.sort_by(|a, b| a.x.total_cmp(&b.x));
        chart.series.push(series);
    }
    chart
}
