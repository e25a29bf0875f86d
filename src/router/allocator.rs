//! Matches inputs to outputs by any of the allocators. VC allocation and the switch both use it,
//! except in their default forms, which are just its two ranks of arbiters in a row.

use super::arbiter::{Arbiters, Bid};
use super::lanes::VECTOR_VCS;
use super::{AllocatorKind, Arbitration, RouterSettings};
use crate::table::{Records, Spot, Table, partition, retain};
use crate::units::Cycle;

/// A request as the arbiter at one of its ends sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct End {
    /// An id that is unique in the region.
    pub arbiter: u32,
    /// As for a [`Bid`], except in a wavefront, where it is above 0 and the same at both ends.
    pub priority: u32,
}

/// An input's request for an output.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Request {
    pub input: End,
    pub output: End,
    /// The packet or the connection that asks.
    pub asker: Spot,
}

/// Aligned so that two threads never write to one cache line.
#[derive(Debug)]
#[repr(align(128))]
pub(crate) struct Allocator {
    pub first: Arbiters,
    pub second: Arbiters,
    /// Filled by the caller, and emptied by [`allocate`](Self::allocate).
    pub requests: Vec<Request>,
    /// The grants since [`restart`](Self::restart).
    matches: Vec<Request>,
    kind: AllocatorKind,
    iterations: u32,
    arbitration: Arbitration,
    /// By arbiter, whether the input and whether the output of that id is matched.
    taken: Table<[bool; 2]>,
    oldest: Vec<Request>,
    picks: Vec<Request>,
}

impl Request {
    #[inline(always)]
    fn is_open(&self, taken: &Records<[bool; 2]>) -> bool {
        !(taken[self.input.arbiter][0] | taken[self.output.arbiter][1])
    }

    #[inline(always)]
    fn set_taken(&self, taken: &mut Records<[bool; 2]>, is_taken: bool) {
        (taken[self.input.arbiter][0], taken[self.output.arbiter][1]) = (is_taken, is_taken);
    }
}

impl Allocator {
    pub fn new(settings: &RouterSettings, links: u32) -> Self {
        let arbiters = (links * settings.arbiters_per_link()) as usize;
        Self {
            first: Arbiters::new(arbiters + VECTOR_VCS as usize),
            second: Arbiters::new(arbiters),
            requests: Vec::new(),
            matches: Vec::new(),
            kind: settings.allocator,
            iterations: settings.iterations,
            arbitration: settings.arbitration,
            taken: Table(vec![[false; 2]; arbiters]),
            oldest: Vec::new(),
            picks: Vec::new(),
        }
    }

    /// Forgets the matches, which frees their inputs and outputs.
    pub fn restart(&mut self) {
        let taken = &mut *self.taken;
        self.matches.iter().for_each(|it| it.set_taken(taken, false));
        self.matches.clear();
    }

    /// Grants a request outright.
    #[inline]
    pub fn grant(&mut self, request: Request) {
        request.set_taken(&mut self.taken, true);
        self.matches.push(request);
    }

    /// Grants requests among the inputs and outputs that are not matched yet. Returns the grants
    /// that move the pointers, and those of iSLIP's later iterations.
    pub fn allocate(&mut self, created: impl Fn(Spot) -> Cycle) -> [&[Request]; 2] {
        let (earlier, mut later) = (self.matches.len(), None);
        for iteration in 0.. {
            let (before, taken) = (self.matches.len(), &*self.taken);
            if before > 0 {
                retain(&mut self.requests, |request| request.is_open(taken));
            }
            match self.kind {
                _ if self.requests.is_empty() => break,
                AllocatorKind::Separable => self.iterate(|it| it.input, |it| it.output, &created),
                AllocatorKind::Islip => self.iterate(|it| it.output, |it| it.input, &created),
                AllocatorKind::Wavefront => self.grant_foremost(),
            }
            let taken = &mut *self.taken;
            self.matches[before..].iter().for_each(|it| it.set_taken(taken, true));
            if self.kind != AllocatorKind::Wavefront {
                later.get_or_insert(self.matches.len());
                if iteration + 1 == self.iterations {
                    break;
                }
            }
        }
        self.requests.clear();
        let (first, later) = self.matches.split_at(later.unwrap_or(self.matches.len()));
        [&first[earlier..], later]
    }

    /// Each arbiter of one side picks a request, and then each of the other side.
    #[inline(never)]
    fn iterate(
        &mut self,
        one: impl Fn(&Request) -> End + Copy,
        other: impl Fn(&Request) -> End + Copy,
        created: impl Fn(Spot) -> Cycle,
    ) {
        let Self { first, second, requests, matches, oldest, picks, .. } = self;
        if self.arbitration == Arbitration::RoundRobin {
            let picks = arbitrate(first, requests, 0..requests.len() as u32, one);
            let wins = arbitrate(second, requests, picks, other);
            return matches.extend(wins.map(|index| Records::of(requests)[index]));
        }
        let mut by_age =
            |requests: &mut Vec<Request>, side: &dyn Fn(&Request) -> End, to: &mut Vec<_>| {
                first.keep_lowest(requests, |it| (side(it).arbiter, created(it.asker)));
                let wins = arbitrate(first, requests, 0..requests.len() as u32, side);
                to.extend(wins.map(|index| requests[index as usize]));
            };
        oldest.clone_from(requests);
        picks.clear();
        by_age(oldest, &one, picks);
        by_age(picks, &other, matches);
    }

    /// A wavefront grants a request that is the foremost at both its ends, whatever else happens.
    /// So doing that until none is left gives the same matches as a sweep of the diagonals.
    #[inline(never)]
    fn grant_foremost(&mut self) {
        let Self { first, second, requests, matches, .. } = self;
        let (inputs, outputs, before) = (first.scratch(), second.scratch(), matches.len());
        for &Request { input, output, .. } in &*requests {
            inputs[input.arbiter] = inputs[input.arbiter].max(input.priority.into());
            outputs[output.arbiter] = outputs[output.arbiter].max(input.priority.into());
        }
        partition(requests, matches, |&Request { input, output, .. }| {
            inputs[input.arbiter].max(outputs[output.arbiter]) == u64::from(input.priority)
        });
        for list in [&requests[..], &matches[before..]] {
            list.iter()
                .for_each(|it| (inputs[it.input.arbiter], outputs[it.output.arbiter]) = (0, 0));
        }
    }
}

/// Of the requests at some `indices`, the one of the highest priority at each arbiter of one side.
#[inline(always)]
fn arbitrate(
    arbiters: &mut Arbiters,
    requests: &[Request],
    indices: impl ExactSizeIterator<Item = u32>,
    side: impl Fn(&Request) -> End,
) -> impl ExactSizeIterator<Item = u32> {
    let bid = |index| {
        let End { arbiter, priority } = side(&Records::of(requests)[index]);
        Bid::new(arbiter, priority, index)
    };
    arbiters.decide(indices.map(bid)).map(|win| win.bidder)
}
