//! Flits and credits on their way. Either is just the id of the lane that it is for.

use super::lane::{LaneId, LaneRef};
use super::on_off::{Gate, OnOff};
use super::sorter::Sorter;
use super::timing::{LinkKind, Timing};
use super::{LinkSettings, Pipeline};
use crate::calendar::Calendar;
use crate::table::{Table, pick};
use crate::topology::region::Region;
use crate::topology::{LinkTiming, Topology};
use crate::units::{Cycle, LinkId};

/// The flits that crossed a switch in one cycle, as the lanes that they entered and left.
#[derive(Debug, Default)]
pub(crate) struct Moves {
    pub to: Vec<LaneId>,
    pub from: Vec<LaneId>,
}

/// When the flits of one switch cycle reach their links, and when their credits are sent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Departure {
    pub now: Cycle,
    pub flits: Cycle,
    pub credits: Cycle,
}

/// Where the lanes that have just been left are listed, for their credits.
pub(crate) struct CreditLists<'a> {
    pub all: &'a mut Vec<LaneId>,
    /// If the injection links' are due in another cycle, their first lane and their list.
    pub injection: Option<(LaneId, &'a mut Vec<LaneId>)>,
}

/// One lane of a network whose links must be followed one by one.
#[derive(Debug, Clone, Copy)]
struct Wire {
    timing: Timing,
    link: LinkId,
    /// When its last flit arrives.
    last_arrival: Cycle,
}

/// What holds for all the links of a network, whichever region they are in.
#[derive(Debug)]
pub(crate) struct WireRules {
    pipeline: Pipeline,
    longest_cycles: Cycle,
    is_paced: bool,
    are_alike: [bool; 3],
    nodes_keep_up: bool,
    /// The least time from a flit's winning a switch until it or its credit is at another router.
    pub least_crossing_cycles: Cycle,
    /// The least and the most cycles until a flit that is sent next is in a router. Absent if a link
    /// can hold up a flit that has a credit.
    pub free_flight_cycles: Option<(u32, u32)>,
}

/// Everything in flight on a region's links.
#[derive(Debug)]
pub(crate) struct Wires {
    /// By [`LinkKind`].
    usual: [Timing; 3],
    /// By kind, whether every link has the usual timing and takes every flit at once.
    are_alike: [bool; 3],
    first_injection_lane: LaneId,
    /// By lane. Empty if the links of every kind are alike.
    wires: Table<Wire>,
    /// By link, when it can take its next flit. Empty if that is always at once.
    free_at: Table<Cycle>,
    /// Whether flits wait for a busy link at the switch's output, and not in their buffers.
    has_output_queues: bool,
    /// By lane. Empty if credits never hold up an ejection link, and so are not sent.
    is_ejection: Table<bool>,
    on_off: Option<OnOff>,
    longest_cycles: Cycle,
    flits: Calendar<LaneId>,
    credits: Calendar<LaneId>,
    /// The cycles in which a link becomes free.
    wakes: Calendar<()>,
    picked: Vec<LaneId>,
    sorter: Sorter,
}

impl WireRules {
    /// `counts_room` says that a VC's grant depends on its credits.
    pub fn new(
        topology: &Topology,
        settings: &LinkSettings,
        pipeline: Pipeline,
        counts_room: bool,
    ) -> Self {
        let timings = |kind| Timing::all_of(topology, settings, kind);
        let all_timings = || LinkKind::ALL.into_iter().flat_map(timings);
        let loop_cycles =
            |timing: Timing| pipeline.flit_cycles + timing.flit_cycles + timing.credit_cycles;
        let longest_cycles = all_timings()
            .map(|timing| loop_cycles(timing) + timing.period_cycles)
            .max()
            .unwrap_or(0)
            .into();
        let is_paced =
            pipeline.has_output_queues || all_timings().any(|timing| timing.period_cycles > 1);
        let are_alike = |kind| {
            let usual = Timing::new(settings, kind, LinkTiming::default());
            !is_paced && timings(kind).all(|timing| timing == usual)
        };
        let nodes_keep_up = !(counts_room || pipeline.has_output_queues)
            && timings(LinkKind::Ejection)
                .all(|timing| loop_cycles(timing) <= pipeline.buffer_flits);
        // A router with output queues may be faster than the links, and be done within a cycle.
        let in_router = |cycles| if pipeline.has_output_queues { 1 } else { cycles };
        let crossing_cycles = |timing: Timing| {
            (in_router(pipeline.flit_cycles) + timing.flit_cycles)
                .min(in_router(pipeline.credit_cycles) + timing.credit_cycles)
        };
        let least_crossing_cycles =
            timings(LinkKind::Inner).map(crossing_cycles).min().unwrap_or(1).into();
        // Sources send before the switches do, so their next turn is a cycle later.
        let flights = || {
            let inner = timings(LinkKind::Inner).map(|it| pipeline.flit_cycles + it.flit_cycles);
            inner.chain(timings(LinkKind::Injection).map(|it| 2 + it.flit_cycles))
        };
        let is_free = !is_paced && settings.watermarks.is_none();
        Self {
            pipeline,
            longest_cycles,
            is_paced,
            are_alike: LinkKind::ALL.map(are_alike),
            nodes_keep_up,
            least_crossing_cycles,
            free_flight_cycles: flights().min().zip(flights().max()).filter(|_| is_free),
        }
    }

