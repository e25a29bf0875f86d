//! Switch allocation with the options that two ranks of round-robin arbiters cannot serve: output
//! speed-up, holding, speculation, age, several iterations and a wavefront.

use rustc_hash::FxHashMap;

use super::allocator::{Allocator, Diagonals, End, Match, Request};
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::{Crosspoint, Speedup, Way};
use super::packet::Handle;
use super::pointers::Pointers;
use super::vc_allocation::VcAllocation;
use super::{AllocatorKind, Arbitration};
use crate::link::wires::Wires;
use crate::table::{Picker, Records, Spot, Table, partition};
use crate::units::Cycle;

#[derive(Debug)]
pub(super) struct SwitchOptions {
    speedup: Speedup,
    pub diagonals: Option<Diagonals>,
    /// By output lane, whether its connection holds its way through the switch.
    holding: Table<bool>,
    /// The connections that can move or that hold their way, and then those without a rival.
    ready: Vec<Spot>,
    contested: Vec<Spot>,
    /// This cycle's winners: a switch output and a connection.
    winners: Vec<(u32, Spot)>,
    lucky: FxHashMap<Handle, bool>,
}

impl SwitchOptions {
    /// Absent if no option is on.
    pub fn new(buffers: &Buffers) -> Option<Self> {
        let settings = &buffers.settings;
        let is_plain = settings.allocator != AllocatorKind::Wavefront
            && settings.arbitration == Arbitration::RoundRobin
            && [settings.iterations, settings.output_speedup] == [1; 2]
            && !(settings.hold_switch || settings.speculative);
        (!is_plain).then(|| Self {
            speedup: Speedup::new(settings),
            diagonals: Diagonals::new(settings, buffers.ports.routers()),
            holding: Table(vec![
                false;
                if settings.hold_switch { buffers.lanes.0.len() } else { 0 }
            ]),
            ready: Vec::new(),
            contested: Vec::new(),
            winners: Vec::new(),
            lucky: FxHashMap::default(),
        })
    }

    #[inline(always)]
    pub fn round<'a>(
        &'a mut self,
        (now, tick): (Cycle, Tick),
        pointers: &'a mut Records<Pointers>,
        buffers: &'a Buffers,
        wires: &'a Wires,
    ) -> Round<'a> {
        Round { options: self, now, tick, pointers, buffers, wires }
    }

    /// This cycle's winners, in the order in which their flits queue for the links.
    pub fn winners<'a>(
        &'a mut self,
        connections: &Table<Connection>,
        buffers: &Buffers,
    ) -> impl ExactSizeIterator<Item = Spot> + use<'a> {
        if buffers.settings.output_speedup > 1 {
            self.winners
                .sort_unstable_by_key(|&(output, _)| output % buffers.settings.output_speedup);
        }
        if buffers.settings.hold_switch {
            for connection in self.winners.iter().map(|&(_, spot)| &connections[spot]) {
                let goes_on = connection.next_flit.wrapping_add(1) != connection.end_flit;
                self.holding[connection.to_lane] = goes_on;
            }
        }
        self.winners.iter().map(|&(_, spot)| spot)
    }
}

/// One tick's allocation.
pub(super) struct Round<'a> {
    options: &'a mut SwitchOptions,
    now: Cycle,
    tick: Tick,
    pointers: &'a mut Records<Pointers>,
    buffers: &'a Buffers,
    wires: &'a Wires,
}

