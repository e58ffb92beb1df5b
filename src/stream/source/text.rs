//! Text with one point a line, parsed in parallel a chunk at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{PointSource, cut_short};
use crate::{Error, Result};

/// Also the limit on the length of a line.
const CHUNK_BYTES: usize = 8 << 20;
const PIECE_BYTES: usize = 128 << 10;
/// How much of a file is looked at to learn its layout.
const HEAD_BYTES: u64 = 1 << 20;
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How a format spells a point.
pub(super) trait LineFormat: Send + Sync {
    fn dimension(&self) -> usize;

    /// Appends the line's point, if it has one. `fields` is scratch space.
    fn parse<'a>(
        &self,
        line: &'a str,
        fields: &mut Vec<&'a str>,
        values: &mut Vec<f64>,
    ) -> Result<(), String>;
}

/// The whole lines at the start of a file.
pub(super) struct Head {
    pub text: String,
    pub newline: char,
}

impl Head {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let file = File::open(path).map_err(Error::io(path))?;
        let read = file.take(HEAD_BYTES).read_to_end(&mut bytes);
        let whole = (read.map_err(Error::io(path))? as u64) < HEAD_BYTES;
        if bytes.iter().take(64).any(|&byte| byte == 0) {
            return Err(Error::malformed(path)(
                "it is not UTF-8 text; if it is UTF-16, save it again as UTF-8",
            ));
        }
        let text = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes));
        let newline = if text.contains('\n') { '\n' } else { '\r' };
        let end = text.rfind(newline).filter(|_| !whole).unwrap_or(text.len());
        let text = text[..end].into();
        Ok(Self { text, newline })
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split(self.newline)
    }
}

pub(super) struct TextPoints {
    path: PathBuf,
    file: File,
    format: Box<dyn LineFormat>,
    newline: char,
    /// The lines before the first point.
    skipped: usize,
    /// The lines that have been taken from the file.
    lines: usize,
    /// Read from the file, but not yet a whole line.
    unparsed: Vec<u8>,
    parsed: Vec<f64>,
    /// The values of `parsed` that have been handed out.
    taken: usize,
    count: usize,
    claim: Claim,
    len_hint: usize,
}

/// What a header says of the number of points.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    None,
    /// There are at least this many.
    AtLeast(usize),
    /// There are this many, and other lines may follow them.
    Exactly(usize),
}

impl TextPoints {
    /// The points after the first `skipped` lines of a file.
    pub fn open(
        path: &Path,
        head: &Head,
        format: Box<dyn LineFormat>,
        skipped: usize,
        claim: Claim,
    ) -> Result<Box<dyn PointSource>> {
        let mut file = File::open(path).map_err(Error::io(path))?;
        let size = file.seek(SeekFrom::End(0)).map_err(Error::io(path))? as usize;
        file.rewind().map_err(Error::io(path))?;
        let len_hint = if let Claim::Exactly(len) = claim {
            len.min(size)
        } else {
            let (mut fields, mut values) = (Vec::new(), Vec::new());
            let mut lines = head.lines().skip(skipped);
            let _ = lines.try_for_each(|line| format.parse(line, &mut fields, &mut values));
            let share = head.text.len().max(1) as f64 / size as f64;
            ((values.len() / format.dimension()) as f64 / share) as usize
        };
        Ok(Box::new(Self {
            path: path.into(),
            file,
            format,
            newline: head.newline,
            skipped,
            lines: 0,
            unparsed: Vec::new(),
            parsed: Vec::new(),
            taken: 0,
            count: 0,
            claim,
            len_hint,
        }))
    }

    /// The next whole lines, or nothing at the end of the file.
    fn next_lines(&mut self) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.unparsed);
        bytes.reserve(CHUNK_BYTES);
        let read = (&self.file)
            .take(CHUNK_BYTES as u64)
            .read_to_end(&mut bytes);
        if read.map_err(Error::io(&self.path))? == CHUNK_BYTES {
            let Some(end) = bytes.iter().rposition(|&byte| byte == self.newline as u8) else {
                let cause = format!("line {} is longer than 8 MB", self.lines + 1);
                return Err(Error::malformed(&self.path)(cause));
            };
            self.unparsed = bytes.split_off(end + 1);
        }
        Ok(bytes)
    }

    /// Replaces `parsed` with the next points. Returns false at the end.
    fn parse_more(&mut self) -> Result<bool> {
        let most = match self.claim {
            Claim::Exactly(len) if len == self.count => return Ok(false),
            Claim::Exactly(len) => len,
            _ => usize::MAX,
        };
        let bytes = self.next_lines()?;
        if bytes.is_empty() {
            return match self.claim {
                Claim::AtLeast(len) | Claim::Exactly(len) if len > self.count => {
                    Err(cut_short(&self.path, len, self.count))
                }
                _ => Ok(false),
            };
        }
        let newline = self.newline as u8;
        let mut rest = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let skipping = self.lines < self.skipped;
            let least = if skipping {
                0
            } else {
                PIECE_BYTES.min(rest.len())
            };
            let end = rest[least..].iter().position(|&byte| byte == newline);
            let piece;
            (piece, rest) = rest.split_at(end.map_or(rest.len(), |end| least + end + 1));
            if skipping {
                self.lines += 1;
            } else {
                pieces.push(piece);
            }
        }
        let pieces: Vec<_> = pieces.par_iter().map(|piece| self.parse(piece)).collect();
        let dimension = self.dimension();
        self.parsed.clear();
        self.taken = 0;
        for (values, lines, fault) in pieces {
            let len = (values.len() / dimension).min(most - self.count);
            self.parsed.extend_from_slice(&values[..len * dimension]);
            self.count += len;
            self.lines += lines;
            if let Some(fault) = fault.filter(|_| self.count < most) {
                let claim = match self.claim {
                    Claim::Exactly(len) => {
                        format!(" (point {} of the {len} claimed)", self.count + 1)
                    }
                    _ => String::new(),
                };
                let cause = format!("line {}{claim}: {fault}", self.lines);
                return Err(Error::malformed(&self.path)(cause));
            }
        }
        Ok(true)
    }

    /// The values of some lines, the number of lines read, and what is wrong with the last of them.
    fn parse(&self, bytes: &[u8]) -> (Vec<f64>, usize, Option<String>) {
        let text = String::from_utf8_lossy(bytes);
        let (mut fields, mut values, mut lines) = (Vec::new(), Vec::new(), 0);
        let parsed = text.split_terminator(self.newline).try_for_each(|line| {
            lines += 1;
            self.format.parse(line, &mut fields, &mut values)
        });
        (values, lines, parsed.err())
    }
}

impl PointSource for TextPoints {
    fn dimension(&self) -> usize {
        self.format.dimension()
    }

    fn len_hint(&self) -> Option<usize> {
        Some(self.len_hint)
    }

    fn read(&mut self, limit: usize, values: &mut Vec<f64>) -> Result<()> {
        while self.taken == self.parsed.len() && self.parse_more()? {}
        let waiting = &self.parsed[self.taken..];
        let len = waiting.len().min(limit.saturating_mul(self.dimension()));
        values.extend_from_slice(&waiting[..len]);
        self.taken += len;
        Ok(())
    }
}

pub(super) fn not_a_number(field: &str) -> String {
    match field.chars().take(40).collect::<String>() {
        start if start.is_empty() => "a coordinate is missing".into(),
        start => format!("{start:?} is not a number"),
    }
}
