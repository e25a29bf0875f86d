//! Dimension order where some dimension is a ring.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::places::Places;
use super::telling_sources;
use crate::routing::cube::dateline::{Dateline, MEMORY_BITS, MEMORY_MASK, Stepper};
use crate::routing::cube::grid::{Gap, Grid};
use crate::routing::{Choice, Choices, Head, RouteState, Routing};
use crate::topology::cube::{Axis, Wiring};
use crate::units::{NodeId, VcMask};

/// The hops round longer rings are worked out each time.
const MOST_LISTED_SIZE: u32 = 1024;
/// A hop depends on the state's lowest bits alone: the memory and the next tie.
const HOP_STATES: u32 = 2 << MEMORY_BITS;

/// The "dimension" of a head that has arrived. It goes through the same steps as any other, since a
/// branch would be mispredicted.
const NO_AXIS: Axis = Axis {
    size: 1,
    wiring: Wiring::Open,
    stride: 0,
    plus_port: 0,
    minus_port: 0,
    shift: 0,
    mask: 0,
};

pub(super) fn build(grid: Grid, rule: Dateline) -> Arc<dyn Routing> {
    let is_short = grid.cube.axes().iter().all(|axis| axis.size <= MOST_LISTED_SIZE);
    match is_short && rule != Dateline::Balanced {
        true => Arc::new(OnTorus::<true>::new(grid, rule)),
        false => Arc::new(OnTorus::<false>::new(grid, rule)),
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Hop {
    vcs: VcMask,
    is_minus: bool,
    memory: u8,
    is_tie: bool,
}

/// The hops round some rings. There are few kinds, so each takes a byte, and the list stays in the cache.
struct Hops {
    list: Vec<u8>,
    kinds: Box<[Hop; 256]>,
    kind_count: usize,
}

impl Hops {
    fn set(&mut self, index: usize, hop: Hop) {
        let known = self.kinds[..self.kind_count].iter().position(|&kind| kind == hop);
        let kind = known.unwrap_or(self.kind_count);
        (self.kinds[kind], self.kind_count) = (hop, self.kind_count.max(kind + 1));
        self.list[index] = kind as u8;
    }
}

impl Hop {
    #[inline(always)]
    fn across(gap: Gap<'_>, state: RouteState, stepper: &Stepper) -> Self {
        let is_tie = gap.is_tie();
        let is_minus = gap.is_minus() | is_tie & (state >> MEMORY_BITS & 1 == 1);
        let Choice { vcs, state, .. } = stepper.step(gap, is_minus, state & MEMORY_MASK);
        Self { vcs, is_minus, memory: state as u8, is_tie }
    }
}

/// A dimension, with its part of the list of hops.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Ring {
    axis: Axis,
    /// The row for no distance.
    middle_row: u32,
    /// The coordinates that are not at an end of the wrap link.
    inner_size: u32,
}

impl Ring {
    /// Adds a dimension's hops to the list.
    fn listed(axis: Axis, stepper: &Stepper, hops: &mut Hops) -> Self {
        let (size, row_hops) = (axis.size, 2 * HOP_STATES);
        let middle_row = hops.list.len() as u32 / row_hops + size;
        let ring = Self { axis, middle_row, inner_size: size.saturating_sub(2) };
        hops.list.resize(((middle_row + size) * row_hops) as usize, 0);
        // Every distance occurs from the ends of the wrap link, and from their neighbours.
        for from in [0, 1, ring.inner_size, size - 1].into_iter().filter(|&from| from < size) {
            for gap in (0..size).map(|to| Gap { dimension: 0, axis: &axis, from, to }) {
                for state in 0..HOP_STATES.into() {
                    hops.set(ring.index(gap, state), Hop::across(gap, state, stepper));
                }
            }
        }
        ring
    }

    /// Under any rule but `balanced`, it matters only how far a head has to go and whether it is at
    /// an end of the wrap link. So the list grows as the size, and not as its square.
    #[inline(always)]
    fn index(&self, Gap { from, to, .. }: Gap<'_>, state: RouteState) -> usize {
        let is_inner = from.wrapping_sub(1) < self.inner_size;
        let situation = 2 * (self.middle_row + to - from) + u32::from(is_inner);
        (situation * HOP_STATES + state as u32 % HOP_STATES) as usize
    }
}

/// The state is the dateline's memory, and above it one bit for each tie still ahead: whether to
/// go the − way.
struct OnTorus<const IS_LISTED: bool> {
    grid: Grid,
    places: Places,
    /// The dimension that owns each bit of packed coordinates.
    ring_of_bit: [Ring; 33],
    stepper: Stepper,
    hops: Hops,
}

impl<const IS_LISTED: bool> OnTorus<IS_LISTED> {
    fn new(grid: Grid, rule: Dateline) -> Self {
        let stepper = Stepper::new(rule, grid.any_vc);
        let mut hops =
            Hops { list: Vec::new(), kinds: Box::new([Hop::default(); _]), kind_count: 0 };
        let mut ring_of = |axis| match IS_LISTED {
            true => Ring::listed(axis, &stepper, &mut hops),
            false => Ring { axis, middle_row: 0, inner_size: 0 },
        };
        let mut ring_of_bit = [ring_of(NO_AXIS); 33];
        for &axis in grid.cube.axes() {
            ring_of_bit[axis.shift as usize..][..axis.mask.count_ones() as usize]
                .fill(ring_of(axis));
        }
        let places = Places::new(&grid, |router| grid.cube.packed(router));
        Self { grid, places, ring_of_bit, stepper, hops }
    }
}

impl<const IS_LISTED: bool> Routing for OnTorus<IS_LISTED> {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let here = self.places.of_router(head.router);
        let (there, exit_port) = self.places.of_node(head.destination);
        let ring = &self.ring_of_bit[(here ^ there).trailing_zeros() as usize];
        let gap = Gap::along(&ring.axis, here, there);
        let hop = match IS_LISTED {
            true => self.hops.kinds[usize::from(self.hops.list[ring.index(gap, head.state)])],
            false => Hop::across(gap, head.state, &self.stepper),
        };
        let ties = select_unpredictable(hop.is_tie, head.state >> 1, head.state) & !MEMORY_MASK;
        let onward = select_unpredictable(hop.is_minus, ring.axis.minus_port, ring.axis.plus_port);
        let port = select_unpredictable(here == there, exit_port, onward);
        choices.push(Choice::new(port, hop.vcs, ties | RouteState::from(hop.memory)));
    }

    #[inline(always)]
    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        let [(here, _), (there, _)] = [source, destination].map(|node| self.places.of_node(node));
        let ties = |axis| u32::from(Gap::along(axis, here, there).is_tie());
        1 << self.grid.cube.axes().iter().map(ties).sum::<u32>()
    }

    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        index << MEMORY_BITS
    }

    fn reads_arrival(&self) -> bool {
        false
    }

    fn telling_sources(&self, destination: NodeId) -> Option<Vec<NodeId>> {
        Some(telling_sources(&self.grid, destination))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routing::Context;
    use crate::settings::Settings;
    use crate::topology::Topology;

    #[test]
    fn listed_hops_are_the_computed_ones() {
        for shape in ["size=3x2x4", "size=1x7", "size=10", "size=5x2 topology.one_way=true"] {
            let arguments = format!("topology.kind=torus topology.{shape}");
            let topology =
                Topology::from_settings(&mut Settings::from_arguments(&arguments).unwrap());
            let context = Context { topology: Arc::new(topology.unwrap()), vcs: 3 };
            let (grid, nodes) = (Grid::new(&context).unwrap(), context.topology.nodes());
            for rule in [Dateline::Crossing, Dateline::AtEntry, Dateline::None] {
                let listed = OnTorus::<true>::new(grid.clone(), rule);
                let computed = OnTorus::<false>::new(grid.clone(), rule);
                for (pair, state) in (0..nodes * nodes).flat_map(|it| (0..16).map(move |s| (it, s)))
                {
                    let head =
                        Head { router: pair / nodes, arrival: 0, destination: pair % nodes, state };
                    let mut choices = Choices::new();
                    listed.route(head, &mut choices);
                    computed.route(head, &mut choices);
                    assert_eq!(choices[0], choices[1], "{shape} {rule:?} {head:?}");
                }
            }
        }
    }
}
