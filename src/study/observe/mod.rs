//! Where and why a network behaves as it does: its bottleneck, the measurements that a run takes on
//! request, and the journeys of its packets.

mod bottleneck;
mod deliveries;
mod ending;
mod frames;
mod journey;
mod lone;
mod parts;
mod recorder;
mod replay;
mod series;
mod split;
mod tables;
mod tracker;

pub use super::scenario::measures::*;
pub use crate::network::Stall;
pub use bottleneck::{Bottleneck, Cause};
pub(super) use ending::Ending;
pub use frames::{FlitPlace, FlitRun, FramePacket, Frames};
pub use journey::{Journey, Stage, Step};
pub use parts::LatencyParts;
pub(super) use recorder::Recorder;
#[doc(hidden)]
pub use replay::journeys;
pub use tables::*;
