//! Reads the rows of a CSV trace, and checks each against the network.

use std::path::PathBuf;

use super::{LAST_CYCLE, Row, Rows};
use crate::Result;
use crate::csv_file::{Columns, CsvFile};
use crate::network::{NetworkSpec, Offer, Role};
use crate::router::MOST_FLITS;
use crate::router::settings::CLASSES;
use crate::units::NodeId;
use crate::workloads::check_node;

const COLUMNS: Columns = Columns {
    required: &["cycle|created", "source|src", "destination|dest|dst", "flits"],
    optional: &["id", "after", "class"],
    ignored: &["delivered", "hops"],
};
const CYCLE: usize = 0;
const SOURCE: usize = 1;
const DESTINATION: usize = 2;
const FLITS: usize = 3;
const ID: usize = 4;
const AFTER: usize = 5;
const CLASS: usize = 6;

/// A trace file, and the network that it is for.
#[derive(Clone)]
pub struct CsvTrace {
    pub path: PathBuf,
    pub network: NetworkSpec,
}

impl CsvTrace {
    /// Starts reading from the top.
    pub fn rows(&self) -> Result<CsvRows> {
        let file = CsvFile::open(&self.path, COLUMNS)?;
        Ok(CsvRows {
            is_packet_log: file.name(CYCLE) == "created" && !file.has(AFTER),
            most_flits: self.network.most_packet_flits(),
            count: 0,
            trace: self.clone(),
            file,
        })
    }
}

/// One pass through a trace.
pub struct CsvRows {
    /// Whether a run wrote the file. Its rows are then in order of delivery, and nothing names
    /// their ids, so the check need not remember them.
    pub is_packet_log: bool,
    /// Rows read so far.
    count: u64,
    pub trace: CsvTrace,
    file: CsvFile,
    most_flits: u32,
}

impl Rows for CsvRows {
    #[inline(always)]
    fn next_row(&mut self) -> Result<Option<Row>> {
        if !self.file.next_row()? {
            return Ok(None);
        }
        let offer = Offer {
            created: self.file.whole(CYCLE, LAST_CYCLE)?,
            source: self.node(SOURCE)?,
            destination: self.node(DESTINATION)?,
            flits: self.flits()?,
            id: self.file.optional_whole(ID, u64::MAX)?.unwrap_or(self.count),
            class: self.class()?,
            sender: 0,
            role: Role::OneWay,
        };
        let rank = if self.is_packet_log { offer.id } else { self.count };
        let mut row = Row { offer, after: Default::default(), rank, line: self.file.line() };
        if self.file.optional_text(AFTER).is_some() {
            row.after = self.file.wholes(AFTER, u64::MAX).collect::<Result<_>>()?;
        }
        self.count += 1;
        Ok(Some(row))
    }
}

impl CsvRows {
    #[inline(always)]
    fn node(&self, column: usize) -> Result<NodeId> {
        let node = self.file.whole(column, NodeId::MAX.into())? as NodeId;
        check_node(
            &self.trace.network.topology,
            if column == SOURCE { "source" } else { "destination" },
            node,
        )
        .map_err(|error| error.at_line(&self.trace.path, self.file.line()))?;
        Ok(node)
    }

    #[inline(always)]
    fn flits(&self) -> Result<u32> {
        let flits = self.file.whole(FLITS, MOST_FLITS.into())? as u32;
        if flits == 0 {
            return Err(self.file.error("`flits` is 0", "give a packet at least 1 flit"));
        }
        if flits > self.most_flits {
            let checked = self.trace.network.check_packet(flits);
            checked.map_err(|error| error.at_line(&self.trace.path, self.file.line()))?;
        }
        Ok(flits)
    }

    #[inline(always)]
    fn class(&self) -> Result<u8> {
        let class = self.file.optional_whole(CLASS, u8::MAX.into())?.unwrap_or(0);
        let classes = self.trace.network.router.classes.count;
        if class >= classes.into() {
            let cause = format!("`class` is {class}, and the last class is {}", classes - 1);
            return Err(self.file.error(cause, format!("set {CLASSES}={}", class + 1)));
        }
        Ok(class as u8)
    }
}
