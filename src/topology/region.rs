//! A network cut into runs of routers, each of which numbers its own links.
//!
//! A region's ids are its routers' outputs, then the one-way links that come in, then its nodes'
//! injection links. A link that crosses the border has only one of its ends here, so the two
//! directions of a two-way link share an id: the sending end of one and the receiving end of the other.

use std::ops::Range;

use super::{Target, Topology};
use crate::units::{LinkId, NodeId, RouterId};

/// Some consecutive routers, and the nodes that send into them.
#[derive(Debug, Clone)]
pub(crate) struct Region {
    pub routers: Range<RouterId>,
    pub nodes: Range<NodeId>,
    outputs: Range<LinkId>,
    /// The one-way links from other regions, in order.
    inbound: Vec<LinkId>,
    /// The regions with which it shares a link, in order.
    pub neighbours: Vec<u32>,
}

impl Region {
    /// The whole network, whose ids are the topology's.
    pub fn whole(topology: &Topology) -> Self {
        Self::new(topology, 0..topology.routers(), 0..topology.nodes())
    }

    fn new(topology: &Topology, routers: Range<RouterId>, nodes: Range<NodeId>) -> Self {
        let [start, end] =
            [routers.start, routers.end].map(|it| topology.first_outputs[it as usize]);
        Self { routers, nodes, outputs: start..end, inbound: Vec::new(), neighbours: Vec::new() }
    }

    /// At most `count` regions with about equally many links, unless the nodes are not numbered in the
    /// order of their routers.
    pub fn split(topology: &Topology, count: u32) -> Option<Vec<Self>> {
        let mut entries = (0..topology.nodes()).map(|node| topology.entry(node)).peekable();
        let (mut regions, mut first, mut nodes) = (Vec::new(), (0, 0), 0);
        for router in 0..topology.routers() {
            while entries.next_if(|entry| entry.is_none_or(|it| it.router <= router)).is_some() {
                nodes += 1;
            }
            let links = u64::from(topology.outputs(router).end + nodes);
            let is_full = links * u64::from(count)
                >= (regions.len() as u64 + 1) * u64::from(topology.link_ids());
            if router + 1 == topology.routers() || is_full && regions.len() + 1 < count as usize {
                regions.push(Self::new(topology, first.0..router + 1, first.1..nodes));
                first = (router + 1, nodes);
            }
        }
        let holds_own = |region: &Self| {
            let mut entries = region.nodes.clone().filter_map(|node| topology.entry(node));
            entries.all(|entry| region.routers.contains(&entry.router))
        };
        regions.iter().all(holds_own).then_some(())?;
        let mut last_seen_from = vec![usize::MAX; regions.len()];
        for from in 0..regions.len() {
            for link in regions[from].outputs.clone() {
                let Some(router) = regions[from].foreign_target(topology, link) else { continue };
                let to = index_of(&regions, router);
                if way_back(topology, link).is_none() {
                    regions[to].inbound.push(link);
                }
                if std::mem::replace(&mut last_seen_from[to], from) != from {
                    regions[from].neighbours.push(to as u32);
                    regions[to].neighbours.push(from as u32);
                }
            }
        }
        for region in &mut regions {
            region.neighbours.sort_unstable();
            region.neighbours.dedup();
        }
        Some(regions)
    }

    /// One more than its highest link id.
    pub fn link_ids(&self) -> u32 {
        self.first_injection_link() + self.nodes.len() as u32
    }

    pub fn first_injection_link(&self) -> LinkId {
        (self.outputs.len() + self.inbound.len()) as LinkId
    }

    /// The id of each router's first output, and one past the last.
    pub fn first_outputs(&self, topology: &Topology) -> impl Iterator<Item = LinkId> {
        let own = &topology.first_outputs[self.routers.start as usize..=self.routers.end as usize];
        own.iter().map(|link| link - self.outputs.start)
    }

    /// Whether its nodes also receive from its own routers, which a multistage network's do not.
    pub fn has_own_exits(&self, topology: &Topology) -> bool {
        self.nodes.clone().all(|node| self.routers.contains(&topology.exit(node).router))
    }

    /// The topology's link whose sending end has this id.
    pub fn sent_on(&self, topology: &Topology, id: LinkId) -> Option<LinkId> {
        match id.checked_sub(self.first_injection_link()) {
            Some(node) => Some(topology.injection_link(self.nodes.start + node)),
            None => Some(self.outputs.start + id).filter(|link| self.outputs.contains(link)),
        }
    }

    /// The topology's link whose receiving end has this id.
    pub fn received_on(&self, topology: &Topology, id: LinkId) -> Option<LinkId> {
        match self.sent_on(topology, id) {
            Some(link) if self.foreign_target(topology, link).is_some() => way_back(topology, link),
            Some(link) => Some(link),
            None => Some(self.inbound[id as usize - self.outputs.len()]),
        }
    }

    /// For an id on the border, the region across it and the id that it has there.
    pub fn across(&self, all: &[Self], topology: &Topology, id: LinkId) -> Option<(u32, LinkId)> {
        let (index, link) = match self.sent_on(topology, id) {
            Some(link) => {
                let index = index_of(all, self.foreign_target(topology, link)?) as u32;
                let Some(back) = way_back(topology, link) else {
                    let other = &all[index as usize];
                    let place = other.inbound.partition_point(|&it| it < link);
                    return Some((index, (other.outputs.len() + place) as LinkId));
                };
                (index, back)
            }
            None => {
                let link = self.inbound[id as usize - self.outputs.len()];
                (all.partition_point(|it| it.outputs.end <= link) as u32, link)
            }
        };
        Some((index, link - all[index as usize].outputs.start))
    }

    /// The router that a link leads to, if that is in another region.
    pub fn foreign_target(&self, topology: &Topology, link: LinkId) -> Option<RouterId> {
        match topology.target(link) {
            Target::Router { router, .. } if !self.routers.contains(&router) => Some(router),
            _ => None,
        }
    }
}

/// The region that has a router.
fn index_of(all: &[Region], router: RouterId) -> usize {
    // Most regions are equally long.
    let guess = (router / all[0].routers.end) as usize;
    match all.get(guess) {
        Some(region) if region.routers.contains(&router) => guess,
        _ => all.partition_point(|region| region.routers.end <= router),
    }
}

/// The other direction of a two-way link between routers.
fn way_back(topology: &Topology, link: LinkId) -> Option<LinkId> {
    let opposite = |link| match topology.target(link) {
        Target::Router { router, port } => topology.outputs(router).nth(port.into()),
        _ => None,
    };
    opposite(link).filter(|&back| opposite(back) == Some(link))
}
