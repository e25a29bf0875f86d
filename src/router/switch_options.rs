//! Switch allocation with the options that two ranks of round-robin arbiters cannot serve: output
//! speed-up, holding, speculation, age, several iterations and a wavefront.

use rustc_hash::FxHashMap;

use super::allocator::{Allocator, End, Request};
use super::buffers::Buffers;
use super::clock::Tick;
use super::crosspoint::Crosspoint;
use super::diagonals::{Diagonal, diagonals};
use super::hops::{Hop, HopId};
use super::pointers::Pointers;
use super::{AllocatorKind, Arbitration};
use crate::link::wires::Wires;
use crate::table::{Picker, Records, Table, partition};
use crate::units::Cycle;

#[derive(Debug)]
pub(super) struct SwitchOptions {
    only_holds: bool,
    pub only_wavefront: bool,
    pub diagonals: Table<Diagonal>,
    /// By output lane, whether its connection holds its way through the switch.
    holding: Table<bool>,
    /// This cycle's.
    winners: Vec<HopId>,
    sorted: Vec<HopId>,
    /// The speculating heads that have won, and whether each moves the pointers, unless that is done.
    lucky: FxHashMap<HopId, Option<bool>>,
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
    pub fn winners(&mut self, Buffers { hops, settings, speedup, .. }: &Buffers) -> &[HopId] {
        let Self { winners, sorted, holding, .. } = self;
        if settings.hold_switch {
            winners.iter().for_each(|&id| holding[hops[id].to.lane] = hops[id].flits_left() > 1);
        }
        sorted.clear();
        for part in 0..settings.output_speedup - 1 {
            partition(winners, sorted, |&id| {
                speedup.finder()(id, &hops[id]).output % settings.output_speedup == part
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
    pub fn allocate(&mut self, connections: &[HopId], allocator: &mut Allocator) {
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
    fn keep_holds(&mut self, connections: &[HopId], allocator: &mut Allocator) {
        let Self { now, buffers, wires, .. } = *self;
        let SwitchOptions { holding, winners, .. } = self.options;
        for (id, hop) in connections.iter().map(|&id| (id, &buffers.hops[id])) {
            let holds = &mut holding[hop.to.lane];
            if !*holds {
                continue;
            }
            *holds = hop.has_flit(&buffers.counts) & is_let_in(hop, buffers, wires);
            if *holds {
                allocator.grant(by_turns(buffers.speedup.finder()(id, hop), id, self.pointers));
                winners.extend(wires.is_free(now, hop.to.link).then_some(id));
            }
        }
    }

    #[inline(never)]
    fn contest(
        &mut self,
        connections: &[HopId],
        allocator: &mut Allocator,
        may_ask: impl Fn(&Hop) -> bool,
    ) {
        let buffers @ Buffers { counts, hops, speedup, .. } = self.buffers;
        let counts = &**counts;
        let is_ready = |hop: &Hop| hop.has_flit(counts) & hop.has_credit(counts) & may_ask(hop);
        match speedup.is_none() {
            true => self.request(
                connections,
                (Crosspoint::without_speedup, is_ready),
                &mut allocator.requests,
            ),
            false => {
                self.request(connections, (speedup.placed(), is_ready), &mut allocator.requests)
            }
        }
        let grants = allocator.allocate(|id| buffers.offer(id).created);
        for (grants, moves_pointers) in grants.into_iter().zip([true, false]) {
            let pointers = &mut *self.pointers;
            self.options.winners.extend(grants.iter().map(|&Request { asker, .. }| {
                pass(pointers, speedup.finder()(asker, &hops[asker]), moves_pointers);
                asker
            }));
        }
    }

    /// Appends a request for each of the `askers` that is ready.
    #[inline(always)]
    fn request(
        &mut self,
        askers: &[HopId],
        (cross, is_ready): (impl Fn(HopId, &Hop) -> Crosspoint, impl Fn(&Hop) -> bool),
        requests: &mut Vec<Request>,
    ) {
        let (pointers, diagonals) = (&*self.pointers, &mut *self.options.diagonals);
        let Buffers { ports, hops, .. } = self.buffers;
        let (links, hops, tick) = (&*ports.links, &*hops.records, self.tick);
        let asks = askers.iter().map(|&id| (id, &hops[id], cross(id, &hops[id])));
        let mut requests = Picker::new(requests, askers.len());
        if !diagonals.are_used() {
            for (asker, hop, at) in asks {
                requests.keep_if(is_ready(hop), by_turns(at, asker, pointers));
            }
            return;
        }
        for (asker, hop, at) in asks {
            let (diagonal, is_ready) = (&mut diagonals[links[hop.from.link].target], is_ready(hop));
            diagonal.turn(tick, is_ready.into());
            let cell = diagonal.priority(tick, at.at_output.port(), at.output);
            let priority = at.at_input.priority_within(cell, pointers[at.input].as_input);
            let [input, output] = [at.input, at.output].map(|arbiter| End { arbiter, priority });
            requests.keep_if(is_ready, Request { input, output, asker });
        }
    }

    /// As [`allocate`](Self::allocate), where the `hopefuls` that asked for a VC in this cycle ask too. One
    /// that wins, was `granted` a VC and has a credit moves at once. The other grants stay with the caller.
    #[inline(never)]
    pub fn speculate(
        &mut self,
        [hopefuls, granted]: [&mut Vec<HopId>; 2],
        connections: &mut Vec<HopId>,
        allocator: &mut Allocator,
    ) {
        let Self { now, buffers, wires, .. } = *self;
        let yields = buffers.settings.speculation_yields;
        if yields {
            self.allocate(connections, allocator);
        }
        let is_ready = |hop: &Hop| wires.is_free(now, hop.to.link);
        self.request(hopefuls, (buffers.speedup.finder(), is_ready), &mut allocator.requests);
        self.options.lucky.clear();
        if yields {
            let grants = allocator.allocate(|id| buffers.offer(id).created);
            for (grants, moves_pointers) in grants.into_iter().zip([true, false]) {
                self.options.lucky.extend(grants.iter().map(|it| (it.asker, Some(moves_pointers))));
            }
        } else {
            self.allocate(connections, allocator);
            hopefuls.sort_unstable();
            let SwitchOptions { lucky, winners, .. } = self.options;
            let won = winners.extract_if(.., |id| hopefuls.binary_search(id).is_ok());
            lucky.extend(won.map(|id| (id, None)));
        }
        hopefuls.clear();
        let SwitchOptions { lucky, winners, .. } = self.options;
        granted.retain(|&id| {
            let hop = &buffers.hops[id];
            let won = lucky.get(&id).filter(|_| is_let_in(hop, buffers, wires));
            let Some(&moves_pointers) = won else { return true };
            if let Some(moves_pointers) = moves_pointers {
                pass(self.pointers, buffers.speedup.finder()(id, hop), moves_pointers);
            }
            winners.push(id);
            connections.push(id);
            false
        });
    }
}

/// A request with the priorities of round-robin arbiters.
#[inline(always)]
fn by_turns(at: Crosspoint, asker: HopId, pointers: &Records<Pointers>) -> Request {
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
fn is_let_in(connection: &Hop, buffers: &Buffers, wires: &Wires) -> bool {
    connection.has_credit(&buffers.counts) & !wires.is_stopped(connection.to.lane)
}
