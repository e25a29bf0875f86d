//! Matches inputs to outputs by any of the allocators. VC allocation and the switch both use it,
//! except in their default forms, which are just its two ranks of arbiters in a row.

use super::arbiter::{Arbiters, Bid};
use super::clock::Tick;
use super::{AllocatorKind, Arbitration, RouterSettings};
use crate::table::Table;
use crate::units::RouterId;

/// A request as the arbiter at one of its ends sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct End {
    /// An id that is unique in the network.
    pub arbiter: u32,
    pub priority: u32,
}

/// An input's request for an output.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Request {
    pub input: End,
    pub output: End,
    /// The lowest goes first: the packet's creation for oldest-first, or its wavefront diagonal.
    pub rank: u64,
    /// The caller's name for the one who asks.
    pub asker: u32,
}

impl Request {
    /// Its diagonal, and then its turn among the requests of one cell.
    #[inline(always)]
    pub fn wavefront_order(&self) -> u64 {
        self.rank << u32::BITS | u64::from(!self.input.priority)
    }
}

/// A granted request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Match {
    pub request: Request,
    /// False after iSLIP's first iteration.
    pub moves_pointers: bool,
}

#[derive(Debug)]
pub(crate) struct Allocator {
    pub first: Arbiters,
    pub second: Arbiters,
    /// Filled by the caller, and emptied by [`allocate`](Self::allocate).
    pub requests: Vec<Request>,
    /// The grants since [`restart`](Self::restart).
    pub matches: Vec<Match>,
    kind: AllocatorKind,
    iterations: u32,
    arbitration: Arbitration,
    taken_inputs: Table<bool>,
    taken_outputs: Table<bool>,
    picks: Vec<Request>,
    spare: Vec<Request>,
}

impl Allocator {
    pub fn new(settings: &RouterSettings, links: u32) -> Self {
        let arbiters = (links * settings.arbiters_per_link()) as usize;
        Self {
            first: Arbiters::new(arbiters),
            second: Arbiters::new(arbiters),
            requests: Vec::new(),
            matches: Vec::new(),
            kind: settings.allocator,
            iterations: settings.iterations,
            arbitration: settings.arbitration,
            taken_inputs: Table(vec![false; arbiters]),
            taken_outputs: Table(vec![false; arbiters]),
            picks: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Forgets the matches, which frees their inputs and outputs.
    pub fn restart(&mut self) {
        for Match { request, .. } in self.matches.drain(..) {
            self.taken_inputs[request.input.arbiter] = false;
            self.taken_outputs[request.output.arbiter] = false;
        }
    }

    /// Grants a request outright.
    #[inline]
    pub fn grant(&mut self, request: Request, moves_pointers: bool) {
        self.taken_inputs[request.input.arbiter] = true;
        self.taken_outputs[request.output.arbiter] = true;
        self.matches.push(Match { request, moves_pointers });
    }

    #[inline]
    fn is_open(&self, request: &Request) -> bool {
        !(self.taken_inputs[request.input.arbiter] | self.taken_outputs[request.output.arbiter])
    }

    /// Grants requests among the inputs and outputs that are not matched yet.
    pub fn allocate(&mut self) {
        let mut requests = std::mem::take(&mut self.requests);
        for iteration in 0..self.iterations {
            if !self.matches.is_empty() {
                requests.retain(|request| self.is_open(request));
            }
            match self.kind {
                _ if requests.is_empty() => break,
                AllocatorKind::Separable => {
                    self.iterate(&requests, |it| it.input, |it| it.output, true)
                }
                AllocatorKind::Islip => {
                    self.iterate(&requests, |it| it.output, |it| it.input, iteration == 0)
                }
                AllocatorKind::Wavefront => self.sweep(&mut requests),
            }
        }
        requests.clear();
        self.requests = requests;
    }

    /// Each arbiter of one side picks a request, and then each of the other side.
    #[inline]
    fn iterate(
        &mut self,
        requests: &[Request],
        first: impl Fn(&Request) -> End,
        second: impl Fn(&Request) -> End,
        moves_pointers: bool,
    ) {
        let Self { first: arbiters, picks, arbitration, .. } = self;
        let by_age = *arbitration == Arbitration::OldestFirst;
        let mut spare = std::mem::take(&mut self.spare);
        spare.clear();
        if by_age {
            spare.extend_from_slice(requests);
            arbiters.keep_lowest(&mut spare, |request| (first(request).arbiter, request.rank));
        }
        picks.clear();
        picks.extend(arbitrate(arbiters, if by_age { &spare } else { requests }, first));
        if by_age {
            arbiters.keep_lowest(picks, |request| (second(request).arbiter, request.rank));
        }
        spare.clear();
        spare.extend(arbitrate(arbiters, picks, second));
        spare.iter().for_each(|&request| self.grant(request, moves_pointers));
        self.spare = spare;
    }

    /// The cells of one diagonal share no row or column, so their order does not matter.
    fn sweep(&mut self, requests: &mut [Request]) {
        requests.sort_unstable_by_key(Request::wavefront_order);
        for &request in &*requests {
            if self.is_open(&request) {
                self.grant(request, true);
            }
        }
    }
}

/// The request of the highest priority at each arbiter of one side.
#[inline(always)]
fn arbitrate(
    arbiters: &mut Arbiters,
    requests: &[Request],
    side: impl Fn(&Request) -> End,
) -> impl Iterator<Item = Request> {
    let bid = |(index, end): (usize, End)| Bid::new(end.arbiter, end.priority, index as u32);
    arbiters
        .decide(requests.iter().map(side).enumerate().map(bid))
        .map(|win| requests[win.bidder as usize])
}

/// Where each router's wavefront starts. It moves on in every cycle in which the router has a
/// request. For each router this holds how many such ticks there are before another tick.
#[derive(Debug)]
pub(crate) struct Diagonals(Table<(u64, Tick)>);

impl Diagonals {
    /// Absent unless the allocator is a wavefront.
    pub fn new(settings: &RouterSettings, routers: u32) -> Option<Self> {
        let wanted = settings.allocator == AllocatorKind::Wavefront;
        wanted.then(|| Self(Table(vec![(0, 0); routers as usize])))
    }

    /// Notes that a router has a request in each of some `ticks` from `tick` on.
    #[inline(always)]
    pub fn turn(&mut self, router: RouterId, tick: Tick, ticks: u32) {
        let (turns, until) = &mut self.0[router];
        let end = (tick + Tick::from(ticks)).max(*until);
        *turns += end - std::mem::replace(until, end).max(tick);
    }

    /// How many diagonals come before that of a cell, in a router's square of side `size`.
    #[inline(always)]
    pub fn rank(
        &mut self,
        tick: Tick,
        router: RouterId,
        [row, column]: [u32; 2],
        size: u32,
    ) -> u64 {
        self.turn(router, tick, 1);
        let (turns, until) = self.0[router];
        let start = ((turns - (until - 1 - tick)) % u64::from(size)) as u32;
        ((row + column + size - start) % size).into()
    }
}
