//! Tables of text: XYZ, PTS and CSV. The `table` module finds how they are laid out.

use std::path::Path;

use super::lines::Lines;
use super::text::{Claim, Format, NO_ROWS, Parsed, TextPoints, not_a_number};
use super::{PointSource, extension};
use crate::table::{Cells, Layout, Options, Row, cloud, count_lines, decimal_mark, number};
use crate::{Error, Result};

/// What a spreadsheet's last row may be called, though its numbers are no point.
const SUMMARIES: &str = "total,totals,subtotal,grand total,sum,mean,average";

struct Table {
    layout: Layout,
    decimal_comma: bool,
    columns: Vec<usize>,
    /// Whether each scan starts with a line that counts its points, as in PTS.
    counted: bool,
}

pub(super) fn open(path: &Path, wanted: &[String], leading: bool) -> Result<Box<dyn PointSource>> {
    let source = Lines::open(path)?;
    let head = String::from_utf8_lossy(source.chunk());
    let layout = Layout::find(head.as_bytes(), &Options::default());
    let layout = layout
        .map_err(Error::malformed(path))?
        .filter(|layout| !layout.sample.is_empty());
    let layout = layout.ok_or(NO_ROWS).map_err(Error::malformed(path))?;
    let columns = cloud::coordinates(&layout, wanted, leading).map_err(Error::malformed(path))?;
    let skipped = count_lines(&head.as_bytes()[..layout.start]);
    let count = head
        .lines()
        .next()
        .and_then(|line| line.trim().parse().ok());
    let count = count.filter(|_| skipped > 0 && extension(path) == "pts");
    let table = Table {
        decimal_comma: cloud::has_decimal_commas(&layout, &columns)
            .map_err(Error::malformed(path))?,
        layout,
        columns,
        counted: count.is_some(),
    };
    let claim = count.map_or(Claim::None, Claim::AtLeast);
    Ok(TextPoints::open(source, Box::new(table), skipped, claim))
}

impl Format for Table {
    fn dimension(&self) -> usize {
        self.columns.len()
    }

    fn parse(&self, text: &str) -> Parsed {
        let mut values = Vec::with_capacity(text.len() / 8);
        let cells = Cells::split(&mut text.as_bytes().to_vec(), self.layout.separator);
        let has_quotes = text.contains('"');
        for row in cells.iter().flat_map(Cells::rows) {
            let before = || text.as_bytes()[..row.end].trim_ascii_end();
            // Pieces are cut at line ends, whether or not those are inside quotes.
            let breaks = row
                .iter()
                .take_while(|_| has_quotes)
                .map(|cell| cell.matches('\n').count());
            let (line_breaks, outcome) = match breaks.sum() {
                0 => (0, self.parse_row(row, &mut values)),
                count => (
                    count,
                    Err("a quote is not closed; remove the line breaks inside cells".into()),
                ),
            };
            if let Err(fault) = outcome {
                return (values, count_lines(before()) + 1 - line_breaks, Some(fault));
            }
        }
        (values, count_lines(text.as_bytes()), None)
    }
}

impl Table {
    fn parse_row(&self, row: Row<'_>, values: &mut Vec<f64>) -> Result<(), String> {
        let label = row.get(0);
        if !label.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            let label = label.trim_end_matches(':');
            if SUMMARIES
                .split(',')
                .any(|name| label.eq_ignore_ascii_case(name))
            {
                return Err(format!("{label:?} marks a row of totals; remove it"));
            }
            if row.is_comment() || self.layout.repeats_header(row) {
                return Ok(());
            }
        }
        if self.counted && row.len() == 1 && label.parse::<u64>().is_ok() {
            return Ok(());
        }
        if !self.layout.fits(row) {
            let (found, width) = (row.filled(), self.layout.names.len());
            return Err(format!(
                "it has {found} values, where the table has {width} columns"
            ));
        }
        for cell in self.columns.iter().map(|&column| row.get(column)) {
            let value = match cell.parse() {
                Ok(value) if !self.decimal_comma => value,
                _ => self.respelled(cell)?,
            };
            values.push(value);
        }
        Ok(())
    }

    fn respelled(&self, cell: &str) -> Result<f64, String> {
        match (decimal_mark(cell), self.decimal_comma) {
            (Some('.'), true) => Err(format!(
                "{cell:?} has a point, where other numbers have a comma; save them all with \
                 decimal points"
            )),
            (Some(','), false) => Err(not_a_number(cell)),
            _ => number(cell).ok_or_else(|| not_a_number(cell)),
        }
    }
}
