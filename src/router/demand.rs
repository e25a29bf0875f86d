//! How many packets have entered a router by each link, and how many want each of its outputs.

use super::hops::Hop;
use crate::table::{Records, Table};
use crate::units::LinkId;

/// One link's. A link that leads to a node or another region has tails and no heads, and wraps.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Claims {
    /// The packets that want the link, at the router before it.
    wanting: u32,
    /// Two for each packet that has entered by it, and one more until its tail has been sent.
    present: u32,
}

/// By link. It is empty, and counts nothing, where no train can run.
#[derive(Debug, Default)]
pub(crate) struct Demand(pub Table<Claims>);

impl Demand {
    /// No packet is ever alone at the links for which `is_unknown` holds.
    pub fn new(links: u32, is_unknown: impl Fn(LinkId) -> bool) -> Self {
        Self(
            (0..links)
                .map(|link| Claims { wanting: is_unknown(link).into(), present: 0 })
                .collect(),
        )
    }

    #[inline(always)]
    pub fn counted(&mut self) -> Option<&mut Records<Claims>> {
        Some(&mut *self.0).filter(|claims| !claims.0.is_empty())
    }

    /// Fills a new count with the packets that are already in the routers: the `hops` that wait for a
    /// VC, the `connections`, and the tails that are still to be sent on the links of some `sources`.
    pub fn recount<'a>(
        &mut self,
        (hops, announces_tails): (&'a Records<Hop>, bool),
        connections: impl Iterator<Item = &'a Hop>,
        sources: impl Iterator<Item = LinkId>,
    ) {
        let Some(claims) = self.counted() else { return };
        for Hop { from, to, .. } in hops.0.iter().filter(|hop| hop.lacks_vc()) {
            claims[from.link].present += 2;
            claims[to.link].wanting += 1;
        }
        for Hop { from, to, onward, .. } in connections {
            claims[from.link].present += 2;
            claims[to.link].wanting += 1;
            claims[to.link].present += u32::from(!onward.must_announce && !announces_tails);
        }
        sources.for_each(|link| claims[link].present += 1);
    }

    /// A source has sent a tail.
    #[inline(always)]
    pub fn complete(&mut self, input: LinkId) {
        if let Some(claims) = self.counted() {
            claims[input].present = claims[input].present.wrapping_sub(1);
        }
    }
}

impl Records<Claims> {
    /// Counts a head that has just been routed.
    #[inline(always)]
    pub(super) fn enter(&mut self, &Hop { from, to, .. }: &Hop) {
        self[from.link].present = self[from.link].present.wrapping_add(3);
        self[to.link].wanting += 1;
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, &Hop { from, to, .. }: &Hop) {
        self[from.link].present = self[from.link].present.wrapping_sub(2);
        self[to.link].present = self[to.link].present.wrapping_sub(1);
        self[to.link].wanting -= 1;
    }

    /// Whether a connection has its input and its output to itself. If `must_be_whole`, its tail must
    /// also have been sent.
    #[inline(always)]
    pub(super) fn is_alone(&self, Hop { from, to, .. }: &Hop, must_be_whole: bool) -> bool {
        (self[to.link].wanting == 1) & (self[from.link].present <= 3 - u32::from(must_be_whole))
    }
}
