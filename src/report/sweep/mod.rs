//! A sweep's results as text, JSON, CSV and plots, and the folder that keeps them.

pub(super) mod axes;
mod charts;
mod csv;
mod folder;
mod saved;
mod study;
pub(super) mod tables;

use serde::Serialize;

pub(crate) use folder::Folder;
pub(crate) use saved::Saved;
pub use study::fingerprint;

use super::check::knot_report_text;
use super::run::{UNITS, Units};
use super::text::labelled;
use super::{File, json};
use crate::Result;
use crate::study::sweep::{Curve, Plan, RunError, SweepResult};

pub(super) const UNITS_NOTE: &str = "Loads are in flits/node/cycle, and latencies in cycles.";

#[derive(Serialize)]
struct Document<'a> {
    study: &'a str,
    command: Option<&'a str>,
    varied: &'a [String],
    seeds: &'a [u64],
    loads: &'a Option<Vec<f64>>,
    #[serde(flatten)]
    result: &'a SweepResult,
    units: Units,
}

/// The resolved settings on which all the variants agree.
pub(crate) fn shared_settings(plan: &Plan) -> toml::Table {
    let mut shared = plan.variants[0].scenario.resolved.clone();
    for (name, section) in &mut shared {
        let Some(section) = section.as_table_mut() else { continue };
        section.retain(|leaf, value| {
            let all = plan.variants.iter().map(|variant| &variant.scenario.resolved);
            all.into_iter().all(|other| other.get(name).and_then(|it| it.get(leaf)) == Some(value))
        });
    }
    shared
}

/// The JSON document. `study` is the plan's [`fingerprint`], and `command` gives the same results.
pub fn to_json(plan: &Plan, result: &SweepResult, study: &str, command: Option<&str>) -> String {
    let Plan { varied, seeds, loads, .. } = plan;
    let document = Document { study, command, varied, seeds, loads, result, units: UNITS };
    json::document(&document, &shared_settings(plan))
}

/// The tables for the terminal.
pub fn to_text(plan: &Plan, result: &SweepResult) -> String {
    let tables = tables_text(&plan.varied, plan.has_loads(), result, tables::summary);
    with_failures(tables, Some(plan), result)
}

fn tables_text(
    varied: &[String],
    has_loads: bool,
    result: &SweepResult,
    summary: fn(&Curve) -> Vec<(&'static str, String)>,
) -> String {
    if !has_loads {
        let bottlenecks = result.curves.iter().filter_map(|curve| {
            let bottleneck = curve.points.first()?.result.bottleneck.as_ref()?;
            Some((format!("bottleneck of {}", curve.label), bottleneck.sentence.clone()))
        });
        let bottlenecks = labelled(&bottlenecks.collect::<Vec<_>>());
        return format!("{}\n{bottlenecks}", tables::variants(varied, result).to_terminal());
    }
    let curve = |curve: &Curve| {
        let points = tables::points(curve).to_terminal();
        format!("{}\n{}\n{points}\n", curve.label, labelled(&summary(curve)))
    };
    result.curves.iter().map(curve).collect::<String>() + UNITS_NOTE + "\n"
}

fn with_failures(text: String, plan: Option<&Plan>, result: &SweepResult) -> String {
    match failures(plan, result) {
        failures if failures.is_empty() => text,
        failures => format!("{text}\n{failures}"),
    }
}

/// The first failure and the first error of each curve. Naming a knot's channels takes the plan.
fn failures(plan: Option<&Plan>, result: &SweepResult) -> String {
    let at = |load: Option<f64>| load.map_or(String::new(), |load| format!(" at load {load}"));
    let mut accounts = Vec::new();
    for (index, curve @ Curve { label, errors, .. }) in result.curves.iter().enumerate() {
        if let Some(point) = curve.points.iter().find(|point| point.result.has_failed()) {
            let (run, seeded) =
                (&point.result, point.runs.iter().find(|it| it.result.has_failed()));
            let seed = seeded.map_or(String::new(), |it| format!(" with seed {}", it.seed));
            let place = at(point.load) + &seed;
            accounts.push(match (&run.knot_report, plan) {
                (Some(knot), Some(plan)) => {
                    let topology = &plan.variants[index].scenario.network.topology;
                    format!("{label} deadlocked{place}.\n{}", knot_report_text(topology, knot))
                }
                (Some(_), None) => format!("{label} deadlocked{place}: {}\n", run.reason),
                (None, _) => {
                    let failure = run.workload.failure.as_ref().unwrap_or(&run.reason);
                    format!("{label} failed{place}: {failure}\n")
                }
            });
        }
        if let Some(RunError { load, seed, message, .. }) = errors.first() {
            let (count, place) = (errors.len(), at(*load));
            let runs = if count == 1 { "a run".into() } else { format!("{count} runs, the first") };
            accounts.push(format!(
                "{label} has no result from {runs}{place} with seed {seed}: {message}\n"
            ));
        }
    }
    accounts.join("\n")
}

/// Writes the JSON document, `points.csv`, the plots, and the files that `more` makes from the
/// document. That quotes `command` as the way to get the same results.
pub(crate) fn write_files(
    plan: &Plan,
    result: &SweepResult,
    folder: &Folder,
    command: &str,
    more: impl FnOnce(&str) -> Result<Vec<File>>,
) -> Result<()> {
    let document = to_json(plan, result, folder.study(), Some(command));
    let mut files = vec![("points.csv".to_owned(), csv::points(&plan.varied, result).into_bytes())];
    for (name, chart) in charts::all(plan, result) {
        files.push((format!("{name}.svg"), chart.to_svg().into_bytes()));
        files.push((format!("{name}.png"), chart.to_png()));
    }
    files.extend(more(&document)?);
    // It goes last, so a folder that has it has them all.
    files.push((super::naming::SWEEP.to_owned(), document.into_bytes()));
    folder.finish(&files)
}
