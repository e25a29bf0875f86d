//! One node: its source queues and its sink.

use std::collections::VecDeque;

use flitsim::network::{NetworkSpec, Offer, Role};
use flitsim::random::Seed;
use flitsim::router::Arbitration;

use super::link::Signal;
use super::{Flit, World};

#[derive(Default)]
struct SourceQueue {
    /// Packets, each with the cycle in which its overhead ends.
    packets: VecDeque<(u64, usize)>,
    started: u64,
    next_vc: usize,
    restarts: bool,
    vc: usize,
    flits: VecDeque<Flit>,
}

pub struct Node {
    id: u32,
    pub offered: Vec<usize>,
    /// By class, then sender.
    queues: Vec<SourceQueue>,
    next_turn: usize,
    sender_busy_until: u64,
    arrived: VecDeque<(u64, usize)>,
    receiver_busy_until: u64,
}

impl Node {
    pub fn new(spec: &NetworkSpec, id: u32) -> Self {
        Self {
            id,
            offered: Vec::new(),
            queues: (0..spec.router.classes.count * spec.endpoint.senders)
                .map(|_| SourceQueue::default())
                .collect(),
            next_turn: 0,
            sender_busy_until: 0,
            arrived: VecDeque::new(),
            receiver_busy_until: 0,
        }
    }

    pub fn receive(&mut self, link: usize, vc: usize, flit: Flit, world: &mut World) {
        assert_eq!(world.packets[flit.packet].offer.destination, self.id);
        let link = &mut world.links[link];
        link.signal(
            world.now + 1 + link.wire_cycles + u64::from(world.spec.link.credit_cycles),
            vc,
            Signal::Credit,
        );
        if flit.is_tail {
            self.receiver_busy_until = self.receiver_busy_until.max(world.now)
                + u64::from(world.spec.endpoint.receive_cycles);
            self.arrived.push_back((self.receiver_busy_until, flit.packet));
        }
    }

    pub fn deliver(&mut self, world: &mut World) -> Option<usize> {
        self.arrived.front().filter(|(due, _)| *due == world.now)?;
        let (_, packet) = self.arrived.pop_front()?;
        let offer = world.packets[packet].offer;
        if offer.role != Role::Request {
            world.receive_places[self.id as usize][usize::from(offer.class)] += 1;
        }
        Some(packet)
    }

    pub fn send(&mut self, world: &mut World) {
        let now = world.now;
        for packet in
            self.offered.extract_if(.., |packet| world.packets[*packet].offer.created <= now)
        {
            self.sender_busy_until =
                self.sender_busy_until.max(now) + u64::from(world.spec.endpoint.send_cycles);
            let Offer { class, sender, .. } = world.packets[packet].offer;
            let index = u32::from(class) * world.spec.endpoint.senders + u32::from(sender);
            self.queues[index as usize].packets.push_back((self.sender_busy_until, packet));
        }
        let (count, next_turn) = (self.queues.len(), self.next_turn);
        let turns = (0..count).map(|step| (next_turn + step) % count);
        let by_age = world.spec.router.arbitration == Arbitration::OldestFirst;
        let mut starting: Vec<_> = turns.clone().collect();
        starting.sort_by_key(|&index| {
            let first = self.queues[index].packets.front().filter(|_| by_age);
            first.map(|&(_, packet)| world.packets[packet].offer.created)
        });
        starting.into_iter().for_each(|index| self.start_packet(index, world));

        let link = &mut world.links[world.spec.topology.injection_link(self.id) as usize];
        let can_send = |&index: &usize| {
            !self.queues[index].flits.is_empty() && link.may_send(self.queues[index].vc)
        };
        let holder = turns.clone().next_back().filter(|&last| {
            world.spec.router.hold_switch
                && self.queues[last].flits.front().is_some_and(|it| !it.is_head)
        });
        let age = |&index: &usize| {
            by_age.then(|| world.packets[self.queues[index].flits[0].packet].offer.created)
        };
        let turn = holder.into_iter().chain(turns).filter(can_send).min_by_key(age);
        let Some(index) = turn.filter(|_| link.is_idle(now)) else { return };
        self.next_turn = (index + 1) % count;
        let queue = &mut self.queues[index];
        let flit = queue.flits.pop_front().unwrap();
        link.send(now, now + 1, queue.vc, flit);
        if flit.is_tail && world.spec.endpoint.restarts_vcs {
            let senders = world.spec.endpoint.senders as usize;
            for other in (index % senders..count).step_by(senders).filter(|&it| it != index) {
                self.queues[other].restarts = true;
            }
        }
        if flit.is_tail && world.packets[flit.packet].offer.role == Role::Reply {
            world.receive_places[self.id as usize][0] += 1;
        }
    }

    fn start_packet(&mut self, index: usize, world: &mut World) {
        let held: Vec<_> =
            self.queues.iter().filter(|it| !it.flits.is_empty()).map(|it| it.vc).collect();
        let queue = &mut self.queues[index];
        let due = queue
            .packets
            .front()
            .filter(|(ready, _)| *ready <= world.now && queue.flits.is_empty());
        let Some(&(_, packet)) = due else { return };
        let offer = world.packets[packet].offer;
        let link = &world.links[world.spec.topology.injection_link(self.id) as usize];
        let own_vcs = world.spec.router.classes.own_vcs as usize;
        let entry_vcs = world.spec.routing.entry_vcs(offer.destination);
        let entry_vcs = entry_vcs.filter(|vcs| vcs.first() < own_vcs as u32);
        let is_own = |&vc: &usize| {
            vc / own_vcs == usize::from(offer.class)
                && entry_vcs.is_none_or(|vcs| vcs.contains((vc % own_vcs) as u32))
        };
        let first_own = (0..link.vcs.len()).find(is_own);
        let is_open = |vc: &usize| {
            is_own(vc)
                && (!queue.restarts || Some(*vc) == first_own)
                && !held.contains(vc)
                && link.vcs[*vc].credits >= world.room_needed(offer.flits, false).max(1)
        };
        let vcs = link.vcs.len();
        let Some(vc) = (0..vcs).map(|step| (queue.next_vc + step) % vcs).find(is_open) else {
            return;
        };

        let routing = &world.spec.routing;
        let name = self.id * world.spec.router.classes.count + u32::from(offer.class);
        let mut family = Seed::new(world.seed, "routes");
        if offer.sender > 0 {
            family = family.child(offer.sender.into());
        }
        let chance = family.child(u64::from(name) << 32 | queue.started);
        let start = chance.below(routing.starts(offer.source, offer.destination));
        let started = &mut world.packets[packet];
        started.state = routing.start(offer.source, offer.destination, start);
        started.flits += routing.header_flits(started.state);
        started.injected = world.now;
        let flit = |number| Flit { packet, is_head: number == 1, is_tail: number == started.flits };
        queue.flits = (1..=started.flits).map(flit).collect();
        queue.packets.pop_front();
        queue.started += 1;
        (queue.vc, queue.next_vc, queue.restarts) = (vc, vc + 1, false);
    }
}
