//! Switch allocation with the options that two ranks of round-robin arbiters cannot serve: output
//! speed-up, holding, speculation, age, several iterations and a wavefront.

use rustc_hash::FxHashMap;

use super::allocator::{Allocator, End, Request};
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::Crosspoint;
use super::diagonals::{Diagonal, diagonals};
use super::packets::Handle;
use super::pointers::Pointers;
use super::vc_allocation::VcAllocation;
use super::{AllocatorKind, Arbitration, RouterSettings};
use crate::link::wires::Wires;
use crate::table::{Picker, Records, Spot, Table, partition};
use crate::units::{Cycle, LinkId};

#[derive(Debug)]
pub(super) struct SwitchOptions {
    only_holds: bool,
    pub only_wavefront: bool,
    pub diagonals: Table<Diagonal>,
    /// By output lane, whether its connection holds its way through the switch.
    holding: Table<bool>,
    /// This cycle's.
    winners: Vec<Spot>,
    sorted: Vec<Spot>,
    lucky: FxHashMap<Handle, bool>,
}

impl SwitchOptions {
    /// Absent if no option is on.
    pub fn new(Buffers { settings, ports, lanes, .. }: &Buffers) -> Option<Self> {
        let (has_wavefront, holds) =
            (settings.allocator == AllocatorKind::Wavefront, settings.hold_switch);
        let has_others = settings.arbitration != Arbitration::RoundRobin
            || [settings.iterations, settings.output_speedup] != [1; 2]
            || settings.speculative;
        (has_wavefront || holds || has_others).then(|| Self {
            only_holds: !(has_wavefront || has_others),
            only_wavefront: !(holds || has_others),
            diagonals: diagonals(
                settings,
                ports,
                [settings.input_speedup, settings.output_speedup],
            ),
            holding: Table(vec![false; if settings.hold_switch { lanes.0.len() } else { 0 }]),
            winners: Vec::new(),
            sorted: Vec::new(),
            lucky: FxHashMap::default(),
        })
    }

