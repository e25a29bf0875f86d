//! A quick test that a few hops have no rivals, and so need no allocator.

use super::hops::HopId;

/// More would seldom pass.
const MOST_HOPS: usize = 10;

/// Whether each of some hops is ready, and it is plain that no two want the same link. `wants` gives a
/// hop's links, one of each kind, if it is ready. Links are told apart only by their low bits.
#[inline(always)]
pub(super) fn are_apart<const KINDS: usize>(
    hops: &[HopId],
    wants: impl Fn(HopId) -> Option<[u32; KINDS]>,
) -> bool {
    if hops.len() > MOST_HOPS {
        return false;
    }
    let mut wanted = [0_u64; KINDS];
    for &id in hops {
        let Some(links) = wants(id) else { return false };
        for kind in 0..KINDS {
            let bit = 1_u64.wrapping_shl(links[kind]);
            if wanted[kind] & bit != 0 {
                return false;
            }
            wanted[kind] |= bit;
        }
    }
    true
}
