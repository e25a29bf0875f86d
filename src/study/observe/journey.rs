//! One packet's way through the network, stage by stage.

use serde::{Deserialize, Serialize};

use super::tracker::Tracker;
use super::{LatencyParts, Stall};
use crate::network::{Entry, Event, Offer};
use crate::router::{Buffering, RouterSettings, Switching};
use crate::units::{Channel, Cycle, LinkId, NodeId};

/// The most packets that one step names.
const MOST_BLOCKERS: usize = 8;

/// What happened to one packet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Journey {
    /// The workload's name for it.
    pub id: u64,
    /// The node that sent it.
    pub source: NodeId,
    /// The node that it is for.
    pub destination: NodeId,
    /// Its length on the wire.
    pub flits: u32,
    /// The cycle of its creation.
    pub created: Cycle,
    /// The cycle of its delivery, unless the run ended first.
    pub delivered: Option<Cycle>,
    /// The parts of its latency, if it was delivered.
    pub latency: Option<LatencyParts<i64>>,
    /// By cycle. Those of flit 0 follow each other without a gap from creation to delivery. The
    /// others are the stalls of later flits, and the tail's leaving each queue.
    pub steps: Vec<Step>,
}

/// Some cycles in which a flit does one thing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The first of them.
    pub cycle: Cycle,
    /// How many there are. A grant that takes no time has 0.
    pub cycles: Cycle,
    /// The flit. The head is 0.
    pub flit: u32,
    /// What it does.
    pub stage: Stage,
    /// The link that it wants or takes or, until it is routed, by which it came.
    pub link: LinkId,
    /// Its VC on that link, if it has one.
    pub vc: Option<u32>,
    /// The ids of the first few other packets that are in its way.
    pub behind: Vec<u64>,
}

/// What a flit does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It is not yet first in its source queue.
    SourceQueue,
    /// It leaves its source.
    Injection,
    /// It crosses a link.
    Link,
    /// It waits for the packet's tail to arrive: at the destination, or to be stored and forwarded.
    AwaitTail,
    /// It is behind another packet in a buffer.
    Buffer,
    /// Route computation.
    Route,
    /// It has been granted a VC.
    VcAllocation,
    /// It has won the switch.
    SwitchAllocation,
    /// It crosses the switch.
    Crossbar,
    /// The destination spends its overhead.
    Receive,
    /// It is the tail, and leaves a queue and frees its VC.
    TailLeaves,
    /// It is at the front of its queue and gets no further.
    #[serde(untagged)]
    Stalled(Stall),
}

/// Where a head has been since its last step.
#[derive(Debug, Clone, Copy)]
enum Head {
    AtSource {
        ahead: Option<u64>,
    },
    /// `tail` is when the tail arrives there, once that has been sent.
    Arrived {
        at: Channel,
        ahead: Option<u64>,
        tail: Option<Cycle>,
    },
    Granted(Channel),
    /// It has stalled in every cycle.
    Asking,
}

/// A journey that is under way.
#[derive(Debug)]
pub(super) struct Traveller {
    journey: Journey,
    /// The steps of flits other than the head.
    later_flits: Vec<Step>,
    head: Head,
    /// The cycle that the head's steps have reached.
    reached: Cycle,
}

impl Step {
    /// The cycle after its last.
    pub fn end(&self) -> Cycle {
        self.cycle + self.cycles
    }

    fn on(channel: Channel, stage: Stage) -> Self {
        let (link, vc) = (channel.link, Some(channel.vc));
        Self { cycle: 0, cycles: 0, flit: 0, stage, link, vc, behind: Vec::new() }
    }

    fn behind(self, packets: impl IntoIterator<Item = u64>) -> Self {
        Self { behind: packets.into_iter().take(MOST_BLOCKERS).collect(), ..self }
    }

    /// Takes in a step that is the same stall going on, and says whether it was.
    fn absorb(&mut self, next: &Self) -> bool {
        let what = |step: &Self| (step.flit, step.stage, step.link, step.vc);
        let goes_on = what(self) == what(next) && next.cycle <= self.end();
        if goes_on {
            self.cycles = next.end().max(self.end()) - self.cycle;
            for id in &next.behind {
                if self.behind.len() < MOST_BLOCKERS && !self.behind.contains(id) {
                    self.behind.push(*id);
                }
            }
        }
        goes_on
    }
}

