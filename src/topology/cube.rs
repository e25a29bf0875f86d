//! Meshes, tori, rings and hypercubes: routers on a grid, with dimension 0 varying fastest.

pub(super) mod formulas;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Builder, ClosedForm, Family, MOST_ROUTERS, NODES_PER_ROUTER, Port, Shape, Topology};
use crate::Result;
use crate::settings::{KeyInfo, List, Settings, Typed};
use crate::units::{PortId, RouterId};

/// Few links leave a slab that is so thick, and a long chain of them is quicker to simulate than a grid of blocks.
const THICK_SLAB_ROUTERS: u32 = 4;
const MANY_SLABS: u32 = 16;

crate::keys! {
    /// Routers along each dimension of a mesh, torus or HyperX, as `[8, 8]` or `"8x8"`. One number for
    /// a ring or linear array, or for the nodes of a crossbar or bus.
    /// A hypercube takes `topology.dimensions`.
    pub SIZE: Size = "topology.size", range 1..=MOST_ROUTERS;
    /// Dimensions of a hypercube, which has 2 to that power routers.
    pub(crate) DIMENSIONS: u32 = "topology.dimensions", range 0..=24;
    /// Whether the links of a torus or ring run in the + direction only.
    pub(crate) ONE_WAY: bool = "topology.one_way", default "false";
}

/// The mesh family.
pub(crate) const MESH: Family = Family {
    names: &["mesh"],
    summary: "A grid of any size per dimension.",
    keys: KEYS,
    build: |settings| {
        let size = settings.get_or(&SIZE, Size(vec![8, 8]))?;
        Cube::build(settings, &size.0, Wiring::Open)
    },
};

/// The torus family.
pub(crate) const TORUS: Family = Family {
    names: &["torus"],
    summary: "A mesh whose rows close into rings: a k-ary d-cube.",
    keys: &[],
    build: |settings| {
        let size = settings.get_or(&SIZE, Size(vec![8, 8]))?;
        let wiring = Wiring::of_rings(settings)?;
        Cube::build(settings, &size.0, wiring)
    },
};

/// The ring family.
pub(crate) const RING: Family = Family {
    names: &["ring"],
    summary: "A torus of one dimension.",
    keys: &[],
    build: |settings| {
        let size = settings.get_or(&SIZE, Size(vec![8]))?;
        if size.0.len() != 1 {
            return Err(SIZE.error("a ring has one dimension", "give one number, or use a torus"));
        }
        let wiring = Wiring::of_rings(settings)?;
        Cube::build(settings, &size.0, wiring)
    },
};

/// The hypercube family.
pub(crate) const HYPERCUBE: Family = Family {
    names: &["hypercube"],
    summary: "A mesh with two routers along each dimension.",
    keys: &[],
    build: |settings| {
        let dimensions = settings.get_or(&DIMENSIONS, 6)?;
        Cube::build(settings, &vec![2; dimensions as usize], Wiring::Open)
    },
};

/// Routers along each dimension.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Size(pub Vec<u32>);

impl Typed for Size {
    fn schema(key: &KeyInfo) -> serde_json::Value {
        let text = serde_json::json!({"type": "string", "pattern": "^[0-9 ]+([xX×*,][0-9 ]+)*$"});
        serde_json::json!({"anyOf": [u32::schema(key), Vec::<u32>::schema(key), text]})
    }
}

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let list = match value.as_str() {
            Some(text) => text.replace(['x', 'X', '×', '*'], ",").into(),
            None => value.clone(),
        };
        let sizes = list.try_into().ok().map(|List(sizes)| sizes);
        sizes
            .filter(|sizes: &Vec<u32>| (1..=32).contains(&sizes.len()) && !sizes.contains(&0))
            .map(Self)
            .ok_or_else(|| format!("{value} is not a list of 1 to 32 positive whole numbers"))
    }
}

/// How the routers along a dimension are joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wiring {
    /// In a line.
    Open,
    /// In a two-way ring.
    Ring,
    /// In a ring that runs in the + direction only.
    OneWayRing,
}

impl Wiring {
    fn of_rings(settings: &mut Settings) -> Result<Self> {
        Ok(if settings.get(&ONE_WAY)? { Self::OneWayRing } else { Self::Ring })
    }
}

