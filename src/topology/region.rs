//! A network cut into regions, each of which numbers its own routers, nodes and links.
//!
//! A region's link ids are its routers' outputs, then the one-way links that come in, then its nodes'
//! injection links. A link that crosses the border has only one of its ends here, so the two
//! directions of a two-way link share an id: the sending end of one and the receiving end of the other.
//!
//! Where there are several physical networks, a region has its part of each. Its routers, and each of the
//! three kinds of link, are then those of each network in turn.

use std::ops::Range;
use std::sync::Arc;

use super::{Target, Topology};
use crate::table::Records;
use crate::units::{LinkId, NodeId, RouterId};

/// A shape's own parts are taken if none has more than this many times its share of the routers,
const MOST_SHARES: f64 = 1.25;
/// or if threads can even them out, because none has more than this fraction.
const SMALL_PART: f64 = 1.0 / 32.0;

/// A region's routers or nodes. All of the network's have *places*, in the order of their regions.
#[derive(Debug, Clone)]
pub(crate) struct Members {
    /// By the topology's id.
    places: Arc<[u32]>,
    pub own: Range<u32>,
}

impl Members {
    /// The members of each of so many `parts`, with the topology's ids in the order of their own.
    fn of_each(part_of: &[u32], parts: u32) -> impl Iterator<Item = (Self, Vec<u32>)> + use<> {
        let mut ids = vec![Vec::new(); parts as usize];
        (0..).zip(part_of).for_each(|(id, &part)| ids[part as usize].push(id));
        let mut places = vec![0; part_of.len()];
        (0..).zip(ids.iter().flatten()).for_each(|(place, &id)| places[id as usize] = place);
        let (places, mut end) = (Arc::<[u32]>::from(places), 0);
        ids.into_iter().map(move |ids| {
            let own = end..end + ids.len() as u32;
            end = own.end;
            (Self { places: Arc::clone(&places), own }, ids)
        })
    }

    pub fn count(&self) -> usize {
        self.own.len()
    }

    /// The place of any of the topology's ids.
    #[inline(always)]
    pub fn place(&self, id: u32) -> &u32 {
        &Records::of(&self.places)[id]
    }

    /// The region's own id for one that it has.
    #[inline(always)]
    pub fn own_id(&self, id: u32) -> u32 {
        self.place(id) - self.own.start
    }

    fn has(&self, id: u32) -> bool {
        self.own.contains(self.place(id))
    }
}

/// One of a region's routers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Router {
    /// The link that leaves its port 0.
    pub first_output: LinkId,
    pub in_topology: RouterId,
}

/// Some routers, and the nodes that send into them.
#[derive(Debug, Clone)]
pub(crate) struct Region {
    pub routers: Members,
    pub nodes: Members,
    /// The physical networks.
    pub networks: u32,
    /// By its own id. One more ends the outputs of the last.
    pub own_routers: Arc<[Router]>,
    own_nodes: Arc<[NodeId]>,
    /// The one-way links from other regions, in order.
    inbound: Vec<LinkId>,
    /// The regions with which it shares a link, in order.
    pub neighbours: Vec<u32>,
}

impl Region {
    /// At most `count` regions of so many physical `networks`. If both are 1, the ids are the topology's.
    pub fn split(topology: &Topology, count: u32, networks: u32) -> Vec<Self> {
        let of_routers = parts(topology, count);
        let of_node =
            |node| of_routers[topology.entry(node).unwrap_or(topology.exit(node)).router as usize];
        let of_nodes: Vec<_> = (0..topology.nodes()).map(of_node).collect();
        let members = Members::of_each(&of_routers, count).zip(Members::of_each(&of_nodes, count));
        let used = members.filter(|((routers, _), _)| routers.count() > 0);
        let regions = used.map(|(routers, nodes)| Self::new(topology, routers, nodes)).collect();
        join(regions, topology).into_iter().map(|it| it.copied(networks)).collect()
    }

    fn copied(self, networks: u32) -> Self {
        let (routers, outputs) = (&self.own_routers[..self.routers.count()], self.output_count());
        let copy = |network| {
            let first = network * outputs;
            routers.iter().map(move |it| Router { first_output: first + it.first_output, ..*it })
        };
        let end = Router { first_output: networks * outputs, in_topology: RouterId::MAX };
        let own_routers = (0..networks).flat_map(copy).chain([end]).collect();
        Self { networks, own_routers, ..self }
    }

    fn new(
        topology: &Topology,
        (routers, router_ids): (Members, Vec<RouterId>),
        (nodes, node_ids): (Members, Vec<NodeId>),
    ) -> Self {
        let (mut own_routers, mut first_output) = (Vec::new(), 0);
        for in_topology in router_ids {
            own_routers.push(Router { first_output, in_topology });
            first_output += topology.outputs(in_topology).len() as LinkId;
        }
        own_routers.push(Router { first_output, in_topology: RouterId::MAX });
        let (own_routers, own_nodes) = (own_routers.into(), node_ids.into());
        let (inbound, neighbours) = Default::default();
        Self { routers, nodes, networks: 1, own_routers, own_nodes, inbound, neighbours }
    }

    pub fn is_whole(&self) -> bool {
        self.routers.count() == self.routers.places.len()
    }

    fn output_count(&self) -> u32 {
        self.own_routers[self.own_routers.len() - 1].first_output
    }

    /// One more than its highest link id.
    pub fn link_ids(&self) -> u32 {
        self.first_injection_link() + self.nodes.count() as u32 * self.networks
    }

    pub fn first_injection_link(&self) -> LinkId {
        self.output_count() + self.inbound.len() as LinkId * self.networks
    }

