//! Distributed algorithms: state machines that know only their own state and the messages that
//! reach them through the simulated network.
//!
//! Implement [`Process`] for the state machine and [`Algorithm`] for the whole, then hand that to
//! [`Machine::running`]. `examples/own_algorithm.rs` does so in one short file.

mod algorithms;
mod balancing;
mod farm;
mod graph;
mod runtime;
mod shared_keys;
mod tasks;

pub use graph::{Edge, Graph, Neighbours};
pub use runtime::{Algorithm, Io, Machine, Message, Process, Sent, Tally};

use super::Kind;

/// A process, numbered from 0.
pub type ProcessId = u32;

/// The most processes of one algorithm.
const MOST_PROCESSES: u32 = 1 << 24;
/// The most flits that a setting or a file may give to one part of a message.
const MOST_MESSAGE_FLITS: u32 = 1 << 20;

/// The entries of this folder.
pub(crate) const KINDS: &[Kind] = &[
    algorithms::floodmax::KIND,
    algorithms::election::KIND,
    algorithms::tree_election::KIND,
    algorithms::spanning_tree::TREE,
    algorithms::spanning_tree::SUM,
    algorithms::spanning_tree::MAXIMUM,
    algorithms::shortest_paths::ASYNC_BFS,
    algorithms::shortest_paths::BELLMAN_FORD,
    algorithms::layered_bfs::LAYERED,
    algorithms::layered_bfs::HYBRID,
    algorithms::diameter::KIND,
    algorithms::ghs::KIND,
    balancing::sharing::KIND,
    balancing::batch::KIND,
    farm::KIND,
];
