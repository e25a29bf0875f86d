//! Switch allocation: each connection moves at most one flit a cycle.

use super::allocator::Allocator;
use super::banks::{Banks, Gauge};
use super::buffers::Buffers;
use super::clock::Tick;
use super::contest::Step;
use super::crosspoint::Crosspoint;
use super::hops::{Hop, HopId};
use super::places::Places;
use super::pointers::Pointers;
use super::switch_options::SwitchOptions;
use super::trains::{Foresight, Trains};
use super::traversal::Traversal;
use crate::calendar::Calendar;
use crate::link::wires::Wires;
use crate::table::{Records, Table, partition, prefetch, retain};
use crate::units::Cycle;

/// A group of about this many connections stays in the cache from one loop to the next.
const GROUP_CONNECTIONS: usize = 128;

/// Up to so many, a look at each is the quickest way to find those that have finished.
const FEW_CONNECTIONS: usize = 24;

/// The switches of all routers.
#[derive(Debug)]
pub(crate) struct Switch {
    /// Connections that are still in the VC allocation stage, or have just left a train.
    pub forming: Calendar<HopId>,
    /// The connections, in groups of neighbouring routers. The grouping changes no result.
    pub groups: Table<Vec<HopId>>,
    /// A router's group is its id, shifted right by this much.
    group_shift: u32,
    /// Single flits that have asked in a tick in which none could move.
    pub(super) stuck: Vec<HopId>,
    pub(super) pointers: Table<Pointers>,
    links_can_refuse: bool,
    options: Option<SwitchOptions>,
    pub trains: Option<Trains>,
    /// Absent where there can be no banks.
    pub gauge: Option<Gauge>,
    /// While there are banks, the one group has only the connections that lack a credit.
    pub banks: Option<Box<Banks>>,
    /// Connections on their way to their groups.
    sorting: Vec<HopId>,
    ready: Vec<HopId>,
    places: Places,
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
            forming: Calendar::new(buffers.settings.vc_alloc_cycles.max(1).into()),
            groups: Table(vec![Vec::new()]),
            group_shift: u32::BITS - 1,
            stuck: Vec::new(),
            pointers: Pointers::all(buffers),
            links_can_refuse: wires.can_refuse(),
            options,
            trains: foresight.map(Trains::new),
            sorting: Vec::new(),
            ready: Vec::new(),
            places: Places::default(),
            traversal: Traversal::default(),
        }
    }

    /// Takes in VC allocation's grants, and activates those whose stage is over. A speculating head
    /// has its try first.
    #[inline(always)]
    pub fn admit(&mut self, tick: Tick, granted: &mut Vec<HopId>, buffers: &mut Buffers) {
        if !buffers.settings.speculative && !granted.is_empty() {
            self.forming.append(tick + Tick::from(buffers.settings.vc_alloc_cycles), granted);
        }
        let Self { forming, groups, trains, banks, sorting, .. } = self;
        if let Some(banks) = banks {
            let (formed, starved) = (forming.due(tick), &mut groups[0]);
            if !starved.is_empty() {
                partition(starved, formed, |&id| buffers.hops[id].has_credit(&buffers.counts));
            }
            banks.admit(formed, starved, &mut buffers.hops.records, &mut buffers.counts);
            return formed.clear();
        }
        if let Some(trains) = trains.as_mut().filter(|it| it.calls_again(tick)) {
            for group in &mut groups.0 {
                trains.select(tick, group, sorting, buffers);
                std::mem::swap(group, sorting);
                sorting.clear();
            }
        }
        let formed = forming.due(tick);
        if formed.is_empty() {
            return;
        }
        let (is_one_group, active) = match &mut groups.0[..] {
            [only] if only.len() <= 2 * GROUP_CONNECTIONS => (true, only),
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
        formed.extend(self.groups.0.drain(..).flatten());
        (self.groups, self.group_shift) = (Table(vec![Vec::new()]), u32::BITS - 1);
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
        let connections: usize = self.groups.0.iter().map(Vec::len).sum();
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
        let Buffers { hops, ports, .. } = &*buffers;
        if let Some(options) = options.as_mut().filter(|it| it.diagonals.are_used()) {
            let (connections, ticks) = trains.boarding();
            for &id in connections {
                options.diagonals[ports.links[hops[id].from.link].target].turn(tick, ticks);
            }
        }
        trains.board(tick, buffers, pointers, traversal);
        trains.ride(tick, &buffers.hops.records, traversal, &mut self.forming);
    }

    #[cold]
    fn regroup(&mut self, connections: usize, buffers: &Buffers) {
        let routers = buffers.ports.routers() as usize;
        let shift =
            (routers * GROUP_CONNECTIONS / connections.max(1)).clamp(1, 2 * routers).ilog2();
        let groups = vec![Vec::new(); ((routers - 1) >> shift) + 1];
        if groups.len() != self.groups.0.len() {
            let old = std::mem::replace(&mut self.groups, Table(groups));
            self.group_shift = shift;
            old.0.iter().for_each(|group| distribute(group, &mut self.groups, shift, buffers));
        }
    }

    /// Matches input ports to output ports in one group, and moves a flit for each match. With
    /// speculation, this tick's `hopefuls` then have a try, and those that are `granted` go on.
    #[inline(always)]
    pub fn step(
        &mut self,
        ((now, tick), group): ((Cycle, Tick), u32),
        [hopefuls, granted]: [&mut Vec<HopId>; 2],
        buffers: &mut Buffers,
        wires: &Wires,
        allocator: &mut Allocator,
    ) {
        let Self { groups, pointers, options, forming, traversal, ready, .. } = self;
        let (connections, pointers) = (&mut groups[group], &mut **pointers);
        if let Some(options) = options.as_mut().filter(|options| options.matter(buffers)) {
            let mut round = options.round((now, tick), pointers, buffers, wires);
            if !buffers.settings.speculative {
                round.allocate(connections, allocator);
            } else {
                round.speculate([hopefuls, granted], connections, allocator);
                forming.append(tick + Tick::from(buffers.settings.vc_alloc_cycles), granted);
            }
            let winners = options.winners(buffers).iter().copied();
            return traversal.fill(
                winners,
                &mut buffers.hops.records,
                &mut buffers.counts,
                |_, _| {},
            );
        }
        let Buffers { hops, counts, speedup, settings, longest_packet_flits, .. } = buffers;
        let step = Step {
            connections,
            hops: &mut hops.records,
            counts,
            pointers,
            traversal,
            kind: settings.allocator,
            // A packet that is longer than a buffer often waits for a flit or a credit.
            sieve: (*longest_packet_flits > settings.buffer_flits).then_some(ready),
        };
        let (placed, admits) = (speedup.placed(), |hop: &Hop| wires.admits(now, hop.to));
        // Each arm is compiled by itself, so what is off costs nothing.
        match (speedup.is_none(), self.links_can_refuse) {
            (true, false) => step.take(allocator, Crosspoint::without_speedup, |_| true),
            (true, true) => step.take(allocator, Crosspoint::without_speedup, admits),
            (false, false) => step.take(allocator, placed, |_| true),
            (false, true) => step.take(allocator, placed, admits),
        }
    }

    /// Takes the connections that have finished, from the `first` of this tick on, out of their group.
    #[inline(always)]
    pub fn drop_finished(&mut self, group: u32, first: usize, hops: &Records<Hop>) {
        let (group, finished) = (&mut self.groups[group], &self.traversal.finished[first..]);
        match group.len() > FEW_CONNECTIONS {
            true => self.places.remove(finished, group, hops.0.len()),
            false => retain(group, |id| !hops[id].is_finished()),
        }
    }

    pub fn prefetch(&self) {
        self.forming.prefetch();
        prefetch(&self.pointers.0);
        self.banks.iter().for_each(|banks| banks.prefetch());
        self.groups.0.iter().for_each(|group| prefetch(group));
    }

    /// The connections whose credits are up to date. Those of a train or a bank are sure of their next,
    /// and may have spent it ahead.
    pub fn contenders(&self) -> impl Iterator<Item = HopId> {
        self.groups.0.iter().flatten().chain(&self.stuck).chain(self.forming.iter()).copied()
    }

    /// Every connection.
    pub fn connections(&self) -> impl Iterator<Item = HopId> {
        let banked = self.banks.iter().flat_map(|banks| banks.connections());
        self.contenders().chain(self.trains.iter().flat_map(Trains::connections)).chain(banked)
    }
}

#[inline]
fn distribute(new: &[HopId], groups: &mut Records<Vec<HopId>>, shift: u32, buffers: &Buffers) {
    let (links, hops) = (&*buffers.ports.links, &*buffers.hops.records);
    for &id in new {
        groups[links[hops[id].from.link].target >> shift].push(id);
    }
}
