//! Latency and throughput against the load, or a finite workload's figures against a setting.

use maud::{Markup, html};

use super::Subject;
use super::plot::{Dot, Plot, Shape, grid, tip};
use super::subject::Entry;
use super::widgets::{left_out, number};
use crate::report::plot::Axis;
use crate::report::run::load_text;
use crate::report::sweep::axes::{
    self, Figure, Reading, SettingAxis, accepted_load, finishing_cycles, grouped_by_name,
    mean_latency, plotted,
};
use crate::study::sweep::Point;

/// Past this many, no two curves can be told apart by colour and marker.
const MOST_CURVES: usize = 56;
/// The most curves whose saturation loads are marked.
const MOST_MARKED: usize = 6;
/// The most variants of a finite workload in one plot.
const MOST_VARIANTS: usize = 512;

/// A run of a finite workload: its line's label, its value of the setting, and its point.
type Variant<'a> = (String, &'a str, &'a Point);

pub fn view(subject: &Subject) -> Option<Markup> {
    let (loaded, finite) = (over_loads(subject), over_settings(subject));
    let mut plots = vec![latency(&loaded), throughput(&loaded)];
    plots.extend(against_settings(&finite, "Time to finish", "Cycles", &finishing_cycles));
    plots.extend(against_settings(&finite, "Latency", "Mean latency (cycles)", &mean_latency));
    let shown = loaded.len() + finite.len();
    let all = subject.entries().iter().filter(|entry| !entry.study.is_run).count();
    Some(html! {
        (grid(plots)?)
        @if !loaded.is_empty() {
            p.note {
                "Bars are 95% intervals, and an upright dashed line is the highest load carried. A \
                 saturated run has a throughput and no latency, and a deadlocked one has neither."
            }
        }
        (left_out(all, shown, "curves"))
    })
}

/// The curves over the load, and the runs that can be marked among them or beside each other.
pub fn over_loads(subject: &Subject) -> Vec<Entry<'_>> {
    let mut entries = subject.entries();
    entries.retain(|entry| entry.curve.points.iter().any(|point| point.load.is_some()));
    let loads = || entries.iter().flat_map(|entry| &entry.curve.points).map(|point| point.load);
    let is_one_load = loads().all(|load| Some(load) == loads().next());
    let are_runs = entries.iter().all(|entry| entry.study.is_run);
    entries.truncate(if are_runs && is_one_load { 0 } else { MOST_CURVES });
    entries
}

/// The variants of sweeps whose workloads have no load.
pub fn over_settings(subject: &Subject) -> Vec<Entry<'_>> {
    let is_variant = |entry: &Entry| !entry.study.is_run && entry.only_point().is_some();
    subject.entries().into_iter().filter(is_variant).take(MOST_VARIANTS).collect()
}

pub fn with_interval((value, error): Reading) -> String {
    let text =
        |half: f64| if half < 1.0 && value >= 1.0 { format!("{half:.2}") } else { number(half) };
    number(value) + &error.map_or(String::new(), |half| format!(" ± {}", text(half)))
}

pub fn load_axis(entries: &[Entry]) -> Axis {
    axes::load_axis(entries.iter().all(|it| it.setting("workload", "outstanding").is_some()))
}

fn coloured<'a>(entries: &[Entry<'a>]) -> Vec<axes::Coloured<'a>> {
    entries.iter().map(|entry| (entry.colour, entry.curve)).collect()
}

