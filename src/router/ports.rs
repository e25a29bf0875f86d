//! A region's wiring, in its own ids.

use std::ops::Range;
use std::sync::Arc;

use crate::table::{Records, Table, prefetch};
use crate::topology::region::{Region, Router};
use crate::topology::{Target, Topology};
use crate::units::{LinkId, PortId, RouterId, VcMask};

/// One link: an output port of one router and an input port of the next.
#[derive(Debug, Clone)]
#[repr(align(16))]
pub(crate) struct Link {
    /// The VCs that no packet holds. A link that is not used has none.
    pub free: VcMask,
    /// The router at the far end, or the topology's node if the link `ejects`.
    pub target: u32,
    /// The input port at the far end, or all ones if that is no router.
    pub arrival: PortId,
    pub onward: Onward,
}

/// What becomes of a packet that is sent on a link.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(2))]
pub(crate) struct Onward {
    /// Whether a router must hear of it. A node does only when the packet is whole.
    pub must_announce: bool,
    /// Whether it goes to a node or to another region. The link's far end is then the way back's.
    pub leaves: bool,
}

#[derive(Debug)]
pub(crate) struct Ports {
    pub links: Table<Link>,
    /// One more ends the outputs of the last.
    routers: Arc<[Router]>,
}

impl Ports {
    pub fn new(topology: &Topology, region: &Region, vcs: u32) -> Self {
        let link = |id| Link::new(topology, region, id, vcs);
        let routers = Arc::clone(&region.own_routers);
        Self { links: (0..region.link_ids()).map(link).collect(), routers }
    }

    pub fn prefetch(&self) {
        prefetch(&self.links.0);
        prefetch(&self.routers);
    }

    pub fn routers(&self) -> u32 {
        self.routers.len() as u32 - 1
    }

    /// The topology's id of a router.
    #[inline(always)]
    pub fn in_topology(&self, router: RouterId) -> RouterId {
        Records::of(&self.routers)[router].in_topology
    }

    /// The links that leave a router.
    #[inline(always)]
    pub fn outputs(&self, router: RouterId) -> Range<LinkId> {
        Records::of(&self.routers)[router].first_output
            ..Records::of(&self.routers)[router + 1].first_output
    }

    /// Every link that leaves a router, with that router.
    pub fn all_outputs(&self) -> impl Iterator<Item = (RouterId, LinkId)> {
        (0..self.routers()).flat_map(|router| self.outputs(router).map(move |link| (router, link)))
    }

    /// The first output of the router to which an input leads.
    #[inline(always)]
    pub fn first_output(&self, input: LinkId) -> LinkId {
        Records::of(&self.routers)[self.links[input].target].first_output
    }

    /// The same for any link, or 0 if it leads to a node.
    pub fn first_output_after(&self, link: &Link) -> LinkId {
        if link.ejects() { 0 } else { Records::of(&self.routers)[link.target].first_output }
    }
}

impl Link {
    #[inline(always)]
    pub fn ejects(&self) -> bool {
        !self.onward.must_announce
    }

    /// The router and the port at which it arrives, if any.
    pub fn entry(&self) -> Option<(RouterId, PortId)> {
        (self.arrival != PortId::MAX).then_some((self.target, self.arrival))
    }

    fn new(topology: &Topology, region: &Region, id: LinkId, vcs: u32) -> Self {
        let sent = region.sent_on(topology, id);
        let leaves = sent.is_some_and(|link| region.foreign_target(topology, link).is_some());
        let is_used = sent.is_some_and(|link| topology.target(link) != Target::Unused);
        let link = Self {
            free: if is_used { VcMask::all(vcs) } else { VcMask::EMPTY },
            target: 0,
            arrival: PortId::MAX,
            onward: Onward { must_announce: true, leaves },
        };
        match region.received_on(topology, id).map_or(Target::Unused, |it| topology.target(it)) {
            Target::Unused => link,
            Target::Node(node) => {
                Self { target: node, onward: Onward { must_announce: false, leaves: true }, ..link }
            }
            Target::Router { router, port } => {
                Self { target: region.router_beside(id, router), arrival: port, ..link }
            }
        }
    }
}
