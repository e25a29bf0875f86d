//! `flitsim sweep`.

mod shard;
mod slurm;
mod tally;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::common::{ConfigArgs, Status, limit_threads, note, print, progress_bar};
use crate::report::html::sweep_files;
use crate::report::naming::PAGE;
use crate::report::sweep::{Folder, Saved, to_json, to_text, write_files};
use crate::settings::{Origin, SWEEP_PREFIX, Settings, parse_value, split_list};
use crate::study::sweep::{Plan, Progress, Standing, SweepResult, Venue, complete, survey};
use crate::{Error, Result, config};
use shard::Shard;
use tally::Tally;

/// Plot latency and throughput against load, and find the saturation point
///
/// Unless loads are listed, saturation is found to 1% and the points are placed where the curve
/// bends. A trace or an algorithm has no load, and runs once for each value of --vary. Every run is
/// saved as it ends, so the same command resumes a sweep that was stopped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  flitsim sweep
  flitsim sweep --vary router.switching=wormhole,cut-through,store-and-forward
  flitsim sweep topology.kind=torus --vary router.vcs=2,4 --loads 0.1,0.2,0.3 --seeds 5 --out torus
  flitsim sweep study.toml --out big --slurm -- --partition=short --time=2:00:00
  flitsim sweep --show torus

Exit status: 0 done, 1 a run deadlocked or gave a wrong answer, 2 bad input.")]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Threads to use; the results are the same for any number [default: one for each core, or one
    /// for each Slurm task]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Run these loads only, in flits per node per cycle
    #[arg(long, value_name = "A,B,..", allow_hyphen_values = true)]
    loads: Option<String>,
    /// Draw a curve for each value of a setting; several are crossed
    #[arg(long, value_name = "KEY=A,B,..")]
    vary: Vec<String>,
    /// Pool several seeds in each curve: a count that starts at run.seed, or a list
    #[arg(long, value_name = "N | A,B,..", allow_hyphen_values = true)]
    seeds: Option<String>,
    /// The folder for the runs, tables and plots [default: one under flitsim-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make the runs that ended in an error again
    #[arg(long)]
    retry: bool,
    /// Do only share I of N, counted from 1; the shard that ends last writes the results
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<String>,
    /// Submit what is neither done nor queued as a Slurm job array, and show how the sweep stands
    #[arg(long)]
    slurm: bool,
    /// The most tasks in the job array [default: the site's limit]
    #[arg(long, value_name = "N", requires = "slurm")]
    tasks: Option<NonZeroUsize>,
    /// With --slurm, options for sbatch
    #[arg(last = true, value_name = "SBATCH OPTION", requires = "slurm")]
    sbatch: Vec<OsString>,
    /// Print what a sweep's folder holds, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = STUDY_OPTIONS)]
    show: Option<PathBuf>,
    /// Be a task of the job array that this file describes
    #[arg(long, hide = true, conflicts_with_all = STUDY_OPTIONS)]
    batch: Option<PathBuf>,
}

const STUDY_OPTIONS: [&str; 9] =
    ["words", "threads", "loads", "vary", "seeds", "out", "retry", "shard", "slurm"];

/// A sweep as it was asked for. Slurm's tasks get a copy, so the configuration file may be edited
/// while they wait.
#[derive(Clone, Serialize, Deserialize)]
struct Request {
    #[serde(with = "config::snapshot")]
    settings: Settings,
    vary: Vec<String>,
    loads: Option<Vec<f64>>,
    /// As a shell would take it, without the options that cannot change the results.
    command: String,
}

