//! The folder of one study. Every file appears whole or not at all, and whoever writes one writes
//! the same bytes, so any number of processes can share the folder, and any of them may be killed.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::study::{Inputs, Record, Study};
use crate::report::naming::{DRAWINGS, PAGE, SWEEP, SWEEP_RECORD, default_folder, slug};
use crate::study::sweep::{Answer, Job, Plan, Store};
use crate::{Error, Result};

const RUNS: &str = "runs";
/// What the name of a file that is still being written starts with.
const DRAFT_PREFIX: &str = ".flitsim-draft-";

/// Whether a sweep might write a file of this name.
fn is_reserved(name: &str) -> bool {
    let name = name.to_lowercase();
    let chart = name.strip_suffix(".svg").or(name.strip_suffix(".png"));
    [SWEEP, RUNS, Folder::SLURM, "points.csv", PAGE, DRAWINGS].contains(&&*name)
        || chart.is_some_and(|it| {
            ["latency", "throughput", "cycles"].contains(&it) || it.starts_with("workload-")
        })
}

/// A file under `runs`.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedRun {
    study: String,
    #[serde(flatten)]
    pub job: Job,
    pub answer: Answer,
}

impl SavedRun {
    /// `None` if the file is missing, damaged or another study's: the run is then made again.
    fn read(path: &Path, study: &str) -> Result<Option<Self>> {
        match fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::reading(path, cause)),
            Ok(text) => {
                Ok(serde_json::from_slice(&text).ok().filter(|it: &Self| it.study == study))
            }
        }
    }

    /// All of a study's, each with its file.
    pub fn all(folder: &Path, study: &str) -> Result<Vec<(PathBuf, Self)>> {
        let mut runs = Vec::new();
        for curve in entries(&folder.join(RUNS))?.iter().filter(|path| path.is_dir()) {
            for path in entries(curve)? {
                runs.extend(Self::read(&path, study)?.map(|run| (path, run)));
            }
        }
        Ok(runs)
    }
}

/// A folder that belongs to a study.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    record: Record,
    inputs: Inputs,
}

impl Folder {
    /// The folder within it that is kept for Slurm's jobs.
    pub const SLURM: &str = "slurm";

    /// Makes or finds the folder asked for, or one under `flitsim-out` that is named after the
    /// study. One that holds anything else that a sweep writes is refused.
    pub fn prepare(plan: &Plan, path: Option<&Path>, command: &str) -> Result<Self> {
        let inputs = Inputs::of(plan)?;
        let record = Record::new(Study::of(plan, &inputs)?, command);
        let path = path.map_or_else(|| default_path(plan, &record), Path::to_owned);
        fs::create_dir_all(&path).map_err(|cause| Error::writing(&path, cause))?;
        let folder = Self { path, record, inputs };
        // Of two studies that find it empty, only one can make the record.
        while !is_claimed(&folder.path, &folder.record)? {
            folder.create(SWEEP_RECORD, &pretty(&folder.record))?;
        }
        Ok(folder)
    }

