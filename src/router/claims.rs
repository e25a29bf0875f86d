//! The first half of iSLIP in VC allocation: each open VC picks one of its suitors. A link's VCs do so
//! side by side, in vectors.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8, u64x4};

use super::arbiter::Seat;
use super::buffers::Buffers;
use super::grants::Verdicts;
use super::hops::{Hop, HopId};
use super::lanes::VECTOR_VCS;
use super::ports::Link;
use crate::table::{Records, split};
use crate::units::VcMask;

/// What the suitors' priorities come from.
#[derive(Clone, Copy)]
struct Claims<'a, S> {
    simd: S,
    links: &'a Records<Link>,
    last_holders: &'a Records<u32>,
    vcs: u32,
}

/// Sorts some `suitors` into those that a VC has picked, which then ask for no others, and the rest. The
/// arbiters' `best` bids are 0 before and after.
#[inline(always)]
pub(super) fn settle<S: Simd>(
    simd: S,
    suitors: &[HopId],
    Buffers { hops, ports, last_holders, settings, .. }: &mut Buffers,
    best: &mut Records<u64>,
    lists: Verdicts<'_>,
) {
    let claims = Claims { simd, links: &ports.links, last_holders, vcs: settings.vcs };
    // A loop of one pass is no loop.
    match settings.vcs.div_ceil(VECTOR_VCS) {
        1 => claims.settle(1, suitors, &mut hops.records, best, lists),
        vectors => claims.settle(vectors, suitors, &mut hops.records, best, lists),
    }
}

impl<S: Simd> Claims<'_, S> {
    #[inline(always)]
    fn settle(
        self,
        vectors: u32,
        suitors: &[HopId],
        hops: &mut Records<Hop>,
        best: &mut Records<u64>,
        [winners, losers]: Verdicts<'_>,
    ) {
        for hop in suitors.iter().map(|&id| &hops[id]) {
            for vector in 0..vectors {
                let ((is_open, own), bids) = (self.of(hop, vector), self.bids(hop, vector, best));
                let before: u32x8<S> = u64x4::load_array_ref(self.simd, bids).bitcast();
                *bids = is_open.select(before.max(own), before).bitcast::<u64x4<S>>().to_array();
            }
        }
        split(
            suitors.iter().copied(),
            [losers, winners],
            #[inline(always)]
            |id| {
                let (hop, mut won) = (&mut hops[id], 0);
                for vector in 0..vectors {
                    let ((is_open, own), bids) =
                        (self.of(hop, vector), self.bids(hop, vector, best));
                    let before: u32x8<S> = u64x4::load_array_ref(self.simd, bids).bitcast();
                    let has_won = is_open & before.simd_eq(own);
                    let after = has_won.select(u32x8::splat(self.simd, 0), before);
                    *bids = after.bitcast::<u64x4<S>>().to_array();
                    won |= has_won.to_bitmask() << (vector * VECTOR_VCS);
                }
                hop.vcs = select_unpredictable(won != 0, VcMask(won), hop.vcs);
                won != 0
            },
        );
    }

    /// Which VCs of one vector are open to a suitor, and its priority at each.
    #[inline(always)]
    fn of(self, hop: &Hop, vector: u32) -> (mask32x8<S>, u32x8<S>) {
        let (open, first_vc) = (self.links[hop.to.link].free & hop.vcs, vector * VECTOR_VCS);
        let last_holders = self.last_holders.array(hop.to.link * self.vcs + first_vc);
        let last_holders = u32x8::load_array_ref(self.simd, last_holders);
        let priorities = (last_holders - hop.seat.word()) | Seat::PRESENT;
        (mask32x8::from_bitmask(self.simd, open.0 >> first_vc), priorities)
    }

    /// The best bids for those VCs, two to a word. They may overlap the next link's.
    #[inline(always)]
    fn bids<'b>(self, hop: &Hop, vector: u32, best: &'b mut Records<u64>) -> &'b mut [u64; 4] {
        best.array_mut(hop.to.link * self.vcs + vector * VECTOR_VCS / 2)
    }
}
