//! Studies of a network: one run, a sweep over loads, the scaling tables.

pub mod channel_load;
mod footprint;
pub mod observe;
pub mod run;
#[doc(hidden)]
pub mod scaling;
mod scenario;
mod simulation;
pub mod sweep;
mod verdict;

#[doc(hidden)]
pub use scenario::{Scenario, catalogue};
#[doc(hidden)]
pub use simulation::Simulation;
