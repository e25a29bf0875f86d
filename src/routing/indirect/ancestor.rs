//! Routing in trees: up to a nearest common ancestor, then down by the only way. No packet turns
//! from down to up, so one VC is enough.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::shape_for;
use crate::Result;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, RouteState, Routing, Selector};
use crate::topology::indirect::{Digits, FatTree, Field};
use crate::units::{NodeId, PortId, VcMask};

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

/// A node's address has its leaf's digits, and below them its port. So each level down reads the
/// next digit.
fn address(leaf: u32, port: PortId) -> u64 {
    u64::from(leaf) << PortId::BITS | u64::from(port)
}

/// What a router knows.
#[derive(Clone, Copy)]
struct Fork {
    /// The address of the first node below it.
    first_address: u64,
    /// Where its digit begins in an address.
    down_shift: u32,
    down_ports: PortId,
    up_ports: PortId,
    /// Its digit of a root's number.
    up: Field,
}

#[derive(Clone, Copy)]
struct Destination {
    address: u64,
    /// The digits of its root, or 0 unless the destination picks the ports.
    root: u32,
}

struct Ancestor<const IS_ADAPTIVE: bool> {
    /// By router.
    forks: Vec<Fork>,
    destinations: Vec<Destination>,
    /// Digit l of a root's number is the up-link that leads to it from level l.
    roots: Digits,
    /// By the highest bit in which two addresses differ, the ancestors to draw from.
    ancestors_by_bit: [u32; 64],
    any_vc: VcMask,
}

impl<const IS_ADAPTIVE: bool> Ancestor<IS_ADAPTIVE> {
    fn build(context: &Context, climb: Climb) -> Result<Arc<dyn Routing>> {
        let tree: FatTree =
            shape_for(context, "nearest-common-ancestor routing", "a tree or a fat tree")?;
        let (topology, levels) = (&context.topology, tree.levels());
        let up_links: Vec<_> = levels.iter().map(|level| level.up_ports.max(1).into()).collect();
        let roots = Digits::new(&up_links);
        let down_shift = |level: usize| match level {
            0 => 0,
            _ => PortId::BITS + tree.leaves().field(level - 1).shift,
        };
        let fork = |router| {
            let level = tree.level_of(router);
            Fork {
                first_address: address(tree.first_leaf(router), 0),
                down_shift: down_shift(level),
                down_ports: levels[level].down_ports,
                up_ports: levels[level].up_ports,
                up: roots.field(level),
            }
        };
        let destination = |node| {
            let exit = topology.exit(node);
            let root = if climb == Climb::ByDestination { node % roots.count() } else { 0 };
            let address = address(tree.first_leaf(exit.router), exit.port);
            Destination { address, root: roots.packed(root) }
        };
        let mut ancestors_by_bit = [1; 64];
        for (number, level) in levels.iter().enumerate().filter(|_| climb == Climb::Random) {
            ancestors_by_bit[down_shift(number) as usize..].fill(level.replicas);
        }
        Ok(Arc::new(Self {
            forks: (0..topology.routers()).map(fork).collect(),
            destinations: (0..topology.nodes()).map(destination).collect(),
            roots,
            ancestors_by_bit,
            any_vc: VcMask::all(context.vcs),
        }))
    }
}

impl<const IS_ADAPTIVE: bool> Routing for Ancestor<IS_ADAPTIVE> {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let fork = &self.forks[head.router as usize];
        let Destination { address, root } = self.destinations[head.destination as usize];
        // The higher digits cancel only if the destination is below this router.
        let down = (address ^ fork.first_address) >> fork.down_shift;
        let is_below = down < fork.down_ports.into();
        if IS_ADAPTIVE && !is_below {
            let ports = fork.down_ports..fork.down_ports + fork.up_ports;
            return choices.extend(ports.map(|port| Choice::new(port, self.any_vc, 0)));
        }
        let drawn = head.state as u32;
        let up = fork.down_ports + fork.up.of(root | drawn) as PortId;
        let port = select_unpredictable(is_below, down as PortId, up);
        choices.push(Choice::new(port, self.any_vc, (drawn & !fork.up.bits).into()));
    }

    #[inline]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let [here, there] =
            [source, destination].map(|node| self.destinations[node as usize].address);
        self.ancestors_by_bit[(here ^ there | 1).ilog2() as usize].into()
    }

    #[inline]
    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        self.roots.packed(index as u32).into()
    }

    fn selector(&self) -> Option<Selector> {
        (IS_ADAPTIVE && self.roots.count() > 1).then_some(Selector::MostCredits)
    }
}
