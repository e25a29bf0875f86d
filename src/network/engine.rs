//! The order in which a cycle runs a region's stages.

use super::Events;
use super::instruments::Instruments;
use super::stages::Stages;
use crate::link::wires::Departure;
use crate::router::allocator::Allocator;
use crate::router::clock::Tick;
use crate::units::Cycle;

pub(super) struct Engine {
    pub stages: Stages,
    pub instruments: Option<Box<Instruments>>,
    /// Those that the tile has not yet added to its total.
    pub new_flit_hops: u64,
}

impl Engine {
    pub fn new(stages: Stages) -> Self {
        Self { stages, instruments: None, new_flit_hops: 0 }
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

    /// Runs each stage once. Returns whether any packet got further: if none did, none will until
    /// something falls due.
    pub fn simulate_cycle(
        &mut self,
        now: Cycle,
        allocator: &mut Allocator,
        events: &mut Events,
    ) -> bool {
        self.observe(move |it, stages| it.begin_cycle(now, stages));
        self.stages.land(now);

        let Stages { offers, sources, buffers, .. } = &mut self.stages;
        if offers.advance(now) {
            sources.admit(now, offers, buffers);
        }
        sources.start(now, buffers);
        self.observe(move |it, stages| it.before_sources(now, stages));
        let Stages { sources, wires, buffers, .. } = &mut self.stages;
        let mut changed = sources.send(now, buffers, &mut allocator.first, wires, events);
        self.observe(move |it, stages| it.after_sources(now, stages));

        for tick in self.stages.buffers.settings.clock.ticks(now) {
            changed |= self.run_routers((now, tick), allocator);
        }
        self.stages.wires.end_cycle(now);
        changed
    }

    #[inline(never)]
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
        let Stages { buffers, route_computation, vc_allocation, .. } = &mut self.stages;
        route_computation.route(tick, buffers);
        if !route_computation.suitors.is_empty() {
            vc_allocation.allocate(tick, &route_computation.suitors, buffers, allocator);
            route_computation.drop_granted(vc_allocation.granted.len(), buffers);
        }
        self.observe(move |it, stages| it.after_vc_allocation(now, stages));
        let Stages { buffers, vc_allocation, switch, .. } = &mut self.stages;
        let any_granted = !vc_allocation.granted.is_empty();
        switch.admit(tick, &mut vc_allocation.granted, buffers);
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
            if self.stages.switch.is_idle(group, &self.stages.vc_allocation) {
                continue;
            }
            self.observe(move |it, stages| it.before_switch(group, stages));
            let Stages { wires, buffers, vc_allocation, switch, .. } = &mut self.stages;
            switch.step(time, group, vc_allocation, buffers, wires, allocator);
            self.observe(move |it, stages| it.after_switch(time, group, stages));
            self.stages.switch.collect_finished(group, &self.stages.buffers.settings);
        }
    }

    /// Puts the flits that have crossed the switches onto the wires. Returns whether there were any.
    #[inline(always)]
    fn send_moves(&mut self, (now, tick): (Cycle, Tick)) -> bool {
        let Stages { wires, buffers, switch, .. } = &mut self.stages;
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
            self.stages.announce(sent);
        }
        if !self.stages.switch.traversal.finished.is_empty() {
            self.stages.finish(sent, tick);
        }
        self.observe(|it, stages| it.after_wires(stages));
        true
    }
}
