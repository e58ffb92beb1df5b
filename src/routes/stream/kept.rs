//! The trips that are stored whole: every medoid, and every trip that may yet become one.

use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;

use super::contents::Contents;
use crate::gap::{Outlines, POINTS};
use crate::runtime::{Allocation, Footprint, Stored};
use crate::stream::store::{ColumnFile, Folder, KEPT_TRIPS, MappedFolder, Unmapped};
use crate::trajectory::{Growable, outlines};
use crate::{Collection, Error, Result, Runtime, Trajectories};

/// About how many points are read or written at a time.
const PIECE_POINTS: usize = 1 << 18;

/// The files of the kept trips, while they are written.
pub(super) struct KeptFiles {
    indices: ColumnFile<i64>,
    ends: ColumnFile<i64>,
    points: ColumnFile<f64>,
    times: ColumnFile<f64>,
}

impl KeptFiles {
    pub fn open(folder: &Folder, dimension: usize) -> Result<Self> {
        let [indices, ends, points, times] = KEPT_TRIPS.map(|name| folder.file(name));
        Ok(Self {
            indices: ColumnFile::open(indices, None)?,
            ends: ColumnFile::open(ends, None)?,
            points: ColumnFile::open(points, Some(dimension))?,
            times: ColumnFile::open(times, None)?,
        })
    }

    /// Writes some `paths` after `contents`, and returns the new contents. Each is given by its
    /// position and its number in the stream.
    pub fn write(
        &self,
        mut contents: Contents,
        paths: &Trajectories,
        wanted: &[(usize, usize)],
    ) -> Result<Contents> {
        let (mut points, mut times) = (Vec::<f64>::new(), Vec::<f64>::new());
        for piece in pieces(wanted, |&(path, _)| paths.item_len(path)) {
            let (first, mut ends) = (contents.points, Vec::new());
            for &(path, _) in piece {
                points.extend(paths.path(path));
                times.extend(
                    paths
                        .path_times(path)
                        .filter(|_| contents.timed)
                        .unwrap_or_default(),
                );
                contents.points += paths.item_len(path);
                ends.push(contents.points as i64);
            }
            let indices: Vec<_> = piece.iter().map(|&(_, trip)| trip as i64).collect();
            self.indices.write(contents.trips, &indices)?;
            self.ends.write(contents.trips, &ends)?;
            self.points.write(first, &points)?;
            self.times.write(first, &times)?;
            contents.trips += piece.len();
            points.clear();
            times.clear();
        }
        Ok(contents)
    }

    pub fn seal(&self, contents: &Contents) -> Result<()> {
        self.indices.seal(contents.trips)?;
        self.ends.seal(contents.trips)?;
        self.points.seal(contents.points)?;
        self.times.seal(contents.time_count())
    }
}

/// The kept trips. Reading them leaves little resident.
#[derive(Debug)]
pub(super) struct Kept {
    pub contents: Contents,
    /// Each one's number in the stream, rising.
    pub indices: Stored<i64>,
    ends: Stored<i64>,
    points: Unmapped,
    times: Unmapped,
    folder: PathBuf,
}

impl Kept {
    pub fn load(folder: &mut MappedFolder, contents: Contents) -> Result<Self> {
        let [indices, ends, points, times] = KEPT_TRIPS;
        Ok(Self {
            indices: folder.array(indices, &[contents.trips])?,
            ends: folder.array(ends, &[contents.trips])?,
            points: Unmapped::open(
                folder.path.join(points),
                &[contents.points, contents.dimension],
            )?,
            times: Unmapped::open(folder.path.join(times), &[contents.time_count()])?,
            folder: folder.path.clone(),
            contents,
        })
    }

