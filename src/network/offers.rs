//! The packets that have been offered and are not yet due.

use std::ops::RangeInclusive;

use crate::calendar::Calendar;
use crate::router::endpoints::Endpoints;
use crate::router::packets::{PacketId, Packets};
use crate::table::Table;
use crate::units::Cycle;

/// Most packets are offered less than this far ahead: more on a large network, whose load is lower.
const USUAL_NOTICE_CYCLES: RangeInclusive<Cycle> = 250..=1000;

#[derive(Debug)]
pub(super) struct Offers {
    /// By the cycle of their creation, and then by the end of their overhead.
    offered: Calendar<PacketId>,
    preparing: Calendar<PacketId>,
    send_cycles: Cycle,
    endpoints: Endpoints,
    /// By endpoint, when it ends the overhead of its last packet. Empty if there is no overhead.
    prepared_until: Table<Cycle>,
}

impl Offers {
    pub fn new(endpoints: &Endpoints, send_cycles: Cycle) -> Self {
        let nodes = endpoints.nodes.count();
        Self {
            offered: Calendar::new(
                (nodes as Cycle / 4)
                    .clamp(*USUAL_NOTICE_CYCLES.start(), *USUAL_NOTICE_CYCLES.end()),
            ),
            preparing: Calendar::new(send_cycles),
            send_cycles,
            endpoints: endpoints.clone(),
            prepared_until: Table(vec![0; if send_cycles > 0 { endpoints.count() } else { 0 }]),
        }
    }

    /// Takes a new `packet`, which is due when it is `created`, or in cycle `now` if that is past.
    #[inline(always)]
    pub fn push(&mut self, now: Cycle, created: Cycle, packet: PacketId) {
        self.offered.push(created.max(now), packet);
    }

    /// Those that may start in cycle `now`, which the caller must remove.
    #[inline(always)]
    pub fn due<const SINGLE: bool>(&mut self, now: Cycle, packets: &Packets) -> &mut Vec<PacketId> {
        if SINGLE || self.send_cycles == 0 {
            return self.offered.due(now);
        }
        self.prepare(now, packets);
        self.preparing.due(now)
    }

    /// Starts the overhead of those that are created in cycle `now`.
    #[inline(never)]
    fn prepare(&mut self, now: Cycle, packets: &Packets) {
        for packet in self.offered.take(now) {
            let offer = &packets[packet].offer;
            let until = &mut self.prepared_until[self.endpoints.of(offer.source, offer.class)];
            *until = offer.created.max(*until) + self.send_cycles;
            self.preparing.push(now.max(*until), packet);
        }
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        let limit = self.offered.next_due(limit);
        if self.send_cycles == 0 { limit } else { self.preparing.next_due(limit) }
    }
}
