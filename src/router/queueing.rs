//! How packets enter a router's lanes and leave them.
//!
//! A packet enters as its head is sent, some cycles before it arrives. Routing is pure, so an oblivious
//! one routes it there and then, and the router knows early what will want its outputs.

use std::hint::select_unpredictable;

use super::Buffering;
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::lanes::Lane;
use super::packets::{Handle, NO_PACKET, Packet};
use super::ports::{Link, Ports, output};
use crate::link::lane::LaneId;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::routing::{Exit, PortList, RouteState};
use crate::table::{Picker, Records};
use crate::units::{Cycle, NodeId, PortId, RouterId, VcMask};

impl Buffers {
    /// As [`enter`](Self::enter), for heads that reached links of one `kind` in cycle `sent`.
    #[inline(always)]
    pub fn enter_from(&mut self, wires: &Wires, handles: &[Handle], sent: Cycle, kind: LinkKind) {
        match wires.common_arrival(sent, kind) {
            Some(arrival) => self.enter(handles, arrival),
            None => self.enter_one_by_one(wires, handles),
        }
    }

    #[inline(never)]
    fn enter_one_by_one(&mut self, wires: &Wires, handles: &[Handle]) {
        self.receive(handles);
        let Self { lanes, packets, fronts, settings, .. } = self;
        let arrival = |lane| settings.clock.first_tick(wires.last_arrival(lane));
        join_queues(handles, (arrival, settings.buffering), &mut packets.records, lanes, fronts);
        self.let_fronts_ask(0);
    }

    /// Queues packets in the lanes that their suitors are at, to start there in cycle `arrival`.
    #[inline(never)]
    pub fn enter(&mut self, handles: &[Handle], arrival: Cycle) {
        self.receive(handles);
        let Self { lanes, packets, asking, settings, .. } = self;
        let arrival = settings.clock.first_tick(arrival);
        asking.extend(
            arrival + Tick::from(settings.route_cycles),
            #[inline(always)]
            |fronts| {
                join_queues(
                    handles,
                    (|_| arrival, settings.buffering),
                    &mut packets.records,
                    lanes,
                    fronts,
                )
            },
        );
    }

    /// Gives heads their seats and, unless the routing is adaptive, their routes.
    #[inline(always)]
    fn receive(&mut self, handles: &[Handle]) {
        let Self { packets, ports, demand, settings, .. } = self;
        let packets = &mut *packets.records;
        if let Some(routing) = self.oblivious_routing.as_deref() {
            let counts_room = &mut self.counts_room;
            match routing.port_list().map(PortList::lookup) {
                Some(look_up) => {
                    route(handles, packets, ports, counts_room, |(at, _), to, _| look_up(at, to))
                }
                None => route(handles, packets, ports, counts_room, |at, to, state| {
                    routing.route_sole(at, to, state)
                }),
            }
            demand.enter(handles, packets);
        } else {
            for &handle in handles {
                let suitor = &mut packets[handle].suitor;
                suitor.seat = suitor.seat.at_port(ports.links[suitor.at.link].arrival);
                suitor.link = 0;
            }
        }
        if settings.classes.count > 1 {
            for &handle in handles {
                let suitor = &mut packets[handle].suitor;
                suitor.vcs = settings.classes.place(suitor.class, suitor.vcs);
            }
        }
    }

    /// Takes packets out of their lanes as their tails leave, frees their output VCs, and lists
    /// those that are [`leaving`](Self::leaving).
    #[inline(always)]
    pub fn release(&mut self, finished: &[Connection], tick: Tick) {
        let Self { lanes, free, packets, fronts, leaving, demand, .. } = self;
        demand.leave(finished);
        leave(finished, &mut packets.records, lanes, free, [fronts, leaving]);
        self.let_fronts_ask(tick + 1);
    }

