//! VC allocation by two ranks of round-robin arbiters, and what a grant changes. Here a VC is open to
//! a suitor if it is free and asked for.

use super::apart::are_apart;
use super::arbiter::{Arbiters, Bid};
use super::buffers::Buffers;
use super::hops::{Hop, HopId};
use super::lanes::Lane;
use super::ports::Link;
use crate::link::lane::LaneId;
use crate::table::{Picker, Records, Spot, pick, split};
use crate::units::VcMask;

/// The tables of one allocation.
pub(super) struct Grants<'a> {
    hops: &'a mut Records<Hop>,
    lanes: &'a mut Records<Lane>,
    last_holders: &'a mut Records<u32>,
    links: &'a mut Records<Link>,
    vcs: u32,
}

/// Where the suitors that get a VC are listed, and the others.
pub(crate) type Verdicts<'a> = [&'a mut Vec<HopId>; 2];

impl<'a> Grants<'a> {
    #[inline(always)]
    pub fn new(
        Buffers { hops, lanes, last_holders, ports, settings, .. }: &'a mut Buffers,
    ) -> Self {
        let (hops, links) = (&mut hops.records, &mut ports.links);
        Self { hops, lanes, last_holders, links, vcs: settings.vcs }
    }

    #[inline(always)]
    fn open(&self, id: HopId) -> VcMask {
        self.links[self.hops[id].to.link].free & self.hops[id].vcs
    }

    #[inline(always)]
    fn first_lane(&self, id: HopId) -> LaneId {
        self.hops[id].to.link * self.vcs
    }

    /// The lane that a suitor likes best of some `open` VCs.
    #[inline(always)]
    fn pick(&self, id: HopId, open: VcMask) -> LaneId {
        self.first_lane(id) + self.hops[id].suitor().pick_vc(open, self.lanes, self.vcs)
    }

    #[inline(always)]
    fn bid(&self, id: HopId, lane: LaneId) -> Bid {
        Bid::new(lane, self.hops[id].suitor().output_priority(lane, self.last_holders), id.0)
    }

    /// Makes a suitor a connection.
    #[inline(always)]
    pub fn grant<const MOVES_POINTERS: bool>(&mut self, id: HopId, lane: LaneId) {
        let (held, hop) = (VcMask::only(lane - self.first_lane(id)), &mut self.hops[id]);
        let (link, from, seat) = (&mut self.links[hop.to.link], hop.from.lane, hop.seat);
        (hop.to.lane, hop.vcs, hop.onward) = (lane, held, link.onward);
        link.free.0 ^= held.0;
        if MOVES_POINTERS {
            self.lanes[from].next_output = lane + 1;
            self.last_holders[lane] = seat.word();
        }
    }

    /// Gives a suitor what it likes best of some `open` VCs, of which there is at least one.
    #[inline(always)]
    pub fn grant_best(&mut self, id: HopId, open: VcMask) {
        self.grant::<true>(id, self.pick(id, open));
    }

    /// Whether it is plain that each of some `suitors` has an open VC and no rival.
    #[inline(always)]
    pub fn are_apart(&self, suitors: &[HopId]) -> bool {
        are_apart(suitors, |id| !self.open(id).is_empty(), |id| [self.hops[id].to.link])
    }

    /// Grants VCs to several such suitors, and lists them.
    #[inline(always)]
    pub fn grant_apart(mut self, suitors: &[HopId], granted: &mut Vec<HopId>) {
        let mut granted = Picker::new(granted, suitors.len());
        for &id in suitors {
            self.grant_best(id, self.open(id));
            granted.push(id);
        }
    }

    /// The same for several that are listed, and want different VCs.
    #[inline(always)]
    pub fn grant_all(mut self, winners: &[HopId]) {
        winners.iter().for_each(|&id| self.grant_best(id, self.open(id)));
    }

    /// The separable allocator: each suitor picks an open VC, and each VC picks one of its suitors.
    #[inline(always)]
    pub fn inputs_first(
        mut self,
        suitors: &[HopId],
        arbiters: &mut Arbiters,
        [granted, losers]: Verdicts<'_>,
    ) {
        let wins = arbiters.decide(suitors.iter().map(|&id| {
            let open = self.open(id);
            self.bid(id, self.pick(id, open)).only_if(!open.is_empty())
        }));
        let wins = wins.map(|win| (Spot(win.bidder), win.arbiter));
        let count = wins.len();
        let mut granted = Picker::new(granted, count);
        for (id, lane) in wins {
            self.grant::<true>(id, lane);
            granted.push(id);
        }
        drop(granted);
        if count < suitors.len() {
            pick(losers, suitors, |&id| self.hops[id].lacks_vc());
        }
    }

    /// Lists the suitors that have an open VC and are `alone` in wanting their link, and so get what they
    /// like best from any allocator. The `counts` are 0 before and after.
    #[inline(always)]
    pub fn sort_out(
        self,
        suitors: &[HopId],
        counts: &mut Records<u64>,
        [alone, others]: Verdicts<'_>,
    ) {
        suitors.iter().for_each(|&id| counts[self.hops[id].to.link] += 1);
        // A count is forgotten at the first look, so the link's other suitors do not see 1.
        split(suitors.iter().copied(), [others, alone], |id| {
            (std::mem::take(&mut counts[self.hops[id].to.link]) == 1) & !self.open(id).is_empty()
        });
    }
}
