//! One round of the separable allocator in all the routers of a bank at once.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use super::outcome::{Moves, Outcome, SPENT};
use super::rows::{FLITS, GUARD, HEAD, MOST_PORTS, PORT_SHIFT, Row, Sheet, VC, WIDTH};
use super::shape::Shape;
use crate::table::Records;

/// The rows of all banks.
#[derive(Debug)]
pub(super) struct Rows {
    /// By input lane, the flits in its buffer. It holds only while the lane has a budget.
    pub flits: Sheet,
    /// By input lane, the flits that its connection is known to have credits for, or 0.
    pub budgets: Sheet,
    /// By input lane, its connection's output link and its own VC, without the guard bit.
    pub seats: Sheet,
    /// By input port, its last winner's seat, with the guard bit.
    pub last_seats: Sheet,
    /// By [plane](Shape::output_bit) and input port, the outputs whose last winner is a port before it.
    pub turns: [Sheet; 2],
}

/// What one input port hands on from each rank of arbiters to the next.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Input {
    /// The seat that it picks, with the guard bit, or 0.
    pick: Row,
    /// That seat's output as a bit, if it is in the present plane.
    wanted: Row,
    /// The same, where it has won.
    won: Row,
    /// Not 0 where it has won in any plane.
    has_won: Row,
}

#[derive(Debug)]
pub(super) struct Round {
    inputs: [Input; MOST_PORTS as usize],
    /// By plane, the bit of each port field of a seat, four times over.
    output_bits: [Row; 2],
    moves: Moves,
}

/// A row in and out of a vector.
trait Vector {
    fn load<S: Simd>(&self, simd: S) -> u8x64<S>;
    fn store<S: Simd>(&mut self, bytes: u8x64<S>);
}

impl Vector for Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array_ref(simd, self)
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, bytes: u8x64<S>) {
        bytes.store_array(self);
    }
}

/// One bank's part of the tables.
struct Bank<'a> {
    flits: &'a mut Records<Row>,
    budgets: &'a mut Records<Row>,
    seats: &'a Records<Row>,
    last_seats: &'a mut Records<Row>,
    first_port: u32,
    vcs: u32,
}

impl Bank<'_> {
    #[inline(always)]
    fn lanes(&self, port: u32) -> std::ops::Range<u32> {
        port * self.vcs..(port + 1) * self.vcs
    }

    /// Where a lane has a flit to move and room for it.
    #[inline(always)]
    fn asks<S: Simd>(&self, simd: S, lane: u32) -> mask8x64<S> {
        self.flits[lane].load(simd).min(self.budgets[lane].load(simd)).simd_ne(0)
    }
}

impl Round {
    pub fn new(shape: Shape) -> Self {
        let none = [0; _];
        let bit = |plane, index| match shape.output_bit(index as u32) {
            (own, bit) if own == plane => bit,
            _ => 0,
        };
        Self {
            inputs: [Input { pick: none, wanted: none, won: none, has_won: none }; _],
            output_bits: [0, 1].map(|plane| std::array::from_fn(|index| bit(plane, index))),
            moves: Moves::new(),
        }
    }

    /// Moves a flit for each match, in every bank.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, shape: Shape, rows: &mut Rows, outcome: &mut Outcome) {
        let Rows { flits, budgets, seats, last_seats, turns } = rows;
        let (flits, budgets, seats) = (flits.rows(), budgets.rows(), seats.rows());
        let (last_seats, mut turns) = (last_seats.rows(), turns.each_mut().map(Sheet::rows));
        let mut bank = Bank { flits, budgets, seats, last_seats, first_port: 0, vcs: shape.vcs };
        let inputs = &mut self.inputs[..shape.ports as usize];
        for _ in 0..shape.banks {
            pick_at_inputs(simd, &bank, inputs);
            for (turns, bits) in turns.iter_mut().zip(&self.output_bits).take(shape.planes()) {
                let turns = &mut turns.0[bank.first_port as usize..][..inputs.len()];
                pick_at_outputs(simd, bits.load(simd), turns, inputs);
            }
            if let Some(lost) = &mut outcome.lost {
                list_losers(simd, &bank, inputs, lost);
            }
            let count = move_flits(simd, &mut bank, inputs, &mut self.moves);
            outcome.add(simd, &mut self.moves, count, bank.first_port * bank.vcs * WIDTH);
            bank.first_port += shape.ports;
        }
    }
}

