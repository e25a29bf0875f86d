//! `report.html`: one page that needs no other file.
//!
//! A page is a function of what a study's folder holds: its results, in `sweep.json` or `run.json`,
//! and its [`Atlas`]. So a sweep, a run and a rebuild all give the same bytes.

mod atlas;
mod drawing;
mod hazard;
mod of_run;
mod output;
mod page;
mod saved;
mod views;

use std::path::Path;

use atlas::Atlas;
pub(crate) use of_run::{measure_for_page, run_files};
pub(crate) use output::rebuild;
use saved::Saved;

use super::File;
use super::naming::{DRAWINGS, PAGE, SWEEP};
use crate::Result;
use crate::study::sweep::Plan;

/// The page of a sweep and its drawings, given its JSON document.
pub(crate) fn sweep_files(plan: &Plan, document: &str) -> Result<Vec<File>> {
    let scenarios: Vec<_> = plan.variants.iter().map(|variant| &variant.scenario).collect();
    files(Saved::parse(Path::new(SWEEP), document)?, &scenarios)
}

fn files(mut study: Saved, scenarios: &[&crate::study::Scenario]) -> Result<Vec<File>> {
    study.atlas = Atlas::new(&study.study, &study.curves, scenarios);
    let drawings = serde_json::to_vec(&study.atlas).expect("drawings have only text keys");
    Ok(vec![
        (DRAWINGS.to_owned(), drawings),
        (PAGE.to_owned(), page::page(vec![study]).into_bytes()),
    ])
}
