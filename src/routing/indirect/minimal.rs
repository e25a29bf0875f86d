//! Minimal routing on high-radix networks.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::{dragonfly, misfit};
use crate::routing::{Algorithm, Choice, Choices, Head, Routing};
use crate::topology::Topology;
use crate::topology::indirect::{Crossbar, HyperX};
use crate::units::VcMask;

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["minimal", "min"],
    summary: "Dragonfly: at most a local, a global and a local hop. HyperX: one hop in each \
              dimension, in order. Also the crossbar.",
    keys: &[],
    build: |_, context| {
        let topology = Arc::clone(&context.topology);
        if let Some(shape) = topology.shape_as() {
            return dragonfly::minimal(context, shape);
        }
        let grid = topology.shape_as::<HyperX>().cloned();
        if grid.is_none() && topology.shape_as::<Crossbar>().is_none() {
            return Err(misfit(context, "`minimal`", "a dragonfly, a HyperX or a crossbar"));
        }
        let any_vc = VcMask::all(context.vcs);
        Ok(Arc::new(HopPerDimension { topology, grid, any_vc }))
    },
};

/// A link leads only to higher dimensions, so one VC is enough.
struct HopPerDimension {
    topology: Arc<Topology>,
    /// A crossbar has none.
    grid: Option<HyperX>,
    any_vc: VcMask,
}

impl Routing for HopPerDimension {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let exit = self.topology.exit(head.destination);
        let onward = |grid: &HyperX| grid.port_towards(head.router, exit.router, false);
        let onward = self.grid.as_ref().map_or(0, onward);
        let port = select_unpredictable(head.router == exit.router, exit.port, onward);
        choices.push(Choice::new(port, self.any_vc, 0));
    }
}
