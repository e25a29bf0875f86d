//! One region of one physical network: its stages, and the order in which a cycle runs them.

use std::sync::Arc;

use bitvec::bitvec;

use super::border::Border;
use super::instruments::Instruments;
use super::sinks::Sinks;
use super::sources::Sources;
use super::{Events, Limits, Network, NetworkSpec, Offer};
use crate::link::lane::{LaneId, LaneRef};
use crate::link::timing::LinkKind;
use crate::link::wires::{Departure, WireRules, Wires};
use crate::random::Seed;
use crate::router::Buffering;
use crate::router::allocator::Allocator;
use crate::router::buffers::Buffers;
use crate::router::clock::Tick;
use crate::router::demand::Demand;
use crate::router::route_computation::RouteComputation;
use crate::router::switch::Switch;
use crate::router::trains::Foresight;
use crate::router::vc_allocation::VcAllocation;
use crate::table::prefetch;
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{Channel, Cycle};

pub(super) struct Engine {
    pub topology: Arc<Topology>,
    pub region: Region,
    pub limits: Limits,
    /// Those that the network has not yet added to its total.
    pub new_flit_hops: u64,
    pub queue_packets: Option<u32>,
    pub sources: Sources,
    pub wires: Wires,
    pub border: Border,
    pub buffers: Buffers,
    pub route_computation: RouteComputation,
    pub vc_allocation: VcAllocation,
    pub switch: Switch,
    sinks: Sinks,
    pub instruments: Option<Box<Instruments>>,
    /// By lane, the flits that had arrived at the end of the warm-up. Empty if not noted.
    pub arrived_before: Vec<u32>,
}

