//! The receiving side of the nodes.

use super::{Delivery, Events, NetworkSpec};
use crate::calendar::Calendar;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::router::buffers::Buffers;
use crate::router::offer::Role;
use crate::router::packets::Handle;
use crate::table::Table;
use crate::topology::region::Region;
use crate::units::Cycle;

#[derive(Debug)]
pub(super) struct Sinks {
    receive_cycles: Cycle,
    /// By node, when it ends the overhead of its last packet. Empty if there is no overhead.
    received_until: Table<Cycle>,
    deliveries: Calendar<Handle>,
}

impl Sinks {
    pub fn new(spec: &NetworkSpec, region: &Region, longest_link_cycles: Cycle) -> Self {
        let receive_cycles = spec.endpoint.receive_cycles.into();
        let nodes = if receive_cycles > 0 { region.nodes.len() } else { 0 };
        Self {
            receive_cycles,
            received_until: Table(vec![0; nodes]),
            deliveries: Calendar::new(longest_link_cycles + receive_cycles),
        }
    }

    /// Takes in the packets that are leaving, whose tails reach their ejection links in cycle `sent`.
    #[inline(always)]
    pub fn receive(&mut self, sent: Cycle, wires: &Wires, buffers: &mut Buffers) {
        buffers.eject();
        if let Some(arrival) = wires.common_arrival(sent, LinkKind::Ejection)
            && self.receive_cycles == 0
        {
            return self.deliveries.append(arrival, &mut buffers.leaving);
        }
        // In order, since with output speed-up two packets can finish at one node.
        for &handle in &buffers.leaving {
            let packet = &buffers.packets[handle];
            let mut arrival = wires.arrival(sent, packet.suitor.at.lane, LinkKind::Ejection);
            if self.receive_cycles > 0 {
                let until = &mut self.received_until[buffers.own_node(packet.destination)];
                *until = arrival.max(*until) + self.receive_cycles;
                arrival = *until;
            }
            self.deliveries.push(arrival, handle);
        }
        buffers.leaving.clear();
    }

    /// Hands over the packets that are complete in cycle `now`.
    #[inline(always)]
    pub fn deliver(&mut self, now: Cycle, buffers: &mut Buffers, events: &mut Events) {
        let due = self.deliveries.due(now);
        if !due.is_empty() {
            hand_over(due, now, buffers, &mut events.deliveries);
        }
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        self.deliveries.next_due(limit)
    }
}

#[inline(never)]
fn hand_over(
    due: &mut Vec<Handle>,
    now: Cycle,
    buffers: &mut Buffers,
    deliveries: &mut Vec<Delivery>,
) {
    let packets = &buffers.packets;
    deliveries.extend(due.iter().map(|&handle| {
        let (label, hops) = (packets.label(handle), packets[handle].routers - 1);
        Delivery { offer: label.offer, injected: label.injected, delivered: now, hops }
    }));
    if buffers.has_finite_queues() {
        for &handle in &*due {
            let offer = *buffers.packets.offer(handle);
            if offer.role != Role::Request {
                buffers.free_receive_place(offer.destination, offer.class);
            }
        }
    }
    buffers.packets.remove_all(due);
}
