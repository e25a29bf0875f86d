//! One region: the state of all its stages.

use std::sync::Arc;

use bitvec::bitvec;

use super::border::Border;
use super::offers::Offers;
use super::sinks::Sinks;
use super::sources::Sources;
use super::{Network, NetworkSpec};
use crate::link::lane::{LaneId, LaneRef};
use crate::link::timing::LinkKind;
use crate::link::wires::{WireRules, Wires};
use crate::random::Seed;
use crate::router::Buffering;
use crate::router::buffers::Buffers;
use crate::router::clock::Tick;
use crate::router::demand::Demand;
use crate::router::hops::HopId;
use crate::router::route_computation::RouteComputation;
use crate::router::switch::Switch;
use crate::router::trains::Foresight;
use crate::router::vc_allocation::VcAllocation;
use crate::table::{partition, prefetch};
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{Channel, Cycle};

pub(super) struct Stages {
    pub topology: Arc<Topology>,
    pub region: Region,
    pub queue_packets: Option<u32>,
    pub offers: Offers,
    pub sources: Sources,
    pub wires: Wires,
    pub border: Border,
    pub buffers: Buffers,
    pub route_computation: RouteComputation,
    pub vc_allocation: VcAllocation,
    pub switch: Switch,
    pub sinks: Sinks,
    /// This tick's grants of VCs.
    pub granted: Vec<HopId>,
    /// The lanes that single flits have just left.
    pub moved_from: Vec<LaneId>,
    /// The heads that go on to a router of the region.
    pub staying: Vec<HopId>,
    /// The hops that lead to a node or to another region.
    pub leaving: Vec<HopId>,
    /// Those that the tile has not yet added to its total.
    pub new_flit_hops: u64,
}

impl Stages {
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
            queue_packets: endpoint.queue_packets,
            offers: Offers::new(&buffers.endpoints, endpoint.send_cycles.into()),
            sources: Sources::new(spec, &region, &buffers.endpoints, &wires, seed),
            route_computation: RouteComputation::new(
                &buffers,
                spec.selector,
                Seed::new(seed, "selector"),
            ),
            vc_allocation: VcAllocation::new(&buffers),
            switch: Switch::new(&buffers, &wires, foresight, bank_turn_ticks),
            sinks: Sinks::new(spec, &buffers.endpoints, wires.longest_cycles()),
            granted: Vec::new(),
            moved_from: Vec::new(),
            staying: Vec::new(),
            leaving: Vec::new(),
            new_flit_hops: 0,
            region,
            wires,
            border,
            buffers,
        }
    }

    /// Fetches the tables from end to end, which is several times quicker than record by record.
    #[inline(never)]
    pub fn prefetch(&self) {
        prefetch(std::slice::from_ref(self));
        self.wires.prefetch();
        self.buffers.arriving.prefetch();
        self.buffers.asking.prefetch();
        prefetch(&self.buffers.counts.0);
        self.switch.prefetch();
        self.buffers.ports.prefetch();
        prefetch(&self.buffers.demand.0.0);
        self.buffers.hops.prefetch();
        prefetch(&self.buffers.lanes.0);
        prefetch(&self.buffers.last_holders.0);
        self.border.prefetch();
    }

    /// Counts in the flits and the credits that arrive in cycle `now`.
    #[inline(always)]
    pub fn land(&mut self, now: Cycle) {
        let Self { wires, buffers, switch, .. } = self;
        let counts = &mut *buffers.counts;
        let mut count = |lane: LaneId| counts[lane].count_arrival();
        match switch.banks.as_mut().map(|banks| banks.landing()) {
            Some(mut land) => wires.land_flits(now, |lane| {
                count(lane);
                land(lane);
            }),
            None => wires.land_flits(now, count),
        }
        wires.land_credits::<false>(now, |lane| counts[lane].credits += 1);
        buffers.queue_arrivals::<false>(now);
        if buffers.has_finite_queues() {
            self.sinks.free_places(now, buffers);
        }
    }

    /// Queues the packets that are due, and starts those that can.
    #[inline(always)]
    pub fn start_packets<const SINGLE: bool>(&mut self, now: Cycle) {
        let Self { offers, sources, wires, buffers, .. } = self;
        let due = offers.due::<SINGLE>(now, &buffers.packets);
        if !(due.is_empty() && sources.is_at_rest::<SINGLE>()) {
            sources.start::<SINGLE>(now, due, wires, buffers);
        }
    }

    /// Does without trains and banks.
    pub fn keep_to_lists(&mut self) {
        (self.switch.trains, self.switch.gauge, self.buffers.demand) = Default::default();
    }

    /// Goes over from lists to banks, or back. Only trains need the count of demand.
    #[cold]
    pub fn change_over(&mut self, tick: Tick) {
        let Self { switch, buffers, sources, border, .. } = self;
        switch.change_over(tick, buffers);
        buffers.demand = Demand::default();
        if let Some(trains) = switch.trains.as_mut().filter(|_| switch.banks.is_none()) {
            trains.resume();
            count_demand(buffers, border);
            let known = (&*buffers.hops.records, buffers.settings.announces_tails());
            let connections = switch.connections().map(|id| &buffers.hops[id]);
            buffers.demand.recount(known, connections, sources.unfinished_links());
        }
    }

    /// Queues packets at the routers that they are about to reach, or posts them to other tiles.
    #[inline(always)]
    pub fn announce(&mut self, sent: Cycle) {
        let Self { wires, buffers, border, switch, staying, leaving, .. } = self;
        let announcing = &mut switch.traversal.announcing;
        if border.exists() {
            partition(announcing, leaving, |&id| buffers.hops[id].onward.leaves);
            border.post(leaving, |lane| wires.arrival(sent, lane, LinkKind::Inner), buffers);
            leaving.clear();
        }
        buffers.follow(announcing, staying);
        buffers.expect(staying, wires, sent, LinkKind::Inner);
    }

    /// Frees what packets held whose tails have moved, hands those that have left the last router to
    /// their nodes, and forgets those that another tile has.
    #[inline(always)]
    pub fn finish(&mut self, sent: Cycle, tick: Tick) {
        let Self { wires, buffers, route_computation, switch, sinks, border, leaving, .. } = self;
        let finished = &mut switch.traversal.finished;
        if buffers.settings.buffering == Buffering::Damq {
            finished.iter().for_each(|&id| route_computation.advance_queue(&buffers.hops[id]));
        }
        buffers.release(finished, tick, leaving);
        finished.clear();
        if border.exists() {
            let Buffers { hops, ports, .. } = &*buffers;
            partition(leaving, finished, |&id| !ports.links[hops[id].to.link].ejects());
            buffers.forget(finished);
        }
        if !leaving.is_empty() {
            sinks.receive::<false>(leaving, (sent, wires), buffers);
            leaving.clear();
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
        let limit = self.sinks.next_due(self.buffers.arriving.next_due(self.wires.next_due(limit)));
        let tick =
            self.switch.forming.next_due(self.buffers.asking.next_due(clock.first_tick(limit)));
        // The sources' calendar is the longest to search, so it comes last.
        self.offers.next_due(clock.cycle_of(tick).min(limit))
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
