//! Finds a CSV file's separator, header and columns.

use std::path::Path;

use csv::ByteRecord;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Columns, first_name, is_comment, parse_number, reader_of};
use crate::settings::{nearest, plain_name};
use crate::{Error, Result};

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// The most lines of titles above a table, not counting comments and empty lines.
const MOST_TITLE_LINES: usize = 100;

/// Columns that are for people, in any kind of file. So is one whose name starts with `#`.
const REMARKS: &str = "comment|comments|note|notes|remark|remarks|description|label|name";

/// How one file is laid out.
pub struct Layout {
    pub separator: u8,
    /// Lines above the first row of data.
    pub skipped_lines: u64,
    /// For each of the reader's columns, its position in the file.
    pub positions: Vec<Option<usize>>,
    /// The plain names of the file's columns.
    pub header: Vec<String>,
}

impl Layout {
    /// Finds the first line that is a header or a row of numbers. A header in a comment counts if
    /// no other follows.
    pub fn find(path: &Path, start: &[u8], columns: Columns) -> Result<Self> {
        let remedy = format!("start the table with the header {}", columns.describe());
        let refuse = |(line, cause): (u64, String)| Error::new(cause, &remedy).at_line(path, line);
        let names = Names::of(columns);
        let mut commented = None;
        // The line above that is most like a header or a row, and so must not be lost as a title.
        let mut fault = None;
        let mut titles = 0;
        let lines = start.split(|&byte| byte == b'\n').map(String::from_utf8_lossy);
        for (line, text) in (1..).zip(lines).filter(|(_, text)| !text.trim().is_empty()) {
            let text = text.strip_suffix('\r').unwrap_or(&text);
            let is_comment = is_comment(text.as_bytes());
            let text = if is_comment { text.trim_start_matches(['#', ' ']) } else { text };
            let splits = SEPARATORS.map(|separator| (separator, fields_of(text, separator)));
            let known = |fields: &[String]| {
                fields.iter().filter_map(|name| names.column(name)).collect::<FxHashSet<_>>().len()
            };
            // The last of equals wins, and the usual separators come first.
            let best = splits.iter().rev().max_by_key(|(_, fields)| known(fields));
            let (separator, header) = best.expect("there are separators");
            let layout = Self::with_header(header, *separator, line, &names);
            match layout {
                Ok(layout) if is_comment => commented = Some(layout),
                Ok(layout) => return Ok(layout),
                Err(_) if is_comment => {}
                Err(cause) => {
                    if let Some(layout) = commented {
                        return Ok(layout);
                    }
                    let needed = columns.required.len();
                    let numeric = splits.iter().find(|(_, row)| numbers_leading(row) >= needed);
                    if let Some((separator, _)) = numeric {
                        let layout = Self::without_header(*separator, line - 1, columns);
                        return fault.map_or(Ok(layout), |fault| Err(refuse(fault)));
                    }
                    let is_table = |(separator, fields): &(u8, Vec<String>)| {
                        numbers_leading(fields) > 0
                            || (fields.len() > 1 && *separator != b' ')
                            || fields.len() >= needed
                    };
                    if known(header) > 0 && (*separator != b' ' || fault.is_none()) {
                        fault = Some((line, cause));
                    } else if fault.is_none() && splits.iter().any(is_table) {
                        let cause = "this line is neither the header nor a full row of numbers";
                        fault = Some((line, cause.to_owned()));
                    }
                    titles += 1;
                }
            }
            if titles > MOST_TITLE_LINES {
                break;
            }
        }
        let headless = || (1, "the file has no header with the needed columns".to_owned());
        commented.ok_or_else(|| refuse(fault.unwrap_or_else(headless)))
    }

    /// An unknown column is skipped only if it cannot have been meant as one that the file lacks.
    fn with_header(
        header: &[String],
        separator: u8,
        line: u64,
        names: &Names,
    ) -> Result<Self, String> {
        let columns = names.columns;
        let mut positions = vec![None; columns.all().count()];
        let mut unknown = None;
        for (position, name) in header.iter().enumerate() {
            match names.column(name) {
                Some(column) if positions[column].is_none() => positions[column] = Some(position),
                _ if name.is_empty() || name.starts_with('#') => {}
                Some(column) => {
                    let column = first_name(columns.all().nth(column).unwrap_or_default());
                    return Err(format!("the column `{column}` appears twice"));
                }
                None if names.is_ignored(name) => {}
                None => unknown = unknown.or(Some(name)),
            }
        }
        // Between spaces, unknown words are more likely a title's than a header's.
        if let Some(name) = unknown.filter(|_| separator == b' ' || positions.contains(&None)) {
            let lacking = columns.all().zip(&positions).filter(|(_, at)| at.is_none());
            let advice = nearest(name, lacking.map(|(column, _)| first_name(column))).map_or_else(
                || format!("call it `#{name}` to have it skipped"),
                |guess| format!("did you mean `{guess}`?"),
            );
            return Err(format!("there is no column `{name}`; {advice}"));
        }
        match columns.required.iter().zip(&positions).find(|(_, position)| position.is_none()) {
            Some((column, _)) => Err(format!("the header lacks `{}`", first_name(column))),
            None => Ok(Self { separator, skipped_lines: line, positions, header: header.to_vec() }),
        }
    }

    fn without_header(separator: u8, skipped_lines: u64, columns: Columns) -> Self {
        let header: Vec<_> = columns.all().map(first_name).map(plain_name).collect();
        Self { separator, skipped_lines, positions: (0..header.len()).map(Some).collect(), header }
    }

    pub fn is_header(&self, record: &ByteRecord) -> bool {
        let names = record.iter().map(|field| heading(&String::from_utf8_lossy(field)));
        record.len() >= self.header.len() && self.header.iter().zip(names).all(|(a, b)| *a == b)
    }
}

/// A reader's columns by their plain names. A square matrix has thousands.
struct Names {
    columns: Columns,
    indexes: FxHashMap<String, usize>,
}

impl Names {
    fn of(columns: Columns) -> Self {
        let names_of = |(index, column): (usize, &'static str)| {
            column.split('|').map(move |name| (name.replace('_', "-"), index))
        };
        Self { columns, indexes: columns.all().enumerate().flat_map(names_of).collect() }
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).copied()
    }

    fn is_ignored(&self, name: &str) -> bool {
        let ignored = self.columns.ignored.iter().chain(&[REMARKS]);
        ignored.flat_map(|column| column.split('|')).any(|known| plain_name(known) == name)
    }
}

fn numbers_leading(fields: &[String]) -> usize {
    fields.iter().take_while(|field| parse_number(field).is_some()).count()
}

fn heading(field: &str) -> String {
    plain_name(field.trim().trim_matches(['"', '\u{feff}']))
}

/// A line's fields as plain names, which leaves numbers as they are.
fn fields_of(line: &str, separator: u8) -> Vec<String> {
    let record = reader_of(line.as_bytes(), separator).into_records().next();
    let mut fields: Vec<_> = record.iter().flatten().flatten().map(heading).collect();
    fields.retain(|field| separator != b' ' || !field.is_empty());
    while fields.pop_if(|field| field.is_empty()).is_some() {}
    fields
}
