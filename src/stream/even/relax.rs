//! Lloyd's method on input points: each centre moves to the middle of its cluster, and takes the
//! points that it is then nearest to.

use std::hint::select_unpredictable;

use super::cover::{Cover, TAKEN};
use crate::extremes::{greater, lesser};
use crate::stream::points::with_dimension;
use crate::{Result, Runtime};

/// In each round, a centre aims this many times as far as its cluster's mean. Overshooting gains as
/// much as more rounds would, and the last round settles the small clusters that it upsets.
const STRIDES: [f64; 3] = [1.6, 1.6, 1.0];

impl Cover {
    /// Lowers the mean distance to a centre. Earlier centres stay, as do those that are `pinned`.
    pub(super) fn relax(
        &mut self,
        weight: impl Fn(usize) -> f64,
        pinned: impl Fn(&[f64]) -> bool,
        runtime: &Runtime,
    ) -> Result<()> {
        for stride in STRIDES {
            let middles = self.middles(&weight, stride);
            with_dimension!(self.dimension, dimension => {
                for (at, &place) in middles[self.earlier..].iter().enumerate() {
                    let site = (self.earlier + at) * dimension;
                    if !pinned(&self.sites[site..][..dimension]) {
                        self.open[at] = place;
                        for axis in 0..dimension {
                            self.sites[site + axis] = self.coordinate(place as usize, axis);
                        }
                    }
                }
            });
            self.attach(runtime)?;
        }
        Ok(())
    }

    /// For each label, the place of the member that is nearest to where its centre should go.
    fn middles(&self, weight: impl Fn(usize) -> f64, stride: f64) -> Vec<u32> {
        let (labels, mut middles) = (&self.labels[..self.len()], vec![0; self.label_count()]);
        with_dimension!(self.dimension, dimension => {
            // For each cluster, the sums of its coordinates and then its weight.
            let width = dimension + 1;
            let mut aims = vec![0.0; middles.len() * width];
            for (place, &label) in labels.iter().enumerate() {
                let (sums, weight) = (&mut aims[label as usize * width..][..width], weight(place));
                for (sum, x) in sums.iter_mut().zip(self.point(place, dimension)) {
                    *sum += weight * x;
                }
                sums[dimension] += weight;
            }
            // The sums give way to the aim, and the weight to the least squared distance from it.
            for (aim, site) in aims.chunks_exact_mut(width).zip(self.sites.chunks_exact(dimension)) {
                let share = aim[dimension].recip();
                for (aim, x) in aim.iter_mut().zip(site) {
                    *aim = x + stride * (*aim * share - x);
                }
                aim[dimension] = f64::INFINITY;
            }
            for (place, &label) in labels.iter().enumerate() {
                let (aim, middle) = (&mut aims[label as usize * width..][..width], &mut middles[label as usize]);
                let square = self.square_to(place, &aim[..dimension]);
                *middle = select_unpredictable(square < aim[dimension], place as u32, *middle);
                aim[dimension] = lesser(square, aim[dimension]);
            }
        });
        middles
    }

    /// After centres have moved, lets each take the points within its cluster's radius.
    fn attach(&mut self, runtime: &Runtime) -> Result<()> {
        let mut reaches = vec![0.0; self.label_count()];
        with_dimension!(self.dimension, dimension => {
            for place in 0..self.len() {
                let label = self.labels[place] as usize;
                let square = self.square_to(place, &self.sites[label * dimension..][..dimension]);
                (self.squares[place], reaches[label]) = (square, greater(reaches[label], square));
            }
        });
        for &place in &self.open {
            self.squares[place as usize] = TAKEN;
        }
        for (label, square) in reaches.into_iter().enumerate() {
            runtime.check()?;
            self.claim(label, square.sqrt());
        }
        Ok(())
    }
}
