//! Dimension order where no dimension is a ring.

use std::hint::select_unpredictable;

use super::places::Places;
use super::telling_sources;
use crate::routing::cube::grid::Grid;
use crate::routing::{Choice, Choices, Head, Routing};
use crate::topology::cube::Axis;
use crate::units::{NodeId, PortId};

/// A place has a router's coordinates as bit fields, with dimension 0 highest and bit 0 unused. The
/// highest bit in which two places differ then names the dimension, and their order the direction.
pub(super) struct OnMesh {
    grid: Grid,
    places: Places,
    /// The + and − ports of the dimension that owns each bit of a place.
    ports_of_bit: [[PortId; 2]; 32],
}

impl OnMesh {
    pub fn new(grid: Grid) -> Self {
        let cube = &grid.cube;
        let axes = || cube.axes().iter().filter(|axis| axis.size > 1);
        let shift = |axis: &Axis| u32::BITS - axis.shift - axis.mask.count_ones();
        let place = |router| {
            axes().map(|axis| axis.coordinate(cube.packed(router)) << shift(axis)).sum::<u32>()
        };
        let places = Places::new(&grid, place);
        let ports_of_bit = std::array::from_fn(|bit| {
            let owner = axes().find(|axis| shift(axis) <= bit as u32);
            owner.map_or([0; 2], |axis| [axis.plus_port, axis.minus_port])
        });
        Self { grid, places, ports_of_bit }
    }
}

impl Routing for OnMesh {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let here = self.places.of_router(head.router);
        let (there, exit_port) = self.places.of_node(head.destination);
        let bit = (here ^ there | 1).ilog2();
        let onward = self.ports_of_bit[bit as usize][usize::from(there < here)];
        let port = select_unpredictable(here == there, exit_port, onward);
        choices.push(Choice::new(port, self.grid.any_vc, 0));
    }

    fn reads_arrival(&self) -> bool {
        false
    }

    fn telling_sources(&self, destination: NodeId) -> Option<Vec<NodeId>> {
        Some(telling_sources(&self.grid, destination))
    }
}