    /// The names and the contents of the files that are not mapped.
    pub fn unmapped_files(&self) -> Result<[(&'static str, Vec<u8>); 2]> {
        let [_, _, points, times] = KEPT_TRIPS;
        Ok([
            (points, self.points.whole_file()?),
            (times, self.times.whole_file()?),
        ])
    }

    /// The trips with these numbers, in this order.
    pub fn paths(&self, trips: &[usize]) -> Result<Trajectories> {
        self.gather(&self.spans(trips)?, self.contents.timed)
    }

    /// Calls `visit` with a few of `trips` at a time, and their paths.
    pub fn for_each_piece(
        &self,
        trips: &[usize],
        mut visit: impl FnMut(&[usize], &Trajectories) -> Result<()>,
    ) -> Result<()> {
        let (spans, mut done) = (self.spans(trips)?, 0);
        pieces(&spans, Range::len)
            .into_iter()
            .try_for_each(|piece| {
                done += piece.len();
                visit(
                    &trips[done - piece.len()..done],
                    &self.gather(piece, self.contents.timed)?,
                )
            })
    }

    /// The outlines of the trips with these numbers. It must run on the runtime's threads.
    pub fn outlines(&self, trips: &[usize], directed: bool, runtime: &Runtime) -> Result<Outlines> {
        Footprint::OUTLINES.check_counts(|| (0, trips.len()))?;
        let outline = |spans| outlines(&self.gather(spans, false)?, POINTS, runtime);
        let (spans, mut all) = (self.spans(trips)?, outline(&[])?);
        // A thread that waits for its outlines could start every other piece meanwhile.
        for pieces in pieces(&spans, Range::len).chunks(runtime.thread_count()) {
            for piece in pieces.par_iter().copied().map(outline).collect::<Vec<_>>() {
                all.append(&piece?)?;
            }
        }
        Outlines::from_forward(all, self.contents.reference.space, directed)
    }

    /// Where the points of these trips are.
    fn spans(&self, trips: &[usize]) -> Result<Vec<Range<usize>>> {
        let span = |&trip: &usize| {
            let row = self.indices.binary_search(&(trip as i64)).ok()?;
            let start = row.checked_sub(1).map_or(0, |before| self.ends[before]) as usize;
            let end = self.ends[row] as usize;
            (start < end && end <= self.contents.points).then_some(start..end)
        };
        let spans = trips.iter().map(span).collect::<Option<_>>();
        self.indices.release(0..self.contents.trips);
        self.ends.release(0..self.contents.trips);
        spans.ok_or_else(|| self.damaged())
    }

    fn gather(&self, spans: &[Range<usize>], with_times: bool) -> Result<Trajectories> {
        let mut offsets = vec![0];
        for span in spans {
            offsets.push(offsets[offsets.len() - 1] + span.len());
        }
        let copy = |values: &Unmapped, width: usize| {
            let allocation = Allocation {
                what: format_args!("{} medoids", spans.len()),
                advice: "take those of a coarser level, or of the busy routes alone",
            };
            let mut copied = allocation.zeros(offsets[spans.len()] as u128 * width as u128)?;
            let mut filled = 0;
            for run in spans.chunk_by(|a, b| a.end == b.start) {
                let len = (run[run.len() - 1].end - run[0].start) * width;
                values.read(run[0].start * width, &mut copied[filled..][..len])?;
                filled += len;
            }
            Result::<_>::Ok(copied)
        };
        let (dimension, reference) = (self.contents.dimension, &self.contents.reference);
        let points = copy(&self.points, dimension)?;
        let times = with_times.then(|| copy(&self.times, 1)).transpose()?;
        Trajectories::from_stored(reference.space, dimension, points, offsets, times)
            .ok_or_else(|| self.damaged())?
            .with_reference(reference.clone())
    }

    fn damaged(&self) -> Error {
        Error::malformed(&self.folder)("it is damaged: a kept trip is missing or out of range")
    }
}

/// Runs of `paths` that have about [`PIECE_POINTS`] points, or outlines of as many.
fn pieces<T>(paths: &[T], points: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut filled = 0;
    let is_last = |path: &T| {
        filled = filled * usize::from(filled < PIECE_POINTS) + points(path).max(POINTS);
        filled >= PIECE_POINTS
    };
    let ends: Vec<_> = paths.iter().map(is_last).collect();
    let mut rest = paths;
    let runs = ends.split_inclusive(|&is_last| is_last);
    runs.filter_map(|run| rest.split_off(..run.len())).collect()
}