    fn follows_each_link(&self) -> bool {
        self.are_alike != [true; 3]
    }

    /// What the wires keep for each lane.
    pub fn lane_bytes(&self, settings: &LinkSettings) -> u64 {
        let wire = if self.follows_each_link() { size_of::<Wire>() } else { 0 };
        let gate = if settings.watermarks.is_some() { size_of::<Gate>() } else { 0 };
        (wire + gate) as u64
    }
}

impl Wires {
    pub fn new(
        topology: &Topology,
        region: &Region,
        settings: &LinkSettings,
        rules: &WireRules,
    ) -> Self {
        let WireRules { pipeline, longest_cycles, is_paced, nodes_keep_up, .. } = *rules;
        let usual = LinkKind::ALL.map(|kind| Timing::new(settings, kind, LinkTiming::default()));
        let links_if = |wanted: bool| 0..if wanted { region.link_ids() } else { 0 };
        let timing_of = |link: Option<LinkId>| {
            link.map_or(usual[0], |link| Timing::of(topology, settings, link))
        };
        let wire_of = |link| {
            let credit_cycles = timing_of(region.received_on(topology, link)).credit_cycles;
            let timing = Timing { credit_cycles, ..timing_of(region.sent_on(topology, link)) };
            Wire { timing, link, last_arrival: 0 }
        };
        let ejects = |link| {
            region
                .sent_on(topology, link)
                .is_some_and(|link| LinkKind::of(topology, link) == LinkKind::Ejection)
        };
        Self {
            usual,
            are_alike: rules.are_alike,
            first_injection_lane: region.first_injection_link() * pipeline.vcs,
            wires: Table::repeating(links_if(rules.follows_each_link()).map(wire_of), pipeline.vcs),
            free_at: links_if(is_paced).map(|_| 0).collect(),
            has_output_queues: pipeline.has_output_queues,
            is_ejection: Table::repeating(links_if(!nodes_keep_up).map(ejects), pipeline.vcs),
            on_off: OnOff::new(topology, region, settings, pipeline),
            longest_cycles,
            flits: Calendar::new(longest_cycles),
            credits: Calendar::new(longest_cycles),
            wakes: Calendar::new(longest_cycles),
            picked: Vec::new(),
            sorter: Sorter::new(),
        }
    }

    /// The longest that anything stays on a wire, unless it queues.
    pub fn longest_cycles(&self) -> Cycle {
        self.longest_cycles
    }

    /// Whether a node's buffers cover its credit loop. Its credits are then not simulated.
    pub fn nodes_keep_up(&self) -> bool {
        self.is_ejection.0.is_empty()
    }

    /// Whether some link takes more than a cycle for a flit.
    #[inline(always)]
    pub fn is_paced(&self) -> bool {
        !self.free_at.0.is_empty()
    }

    /// Whether a link can turn away a flit from the switch although it has a credit.
    pub fn can_refuse(&self) -> bool {
        self.is_paced() && !self.has_output_queues || self.on_off.is_some()
    }