/// One dimension of a cube.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    /// Routers along it.
    pub size: u32,
    /// How they are joined. Two routers are joined by one link, so they count as a line.
    pub wiring: Wiring,
    /// The difference between the numbers of two routers that are one step apart.
    pub stride: u32,
    /// The output port for the + direction.
    pub plus_port: PortId,
    /// The output port for the − direction: the same, where there is only one neighbour.
    pub minus_port: PortId,
    /// Where the coordinate starts in [`Cube::packed`].
    pub shift: u32,
    /// The coordinate's bits, once shifted down.
    pub mask: u32,
}

impl Axis {
    /// This dimension's part of packed coordinates.
    #[inline]
    pub fn coordinate(&self, packed: u32) -> u32 {
        packed >> self.shift & self.mask
    }

    /// The fewest hops between two coordinates.
    #[inline]
    pub fn distance(&self, from: u32, to: u32) -> u32 {
        match self.wiring {
            Wiring::Open => from.abs_diff(to),
            Wiring::Ring => from.abs_diff(to).min(self.size - from.abs_diff(to)),
            Wiring::OneWayRing => self.hops_forward(from, to),
        }
    }

    /// The hops between two coordinates round a ring in the + direction.
    #[inline]
    pub fn hops_forward(&self, from: u32, to: u32) -> u32 {
        to.wrapping_sub(from).min((to + self.size).wrapping_sub(from))
    }
}

/// The shape of a mesh, torus, ring or hypercube. Each router's ports are the dimensions' in
/// order, + before −, and then its nodes'.
#[derive(Debug, Clone)]
pub struct Cube {
    axes: Vec<Axis>,
    packed: Arc<[u32]>,
    nodes_per_router: u32,
}

impl Cube {
    /// Builds a cube with `topology.nodes_per_router` nodes on each router.
    pub(crate) fn build(
        settings: &mut Settings,
        sizes: &[u32],
        wiring: Wiring,
    ) -> Result<Topology> {
        let nodes_per_router = settings.get_or(&NODES_PER_ROUTER, 1)?;
        let routers =
            sizes.iter().fold(1_u64, |routers, &size| routers.saturating_mul(size.into()));
        let link_ports: u32 = sizes.iter().map(|&size| ports_along(size, wiring)).sum();
        let axes = if routers <= MOST_ROUTERS.into() { lay_out(sizes, wiring) } else { Vec::new() };
        let nodes = routers.saturating_mul(nodes_per_router.into());
        let size = (routers, nodes, formulas::mean_distance(&axes));
        let mut builder =
            Builder::for_settings(settings, size, |_| (link_ports + nodes_per_router).into())
                .map_err(|error| error.about(SIZE))?;
        let packed = (0..routers as RouterId)
            .map(|router| {
                axes.iter().map(|axis| (router / axis.stride % axis.size) << axis.shift).sum()
            })
            .collect();
        let cube = Self { axes, packed, nodes_per_router };
        for router in 0..routers as RouterId {
            for axis in &cube.axes {
                cube.wire_forward(&mut builder, router, axis);
            }
            for port in link_ports..link_ports + nodes_per_router {
                let port = Port { router, port: port as PortId };
                builder.attach(port, port)?;
            }
        }
        Ok(builder.finish(cube))
    }

    fn wire_forward(&self, builder: &mut Builder, router: RouterId, axis: &Axis) {
        let next = match axis.coordinate(self.packed(router)) + 1 < axis.size {
            true => router + axis.stride,
            false if axis.wiring == Wiring::Open => return,
            false => router - (axis.size - 1) * axis.stride,
        };
        let from = Port { router, port: axis.plus_port };
        let to = Port { router: next, port: axis.minus_port };
        builder.one_way(from, to);
        if axis.wiring != Wiring::OneWayRing {
            builder.one_way(to, from);
        }
    }

    /// The dimensions, in order.
    #[inline]
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// Nodes on each router. Router r has the nodes from r times this number on.
    pub fn nodes_per_router(&self) -> u32 {
        self.nodes_per_router
    }

    /// A router's coordinates as bit fields, so that routing needs no division.
    #[inline]
    pub fn packed(&self, router: RouterId) -> u32 {
        self.packed[router as usize]
    }