/// A whole plan, and its folder.
struct Sweep {
    request: Request,
    plan: Plan,
    folder: Folder,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        if let Some(folder) = &self.show {
            return show(folder, self.json);
        }
        if let Some(batch) = &self.batch {
            return slurm::run_task(batch);
        }
        let (started, threads) = (Instant::now(), limit_threads(self.threads));
        let shard = self.shard.as_deref().map(Shard::parse).transpose()?;
        let options = slurm::Options::new(&self.sbatch, self.tasks, self.threads)?;
        let venue = if self.slurm { Venue::Cluster } else { Venue::Here };
        let sweep = Sweep::prepare(self.request()?, venue, self.out.as_deref())?;
        let Sweep { plan, folder, .. } = &sweep;
        plan.notes.iter().for_each(|text| note(format_args!("note: {text}")));
        if self.retry {
            folder.forget_errors()?;
        }
        let mut tally = Tally::default();
        let standing = if self.slurm {
            slurm::submit(&sweep, &options, &mut tally)?
        } else if let Some(shard) = shard {
            run_parts(plan, folder, &|part| shard.has(part), threads)?;
            let standing = survey(plan, folder)?;
            tally.count(&standing.parts);
            standing
        } else {
            run_parts(plan, folder, &|_| true, threads)?
        };
        let Some(result) = standing.result else {
            print(&if self.json { tally.to_json(&sweep) } else { tally.to_text(&sweep) })?;
            return Ok(Status::Done);
        };
        sweep.write(&result)?;
        let document = || to_json(plan, &result, folder.study(), Some(&sweep.request.command));
        print(&if self.json { document() } else { to_text(plan, &result) })?;
        note(format_args!("wall time {:.2} s", started.elapsed().as_secs_f64()));
        Ok(status_of(&result))
    }

    fn request(&self) -> Result<Request> {
        let mut settings = self.config.settings()?;
        if let Some(seeds) = &self.seeds {
            let origin = Origin::Argument(format!("--seeds {seeds}"));
            let name = format!("{SWEEP_PREFIX}seeds");
            if let Some(other @ Origin::Argument(_)) =
                settings.set(&name, parse_value(seeds), origin)
            {
                let cause = format!("{other} gives the seeds too");
                return Err(Error::new(cause, "remove one of the two").at("--seeds"));
            }
        }
        let loads = self.loads.as_deref().map(parse_loads).transpose()?;
        Ok(Request { settings, vary: self.vary.clone(), loads, command: self.command() })
    }

    fn command(&self) -> String {
        let loads = self.loads.iter().flat_map(|loads| ["--loads", loads]);
        let vary = self.vary.iter().flat_map(|variation| ["--vary", variation]);
        let seeds = self.seeds.iter().flat_map(|seeds| ["--seeds", seeds]);
        let words =
            self.config.words.iter().map(String::as_str).chain(loads).chain(vary).chain(seeds);
        ["flitsim", "sweep"].into_iter().chain(words).map(quote).collect::<Vec<_>>().join(" ")
    }
}

impl Request {
    /// A plan with the variants of some numbers.
    fn plan(&self, venue: Venue, is_wanted: impl Fn(usize) -> bool) -> Result<Plan> {
        Plan::of_variants(&self.settings, &self.vary, self.loads.as_deref(), venue, is_wanted)
            .map_err(|error| self.settings.locate(error))
    }
}

impl Sweep {
    fn prepare(request: Request, venue: Venue, path: Option<&Path>) -> Result<Self> {
        let plan = request.plan(venue, |_| true)?;
        Ok(Self { folder: Folder::prepare(&plan, path, &request.command)?, request, plan })
    }

    fn write(&self, result: &SweepResult) -> Result<()> {
        let page_files = |document: &str| sweep_files(&self.plan, document);
        write_files(&self.plan, result, &self.folder, &self.request.command, page_files)?;
        let page = self.folder.path().join(PAGE);
        note(format_args!("wrote {}, with the plots and tables beside it", page.display()));
        Ok(())
    }
}

/// Runs what a folder lacks of some parts.
fn run_parts(
    plan: &Plan,
    folder: &Folder,
    is_mine: &dyn Fn(usize) -> bool,
    threads: usize,
) -> Result<Standing> {
    let bar = progress_bar(1);
    bar.enable_steady_tick(Duration::from_millis(250));
    let mut show = |Progress { done, expected }| {
        bar.set_length(expected as u64);
        bar.set_position(done as u64);
        bar.set_message(format!("{done} runs done"));
    };
    let standing = complete(plan, folder, is_mine, threads, &mut show)?;
    bar.finish_and_clear();
    if standing.reused > 0 {
        let (count, path) = (standing.reused, folder.path().display());
        note(format_args!("took {count} saved runs from {path}"));
    }
    Ok(standing)
}

fn show(folder: &Path, as_json: bool) -> Result<Status> {
    let saved = Saved::open(folder)?;
    print(&if as_json { saved.to_json() } else { saved.to_text() })?;
    saved.reminder().into_iter().for_each(|text| note(format_args!("note: {text}")));
    Ok(status_of(&saved.result))
}

/// Also tells of the first error, since a script that reads JSON may not look for it.
fn status_of(result: &SweepResult) -> Status {
    let bad_input = result.errors().find(|error| error.is_bad_input);
    if let Some(error) = bad_input.or(result.errors().next()) {
        note(format_args!("error: {}", error.message));
        let count = result.errors().count();
        note(format_args!("runs without a result: {count}; --retry makes them again"));
    }
    match bad_input {
        Some(_) => Status::BadInput,
        None if result.has_failed() => Status::Failed,
        None => Status::Done,
    }
}

/// A word as a POSIX shell must be given it.
pub(super) fn quote(word: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "-_=.,/+:".contains(it);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

fn parse_loads(list: &str) -> Result<Vec<f64>> {
    let parse = |text: &str| {
        let remedy = "list loads with commas between them, such as 0.1,0.2,0.3";
        text.parse()
            .map_err(|_| Error::new(format!("`{text}` is not a number"), remedy).at("--loads"))
    };
    split_list(list.trim().trim_matches(['[', ']'])).into_iter().map(parse).collect()
}
