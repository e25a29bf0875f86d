//! The packets that have been offered and are not yet due.

use std::ops::RangeInclusive;

use crate::calendar::Calendar;
use crate::router::offer::Offer;
use crate::table::Table;
use crate::topology::region::Region;
use crate::units::{Cycle, NodeId};

/// Most packets are offered less than this far ahead: more on a large network, whose load is lower.
const USUAL_NOTICE_CYCLES: RangeInclusive<Cycle> = 250..=1000;

/// Most nodes have one, so they are kept apart from the larger records of packets on their way.
#[derive(Debug)]
pub(super) struct Offers {
    offers: Table<Offer>,
    vacant: Vec<u32>,
    /// Their indices by the cycle of their creation, and then by the end of their overhead.
    offered: Calendar<u32>,
    preparing: Calendar<u32>,
    send_cycles: Cycle,
    first_node: NodeId,
    /// By node, when it ends the overhead of its last packet. Empty if there is no overhead.
    prepared_until: Table<Cycle>,
}

impl Offers {
    pub fn new(region: &Region, send_cycles: Cycle) -> Self {
        let nodes = region.nodes.len();
        Self {
            offers: Table(Vec::with_capacity(nodes)),
            vacant: Vec::new(),
            offered: Calendar::new(
                (nodes as Cycle / 4)
                    .clamp(*USUAL_NOTICE_CYCLES.start(), *USUAL_NOTICE_CYCLES.end()),
            ),
            preparing: Calendar::new(send_cycles),
            send_cycles,
            first_node: region.nodes.start,
            prepared_until: Table(vec![0; if send_cycles > 0 { nodes } else { 0 }]),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, now: Cycle, offer: Offer) {
        let index = self.vacant.pop().unwrap_or_else(|| self.grow());
        self.offers[index] = offer;
        self.offered.push(offer.created.max(now), index);
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.offers.0.push(Offer::default());
        u32::try_from(self.offers.0.len() - 1).expect("there are too many packets at once")
    }

    /// Starts the overhead of those that are created in cycle `now`. Returns whether any are due.
    #[inline(always)]
    pub fn advance(&mut self, now: Cycle) -> bool {
        if self.send_cycles > 0 {
            self.prepare(now);
            return !self.preparing.due(now).is_empty();
        }
        !self.offered.due(now).is_empty()
    }

    /// Hands over those that are due, after an [`advance`](Self::advance) to the same cycle.
    #[inline(always)]
    pub fn take(&mut self, now: Cycle, mut admit: impl FnMut(&Offer)) {
        let calendar = if self.send_cycles > 0 { &mut self.preparing } else { &mut self.offered };
        let due = calendar.due(now);
        for &index in &*due {
            admit(&self.offers[index]);
            self.vacant.push(index);
        }
        due.clear();
    }

    #[inline(never)]
    fn prepare(&mut self, now: Cycle) {
        for index in self.offered.take(now) {
            let offer = &self.offers[index];
            let until = &mut self.prepared_until[offer.source - self.first_node];
            *until = offer.created.max(*until) + self.send_cycles;
            self.preparing.push(now.max(*until), index);
        }
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        let limit = self.offered.next_due(limit);
        if self.send_cycles == 0 { limit } else { self.preparing.next_due(limit) }
    }
}
