//! What the routings on a cube share: where a head is, and which ways bring it closer.

use std::sync::Arc;

use crate::Result;
use crate::routing::{ALGORITHM, Choice, Context, Head};
use crate::topology::Topology;
use crate::topology::cube::{Axis, Cube, Wiring};
use crate::units::{NodeId, PortId, VcMask};

/// A cube, with its nodes' places.
#[derive(Debug, Clone)]
pub(super) struct Grid {
    pub topology: Arc<Topology>,
    pub cube: Cube,
    pub any_vc: VcMask,
}

/// What is left of a route in one dimension.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap<'a> {
    pub dimension: u32,
    pub axis: &'a Axis,
    pub from: u32,
    pub to: u32,
}

impl Grid {
    pub fn new(context: &Context) -> Result<Self> {
        let cube = context.topology.shape_as::<Cube>();
        let cube = cube.ok_or_else(|| misfit(context, "a mesh, torus, ring or hypercube"))?;
        let topology = Arc::clone(&context.topology);
        Ok(Self { topology, cube: cube.clone(), any_vc: VcMask::all(context.vcs) })
    }

    /// As `new`, for a routing that a ring would deadlock.
    pub fn of_mesh(context: &Context) -> Result<Self> {
        let grid = Self::new(context).ok().filter(|grid| !grid.cube.has_rings());
        grid.ok_or_else(|| misfit(context, "a mesh or hypercube"))
    }

    /// As `new`, for a routing that knows only east, west, north and south.
    pub fn of_plane(context: &Context) -> Result<Self> {
        let grid = Self::of_mesh(context).ok().filter(|grid| grid.cube.axes().len() == 2);
        grid.ok_or_else(|| misfit(context, "a mesh of two dimensions"))
    }

    /// The packed coordinates of a node's router.
    #[inline]
    pub fn place(&self, node: NodeId) -> u32 {
        self.cube.packed(self.topology.exit(node).router)
    }

    /// The dimensions in which two places differ, in order.
    #[inline]
    pub fn gaps_between(
        &self,
        here: u32,
        there: u32,
    ) -> impl DoubleEndedIterator<Item = Gap<'_>> + Clone {
        let gap = move |(dimension, axis): (usize, _)| {
            let gap = Gap { dimension: dimension as u32, ..Gap::along(axis, here, there) };
            (gap.from != gap.to).then_some(gap)
        };
        self.cube.axes().iter().enumerate().filter_map(gap)
    }

    /// The dimensions in which a head has yet to move, in order.
    #[inline]
    pub fn gaps(&self, head: Head) -> impl DoubleEndedIterator<Item = Gap<'_>> + Clone {
        self.gaps_between(self.cube.packed(head.router), self.place(head.destination))
    }

    /// The dimensions in which both ways from one node to another are equally short.
    #[inline]
    pub fn ties(&self, source: NodeId, destination: NodeId) -> impl Iterator<Item = Gap<'_>> {
        self.gaps_between(self.place(source), self.place(destination)).filter(Gap::is_tie)
    }

    /// The way out, for a head at its destination's router.
    #[inline]
    pub fn leave(&self, head: Head) -> Option<Choice> {
        let exit = self.topology.exit(head.destination);
        (exit.router == head.router).then(|| Choice::new(exit.port, self.any_vc, 0))
    }

    /// The hops of a shortest route.
    #[inline]
    pub fn hops_left(&self, head: Head) -> u16 {
        let hops: u32 = self.gaps(head).map(|gap| gap.axis.distance(gap.from, gap.to)).sum();
        hops.try_into().unwrap_or(u16::MAX)
    }
}

fn misfit(context: &Context, needed: &str) -> crate::Error {
    let shape = context.topology.shape();
    ALGORITHM.error(
        format!("this algorithm needs {needed}, and does not fit this {}", shape.describe()),
        format!("leave the setting out to get `{}`", shape.default_routing()),
    )
}

impl<'a> Gap<'a> {
    /// The gap between two places, which may be none, along an axis whose number does not matter.
    #[inline]
    pub fn along(axis: &'a Axis, here: u32, there: u32) -> Self {
        Self { dimension: 0, axis, from: axis.coordinate(here), to: axis.coordinate(there) }
    }

    /// Whether both ways round a ring are equally short.
    #[inline]
    pub fn is_tie(&self) -> bool {
        (self.axis.wiring == Wiring::Ring) & (2 * self.from.abs_diff(self.to) == self.axis.size)
    }

    /// Whether the − direction is the shorter. On a tie it is not.
    #[inline]
    pub fn is_minus(&self) -> bool {
        match self.axis.wiring {
            Wiring::Open => self.to < self.from,
            Wiring::Ring => 2 * self.axis.hops_forward(self.from, self.to) > self.axis.size,
            Wiring::OneWayRing => false,
        }
    }

    /// The values of "minus" that bring a packet closer.
    #[inline]
    pub fn ways(&self) -> impl Iterator<Item = bool> + use<> {
        std::iter::once(self.is_minus()).chain(self.is_tie().then_some(true))
    }

    #[inline]
    pub fn port(&self, minus: bool) -> PortId {
        std::hint::select_unpredictable(minus, self.axis.minus_port, self.axis.plus_port)
    }
}
