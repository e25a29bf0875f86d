//! A node's senders. Each sends one packet at a time, and any reply that the node owes before its own.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::json;

use super::flows::Flows;
use crate::calendar::Calendar;
use crate::network::{Events, Network, Offer};
use crate::random::Seed;
use crate::units::{Cycle, NodeId};
use crate::workloads::{Created, Outcome};

#[derive(Clone, Default)]
struct Sender {
    /// The creation cycle and length of the packet that is leaving.
    leaving: Option<(Cycle, u32)>,
    /// The last wake that it asked for.
    wake: Cycle,
}

#[derive(Clone, Default)]
struct FlowTally {
    packets: u64,
    latency_cycles: u128,
}

/// What a sender does with its turn.
#[derive(PartialEq, Eq)]
pub(super) enum Turn {
    Waits,
    HasReplied,
    /// It must now [send](Senders::send) its own packet.
    SendsOwn,
}

pub(super) struct Senders {
    flows: Arc<Flows>,
    response_cycles: Cycle,
    class_chance: Seed,
    /// By node, then by its own number.
    all: Vec<Sender>,
    /// By that number.
    may_reply: Vec<bool>,
    /// By node.
    replies: Vec<VecDeque<Offer>>,
    wakes: Calendar<NodeId>,
    departed: Created,
    tallies: Vec<FlowTally>,
}

impl Senders {
    pub fn new(flows: &Arc<Flows>, nodes: usize, response_cycles: Cycle, seed: u64) -> Self {
        let may_reply = flows.replying_senders();
        Self {
            flows: Arc::clone(flows),
            response_cycles,
            class_chance: Seed::new(seed, "classes"),
            all: vec![Sender::default(); nodes * may_reply.len()],
            may_reply,
            replies: vec![VecDeque::new(); nodes],
            wakes: Calendar::new(255),
            departed: Created::default(),
            tallies: vec![FlowTally::default(); flows.list.len()],
        }
    }

    /// The place of a node's sender among all.
    #[inline]
    fn place(&self, node: NodeId, sender: u8) -> usize {
        node as usize * self.may_reply.len() + usize::from(sender)
    }

    /// Takes in a cycle's events, and adds the nodes that are due a turn to `stirred`.
    pub fn observe(&mut self, events: &Events, now: Cycle, stirred: &mut Vec<NodeId>) {
        stirred.extend(self.wakes.take(now));
        for packet in &events.departures {
            self.departed.add(packet.flits);
            let place = self.place(packet.source, packet.sender);
            self.all[place].leaving = None;
            stirred.push(packet.source);
        }
        for delivery in &events.deliveries {
            let tally = &mut self.tallies[self.flows.flow_of(&delivery.offer)];
            tally.packets += 1;
            tally.latency_cycles += u128::from(delivery.latency());
            if let Some(reply) = self.flows.reply_to(&delivery.offer, delivery.delivered) {
                self.replies[reply.source as usize].push_back(reply);
                stirred.push(reply.source);
            }
        }
    }

    /// Gives a turn to a node's sender, whose next packet of its own is created in cycle `due`.
    #[inline]
    pub fn turn(
        &mut self,
        (node, number): (NodeId, u8),
        due: Option<Cycle>,
        network: &mut Network,
    ) -> Turn {
        let (place, now) = (self.place(node, number), network.now());
        let (sender, replies) = (&mut self.all[place], &mut self.replies[node as usize]);
        if sender.leaving.is_some() {
            return Turn::Waits;
        }
        let owed = replies.front().filter(|_| self.may_reply[usize::from(number)]);
        let reply_due = owed.map(|reply| reply.created + self.response_cycles);
        if reply_due.is_some_and(|cycle| cycle <= now) {
            let reply = replies.pop_front().expect("a reply is due");
            self.offer(Offer { sender: number, ..reply }, network);
            return Turn::HasReplied;
        }
        match due.into_iter().chain(reply_due).min() {
            Some(cycle) if cycle <= now => return Turn::SendsOwn,
            Some(cycle) if cycle != sender.wake => {
                sender.wake = cycle;
                self.wakes.push(cycle, node);
            }
            _ => {}
        }
        Turn::Waits
    }

    /// Sends a generator's packet as one of a flow.
    #[inline]
    pub fn send(&mut self, flow: usize, offer: Offer, network: &mut Network) {
        self.offer(self.flows.label(flow, offer, self.class_chance), network);
    }

    #[inline]
    fn offer(&mut self, offer: Offer, network: &mut Network) {
        let place = self.place(offer.source, offer.sender);
        self.all[place].leaving = Some((offer.created, offer.flits));
        network.offer(offer);
    }

    pub fn next_wake(&self, limit: Cycle) -> Cycle {
        self.wakes.next_due(limit)
    }

    /// The packets created before `now` that have been sent, or are replies.
    pub fn created(&self, now: Cycle) -> Created {
        let mut total = self.departed;
        let replies = self.replies.iter().flatten().map(|reply| (reply.created, reply.flits));
        let held = self.all.iter().filter_map(|sender| sender.leaving).chain(replies);
        held.filter(|&(created, _)| created < now).for_each(|(_, flits)| total.add(flits));
        total
    }

    /// When the oldest of those that have not left was created.
    pub fn oldest(&self) -> Option<Cycle> {
        let replies = self.replies.iter().filter_map(|it| Some(it.front()?.created));
        self.all.iter().filter_map(|it| Some(it.leaving?.0)).chain(replies).min()
    }

    pub fn start_measuring(&mut self) {
        self.tallies.fill(FlowTally::default());
    }

    /// Each flow's packets, replies included, and their mean latency.
    pub fn outcome(&self) -> Outcome {
        let (mut outcome, mut figures) = (Outcome::default(), Vec::new());
        for (number, &FlowTally { packets, latency_cycles }) in (1..).zip(&self.tallies) {
            let mean = (packets > 0).then(|| latency_cycles as f64 / packets as f64);
            figures.push(json!({ "packets": packets, "mean_latency": mean }));
            let line = |mean| (format!("flow {number}"), format!("{mean:.2} cycles on average"));
            outcome.summary.extend(mean.filter(|_| self.tallies.len() > 1).map(line));
        }
        outcome.figures.insert("flows".into(), figures.into());
        outcome
    }
}
