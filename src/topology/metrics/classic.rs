//! The textbook comparison of the regular topologies, at any size.

use crate::topology::MOST_ROUTERS;
use crate::topology::cube::formulas::{closed_form, longest_wire};
use crate::topology::cube::{Axis, Wiring, lay_out};
use crate::{Error, Result};

/// One topology of the comparison. Every figure is exact.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct ClassicRow {
    /// Its name.
    pub topology: &'static str,
    /// Routers along each dimension.
    pub size: Vec<u32>,
    /// As many as were asked for, or the next number that suits the topology.
    pub nodes: u32,
    /// Two-way links.
    pub links: u64,
    /// The most links at one router.
    pub degree: u32,
    /// In hops.
    pub diameter: u32,
    /// In hops, over all ordered pairs, a node with itself included.
    pub mean_distance: f64,
    /// Two-way links between the halves.
    pub bisection_links: u64,
    /// In router pitches, laid out in the plane.
    pub longest_wire: u64,
}

/// The array, ring, 2D mesh, 2D torus, 3D torus and hypercube with at least `nodes` nodes.
pub fn classic_table(nodes: u32) -> Result<Vec<ClassicRow>> {
    if !(2..=MOST_ROUTERS).contains(&nodes) {
        let remedy = format!("give a number from 2 to {MOST_ROUTERS}");
        return Err(Error::new(format!("there is no table for {nodes} nodes"), remedy));
    }
    let near_cube = |dimensions| {
        let sizes = (nodes..).find_map(|nodes| even_sides(nodes, dimensions, nodes));
        sizes.expect("a power of two has even sides")
    };
    let hypercube = vec![2; nodes.next_power_of_two().ilog2() as usize];
    Ok(vec![
        row("linear array", vec![nodes], Wiring::Open),
        row("ring", vec![nodes], Wiring::Ring),
        row("2D mesh", near_cube(2), Wiring::Open),
        row("2D torus", near_cube(2), Wiring::Ring),
        row("k-ary 3-cube", near_cube(3), Wiring::Ring),
        row("hypercube", hypercube, Wiring::Open),
    ])
}

/// Falling sides of at most `most` whose product is `nodes`, the first as short as can be and at
/// most twice the last.
fn even_sides(nodes: u32, dimensions: u32, most: u32) -> Option<Vec<u32>> {
    if dimensions == 1 {
        return (nodes <= most).then(|| vec![nodes]);
    }
    let root = f64::from(nodes).powf(f64::from(dimensions).recip()) as u32;
    (root.max(1)..=most.min(2 * root + 2)).filter(|&side| nodes.is_multiple_of(side)).find_map(
        |side| {
            let rest = even_sides(nodes / side, dimensions - 1, side)?;
            (side <= 2 * rest.last()?).then(|| [vec![side], rest].concat())
        },
    )
}

fn row(topology: &'static str, size: Vec<u32>, wiring: Wiring) -> ClassicRow {
    let (axes, nodes) = (lay_out(&size, wiring), size.iter().product::<u32>());
    let links = |axis: &Axis| match axis.wiring {
        Wiring::Open => u64::from(nodes - nodes / axis.size),
        _ => u64::from(nodes),
    };
    let formulas = closed_form(&axes);
    ClassicRow {
        topology,
        nodes,
        links: axes.iter().map(links).sum(),
        degree: size.iter().map(|size| (size - 1).min(2)).sum(),
        diameter: formulas.diameter.expect("every cube has a diameter"),
        mean_distance: formulas.mean_distance.expect("every cube has a mean distance"),
        bisection_links: formulas.bisection_links.expect("sides within a factor of 2 are settled"),
        longest_wire: longest_wire(&axes),
        size,
    }
}
