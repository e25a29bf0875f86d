//! A quick test that a few hops have no rivals, and so need no allocator.

use super::hops::HopId;
use crate::units::LinkId;

/// More would seldom pass.
const MOST_HOPS: usize = 10;

/// Whether each of some hops `is_ready`, and it is plain that no two have the same of any kind of their
/// `links`. Those are told apart only by their low bits.
#[inline(always)]
pub(super) fn are_apart<const KINDS: usize>(
    hops: &[HopId],
    is_ready: impl Fn(HopId) -> bool,
    links: impl Fn(HopId) -> [LinkId; KINDS],
) -> bool {
    let mut seen = [0_u64; KINDS];
    let mut is_new = |links: [LinkId; KINDS]| {
        (0..KINDS).all(|kind| {
            let before = seen[kind];
            seen[kind] |= 1_u64.wrapping_shl(links[kind]);
            seen[kind] != before
        })
    };
    hops.len() <= MOST_HOPS && hops.iter().all(|&id| is_new(links(id)) && is_ready(id))
}
