//! A network as plain data: routers, ports, links and nodes. One file per family builds it.

mod builder;
pub(crate) mod bus;
pub mod cube;
pub(crate) mod faults;
mod floorplan;
pub(crate) mod graph;
#[doc(hidden)]
pub mod indirect;
pub mod metrics;
pub(crate) mod region;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

pub use builder::Builder;
pub use faults::Faults;

use crate::Result;
use crate::settings::{Entry, KeyInfo, Settings, keys_of};
use crate::units::{LinkId, NodeId, PortId, RouterId};

/// The most routers or nodes in a network.
pub const MOST_ROUTERS: u32 = 1 << 24;
/// The most ports on one router.
pub const MOST_PORTS: u32 = 1 << 15;
/// The most ports in a network.
pub const MOST_LINKS: u32 = 1 << 28;

crate::keys! {
    /// The family of the network.
    pub(crate) KIND: String = "topology.kind";
    /// Nodes attached to each router that has any.
    pub NODES_PER_ROUTER: u32 = "topology.nodes_per_router", range 1..=1024;
}

/// A family of topologies.
pub type Family = Entry<fn(&mut Settings) -> Result<Topology>>;

/// Every family.
#[doc(hidden)]
pub fn families() -> impl Iterator<Item = &'static Family> {
    const DIRECT: &[Family] = &[cube::MESH, cube::TORUS, cube::RING, cube::HYPERCUBE];
    DIRECT.iter().chain(indirect::FAMILIES).chain(&[graph::GRAPH, bus::FAMILY])
}

/// Every setting under `[topology]`.
pub(crate) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    KEYS.iter().chain(keys_of(families())).chain(floorplan::KEYS).chain(faults::KEYS)
}

/// One port of one router.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    /// The router.
    pub router: RouterId,
    /// The port's number on it.
    pub port: PortId,
}

/// Where a link ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// Nowhere: the edge of a mesh, or a link that has failed.
    Unused,
    /// An input port of a router.
    Router {
        /// The router.
        router: RouterId,
        /// Its input port.
        port: PortId,
    },
    /// A node: this is its ejection link.
    Node(NodeId),
}

/// How one link differs from the settings under `[link]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct LinkTiming {
    /// Its delay, in cycles.
    pub cycles: Option<u32>,
    /// The cycles for which each flit occupies it.
    pub flit_cycles: Option<u32>,
}

/// Figures that a family knows without searching its graph.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct ClosedForm {
    /// The most router-to-router hops on a shortest path between two nodes.
    pub diameter: Option<u32>,
    /// Their mean over all ordered pairs of nodes, a node with itself included.
    pub mean_distance: Option<f64>,
    /// The fewest links whose removal splits the nodes in half. A two-way link counts once.
    pub bisection_links: Option<u64>,
}

/// What a family knows beyond the wiring. A routing algorithm asks for the shape that it needs.
pub trait Shape: Any + Debug + Send + Sync {
    /// A short description, such as `8×8 mesh`.
    fn describe(&self) -> String;

    /// The name of the routing algorithm to use unless another is asked for.
    fn default_routing(&self) -> &'static str;

    /// The figures of the fault-free network that have a formula.
    fn closed_form(&self) -> ClosedForm {
        ClosedForm::default()
    }

    /// By router, which of `count` parts it is in, if the shape knows a cut that fewer links cross than
    /// one into runs of consecutive routers. A large network is simulated part by part.
    #[doc(hidden)]
    fn parts(&self, _count: u32) -> Option<Vec<u32>> {
        None
    }

    /// A router as a reader would name it, such as `(3,0)`.
    fn router_label(&self, router: RouterId) -> String {
        router.to_string()
    }

    /// The router that the user gave this name, in a family whose routers can have names.
    fn router_named(&self, _name: &str) -> Option<RouterId> {
        None
    }
}

