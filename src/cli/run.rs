//! `flitsim run`.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use super::common::{ConfigArgs, Status, limit_threads, note, print, progress_bar, tell_notes};
use super::report::folder_after_flag;
use super::sweep::quote;
use crate::network::Delivery;
use crate::report::html::{measure_for_page, run_files};
use crate::report::naming::PAGE;
use crate::report::run::{PacketLog, RunFolder, Timeline, table_files, to_json, to_text};
use crate::report::text::grouped;
use crate::settings::{Key, Origin, Settings, parse_value};
use crate::study::observe::{MEASURE, WATCH};
use crate::study::run::{Observer, Progress, RunResult, Verdict, run_observed};
use crate::study::{Scenario, catalogue};
use crate::units::Cycle;
use crate::{Error, Result};

/// Unless given, a timeline has this many cycles divided by the routers, within these bounds.
const TIMELINE_ROUTER_CYCLES: Cycle = 64_000;
const TIMELINE_CYCLES: [Cycle; 2] = [100, 1000];

/// Simulate one network under one workload, and give a verdict
///
/// Endless traffic runs until its mean latency is known to 1% or the network is seen to be
/// saturated. A trace, a collective or an algorithm runs to its end.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  flitsim run workload.load=0.3
  flitsim run topology.kind=torus topology.size=16x16 workload.pattern=tornado --json
  flitsim run example run.measure_cycles=10000 --packets packets.csv
  flitsim run workload.load=0.35 run.measure=all,flows --csv tables
  flitsim run workload.load=0.35 --report busy
  flitsim run workload.load=0.35 --watch 700 --timeline trace.json --timeline-cycles 100..300
  flitsim run workload.kind=trace workload.file=blackscholes.tra.bz2 workload.region=1
  flitsim run workload.kind=all-reduce workload.algorithm=ring workload.data_flits=1024

Exit status: 0 done (saturation is a result), 1 deadlock or a wrong answer, 2 bad input.")]
pub struct Args {
    #[command(flatten)]
    config: ConfigArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// The most threads to use; the result is the same for any number [default: as many cores as
    /// the network can keep busy]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Write a CSV row for every delivered packet, warm-up included
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,
    /// Write the measurements as CSV files in this folder. `run.measure` chooses them, and is `all`
    /// unless given
    #[arg(long, value_name = "DIR")]
    csv: Option<PathBuf>,
    /// Write a web page, with the results that it is built from [default DIR: one under flitsim-out]
    #[arg(long, value_name = "DIR")]
    report: Option<Option<PathBuf>>,
    /// Print the journey of the packet with this id, stage by stage, with what blocked it
    #[arg(long, value_name = "ID")]
    watch: Option<u64>,
    /// Write some cycles in the Chrome trace format, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// The timeline's cycles, without TO [default: the first 1000, or as few as 100 of a large
    /// network]
    #[arg(long, value_name = "FROM..TO", requires = "timeline", value_parser = parse_cycles)]
    timeline_cycles: Option<Range<Cycle>>,
}

struct Watcher {
    log: Option<PacketLog>,
    bar: ProgressBar,
}

impl Observer for Watcher {
    fn deliveries(&mut self, deliveries: &[Delivery]) {
        if let Some(log) = &mut self.log {
            log.add(deliveries);
        }
    }

    fn progress(&mut self, Progress { cycles, packets }: Progress) {
        self.bar.set_position(packets);
        self.bar.set_message(format!("cycle {}, {} packets", grouped(cycles), grouped(packets)));
    }
}

impl Args {
    pub fn execute(mut self) -> Result<Status> {
        let threads = limit_threads(self.threads);
        let report =
            self.report.clone().map(|it| folder_after_flag(it, &mut self.config)).transpose()?;
        let settings = self.settings()?;
        let mut scenario = Scenario::to_run(&settings).inspect(tell_notes)?;
        scenario.run.threads = threads;
        self.check_outputs(&settings, &scenario)?;
        let prepare = |path: Option<&Path>| RunFolder::prepare(&scenario, path, self.command());
        let report = report.map(|path| prepare(path.as_deref())).transpose()?;
        let tables = self.csv.as_deref().map(|path| prepare(Some(path))).transpose()?;
        let log = self
            .packets
            .as_deref()
            .map(|it| PacketLog::create(it, &scenario.network))
            .transpose()?;
        let timeline = self.timeline.as_deref().map(Timeline::create).transpose()?;
        let mut watcher = Watcher { log, bar: bar_for(&scenario) };
        let started = Instant::now();
        let result = run_observed(&scenario, &mut watcher).map_err(|it| settings.locate(it))?;
        watcher.bar.finish_and_clear();
        watcher.log.map_or(Ok(()), PacketLog::finish)?;
        let seconds = started.elapsed().as_secs_f64();
        print(&if self.json { to_json(&scenario, &result) } else { to_text(&scenario, &result) })?;
        note(format_args!("wall time {seconds:.2} s"));
        if let Some(folder) = tables {
            folder.save(&scenario, &result, |_| Ok(table_files(&scenario, &result)))?;
        }
        if let Some(folder) = report {
            folder.save(&scenario, &result, |document| run_files(&scenario, document))?;
            note(format_args!("wrote {}", folder.path().join(PAGE).display()));
        }
        timeline.map_or(Ok(()), |timeline| self.write_timeline(timeline, &scenario, &result))?;
        check_watched(&scenario, &result).map_err(|error| settings.locate(error))?;
        Ok(if result.has_failed() { Status::Failed } else { Status::Done })
    }

