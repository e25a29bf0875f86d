//! The cycle of a network in which every packet is one flit. Its stages are those of any other, but
//! a flit that wins the switch is head and tail at once, so all that follows is one step.

use super::NetworkSpec;
use super::sinks::Sinks;
use super::stages::Stages;
use crate::calendar::MOST_WHEEL_CYCLES;
use crate::link::timing::LinkKind;
use crate::router::allocator::Allocator;
use crate::router::hops::{Hop, HopId};
use crate::router::route_computation::RouteComputation;
use crate::router::single_switch::Crossed;
use crate::table::partition;
use crate::units::Cycle;

/// So many flits share the fixed cost of listing deliveries, and their records stay in the cache.
const BATCH_FLITS: usize = 48;

impl Stages {
    /// Whether a network has none of the options that this cycle leaves out. A large one does better
    /// with banks, if it can have them.
    pub fn suits_single_flits(&self, spec: &NetworkSpec) -> bool {
        let NetworkSpec { routing, router, link, endpoint, .. } = spec;
        let head_cycles = Cycle::from(router.route_cycles.max(router.vc_alloc_cycles));
        self.vc_allocation.plain_kind.is_some()
            && !(router.speculative || router.route_in_batches)
            && !(self.wires.is_paced() || self.wires.can_refuse())
            && [router.input_speedup, router.classes.count, endpoint.senders] == [1; 3]
            && [routing.most_header_flits(), endpoint.send_cycles, endpoint.receive_cycles]
                == [0; 3]
            && routing.entry_vcs(0).is_none()
            && (link.bus.is_none() && endpoint.queue_packets.is_none())
            && self.wires.longest_cycles() + head_cycles <= MOST_WHEEL_CYCLES
            && !(self.buffers.is_large() && self.switch.gauge.is_some())
    }

    /// Runs the routers' stages. Returns whether any packet got further.
    #[inline(always)]
    pub fn pass_single_flits(&mut self, now: Cycle, allocator: &mut Allocator) -> bool {
        let Self { buffers, route_computation, vc_allocation, switch, .. } = self;
        let mut changed = false;
        route_computation.route::<true>(now, buffers);
        switch.forming.skip_to(now);
        let RouteComputation { suitors, waiting, .. } = route_computation;
        if !suitors.is_empty() {
            let granted =
                switch.forming.on_wheel(now + Cycle::from(buffers.settings.vc_alloc_cycles));
            let before = granted.len();
            vc_allocation.allocate::<true>(
                (now, suitors),
                buffers,
                allocator,
                [&mut *granted, waiting],
            );
            route_computation.settle(buffers);
            changed = granted.len() > before;
        }
        match *switch.single_flits(now) {
            [] => changed,
            [only] if buffers.hops[only].has_credit(&buffers.counts) && !self.border.exists() => {
                self.send_alone(now, only);
                true
            }
            _ => changed | self.send_winners(now, allocator),
        }
    }

    /// When the credit of a flit that wins in cycle `now` is sent, and when the flit reaches its link.
    #[inline(always)]
    fn departure(&self, now: Cycle) -> [Cycle; 2] {
        let credit_sent = now + Cycle::from(self.buffers.settings.switch_alloc_cycles);
        [credit_sent, credit_sent + Cycle::from(self.buffers.settings.crossbar_cycles)]
    }

    /// Sends a flit that has no rival in the whole region, which needs no lists.
    #[inline(always)]
    fn send_alone(&mut self, now: Cycle, id: HopId) {
        let [credit_sent, sent] = self.departure(now);
        let Self { buffers, wires, switch, .. } = self;
        self.new_flit_hops += 1;
        wires.send_credit(credit_sent, switch.cross_alone(now, id, buffers));
        let Hop { to, onward, .. } = buffers.hops[id];
        if onward.leaves {
            buffers.hops[id].end_flit = self.sinks.cycles_to_spare(sent, wires);
            self.leaving.push(id);
            return self.eject(sent, self.leaving.len() - 1);
        }
        buffers.arriving.on_wheel(wires.free_arrival(sent, to.lane, LinkKind::Inner)).push(id);
    }

    /// Returns whether there were any.
    #[inline(always)]
    fn send_winners(&mut self, now: Cycle, allocator: &mut Allocator) -> bool {
        let [credit_sent, sent] = self.departure(now);
        let Self { buffers, wires, switch, sinks, moved_from, staying, leaving, .. } = self;
        let (arrival, left_before) = (wires.common_arrival(sent, LinkKind::Inner), leaving.len());
        let spare_cycles = sinks.cycles_to_spare(sent, wires);
        let credits = wires.credit_lists(credit_sent, moved_from);
        let crossed = Crossed { credits, arrival, staying, leaving, spare_cycles };
        let count = switch.cross_rivals(now, buffers, allocator, crossed);
        if !moved_from.is_empty() {
            wires.send_own_credits(credit_sent, moved_from);
        }
        if arrival.is_none() {
            buffers.expect_single_flits(staying, wires, sent);
        }
        if self.border.exists() {
            self.post(sent);
        }
        self.eject(sent, left_before);
        self.new_flit_hops += count as u64;
        count > 0
    }

    /// Takes the flits that are `leaving`, from the `first` on, to their nodes. Those that will be there
    /// within the round are listed later, many at a time.
    #[inline(always)]
    fn eject(&mut self, sent: Cycle, first: usize) {
        let Self { buffers, wires, sinks, leaving, .. } = self;
        if !wires.nodes_keep_up() {
            for &id in &leaving[first..] {
                wires.send_node_credit(sent, buffers.hops[id].to.lane);
            }
        }
        if sinks.cycles_to_spare(sent, wires) == Sinks::TOO_LATE {
            self.deliver_late(sent, first);
        } else if leaving.len() >= BATCH_FLITS {
            self.deliver_single_flits();
        }
    }

    #[inline(never)]
    fn deliver_late(&mut self, sent: Cycle, first: usize) {
        let Self { buffers, wires, sinks, leaving, .. } = self;
        if leaving.len() > first {
            sinks.receive::<true>(&leaving[first..], (sent, wires), buffers);
            leaving.truncate(first);
        }
    }

    /// Lists the deliveries that have been put off. A round must end with this.
    #[inline(never)]
    pub fn deliver_single_flits(&mut self) {
        if !self.leaving.is_empty() {
            self.sinks.receive_dated(&self.leaving, &mut self.buffers);
            self.leaving.clear();
        }
    }

    /// Takes the flits for other regions out of those that are `leaving`, and posts them.
    #[inline(never)]
    fn post(&mut self, sent: Cycle) {
        let Self { buffers, wires, border, staying: crossing, leaving, .. } = self;
        partition(leaving, crossing, |&id| buffers.hops[id].onward.must_announce);
        border.post(crossing, |lane| wires.free_arrival(sent, lane, LinkKind::Inner), buffers);
        buffers.forget(crossing);
    }
}