impl Traveller {
    /// A packet whose first entry this is.
    pub fn new(entry: &Entry, tracker: &Tracker) -> Self {
        let Offer { id, source, destination, flits, created, .. } = entry.offer;
        let (delivered, latency, steps) = (None, None, Vec::new());
        Self {
            journey: Journey { id, source, destination, flits, created, delivered, latency, steps },
            later_flits: Vec::new(),
            head: Head::AtSource { ahead: tracker.ahead_at_source(entry) },
            reached: created,
        }
    }

    /// Takes in one of its entries, which the tracker has yet to see.
    pub fn note(&mut self, entry: &Entry, tracker: &Tracker, router: &RouterSettings) {
        self.journey.flits = entry.flits;
        let channel = Channel { link: entry.link, vc: entry.vcs.first() };
        let step = |stage, cycles| Step {
            cycle: entry.cycle,
            cycles,
            flit: entry.flit,
            ..Step::on(channel, stage)
        };
        let holds_vc = entry.flit > 0 || self.holds_vc(entry);
        if entry.flit == 0 {
            self.catch_up(entry.cycle, entry.link, router);
        }
        match entry.event {
            Event::Queued => {}
            Event::Granted { .. } => self.head = Head::Granted(channel),
            Event::Stalled { stall, cycles } => {
                let mut step = step(Stage::Stalled(stall), cycles);
                step.vc = step.vc.filter(|_| holds_vc);
                let blockers = tracker.blockers(entry, stall);
                self.add_stall(step, blockers);
            }
            Event::Sent { on_link, arrival } => {
                if entry.flit == 0 {
                    self.send_head(entry, channel, (on_link, arrival), router);
                    let ahead = tracker.ahead_on_channel(entry);
                    self.head = Head::Arrived { at: channel, ahead, tail: None };
                }
                if entry.flit + 1 == entry.flits {
                    self.later_flits.extend((entry.flit > 0).then(|| step(Stage::TailLeaves, 1)));
                    if let Head::Arrived { at, tail, .. } = &mut self.head
                        && *at == channel
                    {
                        *tail = Some(arrival);
                    }
                }
            }
        }
    }

    /// Whether the head has a VC of the link that it wants.
    fn holds_vc(&self, entry: &Entry) -> bool {
        match self.head {
            _ if entry.from.is_none() => entry.injected.is_some(),
            Head::Granted(_) => true,
            Head::Asking => self.journey.steps.last().is_some_and(|step| step.vc.is_some()),
            _ => false,
        }
    }

    fn add_stall(&mut self, mut step: Step, mut blockers: Vec<u64>) {
        blockers.sort_unstable();
        blockers.dedup();
        step = step.behind(blockers);
        let steps = if step.flit == 0 {
            self.reached = step.end();
            &mut self.journey.steps
        } else {
            &mut self.later_flits
        };
        // A long packet stalls at several routers at once.
        let same_link = steps.iter_mut().rev().find(|earlier| earlier.link == step.link);
        if !same_link.is_some_and(|earlier| earlier.absorb(&step)) {
            steps.push(step);
        }
    }

    fn send_head(
        &mut self,
        entry: &Entry,
        channel: Channel,
        (on_link, arrival): (Cycle, Cycle),
        router: &RouterSettings,
    ) {
        if entry.from.is_some() {
            let allocated = entry.cycle + in_cycles(router.switch_alloc_cycles, router);
            self.spend(Step::on(channel, Stage::SwitchAllocation), allocated.min(on_link));
        }
        let stage = if entry.from.is_some() { Stage::Crossbar } else { Stage::Injection };
        self.spend(Step::on(channel, stage), on_link);
        self.spend(Step::on(channel, Stage::Link), arrival);
    }

    /// Adds a step of the head that lasts until cycle `end`, unless that has been reached.
    fn spend(&mut self, step: Step, end: Cycle) {
        if end > self.reached || step.stage == Stage::VcAllocation {
            let cycle = std::mem::replace(&mut self.reached, end);
            self.journey.steps.push(Step { cycle, cycles: end - cycle, ..step });
        }
    }

