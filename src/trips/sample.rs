//! The fixes of a log that its limits are chosen from.

use std::ops::Range;

use super::fixes::Fixes;
use super::survey::{Survey, window_at, window_step};
use super::{Cutter, TripOptions};
use crate::{Collection, Error, Result, Runtime, Trajectories, TrajectoriesBuilder};

/// Trial cuts are made in this many slices of the log, of this many fixes.
const SLICES: usize = 16;
const SLICE: usize = 1 << 14;

/// All that [`trips`](super::trips) would look at to choose its limits, for a log that is too large
/// to hold. It is gathered from parts of whole paths, and its size does not grow with the log.
pub struct LogSample {
    fix_count: usize,
    seen: usize,
    /// One path for each window of the survey, and one for each slice.
    excerpts: Option<[TrajectoriesBuilder; 2]>,
}

impl LogSample {
    /// An empty sample of a log whose parts have this many fixes in all.
    #[must_use]
    pub fn new(fix_count: usize) -> Self {
        Self {
            fix_count,
            seen: 0,
            excerpts: None,
        }
    }

    /// Takes its share of the log's next paths.
    ///
    /// # Errors
    /// If their points are not like those of the parts before.
    pub fn add(&mut self, part: &Trajectories) -> Result<()> {
        let excerpts = &mut self.excerpts;
        let [windows, sliced] =
            excerpts.get_or_insert_with(|| [(); 2].map(|()| part.builder_like()));
        let copy = |excerpt: &mut TrajectoriesBuilder, fixes: Range<usize>| {
            let width = part.dimension();
            let points = &part.coordinates()[fixes.start * width..fixes.end * width];
            excerpt.push(points, part.times().map(|times| &times[fixes]))
        };
        let step = window_step(self.fix_count);
        let first = self.seen.next_multiple_of(step) - self.seen;
        for fix in (first..part.total_len()).step_by(step) {
            copy(windows, window_at(Fixes::new(part), fix))?;
        }
        for slice in slices(part, self.seen, self.fix_count) {
            copy(sliced, slice)?;
        }
        self.seen += part.total_len();
        Ok(())
    }

    /// What cuts each part as it would be cut within the whole log.
    ///
    /// # Errors
    /// Unless every part has been added, and as [`trips`](super::trips).
    pub fn cutter(self, options: &TripOptions, runtime: &Runtime) -> Result<Cutter> {
        Error::check_count("fixes", self.seen, self.fix_count)?;
        let excerpts = self.excerpts.ok_or(Error::NoPaths)?;
        let [windows, sliced] = excerpts.map(TrajectoriesBuilder::build);
        let starts = &windows.offsets()[..windows.len()];
        let survey = Survey::of_windows(Fixes::new(&windows), starts, None, runtime)?;
        let all: Vec<_> = (0..sliced.len()).map(|path| sliced.points(path)).collect();
        Cutter::new(&sliced, &all, survey, options, runtime)
    }
}

/// Parts of paths from all over a log of `total` fixes, or all of a small log. Only those in `part`
/// are given, which comes after the first `before` fixes.
pub(super) fn slices(part: &Trajectories, before: usize, total: usize) -> Vec<Range<usize>> {
    let offsets = part.offsets();
    let (count, len) = if total <= SLICES * SLICE {
        (1, total)
    } else {
        (SLICES, SLICE)
    };
    let slices = (0..count).flat_map(|slice| {
        let start = slice * (total / count);
        let [start, end] = [start, start + len].map(|fix| fix.saturating_sub(before));
        let first = offsets.partition_point(|&offset| offset <= start) - 1;
        let paths = (first..part.len()).take_while(move |&path| offsets[path] < end);
        paths.map(move |path| offsets[path].max(start)..offsets[path + 1].min(end))
    });
    slices.collect()
}
