//! Endless random traffic: a pattern says where packets go, and a generator when.

mod batch;
mod flows;
mod generator;
mod mixed;
mod open_loop;
mod patterns;
mod request_reply;
mod senders;
mod source_queue;

pub use super::pattern::Pattern;
pub(crate) use generator::{Generator, NodeStream};
pub(crate) use generator::{LOAD, PACKET_FLITS, message::MESSAGE_BYTES};
pub(crate) use mixed::KIND as MIXED;
#[doc(hidden)]
pub use patterns::PATTERNS;
pub use patterns::PatternEntry;
pub(super) use source_queue::SourceQueue;

use super::Kind;
use crate::settings::KeyInfo;

/// The kinds of this folder.
pub(crate) const KINDS: &[Kind] = &[open_loop::KIND, request_reply::KIND, mixed::KIND, batch::KIND];

/// The settings that these kinds share.
pub(crate) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    generator::KEYS.iter().chain(patterns::keys())
}
