//! Switch traversal: the winners' flits move, and what follows from that is listed.

use super::hops::{Hop, HopId};
use super::lanes::Counts;
use super::ports::Link;
use crate::link::wires::Moves;
use crate::table::{Picker, Records};

/// What moved in one cycle.
#[derive(Debug, Default)]
pub(crate) struct Traversal {
    pub moves: Moves,
    /// The hops whose next routers should now hear of their packets: their heads have just been sent,
    /// unless [`announce_tails`](Self::announce_tails) replaces them.
    pub announcing: Vec<HopId>,
    /// Those whose tails have just moved.
    pub finished: Vec<HopId>,
}

impl Traversal {
    /// Moves one flit of each winner.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        winners: impl ExactSizeIterator<Item = HopId>,
        hops: &mut Records<Hop>,
        counts: &mut Records<Counts>,
        mut move_pointers: impl FnMut(HopId, &Hop),
    ) {
        let Self { moves, announcing, finished } = self;
        let lists = [&mut moves.to, &mut moves.from];
        let count = winners.len();
        let mut announcing = Picker::new(announcing, count);
        let mut finished = Picker::new(finished, count);
        let [mut to, mut from] = lists.map(|list| Picker::new(list, count));
        for id in winners {
            let hop = &mut hops[id];
            move_pointers(id, hop);
            from.push(hop.from.lane);
            to.push(hop.to.lane);
            announcing.keep_if(hop.advance(1, counts), id);
            finished.keep_if(hop.is_finished(), id);
        }
    }

    /// In store-and-forward a router hears of a packet as its tail is sent, and not its head.
    #[inline(never)]
    pub fn announce_tails(&mut self, hops: &Records<Hop>, links: &Records<Link>) {
        self.announcing.clear();
        self.announcing
            .extend(self.finished.iter().filter(|&&id| !links[hops[id].to.link].ejects()));
    }
}
