//! Text as rows of cells.

use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};
use memchr::{memchr, memrchr2};

/// The rows of some text that are not blank. Cells have no quotes and no space around them.
pub(crate) struct Cells {
    text: String,
    spans: Vec<(u32, u32)>,
    /// Each row's part of `spans`, and where its line ends in the text that was split.
    rows: Vec<(u32, u32, u32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    text: &'a str,
    spans: &'a [(u32, u32)],
    /// Where the row's line ends in the text that was split.
    pub end: usize,
}

impl Cells {
    /// Splits `text`, unless it is not UTF-8. A space as `separator` is any run of white space.
    pub fn split(text: &mut [u8], separator: u8) -> Option<Self> {
        open_quote(text, separator);
        let mut reader = ReaderBuilder::new().delimiter(separator).build();
        let (mut output, mut ends) = (vec![0; text.len() + 1], vec![0; 256]);
        let (mut spans, mut rows) = (Vec::with_capacity(text.len() / 6), Vec::new());
        let (mut read, mut written, mut row_start, mut count) = (0, 0, 0, 0);
        loop {
            let (result, bytes_in, bytes_out, cells) =
                reader.read_record(&text[read..], &mut output[written..], &mut ends[count..]);
            (read, written, count) = (read + bytes_in, written + bytes_out, count + cells);
            match result {
                ReadRecordResult::Record => {}
                ReadRecordResult::End => break,
                ReadRecordResult::OutputEndsFull => {
                    ends.resize(2 * count, 0);
                    continue;
                }
                ReadRecordResult::InputEmpty | ReadRecordResult::OutputFull => continue,
            }
            let (first, mut start, mut is_blank) = (spans.len(), row_start, true);
            for end in ends[..count].iter().map(|end| row_start + end) {
                let cell = output[start..end].trim_ascii_start();
                let (from, len) = (end - cell.len(), cell.trim_ascii_end().len());
                if len > 0 || separator != b' ' {
                    spans.push((from as u32, (from + len) as u32));
                }
                (start, is_blank) = (end, is_blank && len == 0);
            }
            if !is_blank {
                rows.push((first as u32, spans.len() as u32, read as u32 - 1));
            }
            (row_start, count) = (written, 0);
        }
        output.truncate(written);
        let text = String::from_utf8(output).ok()?;
        Some(Self { text, spans, rows })
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.rows_within(0..usize::MAX)
    }

    /// The rows that end in this part of the text that was split.
    pub fn rows_within(&self, part: Range<usize>) -> impl ExactSizeIterator<Item = Row<'_>> {
        let before = |at: usize| self.rows.partition_point(|row| (row.2 as usize) < at);
        self.rows[before(part.start)..before(part.end)]
            .iter()
            .map(|&(first, last, end)| Row {
                text: &self.text,
                spans: &self.spans[first as usize..last as usize],
                end: end as usize,
            })
    }

    pub fn retain(&mut self, keep: impl FnMut(Row<'_>) -> bool) {
        let mut kept = self.rows().map(keep).collect::<Vec<_>>().into_iter();
        self.rows.retain(|_| kept.next() == Some(true));
    }
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.spans.len()
    }

    /// A cell, which is empty past the end of the row.
    pub fn get(self, column: usize) -> &'a str {
        let cell = |&(start, end): &(u32, u32)| self.text.get(start as usize..end as usize);
        self.spans.get(column).and_then(cell).unwrap_or_default()
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |column| self.get(column))
    }

    /// Some cells as one text, which is empty if they all are.
    pub fn joined<'b>(self, columns: &[usize], mark: char, scratch: &'b mut String) -> &'b str
    where
        'a: 'b,
    {
        if let &[column] = columns {
            return self.get(column);
        }
        scratch.clear();
        for &column in columns {
            scratch.push_str(self.get(column));
            scratch.push(mark);
        }
        scratch.trim_end_matches(mark)
    }

    /// The number of cells, without the empty ones at the end.
    pub fn filled(self) -> usize {
        let last = self.spans.iter().rposition(|(start, end)| start < end);
        last.map_or(0, |last| last + 1)
    }

    pub fn is_comment(self) -> bool {
        // A spreadsheet's "#N/A" in the first column is a fault, not a comment.
        const FAULTS: [&str; 6] = ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"];
        let first = self.get(0);
        (first.starts_with('#') && !FAULTS.contains(&first)) || first.starts_with("//")
    }
}

/// Whether two cells are equal. They are short, so this is much quicker than `memcmp` behind `==`.
pub(super) fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

/// The length of the longest start of `text` that holds whole rows.
pub(super) fn whole_rows(text: &mut [u8], separator: u8) -> usize {
    let mut end = text.len();
    while let Some(line_end) = memrchr2(b'\n', b'\r', &text[..end]) {
        match open_quote(&mut text[..line_end], separator) {
            None if text[line_end..] == *b"\r" => end = line_end,
            None => return line_end + 1,
            Some(quote) => end = quote,
        }
    }
    0
}

/// Finds a quote that is never closed. On the way, it rewrites what the `csv` crate does not know:
/// spaces before an opening quote move behind it, and tabs among separating spaces become spaces.
fn open_quote(text: &mut [u8], separator: u8) -> Option<usize> {
    if separator == b' ' {
        for byte in text.iter_mut() {
            *byte = if *byte == b'\t' { b' ' } else { *byte };
        }
    }
    let (mut at, mut closed) = (0, None);
    while let Some(quote) = memchr(b'"', &text[at..]).map(|found| at + found) {
        let before = text[at..quote].iter().rev();
        let start = quote - before.take_while(|&&b| b == b' ' && b != separator).count();
        at = quote + 1;
        // Inside a bare cell, as in `6" pipe`, a quote is only a character.
        let starts_cell = start == 0 || [separator, b'\n', b'\r'].contains(&text[start - 1]);
        if starts_cell || closed == Some(quote) {
            text.swap(start, quote);
            let Some(len) = memchr(b'"', &text[at..]) else {
                return Some(start);
            };
            at += len + 1;
            closed = Some(at);
        }
    }
    None
}

/// The number of line ends, of any kind.
pub(crate) fn count_lines(text: &[u8]) -> usize {
    let returns = memchr::memchr_iter(b'\r', text);
    let lone = returns.filter(|&at| text.get(at + 1) != Some(&b'\n'));
    lone.count() + memchr::memchr_iter(b'\n', text).count()
}

/// The length of the first `count` lines.
pub(super) fn first_lines(text: &[u8], count: usize) -> usize {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    let ends = ends.filter(|&at| !text[at..].starts_with(b"\r\n"));
    let mut starts = std::iter::once(0).chain(ends.map(|at| at + 1));
    starts.nth(count).unwrap_or(text.len())
}