    /// Accounts for the head's cycles before `now`, in which it tries for `link`.
    fn catch_up(&mut self, now: Cycle, link: LinkId, router: &RouterSettings) {
        self.cut_at(now);
        match std::mem::replace(&mut self.head, Head::Asking) {
            Head::Asking => {}
            Head::Granted(channel) => self.spend(Step::on(channel, Stage::VcAllocation), now),
            Head::AtSource { ahead } => {
                let step = Step::on(Channel { link, vc: 0 }, Stage::SourceQueue);
                self.spend(Step { vc: None, ..step.behind(ahead) }, now);
            }
            Head::Arrived { at, ahead, tail } => {
                self.await_tail(at, tail, now, router);
                let routing = in_cycles(router.route_cycles, router);
                let (route, queue) = (Step::on(at, Stage::Route), Step::on(at, Stage::Buffer));
                match (ahead, router.buffering) {
                    (None, _) => {}
                    (_, Buffering::Fifo) => self.spend(queue.behind(ahead), now - routing.min(now)),
                    (_, Buffering::Damq) => {
                        self.spend(route.clone(), now.min(self.reached + routing));
                        self.spend(queue, now);
                    }
                }
                self.spend(route, now);
            }
        }
    }

    fn await_tail(
        &mut self,
        at: Channel,
        tail: Option<Cycle>,
        now: Cycle,
        router: &RouterSettings,
    ) {
        if router.switching == Switching::StoreAndForward {
            self.spend(Step::on(at, Stage::AwaitTail), tail.unwrap_or(now).min(now));
        }
    }

    /// Ends the head's steps before cycle `now`. A router with a faster clock does several things in
    /// one cycle, and the last of them counts.
    fn cut_at(&mut self, now: Cycle) {
        let steps = &mut self.journey.steps;
        while steps.pop_if(|last| last.cycle >= now && last.stage != Stage::VcAllocation).is_some()
        {
        }
        if let Some(last) = steps.last_mut().filter(|last| last.end() > now) {
            last.cycles = now.saturating_sub(last.cycle);
        }
        self.reached = self.reached.min(now);
    }

    /// The journey of a packet that was delivered in cycle `now`.
    pub fn deliver(mut self, now: Cycle, latency: LatencyParts<i64>) -> Journey {
        if let Head::Arrived { at, tail, .. } = self.head {
            self.spend(Step::on(at, Stage::AwaitTail), tail.unwrap_or(now));
            self.spend(Step::on(at, Stage::Receive), now);
        }
        Journey { delivered: Some(now), latency: Some(latency), ..self.into_journey() }
    }

    /// The journey so far, in cycle `now`. `has_arrived` says whether a link leads to a node.
    pub fn interrupt(
        mut self,
        now: Cycle,
        has_arrived: impl Fn(LinkId) -> bool,
        router: &RouterSettings,
    ) -> Journey {
        self.cut_at(now);
        match self.head {
            Head::Granted(channel) => self.spend(Step::on(channel, Stage::VcAllocation), now),
            Head::Arrived { at, tail, .. } if has_arrived(at.link) => {
                self.spend(Step::on(at, Stage::AwaitTail), tail.unwrap_or(now).min(now));
                self.spend(Step::on(at, Stage::Receive), now);
            }
            Head::Arrived { at, ahead, tail } => {
                self.await_tail(at, tail, now, router);
                let stage = if ahead.is_some() { Stage::Buffer } else { Stage::Route };
                self.spend(Step::on(at, stage).behind(ahead), now);
            }
            Head::AtSource { .. } | Head::Asking => {}
        }
        self.into_journey()
    }

    fn into_journey(mut self) -> Journey {
        self.later_flits.sort_by_key(|step| step.flit);
        self.journey.steps.append(&mut self.later_flits);
        self.journey.steps.sort_by_key(|step| step.cycle);
        self.journey
    }
}

/// The link cycles that some cycles of the router's clock touch, at least.
fn in_cycles(ticks: u32, router: &RouterSettings) -> Cycle {
    (Cycle::from(ticks) * 1000).div_ceil(router.clock.ticks_per_thousand.into())
}
