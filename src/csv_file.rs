//! Reads a table from a CSV file as people and spreadsheets save it. Every CSV input goes
//! through here.
//!
//! Columns are found by name, in any order and letter case. Fields may be separated by commas,
//! semicolons, tabs, bars or spaces. Titles above the header, empty rows and `#` comments are
//! skipped. A file without a header has its columns in the documented order.

mod layout;
mod lines;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};
use layout::Layout;
use lines::{Lines, MOST_LINE_BYTES};

/// The header must end within this many bytes of the start.
const HEADER_LIMIT_BYTES: u64 = 1 << 20;
/// How spreadsheets spell a failed formula, which must not pass for a comment.
const FORMULA_ERRORS: [&str; 7] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// The columns of one kind of file. A column's index counts through `required`, then `optional`.
/// Other names for a column follow its own: `"source|src"`.
#[derive(Debug, Clone, Copy)]
pub struct Columns {
    /// Columns that every row must fill.
    pub required: &'static [&'static str],
    /// Columns that may be missing or empty.
    pub optional: &'static [&'static str],
    /// Columns that carry nothing for this reader, besides the remarks that any file may have.
    pub ignored: &'static [&'static str],
}

impl Columns {
    fn all(&self) -> impl Iterator<Item = &'static str> {
        self.required.iter().chain(self.optional).copied()
    }

    fn describe(&self) -> String {
        let list = |columns: &[&'static str]| {
            columns.iter().copied().map(first_name).collect::<Vec<_>>().join(",")
        };
        match self.optional {
            [] => format!("`{}`", list(self.required)),
            optional => format!("`{}`, and optionally `{}`", list(self.required), list(optional)),
        }
    }
}

fn first_name(column: &str) -> &str {
    column.split('|').next().unwrap_or(column)
}

/// An open file, read a row at a time.
pub struct CsvFile {
    path: PathBuf,
    columns: Columns,
    reader: csv::Reader<Lines>,
    layout: Layout,
    /// The current row, unless its line is bare.
    record: ByteRecord,
    line: u64,
}

impl CsvFile {
    /// Opens a file and finds its columns.
    pub fn open(path: &Path, columns: Columns) -> Result<Self> {
        let failed = |cause| Error::reading(path, cause);
        let file = File::open(path).map_err(failed)?;
        let mut rest: Box<dyn Read + Send> =
            Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
        let mut start = Vec::new();
        rest.by_ref().take(HEADER_LIMIT_BYTES).read_to_end(&mut start).map_err(failed)?;
        if !start.trim_ascii_end().contains(&b'\n') {
            returns_to_newlines(&mut start);
            rest = Box::new(ReturnsAsNewlines(rest));
        }
        let layout = Layout::find(path, &start, columns)?;
        let mut start = Cursor::new(start);
        for _ in 0..layout.skipped_lines {
            start.skip_until(b'\n').map_err(failed)?;
        }
        // With every row ending in a newline, its line follows from their count.
        let rows = Lines::new(start.chain(rest).chain(&b"\n"[..]), layout.header.len());
        let reader = reader_of(rows, layout.separator);
        let (path, record) = (path.to_owned(), ByteRecord::new());
        Ok(Self { path, columns, reader, layout, record, line: 0 })
    }

    /// Moves to the next row that has data. Returns false at the end of the file.
    #[inline(always)]
    pub fn next_row(&mut self) -> Result<bool> {
        if !self.reader.get_mut().take_bare(self.layout.separator) {
            return self.next_record_with_data();
        }
        self.line = self.lines_read();
        Ok(true)
    }