    /// A router's coordinates.
    pub fn coordinates(&self, router: RouterId) -> impl Iterator<Item = u32> {
        self.axes.iter().map(move |axis| axis.coordinate(self.packed(router)))
    }

    /// The router at the given coordinates.
    pub fn router_at(&self, coordinates: impl IntoIterator<Item = u32>) -> RouterId {
        self.axes.iter().zip(coordinates).map(|(axis, coordinate)| axis.stride * coordinate).sum()
    }

    /// The fewest hops between two routers.
    #[inline]
    pub fn distance(&self, from: RouterId, to: RouterId) -> u32 {
        let (from, to) = (self.packed(from), self.packed(to));
        self.axes.iter().map(|axis| axis.distance(axis.coordinate(from), axis.coordinate(to))).sum()
    }

    /// Whether any dimension is a ring.
    pub fn has_rings(&self) -> bool {
        self.axes.iter().any(|axis| axis.wiring != Wiring::Open)
    }
}

fn ports_along(size: u32, wiring: Wiring) -> u32 {
    (size - 1).min(if wiring == Wiring::OneWayRing { 1 } else { 2 })
}

/// Within the limit on routers the coordinates fit in 31 bits.
pub(super) fn lay_out(sizes: &[u32], wiring: Wiring) -> Vec<Axis> {
    let (mut stride, mut port, mut shift) = (1, 0, 0);
    let mut axes = Vec::new();
    for &size in sizes {
        let ports = ports_along(size, wiring) as PortId;
        axes.push(Axis {
            size,
            wiring: if size > 2 { wiring } else { Wiring::Open },
            stride,
            plus_port: port,
            minus_port: port + ports.saturating_sub(1),
            shift,
            mask: size.next_power_of_two() - 1,
        });
        stride *= size;
        port += ports;
        shift += size.next_power_of_two().ilog2();
    }
    axes
}

impl Shape for Cube {
    fn describe(&self) -> String {
        let sizes: Vec<_> = self.axes.iter().map(|axis| axis.size.to_string()).collect();
        let sizes = sizes.join("×");
        let one_way = self.axes.iter().any(|axis| axis.wiring == Wiring::OneWayRing);
        let way = if one_way { "one-way " } else { "" };
        match self.axes.len() {
            dimensions @ 3.. if self.axes.iter().all(|axis| axis.size == 2) => {
                format!("{dimensions}-dimensional hypercube")
            }
            1 if self.has_rings() => format!("{way}ring of {sizes}"),
            1 => format!("linear array of {sizes}"),
            _ if self.has_rings() => format!("{sizes} {way}torus"),
            _ => format!("{sizes} mesh"),
        }
    }

    fn default_routing(&self) -> &'static str {
        "dimension-order"
    }

    /// Blocks, unless runs are many thick slabs. Each prime factor of the count, from the largest down, cuts
    /// the longest side that is left.
    fn parts(&self, count: u32) -> Option<Vec<u32>> {
        (count < MANY_SLABS || self.axes.last()?.size / count < THICK_SLAB_ROUTERS).then_some(())?;
        let (mut cuts, mut rest, mut factors) = (vec![1; self.axes.len()], count, Vec::new());
        while let Some(factor) = (2..=rest).find(|&factor| rest.is_multiple_of(factor)) {
            factors.push(factor);
            rest /= factor;
        }
        for factor in factors.into_iter().rev() {
            *self.axes.iter().zip(&mut cuts).max_by_key(|(axis, cuts)| axis.size / **cuts)?.1 *=
                factor;
        }
        let part = |&packed: &u32| {
            self.axes.iter().zip(&cuts).rev().fold(0, |part, (axis, &cuts)| {
                let along = u64::from(axis.coordinate(packed)) * u64::from(cuts);
                part * cuts + (along / u64::from(axis.size)) as u32
            })
        };
        Some(self.packed.iter().map(part).collect())
    }

    fn closed_form(&self) -> ClosedForm {
        formulas::closed_form(&self.axes)
    }

    fn router_label(&self, router: RouterId) -> String {
        let coordinates: Vec<_> = self.coordinates(router).map(|at| at.to_string()).collect();
        format!("({})", coordinates.join(","))
    }
}
