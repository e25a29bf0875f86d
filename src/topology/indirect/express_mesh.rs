//! A square mesh whose edge routers use their spare ports to reach half way along the edge.

use super::{attach_nodes, port};
use crate::Result;
use crate::settings::Settings;
use crate::topology::cube::{SIZE, Size};
use crate::topology::{Builder, Family, NODES_PER_ROUTER, Shape, Topology};
use crate::units::{PortId, RouterId};

/// A router's ports are +x, −x, +y and −y, and then its nodes'.
const LINK_PORTS: u32 = 4;

pub(super) const FAMILY: Family = Family {
    names: &["express-mesh"],
    summary: "A square mesh with a link from each router on an edge to the one half way along it.",
    keys: &[],
    build: ExpressMesh::build,
};

/// The shape of a mesh with express links. Dimension 0 varies fastest.
#[derive(Debug, Clone)]
pub struct ExpressMesh {
    side: u32,
}

impl ExpressMesh {
    fn build(settings: &mut Settings) -> Result<Topology> {
        let side = match settings.get_or(&SIZE, Size(vec![4, 4]))?.0[..] {
            [side, other] if side == other && side.is_multiple_of(2) => side,
            _ => {
                let cause = "express links need a square with an even side";
                return Err(SIZE.error(cause, "give a size such as 4x4"));
            }
        };
        let nodes_per_router = settings.get_or(&NODES_PER_ROUTER, 1)?;
        let (routers, ports) = (u64::from(side).pow(2), LINK_PORTS + nodes_per_router);
        let mut builder = Builder::for_settings(
            settings,
            (routers, routers * u64::from(nodes_per_router), 0.0),
            |_| ports.into(),
        )
        .map_err(|error| error.about(SIZE))?;
        let mesh = Self { side };
        for router in 0..routers as RouterId {
            let place = mesh.place(router);
            for (dimension, stride) in [(0, 1), (1, side)] {
                let plus = 2 * dimension as u32;
                if place[dimension] + 1 < side {
                    builder.two_way(port(router, plus), port(router + stride, plus + 1));
                }
                if let Some(spare) = mesh.express_port(place, dimension)
                    && place[dimension] < side / 2
                {
                    builder.two_way(port(router, spare), port(router + side / 2 * stride, spare));
                }
            }
        }
        attach_nodes(&mut builder, routers as u32, LINK_PORTS..ports)?;
        Ok(builder.finish(mesh))
    }

    fn place(&self, router: RouterId) -> [u32; 2] {
        [router % self.side, router / self.side]
    }

    /// The express link along a dimension, which leaves by the port that faces off the edge.
    fn express_port(&self, place: [u32; 2], dimension: usize) -> Option<u32> {
        let across = 1 - dimension;
        let is_low_edge = place[across] == 0;
        (is_low_edge || place[across] == self.side - 1)
            .then_some(2 * across as u32 + u32::from(is_low_edge))
    }

    /// The port that corrects the lowest, or else the highest, dimension in which a router differs
    /// from another. It is an express link wherever one would not overshoot.
    pub(crate) fn port_towards(
        &self,
        router: RouterId,
        other: RouterId,
        is_falling: bool,
    ) -> PortId {
        let (here, there) = (self.place(router), self.place(other));
        let first = usize::from(is_falling);
        let dimension = if here[first] == there[first] { 1 - first } else { first };
        let is_far = here[dimension].abs_diff(there[dimension]) >= self.side / 2;
        let plain = 2 * dimension as u32 + u32::from(there[dimension] < here[dimension]);
        self.express_port(here, dimension).filter(|_| is_far).unwrap_or(plain) as PortId
    }
}

impl Shape for ExpressMesh {
    fn describe(&self) -> String {
        format!("{0}×{0} mesh with express links", self.side)
    }

    fn default_routing(&self) -> &'static str {
        "row-column"
    }

    fn router_label(&self, router: RouterId) -> String {
        let [x, y] = self.place(router);
        format!("({x},{y})")
    }
}
