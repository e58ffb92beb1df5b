//! The rows of many files, gzipped or not, in pieces that threads can split at once.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::cells::{Cells, Row, count_lines, first_lines, whole_rows};
use super::layout::{Layout, NOT_UTF8};
use super::{Fault, Options, quoted};
use crate::{Error, Result};

const PIECE_BYTES: usize = 1 << 18;
/// A row may hold a whole line of points.
const LONGEST_ROW: usize = 8_000_000;

/// Whole rows of one layout: a part of a large file, or several small files.
pub(super) struct Piece {
    pub layout: Arc<Layout>,
    text: Vec<u8>,
    parts: Vec<Part>,
}

/// One file's share of a piece.
pub(super) struct Part {
    pub file: usize,
    pub is_start: bool,
    /// The number of the file's lines before it, and where it ends in the piece.
    lines: usize,
    end: usize,
}

impl Piece {
    pub fn split(&mut self) -> Result<Cells, Fault> {
        let Some(mut cells) = Cells::split(&mut self.text, self.layout.separator) else {
            let at = str::from_utf8(&self.text).map_or_else(|error| error.valid_up_to(), str::len);
            return Err(self.fault(at, NOT_UTF8));
        };
        let (layout, mut misfit) = (&self.layout, None);
        cells.retain(|row| {
            if !layout.fits(row) && !row.is_comment() && misfit.is_none() {
                let text = quoted(&row.iter().collect::<Vec<_>>().join(","));
                let (found, width) = (row.len(), layout.names.len());
                misfit = Some((
                    row.end,
                    format!("{text} has {found} fields, but the header {width}"),
                ));
            }
            layout.fits(row) && !layout.repeats_header(row)
        });
        misfit.map_or(Ok(cells), |(at, problem)| Err(self.fault(at, &problem)))
    }

    /// Each file's rows among the piece's `cells`.
    pub fn parts<'a>(
        &'a self,
        cells: &'a Cells,
    ) -> impl Iterator<Item = (&'a Part, impl ExactSizeIterator<Item = Row<'a>>)> {
        let mut start = 0;
        self.parts.iter().map(move |part| {
            (
                part,
                cells.rows_within(std::mem::replace(&mut start, part.end)..part.end),
            )
        })
    }

    pub fn first_file(&self) -> Option<usize> {
        self.parts.first().map(|part| part.file)
    }

    fn fault(&self, at: usize, problem: &str) -> Fault {
        let index = self
            .parts
            .partition_point(|part| part.end <= at)
            .min(self.parts.len() - 1);
        let start = self.parts[..index].last().map_or(0, |before| before.end);
        let Part { file, lines, .. } = self.parts[index];
        line_fault(file, lines + count_lines(&self.text[start..at]), problem)
    }
}

fn line_fault(file: usize, lines_before: usize, problem: &str) -> Fault {
    Fault {
        file: Some(file),
        ..Fault::new(format!("line {}: {problem}", lines_before + 1), None)
    }
}

/// Reads files one after another, and passes `emit` their rows. Blank files give nothing.
pub(super) fn for_each_piece(
    files: &[PathBuf],
    options: &Options,
    mut emit: impl FnMut(Piece) -> Result<()>,
) -> Result<()> {
    // Files of one kind start alike, which saves finding the layout of each.
    let (mut piece, mut preamble) = (None::<Piece>, Vec::new());
    let mut text = Vec::with_capacity(2 * PIECE_BYTES);
    for (file, path) in files.iter().enumerate() {
        let mut source = open(path)?;
        let mut has_more = read_more(&mut source, &mut text, path)?;
        let mark = if text.starts_with("\u{feff}".as_bytes()) {
            3
        } else {
            0
        };
        let mut start = mark + first_lines(&text[mark..], options.skip);
        if piece.is_none() || !text[start..].starts_with(&preamble) {
            // The last character may be cut in two.
            let end = text.iter().rposition(|byte| !has_more || byte.is_ascii());
            let head = text.get(start..=end.unwrap_or(0)).unwrap_or_default();
            let in_file = |fault| Fault {
                file: Some(file),
                ..fault
            };
            let Some(layout) = Layout::find(head, options).map_err(in_file)? else {
                text.clear();
                continue;
            };
            preamble = head[..layout.start].to_vec();
            let next = Piece {
                layout: Arc::new(layout),
                text: Vec::new(),
                parts: Vec::new(),
            };
            piece.replace(next).map_or(Ok(()), &mut emit)?;
        }
        let Some(piece) = &mut piece else { continue };
        start += preamble.len();
        start += usize::from(text[start.saturating_sub(1)..].starts_with(b"\r\n"));
        let (mut lines, mut is_start) = (count_lines(&text[..start]), true);
        text.drain(..start);
        loop {
            let len = whole_rows(&mut text, piece.layout.separator);
            piece.text.extend_from_slice(&text[..len]);
            piece.parts.push(Part {
                file,
                is_start,
                lines,
                end: piece.text.len(),
            });
            if has_more || len < text.len() {
                lines += count_lines(&text[..len]);
            }
            text.drain(..len);
            if text.len() > LONGEST_ROW || !(has_more || text.is_empty()) {
                let problem = "a quote is not closed, or the row is longer than 8 MB";
                return Err(line_fault(file, lines, problem).into());
            }
            if piece.text.len() >= PIECE_BYTES / 2 {
                let (text, parts) = (
                    std::mem::take(&mut piece.text),
                    std::mem::take(&mut piece.parts),
                );
                emit(Piece {
                    layout: piece.layout.clone(),
                    text,
                    parts,
                })?;
            }
            if !has_more {
                break;
            }
            (has_more, is_start) = (read_more(&mut source, &mut text, path)?, false);
        }
    }
    piece.map_or(Ok(()), emit)
}

fn is_gzipped(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path).map_err(Error::io(path))?;
    Ok(if is_gzipped(path) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    })
}

/// Appends the next part of a file, and tells whether more may follow. The last line gets an end.
fn read_more(source: &mut dyn Read, text: &mut Vec<u8>, path: &Path) -> Result<bool> {
    let wanted = PIECE_BYTES.max(text.len());
    let read = source
        .take(wanted as u64)
        .read_to_end(text)
        .map_err(|error| match error.raw_os_error() {
            None if is_gzipped(path) => {
                Error::malformed(path)(format!("this is not a whole gzip file: {error}"))
            }
            _ => Error::io(path)(error),
        })?;
    text.extend((read < wanted).then_some(b'\n'));
    Ok(read == wanted)
}
