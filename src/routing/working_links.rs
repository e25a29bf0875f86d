//! Keeps an algorithm that knows nothing of faults off the links that have failed.

use std::sync::{Arc, OnceLock};

use super::graph::disconnection;
use super::mechanism::diagram::{self, Flaw};
use super::{ALGORITHM, Choices, Context, Head, RouteState, Routing, Selector};
use crate::topology::Target;
use crate::units::{NodeId, VcMask};
use crate::{Error, Result};

/// The choices of a routing for the intact network, less those that lead nowhere.
pub struct WorkingLinks {
    intact: Arc<dyn Routing>,
    context: Context,
    defect: OnceLock<Option<Error>>,
}

impl WorkingLinks {
    /// Builds a routing for the network as it was, and fits it to the network as it is.
    pub fn around(
        context: &Context,
        build: impl FnOnce(&Context) -> Result<Arc<dyn Routing>>,
    ) -> Result<Self> {
        let topology = Arc::new(context.topology.without_faults());
        let intact = build(&Context { topology, vcs: context.vcs })?;
        Ok(Self { intact, context: context.clone(), defect: OnceLock::new() })
    }

    fn find_defect(&self) -> Option<Error> {
        let remedy = "leave it out: the default routes round faults";
        let topology = &self.context.topology;
        disconnection(topology).or_else(|| match diagram::find_flaw(self, &self.context) {
            Ok(flaw) => flaw.map(|flaw: Flaw| {
                let cause = format!("the algorithm ignores faults, so {}", flaw.describe(topology));
                ALGORITHM.error(cause, remedy)
            }),
            Err(cause) => Some(ALGORITHM.error(
                format!("the algorithm ignores faults, and its routes cannot be checked: {cause}"),
                remedy,
            )),
        })
    }
}

impl Routing for WorkingLinks {
    fn route(&self, head: Head, choices: &mut Choices) {
        let topology = &self.context.topology;
        self.intact.route(head, choices);
        choices.retain(|choice| {
            topology.target(topology.output(head.router, choice.port)) != Target::Unused
        });
    }

    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        self.intact.starts(source, destination)
    }

    fn start(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        self.intact.start(source, destination, index)
    }

    fn entry_vcs(&self, destination: NodeId) -> Option<VcMask> {
        self.intact.entry_vcs(destination)
    }

    fn selector(&self) -> Option<Selector> {
        self.intact.selector()
    }

    fn defect(&self) -> Option<Error> {
        self.defect.get_or_init(|| self.find_defect()).clone()
    }
}
