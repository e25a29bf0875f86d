//! Hands the CSV reader one line at a time. It then holds nothing between records, so a bare line,
//! which needs none of its rules, can be split and parsed in one pass. Long traces are made of those.

use std::io::{self, BufRead, BufReader, Read};

/// No line is held in memory past this length.
pub(super) const MOST_LINE_BYTES: usize = 1 << 24;
const BUFFER_BYTES: usize = 1 << 16;
/// No number this short overflows.
const MOST_DIGITS: usize = 19;

pub(super) struct Lines {
    text: BufReader<Box<dyn Read + Send>>,
    /// The lines that have been read to their ends.
    pub count: u64,
    /// The bytes since the last newline.
    open_bytes: usize,
    /// The length of the current line if it is bare, or else 0. It is still in the buffer.
    bare_bytes: usize,
    /// The bare line's fields that are only digits.
    wholes: Vec<Option<u64>>,
}

impl Lines {
    pub fn new(text: impl Read + Send + 'static, columns: usize) -> Self {
        let text = BufReader::with_capacity(BUFFER_BYTES, Box::new(text) as _);
        Self { text, count: 0, open_bytes: 0, bare_bytes: 0, wholes: vec![None; columns] }
    }

    /// Takes the next line if it is bare: ASCII that starts with a digit, has no quotation mark and
    /// fits the columns. Any other is left for the CSV reader.
    #[inline(always)]
    pub fn take_bare(&mut self, separator: u8) -> bool {
        self.text.consume(self.bare_bytes);
        self.bare_bytes = split_bare(self.text.buffer(), separator, &mut self.wholes).unwrap_or(0);
        self.count += u64::from(self.bare_bytes > 0);
        self.bare_bytes > 0
    }

    /// The current line without its newline, if it is bare.
    pub fn bare_text(&self) -> Option<&[u8]> {
        Some(&self.text.buffer()[..self.bare_bytes.checked_sub(1)?])
    }

    /// A field of the current line, if the line is bare and the field is only digits.
    #[inline(always)]
    pub fn bare_whole(&self, position: usize) -> Option<u64> {
        self.wholes[position].filter(|_| self.bare_bytes > 0)
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let text = self.text.fill_buf()?;
        let newline = text.iter().take(buffer.len()).position(|&byte| byte == b'\n');
        let length = (&text[..newline.map_or(text.len(), |at| at + 1)]).read(buffer)?;
        self.text.consume(length);
        self.count += u64::from(newline.is_some());
        self.open_bytes = if newline.is_some() { 0 } else { self.open_bytes + length };
        match self.open_bytes > MOST_LINE_BYTES {
            true => Err(io::ErrorKind::FileTooLarge.into()),
            false => Ok(length),
        }
    }
}

/// Fills `wholes` from the first line of `text` and returns its length, if it is bare.
#[inline(always)]
fn split_bare(text: &[u8], separator: u8, wholes: &mut [Option<u64>]) -> Option<usize> {
    text.first().filter(|byte| byte.is_ascii_digit())?;
    let (mut bytes, mut fields) = (text.iter(), wholes.iter_mut());
    let (mut whole, mut digits) = (0_u64, 0);
    let field = |whole, digits| (1..=MOST_DIGITS).contains(&digits).then_some(whole);
    loop {
        let byte = *bytes.next()?;
        if let digit @ 0..=9 = u64::from(byte).wrapping_sub(b'0'.into()) {
            (whole, digits) = (whole.wrapping_mul(10).wrapping_add(digit), digits + 1);
        } else if byte == separator {
            (*fields.next()?, whole, digits) = (field(whole, digits), 0, 0);
        } else if byte == b'\n' {
            break;
        } else if byte == b'"' || !byte.is_ascii() {
            return None;
        } else if byte != b'\r' || !bytes.as_slice().starts_with(b"\n") {
            digits = MOST_DIGITS + 1;
        }
    }
    *fields.next()? = field(whole, digits);
    let missing = fields.len();
    fields.for_each(|field| *field = None);
    // A run of spaces is one separator.
    let is_bare = separator != b' ' || !wholes[..wholes.len() - missing].contains(&None);
    is_bare.then_some(text.len() - bytes.len())
}
