//! The outputs' arbiters of a bank. Each bit of a byte is one output's, so a *plane* of eight is
//! decided in two passes over the input ports.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::rows::{MOST_PORTS, PORT_SHIFT, Row, Vector};
use super::shape::Shape;

/// One plane.
#[derive(Debug)]
#[repr(align(64))]
pub(super) struct Outputs {
    /// The bit of each port field of a seat, or 0 if it is in another plane. It repeats every 16 bytes.
    bits: Row,
    /// By input port.
    wanted: [Row; MOST_PORTS as usize],
    pub won: [Row; MOST_PORTS as usize],
}

impl Outputs {
    pub fn new(shape: Shape, plane: u32) -> Self {
        let bit = |port| Some(shape.output_bit(port as u32)).filter(|it| it.0 == plane);
        let bits = std::array::from_fn(|port| bit(port).map_or(0, |(_, bit)| bit));
        Self { bits, wanted: [[0; _]; _], won: [[0; _]; _] }
    }

    /// The outputs of some seats.
    #[inline(always)]
    pub fn of_seats<S: Simd>(&self, seats: u8x64<S>) -> u8x64<S> {
        self.bits.load(seats.simd).swizzle_dyn_within_blocks(seats >> PORT_SHIFT)
    }

    /// The same where 0 stands for no seat.
    #[inline(always)]
    pub fn of_picks<S: Simd>(&self, picks: u8x64<S>) -> u8x64<S> {
        picks.simd_eq(0).select(picks, self.of_seats(picks))
    }

    /// Each output goes to the first input that `wants` it and has its turn, or else to the first that
    /// wants it. Returns those that are won.
    #[inline(always)]
    pub fn grant<S: Simd>(
        &mut self,
        simd: S,
        turns: &[Row],
        wants: impl Fn(&Self, u32) -> u8x64<S>,
    ) -> u8x64<S> {
        let mut taken = u8x64::splat(simd, 0);
        for (input, turn) in (0..MOST_PORTS as usize).zip(turns) {
            let wanted = wants(self, input as u32);
            let won = wanted & turn.load(simd) & !taken;
            self.wanted[input].store(wanted);
            self.won[input].store(won);
            taken |= won;
        }
        for (won, wanted) in self.won.iter_mut().zip(&self.wanted).take(turns.len()) {
            won.store(won.load(simd) | (wanted.load(simd) & !taken));
            taken |= wanted.load(simd);
        }
        taken
    }

    /// Leaves each input only the output that it picks. Returns those that are still won.
    #[inline(always)]
    pub fn accept<S: Simd>(&mut self, simd: S, picks: &[Row]) -> u8x64<S> {
        let mut taken = u8x64::splat(simd, 0);
        for (input, pick) in (0..MOST_PORTS as usize).zip(picks) {
            let won = self.of_picks(pick.load(simd));
            self.won[input].store(won);
            taken |= won;
        }
        taken
    }

    /// At each output that is `taken`, gives the turn to the inputs after the winner.
    #[inline(always)]
    pub fn pass<S: Simd>(&self, taken: u8x64<S>, turns: &mut [Row]) {
        let mut passed = u8x64::splat(taken.simd, 0);
        for (turn, won) in turns.iter_mut().zip(&self.won) {
            turn.store((turn.load(taken.simd) & !taken) | passed);
            passed |= won.load(taken.simd);
        }
    }
}