/// Priorities are those of [`Seat::priority_after`](crate::router::arbiter::Seat::priority_after),
/// and the same subtraction turns the best one back into its seat.
#[inline(always)]
fn pick_at_inputs<S: Simd>(simd: S, bank: &Bank<'_>, inputs: &mut [Input]) {
    let none = u8x64::splat(simd, 0);
    for (port, input) in (bank.first_port..).zip(inputs) {
        let (last, mut best) = (bank.last_seats[port].load(simd), none);
        for lane in bank.lanes(port) {
            let priority = (last - bank.seats[lane].load(simd)) | GUARD;
            best = best.max(bank.asks(simd, lane).select(priority, none));
        }
        input.pick.store(best.simd_eq(0).select(none, (last - (best ^ GUARD)) | GUARD));
        input.has_won.store(none);
    }
}

/// Each bit of a byte is an output's arbiter. It goes round the inputs once to look at those after
/// its last winner, and once more for the rest.
#[inline(always)]
fn pick_at_outputs<S: Simd>(simd: S, bits: u8x64<S>, turns: &mut [Row], inputs: &mut [Input]) {
    let none = u8x64::splat(simd, 0);
    let (mut taken, mut asked) = (none, none);
    for (input, turn) in inputs.iter_mut().zip(&*turns) {
        let pick = input.pick.load(simd);
        let wanted =
            pick.simd_eq(0).select(none, bits.swizzle_dyn_within_blocks(pick >> PORT_SHIFT));
        let won = wanted & turn.load(simd) & !taken;
        input.wanted.store(wanted);
        input.won.store(won);
        (taken, asked) = (taken | won, asked | wanted);
    }
    let mut passed = none;
    for (input, turn) in inputs.iter_mut().zip(turns) {
        let won = input.won.load(simd) | (input.wanted.load(simd) & !taken);
        turn.store((turn.load(simd) & !asked) | passed);
        input.has_won.store(input.has_won.load(simd) | won);
        (taken, passed) = (taken | won, passed | won);
    }
}

impl Input {
    /// Where it has won, and the winner's seat. Elsewhere the guard bit makes that no lane's seat.
    #[inline(always)]
    fn grant<S: Simd>(&self, simd: S) -> (mask8x64<S>, u8x64<S>) {
        let has_won = self.has_won.load(simd).simd_ne(0);
        (has_won, has_won.select(self.pick.load(simd), u8x64::splat(simd, 0)) ^ GUARD)
    }
}

/// Returns how many there are.
#[inline(always)]
fn move_flits<S: Simd>(simd: S, bank: &mut Bank<'_>, inputs: &[Input], moves: &mut Moves) -> usize {
    let none = u8x64::splat(simd, 0);
    let (mut count, mut first_lane) = (0, none);
    for (port, input) in (bank.first_port..).zip(inputs) {
        let ((has_won, granted), mut used) = (input.grant(simd), none);
        let last = &mut bank.last_seats[port];
        last.store(has_won.select(granted | GUARD, last.load(simd)));
        for lane in bank.lanes(port) {
            let moves = bank.seats[lane].load(simd).simd_eq(granted);
            let (flits, budget) = (bank.flits[lane].load(simd), bank.budgets[lane].load(simd));
            bank.flits[lane].store(moves.select(flits - 1, flits));
            bank.budgets[lane].store(moves.select((budget & FLITS) - 1, budget));
            used |= moves.select(budget, none);
        }
        let spent = (used & FLITS).simd_eq(1).select(u8x64::splat(simd, SPENT), none);
        count = moves.push(count, has_won, (first_lane + (granted & VC)) | (used & HEAD) | spent);
        first_lane += bank.vcs as u8;
    }
    count
}

#[inline(always)]
fn list_losers<S: Simd>(simd: S, bank: &Bank<'_>, inputs: &[Input], lost: &mut Vec<u32>) {
    for (port, input) in (bank.first_port..).zip(inputs) {
        for lane in bank.lanes(port) {
            let moves = bank.seats[lane].load(simd).simd_eq(input.grant(simd).1);
            let mut losers = (bank.asks(simd, lane) & !moves).to_bitmask();
            while losers != 0 {
                lost.push(lane * WIDTH + losers.trailing_zeros());
                losers &= losers - 1;
            }
        }
    }
}
