//! Text with one point a line, parsed in parallel a chunk at a time.

use rayon::prelude::*;

use super::lines::Lines;
use super::{PointSource, cut_short};
use crate::{Error, Result, Runtime};

const PIECE_BYTES: usize = 64 << 10;
/// The number of points in a file is estimated from this much of it.
const SAMPLE_BYTES: usize = 64 << 10;
pub(super) const NO_ROWS: &str = "it has no rows of numbers in UTF-8 text";

/// The values of some lines, the number of lines read, and what is wrong with the last of them.
pub(super) type Parsed = (Vec<f64>, usize, Option<String>);

/// How a format spells points.
pub(super) trait Format: Send + Sync {
    fn dimension(&self) -> usize;

    fn parse(&self, text: &str) -> Parsed;
}

/// A format whose lines need no more than splitting at spaces.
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

impl<F: LineFormat> Format for F {
    fn dimension(&self) -> usize {
        LineFormat::dimension(self)
    }

    fn parse(&self, text: &str) -> Parsed {
        let (mut fields, mut values, mut lines) =
            (Vec::new(), Vec::with_capacity(text.len() / 8), 0);
        let parsed = text.lines().try_for_each(|line| {
            lines += 1;
            LineFormat::parse(self, line, &mut fields, &mut values)
        });
        (values, lines, parsed.err())
    }
}

pub(super) struct TextPoints {
    source: Lines,
    format: Box<dyn Format>,
    /// The lines before the first point.
    skipped: usize,
    /// The lines that have been taken from the file.
    lines: usize,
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
        source: Lines,
        format: Box<dyn Format>,
        skipped: usize,
        claim: Claim,
    ) -> Box<dyn PointSource> {
        let bytes = source.bytes;
        let mut points = Self {
            source,
            format,
            skipped,
            lines: 0,
            parsed: Vec::new(),
            taken: 0,
            count: 0,
            claim,
            len_hint: 0,
        };
        points.len_hint = if let Claim::Exactly(len) = claim {
            len.min(bytes as usize)
        } else {
            let rows = points
                .source
                .chunk()
                .splitn(skipped + 1, |&byte| byte == b'\n');
            let sample = split_piece(rows.last().unwrap_or_default(), SAMPLE_BYTES).0;
            let len = points.parse(sample).0.len() / points.dimension();
            (len as f64 * bytes as f64 / sample.len().max(1) as f64) as usize
        };
        Box::new(points)
    }

    /// Replaces `parsed` with the next points. Returns false at the end.
    fn parse_more(&mut self) -> Result<bool> {
        let most = match self.claim {
            Claim::Exactly(len) if len == self.count => return Ok(false),
            Claim::Exactly(len) => len,
            _ => usize::MAX,
        };
        let mut rest = self.source.chunk();
        if rest.is_empty() {
            return match self.claim {
                Claim::AtLeast(len) | Claim::Exactly(len) if len > self.count => {
                    Err(cut_short(&self.source.path, len, self.count))
                }
                Claim::None if self.count == 0 => Err(Error::malformed(&self.source.path)(NO_ROWS)),
                _ => Ok(false),
            };
        }
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let skipping = self.lines < self.skipped;
            let piece;
            (piece, rest) = split_piece(rest, if skipping { 0 } else { PIECE_BYTES });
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
                return Err(Error::malformed(&self.source.path)(cause));
            }
        }
        if self.count < most {
            self.source.advance()?;
        }
        Ok(true)
    }

    fn parse(&self, bytes: &[u8]) -> Parsed {
        self.format.parse(&String::from_utf8_lossy(bytes))
    }
}

impl PointSource for TextPoints {
    fn dimension(&self) -> usize {
        self.format.dimension()
    }

    fn len_hint(&self) -> Option<usize> {
        Some(self.len_hint)
    }

    fn read(&mut self, limit: usize, values: &mut Vec<f64>, runtime: &Runtime) -> Result<()> {
        while self.taken == self.parsed.len() && self.parse_more()? {
            runtime.check()?;
        }
        let waiting = &self.parsed[self.taken..];
        let len = waiting.len().min(limit.saturating_mul(self.dimension()));
        values.extend_from_slice(&waiting[..len]);
        self.taken += len;
        Ok(())
    }
}

/// Splits `text` after the first line that ends past `least` bytes.
fn split_piece(text: &[u8], least: usize) -> (&[u8], &[u8]) {
    let least = least.min(text.len());
    let end = text[least..].iter().position(|&byte| byte == b'\n');
    text.split_at(end.map_or(text.len(), |end| least + end + 1))
}

pub(super) fn not_a_number(field: &str) -> String {
    match field.chars().take(40).collect::<String>() {
        start if start.is_empty() => "a coordinate is missing".into(),
        start => format!("{start:?} is not a number"),
    }
}
