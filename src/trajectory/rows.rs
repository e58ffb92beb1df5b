//! From a table with one row a point to paths.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::builder::{check_points, sort_by_time};
use super::{Space, Trajectories};
use crate::runtime::Allocation;
use crate::{Error, Result, Runtime};

/// Every share reads all the ids, so more shares would only compete for memory.
const MOST_SHARES: usize = 8;
/// Fewer rows than this are copied sooner than another thread could wake.
const LEAST_SHARE: usize = 1 << 14;

impl Trajectories {
    /// Groups a table with one row a point. `columns` holds one slice an axis.
    ///
    /// Paths come in the order in which their ids first appear, and take those ids. Points are
    /// ordered by time if there is one, and otherwise as they came.
    ///
    /// # Errors
    /// If the slices differ in length, and as [`push`](super::TrajectoriesBuilder::push).
    pub fn from_rows<Id: Hash + Eq + ToString + Copy + Sync>(
        ids: &[Id],
        columns: &[&[f64]],
        times: Option<&[f64]>,
        space: Space,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::from_runs(ids, None, columns, times, space, runtime)
    }

    /// As [`Trajectories::from_rows`], but id `i` stands for `lengths[i]` rows, one or more.
    pub(crate) fn from_runs<Id: Hash + Eq + ToString + Copy + Sync>(
        ids: &[Id],
        lengths: Option<&[usize]>,
        columns: &[&[f64]],
        times: Option<&[f64]>,
        space: Space,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut paths = Self::builder(columns.len(), space)?.build();
        Error::check_count("lengths", lengths.map_or(ids.len(), <[_]>::len), ids.len())?;
        let groups = Groups::new(Runs { ids, lengths });
        let rows = groups.offsets[groups.names.len()];
        for column in columns.iter().chain(&times) {
            Error::check_count("values in a column", column.len(), rows)?;
        }
        let allocation = Allocation {
            what: format_args!("a collection of {rows} points"),
            advice: "read fewer rows at a time",
        };
        let times = times.filter(|times| !times.is_empty());
        let mut coordinates = allocation.zeros(rows as u128 * columns.len() as u128)?;
        let mut ordered_times = allocation.zeros(times.map_or(0, <[f64]>::len) as u128)?;

        let count = (rows / LEAST_SHARE).clamp(1, runtime.thread_count().min(MOST_SHARES));
        let (mut free, mut free_times) = (&mut coordinates[..], &mut ordered_times[..]);
        let shares = groups.split(count).map(|paths| {
            let points = groups.offsets[paths.end] - groups.offsets[paths.start];
            Share {
                paths,
                coordinates: free
                    .split_off_mut(..points * columns.len())
                    .unwrap_or_default(),
                times: free_times.split_off_mut(..points).unwrap_or_default(),
            }
        });
        let shares: Vec<_> = shares.collect();
        let fill = |mut share: Share| {
            share.fill(&groups, columns, times);
            share.finish(&groups.offsets, columns.len(), space, runtime)
        };
        // In order, so that the fault named is the first at any number of threads.
        let outcomes: Vec<_> = match count {
            1 => shares.into_iter().map(fill).collect(),
            _ => runtime.install(|| Ok(shares.into_par_iter().map(fill).collect()))?,
        };
        for largest in outcomes {
            paths.largest = paths.largest.max(largest?);
        }
        paths.coordinates = coordinates;
        paths.times = times.map(|_| ordered_times);
        paths.offsets = groups.offsets;
        paths.with_ids(groups.names)
    }
}

/// The ids of all rows. Rows of one path mostly stand together, and a run needs one look-up.
#[derive(Clone, Copy)]
struct Runs<'a, Id> {
    ids: &'a [Id],
    lengths: Option<&'a [usize]>,
}

impl<Id: Eq + Copy> Runs<'_, Id> {
    fn iter(self) -> impl Iterator<Item = (Id, Range<usize>)> {
        let (mut entries, mut rows) = (0..0, 0..0);
        self.ids.chunk_by(Id::eq).map(move |run| {
            entries = entries.end..entries.end + run.len();
            let total = |lengths: &[usize]| lengths[entries.clone()].iter().sum();
            rows = rows.end..rows.end + self.lengths.map_or(run.len(), total);
            (run[0], rows.clone())
        })
    }
}

/// Each run's path, and where that path goes.
struct Groups<'a, Id> {
    runs: Runs<'a, Id>,
    paths: Vec<usize>,
    names: Vec<Id>,
    offsets: Vec<usize>,
}

impl<'a, Id: Hash + Eq + Copy> Groups<'a, Id> {
    fn new(runs: Runs<'a, Id>) -> Self {
        let (mut known, mut paths) = (HashMap::default(), Vec::new());
        let (mut names, mut offsets) = (Vec::new(), vec![0]);
        for (id, rows) in runs.iter() {
            let path = *known.entry(id).or_insert_with(|| {
                names.push(id);
                offsets.push(0);
                names.len() - 1
            });
            offsets[path + 1] += rows.len();
            paths.push(path);
        }
        for path in 1..offsets.len() {
            offsets[path] += offsets[path - 1];
        }
        Self {
            runs,
            paths,
            names,
            offsets,
        }
    }

    /// Ranges of paths with about as many points each.
    fn split(&self, count: usize) -> impl Iterator<Item = Range<usize>> {
        let points = self.offsets[self.names.len()];
        let bound = move |share: usize| {
            let point = points.min(points.div_ceil(count) * share);
            self.offsets.partition_point(|&offset| offset < point)
        };
        (0..count).map(move |share| bound(share)..bound(share + 1))
    }
}

/// The paths that one thread fills, and their part of the collection.
struct Share<'a> {
    paths: Range<usize>,
    coordinates: &'a mut [f64],
    /// Empty if there are none.
    times: &'a mut [f64],
}

impl Share<'_> {
    /// Copies its paths' rows into place, in the order in which they came.
    fn fill<Id: Hash + Eq + Copy>(
        &mut self,
        groups: &Groups<Id>,
        columns: &[&[f64]],
        times: Option<&[f64]>,
    ) {
        let first = groups.offsets[self.paths.start];
        let starts = groups.offsets[self.paths.clone()].iter();
        let mut next: Vec<_> = starts.map(|start| start - first).collect();
        for ((_, rows), path) in groups.runs.iter().zip(&groups.paths) {
            let Some(point) = next.get_mut(path.wrapping_sub(self.paths.start)) else {
                continue;
            };
            for row in rows {
                let values = &mut self.coordinates[*point * columns.len()..];
                for (value, column) in values.iter_mut().zip(columns) {
                    *value = column[row];
                }
                if let Some(times) = times {
                    self.times[*point] = times[row];
                }
                *point += 1;
            }
        }
    }

    /// Checks and orders each path, and gives the largest magnitude of a coordinate.
    fn finish(
        self,
        offsets: &[usize],
        dimension: usize,
        space: Space,
        runtime: &Runtime,
    ) -> Result<f64> {
        let (first, mut largest) = (offsets[self.paths.start], 0.0);
        for path in self.paths {
            runtime.check()?;
            let (start, end) = (offsets[path] - first, offsets[path + 1] - first);
            let coordinates = &mut self.coordinates[start * dimension..end * dimension];
            let times = self.times.get_mut(start..end).unwrap_or_default();
            largest = check_points(space, dimension, path, coordinates, times)?.max(largest);
            sort_by_time(coordinates, times);
        }
        Ok(largest)
    }
}
