//! The workload's own results, whatever their form.

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::Subject;
use super::curves::{against_load, against_settings, load_axis, over_loads, over_settings};
use super::plot::{Plot, Shape, grid};
use super::series::dots;
use super::subject::Entry;
use super::widgets::{number, table, tabs};
use crate::report::plot::Axis;
use crate::report::sweep::axes::workload_figure;
use crate::report::sweep::tables::{figure, figure_names};
use crate::report::text::{TextTable, grouped};
use crate::study::sweep::Point;

/// The most figures that are plotted over a sweep, and the most items of a list that are written.
const MOST_PLOTS: usize = 8;
const MOST_ITEMS: usize = 256;

pub fn view(subject: &Subject) -> Option<Markup> {
    let entries = subject.detailed().into_iter();
    let panels = tabs(entries.filter_map(|entry| Some((entry, panel(&entry)?))).collect());
    let plots = grid(across_sweeps(subject));
    let parts = [plots, panels];
    parts
        .iter()
        .any(Option::is_some)
        .then(|| html! { @for part in parts.iter().flatten() { (part) } })
}

/// A plot of each figure that changes from run to run.
fn across_sweeps(subject: &Subject) -> Vec<Plot> {
    let (loaded, finite) = (over_loads(subject), over_settings(subject));
    let curves = || loaded.iter().chain(&finite).map(|entry| entry.curve);
    let changes = |name: &&str| {
        let mut values = curves().flat_map(|it| &it.points).filter_map(|it| figure(it, name));
        let first = values.next();
        !name.ends_with("_ci95") && *name != "cycles" && values.any(|value| Some(value) != first)
    };
    let mut plots = Vec::new();
    for name in figure_names(curves()).into_iter().filter(changes).take(MOST_PLOTS) {
        let (value, words) = (|it: &Point| workload_figure(it, name), spaced(name));
        let plot = Plot::new(&words, load_axis(&loaded), Axis::linear(&words).starting_at(0.0));
        plots.push(against_load(&loaded, plot, Some(&words), &value));
        plots.extend(against_settings(&finite, &words, &words, &value));
    }
    plots
}

/// A run's figures, sorted by how they can be shown.
#[derive(Default)]
struct Sorted {
    scalars: Vec<(String, String)>,
    lists: Vec<(String, String)>,
    plots: Vec<Plot>,
}

fn panel(entry: &Entry) -> Option<Markup> {
    let figures = &entry.only_point()?.result.workload.figures;
    let mut sorted = Sorted::default();
    sorted.add("", figures);
    let own_words = &entry.study.workload_summary;
    let mut rows = TextTable::new(["result", "value"]);
    let scalars = if own_words.is_empty() { &sorted.scalars } else { own_words };
    scalars.iter().for_each(|(name, value)| rows.push([name, value]));
    (!figures.is_empty()).then(|| {
        html! {
            div.grid {
                div.card.figures { (table(&rows)) }
                @for plot in sorted.plots.iter().filter_map(Plot::render) { (plot) }
                @if !sorted.lists.is_empty() {
                    div.card { @for (name, items) in &sorted.lists { h3 { (name) } pre { (items) } } }
                }
            }
        }
    })
}

impl Sorted {
    fn add(&mut self, prefix: &str, figures: &Map<String, Value>) {
        for (key, value) in figures {
            let name = format!("{prefix}{}", spaced(key));
            match value {
                Value::Object(columns) if columns.get("cycle").is_some_and(Value::is_array) => {
                    self.plots.push(over_time(&name, columns));
                }
                Value::Object(parts) => self.add(&format!("{name}: "), parts),
                Value::Array(items) => self.lists.push((name, list(items))),
                _ => self.scalars.push((name, text(value))),
            }
        }
    }
}

fn over_time(name: &str, columns: &Map<String, Value>) -> Plot {
    let numbers = |column: &Value| -> Vec<_> {
        column.as_array().into_iter().flatten().map(Value::as_f64).collect()
    };
    let [x, y] = ["Cycle", name].map(|label| Axis::linear(label).starting_at(0.0));
    let mut plot = Plot::new(name, x, y);
    for (colour, (key, column)) in columns.iter().filter(|it| it.0 != "cycle").enumerate() {
        let pairs = numbers(&columns["cycle"]).into_iter().zip(numbers(column));
        plot.add(key, colour, Shape::Line, dots("cycle", key, pairs.filter_map(|(x, y)| x.zip(y))));
    }
    plot
}

fn list(items: &[Value]) -> String {
    let mut shown: Vec<_> = items.iter().take(MOST_ITEMS).map(text).collect();
    if items.len() > MOST_ITEMS {
        shown.push(format!("… {} in all", grouped(items.len() as u64)));
    }
    shown.join(if items.iter().any(Value::is_object) { "\n" } else { "  " })
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "–".to_owned(),
        Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.to_owned(),
        Value::Number(count) => {
            count.as_u64().map_or_else(|| number(count.as_f64().unwrap_or(0.0)), grouped)
        }
        Value::String(text) => text.clone(),
        Value::Array(_) => value.to_string(),
        Value::Object(parts) => {
            let part = |(name, value): (&String, _)| format!("{} {}", spaced(name), text(value));
            parts.iter().map(part).collect::<Vec<_>>().join(", ")
        }
    }
}

fn spaced(name: &str) -> String {
    name.replace('_', " ")
}
