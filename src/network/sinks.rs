//! The receiving side of the nodes.

use super::{Delivery, NetworkSpec};
use crate::calendar::{Calendar, move_all};
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::router::buffers::Buffers;
use crate::router::endpoints::Endpoints;
use crate::router::hops::{Hop, HopId, Trail};
use crate::router::offer::Role;
use crate::router::packets::Packet;
use crate::table::{Picker, Table};
use crate::units::{Cycle, NodeId};

#[derive(Debug)]
pub(super) struct Sinks {
    receive_cycles: Cycle,
    /// By endpoint, when it ends the overhead of its last packet. Empty if there is no overhead.
    received_until: Table<Cycle>,
    /// The end of the present round, and the deliveries up to then.
    round_end: Cycle,
    delivered: Vec<Delivery>,
    later: Calendar<Delivery>,
    /// The node and the class of each place in a finite queue that a delivery will free.
    freeing: Calendar<(NodeId, u8)>,
}

impl Sinks {
    pub const TOO_LATE: u32 = u32::MAX;

    pub fn new(spec: &NetworkSpec, endpoints: &Endpoints, longest_link_cycles: Cycle) -> Self {
        let receive_cycles = spec.endpoint.receive_cycles.into();
        let endpoints = if receive_cycles > 0 { endpoints.count() } else { 0 };
        let usual_cycles = longest_link_cycles + receive_cycles;
        Self {
            receive_cycles,
            received_until: Table(vec![0; endpoints]),
            round_end: 0,
            delivered: Vec::new(),
            later: Calendar::new(usual_cycles),
            freeing: Calendar::new(spec.endpoint.queue_packets.map_or(0, |_| usual_cycles)),
        }
    }

    /// Begins a round. Nothing in the engine waits for a delivery, so all of a round's are listed
    /// together.
    #[inline(always)]
    pub fn begin_round(&mut self, end: Cycle) {
        self.round_end = end;
        self.later.move_through(end, &mut self.delivered);
    }

    #[inline(always)]
    pub fn end_round(&mut self, deliveries: &mut Vec<Delivery>) {
        move_all(&mut self.delivered, deliveries);
    }

    /// Takes the packets of some last `hops`, whose tails reach their ejection links in cycle `sent`.
    #[inline(always)]
    pub fn receive<const SINGLE: bool>(
        &mut self,
        hops: &[HopId],
        (sent, wires): (Cycle, &Wires),
        buffers: &mut Buffers,
    ) {
        let is_plain = SINGLE || self.receive_cycles == 0 && !buffers.has_finite_queues();
        if let Some(due) = wires.common_arrival(sent, LinkKind::Ejection).filter(|_| is_plain)
            && let Some(deliveries) =
                if due <= self.round_end { Some(&mut self.delivered) } else { self.later.near(due) }
        {
            return list::<SINGLE>(hops, |_| due, buffers, deliveries);
        }
        self.receive_unlike::<SINGLE>(hops, (sent, wires), buffers);
    }

    /// How long before the end of the round a single flit that is `sent` to any node is delivered, or
    /// [`TOO_LATE`](Self::TOO_LATE) if it may come after that.
    #[inline(always)]
    pub fn cycles_to_spare(&self, sent: Cycle, wires: &Wires) -> u32 {
        let due = wires.common_arrival(sent, LinkKind::Ejection);
        due.and_then(|due| self.round_end.checked_sub(due)).map_or(Self::TOO_LATE, |it| it as u32)
    }

    /// Takes single flits whose hops have noted that.
    #[inline(always)]
    pub fn receive_dated(&mut self, hops: &[HopId], buffers: &mut Buffers) {
        let end = self.round_end;
        list::<true>(hops, |hop| end - Cycle::from(hop.end_flit), buffers, &mut self.delivered);
    }

    /// As [`receive`](Self::receive), where their delays differ.
    #[inline(never)]
    fn receive_unlike<const SINGLE: bool>(
        &mut self,
        hops: &[HopId],
        (sent, wires): (Cycle, &Wires),
        buffers: &mut Buffers,
    ) {
        let arrival = |hop: &Hop| match SINGLE {
            true => wires.free_arrival(sent, hop.to.lane, LinkKind::Ejection),
            false => wires.arrival(sent, hop.to.lane, LinkKind::Ejection),
        };
        let (first, end) = (self.delivered.len(), self.round_end);
        list::<SINGLE>(hops, arrival, buffers, &mut self.delivered);
        let new = &mut self.delivered[first..];
        if !SINGLE && (self.receive_cycles > 0 || buffers.has_finite_queues()) {
            // In order, since with output speed-up two packets can finish at one node.
            for Delivery { offer, delivered, .. } in &mut *new {
                if self.receive_cycles > 0 {
                    let until = &mut self.received_until
                        [buffers.endpoints.of(offer.destination, offer.class)];
                    *until = (*delivered).max(*until) + self.receive_cycles;
                    *delivered = *until;
                }
                if buffers.has_finite_queues() && offer.role != Role::Request {
                    self.freeing.push(*delivered, (offer.destination, offer.class));
                }
            }
        }
        if new.iter().any(|it| it.delivered > end) {
            let later = self.delivered.extract_if(first.., |it| it.delivered > end);
            self.later.push_all(later.map(|it| (it.delivered, it)));
        }
    }

    /// Frees the places of the packets that are delivered in cycle `now`.
    #[inline(never)]
    pub fn free_places(&mut self, now: Cycle, buffers: &mut Buffers) {
        self.freeing.take(now).for_each(|(node, class)| buffers.free_receive_place(node, class));
    }

    /// Not counting the deliveries of this round.
    pub fn next_due(&self, limit: Cycle) -> Cycle {
        self.freeing.next_due(self.later.next_due(limit))
    }
}

/// Appends the deliveries of some last hops, each at its `arrival`, and frees the hops
/// and their packets.
#[inline(always)]
fn list<const SINGLE: bool>(
    ids: &[HopId],
    arrival: impl Fn(&Hop) -> Cycle,
    Buffers { hops, packets, ports, counts, nodes_keep_up, .. }: &mut Buffers,
    deliveries: &mut Vec<Delivery>,
) {
    let (trails, last_hops, records) = (&*hops.trails, &*hops.records, &*packets.records);
    let (links, counts) = (&*ports.links, &mut **counts);
    // Nodes that send no credits are given back those that a packet has spent.
    let refund = u32::from(*nodes_keep_up).wrapping_neg();
    let mut deliveries = Picker::new(deliveries, ids.len());
    let mut vacant = Picker::new(&mut packets.vacant, ids.len());
    let mut vacant_hops = Picker::new(&mut hops.vacant, ids.len());
    for &id in ids {
        let (&Hop { to, .. }, &Trail { packet, routers }) = (&last_hops[id], trails.of_hop(id));
        let Packet { offer, injected } = records[packet];
        assert!(
            links[to.link].target == offer.destination,
            "the routing took a packet to the wrong node"
        );
        counts[to.lane].credits |= refund;
        if SINGLE {
            counts[to.lane].count_arrival();
        }
        deliveries.push(Delivery {
            offer,
            injected,
            delivered: arrival(&last_hops[id]),
            hops: routers - 1,
        });
        vacant.push(packet);
        vacant_hops.push(id);
    }
}
