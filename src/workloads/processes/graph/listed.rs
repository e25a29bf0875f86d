//! Graphs given edge by edge, in a CSV file or a setting.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Graph, MOST_EDGES};
use crate::csv_file::{Columns, CsvFile};
use crate::workloads::processes::MOST_PROCESSES;
use crate::workloads::processes::ProcessId;
use crate::workloads::processes::shared_keys::MAPPING;
use crate::{Error, Result};

/// With the ignored columns, a network's own links file can be the graph.
const COLUMNS: Columns = Columns {
    required: &["from|source|src", "to|target|destination|dest|dst"],
    optional: &["weight"],
    ignored: &["cycles", "flit_cycles"],
};
const WEIGHT: usize = 2;
const MOST_WEIGHT: f64 = 1e15;

/// Whether a file is a list of edges with a column of weights.
pub(super) fn has_weights(path: &Path) -> bool {
    CsvFile::open(path, COLUMNS)
        .is_ok_and(|mut file| file.next_row() == Ok(true) && file.optional_text(WEIGHT).is_some())
}

/// Reads a file whose processes must be numbered below `room`.
pub(super) fn from_file(path: &Path, room: u32) -> Result<Graph> {
    let mut file = CsvFile::open(path, COLUMNS)?;
    let mut list = EdgeList { room, weights: FxHashMap::default() };
    let last = u64::from(MOST_PROCESSES) - 1;
    while file.next_row()? {
        let ends = [file.whole(0, last)?, file.whole(1, last)?];
        let weight = file.optional_text(WEIGHT).map(|_| file.number(WEIGHT)).transpose()?;
        list.add(ends, weight).map_err(|error| error.at_line(path, file.line()))?;
    }
    list.into_graph().map_err(|error| error.at(path.display()))
}

/// Reads rows of two processes and perhaps a weight.
pub(super) fn from_rows(rows: &[Vec<f64>], room: u32) -> Result<Graph> {
    let mut list = EdgeList { room, weights: FxHashMap::default() };
    let is_id = |number: f64| number >= 0.0 && number.fract() == 0.0;
    for row in rows {
        match row[..] {
            [from, to] | [from, to, _] if is_id(from) && is_id(to) => {
                list.add([from as u64, to as u64], row.get(WEIGHT).copied())?;
            }
            _ => {
                let remedy = "write it as [from, to] or [from, to, weight], with processes from 0";
                return Err(Error::new(format!("{row:?} is not an edge"), remedy));
            }
        }
    }
    list.into_graph()
}

struct EdgeList {
    room: u32,
    weights: FxHashMap<(ProcessId, ProcessId), Option<f64>>,
}

impl EdgeList {
    fn add(&mut self, [from, to]: [u64; 2], weight: Option<f64>) -> Result<()> {
        let (low, high) = (from.min(to), from.max(to));
        let refuse = |fault: &str, remedy: &str| {
            Err(Error::new(format!("the edge from {from} to {to} {fault}"), remedy))
        };
        if high >= self.room.into() {
            let mut remedy = format!("number the processes from 0 to {}", self.room.max(1) - 1);
            if self.room < MOST_PROCESSES {
                remedy += &format!(", use a larger network, or share nodes with {MAPPING}=block");
            }
            return refuse(&format!("names an unknown node: there is no node {high}"), &remedy);
        }
        if low == high {
            return refuse("joins a process to itself", "remove it");
        }
        if let Some(weight) = weight.filter(|weight| !(0.0..=MOST_WEIGHT).contains(weight)) {
            let fault = if weight < 0.0 { "negative" } else { "out-of-range" };
            let remedy = format!("give a weight from 0 to {MOST_WEIGHT:e}");
            return refuse(&format!("has the {fault} weight {weight}"), &remedy);
        }
        if self.weights.values().next().is_some_and(|other| other.is_some() != weight.is_some()) {
            let fault = if weight.is_some() { "has a weight" } else { "has no weight" };
            let remedy = "give every edge a weight, or none";
            return refuse(&format!("{fault}, unlike the edges before it"), remedy);
        }
        let earlier = self.weights.insert((low as ProcessId, high as ProcessId), weight);
        if earlier.is_some_and(|earlier| earlier != weight) {
            let remedy = "list it once: an edge has one weight, the same in both directions";
            return refuse("was given before with another weight", remedy);
        }
        if self.weights.len() as u64 > MOST_EDGES {
            return refuse(&format!("is past the limit of {MOST_EDGES}"), "use a smaller graph");
        }
        Ok(())
    }

    fn into_graph(self) -> Result<Graph> {
        let processes = self.weights.keys().map(|(_, high)| high + 1).max().unwrap_or(0);
        // `abs` turns −0 into 0, which would otherwise sort before it.
        let pair =
            |((low, high), weight): (_, Option<f64>)| (low, high, weight.map_or(1.0, f64::abs));
        Graph::new(processes, &self.weights.into_iter().map(pair).collect::<Vec<_>>())
    }
}
