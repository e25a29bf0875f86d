//! What `run --report` measures, and the page that it makes of it.

use std::path::Path;

use super::{File, Saved};
use crate::Result;
use crate::report::naming::RUN;
use crate::settings::{Origin, Settings};
use crate::study::Scenario;
use crate::study::observe::{FIRST_FRAME, MEASURE};
use crate::topology::Topology;

/// The most routers, and nodes, of a network whose frames are recorded without being asked for.
const MOST_STEPPED: u32 = 64;

/// Unless `run.measure` is given, asks for all that a page can show.
pub fn measure_for_page(settings: &mut Settings) {
    if settings.origin(&MEASURE).is_none() {
        let is_small = |it: Topology| it.routers().max(it.nodes()) <= MOST_STEPPED;
        let wants_frames = settings.origin(&FIRST_FRAME).is_some()
            || Topology::from_settings(&mut settings.clone()).is_ok_and(is_small);
        let measures = if wants_frames { vec!["all", "frames"] } else { vec!["all"] };
        settings.set(MEASURE.info.name, measures.into(), Origin::Argument("--report".into()));
    }
}

/// The page of a run and its drawings, given its JSON document.
pub fn run_files(scenario: &Scenario, document: &str) -> Result<Vec<File>> {
    super::files(Saved::parse(Path::new(RUN), document)?, &[scenario])
}
