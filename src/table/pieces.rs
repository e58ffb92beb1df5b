//! The rows of many files, gzipped or not, in pieces that threads can split at once.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::cells::{Cells, Row, count_lines, first_lines, whole_rows};
use super::layout::{Layout, NOT_UTF8, SAMPLE_LINES};
use super::{Fault, Options, quoted};
use crate::{Error, Result};

const PIECE_BYTES: usize = 1 << 18;
/// A row may hold a whole line of points.
const LONGEST_ROW: usize = 8_000_000;

/// Whole rows of one layout: a part of a large file, or several small files.
pub(super) struct Piece {
    pub layout: Arc<Layout>,
    /// About what share of all the files has been read by the end of this piece.
    pub progress: f64,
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
    fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            progress: 1.0,
            text: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// The first rows, unless they are not UTF-8.
    pub fn head(&self) -> Option<Cells> {
        let head = &self.text[..first_lines(&self.text, SAMPLE_LINES)];
        Cells::split(&mut head.to_vec(), self.layout.separator)
    }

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

    pub fn byte_count(&self) -> usize {
        self.text.len()
    }

    pub fn first_file(&self) -> usize {
        self.parts.first().map_or(0, |part| part.file)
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
    Fault::new(format!("line {}: {problem}", lines_before + 1), None).in_file(file)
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
        let handle = File::open(path).map_err(Error::io(path))?;
        let mut source = Source::new(&handle, path);
        let mut start = 0;
        while source.has_more && text[start..].trim_ascii().len() < PIECE_BYTES / 2 {
            source.read_more(&mut text)?;
            let mark = 3 * usize::from(text.starts_with("\u{feff}".as_bytes()));
            start = mark + first_lines(&text[mark..], options.skip);
        }
        let has_rows = piece
            .as_ref()
            .is_some_and(|piece| !piece.layout.sample.is_empty());
        if !has_rows || !text[start..].starts_with(&preamble) {
            // The last character may be cut in two.
            let end = text.iter().rposition(u8::is_ascii).unwrap_or(0);
            let head = text.get(start..=end).unwrap_or_default();
            let Some(layout) = Layout::find(head, options).map_err(|fault| fault.in_file(file))?
            else {
                text.clear();
                continue;
            };
            preamble = head[..layout.start].to_vec();
            piece
                .replace(Piece::new(Arc::new(layout)))
                .map_or(Ok(()), &mut emit)?;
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
            if source.has_more || len < text.len() {
                lines += count_lines(&text[..len]);
            }
            text.drain(..len);
            if text.len() > LONGEST_ROW || !(source.has_more || text.is_empty()) {
                let problem = "a quote is not closed, or the row is longer than 8 MB";
                return Err(line_fault(file, lines, problem).into());
            }
            if piece.text.len() >= PIECE_BYTES / 2 {
                piece.progress =
                    (file as f64 + share_read(&handle).unwrap_or(1.0)) / files.len() as f64;
                emit(std::mem::replace(piece, Piece::new(piece.layout.clone())))?;
            }
            if !source.has_more {
                break;
            }
            source.read_more(&mut text)?;
            is_start = false;
        }
    }
    piece.map_or(Ok(()), emit)
}

fn share_read(mut file: &File) -> Option<f64> {
    Some(file.stream_position().ok()? as f64 / file.metadata().ok()?.len() as f64)
}

struct Source<'a> {
    bytes: Box<dyn Read + 'a>,
    path: &'a Path,
    has_more: bool,
}

impl<'a> Source<'a> {
    fn new(file: &'a File, path: &'a Path) -> Self {
        let is_gzipped = path
            .extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("gz"));
        Self {
            bytes: if is_gzipped {
                Box::new(MultiGzDecoder::new(file))
            } else {
                Box::new(file)
            },
            path,
            has_more: true,
        }
    }

    /// Appends the next part of the file. Its last line gets an end.
    fn read_more(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let wanted = PIECE_BYTES.max(text.len());
        let read = (&mut self.bytes).take(wanted as u64).read_to_end(text);
        let read = read.map_err(|error| match error.raw_os_error() {
            None => Error::malformed(self.path)(format!("this is not a whole gzip file: {error}")),
            Some(_) => Error::io(self.path)(error),
        })?;
        self.has_more = read == wanted;
        text.extend((!self.has_more).then_some(b'\n'));
        Ok(())
    }
}