    /// Whether a link, or the queue before it, can take a flit from the switch.
    #[inline(always)]
    pub fn is_free(&self, now: Cycle, link: LinkId) -> bool {
        self.has_output_queues || self.is_idle(now, link)
    }

    /// Whether a lane can take a flit from the switch, given a credit.
    #[inline(always)]
    pub fn admits(&self, now: Cycle, to: LaneRef) -> bool {
        self.is_free(now, to.link) & !self.is_stopped(to.lane)
    }

    /// Whether a link has finished with its last flit.
    #[inline(always)]
    pub fn is_idle(&self, now: Cycle, link: LinkId) -> bool {
        !self.is_paced() || self.free_at[link] <= now
    }

    /// Whether on/off flow control holds a lane shut.
    #[inline(always)]
    pub fn is_stopped(&self, lane: LaneId) -> bool {
        self.on_off.as_ref().is_some_and(|on_off| on_off.is_stopped(lane))
    }

    /// Whether a lane is shut, and will be until a flit leaves it.
    pub fn stays_stopped(&self, lane: LaneId) -> bool {
        self.on_off.as_ref().is_some_and(|on_off| on_off.stays_stopped(lane))
    }

    #[inline(always)]
    fn timing(&self, lane: LaneId, kind: LinkKind) -> Timing {
        if self.wires.0.is_empty() { self.usual[kind as usize] } else { self.wires[lane].timing }
    }

    /// Cycles from one flit's entering a link until the next may.
    pub fn period_cycles(&self, lane: LaneId, kind: LinkKind) -> Cycle {
        self.timing(lane, kind).period_cycles.into()
    }

    /// When the last flit on a lane, which reached its link in cycle `sent`, is at the far end.
    #[inline(always)]
    pub fn arrival(&self, sent: Cycle, lane: LaneId, kind: LinkKind) -> Cycle {
        self.common_arrival(sent, kind).unwrap_or_else(|| self.wires[lane].last_arrival)
    }

    /// The same for a flit that is yet to be sent, where no link is [paced](Self::is_paced).
    #[inline(always)]
    pub fn free_arrival(&self, sent: Cycle, lane: LaneId, kind: LinkKind) -> Cycle {
        sent + Cycle::from(self.timing(lane, kind).flit_cycles)
    }

    /// A function that gives a lane's delay, where the links of some kind are not alike.
    #[inline(always)]
    pub fn own_flit_cycles(&self) -> impl Fn(LaneId) -> Cycle {
        let wires = &*self.wires;
        move |lane| wires[lane].timing.flit_cycles.into()
    }

    /// The [arrival](Self::arrival) on any link of one kind, if they are all alike.
    #[inline(always)]
    pub fn common_arrival(&self, sent: Cycle, kind: LinkKind) -> Option<Cycle> {
        self.are_alike[kind as usize]
            .then(|| sent + Cycle::from(self.usual[kind as usize].flit_cycles))
    }

    /// Sends one credit from a router. The wheel must cover the longest link.
    #[inline(always)]
    pub fn send_credit(&mut self, sent: Cycle, lane: LaneId) {
        let kind =
            if lane >= self.first_injection_lane { LinkKind::Injection } else { LinkKind::Inner };
        let due = sent + Cycle::from(self.timing(lane, kind).credit_cycles);
        self.credits.on_wheel(due).push(lane);
    }

    /// The same from a node that sends any, for a flit that reaches its link in cycle `sent`.
    #[inline(always)]
    pub fn send_node_credit(&mut self, sent: Cycle, lane: LaneId) {
        let Timing { flit_cycles, credit_cycles, .. } = self.timing(lane, LinkKind::Ejection);
        self.credits.on_wheel(sent + Cycle::from(flit_cycles + credit_cycles)).push(lane);
    }

    /// Sends the flits that crossed a switch, and a credit back for each. It empties `moves`.
    #[inline(always)]
    pub fn carry(&mut self, departure: Departure, moves: &mut Moves) {
        if let Some(on_off) = &mut self.on_off {
            moves.from.iter().for_each(|&lane| on_off.count(lane, -1));
        }
        if !self.nodes_keep_up() {
            self.note_ejections(departure.flits, &moves.to);
        }
        if self.wires.0.is_empty() {
            self.carry_together(departure, moves);
        } else {
            self.send_all(departure.now, departure.flits, &mut moves.to, self.has_output_queues);
        }
        self.send_credits(departure.credits, &mut moves.from);
        while let Some(lane) = self.picked.pop() {
            let arrival = self.arrival(departure.flits, lane, LinkKind::Ejection);
            self.credits.push(
                arrival + Cycle::from(self.timing(lane, LinkKind::Ejection).credit_cycles),
                lane,
            );
        }
    }

