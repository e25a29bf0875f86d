//! One router.

use std::collections::VecDeque;

use flitsim::network::NetworkSpec;
use flitsim::random::Seed;
use flitsim::router::{Buffering, Switching};
use flitsim::routing::{Choice, Choices, Head};
use flitsim::topology::Target;

use super::allocation::{Allocator, Request};
use super::link::Signal;
use super::{Flit, World};

/// A packet's stay in one input VC.
struct Stay {
    packet: usize,
    flits: VecDeque<Flit>,
    has_tail: bool,
    /// The tick from which it may ask for a VC, and its choices.
    route: Option<(u64, Choices)>,
    output: Option<Output>,
    holds_switch: bool,
}

#[derive(Clone, Copy)]
struct Output {
    port: usize,
    vc: usize,
    /// The tick from which it may ask for the switch.
    active_from: u64,
}

#[derive(Default)]
struct InputVc {
    stays: Vec<Stay>,
    said_stop: bool,
}

/// An input port, a VC, and a packet in it.
type Place = (usize, usize, usize);

pub struct Router {
    id: u32,
    /// By input port, the link that feeds it.
    feeders: Vec<Option<usize>>,
    inputs: Vec<Vec<InputVc>>,
    vc_allocator: Allocator,
    switch_allocator: Allocator,
    tick: u64,
    /// When the last heads to enter the route stage leave it.
    routed_at: u64,
    /// Thousandths of a tick that are due.
    tick_credit: u32,
}

impl Router {
    pub fn new(spec: &NetworkSpec, id: u32) -> Self {
        let (topology, router) = (&spec.topology, &spec.router);
        let ports = topology.outputs(id).len();
        let feeder = |port| {
            let end = Target::Router { router: id, port: port as u16 };
            (0..topology.link_ids()).position(|link| topology.target(link) == end)
        };
        Self {
            id,
            feeders: (0..ports).map(feeder).collect(),
            inputs: (0..ports)
                .map(|_| (0..router.vcs).map(|_| InputVc::default()).collect())
                .collect(),
            vc_allocator: Allocator::new(router, ports * router.vcs as usize),
            switch_allocator: Allocator::new(
                router,
                ports * router.input_speedup.max(router.output_speedup) as usize,
            ),
            tick: 0,
            routed_at: 0,
            tick_credit: 0,
        }
    }

    pub fn receive(&mut self, port: u16, vc: usize, flit: Flit, world: &World) {
        let input = &mut self.inputs[usize::from(port)][vc];
        if flit.is_head {
            let (packet, flits) = (flit.packet, VecDeque::new());
            input.stays.push(Stay {
                packet,
                flits,
                has_tail: false,
                route: None,
                output: None,
                holds_switch: false,
            });
        }
        let stay = input.stays.last_mut().unwrap();
        assert_eq!(stay.packet, flit.packet, "two packets are mixed in one VC");
        stay.flits.push_back(flit);
        stay.has_tail = flit.is_tail;
        assert!(input.flits() <= world.spec.router.buffer_flits, "a buffer overflowed");
    }

    pub fn step(&mut self, world: &mut World) {
        self.tick_credit += world.spec.router.clock.ticks_per_thousand;
        while self.tick_credit >= 1000 {
            self.tick_credit -= 1000;
            self.route(world);
            let asked = self.allocate_vcs(world);
            for place in self.allocate_switch(&asked, world) {
                self.traverse(place, world);
            }
            self.tick += 1;
        }
        self.signal_watermarks(world);
    }

    fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (port, vcs) in self.inputs.iter().enumerate() {
            for (vc, input) in vcs.iter().enumerate() {
                places.extend(input.stays.iter().map(|stay| (port, vc, stay.packet)));
            }
        }
        places
    }

    fn split(&mut self, (port, vc, packet): Place) -> (&[Stay], &mut Stay) {
        let stays = &mut self.inputs[port][vc].stays;
        let index = stays.iter().position(|stay| stay.packet == packet).unwrap();
        let (ahead, rest) = stays.split_at_mut(index);
        (ahead, &mut rest[0])
    }

    fn output_link(&self, port: usize, world: &World) -> usize {
        world.spec.topology.output(self.id, port as u16) as usize
    }

    fn route(&mut self, world: &World) {
        let (settings, router, tick) = (&world.spec.router, self.id, self.tick);
        if settings.route_in_batches && tick < self.routed_at {
            return;
        }
        for place in self.places() {
            let (ahead, stay) = self.split(place);
            let is_at_front = ahead.is_empty() || settings.buffering == Buffering::Damq;
            let is_enough = stay.has_tail || settings.switching != Switching::StoreAndForward;
            if stay.route.is_none() && is_at_front && is_enough {
                let (packet, mut choices) = (&world.packets[stay.packet], Choices::new());
                let head = Head {
                    router,
                    arrival: place.0 as u16,
                    destination: packet.offer.destination,
                    state: packet.state,
                };
                world.spec.routing.route(head, &mut choices);
                stay.route = Some((tick + u64::from(settings.route_cycles), choices));
                self.routed_at = tick + u64::from(settings.route_cycles);
            }
        }
    }

    /// The VCs of a choice that could be granted to a packet now.
    fn open_vcs(&self, choice: &Choice, packet: usize, world: &World) -> Vec<usize> {
        let (packet, classes) = (&world.packets[packet], world.spec.router.classes);
        let class = u32::from(packet.offer.class);
        let link = self.output_link(choice.port.into(), world);
        let ejects = matches!(world.spec.topology.target(link as u32), Target::Node(_));
        let vcs = &world.links[link].vcs;
        let on_link = |vc| match vc < classes.own_vcs {
            true => class * classes.own_vcs + vc,
            false => (classes.count - 1) * classes.own_vcs + vc,
        };
        let is_limited = ejects && world.spec.endpoint.queue_packets.is_some();
        let wanted = (0..classes.routing_vcs())
            .filter(|&vc| if is_limited { vc < classes.own_vcs } else { choice.vcs.contains(vc) });
        let mut open: Vec<_> =
            wanted.map(|vc| on_link(vc) as usize).filter(|&vc| !vcs[vc].is_held).collect();
        if is_limited {
            open.truncate(
                world.receive_places[packet.offer.destination as usize][class as usize].min(1)
                    as usize,
            );
        }
        open.retain(|&vc| {
            vcs[vc].credits >= world.room_needed(packet.flits, choice.atomic && !ejects)
        });
        open
    }

    /// The choice that a head tries in this tick, if it may ask and any is open.
    fn choose(&mut self, place: Place, world: &World) -> Option<Choice> {
        let tick = self.tick;
        let (ahead, stay) = self.split(place);
        let (from, choices) =
            stay.route.clone().filter(|(from, _)| *from <= tick && stay.output.is_none())?;
        if ahead.iter().any(|other| other.route.as_ref().unwrap().1[0].port == choices[0].port) {
            return None;
        }
        let settings = &world.spec.router;
        let backlog_flits = |choice: &Choice| -> u32 {
            let vcs = &world.links[self.output_link(choice.port.into(), world)].vcs;
            vcs.iter().map(|vc| settings.buffer_flits - vc.credits).sum()
        };
        let lane = (self.id as usize) << 32 | (place.0 * settings.vcs as usize + place.1);
        let chance = Seed::new(world.seed, "selector").child(tick).child(lane as u64);
        let selector = world.spec.selector;
        let choices: Choices =
            selector.commit(&choices, backlog_flits, || chance).copied().collect();
        let open =
            choices.iter().filter(|choice| !self.open_vcs(choice, place.2, world).is_empty());
        let cost = |&(index, it): &(u64, &Choice)| {
            let vcs = settings.vcs as usize;
            let (input, first) = (place.0 * vcs + place.1, usize::from(it.port) * vcs);
            let open = self.open_vcs(it, place.2, world).into_iter();
            let turns = open.map(|vc| self.vc_allocator.turn(input, first + vc) as u32);
            selector.cost(it, backlog_flits(it), || turns.min().unwrap(), || chance.child(index))
        };
        let best = (0..).zip(open).min_by_key(cost).map(|(_, choice)| *choice);
        self.split(place).1.route = Some((from, choices));
        best
    }

    /// Returns the heads that asked, each with its output port.
    fn allocate_vcs(&mut self, world: &mut World) -> Vec<(Place, usize)> {
        let vcs = world.spec.router.vcs as usize;
        let (mut requests, mut asked) = (Vec::new(), Vec::new());
        for place in self.places() {
            let Some(choice) = self.choose(place, world) else { continue };
            let (port, created) = (usize::from(choice.port), world.packets[place.2].offer.created);
            asked.push((place, port));
            for vc in self.open_vcs(&choice, place.2, world) {
                let (input, output) = (place.0 * vcs + place.1, port * vcs + vc);
                requests.push(Request {
                    input,
                    output,
                    vc: 0,
                    created,
                    tag: (place, choice.state),
                });
            }
        }
        self.vc_allocator.begin_cycle();
        for (request, iteration) in self.vc_allocator.allocate(requests) {
            self.vc_allocator.move_pointers(&request, iteration);
            let ((place, state), port, vc) =
                (request.tag, request.output / vcs, request.output % vcs);
            let active_from = self.tick + u64::from(world.spec.router.vc_alloc_cycles);
            self.split(place).1.output = Some(Output { port, vc, active_from });
            let link = self.output_link(port, world);
            world.links[link].vcs[vc].is_held = true;
            let packet = &mut world.packets[place.2];
            packet.state = state;
            packet.routers += 1;
            if let Target::Node(node) = world.spec.topology.target(link as u32) {
                world.receive_places[node as usize][usize::from(packet.offer.class)] -= 1;
            }
        }
        asked
    }

    fn switch_request(place: Place, port: usize, world: &World) -> Request<Place> {
        let settings = &world.spec.router;
        let (inputs, outputs) = (settings.input_speedup as usize, settings.output_speedup as usize);
        let (input, output) =
            (place.0 * inputs + place.1 % inputs, port * outputs + place.0 % outputs);
        Request {
            input,
            output,
            vc: place.1,
            created: world.packets[place.2].offer.created,
            tag: place,
        }
    }

    fn can_take_flit(&self, port: usize, world: &World) -> bool {
        world.spec.router.has_output_queues()
            || world.links[self.output_link(port, world)].is_idle(world.now)
    }

    /// The output of a packet that has a flit to send and room for it.
    fn ready_output(&mut self, place: Place, world: &World) -> Option<Output> {
        let stay = self.split(place).1;
        let output = stay.output.filter(|_| !stay.flits.is_empty())?;
        world.links[self.output_link(output.port, world)].may_send(output.vc).then_some(output)
    }

    /// Returns the packets that move a flit, in the order of their switch outputs.
    fn allocate_switch(&mut self, asked: &[(Place, usize)], world: &World) -> Vec<Place> {
        self.switch_allocator.begin_cycle();
        let (mut requests, mut winners) = (Vec::new(), Vec::new());
        for place in self.places() {
            let Some(output) =
                self.ready_output(place, world).filter(|output| output.active_from <= self.tick)
            else {
                self.split(place).1.holds_switch = false;
                continue;
            };
            let request = Self::switch_request(place, output.port, world);
            let request_if_free = self.can_take_flit(output.port, world).then_some(request);
            if self.split(place).1.holds_switch {
                self.switch_allocator.take(&request);
                winners.extend(request_if_free);
            } else {
                requests.extend(request_if_free);
            }
        }
        let settings = &world.spec.router;
        let hopeful =
            asked.iter().filter(|it| settings.speculative && self.can_take_flit(it.1, world));
        let mut hopes: Vec<_> =
            hopeful.map(|&(place, port)| Self::switch_request(place, port, world)).collect();
        if !settings.speculation_yields {
            requests.append(&mut hopes);
        }
        let mut grants = self.switch_allocator.allocate(requests);
        if !hopes.is_empty() {
            let lucky = self.switch_allocator.allocate(hopes);
            grants.extend(
                lucky
                    .into_iter()
                    .filter(|(request, _)| self.ready_output(request.tag, world).is_some()),
            );
        }
        for (request, iteration) in grants {
            self.switch_allocator.move_pointers(&request, iteration);
            winners.extend(self.ready_output(request.tag, world).map(|_| request));
        }
        winners.sort_by_key(|request| request.output);
        winners.into_iter().map(|request| request.tag).collect()
    }

    /// The first cycle after work of so many ticks that starts in this one.
    fn cycle_after(&self, ticks: u32, world: &World) -> u64 {
        let (mut cycle, mut credit) = (world.now, self.tick_credit);
        for _ in 1..ticks {
            if credit < 1000 {
                cycle += 1;
                credit += world.spec.router.clock.ticks_per_thousand;
            }
            credit -= 1000;
        }
        cycle + 1
    }

    fn traverse(&mut self, place: Place, world: &mut World) {
        let (settings, (port, vc, packet)) = (&world.spec.router, place);
        let stay = self.split(place).1;
        let (flit, output) = (stay.flits.pop_front().unwrap(), stay.output.unwrap());
        stay.holds_switch = settings.hold_switch;
        stay.output = Some(Output { active_from: 0, ..output });
        let ready =
            self.cycle_after(settings.switch_alloc_cycles + settings.crossbar_cycles, world);
        let credit_sent = self.cycle_after(settings.switch_alloc_cycles, world);
        let link = self.output_link(output.port, world);
        world.links[link].send(world.now, ready, output.vc, flit);
        world.flit_hops += 1;
        if flit.is_tail {
            world.links[link].vcs[output.vc].is_held = false;
            self.inputs[port][vc].stays.retain(|stay| stay.packet != packet);
        }
        let feeder = self.feeders[port].unwrap();
        let from_router = world.spec.topology.origin(feeder as u32).is_some();
        let extra = if from_router { world.spec.link.credit_cycles } else { 0 };
        let feeder = &mut world.links[feeder];
        if !feeder.uses_on_off {
            feeder.signal(credit_sent + feeder.wire_cycles + u64::from(extra), vc, Signal::Credit);
        }
    }

    fn signal_watermarks(&mut self, world: &mut World) {
        let Some(marks) = world.spec.link.watermarks else { return };
        let delay =
            u64::from(world.spec.router.switch_alloc_cycles + world.spec.link.credit_cycles);
        for (feeder, vcs) in self.feeders.iter().zip(&mut self.inputs) {
            let Some(link) =
                feeder.map(|link| &mut world.links[link]).filter(|link| link.uses_on_off)
            else {
                continue;
            };
            for (vc, input) in vcs.iter_mut().enumerate() {
                if if input.said_stop {
                    input.flits() <= marks.on_flits
                } else {
                    input.flits() >= marks.off_flits
                } {
                    link.signal(
                        world.now + delay + link.wire_cycles,
                        vc,
                        Signal::On(input.said_stop),
                    );
                    input.said_stop = !input.said_stop;
                }
            }
        }
    }
}

impl InputVc {
    fn flits(&self) -> u32 {
        self.stays.iter().map(|stay| stay.flits.len() as u32).sum()
    }
}
