//! What the commands share.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) use crate::cores::threads_or_all;
pub use crate::report::write_file;
use crate::settings::Settings;
use crate::study::Scenario;
use crate::{Error, Result, config, cores};

/// The exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Saturation is a result too.
    Done = 0,
    /// A deadlock, an unreachable node or a wrong answer.
    Failed = 1,
    BadInput = 2,
    /// A check that proved nothing.
    Undecided = 3,
}

#[derive(clap::Args)]
pub struct ConfigArgs {
    /// A configuration file or a preset's name, then settings that override it
    #[arg(value_name = "CONFIG | KEY=VALUE")]
    pub words: Vec<String>,
}

impl ConfigArgs {
    pub fn settings(&self) -> Result<Settings> {
        config::from_command_line(&self.words)
    }

    pub fn scenario(&self) -> Result<Scenario> {
        validate(&self.settings()?)
    }
}

/// Validates settings, with their notes.
pub fn validate(settings: &Settings) -> Result<Scenario> {
    Scenario::new(settings).inspect(tell_notes)
}

/// Tells the user of any settings that a file gave in vain.
pub fn tell_notes(scenario: &Scenario) {
    scenario.notes.iter().for_each(|text| note(format_args!("note: {text}")));
}

/// As [`threads_or_all`], once the parallel loops that build networks have been bound to as many.
pub fn limit_threads(threads: Option<NonZeroUsize>) -> usize {
    let most = threads_or_all(threads);
    // Such loops gain nothing from more threads than cores, which is what they take unless told.
    if most < cores::count()
        && let Err(cause) = rayon::ThreadPoolBuilder::new().num_threads(most).build_global()
    {
        note(format_args!("note: cannot limit the threads: {cause}"));
    }
    most
}

/// Writes a result to standard output. A reader that has seen enough is not an error.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("standard output"), error))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn note(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// A progress bar on standard error, if that is a terminal. It clears itself when dropped.
pub fn progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed} {bar:30} {percent}% {msg}")
        .expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}
