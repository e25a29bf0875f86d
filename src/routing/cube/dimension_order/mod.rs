//! Dimension-order routing: correct dimension 0, then 1, and so on. On a hypercube it is e-cube.

mod mesh;
mod places;
mod torus;

use std::sync::Arc;

use super::dateline::{self, Dateline};
use super::grid::Grid;
use crate::routing::Algorithm;
use crate::topology::cube::Axis;
use crate::units::{NodeId, RouterId};

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["dimension-order", "e-cube", "ecube", "xy", "dor"],
    summary: "Meshes, tori and hypercubes: one dimension after another, the shorter way round a ring.",
    keys: dateline::KEYS,
    build: |settings, context| {
        let grid = Grid::new(context)?;
        let rule = Dateline::from_settings(settings, &grid.cube)?;
        context.need_vcs(rule.classes(), "the dateline that keeps a ring from deadlock")?;
        Ok(match grid.cube.has_rings() {
            true => torus::build(grid, rule),
            false => Arc::new(mesh::OnMesh::new(grid)),
        })
    },
};

/// A turn joins two dimensions, and what a packet does in one depends on no other. So the
/// sources that differ from the destination in at most two show every turn.
fn telling_sources(grid: &Grid, destination: NodeId) -> Vec<NodeId> {
    let (cube, home) = (&grid.cube, grid.topology.exit(destination).router);
    let moves = |router: RouterId, axis: &Axis| {
        let (at, stride) = (axis.coordinate(cube.packed(home)), axis.stride);
        (0..axis.size).filter(move |&to| to != at).map(move |to| router - at * stride + to * stride)
    };
    let mut routers = vec![home];
    for (dimension, axis) in cube.axes().iter().enumerate() {
        for router in moves(home, axis) {
            routers.push(router);
            routers
                .extend(cube.axes()[..dimension].iter().flat_map(|earlier| moves(router, earlier)));
        }
    }
    let seats = cube.nodes_per_router();
    routers.into_iter().flat_map(|router| router * seats..(router + 1) * seats).collect()
}
