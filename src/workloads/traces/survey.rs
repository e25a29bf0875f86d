//! Checks a whole trace before the run, and learns what its replay needs to know.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::csv_rows::{CsvRows, CsvTrace};
use super::dependences::Dependences;
use super::{Row, Rows};
use crate::units::Cycle;
use crate::{Error, Result};

/// The most ids that an error lists.
const MOST_LISTED_IDS: usize = 8;

#[derive(Default)]
pub struct Survey {
    pub packets: u64,
    /// Their flits, and roughly the cycles in which any is created. Both are 0 if that is not known.
    pub flits: u64,
    pub busy_cycles: u64,
    /// Whether any row may wait for another.
    pub has_dependences: bool,
    /// The most by which a row's cycle is below that of a row above it: 0 in a sorted trace.
    pub disorder_cycles: Cycle,
    /// The ids that some `after` names above their own rows, or in them.
    pub named_early: Vec<u64>,
}

impl Survey {
    pub fn of(trace: &CsvTrace) -> Result<Self> {
        let survey = match Self::without_dependences(trace.rows()?)? {
            Some(survey) => survey,
            None => Self::remembering_ids(trace.rows()?)?,
        };
        if survey.packets == 0 {
            let remedy = "add rows of `cycle,source,destination,flits`";
            return Err(Error::new("the trace has no packets", remedy).at(trace.path.display()));
        }
        // A circle must point down the file somewhere.
        if !survey.named_early.is_empty() {
            refuse_circle(trace.rows()?, &survey.named_early)?;
        }
        Ok(survey)
    }

    pub fn has_single_flits(&self) -> bool {
        self.flits == self.packets
    }

    /// Rising ids that nothing names need no memory. Gives up on any other trace.
    fn without_dependences(mut rows: CsvRows) -> Result<Option<Self>> {
        let (mut survey, mut latest, mut last_id) = (Self::default(), 0, None);
        while let Some(row) = rows.next_row()? {
            let id = Some(row.offer.id);
            if !row.after.is_empty() || (id <= last_id && !rows.is_packet_log) {
                return Ok(None);
            }
            last_id = id;
            survey.count(&row, &mut latest);
        }
        Ok(Some(survey))
    }

    fn remembering_ids(mut rows: CsvRows) -> Result<Self> {
        let (mut survey, mut latest, mut seen) = (Self::default(), 0, IdRuns::default());
        // Ids that have been named and not yet seen, with the line that first named each.
        let mut awaited = FxHashMap::default();
        while let Some(row) = rows.next_row()? {
            for &earlier in row.after.iter().filter(|&&earlier| !seen.contains(earlier)) {
                awaited.entry(earlier).or_insert(row.line);
            }
            let id = row.offer.id;
            if !seen.insert(id) {
                let remedy =
                    "give each packet its own id; a row without one takes its number, from 0";
                let error = Error::new(format!("an earlier row has the id {id} too"), remedy);
                return Err(error.at_line(&rows.trace.path, row.line));
            }
            survey.named_early.extend(awaited.remove(&id).map(|_| id));
            survey.count(&row, &mut latest);
        }
        let Some((line, id)) = awaited.into_iter().map(|(id, line)| (line, id)).min() else {
            return Ok(survey);
        };
        let cause = format!("`after` names the id {id}, which no row has");
        let remedy = "name a packet's `id`, or without that column its row's number, from 0";
        Err(Error::new(cause, remedy).at_line(&rows.trace.path, line))
    }

    fn count(&mut self, row: &Row, latest: &mut Cycle) {
        self.busy_cycles += u64::from(row.offer.created > *latest || self.packets == 0);
        self.flits += u64::from(row.offer.flits);
        *latest = row.offer.created.max(*latest);
        self.disorder_cycles = self.disorder_cycles.max(*latest - row.offer.created);
        self.has_dependences |= !row.after.is_empty();
        self.packets += 1;
    }
}

/// Replays the trace on a network that takes no time. Rows that still wait then wait for ever.
fn refuse_circle(mut rows: CsvRows, named_early: &[u64]) -> Result<()> {
    let mut dependences = Dependences::new(named_early);
    let mut ready = Vec::new();
    while let Some(row) = rows.next_row()? {
        ready.extend(dependences.admit(row));
        while let Some(row) = ready.pop() {
            dependences.deliver(row.offer.id, |released| ready.push(released));
        }
    }
    let circle = dependences.circle();
    let Some(first) = circle.first() else { return Ok(()) };
    let mut ids: Vec<_> =
        circle.iter().take(MOST_LISTED_IDS).map(|row| row.offer.id.to_string()).collect();
    ids.extend((circle.len() > MOST_LISTED_IDS).then(|| "…".to_owned()));
    let cause = format!("`after` is circular: {} after {}", ids.join(" after "), first.offer.id);
    Err(Error::new(cause, "remove one of these dependences").at_line(&rows.trace.path, first.line))
}

/// A set of ids, kept as the first and last of each run of consecutive ones.
#[derive(Default)]
struct IdRuns(BTreeMap<u64, u64>);

impl IdRuns {
    fn contains(&self, id: u64) -> bool {
        self.0.range(..=id).next_back().is_some_and(|(_, &last)| id <= last)
    }

    /// Returns whether the id is new.
    fn insert(&mut self, id: u64) -> bool {
        if self.contains(id) {
            return false;
        }
        let end = id.checked_add(1).and_then(|next| self.0.remove(&next)).unwrap_or(id);
        match self.0.range_mut(..id).next_back() {
            Some((_, last)) if *last + 1 == id => *last = end,
            _ => drop(self.0.insert(id, end)),
        }
        true
    }
}
