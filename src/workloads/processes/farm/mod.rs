//! A task farm: a manager finds its workers through a name service, gives each one task, and hands
//! the next to whichever finishes.

mod manager;
mod names;
mod note;
mod plan;
mod polling;
mod worker;

use std::sync::Arc;

use super::tasks::state;
use super::{Algorithm, Io, MOST_MESSAGE_FLITS, MOST_PROCESSES, Process, ProcessId, Tally};
use crate::Result;
use crate::random::Seed;
use crate::settings::Settings;
use crate::units::Cycle;
use crate::wording::counted;
use crate::workloads::{Context, Kind, Outcome, Workload};
use manager::Manager;
use names::NameService;
use note::{Note, Timer};
use plan::{Plan, Waiting};
use worker::Worker;

const MANAGER: ProcessId = 0;
const NAME_SERVICE: ProcessId = 1;
const FIRST_WORKER: ProcessId = 2;

crate::keys! {
    /// The workers of a `task-farm`. Unless given, every node but the manager's and the name
    /// service's.
    WORKERS: u32 = "workload.workers", range 1..=MOST_PROCESSES - FIRST_WORKER;
    /// The workers in each of the nested contexts of a farm's name service.
    CONTEXT_WORKERS: u32 = "workload.context_workers", default "16", range 1..=MOST_MESSAGE_FLITS;
    /// How a farm's manager learns of results: `events`, or `polling` its pending requests in turn.
    WAITING: Waiting = "workload.manager", default "events";
    /// Cycles that a polling manager takes to check one request, at speed 1.
    POLL_CYCLES: Cycle = "workload.poll_cycles", default "10", range 1..=1e6;
    /// Cycles that a farm's manager takes to dispatch one task, at speed 1.
    DISPATCH_CYCLES: Cycle = "workload.dispatch_cycles", default "20", range 0..=1e6;
    /// The flits of a farm task's arguments, where no file gives them.
    ARGUMENT_FLITS: u32 = "workload.argument_flits", default "4", range 0..=MOST_MESSAGE_FLITS;
    /// The flits of a farm task's result, or of an intermediate one, where no file gives them.
    RESULT_FLITS: u32 = "workload.result_flits", default "4", range 0..=MOST_MESSAGE_FLITS;
    /// The intermediate results that a farm's worker sends during each task.
    INTERMEDIATE_RESULTS: u32 = "workload.intermediate_results", default "0", range 0..=10_000;
    /// Whether a farm's worker calls back to the manager before each task, and waits for the reply.
    CALLBACK: bool = "workload.callback", default "false";
    /// The chance that a farm's worker crashes during a task, and is silent from then on.
    CRASH_PROBABILITY: f64 = "workload.crash_probability", default "0", range 0..=1;
    /// The chance that an attempt at a farm's task ends in an error, and must be repeated.
    FAILURE_PROBABILITY: f64 = "workload.failure_probability", default "0", range 0..=0.99;
    /// Cycles after which a farm's manager dispatches an unanswered task again. Unless given, it
    /// waits for ever if no worker can crash, and otherwise for twice the longest task.
    TIMEOUT_CYCLES: Cycle = "workload.timeout_cycles", range 1..=1e17;
}

pub const KIND: Kind = Kind {
    names: &["task-farm", "farm"],
    summary: "A manager hands tasks to whichever worker is free, and survives their failures.",
    keys: KEYS,
    build,
};

fn build(settings: &mut Settings, context: Context<'_>) -> Result<Arc<dyn Workload>> {
    let (plan, machine) = Plan::from_settings(settings, context)?;
    Ok(machine.running(Farm(Arc::new(plan))))
}

enum Role {
    Manager(Box<Manager>),
    NameService(NameService),
    Worker(Worker),
}

impl Process for Role {
    type Message = Note;
    type Timer = Timer;

    fn start(&mut self, io: &mut Io<'_, Self>) {
        if let Self::Manager(manager) = self {
            manager.start(io);
        }
    }

    fn timer(&mut self, timer: Timer, io: &mut Io<'_, Self>) {
        match self {
            Self::Manager(manager) => manager.timer(timer, io),
            Self::Worker(worker) => worker.on_computed(io),
            Self::NameService(_) => {}
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, io: &mut Io<'_, Self>) {
        match (self, note) {
            (Self::Manager(manager), note) => manager.receive(from, note, io),
            (Self::NameService(names), Note::List(context)) => io.send(from, names.list(context)),
            (Self::Worker(worker), Note::Task(task)) => worker.on_task(task, io),
            (Self::Worker(worker), Note::CallbackReply) => worker.compute(io),
            _ => unreachable!("each message goes to one role"),
        }
    }
}

struct Farm(Arc<Plan>);

impl Algorithm for Farm {
    type Process = Role;

    fn processes(&self, _: Seed) -> Vec<Role> {
        let plan = &self.0;
        let manager = Role::Manager(Box::new(Manager::new(Arc::clone(plan))));
        let names = NameService { workers: plan.workers, context_workers: plan.context_workers };
        let workers = (0..plan.workers).map(|_| Role::Worker(Worker::new(plan.conduct)));
        [manager, Role::NameService(names)].into_iter().chain(workers).collect()
    }

    fn tasks(&self) -> Option<u64> {
        Some(self.0.tasks.len() as u64)
    }

    fn outcome(&self, roles: &[Role], tally: &Tally) -> Outcome {
        let Role::Manager(manager) = &roles[MANAGER as usize] else {
            unreachable!("it comes first")
        };
        let (plan, counts) = (&self.0, &manager.counts);
        let count_workers = |test: fn(&Worker) -> bool| {
            roles.iter().filter(|role| matches!(role, Role::Worker(worker) if test(worker))).count()
        };
        let (crashed, blocked) =
            (count_workers(Worker::has_crashed), count_workers(Worker::is_blocked));
        let mut outcome = manager.ledger.audit(plan.tasks.len() as u32);
        let left = (plan.tasks.len() as u64).saturating_sub(manager.ledger.count);
        outcome.figures.insert("hung".into(), (left > 0 && blocked > 0).into());
        if left == 0 {
            let (makespan, speedup) = (tally.cycles, plan.work_cycles / tally.cycles as f64);
            state(&mut outcome, "makespan", makespan, "cycles");
            state(&mut outcome, "speedup", speedup, "");
            state(&mut outcome, "efficiency", speedup / plan.workers_speed, "");
            state(
                &mut outcome,
                "manager_busy_fraction",
                counts.busy_cycles as f64 / makespan as f64,
                "",
            );
        } else if blocked > 0 {
            outcome.failure = Some(format!(
                "the farm hangs with {left} left: {blocked} workers wait on callbacks that a \
                 polling manager never serves; {WAITING}=events serves them",
                left = counted(left, "task")
            ));
        } else if crashed == plan.workers as usize {
            outcome.failure = Some(format!(
                "all {crashed} workers crashed, with {left} left",
                left = counted(left, "task")
            ));
        }
        state(&mut outcome, "workers", plan.workers, "");
        state(&mut outcome, "discovery_cycles", counts.discovery_cycles, "");
        for (name, count) in [
            ("dispatches", counts.dispatches),
            ("polls", counts.polls),
            ("intermediate_results_read", counts.intermediate_results),
            ("crashed_workers", crashed as u64),
            ("errors", counts.errors),
            ("timeouts", counts.timeouts),
            ("duplicate_results", counts.duplicates),
        ] {
            match count {
                0 => _ = outcome.figures.insert(name.into(), count.into()),
                _ => state(&mut outcome, name, count, ""),
            }
        }
        outcome
    }
}
