//! Route computation: from a head at the front of its lane to a suitor of one link. Most heads were
//! routed as they entered, so only those with several choices have work left.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Buffering;
use super::buffers::Buffers;
use super::choosing::Choosers;
use super::clock::Tick;
use super::hops::{Hop, HopId, Suitor};
use super::route_batches::RouteBatches;
use crate::link::lane::LaneId;
use crate::random::Seed;
use crate::routing::Selector;
use crate::table::{partition, pick};
use crate::units::LinkId;

pub(crate) struct RouteComputation {
    /// The heads that ask for a VC in this tick. The last `choosing` will choose again if they get none.
    pub suitors: Vec<HopId>,
    choosing: usize,
    /// Those with one choice that have asked in vain.
    pub waiting: Vec<HopId>,
    /// How many of those did not ask in this tick, if any head chose.
    left_waiting: usize,
    /// Absent if the routing never gives more than one choice.
    choosers: Option<Box<Choosers>>,
    batches: Option<RouteBatches>,
    /// In a multi-queue buffer, the heads behind the first of each input lane and output link.
    queues: FxHashMap<(LaneId, LinkId), VecDeque<HopId>>,
}

impl RouteComputation {
    pub fn new(buffers: &Buffers, selector: Selector, seed: Seed) -> Self {
        Self {
            suitors: Vec::new(),
            choosing: 0,
            waiting: Vec::new(),
            left_waiting: 0,
            choosers: buffers.routes.is_adaptive.then(|| Box::new(Choosers::new(selector, seed))),
            batches: RouteBatches::new(buffers),
            queues: FxHashMap::default(),
        }
    }

    /// Lists the heads that ask for a VC in this tick.
    #[inline(always)]
    pub fn route<const SINGLE: bool>(&mut self, tick: Tick, buffers: &mut Buffers) {
        let fresh = if SINGLE { buffers.asking.turn_to(tick) } else { buffers.asking.due(tick) };
        if !fresh.is_empty() {
            std::mem::swap(fresh, &mut self.suitors);
            if !SINGLE && let Some(batches) = &mut self.batches {
                batches.put_off_latecomers(tick, &mut self.suitors, buffers);
            }
            if let Some(choosers) = &mut self.choosers {
                choosers.take_in(tick, &mut self.suitors, buffers);
            } else if !SINGLE && buffers.settings.buffering == Buffering::Damq {
                self.hold_back_followers(buffers);
            }
        }
        if !self.waiting.is_empty() {
            self.wake(buffers);
        }
        if let Some(choosers) = self.choosers.as_mut().filter(|it| !it.is_empty()) {
            self.choosing = choosers.choose(tick, &mut self.suitors, buffers);
            self.left_waiting = self.waiting.len();
        }
    }

    /// Lets those that are waiting ask again, if they have a chance.
    #[inline(always)]
    fn wake(&mut self, buffers: &Buffers) {
        let Self { waiting, suitors, .. } = self;
        let suitor = |id: &HopId| buffers.hops[*id].suitor();
        match buffers.counts_room || buffers.has_finite_queues() {
            true => partition(waiting, suitors, |id| suitor(id).has_open_vc(buffers)),
            false => partition(waiting, suitors, |id| !suitor(id).free_vcs(buffers).is_empty()),
        }
    }

    /// Holds back each new head that is not the first of its queue.
    #[inline(never)]
    fn hold_back_followers(&mut self, buffers: &Buffers) {
        self.suitors.retain(|&id| {
            let Hop { from, to, .. } = buffers.hops[id];
            match self.queues.entry((from.lane, to.link)) {
                Entry::Occupied(queue) => {
                    queue.into_mut().push_back(id);
                    false
                }
                Entry::Vacant(queue) => queue.insert(VecDeque::new()).is_empty(),
            }
        });
    }

    /// In a multi-queue buffer, lets the next head for an output ask once a packet has left by it.
    pub fn advance_queue(&mut self, Hop { from, to, .. }: &Hop) {
        if let Entry::Occupied(mut queue) = self.queues.entry((from.lane, to.link)) {
            match queue.get_mut().pop_front() {
                Some(next) => self.waiting.push(next),
                None => drop(queue.remove()),
            }
        }
    }

    /// Ends a tick in which VC allocation has added its losers to those that are `waiting`.
    #[inline(always)]
    pub fn settle(&mut self, buffers: &Buffers) {
        if self.choosing > 0 {
            self.settle_choosers(buffers);
        }
        self.suitors.clear();
    }

    /// A loser with several choices does not wait for one link, and will choose again.
    #[inline(never)]
    fn settle_choosers(&mut self, buffers: &Buffers) {
        let (choosing, hops) = (std::mem::take(&mut self.choosing), &*buffers.hops.records);
        self.waiting.truncate(self.left_waiting);
        let settled = &self.suitors[..self.suitors.len() - choosing];
        pick(&mut self.waiting, settled, |&id| hops[id].lacks_vc());
        self.choosers.iter_mut().for_each(|it| it.drop_granted(hops));
    }

    /// Shows every head that waits for a VC, with a suitor for each of its choices.
    #[inline(always)]
    pub fn each_waiting(
        &self,
        buffers: &Buffers,
        mut look: impl FnMut(HopId, &mut dyn Iterator<Item = Suitor>),
    ) {
        for &id in &self.waiting {
            look(id, &mut std::iter::once(buffers.hops[id].suitor()));
        }
        for (id, mut suitors) in self.choosers.iter().flat_map(|it| it.waiting(buffers)) {
            look(id, &mut suitors);
        }
    }
}
