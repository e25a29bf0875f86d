//! The four studies.

use std::num::NonZeroUsize;

use super::report::{Checked, Format, Report};
use super::settings::vet_routing;
use crate::cores::threads_or_all;
use crate::deadlock::{self, Verdict};
use crate::report::check::Document;
use crate::report::topology::Survey;
use crate::report::{self, json};
use crate::settings::Settings;
use crate::study::run::RunResult;
use crate::study::sweep::{Plan, SweepResult};
use crate::study::{self, Scenario};
use crate::{Cancel, Error, Result};

/// Simulates one network under one workload. Saturation and deadlock are verdicts, not errors.
pub fn run(settings: &Settings) -> Result<Report<RunResult>> {
    Runner::default().run(settings)
}

/// Finds latency and throughput against load: a curve for each combination of `vary`, whose items
/// are written `KEY=A,B,..`. Without `loads` it finds saturation, and chooses the points itself.
pub fn sweep(
    settings: &Settings,
    vary: &[&str],
    loads: Option<&[f64]>,
) -> Result<Report<SweepResult>> {
    Runner::default().sweep(settings, vary, loads)
}

/// Proves that no traffic can deadlock a network, or shows how some can.
pub fn check(settings: &Settings) -> Result<Report<Checked>> {
    Runner::default().check(settings)
}

/// Finds a network's distances, bisection, cost and ideal throughput.
pub fn topology(settings: &Settings) -> Result<Report<Survey>> {
    let survey = Survey::new(settings)?;
    let notes = survey.notes.clone();
    Ok(Report::new(survey, notes, |survey, format| match format {
        Format::Json => survey.to_json(),
        Format::Text => survey.to_text(),
    }))
}

/// Makes the long studies with a limit on their threads, or a way to stop them.
#[derive(Debug, Clone, Default)]
pub struct Runner {
    /// The most threads to use: by default, one for each core. No result depends on it.
    pub threads: Option<NonZeroUsize>,
    /// Another thread can stop the studies through a clone of this.
    pub cancel: Cancel,
}

impl Runner {
    /// As [`run`].
    pub fn run(&self, settings: &Settings) -> Result<Report<RunResult>> {
        self.study(settings, || {
            let mut scenario = Scenario::to_run(settings)?;
            let mut notes = scenario.notes.clone();
            self.prepare(&mut scenario, settings, &mut notes)?;
            scenario.run.threads = threads_or_all(self.threads);
            let result = study::run::run(&scenario)?;
            Ok(Report::new(result, notes, move |result, format| match format {
                Format::Json => report::run::to_json(&scenario, result),
                Format::Text => report::run::to_text(&scenario, result),
            }))
        })
    }

    /// As [`sweep`].
    pub fn sweep(
        &self,
        settings: &Settings,
        vary: &[&str],
        loads: Option<&[f64]>,
    ) -> Result<Report<SweepResult>> {
        self.study(settings, || {
            let vary: Vec<_> = vary.iter().map(ToString::to_string).collect();
            let mut plan = Plan::new(settings, &vary, loads)?;
            for variant in &mut plan.variants {
                self.prepare(&mut variant.scenario, settings, &mut plan.notes)?;
            }
            let (name, notes) = (report::sweep::fingerprint(&plan)?, plan.notes.clone());
            let threads = threads_or_all(self.threads);
            let result = study::sweep::sweep(&plan, threads, &mut |_| {})?;
            Ok(Report::new(result, notes, move |result, format| match format {
                Format::Json => report::sweep::to_json(&plan, result, &name, None),
                Format::Text => report::sweep::to_text(&plan, result),
            }))
        })
    }

    /// As [`check`].
    pub fn check(&self, settings: &Settings) -> Result<Report<Checked>> {
        self.study(settings, || {
            let scenario = match Scenario::new(settings) {
                Err(error) if error.is_unreachable() => return Ok(in_pieces(error)),
                built => built?,
            };
            let threads = threads_or_all(self.threads).min(threads_or_all(None));
            let (spec, has_replies) = (&scenario.network, scenario.workload.has_replies());
            let check = deadlock::check_unless(&self.cancel, spec, has_replies, threads)?;
            let notes = scenario.notes.clone();
            let checked = Checked { verdict: check.verdict(), evidence: Some(check.clone()) };
            Ok(Report::new(checked, notes, move |_, format| match format {
                Format::Json => json::document(&Document::new(&check, None), &scenario.resolved),
                Format::Text => report::check::text(&scenario.network, &check),
            }))
        })
    }

    fn study<T>(&self, settings: &Settings, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.cancel.check().and_then(|()| work()).map_err(|error| settings.locate(error))
    }

    fn prepare(
        &self,
        scenario: &mut Scenario,
        settings: &Settings,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        scenario.cancel = self.cancel.clone();
        let note = vet_routing(&scenario.network, settings, &scenario.resolved, &self.cancel)?;
        notes.extend(note.filter(|note| !notes.contains(note)));
        Ok(())
    }
}

/// A network in pieces is refused while it is built. That is a verdict too.
fn in_pieces(error: Error) -> Report<Checked> {
    let checked = Checked { verdict: Verdict::Unreachable, evidence: None };
    Report::new(checked, Vec::new(), move |checked, format| match format {
        Format::Json => json::document(&Document::of_disconnected(&error), &toml::Table::new()),
        Format::Text => format!("verdict  {}\n{error}\n", checked.verdict),
    })
}
