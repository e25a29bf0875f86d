//! The queue of an open-loop source.

use super::{Generator, NodeStream};
use crate::network::Offer;
use crate::units::{Cycle, NodeId};
use crate::workloads::Created;

/// A node's next packet is drawn only when its last has left. The source queue is then just the
/// part of the node's random sequence that lies in the past, and takes no memory however long.
pub(crate) struct SourceQueue {
    pub node: NodeId,
    stream: NodeStream,
    /// The length of the packet that has been offered and has not left, or 0 if it sends none.
    pending_flits: u32,
}

impl SourceQueue {
    pub fn new(node: NodeId, stream: NodeStream) -> Self {
        Self { node, stream, pending_flits: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self, generator: &Generator) -> Offer {
        self.draw(
            #[inline(always)]
            |node, stream| generator.next(node, stream),
        )
    }

    /// The same with a function that stands for its generator.
    #[inline(always)]
    pub fn draw(&mut self, next: impl FnOnce(NodeId, &mut NodeStream) -> Offer) -> Offer {
        let offer = next(self.node, &mut self.stream);
        self.pending_flits = offer.flits;
        offer
    }

    /// The creation cycle and length of the packet that was drawn last.
    fn pending(&self) -> Option<(Cycle, u32)> {
        (self.pending_flits > 0).then(|| (self.stream.last_creation(), self.pending_flits))
    }

    /// How long its oldest packet has waited.
    pub fn wait(&self, now: Cycle) -> Cycle {
        self.pending().map_or(0, |(created, _)| now.saturating_sub(created))
    }

    /// Adds to `total` the packets that were created before `now` and have not left.
    pub fn count(&self, generator: &Generator, now: Cycle, total: &mut Created) {
        let (mut stream, mut next) = (self.stream.clone(), self.pending());
        while let Some((_, flits)) = next.filter(|&(created, _)| created < now) {
            total.add(flits);
            let offer = generator.next(self.node, &mut stream);
            next = Some((offer.created, offer.flits));
        }
    }
}
