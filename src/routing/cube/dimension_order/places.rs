//! Where each node of a cube is, from tables that stay in the cache however large the cube.

use crate::routing::cube::grid::Grid;
use crate::units::{Divisor, NodeId, PortId, RouterId};

/// A cube of up to this many nodes has one table.
const MOST_LISTED_NODES: u32 = 1 << 10;

/// A place is a sum over a router's coordinates. So the first dimensions and the rest can each have
/// a table, of about the square root of the size.
pub(super) struct Places {
    /// The place and the port of each node whose later coordinates are all 0.
    first: Vec<(u32, PortId)>,
    /// What the later coordinates add.
    later: Vec<u32>,
    first_count: Divisor,
    nodes_per_router: u32,
}

impl Places {
    pub fn new(grid: &Grid, place: impl Fn(RouterId) -> u32) -> Self {
        Self::split_at(MOST_LISTED_NODES, grid, place)
    }

    fn split_at(most_nodes: u32, grid: &Grid, place: impl Fn(RouterId) -> u32) -> Self {
        let (routers, nodes_per_router) = (grid.topology.routers(), grid.cube.nodes_per_router());
        let strides = grid.cube.axes().iter().map(|axis| axis.stride).chain([routers]);
        let stride = strides.filter(|it| it * nodes_per_router <= most_nodes).max().unwrap_or(1);
        let exits = (0..stride * nodes_per_router).map(|node| grid.topology.exit(node));
        Self {
            first: exits.map(|exit| (place(exit.router), exit.port)).collect(),
            later: (0..routers).step_by(stride as usize).map(&place).collect(),
            first_count: Divisor::new(stride * nodes_per_router),
            nodes_per_router,
        }
    }

    /// The place of a node's router, and its port there.
    #[inline(always)]
    pub fn of_node(&self, node: NodeId) -> (u32, PortId) {
        if self.later.len() == 1 {
            return self.first[node as usize];
        }
        let (place, port) = self.first[self.first_count.remainder(node) as usize];
        (place + self.later[self.first_count.quotient(node) as usize], port)
    }

    #[inline(always)]
    pub fn of_router(&self, router: RouterId) -> u32 {
        self.of_node(router * self.nodes_per_router).0
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::routing::Context;
    use crate::settings::Settings;
    use crate::topology::Topology;

    #[test]
    fn two_tables_give_every_node_its_place_and_port() {
        for shape in ["size=3x1x5x2", "size=7", "size=4x3 topology.nodes_per_router=3"] {
            let mut settings = Settings::from_arguments(&format!("topology.{shape}")).unwrap();
            let topology = Arc::new(Topology::from_settings(&mut settings).unwrap());
            let grid = Grid::new(&Context { topology: Arc::clone(&topology), vcs: 1 }).unwrap();
            for most_nodes in [1, 4, 15, 100] {
                let places = Places::split_at(most_nodes, &grid, |it| grid.cube.packed(it));
                for node in 0..topology.nodes() {
                    let (exit, place) = (topology.exit(node), grid.place(node));
                    assert_eq!(places.of_node(node), (place, exit.port), "{shape}: {node}");
                    assert_eq!(places.of_router(exit.router), place);
                }
            }
        }
    }
}