    /// Joins the study in a folder with a plan that has only some of its variants.
    pub fn join(plan: &Plan, path: &Path) -> Result<Self> {
        let refuse = |cause: String| Error::new(cause, "submit the sweep again").at(path.display());
        let record =
            Record::read(path)?.ok_or_else(|| refuse(format!("{SWEEP_RECORD} is gone")))?;
        let (inputs, numbers) = (Inputs::of(plan)?, plan.variants.iter().map(|it| it.number));
        match record.study.difference(&Study::of(plan, &inputs)?, numbers) {
            Some(difference) => Err(refuse(another_study(&difference))),
            None => Ok(Self { path: path.to_owned(), record, inputs }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The study's [`fingerprint`](super::fingerprint).
    pub fn study(&self) -> &str {
        &self.record.name
    }

    /// Writes a file, in place of any that is there.
    pub fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.put(name, contents, true).map(drop)
    }

    /// Writes a file unless it is there, and says whether it did.
    pub fn create(&self, name: &str, contents: &[u8]) -> Result<bool> {
        self.put(name, contents, false)
    }

    fn put(&self, name: &str, contents: &[u8], replaces: bool) -> Result<bool> {
        let path = self.path.join(name);
        let attempt = || -> io::Result<()> {
            let mut draft = tempfile::Builder::new()
                .prefix(DRAFT_PREFIX)
                .make_in(&self.path, |path| File::create_new(path))?;
            draft.as_file_mut().write_all(contents)?;
            // A network's disk may say only now that it is full.
            draft.as_file().sync_all()?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if replaces { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
            Ok(())
        };
        let mut attempts = 1;
        loop {
            let Err(cause) = attempt() else { return Ok(true) };
            match cause.kind() {
                ErrorKind::AlreadyExists if !replaces && path.exists() => return Ok(false),
                // Another process has finished the sweep, and swept up the draft.
                ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle if attempts < 64 => {
                    attempts += 1;
                }
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                    let remedy = "make room, and give the same command: it resumes the sweep";
                    let cause = format!("cannot write here: {cause}");
                    return Err(Error::new(cause, remedy).at(path.display()));
                }
                _ => return Err(Error::writing(&path, cause)),
            }
        }
    }

    /// Writes the final files, and removes the drafts of processes that were killed.
    pub(super) fn finish(&self, files: &[(String, Vec<u8>)]) -> Result<()> {
        self.refuse_new_owner()?;
        files.iter().try_for_each(|(name, contents)| self.write(name, contents))?;
        let drafts = entries(&self.path)?.into_iter();
        drafts.filter(|path| name_of(path).starts_with(DRAFT_PREFIX)).try_for_each(|it| remove(&it))
    }

    /// The user may have emptied the folder and given it to another study while this one ran.
    fn refuse_new_owner(&self) -> Result<()> {
        if !is_claimed(&self.path, &self.record)? {
            self.create(SWEEP_RECORD, &pretty(&self.record))?;
        }
        Ok(())
    }

    /// Removes the runs that ended in an error, so that they are made again.
    pub fn forget_errors(&self) -> Result<()> {
        for (path, run) in SavedRun::all(&self.path, self.study())? {
            if matches!(run.answer, Answer::Error(_)) {
                remove(&self.path.join(SWEEP))?;
                remove(&path)?;
            }
        }
        Ok(())
    }
}

impl Store for Folder {
    fn load(&self, job: &Job) -> Result<Option<Answer>> {
        let run = SavedRun::read(&self.path.join(file_of(job)), self.study())?;
        Ok(run.filter(|run| run.job == *job).map(|run| run.answer))
    }

    fn save(&self, &job: &Job, answer: &Answer) -> Result<()> {
        self.inputs.refuse_changes()?;
        let run = SavedRun { study: self.study().to_owned(), job, answer: answer.clone() };
        self.write(&file_of(&job), &pretty(&run))
    }
}

fn file_of(Job { curve, seed, work }: &Job) -> String {
    let load = work.load().map_or(String::new(), |load| format!("-{load:?}"));
    format!("{RUNS}/{curve}/seed{seed}-{}{load}.json", work.name())
}

fn pretty(value: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string_pretty(value).expect("results have only text keys") + "\n").into_bytes()
}

/// What is in a folder, in order, or nothing if there is no folder.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        Err(cause) => return Err(Error::reading(folder, cause)),
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
    };
    paths.sort();
    Ok(paths)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::writing(path, cause)),
        _ => Ok(()),
    }
}

fn default_path(plan: &Plan, record: &Record) -> PathBuf {
    let network = plan.variants[0].scenario.network.topology.shape().describe();
    let words = slug(&format!("{network} {}", plan.varied.join(" ")));
    default_folder(&words, &record.name, |path| is_claimed(path, record).is_err())
}

fn another_study(difference: &str) -> String {
    format!("this folder holds the results of another study: {difference}")
}

/// Whether a folder is a study's already, or else free for it. Any other is refused.
fn is_claimed(folder: &Path, ours: &Record) -> Result<bool> {
    // The record is written first, so it is read last.
    let reserved = entries(folder)?.iter().map(|it| name_of(it)).find(|name| is_reserved(name));
    let cause = match (Record::read(folder)?, reserved) {
        (Some(record), _) if record.name == ours.name => return Ok(true),
        (None, None) => return Ok(false),
        (None, Some(name)) => format!("this folder holds {name}, which a sweep could overwrite"),
        (Some(record), _) => {
            let difference = record.study.difference(&ours.study, 0..);
            another_study(difference.as_deref().unwrap_or("its settings differ"))
        }
    };
    let remedy = "give --out a new or empty folder, or leave it out to get one under flitsim-out";
    Err(Error::new(cause, remedy).at(folder.display()))
}
