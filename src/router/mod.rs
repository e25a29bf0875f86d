//! Input-queued routers with virtual channels and credits.
//!
//! No router is an object. Each stage of the pipeline is one loop over the packets that are in that
//! stage anywhere in the network, so idle routers cost nothing and the loops are long.

pub(crate) mod allocator;
pub(crate) mod arbiter;
pub(crate) mod banks;
pub(crate) mod buffers;
mod choosing;
pub(crate) mod clock;
pub(crate) mod connection;
mod crosspoint;
pub(crate) mod demand;
mod diagonals;
pub(crate) mod lanes;
pub(crate) mod offer;
pub(crate) mod packets;
mod pointers;
pub(crate) mod ports;
mod queueing;
pub(crate) mod route_computation;
pub(crate) mod settings;
mod suitor;
pub(crate) mod switch;
mod switch_options;
pub(crate) mod trains;
mod traversal;
pub(crate) mod vc_allocation;

pub use clock::Clock;
pub use settings::{
    AllocatorKind, Arbitration, Buffering, Classes, MOST_FLITS, RouterSettings, Switching,
};
