//! Formulas for meshes and tori of any sizes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Axis, Wiring};
use crate::topology::ClosedForm;

/// Distances add up over the dimensions, whatever the number of nodes on a router.
pub fn closed_form(axes: &[Axis]) -> ClosedForm {
    let longest = |axis: &Axis| match axis.wiring {
        Wiring::Ring => axis.size / 2,
        Wiring::Open | Wiring::OneWayRing => axis.size - 1,
    };
    ClosedForm {
        diameter: Some(axes.iter().map(longest).sum()),
        mean_distance: Some(mean_distance(axes)),
        bisection_links: bisection(axes),
    }
}

/// The mean hops between two routers.
pub fn mean_distance(axes: &[Axis]) -> f64 {
    let mean = |axis: &Axis| match (axis.wiring, f64::from(axis.size)) {
        (Wiring::Open, size) => (size * size - 1.0) / (3.0 * size),
        (Wiring::Ring, size) => (size * size / 4.0).floor() / size,
        (Wiring::OneWayRing, size) => (size - 1.0) / 2.0,
    };
    axes.iter().map(mean).fold(0.0, |sum, hops| sum + hops)
}

/// The links of a row that a plane across it cuts.
fn cuts(axis: &Axis) -> u64 {
    if axis.wiring == Wiring::Open { 1 } else { 2 }
}

/// Cuts across the longest dimension. If its size is odd, the middle slice is cut in the same way.
///
/// That is the best cut of a mesh, and of a torus of rings. A torus with dimensions of size 2 is
/// neither, and is settled only where the load of uniform traffic proves that one plane is best.
fn bisection(axes: &[Axis]) -> Option<u64> {
    let mut axes: Vec<_> = axes.iter().filter(|axis| axis.size > 1).collect();
    axes.sort_by_key(|axis| Reverse(axis.size));
    let mut slice: u64 = axes.iter().map(|axis| u64::from(axis.size)).product();
    let longest = *axes.first()?;
    if longest.size % 2 == 1 && axes.iter().any(|axis| axis.wiring != longest.wiring) {
        return (longest.size == 3).then_some(slice / 2);
    }
    let mut links = 0;
    for axis in axes {
        slice /= u64::from(axis.size);
        links += cuts(axis) * slice;
        if axis.size % 2 == 0 {
            break;
        }
    }
    Some(links)
}

/// The routers stand on a square grid. Each dimension runs along the rows or along the columns,
/// stepping over all those laid there before it, and a ring is folded, which doubles its steps.
pub fn longest_wire(axes: &[Axis]) -> u64 {
    let mut axes: Vec<_> = axes.iter().filter(|axis| axis.size > 1).collect();
    // A side's longest wire is its last dimension's, so the one that spans most of it goes last.
    axes.sort_by_key(|axis| 2 * u64::from(axis.size) / cuts(axis));
    // Each layout is the routers along its two sides, and its longest wire.
    let mut layouts = BTreeSet::from([([1, 1], 0)]);
    for axis in axes {
        let grown = |([one, other], wire): ([u64; 2], u64)| {
            [(one, other), (other, one)].map(|(along, across)| {
                ([along * u64::from(axis.size), across], wire.max(along * cuts(axis)))
            })
        };
        layouts = layouts.into_iter().flat_map(grown).collect();
    }
    layouts.into_iter().map(|(_, wire)| wire).min().unwrap_or(0)
}