    /// The command that gives the same results, as a shell would take it.
    fn command(&self) -> String {
        let flag = if self.report.is_some() { &["--report"][..] } else { &["--csv", "tables"] };
        let words = self.config.words.iter().map(String::as_str).chain(flag.iter().copied());
        ["flitsim", "run"].into_iter().chain(words).map(quote).collect::<Vec<_>>().join(" ")
    }

    /// The settings, with those that flags stand for.
    fn settings(&self) -> Result<Settings> {
        let mut settings = self.config.settings()?;
        if let Some(id) = self.watch {
            let origin = Origin::Argument(format!("--watch {id}"));
            settings.set(WATCH.info.name, parse_value(&id.to_string()), origin);
        }
        if self.report.is_some() {
            measure_for_page(&mut settings);
        }
        if self.csv.is_some() && settings.origin(&MEASURE).is_none() {
            settings.set(MEASURE.info.name, "all".into(), Origin::Argument("--csv".to_owned()));
        }
        Ok(settings)
    }

    fn check_outputs(&self, settings: &Settings, scenario: &Scenario) -> Result<()> {
        if let Some(path) = self.timeline.as_ref().filter(|_| self.timeline == self.packets) {
            let remedy = "give --packets and --timeline a file each";
            return Err(Error::new("this file would be written twice", remedy).at(path.display()));
        }
        let outputs = [("--packets", &self.packets), ("--timeline", &self.timeline)];
        outputs.into_iter().try_for_each(|(flag, path)| {
            path.iter().try_for_each(|path| refuse_input(flag, path, settings, scenario))
        })
    }

    fn write_timeline(
        &self,
        timeline: Timeline,
        scenario: &Scenario,
        result: &RunResult,
    ) -> Result<()> {
        let fitting = TIMELINE_ROUTER_CYCLES / Cycle::from(scenario.network.topology.routers());
        let usual = 0..fitting.clamp(TIMELINE_CYCLES[0], TIMELINE_CYCLES[1]);
        let Range { start, end } = self.timeline_cycles.clone().unwrap_or(usual);
        // The last flits to move have yet to arrive where they will stay.
        let is_locked = result.verdict == Verdict::Deadlocked;
        let last = result.cycles + if is_locked { TIMELINE_CYCLES[0] } else { 0 };
        if start > 0 && start >= last {
            let cause = format!("the run ended in cycle {}, before the timeline", result.cycles);
            return Err(Error::new(cause, "choose earlier cycles").at("--timeline-cycles"));
        }
        let end = end.min(last);
        timeline.write(scenario, start..end)?;
        note(format_args!("the timeline has cycles {start}..{end}"));
        Ok(())
    }
}

fn parse_cycles(text: &str) -> Result<Range<Cycle>, &'static str> {
    let range = || {
        let (from, to) = text.split_once("..")?;
        Some(from.trim().parse().ok()?..to.trim().parse().ok()?)
    };
    range().filter(|range| !range.is_empty()).ok_or("give two rising cycles, such as 100..300")
}

fn check_watched(scenario: &Scenario, result: &RunResult) -> Result<()> {
    match (scenario.measures.watch, &result.measurements.journey) {
        (Some(id), None) => Err(WATCH.error(
            format!("no packet {id} came to the front of its source queue in this run"),
            "take an id from the file of --packets, or from the report of a deadlock",
        )),
        _ => Ok(()),
    }
}

/// A bar of delivered packets if their total is known, and otherwise just the counts.
fn bar_for(scenario: &Scenario) -> ProgressBar {
    let counts = ProgressStyle::with_template("{elapsed} {msg}").expect("the template is valid");
    scenario
        .workload
        .total_packets()
        .map_or_else(|| progress_bar(0).with_style(counts), progress_bar)
}

/// Refuses to write over the configuration, or over a file that it names.
fn refuse_input(flag: &str, output: &Path, settings: &Settings, scenario: &Scenario) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let is_target = |path: &Path| path.canonicalize().is_ok_and(|path| path == target);
    let is_config = catalogue().into_iter().any(|info| {
        let origin = settings.origin(&Key::<()>::new(info.clone()));
        matches!(origin, Some(Origin::Line(path, _)) if is_target(path))
    });
    if is_config || scenario.files.iter().any(|file| is_target(file)) {
        let remedy = format!("give {flag} another name");
        return Err(Error::new("the run reads this file", remedy).at(output.display()));
    }
    Ok(())
}
