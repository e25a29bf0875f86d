//! What the nodes send: synthetic traffic, traces, rate matrices, collectives and distributed algorithms.

mod collectives;
mod matrix;
mod pattern;
pub mod processes;
pub mod synthetic;
pub(crate) mod traces;
mod traffic;

use std::sync::Arc;

pub use traffic::*;

use crate::link::FLIT_BITS;
use crate::network::NetworkSpec;
use crate::settings::{Entry, KeyInfo, Settings, keys_of};
use crate::topology::Topology;
use crate::units::NodeId;
use crate::{Error, Result};

/// The size of a flit where sizes come in bytes and `link.flit_bits` is not given.
const DEFAULT_FLIT_BITS: u32 = 128;

crate::keys! {
    /// What the nodes send.
    pub(crate) KIND: String = "workload.kind";
    /// The file of `workload.kind=trace` or `matrix`, or the tasks of `batch-balancing` or
    /// `task-farm`.
    pub FILE: std::path::PathBuf = "workload.file";
}

/// What a workload is built for.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The network.
    pub network: &'a NetworkSpec,
    /// `run.seed`.
    pub seed: u64,
}

/// A kind of workload.
pub type Kind = Entry<fn(&mut Settings, Context<'_>) -> Result<Arc<dyn Workload>>>;

/// Every kind.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    [synthetic::KINDS, traces::KINDS, matrix::KINDS, processes::KINDS, collectives::KINDS]
        .into_iter()
        .flatten()
}

/// Every setting under `[workload]`.
pub(crate) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    KEYS.iter().chain(synthetic::keys()).chain(keys_of(kinds()))
}

/// Builds the workload that the settings under `[workload]` describe.
pub(crate) fn from_settings(
    settings: &mut Settings,
    context: Context<'_>,
) -> Result<Arc<dyn Workload>> {
    (settings.pick(&KIND, "synthetic", kinds())?.build)(settings, context)
}

/// The flits that hold so many bytes.
fn flits_of_bytes(settings: &mut Settings, bytes: u32) -> Result<u64> {
    let flit_bits = settings.get_or(&FLIT_BITS, DEFAULT_FLIT_BITS)?;
    Ok((8 * u64::from(bytes)).div_ceil(flit_bits.into()))
}

/// Refuses a node, named by a `field` of a file, that cannot send or receive. The caller adds the
/// place.
#[inline(always)]
fn check_node(topology: &Topology, field: &str, node: NodeId) -> Result<()> {
    match node < topology.nodes() && topology.is_alive(node) {
        true => Ok(()),
        false => Err(unusable_node(topology, field, node)),
    }
}

#[cold]
fn unusable_node(topology: &Topology, field: &str, node: NodeId) -> Error {
    let (fault, remedy) = match topology.nodes() {
        nodes if node >= nodes => {
            ("does not exist", format!("use nodes 0 to {}, or a larger network", nodes - 1))
        }
        _ => ("has failed", "remove its traffic or the fault".to_owned()),
    };
    Error::new(format!("`{field}` is node {node}, which {fault}"), remedy)
}
