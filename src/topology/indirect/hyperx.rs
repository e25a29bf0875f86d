//! HyperX, or the flattened butterfly: a grid in which each row is a complete graph.

use super::{Digits, Field, attach_nodes, index_among_others, port};
use crate::Result;
use crate::settings::Settings;
use crate::topology::cube::{SIZE, Size};
use crate::topology::{Builder, ClosedForm, Family, NODES_PER_ROUTER, Shape, Topology};
use crate::units::{PortId, RouterId};

pub(super) const FAMILY: Family = Family {
    names: &["hyperx", "flattened-butterfly", "flatfly"],
    summary: "A grid of `topology.size` in which a router is joined to all others in each of its rows.",
    keys: &[],
    build: HyperX::build,
};

/// The shape of a HyperX. Dimension 0 varies fastest. Each router's ports are the dimensions' in
/// order, and then its nodes'.
#[derive(Debug, Clone)]
pub struct HyperX {
    sizes: Vec<u32>,
    nodes_per_router: u32,
    coordinates: Digits,
    dimensions: Vec<Dimension>,
    /// The dimension that owns each bit of packed coordinates.
    owners: [Dimension; 33],
}

#[derive(Debug, Clone, Copy, Default)]
struct Dimension {
    coordinate: Field,
    size: u32,
    stride: u32,
    first_port: u32,
}

impl HyperX {
    fn build(settings: &mut Settings) -> Result<Topology> {
        let Size(sizes) = settings.get_or(&SIZE, Size(vec![8, 8]))?;
        let nodes_per_router = settings.get_or(&NODES_PER_ROUTER, 1)?;
        let routers = sizes.iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul);
        let first_port = |dimension| sizes[..dimension].iter().map(|size| size - 1).sum::<u32>();
        let node_ports = first_port(sizes.len())..first_port(sizes.len()) + nodes_per_router;
        let nodes = routers.saturating_mul(nodes_per_router.into());
        let mut builder =
            Builder::for_settings(settings, (routers, nodes, 0.0), |_| node_ports.end.into())
                .map_err(|error| error.about(SIZE))?;
        let coordinates = Digits::new(&sizes);
        let dimension = |number| Dimension {
            coordinate: coordinates.field(number),
            size: sizes[number],
            stride: sizes[..number].iter().product(),
            first_port: first_port(number),
        };
        let dimensions: Vec<_> = (0..sizes.len()).map(dimension).collect();
        let owners = std::array::from_fn(|bit| {
            let owns = |it: &&Dimension| it.coordinate.bits.unbounded_shr(bit as u32) & 1 == 1;
            dimensions.iter().find(owns).copied().unwrap_or_default()
        });
        for router in 0..coordinates.count() {
            for &Dimension { coordinate, size, stride, first_port } in &dimensions {
                let from = coordinate.of(coordinates.packed(router));
                for to in from + 1..size {
                    builder.two_way(
                        port(router, first_port + index_among_others(from, to)),
                        port(
                            router + (to - from) * stride,
                            first_port + index_among_others(to, from),
                        ),
                    );
                }
            }
        }
        attach_nodes(&mut builder, coordinates.count(), node_ports)?;
        Ok(builder.finish(Self { sizes, nodes_per_router, coordinates, dimensions, owners }))
    }

    /// Routers along each dimension.
    pub(crate) fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    /// Nodes on each router. Router r has the nodes from r times this number on.
    pub fn nodes_per_router(&self) -> u32 {
        self.nodes_per_router
    }

    /// Each dimension, and whether two routers differ in it.
    #[inline(always)]
    fn differences(
        &self,
        router: RouterId,
        other: RouterId,
    ) -> impl Iterator<Item = (&Dimension, bool)> {
        let bits = self.coordinates.packed(router) ^ self.coordinates.packed(other);
        self.dimensions.iter().map(move |it| (it, bits & it.coordinate.bits != 0))
    }

    /// The fewest hops between two routers.
    #[inline(always)]
    pub(crate) fn distance(&self, router: RouterId, other: RouterId) -> u32 {
        self.differences(router, other).map(|(_, differs)| u32::from(differs)).sum()
    }

    /// How many routers agree with two others in each dimension in which those agree.
    #[inline(always)]
    pub(crate) fn span(&self, router: RouterId, other: RouterId) -> u32 {
        self.differences(router, other)
            .map(|(it, differs)| if differs { it.size } else { 1 })
            .product()
    }

    /// The one of those routers that is numbered `index`.
    #[inline(always)]
    pub(crate) fn router_in_span(
        &self,
        router: RouterId,
        other: RouterId,
        mut index: u32,
    ) -> RouterId {
        let here = self.coordinates.packed(router);
        let offset = |(dimension, differs): (&Dimension, bool)| {
            let (size, kept) =
                if differs { (dimension.size, 0) } else { (1, dimension.coordinate.of(here)) };
            let coordinate = kept + index % size;
            index /= size;
            coordinate * dimension.stride
        };
        self.differences(router, other).map(offset).sum()
    }

    /// The port that corrects the lowest, or else the highest, dimension in which a router differs
    /// from another. It means nothing if they are the same.
    #[inline(always)]
    pub(crate) fn port_towards(
        &self,
        router: RouterId,
        other: RouterId,
        is_falling: bool,
    ) -> PortId {
        let (here, there) = (self.coordinates.packed(router), self.coordinates.packed(other));
        let bit =
            if is_falling { (here ^ there | 1).ilog2() } else { (here ^ there).trailing_zeros() };
        let Dimension { coordinate, first_port, .. } = self.owners[bit as usize];
        (first_port + index_among_others(coordinate.of(here), coordinate.of(there))) as PortId
    }
}

impl Shape for HyperX {
    fn describe(&self) -> String {
        let sizes: Vec<_> = self.sizes.iter().map(u32::to_string).collect();
        format!("{} HyperX", sizes.join("×"))
    }

    fn default_routing(&self) -> &'static str {
        "minimal"
    }

    fn closed_form(&self) -> ClosedForm {
        let sizes = || self.sizes.iter().copied().filter(|&size| size > 1);
        let halved = sizes().min().filter(|size| size.is_multiple_of(2));
        ClosedForm {
            diameter: Some(sizes().count() as u32),
            mean_distance: Some(sizes().fold(0.0, |hops, size| hops + 1.0 - 1.0 / f64::from(size))),
            bisection_links: halved
                .map(|size| u64::from(self.coordinates.count()) * u64::from(size) / 4),
        }
    }

    fn router_label(&self, router: RouterId) -> String {
        let coordinate = |place| self.coordinates.digit(self.coordinates.packed(router), place);
        let parts: Vec<_> = (0..self.sizes.len()).map(|at| coordinate(at).to_string()).collect();
        format!("({})", parts.join(","))
    }
}
