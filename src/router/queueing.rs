//! How packets enter a router's lanes and leave them.
//!
//! A packet enters as its head is sent, some cycles before it arrives. Routing is pure, so a head
//! with one choice is routed there and then, and the router knows early what will want its outputs.

use std::hint::select_unpredictable;

use super::Buffering;
use super::buffers::{Buffers, Lane};
use super::clock::Tick;
use super::connection::Connection;
use super::packet::{Handle, NO_PACKET, Packet};
use super::suitor::Suitor;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::table::{Picker, Records, Spot};
use crate::units::Cycle;

impl Buffers {
    /// As [`enter`](Self::enter), for heads that reached links of one `kind` in cycle `sent`.
    #[inline(always)]
    pub fn enter_from(&mut self, wires: &Wires, handles: &[Handle], sent: Cycle, kind: LinkKind) {
        if let Some(arrival) = wires.common_arrival(sent, kind) {
            return self.enter(handles, arrival);
        }
        for &handle in handles {
            self.enter(&[handle], wires.arrival(sent, self.packets[handle].suitor.at.lane, kind));
        }
    }

    /// Queues packets in the lanes that their suitors are at, to start there in cycle `arrival`.
    #[inline(never)]
    pub fn enter(&mut self, handles: &[Handle], arrival: Cycle) {
        let arrival = self.settings.clock.first_tick(arrival);
        self.route(handles);
        let Self { lanes, packets, asking, settings, .. } = self;
        let (lanes, packets) = (&mut **lanes, &mut *packets.records);
        asking.extend(arrival + Tick::from(settings.route_cycles), |fronts| {
            // In a multi-queue buffer each packet asks as it arrives, and queues afterwards.
            if settings.buffering == Buffering::Damq {
                handles.iter().for_each(|&handle| take_place(&mut packets[handle], lanes));
                return fronts.extend_from_slice(handles);
            }
            Picker::fill([fronts], handles.len(), |[fronts]| {
                for &handle in handles {
                    let packet = &mut packets[handle];
                    packet.arrived = arrival;
                    take_place(packet, lanes);
                    let ahead = std::mem::replace(&mut lanes[packet.suitor.at.lane].last, handle);
                    packets[ahead].next = handle;
                    fronts.keep_if(ahead == NO_PACKET, handle);
                }
            });
        });
    }

    /// Seats each head and, unless the routing is adaptive, makes it a suitor of its one choice.
    #[inline(always)]
    fn route(&mut self, handles: &[Handle]) {
        let Self { ports, packets, demand, settings, .. } = self;
        let Some(routing) = self.oblivious_routing.as_deref() else {
            for &handle in handles {
                let suitor = &mut packets[handle].suitor;
                let arrival = ports.links[suitor.at.link].arrival;
                suitor.seat = Suitor::seat_at(suitor.at, arrival, settings.vcs);
                suitor.link = 0;
            }
            return;
        };
        let mut atomic_bits = 0;
        for &handle in handles {
            let Packet { suitor, state, offer, .. } = &mut packets[handle];
            let input = &ports.links[suitor.at.link];
            suitor.seat = Suitor::seat_at(suitor.at, input.arrival, settings.vcs);
            let place = (ports.first_router + input.target, input.arrival);
            let (vcs, exit) = routing.route_sole(place, offer.destination, state);
            (suitor.vcs, suitor.credits_needed) = (vcs, exit.atomic_bit());
            atomic_bits |= exit.atomic_bit();
            suitor.link = ports.output(suitor.at.link, exit.port());
            demand.enter(suitor.at.link, suitor.link);
        }
        self.has_grant_rules |= atomic_bits != 0;
        if self.has_grant_rules {
            for &handle in handles {
                let Packet { mut suitor, flits, .. } = self.packets[handle];
                suitor.apply_rules(flits, suitor.credits_needed != 0, self);
                self.packets[handle].suitor = suitor;
            }
        }
    }

    /// Takes packets out of their lanes as their tails leave, frees their output VCs, and lists
    /// those that are [`leaving`](Self::leaving).
    #[inline(always)]
    pub fn release(&mut self, finished: &Records<Connection>, tick: Tick) {
        let Self { lanes, ports, free, packets, fronts, leaving, demand, settings, .. } = self;
        Picker::fill([fronts], finished.0.len(), |[fronts]| {
            for connection in &finished.0 {
                let next = std::mem::replace(&mut packets[connection.packet].next, NO_PACKET);
                // Nothing follows a lane's last packet, so this leaves the lane empty.
                let last = &mut lanes[connection.from_lane].last;
                *last = select_unpredictable(*last == connection.packet, next, *last);
                fronts.keep_if(next != NO_PACKET, next);
            }
        });
        Picker::<Spot>::fill([leaving], finished.0.len(), |[leaving]| {
            for (spot, &Connection { from_link, to_link, to_lane, .. }) in finished.spotted() {
                free[to_link].0 |= 1 << (to_lane - to_link * settings.vcs);
                demand.leave(from_link, to_link);
                leaving.keep_if(ports.links[to_link].ejects | ports.links[to_link].leaves, spot);
            }
        });
        while let Some(front) = fronts.pop() {
            let start = packets[front].arrived.max(tick + 1);
            self.asking.push(start + Tick::from(settings.route_cycles), front);
        }
    }
}

/// Counts a packet's flits into its lane.
#[inline(always)]
fn take_place(packet: &mut Packet, lanes: &mut Records<Lane>) {
    let lane = &mut lanes[packet.suitor.at.lane];
    packet.position = lane.queued_flits;
    lane.queued_flits = lane.queued_flits.wrapping_add(packet.flits);
}