impl Round<'_> {
    /// Decides among the connections. Those that hold their way go first.
    #[inline(never)]
    pub fn allocate(&mut self, connections: &Records<Connection>, allocator: &mut Allocator) {
        allocator.restart();
        self.options.winners.clear();
        let speedup = self.options.speedup;
        // Each arm is compiled by itself, so that a switch without speed-up computes no crosspoint.
        match speedup.is_none() {
            true => self.grant_uncontested(connections, allocator, Crosspoint::without_speedup),
            false => {
                self.grant_uncontested(connections, allocator, |it| speedup.crosspoint(Way::of(it)))
            }
        }
        while let Some(spot) = self.options.contested.pop() {
            let connection = &connections[spot];
            if self.holds(connection) {
                let at = speedup.of(connection);
                allocator.grant(self.request(at, spot.0), false);
                self.go_on(spot, connection, at);
            } else {
                allocator.requests.push(self.ranked_request(Way::of(connection), spot.0));
            }
        }
        let held = allocator.matches.len();
        allocator.allocate();
        for &Match { request, moves_pointers } in &allocator.matches[held..] {
            let spot = Spot(request.asker);
            self.win(spot, speedup.of(&connections[spot]), moves_pointers);
        }
    }

    /// Any allocator grants a request that shares its input and its output with no other. The rest
    /// are left in `contested`.
    #[inline(never)]
    fn grant_uncontested(
        &mut self,
        connections: &Records<Connection>,
        Allocator { first: inputs, second: outputs, .. }: &mut Allocator,
        cross: impl Fn(&Connection) -> Crosspoint,
    ) {
        let mut ready = std::mem::take(&mut self.options.ready);
        self.find_ready(connections, &mut ready);
        // Speculation needs to know which ports are taken.
        if self.buffers.settings.speculative {
            self.options.contested.append(&mut ready);
        }
        let crosspoint = |spot: Spot| cross(&connections[spot]);
        for at in ready.iter().map(|&spot| crosspoint(spot)) {
            inputs.count(at.input);
            outputs.count(at.output);
        }
        // An arbiter is forgotten at the first look, so the other requests at it do not see one either.
        partition(&mut ready, &mut self.options.contested, |spot| {
            let at = crosspoint(spot);
            (inputs.take_count(at.input) | outputs.take_count(at.output) << 32) != (1 | 1 << 32)
        });
        for spot in ready.drain(..) {
            let connection = &connections[spot];
            if self.holds(connection) {
                self.go_on(spot, connection, cross(connection));
                continue;
            }
            if let Some(diagonals) = &mut self.options.diagonals {
                diagonals.turn(self.buffers.ports.links[connection.from_link].target, self.tick, 1);
            }
            self.win(spot, cross(connection), true);
        }
        self.options.ready = ready;
    }

    #[inline(always)]
    fn holds(&self, connection: &Connection) -> bool {
        self.buffers.settings.hold_switch && self.options.holding[connection.to_lane]
    }

    /// A connection that holds its way moves whenever its link is free, and leaves the pointers alone.
    #[inline(always)]
    fn go_on(&mut self, spot: Spot, connection: &Connection, at: Crosspoint) {
        let is_free = self.wires.is_free(self.now, connection.to_link);
        self.options.winners.extend(is_free.then_some((at.output, spot)));
    }

    /// Lists the connections that can move or that hold their way. One without a flit or a credit
    /// loses its hold.
    #[inline(never)]
    fn find_ready(&mut self, connections: &Records<Connection>, ready: &mut Vec<Spot>) {
        let Self { now, buffers, wires, .. } = *self;
        let holding = &mut self.options.holding;
        let (may_hold, can_refuse) = (buffers.settings.hold_switch, wires.can_refuse());
        Picker::fill([ready], connections.0.len(), |[ready]| {
            for (spot, connection) in connections.spotted() {
                let mut is_ready =
                    connection.has_flit(&buffers.counts) & connection.has_credit(&buffers.counts);
                let mut is_free = true;
                if can_refuse {
                    is_ready &= !wires.is_stopped(connection.to_lane);
                    is_free = wires.is_free(now, connection.to_link);
                }
                let holds = may_hold && {
                    holding[connection.to_lane] &= is_ready;
                    holding[connection.to_lane]
                };
                ready.keep_if(holds | is_ready & is_free, spot);
            }
        });
    }

    /// Offers what is left of the switch to the heads that asked for a VC in this cycle. One that
    /// wins, was granted a VC and has a credit moves at once. The other grants stay with the caller.
    pub fn speculate(
        &mut self,
        VcAllocation { hopefuls, granted, .. }: &mut VcAllocation,
        connections: &mut Table<Connection>,
        allocator: &mut Allocator,
    ) {
        let Self { now, buffers, wires, .. } = *self;
        for way in hopefuls.drain(..).filter(|way| wires.is_free(now, way.to_link)) {
            allocator.requests.push(self.ranked_request(way, way.packet.0));
        }
        let certain = allocator.matches.len();
        allocator.allocate();
        self.options.lucky.clear();
        self.options.lucky.extend(
            allocator.matches[certain..]
                .iter()
                .map(|won| (Spot(won.request.asker), won.moves_pointers)),
        );
        granted.retain(|connection| {
            let won = self
                .options
                .lucky
                .get(&connection.packet)
                .filter(|_| is_let_in(connection, buffers, wires));
            let Some(&moves_pointers) = won else { return true };
            self.win(
                Records::<Connection>::spot(connections.0.len()),
                self.options.speedup.of(connection),
                moves_pointers,
            );
            connections.0.push(*connection);
            false
        });
    }

    #[inline(always)]
    fn win(&mut self, spot: Spot, at: Crosspoint, moves_pointers: bool) {
        self.options.winners.push((at.output, spot));
        // The pointer over an input's VCs moves in every iteration.
        let last_output = &mut self.pointers[at.input].as_input;
        *last_output = last_output.with_vc_of(at.at_input);
        if moves_pointers {
            Pointers::pass(self.pointers, at);
        }
    }

    #[inline(always)]
    fn request(&self, at: Crosspoint, asker: u32) -> Request {
        let Crosspoint { input, output, at_input, at_output } = at;
        let (last_output, last_input) =
            (self.pointers[input].as_input, self.pointers[output].as_output);
        Request {
            input: End { arbiter: input, priority: at_input.priority_after(last_output) },
            output: End {
                arbiter: output,
                priority: at_output.priority_after(last_input.with_vc_of(last_output)),
            },
            rank: 0,
            asker,
        }
    }

    #[inline(always)]
    fn ranked_request(&mut self, way: Way, asker: u32) -> Request {
        let Self { tick, buffers, .. } = *self;
        let (at, settings) = (self.options.speedup.crosspoint(way), &buffers.settings);
        let rank = match &mut self.options.diagonals {
            Some(diagonals) => {
                let router = buffers.ports.links[way.from_link].target;
                let outputs = buffers.ports.outputs(router);
                let size =
                    outputs.len() as u32 * settings.input_speedup.max(settings.output_speedup);
                let column = at.output - outputs.start * settings.output_speedup;
                diagonals.rank(tick, router, [at.at_output.port(), column], size)
            }
            None if settings.arbitration == Arbitration::OldestFirst => {
                buffers.packets[way.packet].offer.created
            }
            None => 0,
        };
        Request { rank, ..self.request(at, asker) }
    }
}

/// Whether flow control lets a flit into the connection's output VC.
#[inline(always)]
fn is_let_in(connection: &Connection, buffers: &Buffers, wires: &Wires) -> bool {
    connection.has_credit(&buffers.counts) & !wires.is_stopped(connection.to_lane)
}
