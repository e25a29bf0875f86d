//! Figures of a topology: its size, distances, bisection and cost.

mod adjacency;
mod bisection;
mod classic;
mod damage;
mod distances;
mod refine;

use rayon::prelude::*;

pub(crate) use adjacency::Adjacency;
#[doc(hidden)]
pub use classic::{ClassicRow, classic_table};
pub use damage::Damage;

use super::cube::Cube;
use super::cube::formulas::longest_wire;
use super::{ClosedForm, Port, Target, Topology};
use crate::units::RouterId;

/// How far a figure can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Accuracy {
    /// From a formula or a complete search.
    Exact,
    /// The true value is no larger.
    UpperBound,
    /// The true value is no smaller.
    LowerBound,
    /// From a sample.
    Estimate,
}

/// A value, and how far it can be trusted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Figure<T> {
    /// The value.
    pub value: T,
    /// How it relates to the true value.
    pub accuracy: Accuracy,
}

impl<T> Figure<T> {
    fn exact(value: T) -> Self {
        Self { value, accuracy: Accuracy::Exact }
    }
}

/// The figures of a network. Failed links do not count in any of them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Metrics {
    /// Links between routers. A two-way link counts once.
    pub links: u64,
    /// The most links that lead from one router to others.
    pub degree: u32,
    /// The most channels into and out of one router, its nodes' included: its data pins for each
    /// bit of channel width.
    pub pins: u32,
    /// Inputs times outputs, summed over the routers.
    pub crosspoints: u64,
    /// The most router-to-router hops between two nodes that a path joins.
    pub diameter: Figure<u32>,
    /// Their mean over all such ordered pairs, a node with itself included.
    pub mean_distance: Figure<f64>,
    /// The fewest links between two halves of the nodes, unless they are all on one router.
    pub bisection_links: Option<Figure<u64>>,
    /// For a cube, the longest wire of a layout in the plane, in router pitches.
    pub longest_wire: Option<u64>,
    /// The nodes that have failed or cannot be reached.
    pub damage: Damage,
}

impl Metrics {
    /// The figures, by formula where the family has one and nothing has failed.
    pub fn of(topology: &Topology) -> Self {
        let is_intact = topology.faults().is_empty();
        let formulas = is_intact.then(|| topology.shape().closed_form());
        Self::with(topology, formulas.unwrap_or_default())
    }

    /// The figures from the wiring alone, against which a family's formulas can be held.
    #[doc(hidden)]
    pub fn by_search(topology: &Topology) -> Self {
        Self::with(topology, ClosedForm::default())
    }

    fn with(topology: &Topology, formulas: ClosedForm) -> Self {
        let distances = || match formulas.diameter.zip(formulas.mean_distance) {
            Some((most, mean)) => (Figure::exact(most), Figure::exact(mean), Damage::default()),
            None => {
                let graph = Adjacency::onward(topology);
                let found = distances::search(topology, &graph);
                let damage = Damage::of(topology, &graph, found.unreachable_pairs);
                let diameter = formulas.diameter.map_or(found.diameter, Figure::exact);
                (diameter, formulas.mean_distance.map_or(found.mean, Figure::exact), damage)
            }
        };
        let bisection =
            || formulas.bisection_links.map(Figure::exact).or_else(|| bisection::search(topology));
        let ((diameter, mean_distance, damage), bisection_links) =
            rayon::join(distances, bisection);
        let routers = || (0..topology.routers()).into_par_iter();
        let (pins, crosspoints) = switch_costs(topology);
        Self {
            links: routers().map(|router| links_from(topology, router).count() as u64).sum(),
            degree: routers().map(|at| topology.neighbours(at).count() as u32).max().unwrap_or(0),
            pins,
            crosspoints,
            diameter,
            mean_distance,
            bisection_links,
            longest_wire: topology.shape_as::<Cube>().map(|cube| longest_wire(cube.axes())),
            damage,
        }
    }
}

/// A link between two routers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    /// The output port that it leaves.
    pub from: Port,
    /// The input port that it enters.
    pub to: Port,
    /// Whether it also runs back.
    pub is_two_way: bool,
}

/// Every working link between routers; a two-way link once.
#[doc(hidden)]
pub fn links(topology: &Topology) -> impl Iterator<Item = Link> {
    (0..topology.routers()).flat_map(|router| links_from(topology, router))
}

fn links_from(topology: &Topology, router: RouterId) -> impl Iterator<Item = Link> {
    (0..).zip(topology.outputs(router)).filter_map(move |(port, link)| {
        let Target::Router { router: next, port: arrival } = topology.target(link) else {
            return None;
        };
        let back = topology.outputs(next).nth(arrival.into()).map(|link| topology.target(link));
        let (from, to) = (Port { router, port }, Port { router: next, port: arrival });
        let is_two_way = back == Some(Target::Router { router, port });
        (!is_two_way || from <= to).then_some(Link { from, to, is_two_way })
    })
}

/// The pins of the largest router, and the crosspoints of all.
fn switch_costs(topology: &Topology) -> (u32, u64) {
    let mut inputs = vec![0_u32; topology.routers() as usize];
    for link in 0..topology.link_ids() {
        if let Target::Router { router, .. } = topology.target(link) {
            inputs[router as usize] += 1;
        }
    }
    (0..).zip(inputs).fold((0, 0), |(pins, crosspoints), (router, inputs)| {
        let is_used = |&link: &_| topology.target(link) != Target::Unused;
        let outputs = topology.outputs(router).filter(is_used).count() as u32;
        (pins.max(inputs + outputs), crosspoints + u64::from(inputs) * u64::from(outputs))
    })
}
