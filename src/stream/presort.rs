//! Bucketing a whole stream by position on disk.

use std::path::Path;

use rand::RngExt;
use rayon::prelude::*;

use super::generator;
use super::points::Points;
use super::split::{Entry, bisect};
use super::store::ColumnFile;
use super::summary::Members;
use crate::{Result, Runtime};

/// The most buckets that one is split into at a time. Each needs an open file.
const FAN_OUT: usize = 64;
const SAMPLES_PER_BUCKET: usize = 128;
/// Coordinates that are sorted into buckets at a time.
const CHUNK_VALUES: usize = 1 << 20;

/// Points on disk, in input order, each followed by its input row.
pub(super) struct Bucket {
    file: ColumnFile<f64>,
    dimension: usize,
    pub len: usize,
}

impl Bucket {
    pub fn new(folder: &Path, dimension: usize) -> Result<Self> {
        Ok(Self {
            file: ColumnFile::scratch(folder, dimension + 1)?,
            dimension,
            len: 0,
        })
    }

    /// Appends the next rows of the input.
    pub fn push(&mut self, points: Points<'_>) -> Result<()> {
        let mut records = Vec::with_capacity(points.len() * (self.dimension + 1));
        for (row, point) in (self.len..).zip(points.rows()) {
            records.extend(point.iter().chain([&(row as f64)]));
        }
        self.append(&records)
    }

    fn append(&mut self, records: &[f64]) -> Result<()> {
        self.file.write(self.len, records)?;
        self.len += records.len() / (self.dimension + 1);
        Ok(())
    }

    /// Calls `visit` on compact groups of at most `capacity` points, which together are the bucket.
    pub fn visit_sorted(
        &self,
        capacity: usize,
        folder: &Path,
        runtime: &Runtime,
        visit: &mut dyn FnMut(Members<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.len > capacity {
            // Aiming below the capacity leaves room for the error of a sample.
            let parts = (self.len * 3 / 2).div_ceil(capacity).min(FAN_OUT);
            for part in self.split(parts, folder, runtime)? {
                part.visit_sorted(capacity, folder, runtime, visit)?;
            }
        } else if self.len > 0 {
            let (values, rows) = separate(&self.file.read(0, self.len)?, self.dimension);
            visit(Members {
                points: Points::new(&values, self.dimension)?,
                first: rows[0] as usize,
                indices: Some(&rows),
                extents: None,
            })?;
        }
        Ok(())
    }

    fn split(&self, parts: usize, folder: &Path, runtime: &Runtime) -> Result<Vec<Self>> {
        let (cuts, width) = (self.cuts(parts)?, self.dimension + 1);
        let buckets = (0..parts).map(|_| Self::new(folder, self.dimension));
        let mut buckets = buckets.collect::<Result<Vec<_>>>()?;
        let chunk_len = CHUNK_VALUES.div_ceil(width);
        for first in (0..self.len).step_by(chunk_len) {
            runtime.check()?;
            let records = self.file.read(first, chunk_len.min(self.len - first))?;
            let pieces = records.par_chunks(chunk_len.div_ceil(8) * width);
            let pieces: Vec<_> = pieces
                .map(|piece| {
                    let room = || Vec::with_capacity(piece.len() / parts * 5 / 4);
                    let mut sorted: Vec<Vec<f64>> = (0..parts).map(|_| room()).collect();
                    for record in piece.chunks_exact(width) {
                        sorted[part_of(&cuts, record)].extend(record.iter());
                    }
                    sorted
                })
                .collect();
            let outputs = buckets.par_iter_mut().enumerate();
            outputs.try_for_each(|(part, bucket)| {
                let shares: Vec<&[f64]> = pieces.iter().map(|piece| &piece[part][..]).collect();
                bucket.append(&shares.concat())
            })?;
        }
        Ok(buckets)
    }

    /// The k-d cuts of a sample. Cut `i` separates part `i` from part `i + 1`.
    fn cuts(&self, parts: usize) -> Result<Vec<Cut>> {
        let mut random = generator(0, &[self.len as u64]);
        let mut records = Vec::new();
        for _ in 0..parts * SAMPLES_PER_BUCKET {
            records.extend(self.file.read(random.random_range(0..self.len), 1)?);
        }
        let (values, rows) = separate(&records, self.dimension);
        let sample = Points::new(&values, self.dimension)?;
        let mut entries = Entry::all(sample.len());
        let mut cuts = vec![Cut::default(); parts - 1];
        let mut spans = vec![(0, parts)];
        while let Some((low, high)) = spans.pop() {
            if high - low > 1 {
                let middle = usize::midpoint(low, high);
                let span = &mut entries[low * SAMPLES_PER_BUCKET..high * SAMPLES_PER_BUCKET];
                let count = (middle - low) * SAMPLES_PER_BUCKET;
                let axis = bisect(sample, span, count);
                let key = |entry: &Entry| (sample.row(entry.row())[axis], rows[entry.row()]);
                span.select_nth_unstable_by(count, |a, b| {
                    let (a, b) = (key(a), key(b));
                    (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.cmp(&b.1))
                });
                let (value, row) = key(&span[count]);
                let row = row as f64;
                cuts[middle - 1] = Cut { axis, value, row };
                spans.extend([(low, middle), (middle, high)]);
            }
        }
        Ok(cuts)
    }
}

/// A plane across one axis. Points on it go by their row, so that even identical ones divide.
#[derive(Clone, Copy, Default)]
struct Cut {
    axis: usize,
    value: f64,
    row: f64,
}

fn part_of(cuts: &[Cut], record: &[f64]) -> usize {
    let (mut low, mut high) = (0, cuts.len() + 1);
    while high - low > 1 {
        let middle = usize::midpoint(low, high);
        let Cut { axis, value, row } = cuts[middle - 1];
        let tie = (record[axis] == value) & (record[record.len() - 1] < row);
        let below = (record[axis] < value) | tie;
        (low, high) = std::hint::select_unpredictable(below, (low, middle), (middle, high));
    }
    low
}

/// The coordinates of some records, and their rows.
fn separate(records: &[f64], dimension: usize) -> (Vec<f64>, Vec<i64>) {
    let records = records.chunks_exact(dimension + 1);
    let mut values = Vec::with_capacity(records.len() * dimension);
    let rows = records.map(|record| {
        values.extend(record[..dimension].iter());
        record[dimension] as i64
    });
    let rows = rows.collect();
    (values, rows)
}
