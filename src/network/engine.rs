//! The order in which a cycle runs a region's stages.

use super::instruments::Instruments;
use super::offers::Offers;
use super::sources::Departure;
use super::stages::Stages;
use crate::link::wires;
use crate::router::allocator::Allocator;
use crate::router::clock::Tick;
use crate::router::packets::Packets;
use crate::router::route_computation::RouteComputation;
use crate::units::Cycle;

/// Hears of the packets whose tails have left their sources in a cycle.
pub(super) type OnDeparture<'a> = dyn FnMut(&[Departure], Cycle, &mut Packets, &mut Offers) + 'a;

pub(super) struct Engine {
    pub stages: Stages,
    pub instruments: Option<Box<Instruments>>,
    /// Whether it runs [the cycle for single flits](super::single_flits).
    pub is_single: bool,
}

impl Engine {
    pub fn new(stages: Stages) -> Self {
        Self { stages, instruments: None, is_single: false }
    }

    /// Shows the stages to the instruments, if there are any.
    #[inline(always)]
    pub fn observe(&mut self, look: impl FnOnce(&mut Instruments, &mut Stages)) {
        #[inline(never)]
        fn apart(look: impl FnOnce()) {
            look();
        }
        if let Some(instruments) = &mut self.instruments {
            apart(|| look(instruments, &mut self.stages));
        }
    }

    /// Runs each stage once, and shows each packet whose tail has left its source to `departed`. Returns
    /// whether any packet got further: if none did, none will until something falls due.
    #[inline(always)]
    pub fn simulate_cycle<const SINGLE: bool>(
        &mut self,
        now: Cycle,
        allocator: &mut Allocator,
        departed: &mut OnDeparture<'_>,
    ) -> bool {
        let mut end_departures = |Stages { sources, offers, buffers, .. }: &mut Stages| {
            let any = !sources.departed.is_empty();
            if any {
                sources.move_on::<SINGLE>(buffers);
                departed(&sources.departed, now, &mut buffers.packets, offers);
                sources.departed.clear();
            }
            any
        };
        if SINGLE {
            let Stages { wires, buffers, .. } = &mut self.stages;
            let counts = &mut *buffers.counts;
            wires.land_credits::<true>(now, |lane| counts[lane].credits += 1);
            buffers.asking.skip_to(now);
            buffers.queue_arrivals::<true>(now);
            self.stages.start_packets::<true>(now);
            return end_departures(&mut self.stages)
                | self.stages.pass_single_flits(now, allocator);
        }
        let mut changed = self.run_links_and_sources(now, allocator);
        end_departures(&mut self.stages);
        for tick in self.stages.buffers.settings.clock.ticks(now) {
            changed |= self.run_routers((now, tick), allocator);
        }
        self.stages.wires.end_cycle(now);
        changed
    }

    #[inline(always)]
    fn run_links_and_sources(&mut self, now: Cycle, allocator: &mut Allocator) -> bool {
        self.observe(move |it, stages| it.begin_cycle(now, stages));
        self.stages.land(now);
        self.stages.start_packets::<false>(now);
        self.observe(move |it, stages| it.before_sources(now, stages));
        let Stages { sources, wires, buffers, .. } = &mut self.stages;
        let changed = sources.send(now, buffers, &mut allocator.first, wires);
        self.observe(move |it, stages| it.after_sources(now, stages));
        changed
    }

    #[inline(always)]
    fn run_routers(&mut self, (now, tick): (Cycle, Tick), allocator: &mut Allocator) -> bool {
        if self.stages.switch.wants_change() {
            self.observe(|it, stages| it.take_tallies(true, stages));
            self.stages.change_over(tick);
        }
        let any_granted = self.allocate_vcs((now, tick), allocator);
        self.stages.switch.run_trains(tick, &mut self.stages.buffers);
        self.observe(move |it, stages| it.after_trains(now, stages));
        match self.stages.switch.banks.is_some() {
            true => self.step_banks((now, tick)),
            false => self.step_groups((now, tick), allocator),
        }
        self.send_moves((now, tick)) | any_granted
    }

    /// Takes heads from the fronts of their lanes to connections. Returns whether any got one.
    #[inline(always)]
    fn allocate_vcs(&mut self, (now, tick): (Cycle, Tick), allocator: &mut Allocator) -> bool {
        let Stages { buffers, route_computation, vc_allocation, granted, .. } = &mut self.stages;
        route_computation.route::<false>(tick, buffers);
        if !route_computation.suitors.is_empty() {
            let RouteComputation { suitors, waiting, .. } = route_computation;
            vc_allocation.allocate::<false>(
                (tick, suitors),
                buffers,
                allocator,
                [granted, waiting],
            );
            route_computation.settle(buffers);
        }
        self.observe(move |it, stages| it.after_vc_allocation(now, stages));
        let Stages { buffers, granted, switch, .. } = &mut self.stages;
        let any_granted = !granted.is_empty();
        switch.admit(tick, granted, buffers);
        any_granted
    }

    #[inline(always)]
    fn step_banks(&mut self, (now, tick): (Cycle, Tick)) {
        self.observe(|it, stages| it.before_banks(stages));
        self.stages.switch.step_banks(tick, &mut self.stages.buffers);
        self.observe(move |it, stages| it.after_banks(now, stages));
    }

    #[inline(always)]
    fn step_groups(&mut self, time: (Cycle, Tick), allocator: &mut Allocator) {
        for group in 0..self.stages.switch.groups.0.len() as u32 {
            if self.stages.switch.groups[group].is_empty()
                && self.stages.vc_allocation.hopefuls.is_empty()
            {
                continue;
            }
            self.observe(move |it, stages| it.before_switch(group, stages));
            let Stages { wires, buffers, vc_allocation, granted, switch, .. } = &mut self.stages;
            let finished_before = switch.traversal.finished.len();
            switch.step(
                (time, group),
                [&mut vc_allocation.hopefuls, granted],
                buffers,
                wires,
                allocator,
            );
            self.observe(move |it, stages| it.after_switch(time, group, stages));
            let Stages { buffers, switch, .. } = &mut self.stages;
            if switch.traversal.finished.len() > finished_before {
                switch.drop_finished(group, finished_before, &buffers.hops.records);
            }
        }
    }

    /// Puts the flits that have crossed the switches onto the wires. Returns whether there were any.
    #[inline(always)]
    fn send_moves(&mut self, (now, tick): (Cycle, Tick)) -> bool {
        let Stages { wires, buffers, switch, new_flit_hops, .. } = &mut self.stages;
        let (moves, router) = (&mut switch.traversal.moves, &buffers.settings);
        if moves.to.is_empty() {
            return false;
        }
        *new_flit_hops += moves.to.len() as u64;
        switch.gauge.iter_mut().for_each(|gauge| gauge.flit_hops += moves.to.len() as u64);
        let sent =
            router.clock.cycle_after(tick, router.switch_alloc_cycles + router.crossbar_cycles);
        let credits = router.clock.cycle_after(tick, router.switch_alloc_cycles);
        wires.carry(wires::Departure { now, flits: sent, credits }, moves);
        if router.announces_tails() {
            switch.traversal.announce_tails(&buffers.hops.records, &buffers.ports.links);
        }
        if !switch.traversal.announcing.is_empty() {
            self.stages.announce(sent);
        }
        if !self.stages.switch.traversal.finished.is_empty() {
            self.stages.finish(sent, tick);
        }
        self.observe(|it, stages| it.after_wires(stages));
        true
    }
}