    /// The physical network that a link is in.
    fn network_of(&self, id: LinkId) -> u32 {
        let (first, end) = match (self.output_count(), self.first_injection_link()) {
            _ if self.networks == 1 => return 0,
            (outputs, _) if id < outputs => (0, outputs),
            (outputs, injection) if id < injection => (outputs, injection),
            (_, injection) => (injection, self.link_ids()),
        };
        (id - first) / ((end - first) / self.networks)
    }

    /// The own id of one of its routers, in the physical network of a link.
    pub fn router_beside(&self, id: LinkId, router: RouterId) -> RouterId {
        self.router_in(self.network_of(id), router)
    }

    fn router_in(&self, network: u32, router: RouterId) -> RouterId {
        network * self.routers.count() as u32 + self.routers.own_id(router)
    }

    fn inbound_link(&self, id: LinkId) -> LinkId {
        self.inbound[(id - self.output_count()) as usize % self.inbound.len()]
    }

    /// Whether its nodes also receive from its own routers.
    pub fn has_own_exits(&self, topology: &Topology) -> bool {
        self.own_nodes.iter().all(|&node| self.routers.has(topology.exit(node).router))
    }

    /// The topology's link whose sending end has this id.
    pub fn sent_on(&self, topology: &Topology, id: LinkId) -> Option<LinkId> {
        if let Some(node) = id.checked_sub(self.first_injection_link()) {
            return Some(
                topology.injection_link(self.own_nodes[node as usize % self.own_nodes.len()]),
            );
        }
        (id < self.output_count()).then(|| {
            let router = self.own_routers[run_with(&self.own_routers, id, |it| it.first_output)];
            topology.outputs(router.in_topology).start + id - router.first_output
        })
    }

    /// The topology's link whose receiving end has this id.
    pub fn received_on(&self, topology: &Topology, id: LinkId) -> Option<LinkId> {
        match self.sent_on(topology, id) {
            Some(link) if self.foreign_target(topology, link).is_some() => way_back(topology, link),
            Some(link) => Some(link),
            None => Some(self.inbound_link(id)),
        }
    }

    /// For an id on the border, the region across it and the id that it has there.
    pub fn across(&self, all: &[Self], topology: &Topology, id: LinkId) -> Option<(u32, LinkId)> {
        let (router, link) = match self.sent_on(topology, id) {
            Some(link) => {
                let router = self.foreign_target(topology, link)?;
                let Some(back) = way_back(topology, link) else {
                    let index = index_of(all, router);
                    let inbound = &all[index].inbound;
                    let place = inbound.partition_point(|&it| it < link)
                        + self.network_of(id) as usize * inbound.len();
                    return Some((index as u32, all[index].output_count() + place as LinkId));
                };
                (router, back)
            }
            None => {
                let link = self.inbound_link(id);
                (topology.origin(link)?.router, link)
            }
        };
        let index = index_of(all, router);
        let own = all[index].router_in(self.network_of(id), router);
        let first = all[index].own_routers[own as usize].first_output;
        Some((index as u32, first + link - topology.outputs(router).start))
    }

    /// The router that a link leads to, if that is in another region.
    pub fn foreign_target(&self, topology: &Topology, link: LinkId) -> Option<RouterId> {
        match topology.target(link) {
            Target::Router { router, .. } if !self.routers.has(router) => Some(router),
            _ => None,
        }
    }
}

/// By router, which of `count` parts it is in: the shape's own, or else runs with equally many links.
fn parts(topology: &Topology, count: u32) -> Vec<u32> {
    let is_even = |parts: &Vec<u32>| {
        assert_eq!(parts.len(), topology.routers() as usize, "each router needs a part");
        let mut sizes = vec![0_u32; count as usize];
        parts.iter().for_each(|&part| sizes[part as usize] += 1);
        let most = SMALL_PART.max(MOST_SHARES / f64::from(count)) * parts.len() as f64;
        sizes.iter().all(|&size| f64::from(size) <= most)
    };
    topology.shape().parts(count).filter(is_even).unwrap_or_else(|| {
        let links = u64::from(topology.injection_link(0)) + 1;
        let middle = |outputs: Range<LinkId>| u64::from(outputs.start.midpoint(outputs.end));
        let part = |router| (middle(topology.outputs(router)) * u64::from(count) / links) as u32;
        (0..topology.routers()).map(part).collect()
    })
}

/// Lists each region's neighbours and inbound links.
fn join(mut regions: Vec<Region>, topology: &Topology) -> Vec<Region> {
    let mut last_seen_from = vec![usize::MAX; regions.len()];
    for from in 0..regions.len() {
        let routers = Arc::clone(&regions[from].own_routers);
        for link in
            routers[..routers.len() - 1].iter().flat_map(|it| topology.outputs(it.in_topology))
        {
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
        region.inbound.sort_unstable();
        region.neighbours.sort_unstable();
        region.neighbours.dedup();
    }
    regions
}

/// The region that has a router.
fn index_of(all: &[Region], router: RouterId) -> usize {
    run_with(all, *all[0].routers.place(router), |region| region.routers.own.start)
}

/// The last of some runs whose `start` is at most `number`. The first starts at 0.
#[inline]
fn run_with<T>(runs: &[T], number: u32, start: impl Fn(&T) -> u32) -> usize {
    // Most runs are equally long.
    let guess =
        runs.get(1).and_then(|second| number.checked_div(start(second))).unwrap_or(0) as usize;
    match runs.get(guess..guess + 2) {
        Some([run, next]) if (start(run)..start(next)).contains(&number) => guess,
        _ => runs.partition_point(|run| start(run) <= number) - 1,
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
