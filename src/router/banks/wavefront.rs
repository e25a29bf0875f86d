//! The wavefronts of a bank's routers. Their outputs are all in one plane.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::outputs::Outputs;
use super::rows::{PORT_SHIFT, Row, Sheet, Vector};
use super::shape::Shape;
use crate::router::clock::Tick;
use crate::router::diagonals::Diagonal;
use crate::router::ports::Ports;
use crate::table::Records;

/// Each has a row for each bank.
#[derive(Debug)]
pub(super) struct Wavefronts {
    /// The output that is on the first diagonal with input 0.
    starts: Sheet,
    /// The ticks in which a train turns the wavefront, whether or not a lane asks.
    train_ticks: Sheet,
    sizes: Sheet,
    /// The lowest bits of the first output's link.
    first_outputs: Sheet,
}

impl Wavefronts {
    /// They go on from the lists' `diagonals`, if the allocator has any.
    pub fn open(
        shape: Shape,
        diagonals: &Records<Diagonal>,
        ports: &Ports,
        tick: Tick,
    ) -> Option<Self> {
        let sheet = || Sheet::new(shape.banks, |_| 0);
        let mut all = diagonals.are_used().then(|| Self {
            starts: sheet(),
            train_ticks: sheet(),
            sizes: sheet(),
            first_outputs: sheet(),
        })?;
        for (router, diagonal) in (0..).zip(&diagonals.0) {
            let outputs = ports.outputs(router);
            let (start, ticks) = diagonal.position(tick, outputs.start);
            (all.starts[router], all.train_ticks[router]) = (start as u8, ticks as u8);
            (all.sizes[router], all.first_outputs[router]) =
                (outputs.len().max(1) as u8, outputs.start as u8);
        }
        Some(all)
    }

    /// Hands the `diagonals` back.
    pub fn close(&self, diagonals: &mut Records<Diagonal>, ports: &Ports, tick: Tick) {
        for (router, diagonal) in (0..).zip(&mut diagonals.0) {
            let position = (self.starts[router].into(), self.train_ticks[router].into());
            diagonal.move_to(position, tick, ports.outputs(router).start);
        }
    }

    /// Grants, diagonal by diagonal, what the inputs have `wanted` and is still free. A router that is
    /// smaller than the others goes round more than once, to no effect.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        bank: u32,
        wanted: &mut [Row],
        outputs: &mut Outputs,
    ) {
        let none = u8x64::splat(simd, 0);
        let (size, first) =
            (self.sizes.rows()[bank].load(simd), self.first_outputs.rows()[bank].load(simd));
        let (start, mut taken) = (&mut self.starts.rows()[bank], none);
        outputs.won[..wanted.len()].fill([0; _]);
        let mut diagonal = start.load(simd);
        for _ in 0..wanted.len() {
            let mut output = diagonal;
            for (input, wanted) in wanted.iter_mut().enumerate() {
                let won =
                    wanted.load(simd) & outputs.of_seats((first + output) << PORT_SHIFT) & !taken;
                wanted.store(won.simd_eq(0).select(wanted.load(simd), none));
                let before = outputs.won[input].load(simd);
                outputs.won[input].store(before | won);
                taken |= won;
                output = (output - 1).min(size - 1);
            }
            diagonal = after(diagonal, size);
        }
        let train_ticks = &mut self.train_ticks.rows()[bank];
        let is_idle = (taken | train_ticks.load(simd)).simd_eq(0);
        start.store(is_idle.select(start.load(simd), after(start.load(simd), size)));
        train_ticks.store(train_ticks.load(simd).saturating_sub(1));
    }
}

#[inline(always)]
fn after<S: Simd>(output: u8x64<S>, size: u8x64<S>) -> u8x64<S> {
    (output + 1).min(output + 1 - size)
}
