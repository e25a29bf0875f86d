//! Dimension-order routing: correct dimension 0, then 1, and so on. On a hypercube it is e-cube.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::dateline::{self, Dateline, MEMORY_BITS, MEMORY_MASK, Stepper};
use super::grid::{Gap, Grid};
use crate::routing::{Algorithm, Choice, Choices, Head, RouteState, Routing};
use crate::topology::cube::{Axis, Wiring};
use crate::units::{NodeId, PortId, RouterId};

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["dimension-order", "e-cube", "ecube", "xy", "dor"],
    summary: "Meshes, tori and hypercubes: one dimension after another, the shorter way round a ring.",
    keys: dateline::KEYS,
    build: |settings, context| {
        let grid = Grid::new(context)?;
        let rule = Dateline::from_settings(settings, &grid.cube)?;
        context.need_vcs(rule.classes(), "the dateline that keeps a ring from deadlock")?;
        Ok(match grid.cube.has_rings() {
            true => Arc::new(DimensionOrder::<true>::new(grid, rule)),
            false => Arc::new(DimensionOrder::<false>::new(grid, rule)),
        })
    },
};

/// The state is the dateline's memory, and above it one bit for each tie still ahead: whether to
/// go the − way.
struct DimensionOrder<const HAS_RINGS: bool> {
    grid: Grid,
    /// By node, its router's packed coordinates and its port.
    exits: Vec<(u32, PortId)>,
    /// The dimension that owns each bit of packed coordinates, and all of that dimension's bits.
    axis_of_bit: [(Axis, u32); 33],
    stepper: Stepper,
}

/// The "dimension" of a head that has arrived.
const NO_AXIS: Axis = Axis {
    size: 1,
    wiring: Wiring::Open,
    stride: 0,
    plus_port: 0,
    minus_port: 0,
    shift: 0,
    mask: 0,
};

impl<const HAS_RINGS: bool> DimensionOrder<HAS_RINGS> {
    fn new(grid: Grid, rule: Dateline) -> Self {
        let axis_of_bit = std::array::from_fn(|bit| {
            let mut owners = grid.gaps_between(0, 1_u32.unbounded_shl(bit as u32));
            let wiring = grid.cube.axes().first().unwrap_or(&NO_AXIS).wiring;
            let axis = owners.next().map_or(Axis { wiring, ..NO_AXIS }, |gap| *gap.axis);
            (axis, axis.mask << axis.shift)
        });
        let exit = |node| (grid.place(node), grid.topology.exit(node).port);
        let exits = (0..grid.topology.nodes()).map(exit).collect();
        Self { exits, axis_of_bit, stepper: Stepper::new(rule, grid.any_vc), grid }
    }
}

impl<const HAS_RINGS: bool> Routing for DimensionOrder<HAS_RINGS> {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let (here, (there, exit_port)) =
            (self.grid.cube.packed(head.router), self.exits[head.destination as usize]);
        let (axis, bits) = &self.axis_of_bit[(here ^ there).trailing_zeros() as usize];
        let along_line = |minus| {
            let onward = select_unpredictable(minus, axis.minus_port, axis.plus_port);
            Choice::new(
                select_unpredictable(here == there, exit_port, onward),
                self.grid.any_vc,
                head.state,
            )
        };
        if !HAS_RINGS || axis.wiring == Wiring::Open {
            return choices.push(along_line(there & bits < here & bits));
        }
        let gap =
            Gap { dimension: 0, axis, from: axis.coordinate(here), to: axis.coordinate(there) };
        let (ties, is_tie) = (head.state >> MEMORY_BITS, gap.is_tie());
        let minus = gap.is_minus() | is_tie & (ties & 1 == 1);
        let hop = self.stepper.step(gap, minus, head.state & MEMORY_MASK);
        let state = hop.state | (ties >> u32::from(is_tie)) << MEMORY_BITS;
        // A head that has arrived goes through the same steps, since a branch would be mispredicted.
        let vcs = select_unpredictable(here == there, self.grid.any_vc, hop.vcs);
        choices.push(Choice { vcs, state, ..along_line(minus) });
    }

    #[inline]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        if HAS_RINGS { 1 << self.grid.ties(source, destination).count() } else { 1 }
    }

    fn reads_arrival(&self) -> bool {
        false
    }

    /// A turn joins two dimensions, and what a packet does in one depends on no other. So the
    /// sources that differ from the destination in at most two show every turn.
    fn telling_sources(&self, destination: NodeId) -> Option<Vec<NodeId>> {
        let (cube, home) = (&self.grid.cube, self.grid.topology.exit(destination).router);
        let moves = |router: RouterId, axis: &Axis| {
            let (at, stride) = (axis.coordinate(cube.packed(home)), axis.stride);
            (0..axis.size)
                .filter(move |&to| to != at)
                .map(move |to| router - at * stride + to * stride)
        };
        let mut routers = vec![home];
        for (dimension, axis) in cube.axes().iter().enumerate() {
            for router in moves(home, axis) {
                routers.push(router);
                routers.extend(
                    cube.axes()[..dimension].iter().flat_map(|earlier| moves(router, earlier)),
                );
            }
        }
        let seats = cube.nodes_per_router();
        Some(routers.into_iter().flat_map(|router| router * seats..(router + 1) * seats).collect())
    }

    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        index << MEMORY_BITS
    }
}
