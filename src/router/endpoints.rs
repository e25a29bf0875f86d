//! How a region numbers its nodes' ends of the network, and their queues.

use super::Classes;
use crate::topology::region::{Members, Region};
use crate::units::NodeId;

/// An *endpoint* is one node on one physical network. It has a queue for each class that travels there.
#[derive(Debug, Clone)]
pub(crate) struct Endpoints {
    pub nodes: Members,
    count: u32,
    /// From a node's endpoint for one class to that for the next: 0 unless their networks are separate.
    class_step: u32,
    /// The queues of one.
    pub classes: u32,
}

impl Endpoints {
    pub fn new(region: &Region, classes: Classes) -> Self {
        let nodes = region.nodes.count() as u32;
        Self {
            nodes: region.nodes.clone(),
            count: nodes * classes.physical_networks(),
            class_step: if classes.are_separate { nodes } else { 0 },
            classes: classes.count / classes.physical_networks(),
        }
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn queues(&self) -> usize {
        self.count() * self.classes as usize
    }

    /// The one by which a class leaves or reaches a node. That of class 0 has the node's own id.
    #[inline(always)]
    pub fn of(&self, node: NodeId, class: u8) -> u32 {
        self.nodes.own_id(node) + self.class_step * u32::from(class)
    }

    /// An endpoint's queue for a class that travels there.
    #[inline(always)]
    pub fn queue_at(&self, endpoint: u32, class: u8) -> u32 {
        if self.classes == 1 { endpoint } else { endpoint * self.classes + u32::from(class) }
    }

    #[inline(always)]
    pub fn queue_of(&self, node: NodeId, class: u8) -> u32 {
        self.queue_at(self.of(node, class), class)
    }
}
