//! The smallest piece of a sweep, and its answer. Folders store both, so their serde form is fixed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use super::{Plan, Point, RunError, Variant, zero_load};
use crate::deadlock::QuickProof;
use crate::study::{Scenario, channel_load, footprint, run};
use crate::{Error, Result};

/// Some work on one curve with one seed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The number of its variant.
    pub curve: usize,
    pub seed: u64,
    pub work: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    ZeroLoad,
    Ideal,
    Proof,
    /// Whether a load saturates.
    Probe(f64),
    /// A point, with its load.
    Run(Option<f64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    ZeroLoad(Option<f64>),
    Ideal(Option<f64>),
    Proof(Option<QuickProof>),
    Probe {
        point: Point,
        /// Whether a cap ended it too soon to tell.
        is_unsure: bool,
    },
    Run(Point),
    Error(RunError),
}

/// Keeps answers from one process to the next.
pub(crate) trait Store: Sync {
    fn load(&self, job: &Job) -> Result<Option<Answer>>;

    fn save(&self, job: &Job, answer: &Answer) -> Result<()>;
}

/// Keeps nothing.
impl Store for () {
    fn load(&self, _: &Job) -> Result<Option<Answer>> {
        Ok(None)
    }

    fn save(&self, _: &Job, _: &Answer) -> Result<()> {
        Ok(())
    }
}

impl Work {
    pub fn name(self) -> &'static str {
        match self {
            Self::ZeroLoad => "zero_load",
            Self::Ideal => "ideal",
            Self::Proof => "proof",
            Self::Probe(_) => "probe",
            Self::Run(_) => "run",
        }
    }

    pub fn load(self) -> Option<f64> {
        match self {
            Self::Probe(load) | Self::Run(Some(load)) => Some(load),
            _ => None,
        }
    }

    fn run(self, mut scenario: Scenario) -> Result<Answer> {
        if let Some(load) = self.load() {
            let refusal = || Error::new("this seed's traffic cannot have this load", "lower it");
            scenario.workload = scenario.workload.with_load(load).ok_or_else(refusal)?;
        }
        let scenario = &scenario;
        Ok(match self {
            Self::ZeroLoad => {
                let idle = scenario.workload.with_load(0.0);
                idle.map_or(Ok(()), |idle| footprint::ensure_room(&scenario.network, &*idle))?;
                Answer::ZeroLoad(zero_load::latency(scenario))
            }
            Self::Ideal => {
                Answer::Ideal(channel_load::ideal_of(scenario).ok().map(|it| it.throughput))
            }
            Self::Proof => Answer::Proof(run::deadlock_check(scenario)),
            Self::Probe(load) => {
                let (result, is_unsure) = run::probe(scenario)?;
                Answer::Probe { point: Point::new(Some(load), result), is_unsure }
            }
            Self::Run(load) => Answer::Run(Point::new(load, run::run(scenario)?)),
        })
    }
}

impl Job {
    /// The [part](Plan::parts_per_variant) that it belongs to. A curve's own figures go with its lowest load.
    pub(super) fn part(self, plan: &Plan) -> usize {
        let seed = plan.seeds.iter().position(|&seed| seed == self.seed).unwrap_or(0);
        let offset = match (&plan.loads, self.work) {
            (None, _) if plan.has_loads() => 0,
            (None, _) => seed,
            (Some(loads), Work::Run(Some(load))) => {
                seed * loads.len() + loads.partition_point(|&other| other < load)
            }
            (Some(loads), _) => seed * loads.len(),
        };
        self.curve * plan.parts_per_variant() + offset
    }

    /// An error or a panic is an answer too.
    pub(super) fn run(self, variant: &Variant, threads: usize) -> Answer {
        let mut scenario = variant.seeded(self.seed);
        scenario.run.threads = threads;
        let attempt = catch_unwind(AssertUnwindSafe(|| self.work.run(scenario)));
        let (message, is_bad_input) = match attempt {
            Ok(Ok(answer)) => return answer,
            Ok(Err(error)) => (error.to_string(), !error.is_unreachable()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                (format!("the simulator panicked: {text}"), false)
            }
        };
        let (work, load) = (self.work.name().to_owned(), self.work.load());
        Answer::Error(RunError { work, load, seed: self.seed, message, is_bad_input })
    }
}

impl Answer {
    /// Whether it is an error, a deadlock or a wrong answer.
    pub(super) fn has_failed(&self) -> bool {
        match self {
            Self::Probe { point, .. } | Self::Run(point) => point.result.has_failed(),
            Self::Error(_) => true,
            _ => false,
        }
    }
}
