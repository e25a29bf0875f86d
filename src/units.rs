//! The small types that every layer shares.

use std::ops::{BitAnd, BitOr, Not, Range};

/// A point in simulated time, or a number of cycles.
pub type Cycle = u64;
/// A node: an endpoint that sends and receives packets. Numbered from 0.
pub type NodeId = u32;
/// A router, numbered from 0.
pub type RouterId = u32;
/// An input or output port of one router, numbered from 0.
pub type PortId = u16;
/// A one-way link: each router's outputs in turn, then each node's injection link.
pub type LinkId = u32;

/// Divides numbers below 2³¹ by another, with a product in place of the slow division.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Divisor {
    pub value: u32,
    /// 2⁶³ over the value, rounded up.
    reciprocal: u64,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, reciprocal: (1_u64 << 63).div_ceil(value.into()) }
    }

    #[inline(always)]
    pub fn quotient(self, number: u32) -> u32 {
        ((u128::from(2 * number) * u128::from(self.reciprocal)) >> u64::BITS) as u32
    }

    #[inline(always)]
    pub fn remainder(self, number: u32) -> u32 {
        number - self.quotient(number) * self.value
    }
}

/// A set of a link's virtual channels (VCs).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct VcMask(pub u64);

impl VcMask {
    /// The most VCs that a link can have.
    pub const CAPACITY: u32 = u64::BITS;
    /// No VC.
    pub const EMPTY: Self = Self(0);

    /// VCs 0 to `count` − 1.
    #[inline]
    pub fn all(count: u32) -> Self {
        Self(!u64::MAX.unbounded_shl(count))
    }

    /// One VC.
    #[inline]
    pub fn only(vc: u32) -> Self {
        Self(1 << vc)
    }

    /// A run of VCs.
    pub fn range(vcs: Range<u32>) -> Self {
        Self::all(vcs.end) & !Self::all(vcs.start)
    }

    /// The `class`th of `classes` even shares of `vcs` VCs. Lower classes get any left over.
    pub fn share(class: u32, classes: u32, vcs: u32) -> Self {
        let start = |class: u32| (class * vcs).div_ceil(classes);
        Self::range(start(class)..start(class + 1))
    }

    /// Whether the set has no VC.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many VCs the set has.
    #[inline]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether `vc` is in the set.
    #[inline]
    pub fn contains(self, vc: u32) -> bool {
        self.0 >> vc & 1 == 1
    }

    /// The lowest VC of a set that is not empty.
    #[inline]
    pub fn first(self) -> u32 {
        self.0.trailing_zeros()
    }

    /// Round-robin: the lowest VC from `start` up, or else the lowest of all.
    #[inline]
    pub fn first_from(self, start: u32) -> u32 {
        (self.0.rotate_right(start).trailing_zeros() + start) % Self::CAPACITY
    }

    /// The VCs in rising order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            (rest != 0).then(|| {
                let vc = rest.trailing_zeros();
                rest &= rest - 1;
                vc
            })
        })
    }

    /// The VCs that pass a test.
    #[inline]
    #[must_use]
    pub fn filter(self, mut keep: impl FnMut(u32) -> bool) -> Self {
        Self(self.iter().fold(0, |kept, vc| kept | u64::from(keep(vc)) << vc))
    }
}

impl BitAnd for VcMask {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for VcMask {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for VcMask {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// One virtual channel of one link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    /// The link.
    pub link: LinkId,
    /// The VC on it.
    pub vc: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_partition_the_vcs() {
        let shares = [0, 1, 2].map(|class| VcMask::share(class, 3, 7).0);
        assert_eq!(shares, [0b000_0111, 0b001_1000, 0b110_0000]);
        assert_eq!(VcMask::share(0, 1, 64).len(), 64);
    }

    #[test]
    fn round_robin_wraps() {
        let picks = [0, 1, 2, 5, 64].map(|start| VcMask(0b1_0010).first_from(start));
        assert_eq!(picks, [1, 1, 4, 1, 1]);
    }

    #[test]
    fn a_divisor_agrees_with_division() {
        let last = u32::MAX / 2;
        for value in [1, 2, 3, 7, 64, 1000, 65_537, last - 1, last] {
            let (divisor, multiple) = (Divisor::new(value), last / value * value);
            for number in [0, 1, value - 1, value, multiple - 1, multiple, last] {
                let result = (divisor.quotient(number), divisor.remainder(number));
                assert_eq!(result, (number / value, number % value), "{number} / {value}");
            }
        }
    }
}
