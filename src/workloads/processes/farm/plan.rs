//! The validated settings of a farm.

use serde::Deserialize;

use super::note::Task;
use super::worker::Conduct;
use super::{
    ARGUMENT_FLITS, CALLBACK, CONTEXT_WORKERS, CRASH_PROBABILITY, DISPATCH_CYCLES,
    FAILURE_PROBABILITY, FIRST_WORKER, INTERMEDIATE_RESULTS, POLL_CYCLES, RESULT_FLITS,
    TIMEOUT_CYCLES, WAITING, WORKERS,
};
use crate::Result;
use crate::csv_file::Columns;
use crate::settings::{Key, Settings, Typed};
use crate::units::Cycle;
use crate::wording::counted;
use crate::workloads::Context;
use crate::workloads::processes::MOST_MESSAGE_FLITS;
use crate::workloads::processes::Machine;
use crate::workloads::processes::tasks::{check_duration, read_list};

const COLUMNS: Columns = Columns {
    required: &["cycles"],
    optional: &["argument_flits", "result_flits"],
    ignored: &["id|task"],
};
/// What the default timeout allows for the network. Too little costs only a repeated task.
const TIMEOUT_MARGIN_CYCLES: Cycle = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Waiting {
    #[serde(alias = "event-driven")]
    Events,
    Polling,
}

impl Typed for Waiting {}

pub(super) struct Plan {
    pub tasks: Vec<Task>,
    pub work_cycles: f64,
    pub workers: u32,
    pub workers_speed: f64,
    pub context_workers: u32,
    pub conduct: Conduct,
    /// Absent if the manager waits for events.
    pub poll_cycles: Option<Cycle>,
    pub dispatch_cycles: Cycle,
    pub timeout_cycles: Option<Cycle>,
}

impl Plan {
    pub fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<(Self, Machine)> {
        let nodes = context.network.topology.live_nodes().count() as u32;
        let workers = settings.get_or(&WORKERS, nodes.saturating_sub(FIRST_WORKER).max(1))?;
        let processes = FIRST_WORKER + workers;
        if processes > Machine::room(settings, context)? {
            return Err(WORKERS.error(
                format!(
                    "{}, the manager and the name service need {processes} nodes, not {nodes}",
                    counted(workers, "worker")
                ),
                "use fewer workers or a larger network, or share nodes with workload.mapping=block",
            ));
        }
        let machine =
            Machine::from_settings(settings, context, processes)?.with_speeds(settings)?;
        let tasks = read_tasks(settings, context.seed)?;
        let work_cycles = tasks.iter().map(|task| task.cycles as f64).sum();
        check_duration(work_cycles, &machine)?;
        let conduct = Conduct {
            intermediate_results: settings.get(&INTERMEDIATE_RESULTS)?,
            calls_back: settings.get(&CALLBACK)?,
            crash_probability: settings.get(&CRASH_PROBABILITY)?,
            failure_probability: settings.get(&FAILURE_PROBABILITY)?,
        };
        let longest = tasks.iter().map(|task| task.cycles).max().unwrap_or(0) as f64;
        let timeout_cycles = if conduct.crash_probability > 0.0 {
            let default = (2.0 * longest / machine.least_speed()) as Cycle + TIMEOUT_MARGIN_CYCLES;
            Some(settings.get_or(&TIMEOUT_CYCLES, default)?)
        } else {
            settings.optional(&TIMEOUT_CYCLES)?
        };
        let polls = settings.get(&WAITING)? == Waiting::Polling;
        let plan = Self {
            tasks,
            work_cycles,
            workers,
            workers_speed: (FIRST_WORKER..processes).map(|worker| machine.speed(worker)).sum(),
            context_workers: settings.get(&CONTEXT_WORKERS)?,
            conduct,
            poll_cycles: polls.then(|| settings.get(&POLL_CYCLES)).transpose()?,
            dispatch_cycles: settings.get(&DISPATCH_CYCLES)?,
            timeout_cycles,
        };
        Ok((plan, machine))
    }
}

fn read_tasks(settings: &mut Settings, seed: u64) -> Result<Vec<Task>> {
    let rows = read_list(settings, seed, COLUMNS, 1000, |cycles, row| {
        let flits = |column| {
            row.map_or(Ok(None), |row| row.optional_whole(column, MOST_MESSAGE_FLITS.into()))
        };
        Ok((cycles, [flits(1)?, flits(2)?].map(|flits| flits.map(|flits| flits as u32))))
    })?;
    let mut default = |key: &Key<u32>, index: usize| {
        let is_needed = rows.iter().any(|(_, flits)| flits[index].is_none());
        if is_needed { settings.get(key) } else { Ok(0) }
    };
    let (argument_flits, result_flits) = (default(&ARGUMENT_FLITS, 0)?, default(&RESULT_FLITS, 1)?);
    let task = |(id, (cycles, [argument, result])): (u32, (Cycle, [Option<u32>; 2]))| Task {
        id,
        cycles,
        argument_flits: argument.unwrap_or(argument_flits),
        result_flits: result.unwrap_or(result_flits),
    };
    Ok((0..).zip(rows).map(task).collect())
}
