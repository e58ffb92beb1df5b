//! Finding a text table's separator, its header and its first row.
//!
//! The header is the first row that names coordinates, under any separator. A table that has no
//! such row takes the separator that gives the most numbers.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::cells::{Cells, Row, first_lines, is_same};
use super::names::{Role, named, pattern};
use super::numbers::{is_number, is_pair};
use super::{Fault, Options, Remedy};

/// Of those that fit equally, the first is taken.
const SEPARATORS: [u8; 5] = *b";\t| ,";
pub(super) const SAMPLE_LINES: usize = 1000;
const HEADER_WITHIN_ROWS: usize = 100;
pub(super) const NOT_UTF8: &str = "this is not UTF-8 text: save it in UTF-8";

static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)|([\[({]|(multi)?(point|linestring) ?[(zme]|srid=|0[01][0-9a-f]{8}).*")
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[\[(].*|.*(deg|°).*|-+|[kcmuµ]?m|met(er|re)s?|ft|feet|px|pixels?")
});

pub(crate) struct Layout {
    pub separator: u8,
    /// One for each column. They are blank if there is no header.
    pub names: Vec<String>,
    /// The number of bytes before the first row.
    pub start: usize,
    /// The first rows.
    pub sample: Vec<Vec<String>>,
    /// A row may leave out the nameless columns after this many.
    pub(super) least: usize,
}

/// The first rows of a table, split at one separator.
struct Split<'a> {
    separator: u8,
    rows: Vec<Row<'a>>,
}

impl Layout {
    /// The layout of the table that starts with `text`, or `None` if that is blank.
    pub fn find(text: &[u8], options: &Options) -> Result<Option<Self>, Fault> {
        let head = &text[..first_lines(text, SAMPLE_LINES)];
        let cells = SEPARATORS.map(|separator| Cells::split(&mut head.to_vec(), separator));
        let mut splits = Vec::new();
        for (cells, separator) in cells.iter().zip(SEPARATORS) {
            // UTF-16 without its mark would pass for UTF-8, but starts with a zero or has one soon.
            let cells = cells
                .as_ref()
                .filter(|_| !head.iter().take(8).any(|&byte| byte == 0));
            let rows: Vec<_> = cells.ok_or(Fault::new(NOT_UTF8, None))?.rows().collect();
            if rows.is_empty() {
                return Ok(None);
            }
            splits.push(Split { separator, rows });
        }
        if let Some(names) = &options.names {
            let split = most_numeric(&splits);
            let first = split.rows.iter().position(|row| !row.is_comment());
            return Ok(Some(split.layout(names.clone(), first.unwrap_or(0), true)));
        }
        // Spaces come last, since they also separate the words of a title.
        for by_space in [false, true] {
            for at in 0..HEADER_WITHIN_ROWS {
                for split in splits.iter().filter(|s| (s.separator == b' ') == by_space) {
                    if split.is_header(at, options) {
                        return split.below_header(at, options).map(Some);
                    }
                }
            }
        }
        Ok(Some(most_numeric(&splits).by_numbers()))
    }

    /// Whether a row has the table's columns. It may end in separators.
    pub fn fits(&self, row: Row<'_>) -> bool {
        row.len() == self.names.len()
            || (row.len() >= self.least && row.filled() <= self.names.len())
    }

    /// Whether a row is the header again, as where files have been joined.
    pub fn repeats_header(&self, row: Row<'_>) -> bool {
        let mut cells = row.iter().zip(&self.names).skip(1);
        self.names.get(1).is_some_and(|name| !name.is_empty())
            && row.len() > 1
            && cells.all(|(cell, name)| is_same(cell, name))
    }
}

fn most_numeric<'a>(splits: &'a [Split<'a>]) -> &'a Split<'a> {
    // If tabs part all the numbers, any spaces are inside text, as in `pole 7`.
    let holds_numbers = |cell: &str| cell.contains(' ') && cell.split_whitespace().all(is_number);
    let is_tabbed = |row: &Row<'_>| row.filled() > 1 && !row.iter().any(holds_numbers);
    let tabbed = |split: &&Split<'_>| split.separator == b'\t';
    let by_tabs = splits
        .iter()
        .find(tabbed)
        .and_then(|split| split.rows.last());
    let fit = |split: &&Split<'_>| {
        let found: usize = split.rows.iter().map(|&row| numbers(row)).sum();
        match split.separator {
            b' ' if by_tabs.is_some_and(is_tabbed) => (0, 0),
            b' ' => (found, 0),
            _ => (found, split.rows[split.rows.len() - 1].len()),
        }
    };
    splits.iter().rev().max_by_key(fit).unwrap_or(&splits[0])
}

impl Split<'_> {
    /// A row's cells as names, without the mark of a comment.
    fn names(&self, at: usize) -> Vec<String> {
        let mut names: Vec<String> = self.rows[at].iter().map(Into::into).collect();
        names[0] = names[0].trim_start_matches(['#', '/', ' ']).into();
        names.split_off(usize::from(self.separator == b' ' && names[0].is_empty()))
    }

    /// The columns in which a row names one of `roles`.
    fn headings(&self, at: usize, roles: &[Role], options: &Options) -> Vec<usize> {
        let names = if at < self.rows.len() {
            self.names(at)
        } else {
            Vec::new()
        };
        let given = roles.iter().filter_map(|role| options.columns.get(role));
        let given: Vec<_> = given.flatten().flat_map(|n| named(&names, n)).collect();
        let is_usual = |name: &str| roles.iter().any(|role| role.is_usual(name));
        let is_heading = |at: &usize| given.contains(at) || is_usual(&names[*at]);
        (0..names.len()).filter(is_heading).collect()
    }

    fn axes(&self, at: usize, options: &Options) -> Vec<usize> {
        self.headings(at, &[Role::X, Role::Y, Role::Lon, Role::Lat], options)
    }

    fn is_header(&self, at: usize, options: &Options) -> bool {
        let below = self.rows.get(at + 1..).unwrap_or_default();
        if self.axes(at, options).len() >= 2 {
            // A title or a comment may mention "x, y" too.
            let width = self.names(at).len();
            let is_remark = self.rows[at].is_comment() || self.separator == b' ';
            let fits = |row: &Row<'_>| row.len() == width || (!is_remark && row.len() > 1);
            let is_title = self.axes(at + 1, options).len() >= 2;
            return !is_title && (below.is_empty() || below.iter().any(fits));
        }
        // A title may be the one word "Coordinates".
        let cell = |column| below.first().map_or("", |row| row.get(column));
        let holds_shapes =
            |column| SHAPE.is_match(&cell(column).chars().take(20).collect::<String>());
        let columns = self.headings(at, &[Role::Geometry, Role::Position], options);
        // Only the right separator leaves the row below as wide as this one.
        let is_as_wide = |row: &Row<'_>| row.filled() <= self.rows[at].len();
        let mut columns = columns
            .into_iter()
            .filter(|_| below.first().is_none_or(is_as_wide));
        // Under any other separator, the two columns `lat,lon` would pass for one.
        let is_one = |column| {
            self.separator == b','
                || self.rows[at].len() > 1
                || !self.rows[at].get(column).contains(',')
        };
        columns.any(|column| holds_shapes(column) || (is_one(column) && is_pair(cell(column))))
    }

    fn below_header(&self, header: usize, options: &Options) -> Result<Layout, Fault> {
        let (names, axes) = (self.names(header), self.axes(header, options));
        let all = |row: &Row<'_>, test: fn(&str) -> bool| {
            !axes.is_empty() && axes.iter().all(|&column| test(row.get(column)))
        };
        let is_data = |row: &&Row<'_>| row.len() == names.len() && all(row, is_number);
        if self.rows[..header]
            .iter()
            .filter(is_data)
            .any(|row| !row.is_comment())
        {
            let problem = "there are rows of data above the header";
            return Err(Fault::new(problem, Some(Remedy::Skip)));
        }
        let is_units = |row: &&Row<'_>| all(row, |cell| UNIT.is_match(cell));
        let units = self.rows[header + 1..].iter().take_while(is_units).count();
        Ok(self.layout(names, header + 1 + units, false))
    }

    /// The table starts at the first row of numbers. A row above it that is as wide is its header.
    fn by_numbers(&self) -> Layout {
        let rows = &self.rows;
        let fullest = rows
            .iter()
            .max_by_key(|&&row| numbers(row))
            .unwrap_or(&rows[0]);
        // Titles may hold a number too, but are not as wide as the table.
        let is_data = |&row: &Row<'_>| match numbers(row) {
            0 => false,
            1 => row.filled() == fullest.filled(),
            count => row.len() == fullest.len() || count == row.filled(),
        };
        let Some(mut first) = rows.iter().position(is_data) else {
            return self.layout(self.names(0), 1, false);
        };
        first += usize::from(numbers_columns(&rows[first..]));
        let widths = rows[first].filled()..=rows[first].len();
        let mut above = (0..first).rev().map(|at| self.names(at));
        let names = above.find(|names| widths.contains(&filled(names)));
        self.layout(names.unwrap_or_default(), first, true)
    }

    /// With `widen`, the first row may have more columns than there are names.
    fn layout(&self, mut names: Vec<String>, first: usize, widen: bool) -> Layout {
        let rows = self.rows[first..].iter().filter(|row| !row.is_comment());
        let sample: Vec<Vec<String>> = rows.map(|r| r.iter().map(Into::into).collect()).collect();
        let mut least = filled(&names).max(1);
        if let Some(row) = sample.first().filter(|_| widen) {
            least = least.max(filled(row));
        }
        names.resize(least.max(names.len()), String::new());
        Layout {
            separator: self.separator,
            names,
            start: self.rows[..first].last().map_or(0, |row| row.end + 1),
            sample,
            least,
        }
    }
}

fn filled(cells: &[String]) -> usize {
    cells.len() - cells.iter().rev().take_while(|c| c.is_empty()).count()
}

fn numbers(row: Row<'_>) -> usize {
    let cells = row.iter().filter(|_| !row.is_comment());
    cells.filter(|cell| is_number(cell)).count()
}

/// Whether the first row is the header `0,1,2` that data frames write for unnamed columns.
fn numbers_columns(rows: &[Row<'_>]) -> bool {
    let has_index = rows[0].get(0).is_empty();
    let names: Vec<_> = rows[0].iter().skip(usize::from(has_index)).collect();
    let counts_up = (names.iter().zip(0..)).all(|(name, at)| name.parse() == Ok(at));
    // A frame writes even a whole float as `1.0`. The likelier that this is a point, as `0` or `0,1`
    // is, the more of the later numbers must be written so.
    let telling = if names.len() > 2 {
        names.len()
    } else {
        usize::MAX
    };
    let later = rows[1..].iter().flat_map(|row| row.iter());
    let mut later = later.filter(|cell| is_number(cell)).take(telling);
    counts_up && rows.len() > 1 && (has_index || later.all(|cell| cell.parse::<i64>().is_err()))
}
