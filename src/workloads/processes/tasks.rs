//! Tasks for load balancing and the farm: their lengths, and the proof that each was done once.

use indicatif::HumanCount;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::Machine;
use super::shared_keys::{SERVICE, SERVICE_CYCLES, Service, TASKS};
use crate::csv_file::{Columns, CsvFile};
use crate::memory;
use crate::random::{Seed, Stream};
use crate::settings::Settings;
use crate::units::Cycle;
use crate::workloads::{FILE, Outcome};
use crate::{Error, Result};

/// The most tasks that are all held in memory at once.
const MOST_LISTED_TASKS: u32 = 20_000_000;
/// A task in the list, in a queue and in the results.
const LISTED_TASK_BYTES: u64 = 40;
const MOST_TASK_CYCLES: Cycle = 1_000_000_000_000;
/// A run that might take longer is refused, so that cycles stay exact as floats.
const MOST_RUN_CYCLES: f64 = 9e15;
const LOGNORMAL_SIGMA: f64 = 1.5;

/// A distribution of the lengths of tasks.
#[derive(Debug, Clone, Copy)]
pub struct Lengths {
    service: Service,
    pub mean_cycles: f64,
}

impl Lengths {
    pub fn from_settings(settings: &mut Settings) -> Result<Self> {
        Ok(Self { service: settings.get(&SERVICE)?, mean_cycles: settings.get(&SERVICE_CYCLES)? })
    }

    pub fn draw(self, random: &mut Stream) -> Cycle {
        let factor = match self.service {
            Service::Exponential => random.sample(Exp1),
            Service::Constant => 1.0,
            Service::Uniform => random.random_range(0.0..2.0),
            Service::Lognormal => {
                let normal: f64 = random.sample(StandardNormal);
                (LOGNORMAL_SIGMA * (normal - LOGNORMAL_SIGMA / 2.0)).exp()
            }
        };
        ((factor * self.mean_cycles).round() as Cycle).max(1)
    }
}

/// The rows of `workload.file`, whose first column is `cycles`, or else drawn tasks. `make` gets
/// each task's length, and its row if it has one.
pub fn read_list<T>(
    settings: &mut Settings,
    seed: u64,
    columns: Columns,
    default_count: u32,
    mut make: impl FnMut(Cycle, Option<&CsvFile>) -> Result<T>,
) -> Result<Vec<T>> {
    let too_many = || {
        Error::new(
            format!("there are more than {MOST_LISTED_TASKS} tasks"),
            "give fewer, longer ones",
        )
    };
    if settings.origin(&FILE).is_none() {
        let count = settings.get_or(&TASKS, default_count.clamp(1, MOST_LISTED_TASKS))?;
        if count > MOST_LISTED_TASKS {
            return Err(too_many().about(TASKS));
        }
        memory::ensure(
            u64::from(count) * LISTED_TASK_BYTES,
            "the list of tasks",
            "give fewer, longer ones",
        )?;
        let (lengths, mut random) =
            (Lengths::from_settings(settings)?, Seed::new(seed, "tasks").stream());
        return (0..count).map(|_| make(lengths.draw(&mut random), None)).collect();
    }
    let path = settings.path(&FILE)?;
    let (mut file, mut tasks) = (CsvFile::open(&path, columns)?, Vec::new());
    while file.next_row()? {
        if tasks.len() == MOST_LISTED_TASKS as usize {
            return Err(too_many().at_line(&path, file.line()));
        }
        match file.whole(0, MOST_TASK_CYCLES)? {
            0 => return Err(file.error("the task takes 0 cycles", "give it at least 1")),
            cycles => tasks.push(make(cycles, Some(&file))?),
        }
    }
    if tasks.is_empty() {
        return Err(Error::new("the file has no task", "add a row for each").at(path.display()));
    }
    Ok(tasks)
}

/// Refuses work that the slowest node could not do in the time that a run may take.
pub fn check_duration(work_cycles: f64, machine: &Machine) -> Result<()> {
    if work_cycles / machine.least_speed() <= MOST_RUN_CYCLES {
        return Ok(());
    }
    Err(TASKS.error(
        format!("the tasks could take more than {MOST_RUN_CYCLES:e} cycles"),
        "give fewer or shorter tasks, or faster nodes",
    ))
}

/// Which tasks have been completed, in constant memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Ledger {
    pub count: u64,
    /// The sum of a hash of each id, which a lost task and a repeated one cannot both keep.
    checksum: u64,
}

impl Ledger {
    pub fn add(&mut self, task: u32) {
        self.merge(Self { count: 1, checksum: Seed::new(task.into(), "").below(u64::MAX) });
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.checksum = self.checksum.wrapping_add(other.checksum);
    }

    /// An outcome that fails unless each of the tasks 0 to `tasks` − 1 was added once.
    pub fn audit(self, tasks: u32) -> Outcome {
        let mut expected = Self::default();
        (0..tasks).for_each(|task| expected.add(task));
        let mut outcome = Outcome::default();
        outcome.figures.insert("verified".into(), (self == expected).into());
        outcome.figures.insert("tasks".into(), tasks.into());
        outcome.figures.insert("completed".into(), self.count.into());
        let mut line =
            format!("{} of {} completed", HumanCount(self.count), HumanCount(tasks.into()));
        if self == expected {
            line += ", each once";
        } else {
            outcome.failure = Some(format!("tasks were lost or counted twice: {line}"));
        }
        outcome.summary.push(("tasks".into(), line));
        outcome
    }
}

/// Adds a figure to both the JSON and the terminal's summary.
pub fn state(outcome: &mut Outcome, name: &str, value: impl Into<serde_json::Value>, unit: &str) {
    let value = value.into();
    let text = match (value.as_u64(), value.as_f64()) {
        (Some(whole), _) => HumanCount(whole).to_string(),
        (_, Some(number)) if number >= 1000.0 => HumanCount(number.round() as u64).to_string(),
        (_, Some(number)) => format!("{number:.3}"),
        _ => value.to_string(),
    };
    let unit = if value == 1 && unit == "cycles" { "cycle" } else { unit };
    outcome.summary.push((name.replace('_', " "), format!("{text} {unit}").trim_end().into()));
    outcome.figures.insert(name.into(), value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_task_does_not_hide_a_lost_one() {
        let passes = |tasks: &[u32]| {
            let mut ledger = Ledger::default();
            tasks.iter().for_each(|&task| ledger.add(task));
            ledger.audit(4).failure.is_none()
        };
        assert!(passes(&[2, 0, 3, 1]));
        assert!(!passes(&[0, 0, 3, 3]));
        assert!(!passes(&[0, 1, 2]));
    }
}
