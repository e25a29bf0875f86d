//! Routing as a pure function, which the simulator and the deadlock checker both call.

pub(crate) mod book;
pub(crate) mod cube;
mod function;
pub(crate) mod graph;
pub(crate) mod indirect;
#[doc(hidden)]
pub mod mechanism;
#[doc(hidden)]
pub mod selector;
mod vc_sets;
mod working_links;

use std::sync::Arc;

pub(crate) use function::checked_output;
pub use function::{Choice, Choices, Head, RouteState, Routing, Selector};

use crate::Result;
use crate::settings::{Entry, KeyInfo, Settings, keys_of};
use crate::topology::Topology;
use working_links::WorkingLinks;

crate::keys! {
    /// The routing algorithm. The default follows the topology, and is deadlock-free.
    pub(crate) ALGORITHM: String = "routing.algorithm";
}

/// What a routing is built for.
#[derive(Debug, Clone)]
pub struct Context {
    /// The network.
    pub topology: Arc<Topology>,
    /// The VCs that one message class may use on a link. Escape VCs should be the lowest.
    pub vcs: u32,
}

impl Context {
    /// Refuses to go on with fewer VCs than the `needed` classes that `purpose` calls for.
    pub fn need_vcs(&self, needed: u32, purpose: &str) -> Result<()> {
        if self.vcs >= needed {
            return Ok(());
        }
        let cause = format!("{purpose} needs {needed} VCs and has {}", self.vcs);
        let remedy = format!("set router.vcs so that each message class has at least {needed}");
        Err(crate::Error::new(cause, remedy).about("router.vcs"))
    }
}

/// A routing algorithm.
pub type Algorithm = Entry<fn(&mut Settings, &Context) -> Result<Arc<dyn Routing>>>;

/// Every algorithm.
pub fn algorithms() -> impl Iterator<Item = &'static Algorithm> {
    let folders = [cube::ALGORITHMS, indirect::ALGORITHMS, graph::ALGORITHMS];
    folders.into_iter().flatten().chain([&mechanism::file::ALGORITHM])
}

/// Every setting under `[routing]`.
pub(crate) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    let shared = [KEYS, mechanism::KEYS, selector::KEYS, vc_sets::KEYS];
    shared.into_iter().flatten().chain(keys_of(algorithms()))
}

/// Builds the routing that the settings under `[routing]` describe.
pub(crate) fn from_settings(
    settings: &mut Settings,
    context: &Context,
) -> Result<Arc<dyn Routing>> {
    let is_intact = context.topology.faults().is_empty();
    let own = context.topology.shape().default_routing();
    let default = if is_intact || plans_tables(own) { own } else { graph::LAYERED.name() };
    let algorithm = settings.pick(&ALGORITHM, default, algorithms())?;
    let is_planned = plans_tables(algorithm.name());
    // A file of routes names the link's own VCs.
    let is_file = algorithm.name() == mechanism::file::ALGORITHM.name();
    let mut build = |context: &Context| match is_file {
        true => (algorithm.build)(settings, context),
        false => vc_sets::around(settings, context, algorithm.build),
    };
    let routing = match is_intact || is_planned {
        true => build(context)?,
        false => Arc::new(WorkingLinks::around(context, build)?),
    };
    mechanism::from_settings(settings, context, routing, is_planned)
}

/// Whether an algorithm fills tables from the links that work, and so avoids faults by itself.
fn plans_tables(name: &str) -> bool {
    let others = [&indirect::TWO_LEVEL, &mechanism::file::ALGORITHM];
    graph::ALGORITHMS.iter().chain(others).any(|known| known.name() == name)
}