/// The wiring of a network. The two directions of a two-way link use one port number at each end.
#[derive(Debug, Clone)]
pub struct Topology {
    /// The link that leaves port 0 of each router, and one past the last.
    first_outputs: Vec<LinkId>,
    /// Where each link ends: the routers' outputs, then the injection links.
    targets: Vec<Target>,
    exits: Vec<Port>,
    timings: BTreeMap<LinkId, LinkTiming>,
    shape: Arc<dyn Shape>,
    faults: Faults,
}

impl Topology {
    /// Builds the network that the settings under `[topology]` describe.
    pub fn from_settings(settings: &mut Settings) -> Result<Self> {
        let mut topology = (settings.pick(&KIND, "mesh", families())?.build)(settings)?;
        topology.apply_floorplan(settings)?;
        topology.apply_faults(settings)?;
        Ok(topology)
    }

    /// How many routers there are.
    pub fn routers(&self) -> u32 {
        self.first_outputs.len() as u32 - 1
    }

    /// The router with this number or name, if there is one.
    pub fn find_router(&self, text: &str) -> Option<RouterId> {
        let number = text.trim().parse().ok().filter(|&router| router < self.routers());
        number.or_else(|| self.shape.router_named(text.trim()))
    }

    /// How many nodes there are, alive or not.
    pub fn nodes(&self) -> u32 {
        self.exits.len() as u32
    }

    /// One more than the highest link id. Unused ports and the nodes' own links have ids too.
    pub fn link_ids(&self) -> u32 {
        self.targets.len() as u32
    }

    /// The links that leave a router, in port order.
    #[inline]
    pub fn outputs(&self, router: RouterId) -> Range<LinkId> {
        self.first_outputs[router as usize]..self.first_outputs[router as usize + 1]
    }

    /// The link that leaves a port.
    #[inline]
    pub fn output(&self, router: RouterId, port: PortId) -> LinkId {
        self.first_outputs[router as usize] + LinkId::from(port)
    }

    /// The link from a node into the network.
    #[inline]
    pub fn injection_link(&self, node: NodeId) -> LinkId {
        self.link_ids() - self.nodes() + node
    }

    /// Where a link ends.
    #[inline]
    pub fn target(&self, link: LinkId) -> Target {
        self.targets[link as usize]
    }

    /// The output port that a link leaves, unless it is an injection link.
    pub fn origin(&self, link: LinkId) -> Option<Port> {
        let router = self.first_outputs.partition_point(|&first| first <= link) as RouterId - 1;
        (router < self.routers())
            .then(|| Port { router, port: (link - self.outputs(router).start) as PortId })
    }

    /// The routers that a router's outputs lead to, each with the port that leads there.
    pub fn neighbours(&self, router: RouterId) -> impl Iterator<Item = (PortId, RouterId)> {
        (0..).zip(self.outputs(router)).filter_map(|(port, link)| match self.target(link) {
            Target::Router { router, .. } => Some((port, router)),
            _ => None,
        })
    }

    /// The input port at which a node's packets enter, unless its router has failed.
    #[inline]
    pub fn entry(&self, node: NodeId) -> Option<Port> {
        match self.target(self.injection_link(node)) {
            Target::Router { router, port } => Some(Port { router, port }),
            _ => None,
        }
    }

    /// The output port by which packets leave for a node.
    #[inline]
    pub fn exit(&self, node: NodeId) -> Port {
        self.exits[node as usize]
    }

    /// Whether a node can send and receive. It cannot if its router has failed.
    pub fn is_alive(&self, node: NodeId) -> bool {
        self.entry(node).is_some()
    }

    /// The nodes that can send and receive.
    pub fn live_nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes()).filter(|&node| self.is_alive(node))
    }

    /// The links that differ from the settings under `[link]`.
    pub fn timings(&self) -> &BTreeMap<LinkId, LinkTiming> {
        &self.timings
    }

    /// What the family knows beyond the wiring.
    pub fn shape(&self) -> &dyn Shape {
        self.shape.as_ref()
    }

    /// The shape, if it is of the given family.
    pub fn shape_as<S: Shape>(&self) -> Option<&S> {
        (self.shape() as &dyn Any).downcast_ref()
    }
}
