//! A region's wiring, in its own ids.

use std::ops::Range;

use super::RouterSettings;
use crate::table::{Table, prefetch};
use crate::topology::region::Region;
use crate::topology::{Target, Topology};
use crate::units::{LinkId, PortId, RouterId};

/// One link: an output port of one router and an input port of the next.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    /// The router at the far end, or the topology's node if the link `ejects`.
    pub target: u32,
    /// The input port at the far end.
    pub arrival: PortId,
    /// The flit, counted from 1, on whose departure the far end hears of a packet: 1, or all ones for
    /// the tail. It is 0 for a node, which hears when the connection finishes.
    announcing: i8,
    /// Whether what is sent on it goes to another region. The far end is then the way back's.
    pub leaves: bool,
}

#[derive(Debug)]
pub(crate) struct Ports {
    pub links: Table<Link>,
    /// By router, the link that leaves its port 0, and one past the last.
    first_outputs: Table<LinkId>,
    /// The topology's id of the region's first router.
    pub first_router: RouterId,
}

impl Ports {
    pub fn new(topology: &Topology, region: &Region, settings: &RouterSettings) -> Self {
        let link = |id| Link::new(topology, region, id, settings);
        Self {
            links: (0..region.link_ids()).map(link).collect(),
            first_outputs: region.first_outputs(topology).collect(),
            first_router: region.routers.start,
        }
    }

    pub fn prefetch(&self) {
        prefetch(&self.links.0);
        prefetch(&self.first_outputs.0);
    }

    pub fn routers(&self) -> u32 {
        self.first_outputs.0.len() as u32 - 1
    }

    /// The links that leave a router.
    #[inline(always)]
    pub fn outputs(&self, router: RouterId) -> Range<LinkId> {
        self.first_outputs[router]..self.first_outputs[router + 1]
    }

    /// The first output of the router to which a link leads, or 0 if it leads to a node.
    pub fn first_output_after(&self, link: &Link) -> LinkId {
        if link.ejects() { 0 } else { self.first_outputs[link.target] }
    }

    /// The link that leaves by a port which a routing has chosen, after the link `input`.
    #[inline(always)]
    pub fn output(&self, input: LinkId, port: PortId) -> LinkId {
        let outputs = self.outputs(self.links[input].target);
        let link = outputs.start + LinkId::from(port);
        assert!(link < outputs.end, "the routing chose a port that the router does not have");
        link
    }
}

impl Link {
    #[inline(always)]
    pub fn ejects(&self) -> bool {
        self.announcing == 0
    }

    /// After how many of a packet's `flits` the router at the far end hears of it, or 0 for a node.
    #[inline(always)]
    pub fn announcing_flit(&self, flits: u32) -> u32 {
        flits.min(self.announcing as u32)
    }

    fn new(topology: &Topology, region: &Region, id: LinkId, settings: &RouterSettings) -> Self {
        let sent = region.sent_on(topology, id);
        let link = Self {
            target: 0,
            arrival: 0,
            announcing: if settings.announces_tails() { -1 } else { 1 },
            leaves: sent.is_some_and(|link| region.foreign_target(topology, link).is_some()),
        };
        match region.received_on(topology, id).map_or(Target::Unused, |it| topology.target(it)) {
            Target::Unused => link,
            Target::Node(node) => Self { target: node, announcing: 0, ..link },
            Target::Router { router, port } => {
                Self { target: router - region.routers.start, arrival: port, ..link }
            }
        }
    }
}
