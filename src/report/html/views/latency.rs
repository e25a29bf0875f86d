//! How latency is distributed, and what it is made of.

use maud::{Markup, html};

use super::Subject;
use super::curves::load_axis;
use super::markers::{colour_class, swatch};
use super::plot::{Dot, Plot, Shape, grid, tip};
use super::subject::Entry;
use super::widgets::{number, tabs};
use crate::measure::{Distribution, Latency};
use crate::report::html::atlas::shown_run;
use crate::report::plot::Axis;
use crate::report::run::load_text;
use crate::report::text::grouped;
use crate::study::observe::LatencyParts;
use crate::study::sweep::Point;

/// The most distributions of one curve that are drawn.
const MOST_LOADS: usize = 3;
const PARTS: [&str; 5] = ["source queue", "pipeline", "wire", "serialisation", "contention"];

/// A run to show: its label, its colour and its point.
type Shown<'a> = (String, usize, &'a Point);

pub fn view(subject: &Subject) -> Option<Markup> {
    let (mut runs, mut panels) = (Vec::new(), Vec::new());
    for entry in subject.detailed() {
        match entry.only_point() {
            Some(point) => runs.push((entry.label().to_owned(), entry.colour, point)),
            None => panels.extend(over_load(&entry).map(|panel| (entry, panel))),
        }
    }
    let parts = [side_by_side([distributions(&runs).render(), split(&runs)]), tabs(panels)];
    parts
        .iter()
        .any(Option::is_some)
        .then(|| html! { @for part in parts.iter().flatten() { (part) } })
}

fn side_by_side<const N: usize>(cards: [Option<Markup>; N]) -> Option<Markup> {
    let is_any = cards.iter().any(Option::is_some);
    is_any.then(|| html! { div.grid { @for card in cards.iter().flatten() { (card) } } })
}

/// The distributions at a low, a middle and a high load, and the percentiles at every load.
fn over_load(entry: &Entry) -> Option<Markup> {
    let points = entry.curve.points.iter().filter(|point| point.result.latency.is_some());
    let label = |point: &Point| format!("load {}", load_text(point.load.unwrap_or(0.0)));
    let all: Vec<_> = points.map(|point| (label(point), 0, point)).collect();
    // The last few are so near to saturation that they would flatten the others.
    let last =
        if all.len() > 2 * MOST_LOADS { all.len() * 2 / 3 } else { all.len().checked_sub(1)? };
    let mut picks: Vec<_> = (0..MOST_LOADS).map(|step| step * last / (MOST_LOADS - 1)).collect();
    picks.dedup();
    let some: Vec<_> = picks
        .iter()
        .enumerate()
        .map(|(colour, &at)| (all[at].0.clone(), colour, all[at].2))
        .collect();
    let plots = grid([distributions(&some), percentiles(entry)])?;
    Some(html! { (plots) @if let Some(split) = split(&all) { (split) } })
}

fn distributions(runs: &[Shown]) -> Plot {
    let y = Axis::linear("Packets (% for each cycle)").starting_at(0.0);
    let mut plot = Plot::new("Distribution", Axis::linear("Latency (cycles)"), y);
    for (label, colour, point) in runs.iter().filter(|run| run.2.result.latency.is_some()) {
        let Some(latency) = &shown_run(point).latency else { continue };
        let Distribution { from_cycles, bin_cycles, packets, beyond, .. } = &latency.distribution;
        let all = packets.iter().map(|&count| count as f64).sum::<f64>() + *beyond as f64;
        let (width, mut so_far) = (*bin_cycles as f64, 0.0);
        let bin = |(index, &count): (usize, &u64)| {
            let low = *from_cycles as f64 + index as f64 * width;
            let (share, high) = (100.0 * count as f64 / all, low + width - 1.0);
            so_far += share;
            let to = if high > low { format!("–{}", number(high)) } else { String::new() };
            let rows = tip([
                ("latency", Some(format!("{}{to} cycles", number(low)))),
                ("packets", Some(format!("{} ({share:.2}%)", grouped(count)))),
                ("no slower", Some(format!("{so_far:.2}%"))),
            ]);
            Dot((low.midpoint(high), share / width).into(), rows)
        };
        plot.add(label, *colour, Shape::Bins(width), packets.iter().enumerate().map(bin).collect());
        if runs.len() == 1 {
            plot.x.mark(latency.mean, format!("mean {}", number(latency.mean)), None);
            plot.x.mark(latency.p99 as f64, format!("p99 {}", grouped(latency.p99)), None);
        }
    }
    plot
}

fn percentiles(entry: &Entry) -> Plot {
    let y = Axis::linear("Latency (cycles)").starting_at(0.0);
    let mut plot = Plot::new("Percentiles", load_axis(&[*entry]), y);
    for (index, name) in ["median", "p90", "p99"].into_iter().enumerate() {
        let figure = |it: &Latency| [it.p50, it.p90, it.p99][index];
        let dot = |point: &Point| {
            let (load, latency) = point.load.zip(point.result.latency.as_ref())?;
            let cycles = |cycles| Some(format!("{} cycles", grouped(cycles)));
            let rows = tip([
                ("offered load", Some(load_text(load))),
                (name, cycles(figure(latency))),
                ("slowest packet", cycles(latency.max)),
            ]);
            Some(Dot((load, figure(latency) as f64).into(), rows))
        };
        plot.add(
            name,
            MOST_LOADS + index,
            Shape::Curve,
            entry.curve.points.iter().filter_map(dot).collect(),
        );
    }
    plot
}

/// A stacked bar for each run whose latency was split.
fn split(runs: &[Shown]) -> Option<Markup> {
    let parts = |(label, _, point): &Shown| {
        let split = shown_run(point).measurements.latency_split.as_ref()?;
        let LatencyParts { source_queue, pipeline, wire, serialization, contention, .. } =
            split.mean;
        Some((label.clone(), [source_queue, pipeline, wire, serialization, contention]))
    };
    let with_latency = runs.iter().filter(|run| run.2.result.latency.is_some());
    let bars: Vec<_> = with_latency.filter_map(parts).collect();
    let longest = bars.iter().map(|(_, parts)| parts.iter().sum()).reduce(f64::max)?;
    Some(html! {
        figure.card.split {
            figcaption { h3 { "Where the cycles go" } }
            @for (label, parts) in &bars {
                p { span { (label) } b { (number(parts.iter().sum())) " cycles" } }
                div.bar { @for (colour, (name, cycles)) in PARTS.iter().zip(parts).enumerate() {
                    @let percent = (100.0 * cycles / longest).max(0.0);
                    @if percent > 0.0 {
                        span.(colour_class(colour)) style={ "width:" (format!("{percent:.2}%")) }
                            data-tip={ (name) ": " (number(*cycles)) " cycles" } {
                            @if percent > 9.0 { (number(*cycles)) }
                        }
                    }
                } }
            }
            @if let [(_, parts)] = &bars[..] {
                table { @for (colour, (name, cycles)) in PARTS.iter().zip(parts).enumerate() {
                    tr {
                        td { span.name { (swatch(colour)) (name) } }
                        td.n { (format!("{cycles:.2} cycles")) }
                        td.n { (format!("{:.1}%", 100.0 * cycles / longest)) }
                    }
                } }
            } @else {
                div.legend { @for (colour, name) in PARTS.iter().enumerate() {
                    span.name { (swatch(colour)) (name) }
                } }
            }
        }
    })
}
