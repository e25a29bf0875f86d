//! Sorts a list of lanes into the low and the high, a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::table::partition;

/// A shorter list is quicker to sort lane by lane.
const LEAST_LANES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Sorter(Level);

impl Sorter {
    pub fn new() -> Self {
        Self(Level::new())
    }

    /// Moves the lanes from `least` up, which is above 0, from a `list` to the end of `high`.
    #[inline(always)]
    pub fn take_high(self, list: &mut Vec<u32>, least: u32, high: &mut Vec<u32>) {
        match list.len() < LEAST_LANES {
            true => partition(list, high, |&lane| lane >= least),
            false => self.take_high_by_vectors(list, least, high),
        }
    }

    #[inline(never)]
    fn take_high_by_vectors(self, list: &mut Vec<u32>, least: u32, high: &mut Vec<u32>) {
        dispatch!(self.0, simd => take_high(simd, list, least, high));
    }
}

#[inline(always)]
fn take_high<S: Simd>(simd: S, list: &mut Vec<u32>, least: u32, high: &mut Vec<u32>) {
    let (step, count, first) = (S::u32s::LEN, list.len(), high.len());
    // The zeros that fill the last vector stay at the end of the low lanes.
    list.resize(count.next_multiple_of(step), 0);
    high.resize(first + list.len(), 0);
    let (lanes, room, mut taken) = (&mut list[..], &mut high[first..], 0);
    for done in (0..lanes.len()).step_by(step) {
        let vector = S::u32s::from_slice(simd, &lanes[done..][..step]);
        let is_high = vector.simd_ge(least);
        vector.compress(!is_high).store_slice(&mut lanes[done - taken..][..step]);
        vector.compress(is_high).store_slice(&mut room[taken..][..step]);
        taken += is_high.to_bitmask().count_ones() as usize;
    }
    list.truncate(count - taken);
    high.truncate(first + taken);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_any_length_are_sorted_in_their_order() {
        for (count, least) in (0..70).flat_map(|count| [1, 50, 200].map(|least| (count, least))) {
            let (mut list, mut high): (Vec<_>, _) =
                ((0..count).map(|it| it * 37 % 101).collect(), vec![7]);
            let (low, taken): (Vec<_>, Vec<_>) = list.iter().partition(|&&lane| lane < least);
            Sorter::new().take_high(&mut list, least, &mut high);
            assert_eq!((list, high), (low, [vec![7], taken].concat()));
        }
    }
}
