//! Single linkage in linear memory: SLINK (Sibson, 1973), which sees each distance once.

use std::ops::Range;

use super::Join;
use crate::cluster::measured::Measured;
use crate::{Result, Runtime};

/// Rows measured together: enough to repay packing the columns.
const BAND: usize = 64;

fn bands(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(BAND)
        .map(move |top| top..len.min(top + BAND))
}

/// The progress that [`joins`] reports.
pub(super) fn units(len: usize) -> u64 {
    bands(len).map(|rows| (rows.len() * rows.end) as u64).sum()
}

/// Each band is taken in while the next is measured.
pub(super) fn joins(items: &dyn Measured, runtime: &Runtime) -> Result<Vec<Join>> {
    let mut pointers = Pointers::default();
    let (mut band, mut earlier_band) = (Vec::new(), Vec::new());
    for rows in bands(items.len()) {
        band.resize(rows.len() * rows.end, 0.0);
        let take_in = || pointers.extend(&mut earlier_band, rows.start);
        rayon::join(take_in, || {
            items.fill_band(rows.clone(), &mut band, runtime)
        })
        .1?;
        std::mem::swap(&mut band, &mut earlier_band);
    }
    pointers.extend(&mut earlier_band, items.len());
    let links = pointers.lasts.iter().zip(&pointers.heights).enumerate();
    let join = |(item, (&last, &height))| Join::new(item, last, height);
    Ok(links.take(items.len() - 1).map(join).collect())
}

/// Sibson's pointer representation. For each item, the height at which it stops being the last of
/// its cluster, and the item that is last then.
#[derive(Default)]
struct Pointers {
    heights: Vec<f64>,
    lasts: Vec<usize>,
}

impl Pointers {
    /// Takes in the items up to `end`, from their rows of `end` distances each.
    fn extend(&mut self, band: &mut [f64], end: usize) {
        for row in band.chunks_exact_mut(end.max(1)) {
            self.push(row);
        }
    }

    fn push(&mut self, row: &mut [f64]) {
        let new = self.lasts.len();
        for (item, (height, last)) in self.heights.iter_mut().zip(&mut self.lasts).enumerate() {
            let distance = row[item];
            let reach = if distance > *height {
                distance
            } else {
                *height
            };
            if reach < row[*last] {
                row[*last] = reach;
            }
            if distance <= *height {
                (*height, *last) = (distance, new);
            }
        }
        self.heights.push(f64::INFINITY);
        for (height, last) in self.heights.iter().zip(&mut self.lasts) {
            if *height >= self.heights[*last] {
                *last = new;
            }
        }
        self.lasts.push(new);
    }
}
