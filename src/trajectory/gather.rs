//! New paths from stretches of the points of old ones.

use std::ops::Range;

use rayon::prelude::*;

use super::Trajectories;
use super::builder::largest_magnitude;
use crate::runtime::Allocation;
use crate::{Result, Runtime};

/// The most points that a thread copies at a time.
const BATCH_POINTS: usize = 1 << 16;

impl Trajectories {
    /// A path of each list of stretches. A list must have a point, and keep to one path's order.
    pub(crate) fn gather(&self, lists: &[Vec<Range<usize>>], runtime: &Runtime) -> Result<Self> {
        let mut gathered = self.builder_like().build();
        let mut points = 0;
        for list in lists {
            points += list.iter().map(ExactSizeIterator::len).sum::<usize>();
            gathered.offsets.push(points);
        }
        let copy = |values: &[f64], width: usize| {
            let allocation = Allocation {
                what: format_args!("paths of {points} points in all"),
                advice: "take fewer paths at a time",
            };
            let mut copied: Vec<f64> = allocation.zeros((points * width) as u128)?;
            let (mut free, mut batches) = (&mut copied[..], Vec::new());
            for stretch in lists.iter().flatten() {
                let stretch = &values[stretch.start * width..stretch.end * width];
                for from in stretch.chunks(BATCH_POINTS * width) {
                    batches.extend(free.split_off_mut(..from.len()).map(|to| (from, to)));
                }
            }
            let copy = |(from, to): (&[f64], &mut [f64])| {
                to.copy_from_slice(from);
                largest_magnitude(from)
            };
            let batches = batches.into_par_iter().map(copy);
            let largest = runtime.install(|| Ok(batches.reduce(|| 0.0, f64::max)))?;
            Result::<_>::Ok((copied, largest))
        };
        (gathered.coordinates, gathered.largest) = copy(self.coordinates(), self.dimension())?;
        if let Some(times) = self.times() {
            gathered.times = Some(copy(times, 1)?.0);
        }
        Ok(gathered)
    }
}