    #[inline(never)]
    fn next_record_with_data(&mut self) -> Result<bool> {
        while self.next_record()? {
            let starts_with_digit = self.record.as_slice().first().is_some_and(u8::is_ascii_digit);
            if !starts_with_digit && self.is_without_data() {
                continue;
            }
            let width = self.layout.header.len();
            if self.record.len() > width && !self.record.iter().skip(width).all(is_blank) {
                let remedy = "remove the extra field, or any separator inside a number or a list";
                return Err(self.error(format!("the row has more than {width} fields"), remedy));
            }
            let mut fields = self.layout.positions.iter().filter_map(|&at| self.record.get(at?));
            if !self.record.as_slice().is_ascii() && fields.any(|it| str::from_utf8(it).is_err()) {
                return Err(self.error("the row is not UTF-8 text", "save the file as UTF-8"));
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn next_record(&mut self) -> Result<bool> {
        let read = self.reader.read_byte_record(&mut self.record);
        if !read.map_err(|cause| self.unreadable(&cause))? {
            return Ok(false);
        }
        let text = self.record.as_slice();
        // A quotation that is never closed takes in the last newline too.
        let is_open = text.ends_with(b"\n");
        let line_breaks = text.iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.line = self.lines_read() + u64::from(is_open) - line_breaks;
        if is_open || (line_breaks > 0 && is_comment(&self.record[0])) {
            return Err(self.error("a quotation mark is not closed", "close it or remove it"));
        }
        if self.layout.separator == b' ' && self.record.iter().any(is_blank) {
            self.record = self.record.iter().filter(|field| !is_blank(field)).collect();
        }
        Ok(true)
    }

    fn lines_read(&self) -> u64 {
        self.layout.skipped_lines + self.reader.get_ref().count
    }

    fn unreadable(&self, cause: &csv::Error) -> Error {
        match cause.kind() {
            csv::ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::FileTooLarge => Error::new(
                format!("the line is longer than {MOST_LINE_BYTES} bytes"),
                "check that the file is a table, with a line for each row",
            )
            .at_line(&self.path, self.lines_read() + 1),
            _ => Error::reading(&self.path, cause),
        }
    }

    /// Whether the record is empty, a comment, or the header again, as in files joined end to end.
    fn is_without_data(&self) -> bool {
        self.record.iter().all(is_blank)
            || is_comment(&self.record[0])
            || self.layout.is_header(&self.record)
    }

    /// Whether the file has this column.
    pub fn has(&self, column: usize) -> bool {
        self.layout.positions[column].is_some()
    }

    /// The name that the file gives a column, in lower case.
    pub fn name(&self, column: usize) -> &str {
        let own = || first_name(self.columns.all().nth(column).unwrap_or_default());
        let position = self.layout.positions[column];
        position
            .map(|at| &*self.layout.header[at])
            .filter(|name| !name.contains('-'))
            .unwrap_or_else(own)
    }

    fn field(&self, position: usize) -> Option<&[u8]> {
        match self.reader.get_ref().bare_text() {
            Some(line) => line.split(|&byte| byte == self.layout.separator).nth(position),
            None => self.record.get(position),
        }
    }

    /// The current row's text in a column, unless it is missing or empty.
    #[inline(always)]
    pub fn optional_text(&self, column: usize) -> Option<&str> {
        text_of(self.field(self.layout.positions[column]?)?)
    }

    /// The current row's text in a column.
    pub fn text(&self, column: usize) -> Result<&str> {
        self.optional_text(column).ok_or_else(|| {
            let remedy = format!("fill it in; the columns are {}", self.columns.describe());
            self.error(format!("`{}` is empty", self.name(column)), remedy)
        })
    }

    /// The current row's number in a column. A decimal comma is read unless it could be a
    /// thousands separator.
    pub fn number(&self, column: usize) -> Result<f64> {
        let text = self.text(column)?;
        // Semicolons are the mark of a decimal comma, and so of `1.200` for twelve hundred.
        let is_ambiguous = self.layout.separator == b';' && may_group_thousands(text, '.');
        parse_number(text).filter(|_| !is_ambiguous).ok_or_else(|| {
            let cause =
                format!("`{}` is `{text}`, which is not plainly a number", self.name(column));
            let remedy = match ['.', ','].iter().any(|&mark| may_group_thousands(text, mark)) {
                true => "write thousands without a mark, or add a 0 to three decimals",
                false => "write it in digits, without grouping or units",
            };
            self.error(cause, remedy)
        })
    }

    /// The current row's whole number in a column, from 0 to `most`.
    #[inline(always)]
    pub fn whole(&self, column: usize, most: u64) -> Result<u64> {
        match self.digits(column) {
            Some(whole) if whole <= most => Ok(whole),
            _ => self.unusual_whole(column, most),
        }
    }

    /// The usual case, without the cost of making the field a string.
    #[inline(always)]
    fn digits(&self, column: usize) -> Option<u64> {
        self.reader.get_ref().bare_whole(self.layout.positions[column]?)
    }

    #[cold]
    fn unusual_whole(&self, column: usize, most: u64) -> Result<u64> {
        self.whole_of(self.text(column)?, column, most)
    }

    fn whole_of(&self, text: &str, column: usize, most: u64) -> Result<u64> {
        parse_whole(text).filter(|&whole| whole <= most).ok_or_else(|| {
            let cause = format!("`{}` is `{text}`", self.name(column));
            self.error(cause, format!("give a whole number from 0 to {most}, in digits only"))
        })
    }

    /// As [`whole`](Self::whole), for a column that may be missing or empty.
    #[inline(always)]
    pub fn optional_whole(&self, column: usize, most: u64) -> Result<Option<u64>> {
        match self.digits(column) {
            Some(whole) if whole <= most => Ok(Some(whole)),
            _ => self.optional_text(column).map(|it| self.whole_of(it, column, most)).transpose(),
        }
    }

    /// The current row's list of whole numbers in a column: `1 2`, `1;2`, `1|2` or `"[1, 2]"`.
    pub fn wholes(&self, column: usize, most: u64) -> impl Iterator<Item = Result<u64>> {
        let list = self.optional_text(column).unwrap_or_default();
        let items =
            list.split([' ', '\t', ';', '|', ',', '[', ']']).filter(|item| !item.is_empty());
        items.map(move |item| self.whole_of(item, column, most))
    }

    /// The current row's line, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// An error at the current row.
    pub fn error(&self, cause: impl Display, remedy: impl Display) -> Error {
        Error::new(cause, remedy).at_line(&self.path, self.line)
    }
}

fn reader_of<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .terminator(csv::Terminator::Any(b'\n'))
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// DOS tools end a file with a substitute character.
fn is_blank(field: &[u8]) -> bool {
    field.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0x1a)
}

fn is_comment(start: &[u8]) -> bool {
    let start = start.trim_ascii_start();
    start.starts_with(b"#")
        && !FORMULA_ERRORS.iter().any(|error| start.starts_with(error.as_bytes()))
}

fn text_of(field: &[u8]) -> Option<&str> {
    let text = str::from_utf8(field).ok()?.trim();
    // After a space, the reader takes quotation marks as text.
    let bare = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    Some(bare.unwrap_or(text)).filter(|text| !text.is_empty())
}

/// Whether `mark` could set thousands apart, as in `12,345` but not `0,345`.
fn may_group_thousands(text: &str, mark: char) -> bool {
    text.trim_start_matches(['+', '-']).split_once(mark).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.replace(',', ".").parse().ok()?;
    (number.is_finite() && !may_group_thousands(text, ',')).then_some(number)
}

fn parse_whole(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| {
        let number = parse_number(text).filter(|_| !may_group_thousands(text, '.'))?;
        (number.fract() == 0.0 && (0.0..9e15).contains(&number)).then_some(number as u64)
    })
}

/// Text whose lines end in a bare carriage return, as some Macintosh spreadsheets save it.
struct ReturnsAsNewlines<R>(R);

fn returns_to_newlines(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

impl<R: Read> Read for ReturnsAsNewlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        returns_to_newlines(&mut buffer[..length]);
        Ok(length)
    }
}
