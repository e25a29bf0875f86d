//! HyperX, or the flattened butterfly: a grid in which each row is a complete graph.

use super::{Digits, attach_nodes, index_among_others, port};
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
    /// For each bit of packed coordinates, its dimension and that dimension's first port.
    owners: [(usize, u32); 32],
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
        let owners = std::array::from_fn(|bit| {
            let dimension = coordinates.place_of_bit(bit as u32);
            (dimension, first_port(dimension))
        });
        for router in 0..coordinates.count() {
            let (mut stride, mut first) = (1, 0);
            for (dimension, &size) in sizes.iter().enumerate() {
                let from = coordinates.digit(coordinates.packed(router), dimension);
                for to in from + 1..size {
                    builder.two_way(
                        port(router, first + index_among_others(from, to)),
                        port(router + (to - from) * stride, first + index_among_others(to, from)),
                    );
                }
                (stride, first) = (stride * size, first + size - 1);
            }
        }
        attach_nodes(&mut builder, coordinates.count(), node_ports)?;
        Ok(builder.finish(Self { sizes, nodes_per_router, coordinates, owners }))
    }

    /// Routers along each dimension.
    pub(crate) fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    /// Nodes on each router. Router r has the nodes from r times this number on.
    pub fn nodes_per_router(&self) -> u32 {
        self.nodes_per_router
    }

    /// The size and the stride of each dimension in which two routers differ.
    pub(crate) fn differing_dimensions(
        &self,
        router: RouterId,
        other: RouterId,
    ) -> impl Iterator<Item = (u32, u32)> {
        let digits = &self.coordinates;
        let strides = self
            .sizes
            .iter()
            .scan(1, |stride, &size| Some((size, std::mem::replace(stride, *stride * size))));
        let differences = digits.packed(router) ^ digits.packed(other);
        strides
            .enumerate()
            .filter(move |&(place, _)| digits.digit(differences, place) != 0)
            .map(|(_, it)| it)
    }

    /// The port that corrects the lowest, or else the highest, dimension in which a router differs
    /// from another.
    #[inline]
    pub(crate) fn port_towards(
        &self,
        router: RouterId,
        other: RouterId,
        is_falling: bool,
    ) -> PortId {
        let (here, there) = (self.coordinates.packed(router), self.coordinates.packed(other));
        let bit = if is_falling { (here ^ there).ilog2() } else { (here ^ there).trailing_zeros() };
        let (dimension, first) = self.owners[bit as usize];
        let [from, to] = [here, there].map(|packed| self.coordinates.digit(packed, dimension));
        (first + index_among_others(from, to)) as PortId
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