/// A line for each curve, of the runs that did not fail. `extra` names the figure in the tips, if
/// they do not have it anyway.
pub fn against_load(
    entries: &[Entry],
    mut plot: Plot,
    extra: Option<&str>,
    figure: Figure,
) -> Plot {
    let most_loads =
        entries.iter().map(|it| axes::most_drawn_load(it.curve, it.study.loads.is_some()));
    let most_load = most_loads.fold(0.0, f64::max);
    let dot = |point: &Point| {
        let place = plotted(point.load.filter(|&load| load <= most_load)?, point, figure)?;
        let latency = point.result.latency.as_ref();
        let rows = tip([
            ("offered load", Some(load_text(place.x))),
            (extra.unwrap_or_default(), extra.map(|_| with_interval((place.y, place.error)))),
            ("accepted load", accepted_load(point).map(with_interval)),
            ("mean latency", mean_latency(point).map(|it| with_interval(it) + " cycles")),
            ("p50, p99", latency.map(|it| format!("{}, {} cycles", it.p50, it.p99))),
            ("verdict", Some(point.result.verdict.to_string())),
        ]);
        Some(Dot(place, rows))
    };
    for entry in entries {
        let dots = entry.curve.points.iter().filter_map(dot).collect();
        plot.add(entry.label(), entry.colour, Shape::Curve, dots);
    }
    if entries.len() <= MOST_MARKED {
        axes::mark_saturations(&mut plot.x, &coloured(entries), 1);
    }
    plot
}

fn latency(entries: &[Entry]) -> Plot {
    let y = Axis::linear("Mean latency (cycles)").starting_at(0.0);
    let plot = Plot::new("Latency", load_axis(entries), y);
    let mut plot = against_load(entries, plot, None, &mean_latency);
    for entry in entries {
        let line = plot.lines.iter_mut().find(|line| line.colour == entry.colour);
        if let Some((line, cycles)) = line.zip(entry.curve.zero_load_latency) {
            let rows = tip([("zero-load latency", Some(format!("{cycles:.2} cycles")))]);
            line.dots.insert(0, Dot((0.0, cycles).into(), rows));
        }
    }
    plot
}

fn throughput(entries: &[Entry]) -> Plot {
    let mut y = axes::accepted_load_axis();
    axes::mark_ideals(&mut y, &coloured(entries), f64::INFINITY);
    against_load(entries, Plot::new("Throughput", load_axis(entries), y), None, &accepted_load)
}

/// A plot for each setting that some study varies most, with a line for each study and each
/// combination of its other settings.
pub fn against_settings(entries: &[Entry], title: &str, unit: &str, figure: Figure) -> Vec<Plot> {
    let mut runs = Vec::new();
    for study in entries.chunk_by(|one, next| one.study.study == next.study.study) {
        let Some(along) = axes::most_varied(study.iter().map(|it| it.curve)) else { continue };
        let name = &study[0].study.varied[along];
        runs.extend(study.iter().filter_map(|entry| {
            let (value, point) = (&*entry.curve.values[along], entry.only_point()?);
            let others = entry.label().replacen(&format!("{name}={value}"), "", 1);
            let others = others.split_whitespace().collect::<Vec<_>>().join(" ");
            Some((name, (others.trim_end_matches(':').to_owned(), value, point)))
        }));
    }
    let y = || Axis::linear(unit).starting_at(0.0);
    let groups = grouped_by_name(runs);
    groups.iter().map(|(name, runs)| against_setting(title, name, y(), runs, figure)).collect()
}

fn against_setting(title: &str, name: &str, y: Axis, runs: &[Variant], figure: Figure) -> Plot {
    let SettingAxis { axis, is_numeric, places } =
        SettingAxis::new(name, runs.iter().map(|&(_, value, _)| value));
    let dot = |&(_, value, point): &Variant| {
        let place = plotted(places[value], point, figure)?;
        let shown = Some(with_interval((place.y, place.error)));
        Some(Dot(place, tip([(name, Some(value.to_owned())), (&title.to_lowercase(), shown)])))
    };
    let mut plot = Plot::new(title, axis, y);
    let lines = grouped_by_name(runs.iter().map(|run| (&run.0, dot(run))));
    for (colour, (label, dots)) in lines.into_iter().enumerate() {
        let mut dots: Vec<_> = dots.into_iter().flatten().collect();
        dots.sort_by(|one, other| one.0.x.total_cmp(&other.0.x));
        plot.add(label, colour, if is_numeric { Shape::Curve } else { Shape::Markers }, dots);
    }
    plot
}
