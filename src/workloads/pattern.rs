//! Where packets go, as plain data that can be both sampled and summed.

use std::ops::Range;

use rand::RngExt;
use rand::distr::Bernoulli;

use crate::random::Stream;
use crate::topology::Topology;
use crate::units::NodeId;

/// Each source sends a share of its packets evenly to its favourite nodes, and the rest evenly to
/// all live nodes, itself included.
#[derive(Debug, Clone)]
pub struct Pattern {
    live_nodes: Vec<NodeId>,
    are_all_alive: bool,
    favoured_share: f64,
    /// Draws whether a packet is in that share, unless it is 0.
    favour: Option<Bernoulli>,
    /// By source, its part of `favourites`. Empty if no share is favoured.
    lists: Vec<Range<u32>>,
    favourites: Vec<NodeId>,
}

impl Pattern {
    /// Every live node is as likely as any other.
    pub fn uniform(topology: &Topology) -> Self {
        let live_nodes: Vec<_> = topology.live_nodes().collect();
        Self {
            are_all_alive: live_nodes.len() == topology.nodes() as usize,
            live_nodes,
            favoured_share: 0.0,
            favour: None,
            lists: Vec::new(),
            favourites: Vec::new(),
        }
    }

    /// Each source has one destination. One whose destination has failed sends nothing.
    pub fn permutation(topology: &Topology, destination_of: impl Fn(NodeId) -> NodeId) -> Self {
        Self::favouring(topology, 1.0, |source| [destination_of(source)])
    }

    /// Each source sends `share` of its packets to favourites of its own.
    pub fn favouring<Nodes: IntoIterator<Item = NodeId>>(
        topology: &Topology,
        share: f64,
        mut favourites_of: impl FnMut(NodeId) -> Nodes,
    ) -> Self {
        let mut pattern =
            Self { favoured_share: share, favour: coin(share), ..Self::uniform(topology) };
        for source in 0..topology.nodes() {
            let start = pattern.favourites.len() as u32;
            pattern
                .favourites
                .extend(favourites_of(source).into_iter().filter(|&node| topology.is_alive(node)));
            pattern.lists.push(start..pattern.favourites.len() as u32);
        }
        pattern
    }

    /// Every source sends `share` of its packets to the same live nodes.
    pub fn converging(topology: &Topology, share: f64, favourites: Vec<NodeId>) -> Self {
        let lists = vec![0..favourites.len() as u32; topology.nodes() as usize];
        Self {
            favoured_share: share,
            favour: coin(share),
            lists,
            favourites,
            ..Self::uniform(topology)
        }
    }

    /// The sources of each run of `size` nodes send everything to that group's favourites.
    pub(super) fn by_group<Nodes: IntoIterator<Item = NodeId>>(
        topology: &Topology,
        size: u32,
        mut favourites_of: impl FnMut(u32) -> Nodes,
    ) -> Self {
        let mut pattern = Self::favouring(topology, 1.0, |source| {
            source.is_multiple_of(size).then(|| favourites_of(source / size)).into_iter().flatten()
        });
        for group in pattern.lists.chunks_mut(size as usize) {
            group.fill(group[0].clone());
        }
        pattern
    }

    /// The same pattern with node `node_at(n)` in the part of node n. No node may have failed.
    pub(super) fn renumbered(mut self, node_at: impl Fn(NodeId) -> NodeId) -> Self {
        self.favourites.iter_mut().for_each(|node| *node = node_at(*node));
        for (source, list) in (0..).zip(self.lists.clone()) {
            self.lists[node_at(source) as usize] = list;
        }
        self
    }

    /// Whether no node is favoured.
    pub(super) fn is_uniform(&self) -> bool {
        self.lists.is_empty()
    }

    /// Whether every node of the network is as likely as any other.
    pub(super) fn is_even(&self) -> bool {
        self.are_all_alive && self.favour.is_none()
    }

    /// The nodes that have not failed.
    pub fn live_nodes(&self) -> &[NodeId] {
        &self.live_nodes
    }

    /// The nodes that send.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        let has_somewhere =
            |&source: &NodeId| self.favoured_share < 1.0 || !self.favourites(source).is_empty();
        self.live_nodes.iter().copied().filter(has_somewhere)
    }

    /// The nodes that a source favours.
    #[inline]
    pub fn favourites(&self, source: NodeId) -> &[NodeId] {
        let list = self.lists.get(source as usize).cloned().unwrap_or_default();
        &self.favourites[list.start as usize..list.end as usize]
    }

    /// The share of a source's packets that go to its favourites.
    #[inline]
    pub fn favoured_share(&self, source: NodeId) -> f64 {
        if self.favourites(source).is_empty() { 0.0 } else { self.favoured_share }
    }

    /// About `count` sources and destinations, with weights. They are every pair, repeated so as
    /// to average over a routing's random choices, or a sample if there are more pairs than that.
    pub(super) fn typical_pairs(
        &self,
        count: usize,
        random: &mut Stream,
    ) -> Vec<(NodeId, NodeId, f64)> {
        let sources: Vec<_> = self.sources().collect();
        let pairs_from = |&source: &NodeId| {
            let share = self.favoured_share(source);
            [(self.favourites(source), share), (&self.live_nodes[..], 1.0 - share)]
                .into_iter()
                .filter(|&(_, share)| share > 0.0)
                .flat_map(move |(nodes, share)| {
                    nodes.iter().map(move |&node| (source, node, share / nodes.len() as f64))
                })
        };
        let pairs: Vec<_> = sources.iter().flat_map(pairs_from).take(count + 1).collect();
        if pairs.len() <= count {
            return pairs.repeat(count / pairs.len().max(1));
        }
        let sample = |index: usize| {
            let source = sources
                [random.random_range(index * sources.len()..(index + 1) * sources.len()) / count];
            (source, self.destination(source, random), 1.0)
        };
        (0..count).map(sample).collect()
    }

    /// Draws a packet's destination.
    #[inline(always)]
    pub fn destination(&self, source: NodeId, random: &mut Stream) -> NodeId {
        // On a large network a look into the list of nodes would miss the cache.
        let any_node =
            |random: &mut Stream| match random.random_range(0..self.live_nodes.len() as u32) {
                index if self.are_all_alive => index,
                index => self.live_nodes[index as usize],
            };
        let Some(coin) = self.favour else { return any_node(random) };
        match self.favourites(source) {
            nodes if nodes.is_empty() || !random.sample(coin) => any_node(random),
            nodes => nodes[random.random_range(0..nodes.len() as u32) as usize],
        }
    }
}

fn coin(share: f64) -> Option<Bernoulli> {
    (share > 0.0).then(|| Bernoulli::new(share).expect("a share is at most 1"))
}
