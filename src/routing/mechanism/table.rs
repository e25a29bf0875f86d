//! Routing tables: each router looks up its own rows, by destination or by a rewritten index.

use std::sync::Arc;

use super::diagram::{Diagram, StepId};
use super::lists::{EMPTY, ListId, Lists};
use super::starts::{Starts, starts_from_field};
use super::{Lookup, check_rows, each_diagram};
use crate::routing::{Choice, Choices, Context, Head, Routing, Selector};
use crate::topology::Topology;
use crate::units::{NodeId, RouterId, VcMask};
use crate::{Error, Result};

/// One choice for the packets that carry one index. The choice's state is their next index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row {
    pub index: u32,
    pub choice: Choice,
}

/// Whether two of a cell's rows have the same index.
pub fn offers_choices(rows: &[Row]) -> bool {
    rows.windows(2).any(|pair| pair[0].index == pair[1].index)
}

/// For each router and destination, the rows in order of index. A packet for a router's own node
/// that matches no row leaves for that node on any VC.
pub struct Table {
    pub topology: Arc<Topology>,
    pub any_vc: VcMask,
    /// By destination and router.
    cells: Vec<ListId>,
    pub rows: Lists<Row>,
    pub starts: Starts,
    pub selector: Option<Selector>,
    pub defect: Option<Error>,
}

impl Table {
    /// A table with no rows.
    pub fn new(context: &Context) -> Self {
        let topology = Arc::clone(&context.topology);
        Self {
            any_vc: VcMask::all(context.vcs),
            cells: vec![EMPTY; topology.nodes() as usize * topology.routers() as usize],
            rows: Lists::new(),
            starts: Starts::new(topology.nodes()),
            selector: None,
            defect: None,
            topology,
        }
    }

    /// The table that does what `routing` does. For lookup by index, no two destinations share an
    /// index at a router.
    pub fn compile(routing: &dyn Routing, context: &Context, lookup: Lookup) -> Result<Self> {
        let mut table = None;
        let mut indexes_used = vec![0; context.topology.routers() as usize];
        each_diagram(routing, context, |destination, diagram| {
            if lookup == Lookup::Destination {
                indexes_used.fill(0);
            }
            // It is allocated only once the network is known to be within the limits.
            let table = table.get_or_insert_with(|| Self::new(context));
            table.add(destination, diagram, &mut indexes_used);
            check_rows(table.rows.items().len())
        })?;
        let mut table = table.expect("some node is alive");
        table.selector = routing.selector();
        table.starts.enter_as(routing);
        table.seal();
        Ok(table)
    }

    fn add(&mut self, destination: NodeId, diagram: &Diagram, indexes_used: &mut [u32]) {
        // Starts come first, so that most packets start with index 0.
        let mut indexes = vec![None; diagram.steps().end as usize];
        let first_steps = diagram.starts().flat_map(|(_, steps)| steps).copied();
        for step in first_steps.chain(diagram.steps()) {
            indexes[step as usize].get_or_insert_with(|| {
                let used = &mut indexes_used[diagram.router(step) as usize];
                std::mem::replace(used, *used + 1)
            });
        }
        let index_of = |step: StepId| indexes[step as usize].unwrap_or(0);

        let mut states = Vec::new();
        for (source, steps) in diagram.starts() {
            states.clear();
            states.extend(steps.iter().map(|&step| index_of(step)));
            self.starts.set(source, destination, &states);
        }

        let mut steps: Vec<_> =
            diagram.steps().map(|step| (diagram.router(step), index_of(step), step)).collect();
        steps.sort_unstable();
        let mut rows = Vec::new();
        for cell in steps.chunk_by(|one, other| one.0 == other.0) {
            rows.clear();
            for &(_, index, step) in cell {
                rows.extend(diagram.choices(step).map(|(choice, next)| Row {
                    index,
                    choice: Choice { state: index_of(next).into(), ..choice },
                }));
            }
            self.set(cell[0].0, destination, &rows);
        }
    }

    /// Gives a router its rows for a destination, in order of index.
    pub fn set(&mut self, router: RouterId, destination: NodeId, rows: &[Row]) {
        let cell = self.cell(router, destination);
        self.cells[cell] = self.rows.insert(rows);
    }

    pub fn seal(&mut self) {
        self.rows.seal();
        self.starts.seal();
    }

    #[inline]
    pub fn rows_at(&self, router: RouterId, destination: NodeId) -> &[Row] {
        self.rows.get(self.cells[self.cell(router, destination)])
    }

    /// What a router does for its own node without being told.
    #[inline]
    pub fn delivery(&self, router: RouterId, destination: NodeId) -> Option<Choice> {
        let exit = self.topology.exit(destination);
        (exit.router == router).then(|| Choice::new(exit.port, self.any_vc, 0))
    }

    #[inline]
    fn cell(&self, router: RouterId, destination: NodeId) -> usize {
        destination as usize * self.topology.routers() as usize + router as usize
    }
}

impl Routing for Table {
    #[inline]
    fn route(&self, head: Head, choices: &mut Choices) {
        let (rows, index) = (self.rows_at(head.router, head.destination), head.state as u32);
        let first = rows.partition_point(|row| row.index < index);
        let before = choices.len();
        for row in rows[first..].iter().take_while(|row| row.index == index) {
            choices.push(row.choice);
        }
        if choices.len() == before {
            choices.extend(self.delivery(head.router, head.destination));
        }
    }

    starts_from_field!();

    fn selector(&self) -> Option<Selector> {
        self.selector
    }

    fn defect(&self) -> Option<Error> {
        self.defect.clone()
    }
}

/// Tables that are read by index alone, as in ATM: no router sees the destination.
pub struct IndexTables {
    /// By router and index.
    tables: Vec<Vec<ListId>>,
    choices: Lists<Choice>,
    starts: Starts,
    selector: Option<Selector>,
}

impl IndexTables {
    pub fn compile(routing: &dyn Routing, context: &Context) -> Result<Self> {
        let table = Table::compile(routing, context, Lookup::Index)?;
        let (mut choices, mut tables) = (Lists::new(), Vec::new());
        for router in 0..context.topology.routers() {
            let mut own = Vec::new();
            for destination in context.topology.live_nodes() {
                let rows = table.rows_at(router, destination);
                for rows in rows.chunk_by(|one, other| one.index == other.index) {
                    let list: Choices = rows.iter().map(|row| row.choice).collect();
                    own.resize(rows[0].index as usize, EMPTY);
                    own.push(choices.insert(&list));
                }
            }
            tables.push(own);
        }
        choices.seal();
        Ok(Self { tables, choices, starts: table.starts, selector: table.selector })
    }
}

impl Routing for IndexTables {
    #[inline]
    fn route(&self, head: Head, choices: &mut Choices) {
        if let Some(&list) = self.tables[head.router as usize].get(head.state as usize) {
            choices.extend_from_slice(self.choices.get(list));
        }
    }

    starts_from_field!();

    fn selector(&self) -> Option<Selector> {
        self.selector
    }
}
