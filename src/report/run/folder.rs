//! The folder of `run --csv` and `run --report`. Nothing in it is overwritten but the same run's.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{tables, to_json};
use crate::report::naming::{
    DRAWINGS, PAGE, RUN, SWEEP, SWEEP_RECORD, default_folder, hash, hash_file, slug,
};
use crate::report::{File, write_file};
use crate::study::Scenario;
use crate::study::run::RunResult;
use crate::{Error, Result};

/// A folder that is free, or holds the same run.
pub struct RunFolder {
    path: PathBuf,
    study: String,
    command: String,
}

impl RunFolder {
    /// Makes the folder asked for, or one under `flitsim-out` that is named after the run.
    pub fn prepare(scenario: &Scenario, path: Option<&Path>, command: String) -> Result<Self> {
        let mut identity = format!("{} {}", env!("CARGO_PKG_VERSION"), scenario.resolved);
        for file in scenario.files.iter().filter(|file| file.is_file()) {
            identity += &hash_file(file)?;
        }
        let mut folder = Self { path: PathBuf::new(), study: hash(identity), command };
        let words = slug(&scenario.network.topology.shape().describe()) + "-run";
        // A run that reads a pipe cannot be told from an earlier one.
        let is_repeatable = scenario.files.iter().all(|file| file.is_file());
        let is_taken = |path: &Path| folder.refuse_other_owner(path, is_repeatable).is_err();
        folder.path =
            path.map_or_else(|| default_folder(&words, &folder.study, is_taken), Path::to_owned);
        folder.refuse_other_owner(&folder.path, is_repeatable)?;
        let failed = |cause| Error::writing(&folder.path, cause);
        fs::create_dir_all(&folder.path).map_err(failed)?;
        tempfile::tempfile_in(&folder.path).map_err(failed)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the results, and the `files` that are made from their JSON document.
    pub fn save(
        &self,
        scenario: &Scenario,
        result: &RunResult,
        files: impl FnOnce(&str) -> Result<Vec<File>>,
    ) -> Result<()> {
        let mut document: Value =
            serde_json::from_str(&to_json(scenario, result)).expect("a document reads back");
        document["study"] = json!(self.study);
        document["command"] = json!(self.command);
        document["workload_summary"] = json!(result.workload.summary);
        let text = document.to_string() + "\n";
        let files = files(&text)?;
        // Another study may have taken the folder while this one ran.
        self.refuse_other_owner(&self.path, true)?;
        // The results go first, so that a folder left half written still says whose it is.
        write_file(&self.path.join(RUN), text)?;
        files.iter().try_for_each(|(name, contents)| write_file(&self.path.join(name), contents))
    }

    fn refuse_other_owner(&self, path: &Path, may_own_it: bool) -> Result<()> {
        let mut names =
            [SWEEP_RECORD, SWEEP, RUN, DRAWINGS, PAGE].into_iter().chain(tables::names());
        let owner = || {
            let saved: Value = serde_json::from_slice(&fs::read(path.join(RUN)).ok()?).ok()?;
            saved["study"].as_str().map(str::to_owned)
        };
        let cause = match names.find(|name| path.join(name).exists()) {
            None => return Ok(()),
            Some(RUN) if may_own_it && owner().as_ref() == Some(&self.study) => {
                return Ok(());
            }
            Some(SWEEP_RECORD | SWEEP | RUN) => "the results of another study".to_owned(),
            Some(name) => format!("{name}, which the run could overwrite"),
        };
        let remedy =
            "name a new or empty folder; --report without one makes its own under flitsim-out";
        Err(Error::new(format!("this folder holds {cause}"), remedy).at(path.display()))
    }
}
