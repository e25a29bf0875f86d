//! Layered BFS: the root adds m layers to the tree in each phase, and waits for a convergecast before
//! the next. With m = 1 no estimate is ever corrected; with m past the diameter it is AsynchBFS.

use std::sync::Arc;

use super::relaxation::{Metric, Reach, Relaxation, Step};
use super::{Answer, Bounds, OnGraph, processes_and_edges, read_root};
use crate::Result;
use crate::settings::Settings;
use crate::workloads::processes::{
    Graph, Io, MOST_PROCESSES, Message, Neighbours, Process, ProcessId,
};
use crate::workloads::{Context, Kind, Workload};

crate::keys! {
    /// The layers that each phase adds to the tree: 1 in `layered-bfs` and 4 in `hybrid-bfs` unless
    /// given.
    LAYERS: u32 = "workload.layers", range 1..=MOST_PROCESSES;
}

pub const LAYERED: Kind = Kind {
    names: &["layered-bfs"],
    summary: "A breadth-first tree grown one layer in each phase.",
    keys: KEYS,
    build: |settings, context| build(settings, context, 1),
};

pub const HYBRID: Kind = Kind {
    names: &["hybrid-bfs"],
    summary: "A breadth-first tree grown several layers in each phase, asynchronously within it.",
    keys: &[],
    build: |settings, context| build(settings, context, 4),
};

fn build(settings: &mut Settings, context: Context<'_>, layers: u32) -> Result<Arc<dyn Workload>> {
    let graph = Graph::from_settings(settings, context)?;
    let root = read_root(settings, &graph)?;
    let layers = settings.get_or(&LAYERS, layers)?;
    let (n, edges) = processes_and_edges(&graph);
    let phases = u64::from(graph.eccentricity(root).div_ceil(layers));
    let bounds = Bounds {
        messages: "4·m·|E| + (2·⌈h/m⌉ + 1)·(n − 1)",
        most_messages: Some(4 * u64::from(layers) * edges + (2 * phases + 1) * (n - 1)),
        time: "O(diam²·d/m)",
    };
    let spawn = move |id, neighbours| LayeredBfs {
        neighbours,
        layers: layers.into(),
        tree: Relaxation::new(id == root),
        has_searched: false,
        unreported: 0,
        has_grown: false,
    };
    let judge = move |graph: &Graph, processes: &[LayeredBfs]| {
        Answer::shortest_paths(graph, root, Metric::Hops, processes.iter().map(|it| &it.tree))
    };
    OnGraph { graph, bounds, spawn, judge }.build(settings, context)
}

#[derive(Clone)]
enum Note {
    NewPhase,
    Step(Step),
    Report { has_grown: bool },
    Done,
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        match self {
            Self::NewPhase => "newphase",
            Self::Step(Step::Ack { is_child: false }) => "nack",
            Self::Step(step) => step.kind(),
            Self::Report { .. } => "report",
            Self::Done => "done",
        }
    }
}

struct LayeredBfs {
    neighbours: Neighbours,
    layers: f64,
    tree: Relaxation,
    /// Whether it has been on the frontier of a phase.
    has_searched: bool,
    /// The children that have yet to report on this phase.
    unreported: u32,
    /// Whether this phase has found new processes below it.
    has_grown: bool,
}

impl LayeredBfs {
    fn on_new_phase(&mut self, io: &mut Io<'_, Self>) {
        let is_frontier = self.tree.distance % self.layers == 0.0 && !self.has_searched;
        self.has_grown = false;
        let is_over = if is_frontier {
            self.has_searched = true;
            let reach = hops(&self.neighbours, f64::INFINITY);
            self.tree.search(reach, |to, step| io.send(to, Note::Step(step)))
        } else {
            self.unreported = io.send_all(self.tree.children(), Note::NewPhase);
            self.unreported == 0
        };
        if is_over {
            self.report(io);
        }
    }

    fn on_step(&mut self, from: ProcessId, step: Step, io: &mut Io<'_, Self>) {
        // A search stops at its phase's last layer, the next multiple of m.
        let limit = match step {
            Step::Search(offer) => (offer / self.layers).ceil() * self.layers,
            Step::Ack { .. } => 0.0,
        };
        let reach = hops(&self.neighbours, limit);
        if self.tree.receive(from, step, reach, |to, step| io.send(to, Note::Step(step))) {
            self.has_grown = self.tree.children().next().is_some();
            self.report(io);
        }
    }

    fn on_report(&mut self, has_grown: bool, io: &mut Io<'_, Self>) {
        self.has_grown |= has_grown;
        self.unreported -= 1;
        if self.unreported == 0 {
            self.report(io);
        }
    }

    fn on_done(&self, io: &mut Io<'_, Self>) {
        io.send_all(self.tree.children(), Note::Done);
        io.finish();
    }

    fn report(&mut self, io: &mut Io<'_, Self>) {
        match self.tree.parent {
            Some(parent) => io.send(parent, Note::Report { has_grown: self.has_grown }),
            None if self.has_grown => self.on_new_phase(io),
            None => self.on_done(io),
        }
    }
}

fn hops(neighbours: &Neighbours, limit: f64) -> Reach<'_> {
    Reach { neighbours, metric: Metric::Hops, limit }
}

impl Process for LayeredBfs {
    type Message = Note;
    type Timer = ();

    fn start(&mut self, io: &mut Io<'_, Self>) {
        if self.tree.distance == 0.0 {
            self.on_new_phase(io);
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, io: &mut Io<'_, Self>) {
        match note {
            Note::NewPhase => self.on_new_phase(io),
            Note::Step(step) => self.on_step(from, step, io),
            Note::Report { has_grown } => self.on_report(has_grown, io),
            Note::Done => self.on_done(io),
        }
    }
}
