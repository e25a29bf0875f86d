//! Switch allocation by two ranks of round-robin arbiters: separable, or one iteration of iSLIP.

use super::AllocatorKind;
use super::allocator::Allocator;
use super::arbiter::{Bid, Win, Wins};
use super::crosspoint::Crosspoint;
use super::hops::{Hop, HopId};
use super::lanes::Counts;
use super::pointers::Pointers;
use super::traversal::Traversal;
use crate::table::{Records, Spot, pick};

/// One tick's, among some connections.
#[derive(Clone, Copy)]
pub(super) struct Contest<'a> {
    pub connections: &'a [HopId],
    pub hops: &'a Records<Hop>,
    pub last: &'a Records<Pointers>,
    pub kind: AllocatorKind,
}

/// The same with all that its winners change.
pub(super) struct Step<'a> {
    pub connections: &'a [HopId],
    pub hops: &'a mut Records<Hop>,
    pub counts: &'a mut Records<Counts>,
    pub pointers: &'a mut Records<Pointers>,
    pub traversal: &'a mut Traversal,
    /// Room to list those that are ready beforehand, which pays if many are not.
    pub sieve: Option<&'a mut Vec<HopId>>,
    pub kind: AllocatorKind,
}

impl Step<'_> {
    /// Holds the contest, and moves a flit of each winner.
    #[inline(always)]
    pub fn take(
        self,
        allocator: &mut Allocator,
        cross: impl Fn(HopId, &Hop) -> Crosspoint + Copy,
        link_admits: impl Fn(&Hop) -> bool,
    ) {
        let Self { connections, hops, counts, pointers, traversal, kind, sieve } = self;
        let seen = &*counts;
        let is_ready =
            move |hop: &Hop| hop.has_flit(seen) & hop.has_credit(seen) & link_admits(hop);
        let contest = Contest { connections, hops, last: pointers, kind };
        let wins = match sieve {
            Some(ready) => {
                let hops = contest.hops;
                ready.clear();
                pick(ready, connections, |&id| is_ready(&hops[id]));
                Contest { connections: ready, ..contest }.wins(allocator, cross, |_| true)
            }
            None => contest.wins(allocator, cross, is_ready),
        };
        traversal.fill(wins.map(winner), hops, counts, move |id, hop| {
            Pointers::pass(pointers, cross(id, hop))
        });
    }
}

#[inline(always)]
pub(super) fn winner(win: Win) -> HopId {
    Spot(win.bidder)
}

impl Contest<'_> {
    /// Decides among those that are ready: that have a flit to move, and room for it.
    #[inline(always)]
    pub fn wins(
        self,
        allocator: &mut Allocator,
        cross: impl Fn(HopId, &Hop) -> Crosspoint,
        is_ready: impl Fn(&Hop) -> bool,
    ) -> Wins<'_> {
        // Long loops do best with all the registers, and with tables that are known not to overlap.
        #[inline(never)]
        fn apart<'a>(
            (connections, kind): (&[HopId], AllocatorKind),
            hops: &Records<Hop>,
            last: &Records<Pointers>,
            allocator: &'a mut Allocator,
            cross: impl Fn(HopId, &Hop) -> Crosspoint,
            is_ready: impl Fn(&Hop) -> bool,
        ) -> Wins<'a> {
            Contest { connections, hops, last, kind }.wins_here(allocator, cross, is_ready)
        }
        apart((self.connections, self.kind), self.hops, self.last, allocator, cross, is_ready)
    }

    /// The same without the cost of a call.
    #[inline(always)]
    pub fn wins_here(
        self,
        allocator: &mut Allocator,
        cross: impl Fn(HopId, &Hop) -> Crosspoint,
        is_ready: impl Fn(&Hop) -> bool,
    ) -> Wins<'_> {
        let Self { connections, hops, last, kind } = self;
        match kind {
            AllocatorKind::Islip => {
                outputs_first(connections, hops, last, allocator, cross, is_ready)
            }
            _ => inputs_first(connections, hops, last, allocator, cross, is_ready),
        }
    }
}

#[inline(always)]
fn inputs_first<'a>(
    connections: &[HopId],
    hops: &Records<Hop>,
    last: &Records<Pointers>,
    allocator: &'a mut Allocator,
    cross: impl Fn(HopId, &Hop) -> Crosspoint,
    is_ready: impl Fn(&Hop) -> bool,
) -> Wins<'a> {
    let bid = |&id: &HopId| input_bid(id, cross(id, &hops[id]), last).only_if(is_ready(&hops[id]));
    let picks = allocator.first.decide(connections.iter().map(bid));
    allocator.second.decide(picks.map(|win| {
        let at = cross(winner(win), &hops[winner(win)]);
        Bid::new(at.output, at.at_output.priority_after(last[at.output].as_output), win.bidder)
    }))
}

#[inline(always)]
fn outputs_first<'a>(
    connections: &[HopId],
    hops: &Records<Hop>,
    last: &Records<Pointers>,
    allocator: &'a mut Allocator,
    cross: impl Fn(HopId, &Hop) -> Crosspoint,
    is_ready: impl Fn(&Hop) -> bool,
) -> Wins<'a> {
    let grants = allocator.first.decide(connections.iter().map(|&id| {
        let at = cross(id, &hops[id]);
        let last_winner = last[at.output].as_output.with_vc_of(last[at.input].as_input);
        Bid::new(at.output, at.at_output.priority_after(last_winner), id.0)
            .only_if(is_ready(&hops[id]))
    }));
    allocator.second.decide(
        grants.map(|win| input_bid(winner(win), cross(winner(win), &hops[winner(win)]), last)),
    )
}

#[inline(always)]
fn input_bid(id: HopId, at: Crosspoint, last: &Records<Pointers>) -> Bid {
    Bid::new(at.input, at.at_input.priority_after(last[at.input].as_input), id.0)
}
