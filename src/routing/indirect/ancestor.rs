//! Routing in trees: up to a nearest common ancestor, then down by the only way. No packet turns
//! from down to up, so one VC is enough.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::shape_for;
use crate::Result;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, RouteState, Routing, Selector};
use crate::topology::indirect::{Digits, FatTree, Field};
use crate::units::{Divisor, NodeId, PortId, RouterId, VcMask};

pub(super) const DETERMINISTIC: Algorithm = Algorithm {
    names: &["nearest-common-ancestor", "nca", "d-mod-k"],
    summary: "Trees and fat trees: up by the ports that the destination's digits name, then down.",
    keys: &[],
    build: |_, context| Ancestor::<false>::build(context, Climb::ByDestination),
};

pub(super) const RANDOM: Algorithm = Algorithm {
    names: &["nca-random"],
    summary: "Trees and fat trees: up to a random nearest common ancestor, then down.",
    keys: &[],
    build: |_, context| Ancestor::<false>::build(context, Climb::Random),
};

pub(super) const ADAPTIVE: Algorithm = Algorithm {
    names: &["nca-adaptive"],
    summary: "Trees and fat trees: up by whichever ports the selector picks, then down.",
    keys: &[],
    build: |_, context| Ancestor::<true>::build(context, Climb::Adaptive),
};

/// What picks the port on the way up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Climb {
    ByDestination,
    /// The state holds a digit for each level still to leave.
    Random,
    Adaptive,
}

/// What the routers of one level know. Routes are worked out from numbers, since tables by router and
/// by node would miss the cache.
struct Fork {
    first_router: RouterId,
    replicas: Divisor,
    /// The nodes that one port leads down to.
    branch_nodes: Divisor,
    down_ports: PortId,
    /// 1 at the top.
    up_ports: Divisor,
    /// Its digit of a root's number.
    up: Field,
}

struct Ancestor<const IS_ADAPTIVE: bool> {
    climb: Climb,
    /// By level.
    forks: Vec<Fork>,
    /// By router.
    levels: Vec<u8>,
    /// Digit l of a root's number is the up-link that leads to it from level l.
    roots: Digits,
    any_vc: VcMask,
}

impl<const IS_ADAPTIVE: bool> Ancestor<IS_ADAPTIVE> {
    fn build(context: &Context, climb: Climb) -> Result<Arc<dyn Routing>> {
        let tree: FatTree =
            shape_for(context, "nearest-common-ancestor routing", "a tree or a fat tree")?;
        let up_links: Vec<_> = tree.levels().iter().map(|it| it.up_ports.max(1).into()).collect();
        let (roots, mut branch_nodes, mut forks) = (Digits::new(&up_links), 1, Vec::new());
        for (number, level) in tree.levels().iter().enumerate() {
            forks.push(Fork {
                first_router: level.first_router,
                replicas: Divisor::new(level.replicas),
                branch_nodes: Divisor::new(branch_nodes),
                down_ports: level.down_ports,
                up_ports: Divisor::new(up_links[number]),
                up: roots.field(number),
            });
            branch_nodes *= u32::from(level.down_ports);
        }
        let levels = (0..context.topology.routers()).map(|it| tree.level_of(it) as u8).collect();
        Ok(Arc::new(Self { climb, forks, levels, roots, any_vc: VcMask::all(context.vcs) }))
    }
}

impl<const IS_ADAPTIVE: bool> Routing for Ancestor<IS_ADAPTIVE> {
    #[inline(always)]
    fn route(&self, Head { router, destination, state, .. }: Head, choices: &mut Choices) {
        let fork = &self.forks[usize::from(self.levels[router as usize])];
        let first_branch =
            fork.replicas.quotient(router - fork.first_router) * u32::from(fork.down_ports);
        let down = fork.branch_nodes.quotient(destination).wrapping_sub(first_branch);
        let is_below = down < fork.down_ports.into();
        if IS_ADAPTIVE && !is_below {
            let ports = fork.down_ports..fork.down_ports + fork.up_ports.value as PortId;
            return choices.extend(ports.map(|port| Choice::new(port, self.any_vc, 0)));
        }
        let up = match self.climb {
            Climb::ByDestination => fork.up_ports.remainder(fork.replicas.quotient(destination)),
            _ => fork.up.of(state as u32),
        };
        let port = select_unpredictable(is_below, down, u32::from(fork.down_ports) + up);
        choices.push(Choice::new(port as PortId, self.any_vc, state & !u64::from(fork.up.bits)));
    }

    #[inline]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let ancestors = |Fork { branch_nodes: branch, replicas, .. }: &Fork| {
            let are_apart = branch.quotient(source) != branch.quotient(destination);
            select_unpredictable(are_apart, replicas.value, 1)
        };
        match self.climb {
            Climb::Random => self.forks.iter().map(ancestors).fold(1, u32::max).into(),
            _ => 1,
        }
    }

    #[inline]
    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        self.roots.packed(index as u32).into()
    }

    fn selector(&self) -> Option<Selector> {
        (IS_ADAPTIVE && self.roots.count() > 1).then_some(Selector::MostCredits)
    }
}
