//! The parts of a latency.

use serde::{Deserialize, Serialize};

/// The five parts of a latency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LatencyParts<T> {
    /// From creation until the head leaves the source.
    pub source_queue: T,
    /// The routers' stages, and the destination's overhead.
    pub pipeline: T,
    /// The delays of the links.
    pub wire: T,
    /// The rest of what the packet would take alone on its path: the time for its flits to follow.
    pub serialization: T,
    /// What other packets added after it left the source.
    pub contention: T,
}

impl<T: Copy> LatencyParts<T> {
    /// Each part with its name, in the order in which a packet meets them.
    pub fn named(&self) -> [(&'static str, T); 5] {
        [
            ("source queue", self.source_queue),
            ("pipeline", self.pipeline),
            ("wire", self.wire),
            ("serialisation", self.serialization),
            ("contention", self.contention),
        ]
    }

    /// Combines each part with the same part of another.
    pub(super) fn zip<U>(self, other: Self, join: impl Fn(T, T) -> U) -> LatencyParts<U> {
        LatencyParts {
            source_queue: join(self.source_queue, other.source_queue),
            pipeline: join(self.pipeline, other.pipeline),
            wire: join(self.wire, other.wire),
            serialization: join(self.serialization, other.serialization),
            contention: join(self.contention, other.contention),
        }
    }
}
