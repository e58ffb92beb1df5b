//! How a table is understood, be its rows fixes of paths or points of a cloud.
//!
//! | Step | Module |
//! |---|---|
//! | Text is split into rows of cells | `cells` |
//! | The first rows show the separator and the header | `layout` |
//! | The header's names show what each column holds | `names`, then `roles` or `cloud` |
//! | Files are read once, each column by its role | `pieces`, `read`, `numbers`, `times`, `labels` |
//! | Rows with no position, and faulty clocks, are found in rows from any format | `positions`, `order` |

mod cells;
pub(crate) mod cloud;
mod dates;
mod labels;
mod layout;
mod names;
mod numbers;
mod order;
mod pieces;
mod polylines;
mod positions;
mod read;
mod roles;
mod times;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use cells::{Cells, Row, count_lines};
pub use labels::{Labels, Texts};
pub(crate) use layout::Layout;
pub use names::Role;
pub use numbers::{MISSING, Numbers};
pub(crate) use numbers::{decimal_mark, number};
pub use order::{OrderFindings, review_order};
pub use polylines::{Polylines, parse_polylines};
pub use positions::rows_without_position;
pub use read::{TextReader, TextTable};
pub use roles::{Geometry, Roles};
pub use times::{TimeColumn, Times};

use crate::Error;

/// What the user said about a table. Whatever is not said is found out.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of each role's columns. An empty list means that the role has none.
    pub columns: HashMap<Role, Vec<String>>,
    pub geographic: Option<bool>,
    pub time_format: Option<String>,
    pub decimal_comma: Option<bool>,
    /// The names of the columns of a file that has no header.
    pub names: Option<Vec<String>>,
    /// The number of lines to pass over at the top of each file.
    pub skip: usize,
}

/// Why a table cannot be read for sure.
#[derive(Debug, thiserror::Error)]
#[error("{}{problem}", row.map_or_default(|row| format!("data row {} ", row + 1)))]
pub struct Fault {
    pub problem: String,
    pub remedy: Option<Remedy>,
    /// The table's columns, if the user has to choose among them.
    pub columns: Vec<String>,
    /// The data row, from 0, that `problem` goes on from.
    pub row: Option<usize>,
    /// The position of the file among those that were read.
    pub file: usize,
}

/// The option that would settle a fault. Each front end spells it in its own way.
#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    Column(Role),
    Coordinates,
    Space,
    Axes,
    Names,
    Skip,
    DecimalComma,
    DecimalPoint,
    TimeFormat,
    DateColumn,
}

impl Fault {
    fn new(problem: impl Into<String>, remedy: Option<Remedy>) -> Self {
        Self {
            problem: problem.into(),
            remedy,
            columns: Vec::new(),
            row: None,
            file: 0,
        }
    }

    fn in_file(self, file: usize) -> Self {
        Self { file, ..self }
    }

    fn in_cell(row: usize, cell: &str, column: &str, problem: &str) -> Self {
        let (cell, column) = (quoted(cell), quoted(column));
        let problem = format!("has {cell} in column {column}, which {problem}");
        Self {
            row: Some(row),
            ..Self::new(problem, None)
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Table(Box::new(fault))
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.chars().take(60).collect::<String>())
}

/// Rows of points, not yet grouped into paths.
#[derive(Clone, Copy)]
pub struct Fixes<'a> {
    /// The path of each run of rows, below `path_count`.
    pub paths: &'a [usize],
    /// The number of rows in each run, if that is not 1.
    pub lengths: Option<&'a [usize]>,
    pub path_count: usize,
    pub axes: &'a [&'a [f64]],
    pub geographic: bool,
}

impl Fixes<'_> {
    fn runs(self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut rows = 0..0;
        self.paths.iter().enumerate().map(move |(run, &path)| {
            rows = rows.end..rows.end + self.lengths.map_or(1, |lengths| lengths[run]);
            (path, rows.clone())
        })
    }

    /// The distance between two rows in the unit of the axes, which is enough to compare steps.
    fn step(self, a: usize, b: usize) -> f64 {
        let square = |axis: &&[f64]| match (axis[a] - axis[b]).abs() {
            change if self.geographic && change > 180.0 => (360.0 - change).powi(2),
            change => change.powi(2),
        };
        self.axes.iter().map(square).sum::<f64>().sqrt()
    }
}
