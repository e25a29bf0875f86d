//! The engine.

pub mod against_reference;
mod allocation;
mod bus;
mod memory;
mod misuse;
mod options;
mod reference;
mod separate_networks;
mod tiles;
mod zero_load;
