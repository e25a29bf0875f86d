//! Rebuilds from the engine's journal where each flit is and who holds what, and so who is in
//! whose way.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Stall;
use crate::network::{Entry, Event, NetworkSpec, Offer};
use crate::topology::Target;
use crate::units::{Channel, Cycle, LinkId, NodeId};

/// A flit on a link, or in the buffer at its far end.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flit {
    pub offer: Offer,
    pub injected: Cycle,
    pub packet_flits: u32,
    pub index: u32,
    pub arrival: Cycle,
    pub leaves_network: bool,
}

/// A source queue: its node, class and sender.
type QueueKey = (NodeId, u8, u8);

/// Names a packet whatever ids the workload gives: its queue, and when it started.
pub(super) type PacketKey = (QueueKey, Option<Cycle>);

pub(super) fn queue_of(offer: &Offer) -> QueueKey {
    (offer.source, offer.class, offer.sender)
}

pub(super) fn key_of(offer: &Offer, injected: Option<Cycle>) -> PacketKey {
    (queue_of(offer), injected)
}

/// The last flit to have been sent some way: its cycle, and its packet's id.
type LastSent<Key> = FxHashMap<Key, (Cycle, u64)>;

pub(super) struct Tracker {
    spec: NetworkSpec,
    /// The flits on each channel that has any, in order.
    channels: FxHashMap<Channel, VecDeque<Flit>>,
    /// The packet that holds each VC that is held.
    holders: FxHashMap<Channel, u64>,
    last_on: LastSent<LinkId>,
    last_out_of: LastSent<LinkId>,
    last_from_queue: LastSent<QueueKey>,
}

impl Tracker {
    pub fn new(spec: &NetworkSpec) -> Self {
        Self {
            spec: spec.clone(),
            channels: FxHashMap::default(),
            holders: FxHashMap::default(),
            last_on: LastSent::default(),
            last_out_of: LastSent::default(),
            last_from_queue: LastSent::default(),
        }
    }

    pub fn channels(&self) -> impl Iterator<Item = (&Channel, &VecDeque<Flit>)> {
        self.channels.iter()
    }

    pub fn apply(&mut self, entry: &Entry) {
        match entry.event {
            Event::Granted { .. } => {
                self.holders.insert(taken(entry), entry.offer.id);
            }
            Event::Sent { arrival, .. } => self.send(entry, arrival),
            Event::Queued | Event::Stalled { .. } => {}
        }
    }

    fn send(&mut self, entry: &Entry, arrival: Cycle) {
        let Entry { cycle, offer, injected, flits: packet_flits, flit: index, link, .. } = *entry;
        self.last_on.insert(self.medium(entry), (cycle, offer.id));
        match entry.from {
            Some(from) => self.take_out(from, entry),
            None => {
                self.last_from_queue.insert(queue_of(&offer), (cycle, offer.id));
            }
        }
        if index + 1 == packet_flits {
            self.holders.remove(&taken(entry));
        }
        let leaves_network = matches!(self.spec.topology.target(link), Target::Node(_));
        let flits = self.channels.entry(taken(entry)).or_default();
        while leaves_network && flits.front().is_some_and(|flit| flit.arrival <= cycle) {
            flits.pop_front();
        }
        let injected = injected.unwrap_or(cycle);
        flits.push_back(Flit { offer, injected, packet_flits, index, arrival, leaves_network });
    }

    fn take_out(&mut self, from: Channel, entry: &Entry) {
        self.last_out_of.insert(from.link, (entry.cycle, entry.offer.id));
        let flits = self.channels.get_mut(&from).expect("a flit leaves where it has been");
        // It is the first, except in a multi-queue buffer.
        let key = key_of(&entry.offer, entry.injected);
        let at = flits.iter().position(|flit| key_of(&flit.offer, Some(flit.injected)) == key);
        flits.remove(at.expect("a flit leaves where it has been"));
        if flits.is_empty() {
            self.channels.remove(&from);
        }
    }

    /// The link that a flit wants, or one link that stands for all that make up a bus.
    fn medium(&self, entry: &Entry) -> LinkId {
        let is_bus = self.spec.link.bus.is_some() && entry.from.is_none();
        if is_bus { self.spec.topology.injection_link(0) } else { entry.link }
    }

    /// The packet that was still leaving an entry's source queue after that one was created.
    pub fn ahead_at_source(&self, Entry { offer, .. }: &Entry) -> Option<u64> {
        let &(cycle, id) = self.last_from_queue.get(&queue_of(offer))?;
        (cycle >= offer.created).then_some(id)
    }

    /// The last packet on the channel into which an entry's flit is about to be sent.
    pub fn ahead_on_channel(&self, entry: &Entry) -> Option<u64> {
        Some(self.channels.get(&taken(entry))?.back()?.offer.id)
    }

    /// The other packets that cause a stall.
    pub fn blockers(&self, entry: &Entry, stall: Stall) -> Vec<u64> {
        let wanted = entry.vcs.iter().map(|vc| Channel { link: entry.link, vc });
        let last_on_link = self.last_on.get(&self.medium(entry));
        let mut ids: Vec<_> = match stall {
            Stall::NoVc => wanted.filter_map(|it| self.holders.get(&it).copied()).collect(),
            Stall::NoCredit => wanted
                .filter_map(|it| self.channels.get(&it)?.front())
                .filter(|flit| !flit.leaves_network)
                .map(|flit| flit.offer.id)
                .collect(),
            Stall::LostSwitch => {
                let from_same_input = entry.from.and_then(|from| self.last_out_of.get(&from.link));
                let rivals = last_on_link.into_iter().chain(from_same_input);
                rivals.filter(|(cycle, _)| *cycle == entry.cycle).map(|&(_, id)| id).collect()
            }
            Stall::LinkBusy => last_on_link.iter().map(|&&(_, id)| id).collect(),
        };
        ids.retain(|&id| id != entry.offer.id);
        ids
    }
}

/// The channel that an entry's packet holds.
fn taken(entry: &Entry) -> Channel {
    Channel { link: entry.link, vc: entry.vcs.first() }
}
