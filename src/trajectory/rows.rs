//! From a table with one row a point to paths.

use std::hash::Hash;

use foldhash::HashMap;

use super::{Space, Trajectories};
use crate::{Error, Result};

impl Trajectories {
    /// Groups a table with one row a point. `columns` holds one slice an axis.
    ///
    /// Paths come in the order in which their ids first appear, and take those ids. Points are
    /// ordered by time if there is one, and otherwise as they came.
    ///
    /// # Errors
    /// If the slices differ in length, and as [`push`](super::TrajectoriesBuilder::push).
    pub fn from_rows<Id: Hash + Eq + ToString + Copy>(
        ids: &[Id],
        columns: &[&[f64]],
        times: Option<&[f64]>,
        space: Space,
    ) -> Result<Self> {
        let mut builder = Self::builder(columns.len(), space)?;
        for column in columns.iter().chain(&times) {
            Error::check_count("values in a column", column.len(), ids.len())?;
        }
        builder.reserve(ids.len(), times.is_some())?;
        let groups = Groups::new(ids);
        let (mut path, mut path_times) = (Vec::new(), Vec::new());
        for rows in groups.iter() {
            path.clear();
            for &row in rows {
                path.extend(columns.iter().map(|column| column[row]));
            }
            if let Some(times) = times {
                path_times.clear();
                path_times.extend(rows.iter().map(|&row| times[row]));
            }
            builder.push(&path, times.map(|_| &path_times[..]))?;
        }
        builder
            .build()
            .with_ids(groups.iter().map(|rows| ids[rows[0]]))
    }
}

/// The row numbers of each id, by a counting sort.
struct Groups {
    rows: Vec<usize>,
    starts: Vec<usize>,
}

impl Groups {
    fn new<Id: Hash + Eq + Copy>(ids: &[Id]) -> Self {
        // Rows of one path mostly stand together, so a run needs one look-up.
        let runs = || ids.chunk_by(|a, b| a == b);
        let mut numbers = HashMap::default();
        let mut starts = vec![0];
        for run in runs() {
            let number = *numbers.entry(run[0]).or_insert_with(|| {
                starts.push(0);
                starts.len() - 2
            });
            starts[number + 1] += run.len();
        }
        for number in 1..starts.len() {
            starts[number] += starts[number - 1];
        }
        let mut next = starts.clone();
        let mut rows = vec![0; ids.len()];
        let mut row = 0;
        for run in runs() {
            let slot = &mut next[numbers[&run[0]]];
            for _ in run {
                rows[*slot] = row;
                *slot += 1;
                row += 1;
            }
        }
        Self { rows, starts }
    }

    fn iter(&self) -> impl Iterator<Item = &[usize]> {
        self.starts
            .windows(2)
            .map(|bounds| &self.rows[bounds[0]..bounds[1]])
    }
}
