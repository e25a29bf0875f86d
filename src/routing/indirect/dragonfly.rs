//! Local, global, local: the minimal route of a dragonfly, and each half of its detours.
//!
//! Local links take a higher VC class after each global hop, and so do global links. The order of
//! local 0, global 0, local 1, global 1, local 2 leaves no cycle.

use std::hint::select_unpredictable;
use std::sync::Arc;

use crate::Result;
use crate::routing::{Choice, Choices, Context, Head, RouteState, Routing};
use crate::topology::Topology;
use crate::topology::indirect::{Dragonfly, Stretch};
use crate::units::{NodeId, VcMask};

/// The minimal routing.
pub(super) fn minimal(context: &Context, shape: &Dragonfly) -> Result<Arc<dyn Routing>> {
    context.need_vcs(2, "minimal routing on a dragonfly")?;
    let [leaving, arriving] = [0, 1].map(|class| VcMask::share(class, 2, context.vcs));
    Ok(LocalGlobalLocal::build(context, shape, [leaving, VcMask::all(context.vcs), arriving]))
}

/// The routings to an intermediate group and on from it.
pub(super) fn halves(
    context: &Context,
    shape: &Dragonfly,
    algorithm: &str,
) -> Result<[Arc<dyn Routing>; 2]> {
    context.need_vcs(3, &format!("{algorithm} on a dragonfly"))?;
    let local = |class| VcMask::share(class, 3, context.vcs);
    Ok([0, 1].map(|half| {
        let global = VcMask::share(half, 2, context.vcs);
        LocalGlobalLocal::build(context, shape, [local(half), global, local(half + 1)])
    }))
}

/// The state is the link of the trunk to take, until the global hop.
struct LocalGlobalLocal {
    topology: Arc<Topology>,
    shape: Dragonfly,
    /// By [`Stretch`].
    vcs: [VcMask; 4],
}

impl LocalGlobalLocal {
    fn build(context: &Context, shape: &Dragonfly, vcs: [VcMask; 3]) -> Arc<dyn Routing> {
        let [leaving, global, arriving] = vcs;
        let vcs = [leaving, global, arriving, VcMask::all(context.vcs)];
        Arc::new(Self { topology: Arc::clone(&context.topology), shape: shape.clone(), vcs })
    }
}

impl Routing for LocalGlobalLocal {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let exit = self.topology.exit(head.destination);
        let (port, stretch) = self.shape.step(head.router, exit, head.state as u32);
        let state = select_unpredictable(stretch == Stretch::Leaving, head.state, 0);
        choices.push(Choice::new(port, self.vcs[stretch as usize], state));
    }

    #[inline]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let group = |node| self.shape.group_of(self.topology.exit(node).router);
        match self.shape.trunk_links() {
            links if links > 1 && group(source) != group(destination) => links.into(),
            _ => 1,
        }
    }

    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        index
    }
}
