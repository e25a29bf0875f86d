//! Recorded traffic, read as it is replayed so that its length takes no memory. A CSV trace is
//! read once beforehand, to learn what a Netrace file promises in its header.

mod csv_rows;
mod dependences;
mod netrace;
mod replay;
mod survey;

use std::path::PathBuf;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Context, FILE, Kind, Outcome, Traffic, Workload};
use crate::network::Offer;
use crate::settings::{List, Settings};
use crate::units::Cycle;
use crate::{Error, Result};
use csv_rows::CsvTrace;
use netrace::Netrace;
use replay::Replay;
use survey::Survey;

const LAST_CYCLE: Cycle = 1_000_000_000_000_000;

crate::keys! {
    /// Whether the packets of a trace that has dependences wait for them. If not, each is created
    /// in its recorded cycle.
    DEPENDENCES: bool = "workload.dependences", default "true";
    /// The region of a Netrace trace to replay, numbered from 0, or a list of consecutive ones.
    /// The whole trace unless given.
    REGION: List<u32> = "workload.region";
}

/// The entries of this folder.
pub const KINDS: &[Kind] = &[Kind {
    names: &["trace", "netrace"],
    summary: "The packets of `workload.file`: a Netrace trace, or CSV rows of \
        `cycle,source,destination,flits[,id,after,class]`.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(Trace::from_settings(settings, context)?)),
}];

/// One packet of a trace.
struct Row {
    /// The packet, with the earliest cycle in which it may be created.
    offer: Offer,
    /// The ids of the packets that must be delivered first.
    after: SmallVec<[u64; 2]>,
    /// Its place among packets that are created in the same cycle.
    rank: u64,
    /// Its line in a text file, or its number in a binary one.
    line: u64,
}

/// One pass through a trace.
trait Rows {
    fn next_row(&mut self) -> Result<Option<Row>>;

    /// What the file says about itself.
    fn description(&self) -> Outcome {
        Outcome::default()
    }
}

enum Format {
    Csv(CsvTrace),
    Netrace(Netrace),
}

struct Trace {
    path: PathBuf,
    format: Format,
    survey: Survey,
    obeys_dependences: bool,
}

impl Trace {
    fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        let path = settings.path(&FILE)?;
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            let cause = "this is a pipe or a folder, and a trace is read twice";
            return Err(Error::new(cause, "save the trace as a file").at(path.display()));
        }
        let (survey, format) = if netrace::is_netrace(&path) {
            let file = Netrace::from_settings(settings, &path, context.network)?;
            (file.survey(), Format::Netrace(file))
        } else {
            let file = CsvTrace { path: path.clone(), network: context.network.clone() };
            (Survey::of(&file)?, Format::Csv(file))
        };
        let obeys_dependences = survey.has_dependences && settings.get(&DEPENDENCES)?;
        Ok(Self { path, format, survey, obeys_dependences })
    }
}

impl Workload for Trace {
    fn start(&self, _seed: u64) -> Result<Box<dyn Traffic>> {
        Ok(match &self.format {
            Format::Csv(file) => Box::new(Replay::new(file.rows()?, self)),
            Format::Netrace(file) => Box::new(Replay::new(file.rows()?, self)),
        })
    }

    fn has_single_flits(&self) -> bool {
        self.survey.has_single_flits()
    }

    fn flits_per_cycle(&self, _nodes: u32) -> Option<f64> {
        let Survey { flits, busy_cycles, .. } = self.survey;
        (flits > 0 && !self.obeys_dependences).then(|| flits as f64 / busy_cycles as f64)
    }

    fn total_packets(&self) -> Option<u64> {
        Some(self.survey.packets)
    }
}