    /// Starts the route stage of each of the `fronts`, once it has arrived and not before `earliest`.
    #[inline(always)]
    fn let_fronts_ask(&mut self, earliest: Tick) {
        let Self { packets, fronts, asking, settings, .. } = self;
        let (packets, route_ticks) = (&*packets.records, Tick::from(settings.route_cycles));
        let asks = |&front: &Handle| (packets[front].arrived.max(earliest) + route_ticks, front);
        asking.push_all(fronts.iter().map(asks));
        fronts.clear();
    }
}

/// Makes each head a suitor of its one choice. An atomic choice sets `counts_room`.
#[inline(always)]
fn route(
    handles: &[Handle],
    packets: &mut Records<Packet>,
    ports: &Ports,
    counts_room: &mut bool,
    route_sole: impl Fn((RouterId, PortId), NodeId, &mut RouteState) -> (VcMask, Exit),
) {
    let (links, outputs_of, first_router) =
        (&*ports.links, ports.output_finder(), ports.first_router);
    for &handle in handles {
        let Packet { suitor, state, destination, .. } = &mut packets[handle];
        let Link { target: router, arrival, .. } = links[suitor.at.link];
        suitor.seat = suitor.seat.at_port(arrival);
        let place = (first_router + router, arrival);
        let (vcs, exit) = route_sole(place, *destination, state);
        let outputs = outputs_of(router);
        (suitor.link, suitor.vcs, suitor.is_atomic) =
            (outputs.start + exit.plain_port(), vcs, false);
        if suitor.link >= outputs.end {
            (suitor.is_atomic, *counts_room) = (true, true);
            suitor.link = output(&outputs, exit.port());
        }
    }
}

/// Puts each packet at the back of its lane, and lists those that are also at the front. In a
/// multi-queue buffer each asks as it arrives, and queues afterwards.
#[inline(always)]
fn join_queues(
    handles: &[Handle],
    (arrival, buffering): (impl Fn(LaneId) -> Tick, Buffering),
    packets: &mut Records<Packet>,
    lanes: &mut Records<Lane>,
    fronts: &mut Vec<Handle>,
) {
    if buffering == Buffering::Damq {
        handles.iter().for_each(|&handle| _ = take_place(&mut packets[handle], &arrival, lanes));
        return fronts.extend_from_slice(handles);
    }
    Picker::fill([fronts], handles.len(), |[fronts]| {
        for &handle in handles {
            let lane = take_place(&mut packets[handle], &arrival, lanes);
            let ahead = std::mem::replace(&mut lane.last, handle);
            packets[ahead].next = handle;
            fronts.keep_if(ahead == NO_PACKET, handle);
        }
    });
}

/// Counts a packet's flits into its lane.
#[inline(always)]
fn take_place<'a>(
    packet: &mut Packet,
    arrival: impl Fn(LaneId) -> Tick,
    lanes: &'a mut Records<Lane>,
) -> &'a mut Lane {
    let lane = &mut lanes[packet.suitor.at.lane];
    (packet.position, packet.arrived) = (lane.queued_flits, arrival(packet.suitor.at.lane));
    lane.queued_flits = lane.queued_flits.wrapping_add(packet.suitor.flits);
    lane
}

/// Lists the packets that come to the front in place of the `finished`, and those that are leaving.
#[inline(always)]
fn leave(
    finished: &[Connection],
    packets: &mut Records<Packet>,
    lanes: &mut Records<Lane>,
    free: &mut Records<VcMask>,
    lists: [&mut Vec<Handle>; 2],
) {
    Picker::fill(lists, finished.len(), |[fronts, leaving]| {
        for connection in finished {
            free[connection.to.link].0 |= 1 << connection.to_vc;
            let packet = connection.packet;
            leaving.keep_if(connection.onward.leaves, packet);
            let next = std::mem::replace(&mut packets[packet].next, NO_PACKET);
            // Nothing follows a lane's last packet, so this leaves the lane empty.
            let last = &mut lanes[connection.from.lane].last;
            *last = select_unpredictable(*last == packet, next, *last);
            fronts.keep_if(next != NO_PACKET, next);
        }
    });
}
