//! Input-queued routers with virtual channels and credits.
//!
//! No router is an object. Each stage of the pipeline is one loop over the packets that are in that
//! stage anywhere in the network, so idle routers cost nothing and the loops are long.
//!
//! Some functions are compiled twice, by a parameter `SINGLE`. It says that every packet is one flit and
//! that the router has none of the rarer options. A head then stands for its flit, which need not be
//! counted, and one record serves all of a packet's hops.

pub(crate) mod allocator;
mod apart;
pub(crate) mod arbiter;
pub(crate) mod banks;
pub(crate) mod buffers;
mod choosing;
mod claims;
pub(crate) mod clock;
mod contest;
mod crosspoint;
pub(crate) mod demand;
mod diagonals;
pub(crate) mod endpoints;
mod grants;
mod heads;
pub(crate) mod hops;
pub(crate) mod lanes;
pub(crate) mod offer;
pub(crate) mod packets;
mod places;
mod pointers;
pub(crate) mod ports;
mod queueing;
mod route_batches;
pub(crate) mod route_computation;
pub(crate) mod routes;
pub(crate) mod settings;
pub(crate) mod single_switch;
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