impl Engine {
    pub fn new(
        spec: &NetworkSpec,
        seed: u64,
        region: Region,
        rules: &WireRules,
        border: Border,
        bank_turn_ticks: Option<u32>,
    ) -> Self {
        let NetworkSpec { topology, routing, router, endpoint, .. } = spec;
        let wires = Wires::new(topology, &region, &spec.link, rules);
        let mut buffers =
            Buffers::new(topology, &region, (router, routing), endpoint.queue_packets, &wires);
        let foresight = Foresight::new(router, rules)
            .filter(|_| routing.selector().is_none() && count_demand(&mut buffers, &border));
        Self {
            topology: Arc::clone(topology),
            limits: Limits::of(spec),
            new_flit_hops: 0,
            queue_packets: endpoint.queue_packets,
            sources: Sources::new(spec, &region, &wires, seed),
            route_computation: RouteComputation::new(
                Arc::clone(routing),
                spec.selector,
                Seed::new(seed, "selector"),
            ),
            vc_allocation: VcAllocation::new(&buffers),
            switch: Switch::new(&buffers, &wires, foresight, bank_turn_ticks),
            sinks: Sinks::new(spec, &region, wires.longest_cycles()),
            region,
            wires,
            border,
            buffers,
            instruments: None,
            arrived_before: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, now: Cycle, offer: Offer) {
        self.sources.offers.push(now, offer);
    }

    #[inline]
    pub fn deliver(&mut self, now: Cycle, events: &mut Events) {
        self.sinks.deliver(now, &mut self.buffers, events);
    }

    /// Fetches the tables from end to end, which is several times quicker than record by record.
    #[inline(never)]
    pub fn prefetch(&self) {
        prefetch(&self.buffers.counts.0);
        self.switch.prefetch();
        self.buffers.ports.prefetch();
        prefetch(&self.buffers.demand.0.0);
        prefetch(&self.buffers.packets.records.0);
        prefetch(&self.buffers.lanes.0);
        prefetch(&self.buffers.turns.0);
        prefetch(&self.buffers.free.0);
        self.border.prefetch();
    }

    /// Runs each stage once. Returns whether any packet got further: if none did, none will until
    /// something falls due.
    pub fn simulate_cycle(
        &mut self,
        now: Cycle,
        allocator: &mut Allocator,
        events: &mut Events,
    ) -> bool {
        self.observe(|it, engine| it.begin_cycle(now, engine));
        let Self { sources, wires, buffers, switch, .. } = self;
        let counts = &mut *buffers.counts;
        let mut count =
            |lane: LaneId| counts[lane].arrived_flits = counts[lane].arrived_flits.wrapping_add(1);
        match switch.banks.as_mut().map(|banks| banks.landing()) {
            Some(mut land) => wires.land_flits(now, |lane| {
                count(lane);
                land(lane);
            }),
            None => wires.land_flits(now, count),
        }
        wires.land_credits(now, |lane| counts[lane].credits += 1);

        sources.admit(now, buffers);
        sources.start(now, buffers);
        self.observe(|it, engine| it.before_sources(now, engine));
        let Self { sources, wires, buffers, .. } = self;
        let mut changed = sources.send(now, buffers, &mut allocator.first, wires, events);
        self.observe(|it, engine| it.after_sources(now, engine));

        for tick in self.buffers.settings.clock.ticks(now) {
            changed |= self.run_routers((now, tick), allocator);
        }
        self.wires.end_cycle(now);
        changed
    }

    #[inline(never)]
    fn run_routers(&mut self, time: (Cycle, Tick), allocator: &mut Allocator) -> bool {
        if self.switch.wants_change() {
            self.change_over(time.1);
        }
        self.allocate_vcs(time, allocator) | self.cross_switches(time, allocator)
    }

    /// Goes over from lists to banks, or back. Only trains need the count of demand.
    #[cold]
    fn change_over(&mut self, tick: Tick) {
        let Self { switch, buffers, sources, border, .. } = self;
        switch.change_over(tick, buffers);
        buffers.demand = Demand::default();
        if let Some(trains) = switch.trains.as_mut().filter(|_| switch.banks.is_none()) {
            trains.resume();
            count_demand(buffers, border);
            let known = (&*buffers.packets.records, buffers.settings.announces_tails());
            buffers.demand.recount(known, switch.connections(), sources.unfinished_links());
        }
    }

    /// Takes heads from the fronts of their lanes to connections. Returns whether any got one.
    #[inline(always)]
    fn allocate_vcs(&mut self, (now, tick): (Cycle, Tick), allocator: &mut Allocator) -> bool {
        let Self { buffers, route_computation, vc_allocation, .. } = self;
        route_computation.route(tick, buffers);
        if !route_computation.suitors.is_empty() {
            vc_allocation.allocate(tick, &route_computation.suitors, buffers, allocator);
            route_computation.drop_granted(vc_allocation.granted.len(), buffers);
        }
        self.observe(|it, engine| it.after_vc_allocation(now, engine));
        let Self { buffers, vc_allocation, switch, .. } = self;
        let any_granted = !vc_allocation.granted.is_empty();
        switch.admit(tick, &mut vc_allocation.granted, buffers);
        any_granted
    }

    /// Moves flits through the switches and onto the wires. Returns whether any moved.
    #[inline(always)]
    fn cross_switches(&mut self, (now, tick): (Cycle, Tick), allocator: &mut Allocator) -> bool {
        self.switch.run_trains(tick, &mut self.buffers);
        let has_banks = self.switch.banks.is_some();
        if has_banks {
            self.observe(|it, engine| it.before_banks(engine));
            self.switch.step_banks(tick, &mut self.buffers);
        }
        self.observe(|it, engine| it.after_trains(now, engine));
        for group in 0..if has_banks { 0 } else { self.switch.groups.0.len() as u32 } {
            if self.switch.is_idle(group, &self.vc_allocation) {
                continue;
            }
            self.observe(|it, engine| it.before_switch(group, engine));
            let Self { wires, buffers, vc_allocation, switch, .. } = self;
            switch.step((now, tick), group, vc_allocation, buffers, wires, allocator);
            self.observe(|it, engine| it.after_switch((now, tick), group, engine));
            self.switch.collect_finished(group, &self.buffers.settings);
        }
        let Self { wires, buffers, switch, .. } = self;
        let (moves, router) = (&mut switch.traversal.moves, &buffers.settings);
        if moves.to.is_empty() {
            return false;
        }
        self.new_flit_hops += moves.to.len() as u64;
        switch.gauge.iter_mut().for_each(|gauge| gauge.flit_hops += moves.to.len() as u64);
        let sent =
            router.clock.cycle_after(tick, router.switch_alloc_cycles + router.crossbar_cycles);
        let credits = router.clock.cycle_after(tick, router.switch_alloc_cycles);
        wires.carry(Departure { now, flits: sent, credits }, moves);
        if router.announces_tails() {
            switch.traversal.announce_tails(&buffers.ports.links);
        }
        if !switch.traversal.announcing.is_empty() {
            self.announce(sent);
        }
        if !self.switch.traversal.finished.is_empty() {
            self.finish(sent, tick);
        }
        self.observe(|it, engine| it.after_wires(engine));
        true
    }

    /// Queues packets at the routers that they are about to reach, or posts them to other tiles.
    #[inline(always)]
    fn announce(&mut self, sent: Cycle) {
        let Self { wires, buffers, border, switch, .. } = self;
        let packets = &mut switch.traversal.announcing;
        if border.exists() {
            border.post_packets(packets, sent, wires, buffers);
        }
        buffers.enter_from(wires, packets, sent, LinkKind::Inner);
        packets.clear();
    }

    /// Frees what packets held whose tails have moved, hands those that have left the last router to
    /// their nodes, and forgets those that another tile has.
    #[inline(never)]
    fn finish(&mut self, sent: Cycle, tick: Tick) {
        let Self { wires, buffers, border, route_computation, switch, sinks, .. } = self;
        let finished = &mut switch.traversal.finished;
        if buffers.settings.buffering == Buffering::Damq {
            finished.iter().for_each(|connection| route_computation.advance_queue(connection));
        }
        buffers.release(finished, tick);
        finished.clear();
        if border.exists() {
            border.forget_packets(buffers);
        }
        if !buffers.leaving.is_empty() {
            sinks.receive(sent, wires, buffers);
        }
    }

    /// The topology's channel into which a lane sends.
    pub fn output_channel(&self, at: LaneRef) -> Channel {
        let link = self.region.sent_on(&self.topology, at.link).expect("the lane is an output");
        Channel { link, vc: self.buffers.vc_of(at) }
    }

    /// The topology's channel whose buffer a lane is.
    pub fn input_channel(&self, at: LaneRef) -> Channel {
        let link = self.region.received_on(&self.topology, at.link).expect("the lane is an input");
        Channel { link, vc: self.buffers.vc_of(at) }
    }

    /// The next cycle after `now` in which something falls due. A search of the near future comes
    /// first, so that no long and empty calendar is searched in vain.
    pub fn next_due(&self, now: Cycle) -> Cycle {
        let limits = [now + 32, now + 256].map(|limit| limit.min(Network::LAST_CYCLE));
        let near = limits
            .into_iter()
            .find_map(|limit| Some(self.due_before(limit)).filter(|&due| due < limit));
        near.unwrap_or_else(|| self.due_before(Network::LAST_CYCLE)).max(now + 1)
    }

    fn due_before(&self, limit: Cycle) -> Cycle {
        let clock = self.buffers.settings.clock;
        let limit = self.sinks.next_due(self.wires.next_due(limit));
        let tick =
            self.switch.forming.next_due(self.buffers.asking.next_due(clock.first_tick(limit)));
        // The sources' calendar is the longest to search, so it comes last.
        self.sources.offers.next_due(clock.cycle_of(tick).min(limit))
    }
}

/// Starts counting who wants which link, unless most routers are on the border. Such a router hears
/// late of the packets from other tiles, so no train may run in it.
fn count_demand(buffers: &mut Buffers, border: &Border) -> bool {
    let Buffers { ports, .. } = buffers;
    let mut is_unknown = bitvec![0; ports.links.0.len()];
    for (id, link) in (0..).zip(&ports.links.0) {
        if border.is_crossed_by(id) && !link.ejects() {
            ports.outputs(link.target).for_each(|output| is_unknown.set(output as usize, true));
        }
    }
    let pays = is_unknown.count_ones() * 2 <= is_unknown.len();
    if pays {
        buffers.demand = Demand::new(is_unknown.len() as u32, |link| is_unknown[link as usize]);
    }
    pays
}
