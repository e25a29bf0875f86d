//! Route computation: from a packet at the front of its lane to a suitor of one link. An oblivious
//! routing has routed each head as it entered, so only an adaptive one has work left.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Buffering;
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::packets::{Handle, Suitor};
use crate::link::lane::LaneId;
use crate::random::Seed;
use crate::routing::selector::Candidate;
use crate::routing::{Choice, Choices, Head, Routing, Selector};
use crate::table::retain;
use crate::units::LinkId;

/// A head that chooses again in every cycle until it is granted a VC.
#[derive(Debug, Clone, Copy)]
struct Chooser {
    packet: Handle,
    /// How many of the `options` are its own. They follow those of the chooser before it.
    option_count: usize,
}

pub(crate) struct RouteComputation {
    routing: Arc<dyn Routing>,
    /// Absent if the routing never gives more than one choice.
    selector: Option<Selector>,
    seed: Seed,
    /// The packets whose suitors ask for a VC in this cycle. The first `settled` ask until they get one.
    pub suitors: Vec<Handle>,
    settled: usize,
    /// The heads that have several choices.
    choosers: Vec<Chooser>,
    options: Vec<(Choice, Suitor)>,
    /// In a multi-queue buffer, the heads behind the first of each input lane and output link.
    queues: FxHashMap<(LaneId, LinkId), VecDeque<Handle>>,
    /// The packets that come to the front in this cycle.
    fresh: Vec<Handle>,
    choices: Choices,
    candidates: Vec<Candidate>,
}

impl RouteComputation {
    pub fn new(routing: Arc<dyn Routing>, selector: Selector, seed: Seed) -> Self {
        Self {
            selector: routing.selector().map(|_| selector),
            routing,
            seed,
            suitors: Vec::new(),
            settled: 0,
            choosers: Vec::new(),
            options: Vec::new(),
            queues: FxHashMap::default(),
            fresh: Vec::new(),
            choices: Choices::new(),
            candidates: Vec::new(),
        }
    }

    /// Lists the heads that ask for a VC in this cycle.
    #[inline(always)]
    pub fn route(&mut self, tick: Tick, buffers: &mut Buffers) {
        if self.selector.is_none() && buffers.settings.buffering == Buffering::Fifo {
            return buffers.asking.move_into(tick, &mut self.suitors);
        }
        buffers.asking.move_into(tick, &mut self.fresh);
        match self.selector {
            Some(selector) => {
                if !self.fresh.is_empty() {
                    self.list_options(tick, selector, buffers);
                }
                self.settled = self.suitors.len();
                if !self.choosers.is_empty() {
                    self.choose(tick, selector, buffers);
                }
            }
            None => self.hold_back_followers(buffers),
        }
        self.fresh.clear();
    }

    /// Routing is pure, so an adaptive head's choices are found once, however long it waits.
    #[inline(never)]
    fn list_options(&mut self, tick: Tick, selector: Selector, buffers: &mut Buffers) {
        let chance = self.seed.child(tick);
        for &packet in &self.fresh {
            let (own, ports) = (&buffers.packets[packet], &buffers.ports);
            let input = &ports.links[own.suitor.at.link];
            let head = Head {
                router: ports.first_router + input.target,
                arrival: input.arrival,
                destination: own.destination,
                state: own.state,
            };
            self.choices.clear();
            self.routing.route(head, &mut self.choices);
            let backlog =
                |it: &Choice| buffers.backlog_flits(ports.output(own.suitor.at.link, it.port));
            if self.choices.len() > 1 {
                selector.commit(
                    &mut self.choices,
                    backlog,
                    chance.child(place_of(packet, buffers)),
                );
            }
            buffers.counts_room |= self.choices.iter().any(|choice| choice.atomic);
            if let [choice] = &self.choices[..] {
                take_choice(packet, choice, buffers);
                self.suitors.push(packet);
                continue;
            }
            let option = |choice: &Choice| (*choice, Suitor::of_choice(packet, choice, buffers));
            self.options.extend(self.choices.iter().map(option));
            self.choosers.push(Chooser { packet, option_count: self.choices.len() });
        }
    }

    /// Makes each adaptive head a suitor of one of its open choices.
    #[inline(never)]
    fn choose(&mut self, tick: Tick, selector: Selector, buffers: &mut Buffers) {
        let (chance, mut options) = (self.seed.child(tick), self.options.iter());
        for &Chooser { packet, option_count } in &self.choosers {
            self.candidates.clear();
            for (choice, suitor) in options.by_ref().take(option_count) {
                if suitor.first_open(buffers).is_some() {
                    let backlog_flits = buffers.backlog_flits(suitor.link);
                    self.candidates.push(Candidate { choice: *choice, backlog_flits });
                }
            }
            if !self.candidates.is_empty()
                && let Some(best) =
                    selector.select(&self.candidates, chance.child(place_of(packet, buffers)))
            {
                take_choice(packet, &best.choice, buffers);
                self.suitors.push(packet);
            }
        }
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
        let packets = &*buffers.packets.records;
        let waits = |packet: Handle| !packets[packet].suitor.is_granted();
        if grants == self.suitors.len() && self.choosers.is_empty() {
            return self.suitors.clear();
        }
        if !self.choosers.is_empty() {
            let (mut read, mut kept) = (0, 0);
            self.choosers.retain(|chooser| {
                let own = read..read + chooser.option_count;
                read = own.end;
                let stays = waits(chooser.packet);
                if stays {
                    self.options.copy_within(own, kept);
                    kept += chooser.option_count;
                }
                stays
            });
            self.options.truncate(kept);
            self.suitors.truncate(self.settled);
        }
        retain(&mut self.suitors, waits);
    }

    /// Every head that waits for a VC, with a suitor for each of its choices.
    #[inline(always)]
    pub fn waiting<'a>(
        &'a self,
        buffers: &'a Buffers,
    ) -> impl Iterator<Item = (Handle, impl Iterator<Item = &'a Suitor>)> {
        let suitors = |sole: Option<&'a Suitor>, options: &'a [(Choice, Suitor)]| {
            sole.into_iter().chain(options.iter().map(|(_, suitor)| suitor))
        };
        let mut rest = &self.options[..];
        let choosing = self.choosers.iter().map(move |it| {
            (it.packet, suitors(None, rest.split_off(..it.option_count).unwrap_or_default()))
        });
        let sole = move |&it: &Handle| (it, suitors(Some(&buffers.packets[it].suitor), &[]));
        self.suitors.iter().map(sole).chain(choosing)
    }
}

#[inline(always)]
fn take_choice(packet: Handle, choice: &Choice, buffers: &mut Buffers) {
    buffers.packets[packet].suitor = Suitor::of_choice(packet, choice, buffers);
    buffers.packets[packet].state = choice.state;
}

/// A name for a head's lane that is the same however the network is cut into regions.
#[inline]
fn place_of(packet: Handle, buffers: &Buffers) -> u64 {
    let Suitor { at, seat, .. } = buffers.packets[packet].suitor;
    let lane = seat.lane(buffers.settings.vcs);
    let router = buffers.ports.first_router + buffers.ports.links[at.link].target;
    u64::from(router) << 32 | u64::from(lane)
}
