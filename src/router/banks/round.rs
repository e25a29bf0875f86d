//! One round of switch allocation, in all the routers of a bank at once.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use super::outcome::{Compacted, Outcome, SPENT};
use super::outputs::Outputs;
use super::rows::{FLITS, GUARD, HEAD, MOST_PORTS, Row, Sheet, VC, Vector, WIDTH};
use super::shape::Shape;
use super::wavefront::Wavefronts;
use crate::router::AllocatorKind;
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
    /// By plane and input port, the outputs whose last winner is a port before it.
    pub turns: Sheet,
    pub wavefronts: Option<Wavefronts>,
    /// By input lane, how often its connection has asked and has moved of late, if that is counted.
    pub tallies: Option<[Sheet; 2]>,
}

#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct Round {
    /// By input port, the seat that it picks, with the guard bit, or 0.
    picks: [Row; MOST_PORTS as usize],
    planes: [Outputs; 2],
    moves: Compacted,
}

/// The rows, and which bank's are meant.
struct Bank<'a, S> {
    simd: S,
    flits: &'a mut Records<Row>,
    budgets: &'a mut Records<Row>,
    seats: &'a Records<Row>,
    last_seats: &'a mut Records<Row>,
    first_port: u32,
    vcs: u32,
}

impl Round {
    pub fn new(shape: Shape) -> Self {
        let planes = [0, 1].map(|plane| Outputs::new(shape, plane));
        Self { picks: [[0; _]; _], planes, moves: Compacted::new() }
    }

    /// Compacted a flit for each match, in every bank.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, shape: Shape, rows: &mut Rows, outcome: &mut Outcome) {
        let Rows { flits, budgets, seats, last_seats, turns, wavefronts, tallies } = rows;
        let (flits, budgets, seats) = (flits.rows(), budgets.rows(), seats.rows());
        let (last_seats, mut turns) = (last_seats.rows(), &mut turns.rows().0);
        let mut bank =
            Bank { simd, flits, budgets, seats, last_seats, first_port: 0, vcs: shape.vcs };
        let picks = &mut self.picks[..shape.ports as usize];
        for index in 0..shape.banks {
            let turns = turns.split_off_mut(..shape.turn_rows() as usize).unwrap_or_default();
            match (shape.allocator, &mut *wavefronts) {
                (_, Some(wavefronts)) => {
                    bank.by_diagonals(picks, &mut self.planes[0], (wavefronts, index))
                }
                (AllocatorKind::Islip, _) => bank.outputs_first(picks, &mut self.planes, turns),
                _ => bank.inputs_first(picks, &mut self.planes, turns),
            }
            if let Some(tallies) = tallies {
                bank.count(picks, &self.planes, tallies);
            }
            let count = bank.move_flits(picks, &self.planes, &mut self.moves);
            outcome.add(simd, &mut self.moves, count, bank.lanes(0).start * WIDTH);
            bank.first_port += shape.ports;
        }
    }
}