    /// Of some `lanes` whose flits are `sent`, those for nodes need credits back. It sends them if the
    /// ejection links are alike, and else lists them as `picked`.
    #[inline(never)]
    fn note_ejections(&mut self, sent: Cycle, lanes: &[LaneId]) {
        let (arrival, is_ejection) =
            (self.common_arrival(sent, LinkKind::Ejection), &*self.is_ejection);
        let list = |list: &mut Vec<_>| pick(list, lanes, |&lane| is_ejection[lane]);
        let credit_cycles = self.usual[LinkKind::Ejection as usize].credit_cycles;
        match arrival {
            Some(arrival) => self.credits.extend(arrival + Cycle::from(credit_cycles), list),
            None => list(&mut self.picked),
        }
    }

    /// An ejection lane's count of flits times no delivery, so its own delay does not matter here.
    #[inline(always)]
    fn carry_together(&mut self, departure: Departure, moves: &mut Moves) {
        let flit_cycles = self.usual[LinkKind::Inner as usize].flit_cycles;
        self.flits.append(departure.flits + Cycle::from(flit_cycles), &mut moves.to);
    }

    /// Sends a credit from a router for each of some `lanes`, and empties the list.
    #[inline(always)]
    pub fn send_credits(&mut self, sent: Cycle, lanes: &mut Vec<LaneId>) {
        let [inner, injection, _] = self.usual.map(|it| sent + Cycle::from(it.credit_cycles));
        if self.wires.0.is_empty() && inner == injection {
            return self.credits.append(inner, lanes);
        }
        self.send_unlike_credits(sent, lanes);
    }

