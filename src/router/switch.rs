//! Switch allocation: each connection moves at most one flit a cycle.

use super::allocator::Allocator;
use super::arbiter::{Bid, Wins};
use super::banks::{Banks, Gauge};
use super::buffers::Buffers;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::Crosspoint;
use super::lanes::Counts;
use super::pointers::Pointers;
use super::switch_options::SwitchOptions;
use super::trains::{Foresight, Trains};
use super::traversal::Traversal;
use super::vc_allocation::VcAllocation;
use super::{AllocatorKind, RouterSettings};
use crate::calendar::Calendar;
use crate::link::wires::Wires;
use crate::table::{Records, Spot, Table, partition, prefetch};
use crate::units::Cycle;

/// A group of about this many connections stays in the cache from one loop to the next.
const GROUP_CONNECTIONS: usize = 128;

/// The switches of all routers.
#[derive(Debug)]
pub(crate) struct Switch {
    /// Connections that are still in the VC allocation stage, or have just left a train.
    pub forming: Calendar<Connection>,
    /// The connections, in groups of neighbouring routers. The grouping changes no result.
    pub groups: Table<Table<Connection>>,
    /// A router's group is its id, shifted right by this much.
    group_shift: u32,
    pointers: Table<Pointers>,
    links_can_refuse: bool,
    options: Option<SwitchOptions>,
    pub trains: Option<Trains>,
    /// Absent where there can be no banks.
    pub gauge: Option<Gauge>,
    /// While there are banks, the one group has only the connections that lack a credit.
    pub banks: Option<Box<Banks>>,
    /// Connections on their way to their groups.
    sorting: Vec<Connection>,
    pub traversal: Traversal,
}

impl Switch {
    pub fn new(
        buffers: &Buffers,
        wires: &Wires,
        foresight: Option<Foresight>,
        bank_turn_ticks: Option<u32>,
    ) -> Self {
        let options = SwitchOptions::new(buffers);
        let suits_banks =
            options.as_ref().is_none_or(|it| it.only_wavefront) && !wires.can_refuse();
        Self {
            gauge: suits_banks.then(|| Gauge::new(buffers, bank_turn_ticks)).flatten(),
            banks: None,
            forming: Calendar::new(buffers.settings.vc_alloc_cycles.into()),
            groups: Table(vec![Table::default()]),
            group_shift: u32::BITS - 1,
            pointers: Pointers::all(buffers),
            links_can_refuse: wires.can_refuse(),
            options,
            trains: foresight.map(Trains::new),
            sorting: Vec::new(),
            traversal: Traversal::default(),
        }
    }

    /// Takes in VC allocation's grants, and activates those whose stage is over. A speculating head
    /// has its try first.
    #[inline(always)]
    pub fn admit(&mut self, tick: Tick, granted: &mut Vec<Connection>, buffers: &mut Buffers) {
        if !buffers.settings.speculative && !granted.is_empty() {
            self.forming.append(tick + Tick::from(buffers.settings.vc_alloc_cycles), granted);
        }
        let Self { forming, groups, trains, banks, sorting, .. } = self;
        if let Some(banks) = banks {
            let (formed, starved) = (forming.due(tick), &mut groups[0].0);
            let counts = &mut *buffers.counts;
            let has_credit = |it: &Connection| it.has_credit(counts);
            if !starved.is_empty() {
                partition(starved, formed, has_credit);
            }
            let mut unseen = formed.len();
            while let Some(index) = formed[..unseen].iter().rposition(|it| !has_credit(it)) {
                starved.push(formed.swap_remove(index));
                unseen = index;
            }
            banks.admit(formed, counts);
            return formed.clear();
        }
        if let Some(trains) = trains.as_mut().filter(|it| it.calls_again(tick)) {
            for group in &mut groups.0 {
                trains.select(tick, &group.0, sorting, buffers);
                std::mem::swap(&mut group.0, sorting);
                sorting.clear();
            }
        }
        let formed = forming.due(tick);
        if formed.is_empty() {
            return;
        }
        let (is_one_group, active) = match &mut groups.0[..] {
            [only] if only.0.len() <= 2 * GROUP_CONNECTIONS => (true, &mut only.0),
            _ => (false, sorting),
        };
        match trains {
            Some(trains) => trains.select(tick, formed, active, buffers),
            None => active.extend_from_slice(formed),
        }
        formed.clear();
        if !is_one_group {
            self.sort_into_groups(buffers);
        }
    }

    /// Counts a tick, and says whether it is time to [change over](Self::change_over).
    #[inline(always)]
    pub fn wants_change(&mut self) -> bool {
        self.gauge.as_mut().is_some_and(|gauge| gauge.wants_change(self.banks.is_some()))
    }

