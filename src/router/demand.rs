//! How many packets have entered a router by each link, and how many want each of its outputs.

use super::connection::Connection;
use super::packets::{Handle, Packet};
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
    fn counted(&mut self) -> Option<&mut Records<Claims>> {
        Some(&mut *self.0).filter(|claims| !claims.0.is_empty())
    }

    /// Counts heads that have just been routed.
    #[inline(always)]
    pub fn enter(&mut self, handles: &[Handle], packets: &Records<Packet>) {
        let Some(claims) = self.counted() else { return };
        for suitor in handles.iter().map(|&handle| &packets[handle].suitor) {
            claims[suitor.at.link].present = claims[suitor.at.link].present.wrapping_add(3);
            claims[suitor.link].wanting += 1;
        }
    }

    #[inline(always)]
    pub fn leave(&mut self, finished: &[Connection]) {
        let Some(claims) = self.counted() else { return };
        for &Connection { from, to, .. } in finished {
            claims[from.link].present = claims[from.link].present.wrapping_sub(2);
            claims[to.link].present = claims[to.link].present.wrapping_sub(1);
            claims[to.link].wanting -= 1;
        }
    }

    /// Fills a new count with the packets that are already in the routers: those that wait for a VC,
    /// the `connections`, and the tails that are still to be sent on the links of some `sources`.
    pub fn recount<'a>(
        &mut self,
        (packets, announces_tails): (&Records<Packet>, bool),
        connections: impl Iterator<Item = &'a Connection>,
        sources: impl Iterator<Item = LinkId>,
    ) {
        let Some(claims) = self.counted() else { return };
        let mut count = |from: LinkId, to: LinkId| {
            claims[from].present += 2;
            claims[to].wanting += 1;
        };
        let mut unfinished: Vec<_> = sources.collect();
        for &Connection { from, to, onward, .. } in connections {
            count(from.link, to.link);
            unfinished.extend((!onward.must_announce && !announces_tails).then_some(to.link));
        }
        // A record that is vacant, or whose packet is at its source, counts as granted.
        let suitors = packets.0.iter().map(|packet| &packet.suitor);
        suitors.filter(|it| !it.is_granted()).for_each(|it| count(it.at.link, it.link));
        unfinished.into_iter().for_each(|link| claims[link].present += 1);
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
    /// Whether a connection has its input and its output to itself. If `must_be_whole`, its tail must
    /// also have been sent.
    #[inline(always)]
    pub(super) fn is_alone(
        &self,
        Connection { from, to, .. }: &Connection,
        must_be_whole: bool,
    ) -> bool {
        (self[to.link].wanting == 1) & (self[from.link].present <= 3 - u32::from(must_be_whole))
    }
}
