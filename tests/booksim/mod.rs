//! BookSim files.

mod against_booksim;
mod files;
mod gaps;
mod listings;
mod mutations;
mod routings;
mod samples;
mod workloads;

use std::path::Path;

use flitsim::study::Scenario;
use flitsim::{Result, config};

use crate::common::folder_with;

const MESH: &str = "topology = mesh;\nk = 4;\nrouting_function = dor;\nnum_vcs = 2;\n";

/// The scenario of a file, with arguments separated by white space.
fn scenario_of(path: &Path, arguments: &str) -> Result<Scenario> {
    let arguments: Vec<_> = arguments.split_whitespace().map(str::to_owned).collect();
    Scenario::new(&config::load_with(path.to_str().unwrap(), &arguments)?)
}

/// The same for the text of a file named `net`.
fn import(text: &str, arguments: &str) -> Result<Scenario> {
    scenario_of(&folder_with(&[("net", text)]).path().join("net"), arguments)
}

#[track_caller]
fn assert_refused(result: Result<Scenario>, phrases: &[&str]) {
    let Err(error) = result else { panic!("accepted, though {phrases:?} was expected") };
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "no `{phrase}` in: {error}");
    }
}