    /// Whether they can change anything yet. A packet of one flit holds nothing.
    #[inline(always)]
    pub fn matter(&self, buffers: &Buffers) -> bool {
        !self.only_holds || buffers.longest_packet_flits > 1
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
    pub fn winners(
        &mut self,
        connections: &Records<Connection>,
        settings: &RouterSettings,
    ) -> &[Spot] {
        let Self { winners, sorted, holding, .. } = self;
        if settings.hold_switch {
            for connection in winners.iter().map(|&spot| &connections[spot]) {
                let goes_on = connection.next_flit.wrapping_add(1) != connection.end_flit;
                holding[connection.to.lane] = goes_on;
            }
        }
        sorted.clear();
        for part in 0..settings.output_speedup - 1 {
            partition(winners, sorted, |&spot| {
                connections[spot].at.output % settings.output_speedup == part
            });
        }
        if sorted.is_empty() {
            return winners;
        }
        sorted.append(winners);
        sorted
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
    #[inline(always)]
    pub fn allocate(&mut self, connections: &Records<Connection>, allocator: &mut Allocator) {
        allocator.restart();
        self.options.winners.clear();
        let Self { now, wires, buffers, .. } = *self;
        let (may_hold, can_refuse) = (buffers.settings.hold_switch, wires.can_refuse());
        // This is compiled by itself, so that what is off costs nothing.
        if !(can_refuse || may_hold) {
            return self.contest(connections, allocator, |_| true);
        }
        if may_hold {
            self.keep_holds(connections, allocator);
        }
        let holding = std::mem::take(&mut self.options.holding);
        self.contest(connections, allocator, |it| {
            (!can_refuse || wires.admits(now, it.to)) & !(may_hold && holding[it.to.lane])
        });
        self.options.holding = holding;
    }

    /// A connection that holds its way moves whenever its link is free, and leaves the pointers alone.
    /// One without a flit or a credit loses its hold.
    #[inline(never)]
    fn keep_holds(&mut self, connections: &Records<Connection>, allocator: &mut Allocator) {
        let Self { now, buffers, wires, .. } = *self;
        let SwitchOptions { holding, winners, .. } = self.options;
        for (spot, connection) in connections.spotted() {
            let holds = &mut holding[connection.to.lane];
            if !*holds {
                continue;
            }
            *holds = connection.has_flit(&buffers.counts) & is_let_in(connection, buffers, wires);
            if *holds {
                allocator.grant(by_turns(connection.at, spot, self.pointers));
                winners.extend(wires.is_free(now, connection.to.link).then_some(spot));
            }
        }
    }

    #[inline(never)]
    fn contest(
        &mut self,
        connections: &Records<Connection>,
        allocator: &mut Allocator,
        may_ask: impl Fn(&Connection) -> bool,
    ) {
        let Buffers { counts, packets, .. } = self.buffers;
        let counts = &**counts;
        let asks = connections.spotted().map(|(asker, it)| {
            let is_ready = it.has_flit(counts) & it.has_credit(counts) & may_ask(it);
            Ask { at: it.at, from_link: it.from.link, asker, is_ready }
        });
        self.request(asks, &mut allocator.requests);
        let grants = allocator.allocate(|spot| packets.offer(connections[spot].packet).created);
        for (grants, moves_pointers) in grants.into_iter().zip([true, false]) {
            let pointers = &mut *self.pointers;
            self.options.winners.extend(grants.iter().map(|&Request { asker, .. }| {
                pass(pointers, connections[asker].at, moves_pointers);
                asker
            }));
        }
    }

    /// Appends a request for each of the `asks` that is ready.
    #[inline(always)]
    fn request(&mut self, asks: impl ExactSizeIterator<Item = Ask>, requests: &mut Vec<Request>) {
        let (pointers, diagonals) = (&*self.pointers, &mut *self.options.diagonals);
        let (links, tick) = (&*self.buffers.ports.links, self.tick);
        Picker::fill([requests], asks.len(), |[requests]| {
            if !diagonals.are_used() {
                return asks.for_each(|it| {
                    requests.keep_if(it.is_ready, by_turns(it.at, it.asker, pointers))
                });
            }
            for Ask { at, from_link, asker, is_ready } in asks {
                let diagonal = &mut diagonals[links[from_link].target];
                diagonal.turn(tick, is_ready.into());
                let cell = diagonal.priority(tick, at.at_output.port(), at.output);
                let priority = at.at_input.priority_within(cell, pointers[at.input].as_input);
                let [input, output] =
                    [at.input, at.output].map(|arbiter| End { arbiter, priority });
                requests.keep_if(is_ready, Request { input, output, asker });
            }
        });
    }

    /// Offers what is left of the switch to the heads that asked for a VC in this cycle. One that
    /// wins, was granted a VC and has a credit moves at once. The other grants stay with the caller.
    #[inline(never)]
    pub fn speculate(
        &mut self,
        VcAllocation { hopefuls, granted, .. }: &mut VcAllocation,
        connections: &mut Table<Connection>,
        allocator: &mut Allocator,
    ) {
        let Self { now, buffers, wires, .. } = *self;
        let asks = hopefuls.drain(..).map(|way| Ask {
            at: buffers.speedup.crosspoint(way),
            from_link: way.from_link,
            asker: way.packet,
            is_ready: wires.is_free(now, way.to_link),
        });
        self.request(asks, &mut allocator.requests);
        let SwitchOptions { lucky, winners, .. } = self.options;
        lucky.clear();
        let grants = allocator.allocate(|packet| buffers.packets.offer(packet).created);
        for (grants, moves_pointers) in grants.into_iter().zip([true, false]) {
            lucky.extend(grants.iter().map(|it| (it.asker, moves_pointers)));
        }
        granted.retain(|connection| {
            let won =
                lucky.get(&connection.packet).filter(|_| is_let_in(connection, buffers, wires));
            let Some(&moves_pointers) = won else { return true };
            pass(self.pointers, connection.at, moves_pointers);
            winners.push(Records::<Connection>::spot(connections.0.len()));
            connections.0.push(*connection);
            false
        });
    }
}

/// A connection or a speculating head that asks for the switch if it is ready.
#[derive(Debug, Clone, Copy)]
struct Ask {
    at: Crosspoint,
    from_link: LinkId,
    asker: Spot,
    is_ready: bool,
}

/// A request with the priorities of round-robin arbiters.
#[inline(always)]
fn by_turns(at: Crosspoint, asker: Spot, pointers: &Records<Pointers>) -> Request {
    let (last_output, last_input) = (pointers[at.input].as_input, pointers[at.output].as_output);
    Request {
        input: End { arbiter: at.input, priority: at.at_input.priority_after(last_output) },
        output: End {
            arbiter: at.output,
            priority: at.at_output.priority_after(last_input.with_vc_of(last_output)),
        },
        asker,
    }
}

/// The pointer over an input's VCs moves past every winner, even where the others do not.
#[inline(always)]
fn pass(pointers: &mut Records<Pointers>, winner: Crosspoint, moves_pointers: bool) {
    if moves_pointers {
        Pointers::pass(pointers, winner);
    } else {
        let last_output = &mut pointers[winner.input].as_input;
        *last_output = last_output.with_vc_of(winner.at_input);
    }
}

/// Whether flow control lets a flit into the connection's output VC.
#[inline(always)]
fn is_let_in(connection: &Connection, buffers: &Buffers, wires: &Wires) -> bool {
    connection.has_credit(&buffers.counts) & !wires.is_stopped(connection.to.lane)
}