    /// Where to list the lanes whose credits routers send in one cycle. The wheel must cover the longest
    /// link. If each lane has its own delay they are listed `aside`, and must then be [sent](Self::send_own_credits).
    #[inline(always)]
    pub fn credit_lists<'a>(
        &'a mut self,
        sent: Cycle,
        aside: &'a mut Vec<LaneId>,
    ) -> CreditLists<'a> {
        let [inner, injection, _] = self.usual.map(|it| sent + Cycle::from(it.credit_cycles));
        if !self.wires.0.is_empty() {
            CreditLists { all: aside, injection: None }
        } else if inner == injection {
            CreditLists { all: self.credits.on_wheel(inner), injection: None }
        } else {
            let [all, injection] = self.credits.two_on_wheel([inner, injection]);
            CreditLists { all, injection: Some((self.first_injection_lane, injection)) }
        }
    }

    /// Sends a credit for each of some `lanes` that have their own delays, and empties the list.
    #[inline(always)]
    pub fn send_own_credits(&mut self, sent: Cycle, lanes: &mut Vec<LaneId>) {
        let wires = &*self.wires;
        let dated = |&lane: &LaneId| (sent + Cycle::from(wires[lane].timing.credit_cycles), lane);
        self.credits.push_all_near(lanes.iter().map(dated));
        lanes.clear();
    }

    #[inline(never)]
    fn send_unlike_credits(&mut self, sent: Cycle, lanes: &mut Vec<LaneId>) {
        let [inner, injection, _] = self.usual.map(|it| sent + Cycle::from(it.credit_cycles));
        if self.wires.0.is_empty() {
            let (first, sorter) = (self.first_injection_lane, self.sorter);
            self.credits.extend(injection, |due| sorter.take_high(lanes, first, due));
            return self.credits.append(inner, lanes);
        }
        let wires = &*self.wires;
        let dated = |&lane: &LaneId| (sent + Cycle::from(wires[lane].timing.credit_cycles), lane);
        self.credits.push_all(lanes.iter().map(dated));
        lanes.clear();
    }

    /// Lets `send` append the flits that leave the sources in cycle `now`, and are on their links in
    /// the next. Returns whether there were any.
    #[inline(always)]
    pub fn inject(&mut self, now: Cycle, send: impl FnOnce(&mut Vec<LaneId>)) -> bool {
        let arrival = self.common_arrival(now + 1, LinkKind::Injection);
        let lanes = match arrival.and_then(|due| self.flits.near(due)) {
            Some(due) => due,
            None => &mut self.picked,
        };
        let before = lanes.len();
        send(lanes);
        let any_sent = lanes.len() > before;
        if !self.picked.is_empty() {
            let mut lanes = std::mem::take(&mut self.picked);
            match arrival {
                Some(due) => self.flits.append(due, &mut lanes),
                None => self.send_all(now, now + 1, &mut lanes, false),
            }
            self.picked = lanes;
        }
        any_sent
    }

    /// Sends flits that reach their links in cycle `start`, and empties `lanes`. One that `queues` waits
    /// there for its turn. Otherwise its link was free in cycle `now`, and keeps the next flit from
    /// being picked.
    #[inline(never)]
    fn send_all(&mut self, now: Cycle, start: Cycle, lanes: &mut Vec<LaneId>, queues: bool) {
        let Self { wires, free_at, flits, wakes, .. } = self;
        let (wires, free_at) = (&mut **wires, &mut **free_at);
        flits.push_all(lanes.iter().map(
            #[inline(always)]
            |&lane| {
                let (Wire { timing, link, last_arrival }, mut start) = (&mut wires[lane], start);
                if queues {
                    start = start.max(free_at[*link]);
                    free_at[*link] = start + Cycle::from(timing.period_cycles);
                } else if timing.period_cycles > 1 {
                    free_at[*link] = now + Cycle::from(timing.period_cycles);
                    wakes.push(free_at[*link], ());
                }
                *last_arrival = start + Cycle::from(timing.flit_cycles);
                (*last_arrival, lane)
            },
        ));
        lanes.clear();
    }

    /// The flits that are about to arrive in cycle `now`.
    pub fn flits_due(&mut self, now: Cycle) -> &[LaneId] {
        self.flits.due(now)
    }

    /// Hands over the flits that arrive in cycle `now`.
    #[inline(always)]
    pub fn land_flits(&mut self, now: Cycle, mut land: impl FnMut(LaneId)) {
        if self.is_paced() {
            self.wakes.take(now);
        }
        let Some(on_off) = &mut self.on_off else { return self.flits.take(now).for_each(land) };
        on_off.receive_signals(now);
        for lane in self.flits.take(now) {
            on_off.count(lane, 1);
            land(lane);
        }
    }

    /// Hands over the credits that arrive in cycle `now`. With `SINGLE` flits the wheel covers every link.
    #[inline(always)]
    pub fn land_credits<const SINGLE: bool>(&mut self, now: Cycle, land: impl FnMut(LaneId)) {
        if SINGLE {
            // The calendar of flits stays empty, but its search must still start from now.
            self.flits.skip_to(now);
        }
        let due = if SINGLE { self.credits.turn_to(now) } else { self.credits.due(now) };
        if !due.is_empty() {
            due.drain(..).for_each(land);
        }
    }

    #[inline(always)]
    pub fn end_cycle(&mut self, now: Cycle) {
        if let Some(on_off) = &mut self.on_off {
            on_off.send_signals(now);
        }
    }

    pub fn flits_in_flight(&self) -> impl Iterator<Item = LaneId> {
        self.flits.iter().copied()
    }

    /// Each with the cycle in which it arrives.
    pub fn credits_in_flight(&self) -> impl Iterator<Item = (Cycle, LaneId)> {
        self.credits.dated().map(|(due, &lane)| (due, lane))
    }

    pub fn prefetch(&self) {
        self.flits.prefetch();
        self.credits.prefetch();
    }

    /// The flits and the credits.
    pub fn calendars(&mut self) -> [&mut Calendar<LaneId>; 2] {
        [&mut self.flits, &mut self.credits]
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        let limit = self.flits.next_due(self.credits.next_due(limit));
        let limit = self.on_off.as_ref().map_or(limit, |on_off| on_off.next_due(limit));
        if self.is_paced() { self.wakes.next_due(limit) } else { limit }
    }
}
