//! What each source knows: the states in which its packets for each destination may start.

use super::lists::{EMPTY, ListId, Lists};
use crate::routing::{RouteState, Routing};
use crate::units::{NodeId, VcMask};

/// The equally likely starts of each pair of nodes. A pair that was given none starts in state 0.
pub struct Starts {
    nodes: usize,
    /// By destination and source. Empty until some pair needs it.
    pairs: Vec<ListId>,
    lists: Lists<u32>,
    /// By destination. Empty if any VC will do.
    pub entry_vcs: Vec<VcMask>,
}

impl Starts {
    pub fn new(nodes: u32) -> Self {
        Self {
            nodes: nodes as usize,
            pairs: Vec::new(),
            lists: Lists::new(),
            entry_vcs: Vec::new(),
        }
    }

    /// Takes over the VCs by which a routing lets packets enter.
    pub fn enter_as(&mut self, routing: &dyn Routing) {
        self.entry_vcs = (0..self.nodes as NodeId).map_while(|it| routing.entry_vcs(it)).collect();
    }

    pub fn set(&mut self, source: NodeId, destination: NodeId, states: &[u32]) {
        if states != [0] {
            self.pairs.resize(self.nodes * self.nodes, EMPTY);
            let pair = self.pair(source, destination);
            self.pairs[pair] = self.lists.insert(states);
        }
    }

    /// The states that a pair was given.
    #[inline]
    pub fn given(&self, source: NodeId, destination: NodeId) -> &[u32] {
        self.pairs.get(self.pair(source, destination)).map_or(&[], |&list| self.lists.get(list))
    }

    /// The states that any pair was given.
    pub fn all_given(&self) -> &[u32] {
        self.lists.items()
    }

    #[inline]
    pub fn count(&self, source: NodeId, destination: NodeId) -> u64 {
        self.given(source, destination).len().max(1) as u64
    }

    #[inline]
    pub fn state(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        self.given(source, destination).get(index as usize).map_or(0, |&state| state.into())
    }

    pub fn seal(&mut self) {
        self.lists.seal();
    }

    #[inline]
    fn pair(&self, source: NodeId, destination: NodeId) -> usize {
        destination as usize * self.nodes + source as usize
    }
}

/// The methods of [`Routing`](crate::routing::Routing) that a field `starts` answers.
macro_rules! starts_from_field {
    () => {
        fn starts(&self, source: $crate::units::NodeId, destination: $crate::units::NodeId) -> u64 {
            self.starts.count(source, destination)
        }

        fn start(
            &self,
            source: $crate::units::NodeId,
            destination: $crate::units::NodeId,
            index: u64,
        ) -> $crate::routing::RouteState {
            self.starts.state(source, destination, index)
        }

        fn entry_vcs(&self, destination: $crate::units::NodeId) -> Option<$crate::units::VcMask> {
            self.starts.entry_vcs.get(destination as usize).copied()
        }
    };
}
pub(super) use starts_from_field;
