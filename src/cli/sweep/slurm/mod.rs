//! `--slurm`: the missing parts of a sweep as a job array. The folder says what is done, and Slurm
//! only what is on its way.

mod batch;
mod commands;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::Path;

use super::tally::{Queue, Tally};
use super::{Sweep, limit_threads, run_parts};
use crate::cli::common::Status;
use crate::report::sweep::Folder;
use crate::study::sweep::{PartState, Standing, Venue, survey};
use crate::{Error, Result};
use batch::Batch;
use commands::Phase;

/// What the user asks of a job array.
pub(super) struct Options {
    sbatch: Vec<OsString>,
    most_tasks: usize,
}

impl Options {
    pub fn new(
        sbatch: &[OsString],
        most_tasks: Option<NonZeroUsize>,
        threads: Option<NonZeroUsize>,
    ) -> Result<Self> {
        for (index, word) in sbatch.iter().map(|word| word.to_string_lossy()).enumerate() {
            let (cause, remedy) = match word.split('=').next().unwrap_or_default() {
                name if name == "--array" || name.starts_with("-a") => {
                    ("the sweep numbers its own tasks", "remove it; --tasks N limits how many")
                }
                "--quiet" | "-Q" => ("it would hide the job's id from the sweep", "remove it"),
                "--wrap" => ("the sweep writes its own job script", "remove it"),
                name if index == 0 && !name.starts_with('-') => {
                    ("this is not an option of sbatch", "put the sweep's own words before `--`")
                }
                _ => continue,
            };
            return Err(Error::new(cause, remedy).at(format_args!("argument `{word}`")));
        }
        let cores = threads.map(|threads| format!("--cpus-per-task={threads}").into());
        Ok(Self {
            sbatch: cores.into_iter().chain(sbatch.iter().cloned()).collect(),
            most_tasks: most_tasks.map_or(usize::MAX, NonZeroUsize::get),
        })
    }
}

/// Submits the parts that are neither done nor in the queue.
pub(super) fn submit(sweep: &Sweep, options: &Options, tally: &mut Tally) -> Result<Standing> {
    let Sweep { plan, folder, .. } = sweep;
    // A finished sweep is collected without Slurm.
    let standing = survey(plan, folder)?;
    if standing.result.is_some() {
        return Ok(standing);
    }
    let lock = lock(folder)?;
    // The queue is read first, or a task that ends between the two would seem lost.
    let tasks = tasks_by_part(folder)?;
    let standing = survey(plan, folder)?;
    tally.count(&standing.parts);
    let queue = tally.queue.insert(Queue::default());
    let is_missing = |&part: &usize| standing.parts[part] == PartState::Missing;
    let missing: Vec<_> = (0..standing.parts.len()).filter(is_missing).collect();
    let mut parts = Vec::new();
    for &part in &missing {
        match tasks.get(&part) {
            Some((_, Phase::Running)) => queue.running += 1,
            Some((_, Phase::Queued)) => queue.queued += 1,
            Some((task, Phase::Ended(state))) => {
                queue.lost += 1;
                queue.lost_tasks.insert(task.clone(), state.clone());
                parts.push(part);
            }
            None => parts.push(part),
        }
    }
    if parts.is_empty() {
        return Ok(standing);
    }
    queue.submitted = parts.len();
    let tasks = parts.len().min(options.most_tasks).min(commands::most_tasks()?);
    let batch = Batch::new(sweep, parts, tasks, missing);
    let files = batch.save(folder)?;
    let on_accepted = |job: &commands::Job| {
        // The user's `--wait` keeps sbatch running, and must not keep others out.
        let _lock = lock;
        files.record(folder, job)
    };
    queue.job = Some(commands::sbatch(&files.script(), tasks, &options.sbatch, on_accepted)?.id);
    let later = survey(plan, folder)?;
    Ok(if later.result.is_some() { later } else { standing })
}

/// Keeps two submissions from queueing the same parts, until it is dropped.
fn lock(folder: &Folder) -> Result<File> {
    let name = format!("{}/lock", Folder::SLURM);
    folder.create(&name, b"")?;
    let path = folder.path().join(name);
    let file = File::options().write(true).open(&path).map_err(|it| Error::writing(&path, it))?;
    // Some clusters' file systems have no locks. The worst that follows is work done twice.
    let _ = file.lock();
    Ok(file)
}

/// The id and the phase of the last task that was given each part.
fn tasks_by_part(folder: &Folder) -> Result<BTreeMap<usize, (String, Phase)>> {
    let batches = Batch::submitted(folder)?;
    let clusters: BTreeSet<_> = batches.iter().map(|(_, job)| &job.cluster).collect();
    let queue_of = |cluster| Ok((cluster, commands::squeue(Option::as_deref(cluster))?));
    let queues: BTreeMap<_, _> = clusters.into_iter().map(queue_of).collect::<Result<_>>()?;
    let mut tasks = BTreeMap::new();
    for (batch, job) in &batches {
        for (part, task) in batch.dealt() {
            let id = format!("{}_{task}", job.id);
            let phase = queues[&job.cluster].get(&id).cloned();
            tasks.insert(part, (id, phase.unwrap_or(Phase::Ended("ended".to_owned()))));
        }
    }
    Ok(tasks)
}

/// Runs one task's parts. The task that finds the whole sweep done writes its final files.
pub(super) fn run_task(file: &Path) -> Result<Status> {
    let number = |name| env::var(name).ok().and_then(|text| text.parse::<usize>().ok());
    let threads =
        limit_threads(NonZeroUsize::new(number("SLURM_CPUS_ON_NODE").unwrap_or(1).max(1)));
    let batch = Batch::read(file)?;
    let task = number("SLURM_ARRAY_TASK_ID");
    let parts: BTreeSet<_> = batch.dealt().filter(|it| Some(it.1) == task).map(|it| it.0).collect();
    let Some(path) = file.ancestors().nth(2).filter(|_| !parts.is_empty()) else {
        let cause = "SLURM_ARRAY_TASK_ID names no task of this job array";
        return Err(Error::new(cause, "submit it with `flitsim sweep --slurm`").at(file.display()));
    };
    // Building every network in every task would cost the square of the sweep's size.
    let variants: BTreeSet<_> = parts.iter().map(|&part| batch.variant_of(part)).collect();
    let plan = batch.request.plan(Venue::Cluster, |variant| variants.contains(&variant))?;
    let folder = Folder::join(&plan, path)?;
    run_parts(&plan, &folder, &|part| parts.contains(&part), threads)?;

    let mark = |part: &usize| format!("{}/done/{part}", Folder::SLURM);
    parts.iter().try_for_each(|part| folder.write(&mark(part), b""))?;
    if batch.missing.iter().all(|part| fs::metadata(path.join(mark(part))).is_ok()) {
        let sweep = Sweep::prepare(batch.request, Venue::Cluster, Some(path))?;
        survey(&sweep.plan, &sweep.folder)?.result.map_or(Ok(()), |it| sweep.write(&it))?;
    }
    Ok(Status::Done)
}
