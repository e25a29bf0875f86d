//! From a round's masks to lists of the slots at which something happened.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use super::rows::{HEAD, MOST_LANES, MOST_PORTS, Slot, WIDTH};

/// A move's code is its lane's number in the router, this bit, and the budget's [`HEAD`].
pub(super) const SPENT: u8 = MOST_LANES as u8;
const VECTOR: usize = WIDTH as usize;
/// A bank's moves, and what a vector may write past them.
const ROOM: usize = (MOST_PORTS as usize + 1) * VECTOR;

/// The place in the bank and the code of each of a bank's moves.
#[derive(Debug)]
pub(super) struct Compacted([[u8; ROOM]; 2]);

/// A list that whole vectors are written to, of which only the first few slots count.
#[derive(Debug, Default)]
pub(super) struct Slots {
    room: Vec<Slot>,
    len: usize,
}

#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub moved: Slots,
    /// Those whose flit was a head that must be announced.
    pub heads: Slots,
    /// Those whose budget is used up.
    pub spent: Slots,
}

impl Compacted {
    pub fn new() -> Self {
        Self([[0; _]; _])
    }

    /// Writes one port's after the first `count`, and returns the new count.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, count: usize, moves: mask8x64<S>, codes: u8x64<S>) -> usize {
        let places = u8x64::from_fn(codes.simd, |place| place as u8);
        let [place_list, code_list] = &mut self.0;
        places.compress(moves).store_slice(&mut place_list[count..][..VECTOR]);
        codes.compress(moves).store_slice(&mut code_list[count..][..VECTOR]);
        count + moves.to_bitmask().count_ones() as usize
    }
}

impl Slots {
    pub fn all(&self) -> &[Slot] {
        &self.room[..self.len]
    }

    /// Room for a bank's.
    #[inline(always)]
    fn spare(&mut self) -> &mut [u32; ROOM] {
        if self.room.len() < self.len + ROOM {
            self.room.resize(2 * self.len + ROOM, 0);
        }
        self.room[self.len..].first_chunk_mut().expect("there is room")
    }
}

impl Outcome {
    pub fn clear(&mut self) {
        (self.moved.len, self.heads.len, self.spent.len) = (0, 0, 0);
    }

    /// Adds the `count` moves of the bank whose first slot is `first`.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, moves: &mut Compacted, count: usize, first: u32) {
        let ([places, codes], step) = (&mut moves.0, S::u32s::LEN);
        codes[count..][..step].fill(0);
        let (moved, heads, spent) = (self.moved.spare(), self.heads.spare(), self.spent.spare());
        let (mut done, mut head_count, mut spent_count) = (0, 0, 0);
        while done < count {
            let (places, codes) = (words(simd, &places[done..]), words(simd, &codes[done..]));
            let slots = ((codes & (MOST_LANES - 1)) << WIDTH.ilog2()) + places + first;
            slots.store_slice(&mut moved[done..][..step]);
            head_count +=
                keep_flagged::<S>(slots, codes & u32::from(HEAD), &mut heads[head_count..]);
            spent_count +=
                keep_flagged::<S>(slots, codes & u32::from(SPENT), &mut spent[spent_count..]);
            done += step;
        }
        self.moved.len += count;
        self.heads.len += head_count;
        self.spent.len += spent_count;
    }
}

/// The first few bytes, each in a word.
#[inline(always)]
fn words<S: Simd>(simd: S, bytes: &[u8]) -> S::u32s {
    let bytes = &bytes[..S::u32s::LEN];
    S::u32s::from_fn(simd, |index| bytes[index].into())
}

/// Writes the slots that have a flag, and returns how many.
#[inline(always)]
fn keep_flagged<S: Simd>(slots: S::u32s, flags: S::u32s, list: &mut [u32]) -> usize {
    let is_flagged = flags.simd_gt(0);
    slots.compress(is_flagged).store_slice(&mut list[..S::u32s::LEN]);
    is_flagged.to_bitmask().count_ones() as usize
}
