//! Route computation: from a packet at the front of its lane to a suitor of one link. An oblivious
//! routing has routed each head as it entered, so only an adaptive one has work left.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Buffering;
use super::buffers::Buffers;
use super::choosing::Choosers;
use super::clock::Tick;
use super::connection::Connection;
use super::packets::{Handle, Suitor};
use crate::link::lane::LaneId;
use crate::random::Seed;
use crate::routing::{Routing, Selector};
use crate::table::retain;
use crate::units::LinkId;

pub(crate) struct RouteComputation {
    /// The packets whose suitors ask for a VC in this cycle. The first `settled` ask until they get one.
    pub suitors: Vec<Handle>,
    settled: usize,
    /// Absent if the routing never gives more than one choice.
    choosers: Option<Box<Choosers>>,
    /// In a multi-queue buffer, the heads behind the first of each input lane and output link.
    queues: FxHashMap<(LaneId, LinkId), VecDeque<Handle>>,
    /// The packets that come to the front in this cycle.
    fresh: Vec<Handle>,
}

impl RouteComputation {
    pub fn new(routing: Arc<dyn Routing>, selector: Selector, seed: Seed) -> Self {
        Self {
            suitors: Vec::new(),
            settled: 0,
            choosers: routing.selector().map(|_| Box::new(Choosers::new(routing, selector, seed))),
            queues: FxHashMap::default(),
            fresh: Vec::new(),
        }
    }

    /// Lists the heads that ask for a VC in this cycle.
    #[inline(always)]
    pub fn route(&mut self, tick: Tick, buffers: &mut Buffers) {
        if self.choosers.is_none() && buffers.settings.buffering == Buffering::Fifo {
            return buffers.asking.move_into(tick, &mut self.suitors);
        }
        buffers.asking.move_into(tick, &mut self.fresh);
        match &mut self.choosers {
            Some(choosers) => {
                if !self.fresh.is_empty() {
                    choosers.add(tick, &self.fresh, &mut self.suitors, buffers);
                }
                self.settled = self.suitors.len();
                if !choosers.is_empty() {
                    choosers.choose(tick, &mut self.suitors, buffers);
                }
            }
            None => self.hold_back_followers(buffers),
        }
        self.fresh.clear();
    }

    /// Holds back each new head that is not the first of its queue.
    #[inline(never)]
    fn hold_back_followers(&mut self, buffers: &Buffers) {
        for &packet in &self.fresh {
            let Suitor { at, link, .. } = buffers.packets[packet].suitor;
            match self.queues.entry((at.lane, link)) {
                Entry::Occupied(queue) => queue.into_mut().push_back(packet),
                Entry::Vacant(queue) => {
                    queue.insert(VecDeque::new());
                    self.suitors.push(packet);
                }
            }
        }
    }

    /// In a multi-queue buffer, lets the next head for an output ask once a packet has left by it.
    pub fn advance_queue(&mut self, finished: &Connection) {
        if let Entry::Occupied(mut queue) =
            self.queues.entry((finished.from.lane, finished.to.link))
        {
            match queue.get_mut().pop_front() {
                Some(next) => self.suitors.push(next),
                None => drop(queue.remove()),
            }
        }
    }

    /// Forgets the heads that VC allocation has served.
    #[inline(always)]
    pub fn drop_granted(&mut self, grants: usize, buffers: &Buffers) {
        let are_all_granted = grants == self.suitors.len();
        if let Some(choosers) = self.choosers.as_mut().filter(|it| !it.is_empty()) {
            choosers.drop_granted(buffers);
            self.suitors.truncate(self.settled);
        }
        if are_all_granted {
            return self.suitors.clear();
        }
        let packets = &*buffers.packets.records;
        retain(&mut self.suitors, |packet| !packets[packet].suitor.is_granted());
    }

    /// Shows every head that waits for a VC, with a suitor for each of its choices.
    #[inline(always)]
    pub fn each_waiting(
        &self,
        buffers: &Buffers,
        mut look: impl FnMut(Handle, &mut dyn Iterator<Item = Suitor>),
    ) {
        for &packet in &self.suitors {
            look(packet, &mut std::iter::once(buffers.packets[packet].suitor));
        }
        for (packet, mut suitors) in self.choosers.iter().flat_map(|it| it.waiting(buffers)) {
            look(packet, &mut suitors);
        }
    }
}