    /// Goes over from lists to banks, or back. Every connection forms anew.
    pub fn change_over(&mut self, tick: Tick, buffers: &mut Buffers) {
        let formed = self.forming.due(tick);
        formed.extend(self.groups.0.drain(..).flat_map(|group| group.0));
        (self.groups, self.group_shift) = (Table(vec![Table::default()]), u32::BITS - 1);
        let diagonals =
            self.options.as_mut().map_or(Records::of_mut(&mut []), |it| &mut it.diagonals);
        if let Some(banks) = self.banks.take() {
            self.pointers = Pointers::all(buffers);
            banks.close((&mut self.pointers, diagonals), buffers, formed, tick);
        } else if let Some(gauge) = &self.gauge {
            let pointers = std::mem::take(&mut self.pointers);
            self.banks = Some(Box::new(Banks::open(gauge, (&pointers, diagonals), buffers, tick)));
        }
    }

    /// Moves a flit for each match in the banks.
    #[inline(always)]
    pub fn step_banks(&mut self, tick: Tick, buffers: &mut Buffers) {
        let Self { banks: Some(banks), traversal, forming, .. } = self else { return };
        forming.extend(tick + 1, |going_on| banks.step(buffers, traversal, going_on));
    }

    #[inline(never)]
    fn sort_into_groups(&mut self, buffers: &Buffers) {
        distribute(&self.sorting, &mut self.groups, self.group_shift, buffers);
        self.sorting.clear();
        let connections: usize = self.groups.0.iter().map(|group| group.0.len()).sum();
        let fitting = self.groups.0.len() * GROUP_CONNECTIONS;
        let too_many_groups = self.groups.0.len() > 1 && connections < fitting / 4;
        if too_many_groups || connections > fitting * 2 && self.options.is_none() {
            self.regroup(connections, buffers);
        }
    }

    /// Starts the trains that were admitted, and moves a flit of every train.
    #[inline(always)]
    pub fn run_trains(&mut self, tick: Tick, buffers: &mut Buffers) {
        let Self { trains, pointers, traversal, options, .. } = self;
        let Some(trains) = trains.as_mut().filter(|it| !it.is_empty()) else { return };
        let Buffers { counts, ports, .. } = buffers;
        if let Some(options) = options.as_mut().filter(|it| it.diagonals.are_used()) {
            let (connections, ticks) = trains.boarding();
            for connection in connections {
                options.diagonals[ports.links[connection.from.link].target].turn(tick, ticks);
            }
        }
        trains.board(tick, counts, pointers, traversal);
        trains.ride(tick, traversal, &mut self.forming);
    }

    #[cold]
    fn regroup(&mut self, connections: usize, buffers: &Buffers) {
        let routers = buffers.ports.routers() as usize;
        let shift =
            (routers * GROUP_CONNECTIONS / connections.max(1)).clamp(1, 2 * routers).ilog2();
        let groups = vec![Table(Vec::new()); ((routers - 1) >> shift) + 1];
        if groups.len() != self.groups.0.len() {
            let old = std::mem::replace(&mut self.groups, Table(groups));
            self.group_shift = shift;
            old.0.iter().for_each(|group| distribute(&group.0, &mut self.groups, shift, buffers));
        }
    }

    /// Whether nothing could move in a group.
    #[inline(always)]
    pub fn is_idle(&self, group: u32, vc_allocation: &VcAllocation) -> bool {
        self.groups[group].0.is_empty() && vc_allocation.hopefuls.is_empty()
    }

    /// Matches input ports to output ports in one group, and moves a flit for each match.
    #[inline]
    pub fn step(
        &mut self,
        (now, tick): (Cycle, Tick),
        group: u32,
        vc_allocation: &mut VcAllocation,
        buffers: &mut Buffers,
        wires: &Wires,
        allocator: &mut Allocator,
    ) {
        if self.options.as_ref().is_some_and(|options| options.matter(buffers)) {
            return self.step_with_options(
                (now, tick),
                group,
                vc_allocation,
                buffers,
                wires,
                allocator,
            );
        }
        // Each arm is compiled by itself, so what is off costs nothing.
        match (buffers.settings.allocator == AllocatorKind::Islip, self.links_can_refuse) {
            (false, false) => self.step_plainly::<false>(group, buffers, allocator, |_| true),
            (true, false) => self.step_plainly::<true>(group, buffers, allocator, |_| true),
            (false, true) => {
                self.step_plainly::<false>(group, buffers, allocator, |it| wires.admits(now, it.to))
            }
            (true, true) => {
                self.step_plainly::<true>(group, buffers, allocator, |it| wires.admits(now, it.to))
            }
        }
    }

    /// A step where the allocator is two ranks of round-robin arbiters.
    #[inline(always)]
    fn step_plainly<const IS_ISLIP: bool>(
        &mut self,
        group: u32,
        buffers: &mut Buffers,
        allocator: &mut Allocator,
        link_admits: impl Fn(&Connection) -> bool,
    ) {
        let (connections, pointers) = (&mut *self.groups[group], &mut *self.pointers);
        let counts = &mut *buffers.counts;
        let wins = match IS_ISLIP {
            true => outputs_first(connections, pointers, counts, allocator, link_admits),
            false => inputs_first(connections, pointers, counts, allocator, link_admits),
        };
        self.traversal.fill(wins.map(|win| Spot(win.bidder)), connections, counts, move |winner| {
            Pointers::pass(pointers, winner.at);
        });
    }

