//! Where each router's wavefront starts. It moves on in every tick in which the router has a request.

use super::clock::Tick;
use super::ports::Ports;
use super::{AllocatorKind, RouterSettings};
use crate::table::{Records, Table};
use crate::units::LinkId;

/// One router's.
#[derive(Debug, Clone, Copy)]
pub(super) struct Diagonal {
    /// The ticks with a request before `until`, plus the id of the first output and two full turns.
    turns: u64,
    until: Tick,
    /// The side of the router's square of inputs and outputs.
    size: u32,
}

/// By router, or empty unless the allocator is a wavefront. A port has `inputs` rows of the square
/// and `outputs` columns.
pub(super) fn diagonals(
    settings: &RouterSettings,
    ports: &Ports,
    [inputs, outputs]: [u32; 2],
) -> Table<Diagonal> {
    let routers = if settings.allocator == AllocatorKind::Wavefront { ports.routers() } else { 0 };
    let diagonal = |router| {
        let links = ports.outputs(router);
        let size = links.len().max(1) as u32 * inputs.max(outputs);
        Diagonal { turns: u64::from(links.start * outputs + 2 * size), until: 0, size }
    };
    (0..routers).map(diagonal).collect()
}

impl Records<Diagonal> {
    #[inline(always)]
    pub(super) fn are_used(&self) -> bool {
        !self.0.is_empty()
    }
}

impl Diagonal {
    /// Notes that the router has a request in each of some `ticks` from `tick` on.
    #[inline(always)]
    pub fn turn(&mut self, tick: Tick, ticks: u32) {
        let end = (tick + Tick::from(ticks)).max(self.until);
        self.turns += end - std::mem::replace(&mut self.until, end).max(tick);
    }

    /// The output, counted from the `first`, that is on the first diagonal with row 0 in `tick`, and
    /// the ticks from then on for which it has already turned.
    pub fn position(mut self, tick: Tick, first: LinkId) -> (u32, u32) {
        self.turn(tick, 0);
        ((self.priority(tick, 0, first) + 1) % self.size, (self.until - tick) as u32)
    }

    /// Gives it a [`position`](Self::position).
    pub fn move_to(&mut self, (output, ticks): (u32, u32), tick: Tick, first: LinkId) {
        self.turns = u64::from(first + 3 * self.size + output - 1 + ticks);
        self.until = tick + Tick::from(ticks);
    }

    /// How many diagonals come after that of a `row` and an `output`'s id, once it has turned in `tick`.
    #[inline(always)]
    pub fn priority(&self, tick: Tick, row: u32, output: u32) -> u32 {
        let before_start = self.turns - (self.until - tick);
        ((before_start - u64::from(row + output)) % u64::from(self.size)) as u32
    }
}
