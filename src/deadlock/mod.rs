//! Deadlock: proofs that it cannot happen, and the analysis of a network in which it has.
//!
//! A check goes through these files in turn. `explore` calls the routing function; `channels`
//! turns its records into vertices; `proof` numbers them. Failing that, `waits` finds channels that
//! could block each other, `placement` finds packets for them, and `replay` simulates these.

mod channels;
mod check;
mod explore;
mod flow;
mod graph;
mod knot;
mod knot_report;
mod limits;
mod place;
mod placement;
mod proof;
mod replay;
mod route_fault;
mod steered;
mod verdict;
mod waits;
mod witness;

#[doc(hidden)]
pub use check::{QuickProof, check, quick_proof};
pub(crate) use check::{check_unless, lost_route};
#[doc(hidden)]
pub use knot::knot;
pub use knot_report::{KnotReport, StuckPacket};
pub use place::{LinkRole, Place};
pub use proof::{Argument, Certificate, GraphSize};
#[doc(hidden)]
pub use replay::{Replay, replay};
pub use route_fault::{Fault, FaultKind};
pub use verdict::{Check, Finding, Verdict};
pub use witness::{Blocker, Witness};