impl<S: Simd> Bank<'_, S> {
    #[inline(always)]
    fn none(&self) -> u8x64<S> {
        u8x64::splat(self.simd, 0)
    }

    #[inline(always)]
    fn lanes(&self, port: u32) -> Range<u32> {
        let first = (self.first_port + port) * self.vcs;
        first..first + self.vcs
    }

    #[inline(always)]
    fn seat(&self, lane: u32) -> u8x64<S> {
        self.seats[lane].load(self.simd)
    }

    /// Where a lane has a flit to move and room for it.
    #[inline(always)]
    fn asks(&self, lane: u32) -> mask8x64<S> {
        self.flits[lane].load(self.simd).min(self.budgets[lane].load(self.simd)).simd_ne(0)
    }

    /// The separable allocator.
    #[inline(always)]
    fn inputs_first(&self, picks: &mut [Row], planes: &mut [Outputs; 2], mut turns: &mut [Row]) {
        self.pick(
            picks,
            #[inline(always)]
            |_, lane| self.asks(lane),
        );
        for plane in planes {
            let Some(turns) = turns.split_off_mut(..picks.len()) else { break };
            let taken = plane.grant(
                self.simd,
                turns,
                #[inline(always)]
                |plane, port| plane.of_picks(Records::of(picks)[port].load(self.simd)),
            );
            plane.pass(taken, turns);
        }
    }

    /// One iteration of iSLIP.
    #[inline(always)]
    fn outputs_first(&self, picks: &mut [Row], planes: &mut [Outputs; 2], turns: &mut [Row]) {
        let planes = &mut planes[..turns.len() / picks.len()];
        for (plane, turns) in planes.iter_mut().zip(turns.chunks(picks.len())) {
            plane.grant(
                self.simd,
                turns,
                #[inline(always)]
                |plane, port| self.wanted(port, plane),
            );
        }
        self.pick_among_won(picks, planes);
        for (plane, turns) in planes.iter_mut().zip(turns.chunks_mut(picks.len())) {
            let taken = plane.accept(self.simd, picks);
            plane.pass(taken, turns);
        }
    }

    /// A wavefront. Until they are made, the `picks` hold what each input wants.
    #[inline(always)]
    fn by_diagonals(
        &self,
        picks: &mut [Row],
        plane: &mut Outputs,
        (all, bank): (&mut Wavefronts, u32),
    ) {
        for (port, wanted) in (0..).zip(&mut *picks) {
            wanted.store(self.wanted(port, plane));
        }
        all.sweep(self.simd, bank, picks, plane);
        self.pick_among_won(picks, std::slice::from_ref(plane));
    }

    /// The outputs of one plane that any of an input's lanes asks for.
    #[inline(always)]
    fn wanted(&self, port: u32, plane: &Outputs) -> u8x64<S> {
        let mut wanted = self.none();
        for lane in self.lanes(port) {
            wanted |= self.asks(lane).select(plane.of_seats(self.seat(lane)), self.none());
        }
        wanted
    }

    /// Lets each input pick one of the lanes whose outputs it has been granted.
    #[inline(always)]
    fn pick_among_won(&self, picks: &mut [Row], planes: &[Outputs]) {
        self.pick(
            picks,
            #[inline(always)]
            |port, lane| {
                let mut granted = self.none();
                for plane in planes {
                    granted |=
                        plane.of_seats(self.seat(lane)) & plane.won[port as usize].load(self.simd);
                }
                self.asks(lane) & granted.simd_ne(0)
            },
        );
    }

    /// Each input's seat of the highest [priority](crate::router::arbiter::Seat::priority_after). The
    /// subtraction that makes a priority also turns it back into its seat.
    #[inline(always)]
    fn pick(&self, picks: &mut [Row], may_pick: impl Fn(u32, u32) -> mask8x64<S>) {
        for (port, pick) in (0..).zip(picks) {
            let last = self.last_seats[self.first_port + port].load(self.simd);
            let mut best = self.none();
            for lane in self.lanes(port) {
                let priority = (last - self.seat(lane)) | GUARD;
                best = best.max(may_pick(port, lane).select(priority, self.none()));
            }
            pick.store(best.simd_eq(0).select(best, (last - (best ^ GUARD)) | GUARD));
        }
    }

    /// Where an input has won, and the winner's seat. Elsewhere the guard bit makes that no lane's seat.
    #[inline(always)]
    fn result(&self, port: u32, pick: &Row, planes: &[Outputs; 2]) -> (mask8x64<S>, u8x64<S>) {
        let [low, high] = [&planes[0].won, &planes[1].won].map(|won| Records::of(won));
        let has_won = (low[port].load(self.simd) | high[port].load(self.simd)).simd_ne(0);
        (has_won, has_won.select(pick.load(self.simd), self.none()) ^ GUARD)
    }

    /// Returns how many there are.
    #[inline(always)]
    fn move_flits(&mut self, picks: &[Row], planes: &[Outputs; 2], moves: &mut Compacted) -> usize {
        let (simd, none) = (self.simd, self.none());
        let (mut count, mut first_lane) = (0, none);
        for (port, pick) in (0..).zip(picks) {
            let ((has_won, granted), mut used) = (self.result(port, pick, planes), none);
            let last = &mut self.last_seats[self.first_port + port];
            last.store(has_won.select(granted | GUARD, last.load(simd)));
            for lane in self.lanes(port) {
                let moves = self.seat(lane).simd_eq(granted);
                let (flits, budget) = (self.flits[lane].load(simd), self.budgets[lane].load(simd));
                self.flits[lane].store(moves.select(flits - 1, flits));
                self.budgets[lane].store(moves.select((budget & FLITS) - 1, budget));
                used |= moves.select(budget, none);
            }
            let spent = (used & FLITS).simd_eq(1).select(u8x64::splat(simd, SPENT), none);
            let codes = (first_lane + (granted & VC)) | (used & HEAD) | spent;
            count = moves.push(count, has_won, codes);
            first_lane += self.vcs as u8;
        }
        count
    }

    #[inline(always)]
    fn add_one(&self, row: &mut Row, mask: mask8x64<S>) {
        row.store(mask.select(row.load(self.simd) + 1, row.load(self.simd)));
    }

    #[inline(always)]
    fn count(&self, picks: &[Row], planes: &[Outputs; 2], [asked, moved]: &mut [Sheet; 2]) {
        let (asked, moved) = (asked.rows(), moved.rows());
        for (port, pick) in (0..).zip(picks) {
            let (_, granted) = self.result(port, pick, planes);
            for lane in self.lanes(port) {
                self.add_one(&mut asked[lane], self.asks(lane));
                self.add_one(&mut moved[lane], self.seat(lane).simd_eq(granted));
            }
        }
    }
}
