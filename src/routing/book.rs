//! All the routes of a small network, worked out beforehand. Routing is pure, so a packet need only
//! follow the steps: its state is the number of its next.

use rustc_hash::FxHashMap;

use super::{Choice, Choices, Head, RouteState, Routing};
use crate::random::Seed;
use crate::table::{Records, Table};
use crate::topology::{Target, Topology};
use crate::units::{LinkId, NodeId, PortId, RouterId, VcMask};

/// With more, looking a step up misses the cache, and is no quicker than working it out.
const MOST_NODES: u32 = 128;
const MOST_STARTS: u64 = 1 << 15;
const MOST_STEPS: usize = 1 << 15;

/// What a head does at one router.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub vcs: VcMask,
    pub link: LinkId,
    /// The step at the next router.
    pub next: u32,
}

impl Step {
    /// In place of a link: the head has a selector pick among its [choices](Book::choices).
    pub const CHOOSES: LinkId = LinkId::MAX;
}

#[derive(Debug)]
pub(crate) struct Book {
    nodes: u32,
    /// The steps of one physical network. Each has its own, in turn.
    network_steps: u32,
    /// By source and destination, where their starts begin, and one past the last. Empty if each
    /// pair has one.
    first_starts: Table<u32>,
    /// By start, its first step.
    starts: Table<u16>,
    pub steps: Table<Step>,
    /// By step, where its `choices` begin, and one past the last.
    first_choices: Table<u32>,
    /// Their states are steps.
    choices: Table<Choice>,
    /// Whether any of those is an escape, or atomic.
    pub has_special_choices: bool,
}

/// The part of a book that starts packets.
#[derive(Clone, Copy)]
pub(crate) struct FirstSteps<'a> {
    nodes: u32,
    network_steps: u32,
    first_starts: &'a Records<u32>,
    starts: &'a Records<u16>,
}

/// The heads that have been met, each of which is one step.
struct Heads {
    reads_arrival: bool,
    all: Vec<Head>,
    numbers: FxHashMap<Head, u16>,
}

impl Book {
    /// Absent if the network has too many routes, or its routing adds flits or breaks a rule.
    pub fn new(topology: &Topology, routing: &dyn Routing, networks: u32) -> Option<Self> {
        let nodes = topology.nodes();
        (nodes <= MOST_NODES && routing.most_header_flits() == 0).then_some(())?;
        let reads_arrival = routing.reads_arrival();
        let mut heads = Heads { reads_arrival, all: Vec::new(), numbers: FxHashMap::default() };
        let mut book = Self {
            nodes,
            network_steps: 0,
            first_starts: Table(vec![0]),
            starts: Table::default(),
            steps: Table::default(),
            first_choices: Table(vec![0]),
            choices: Table::default(),
            has_special_choices: false,
        };
        book.add_starts(topology, routing, &mut heads)?;
        while let Some(&head) = heads.all.get(book.steps.0.len()) {
            book.add_step(head, topology, routing, &mut heads)?;
        }
        book.network_steps = book.steps.0.len() as u32;
        (book.steps.0.len() * networks as usize <= MOST_STEPS).then_some(())?;
        (1..networks).for_each(|network| book.add_network(network, topology.injection_link(0)));
        Some(book)
    }

    /// Copies the first physical network's steps for another. The routers of each have so many `outputs`.
    fn add_network(&mut self, network: u32, outputs: LinkId) {
        let later = network * self.network_steps;
        for index in 0..self.network_steps {
            let Step { vcs, link, next } = self.steps[index];
            let link = if link == Step::CHOOSES { link } else { link + network * outputs };
            self.steps.0.push(Step { vcs, link, next: next + later });
            for own in self.first_choices[index]..self.first_choices[index + 1] {
                let choice = self.choices[own];
                self.choices.0.push(Choice { state: choice.state + u64::from(later), ..choice });
            }
            self.first_choices.0.push(self.choices.0.len() as u32);
        }
    }

