//! The switch's round-robin pointers.

use super::arbiter::Seat;
use super::buffers::Buffers;
use super::crosspoint::Crosspoint;
use crate::table::{Records, Table};

/// The last winners at the switch input and at the switch output with one id.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pointers {
    pub as_input: Seat,
    pub as_output: Seat,
}

impl Pointers {
    pub fn all(Buffers { ports, settings, .. }: &Buffers) -> Table<Self> {
        let (links, inputs, outputs) =
            (&ports.links.0, settings.input_speedup, settings.output_speedup);
        let unused = Self { as_input: Seat::before(0), as_output: Seat::before(0) };
        let mut all = vec![unused; links.len() * inputs.max(outputs) as usize];
        for (own, link) in all.chunks_mut(inputs as usize).zip(links) {
            let as_input = Seat::before(ports.first_output_after(link) * outputs);
            own.fill(Self { as_input, ..unused });
        }
        Table(all)
    }

    /// Moves both pointers past a winner.
    #[inline(always)]
    pub fn pass(all: &mut Records<Self>, winner: Crosspoint) {
        all[winner.input].as_input = winner.at_input;
        all[winner.output].as_output = winner.at_output;
    }
}
