//! The numbering of nodes that patterns go by.

use super::Pattern;
use crate::Result;
use crate::settings::Settings;
use crate::topology::cube::Size;
use crate::topology::{MOST_ROUTERS, Topology};
use crate::wording::counted;

crate::keys! {
    /// The grid of nodes on which `tornado` and `neighbour` move, in place of the network's own.
    GRID: Size = "workload.pattern_grid", range 1..=MOST_ROUTERS;
    /// Makes patterns number the nodes row by row across a chip on which each router's nodes form
    /// a square tile of this width, and not router by router.
    TILE_SIDE: u32 = "workload.tile_side", range 1..=32;
    /// With `workload.tile_side`, the tiles in each row of the chip.
    TILES_PER_ROW: u32 = "workload.tiles_per_row", range 1..=MOST_ROUTERS;
}

/// Nodes in square tiles on a chip.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    side: u32,
    per_row: u32,
}

impl Tiles {
    pub fn from_settings(settings: &mut Settings, topology: &Topology) -> Result<Option<Self>> {
        let Some(side) = settings.optional(&TILE_SIDE)? else { return Ok(None) };
        let (per_row, nodes) = (settings.get(&TILES_PER_ROW)?, topology.nodes());
        if !u64::from(nodes).is_multiple_of(u64::from(side * side) * u64::from(per_row)) {
            let cause = format!(
                "{nodes} nodes do not fill rows of {per_row} of {side}×{side}",
                per_row = counted(per_row, "tile")
            );
            return Err(TILES_PER_ROW.error(cause, "give the number of routers in a row"));
        }
        Ok(Some(Self { side, per_row }))
    }

    /// Moves a pattern from places on the chip to the nodes that are there.
    pub fn place(self, pattern: Pattern, topology: &Topology) -> Result<Pattern> {
        let Self { side, per_row } = self;
        if pattern.is_uniform() {
            return Ok(pattern);
        } else if pattern.live_nodes().len() < topology.nodes() as usize {
            let cause = "a pattern on tiles cannot leave out failed nodes";
            return Err(TILE_SIDE.error(cause, "use uniform traffic, or fail only links"));
        }
        Ok(pattern.renumbered(|place| {
            let (x, y) = (place % (per_row * side), place / (per_row * side));
            (y / side * per_row + x / side) * side * side + y % side * side + x % side
        }))
    }
}

/// The sizes of the grid that settings put the nodes on, if they do.
pub(super) fn grid(settings: &mut Settings, topology: &Topology) -> Result<Option<Vec<u32>>> {
    let nodes = topology.nodes();
    let Some(Size(sizes)) = settings.optional(&GRID)? else {
        let width = Tiles::from_settings(settings, topology)?.map(|it| it.side * it.per_row);
        return Ok(width.map(|width| vec![width, nodes / width]));
    };
    if sizes.iter().try_fold(1_u32, |count, &size| count.checked_mul(size)) != Some(nodes) {
        let cause =
            format!("the pattern's grid {sizes:?} does not have the network's {nodes} nodes");
        return Err(GRID.error(cause, "change the grid, or use another pattern"));
    }
    Ok(Some(sizes))
}