    #[inline(never)]
    fn step_with_options(
        &mut self,
        (now, tick): (Cycle, Tick),
        group: u32,
        vc_allocation: &mut VcAllocation,
        buffers: &mut Buffers,
        wires: &Wires,
        allocator: &mut Allocator,
    ) {
        let (Some(options), connections) = (&mut self.options, &mut self.groups[group]) else {
            return;
        };
        let mut round = options.round((now, tick), &mut self.pointers, buffers, wires);
        round.allocate(connections, allocator);
        if buffers.settings.speculative {
            round.speculate(vc_allocation, connections, allocator);
            self.forming.append(
                tick + Tick::from(buffers.settings.vc_alloc_cycles),
                &mut vc_allocation.granted,
            );
        }
        let winners = options.winners(connections, &buffers.settings).iter().copied();
        self.traversal.fill(winners, connections, &mut buffers.counts, |_| {});
    }

    /// Moves the connections that have just finished out of their group.
    #[inline(always)]
    pub fn collect_finished(&mut self, group: u32, settings: &RouterSettings) {
        self.traversal.collect_finished(&mut self.groups[group], settings.output_speedup > 1);
    }

    pub fn prefetch(&self) {
        prefetch(&self.pointers.0);
        self.banks.iter().for_each(|banks| banks.prefetch());
        self.groups.0.iter().for_each(|group| prefetch(&group.0));
    }

    /// The connections whose credits are up to date. Those of a train or a bank are sure of their next,
    /// and may have spent it ahead.
    pub fn contenders(&self) -> impl Iterator<Item = &Connection> {
        self.groups.0.iter().flat_map(|group| &group.0).chain(self.forming.iter())
    }

    /// Every connection.
    pub fn connections(&self) -> impl Iterator<Item = &Connection> {
        let banked = self.banks.iter().flat_map(|banks| banks.connections());
        self.contenders().chain(self.trains.iter().flat_map(Trains::connections)).chain(banked)
    }
}

#[inline]
fn distribute(
    new: &[Connection],
    groups: &mut Records<Table<Connection>>,
    shift: u32,
    buffers: &Buffers,
) {
    let links = &*buffers.ports.links;
    for connection in new {
        let group = &mut groups[links[connection.from.link].target >> shift];
        group.0.extend_from_slice(std::slice::from_ref(connection));
    }
}

/// The separable allocator.
#[inline(never)]
fn inputs_first<'a>(
    connections: &Records<Connection>,
    last: &Records<Pointers>,
    counts: &Records<Counts>,
    allocator: &'a mut Allocator,
    link_admits: impl Fn(&Connection) -> bool,
) -> Wins<'a> {
    let picks = allocator.first.decide(requests(connections, counts, link_admits, |spot, it| {
        input_bid(spot, it.at, last)
    }));
    allocator.second.decide(picks.map(|win| {
        let at = connections[Spot(win.bidder)].at;
        Bid::new(at.output, at.at_output.priority_after(last[at.output].as_output), win.bidder)
    }))
}

/// One iteration of iSLIP.
#[inline(never)]
fn outputs_first<'a>(
    connections: &Records<Connection>,
    last: &Records<Pointers>,
    counts: &Records<Counts>,
    allocator: &'a mut Allocator,
    link_admits: impl Fn(&Connection) -> bool,
) -> Wins<'a> {
    let grants = allocator.first.decide(requests(connections, counts, link_admits, |spot, it| {
        let at = it.at;
        let last_winner = last[at.output].as_output.with_vc_of(last[at.input].as_input);
        Bid::new(at.output, at.at_output.priority_after(last_winner), spot)
    }));
    allocator
        .second
        .decide(grants.map(|win| input_bid(win.bidder, connections[Spot(win.bidder)].at, last)))
}

/// A bid from each connection, which stands if there is a flit to move and room for it.
#[inline(always)]
fn requests(
    connections: &Records<Connection>,
    counts: &Records<Counts>,
    link_admits: impl Fn(&Connection) -> bool,
    bid: impl Fn(u32, &Connection) -> Bid,
) -> impl ExactSizeIterator<Item = Bid> {
    connections.spotted().map(move |(Spot(spot), it)| {
        bid(spot, it)
            .only_if(it.has_flit(counts))
            .only_if(it.has_credit(counts))
            .only_if(link_admits(it))
    })
}

#[inline(always)]
fn input_bid(spot: u32, at: Crosspoint, last: &Records<Pointers>) -> Bid {
    Bid::new(at.input, at.at_input.priority_after(last[at.input].as_input), spot)
}
