//! Round-robin arbiters. One round serves every router of the network, without a branch.

use std::hint::select_unpredictable;

use crate::table::{Picker, Records, Table};

/// A place in an arbiter's cycle: a port and, to order requests from one port, a VC.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Seat(u32);

impl Seat {
    pub const VC_BITS: u32 = 8;
    /// Between the two fields. It absorbs the VC's borrow in a subtraction.
    const GUARD: u32 = 0xC0;
    /// Set in every real priority.
    pub const PRESENT: u32 = 1 << 31;

    /// Only differences between the ports of one router matter, so a link's id serves as a port.
    #[inline(always)]
    pub fn new(port: u32, vc: u32) -> Self {
        Self(port << Self::VC_BITS | vc)
    }

    /// The last winner of an arbiter that has had none: VC 0 of `port` comes first.
    pub fn before(port: u32) -> Self {
        Self::new(port.wrapping_sub(1), 63)
    }

    /// This port with another seat's VC.
    #[inline(always)]
    pub fn with_vc_of(self, other: Self) -> Self {
        Self(self.0 & !0xFF | other.0 & 0xFF)
    }

    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn vc(self) -> u32 {
        self.0 & 0xFF
    }

    #[inline(always)]
    pub fn port(self) -> u32 {
        self.0 >> Self::VC_BITS
    }

    /// Its number among all the VCs of its router's ports.
    #[inline(always)]
    pub fn lane(self, vcs: u32) -> u32 {
        self.port() * vcs + self.vc()
    }

    /// Highest for the port after the last winner's and lowest for its own; likewise for the VC.
    #[inline(always)]
    pub fn priority_after(self, last_winner: Self) -> u32 {
        (last_winner.0 | Self::GUARD).wrapping_sub(self.0) | Self::GUARD | Self::PRESENT
    }

    /// The same where a wavefront's `cell` stands in for the port's priority.
    #[inline(always)]
    pub fn priority_within(self, cell: u32, last_winner: Self) -> u32 {
        cell << Self::VC_BITS | self.priority_after(last_winner) & 0xFF
    }
}

/// The priority of a position at an arbiter whose positions are plain numbers.
#[inline(always)]
pub(crate) fn priority_after(position: u32, last_winner: u32) -> u32 {
    last_winner.wrapping_sub(position) | Seat::PRESENT
}

/// A request as one arbiter sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bid {
    arbiter: u32,
    /// The priority above the bidder, or 0 for no bid.
    value: u64,
}

impl Bid {
    /// `bidder` is the caller's name for the one who asks. Priorities at one arbiter must differ,
    /// and have the top bit set, as this file's do.
    #[inline(always)]
    pub fn new(arbiter: u32, priority: u32, bidder: u32) -> Self {
        Self { arbiter, value: u64::from(priority) << 32 | u64::from(bidder) }
    }

    /// Withdraws the bid unless `condition` holds, without a branch.
    #[inline(always)]
    pub fn only_if(self, condition: bool) -> Self {
        Self { value: select_unpredictable(condition, self.value, 0), ..self }
    }
}

/// An arbiter's decision.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Win {
    pub arbiter: u32,
    pub bidder: u32,
}

/// One rank of arbiters. Their pointers are the caller's, who turns them into priorities.
#[derive(Debug)]
pub(crate) struct Arbiters {
    /// Each arbiter's best bid. All are 0 between rounds.
    best: Table<u64>,
    /// The arbiters that have a bid.
    engaged: Vec<u32>,
}

impl Arbiters {
    pub fn new(count: usize) -> Self {
        Self { best: Table(vec![0; count]), engaged: Vec::new() }
    }

    /// A word for each arbiter, for other uses between rounds. They are all 0, and must be left so.
    #[inline(always)]
    pub fn scratch(&mut self) -> &mut Records<u64> {
        &mut self.best
    }

    /// Keeps, of the requests at each arbiter, those of the lowest rank.
    pub fn keep_lowest<T>(
        &mut self,
        requests: &mut Vec<T>,
        arbiter_and_rank: impl Fn(&T) -> (u32, u64),
    ) {
        self.engaged.clear();
        for (arbiter, rank) in requests.iter().map(&arbiter_and_rank) {
            self.engaged.push(arbiter);
            self.best[arbiter] = self.best[arbiter].max(!rank);
        }
        requests.retain(|request| {
            let (arbiter, rank) = arbiter_and_rank(request);
            self.best[arbiter] == !rank
        });
        self.engaged.iter().for_each(|&arbiter| self.best[arbiter] = 0);
    }

    /// Holds a round. The result must be read to its end, which clears the arbiters.
    #[inline(always)]
    pub fn decide(&mut self, bids: impl ExactSizeIterator<Item = Bid>) -> Wins<'_> {
        let best = &mut *self.best;
        self.engaged.clear();
        let mut engaged = Picker::new(&mut self.engaged, bids.len());
        for Bid { arbiter, value } in bids {
            let (before, after) = (best[arbiter], best[arbiter].max(value));
            best[arbiter] = after;
            engaged.keep_if((before ^ after) >> 63 == 1, arbiter);
        }
        drop(engaged);
        Wins { engaged: &self.engaged, best }
    }
}

/// The decisions of a round.
pub(crate) struct Wins<'a> {
    engaged: &'a [u32],
    best: &'a mut Records<u64>,
}

impl Wins<'_> {
    #[inline(always)]
    pub fn map<T>(self, mut then: impl FnMut(Win) -> T) -> impl ExactSizeIterator<Item = T> {
        let Self { engaged, best } = self;
        engaged.iter().map(move |&arbiter| {
            then(Win { arbiter, bidder: std::mem::take(&mut best[arbiter]) as u32 })
        })
    }
}