    fn add_starts(
        &mut self,
        topology: &Topology,
        routing: &dyn Routing,
        heads: &mut Heads,
    ) -> Option<()> {
        let entries: Vec<_> = (0..self.nodes)
            .map(|node| topology.entry(node).filter(|_| topology.is_alive(node)))
            .collect();
        let pairs = || (0..self.nodes).flat_map(|from| (0..self.nodes).map(move |to| (from, to)));
        let entry = |from, to| entries[to as usize].and(entries[from as usize]);
        let mut count = 0_u64;
        for (from, to) in pairs() {
            let starts = entry(from, to).map_or(1, |_| routing.starts(from, to).max(1));
            count = count.checked_add(starts).filter(|&count| count <= MOST_STARTS)?;
            self.first_starts.0.push(count as u32);
        }
        for ((from, to), own) in pairs().zip(self.first_starts.0.windows(2)) {
            for index in 0..own[1] - own[0] {
                self.starts.0.push(entry(from, to).map_or(Some(0), |at| {
                    heads.number((at.router, at.port), to, routing.start(from, to, index.into()))
                })?);
            }
        }
        if count == u64::from(self.nodes * self.nodes) {
            self.first_starts = Table::default();
        }
        Some(())
    }

    fn add_step(
        &mut self,
        head: Head,
        topology: &Topology,
        routing: &dyn Routing,
        heads: &mut Heads,
    ) -> Option<()> {
        let (mut choices, outputs) = (Choices::new(), topology.outputs(head.router));
        routing.route(head, &mut choices);
        if choices.is_empty() {
            choices.push(Choice::STUCK);
        }
        for choice in &mut choices {
            choice.state = match topology.target(outputs.clone().nth(choice.port.into())?) {
                Target::Router { router, port } if !choice.vcs.is_empty() => {
                    heads.number((router, port), head.destination, choice.state)?.into()
                }
                _ => 0,
            };
        }
        self.steps.0.push(match choices[..] {
            [Choice { port, vcs, state, atomic: false, .. }] => {
                Step { vcs, link: outputs.start + LinkId::from(port), next: state as u32 }
            }
            _ => {
                routing.selector()?;
                self.has_special_choices |= choices.iter().any(|it| it.escape || it.atomic);
                self.choices.0.extend(choices);
                Step { vcs: VcMask::EMPTY, link: Step::CHOOSES, next: self.steps.0.len() as u32 }
            }
        });
        self.first_choices.0.push(self.choices.0.len() as u32);
        Some(())
    }

    #[inline(always)]
    pub fn starts(&self) -> FirstSteps<'_> {
        let Self { nodes, network_steps, ref first_starts, ref starts, .. } = *self;
        FirstSteps { nodes, network_steps, first_starts, starts }
    }

    /// Those of a step that chooses.
    #[inline(always)]
    pub fn choices(&self, state: RouteState) -> &[Choice] {
        let [start, end] = *self.first_choices.array(state as u32);
        self.choices.run(start, end - start)
    }
}

impl FirstSteps<'_> {
    /// Whether each pair of nodes has one.
    #[inline(always)]
    pub fn are_certain(self) -> bool {
        self.first_starts.0.is_empty()
    }

    /// The state that [`Routing::draw_start`] stands for. `chance` is asked only if it matters.
    #[inline(always)]
    pub fn draw(
        self,
        network: u32,
        (source, destination): (NodeId, NodeId),
        chance: impl FnOnce() -> (Seed, u64),
    ) -> RouteState {
        let mut start = source * self.nodes + destination;
        if !self.are_certain() {
            let ([first, end], (family, index)) = (*self.first_starts.array(start), chance());
            start = first + family.child(index).below((end - first).into()) as u32;
        }
        (u32::from(self.starts[start]) + network * self.network_steps).into()
    }
}

impl Heads {
    /// Absent if there are too many.
    fn number(
        &mut self,
        (router, arrival): (RouterId, PortId),
        destination: NodeId,
        state: RouteState,
    ) -> Option<u16> {
        let head = Head { router, arrival, destination, state };
        let key = if self.reads_arrival { head } else { Head { arrival: 0, ..head } };
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.all.push(head);
            (self.all.len() - 1) as u16
        });
        (self.all.len() <= MOST_STEPS).then_some(number)
    }
}
