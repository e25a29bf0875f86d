//! Wires a topology together.

use std::collections::BTreeMap;
use std::sync::Arc;

use bitvec::vec::BitVec;

use super::{LinkTiming, MOST_LINKS, MOST_PORTS, MOST_ROUTERS, Port, Shape, Target, Topology};
use crate::settings::Settings;
use crate::units::{LinkId, NodeId, RouterId};
use crate::{Error, Result, memory};

/// What a router and its node add to its ports: their links, places and coordinates.
const ROUTER_BYTES: u64 = 40;

/// A topology under construction. Wiring a port that does not exist, or wiring one twice in the
/// same direction, is a mistake in the program, and panics.
#[derive(Debug)]
pub struct Builder {
    first_outputs: Vec<LinkId>,
    targets: Vec<Target>,
    /// Whether a link leads into each port, numbered as the links that leave them.
    wired_inputs: BitVec,
    exits: Vec<Port>,
    timings: BTreeMap<LinkId, LinkTiming>,
}

impl Builder {
    /// Routers with the given numbers of ports, all unused. A network past the limits is refused
    /// before its ports are allocated.
    pub fn new(routers: u64, ports_of: impl Fn(RouterId) -> u64) -> Result<Self> {
        Self::unless_too_large(routers, ports_of, |_| Ok(()))
    }

    /// As [`new`](Self::new). If the settings are those of a run, it must fit in memory too.
    /// `distance` is at most the mean number of hops between routers.
    pub(crate) fn for_settings(
        settings: &Settings,
        (routers, nodes, distance): (u64, u64, f64),
        ports_of: impl Fn(RouterId) -> u64,
    ) -> Result<Self> {
        within_limit(nodes, MOST_ROUTERS, "nodes")?;
        Self::unless_too_large(routers, ports_of, |ports| {
            let bytes = settings.appetite.map(|it| it.bytes(ports + nodes, nodes, distance));
            bytes.map_or(Ok(()), memory::ensure_for_run)
        })
    }

    fn unless_too_large(
        routers: u64,
        ports_of: impl Fn(RouterId) -> u64,
        check_ports: impl FnOnce(u64) -> Result<()>,
    ) -> Result<Self> {
        let routers = within_limit(routers, MOST_ROUTERS, "routers")?;
        let links = (0..routers).try_fold(0, |links, router| {
            let ports = within_limit(ports_of(router), MOST_PORTS, "ports on one router")?;
            within_limit((links + ports).into(), MOST_LINKS, "ports")
        })?;
        check_ports(links.into())?;
        let bytes =
            u64::from(links) * size_of::<Target>() as u64 + u64::from(routers) * ROUTER_BYTES;
        memory::ensure(bytes, "the network's wiring", "make it smaller")?;
        let mut first_outputs = vec![0; routers as usize + 1];
        for router in 0..routers as usize {
            first_outputs[router + 1] = first_outputs[router] + ports_of(router as u32) as u32;
        }
        let targets = vec![Target::Unused; links as usize];
        let wired_inputs = BitVec::repeat(false, links as usize);
        let (exits, timings) = Default::default();
        Ok(Self { first_outputs, targets, wired_inputs, exits, timings })
    }

    fn link_from(&self, at: Port) -> LinkId {
        let ends = self.first_outputs.get(at.router as usize..).and_then(<[_]>::first_chunk);
        let link = ends.and_then(|&[first, end]| (first..end).nth(at.port.into()));
        link.unwrap_or_else(|| panic!("{at:?} does not exist"))
    }

    /// The engine indexes by a link's far end without checking, and tells inputs apart by port.
    fn take_input(&mut self, to: Port) -> Target {
        let place = self.link_from(to) as usize;
        assert!(!self.wired_inputs.replace(place, true), "two links lead into {to:?}");
        Target::Router { router: to.router, port: to.port }
    }

    fn connect(&mut self, from: Port, target: Target) -> LinkId {
        let link = self.link_from(from);
        assert_eq!(self.targets[link as usize], Target::Unused, "{from:?} is wired twice");
        self.targets[link as usize] = target;
        link
    }

    /// Adds a one-way link from an output port to an input port.
    pub fn one_way(&mut self, from: Port, to: Port) -> LinkId {
        let target = self.take_input(to);
        self.connect(from, target)
    }

    /// Adds a link in each direction.
    pub fn two_way(&mut self, one: Port, other: Port) -> [LinkId; 2] {
        [self.one_way(one, other), self.one_way(other, one)]
    }

    /// Adds the next node, and returns its injection and ejection links. Only in a multistage
    /// network do `entry` and `exit` differ.
    pub fn attach(&mut self, entry: Port, exit: Port) -> Result<[LinkId; 2]> {
        let node: NodeId = within_limit(self.exits.len() as u64 + 1, MOST_ROUTERS, "nodes")? - 1;
        self.exits.push(exit);
        let target = self.take_input(entry);
        // The injection links come after the ports, and doubling those too could run out of memory.
        if self.targets.len() == self.targets.capacity() {
            self.targets.reserve_exact(self.exits.len());
        }
        self.targets.push(target);
        Ok([self.targets.len() as LinkId - 1, self.connect(exit, Target::Node(node))])
    }

    /// Gives one link its own delay or width.
    pub fn set_timing(&mut self, link: LinkId, timing: LinkTiming) {
        assert!((link as usize) < self.targets.len(), "link {link} does not exist");
        if timing != LinkTiming::default() {
            self.timings.insert(link, timing);
        }
    }

    /// The finished topology.
    pub fn finish(mut self, shape: impl Shape) -> Topology {
        self.targets.shrink_to_fit();
        let Self { first_outputs, targets, exits, timings, .. } = self;
        let faults = super::Faults::default();
        Topology { first_outputs, targets, exits, timings, shape: Arc::new(shape), faults }
    }
}

fn within_limit(count: u64, most: u32, what: &str) -> Result<u32> {
    u32::try_from(count).ok().filter(|&count| count <= most).ok_or_else(|| {
        Error::new(format!("the network has more than {most} {what}"), "make it smaller")
    })
}
