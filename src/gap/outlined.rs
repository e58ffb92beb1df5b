//! Outlines that were made earlier, and what a stream asks of them.

use super::{Outlines, POINTS};
use crate::{DtwCost, Measure, Result, Space, Tile, Trajectories, Workspace};

impl Outlines {
    /// From the outlines, as they run, of paths in `space`.
    pub fn from_forward(forward: Trajectories, space: Space, directed: bool) -> Result<Self> {
        let backward = (!directed).then(|| forward.reversed()).transpose()?;
        Ok(Self {
            ways: [forward].into_iter().chain(backward).collect(),
            points: POINTS,
            space,
        })
    }

    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        let directed = self.ways.len() == 1;
        Self::from_forward(self.forward().select(indices)?, self.space, directed)
    }

    /// The mean distance from one of these to `other`, with no point waiting for another. The gap
    /// is never more. Unlike the gap it is a metric, so it can be added up along a chain of medoids.
    pub fn in_lock_step(&self, index: usize, other: &[f64]) -> f64 {
        let ways = self
            .ways
            .iter()
            .map(|way| self.lock_step(way.path(index), other));
        ways.fold(f64::INFINITY, f64::min)
    }

    /// The same for two outlines like these, as they run. It errs upwards by more than its rounding.
    pub(super) fn lock_step(&self, a: &[f64], b: &[f64]) -> f64 {
        let sum = match self.forward().dimension() {
            2 => self.sum_apart(a, b, 2),
            3 => self.sum_apart(a, b, 3),
            dimension => self.sum_apart(a, b, dimension),
        };
        sum / self.points as f64 * (1.0 + 1e-9)
    }

    /// It is inlined so that a known dimension unrolls.
    #[inline(always)]
    fn sum_apart(&self, a: &[f64], b: &[f64], dimension: usize) -> f64 {
        let pairs = a.chunks_exact(dimension).zip(b.chunks_exact(dimension));
        let chords = pairs.map(|(a, b)| Space::Planar.distance(a, b));
        chords.map(|chord| self.space.over_chord(chord)).sum()
    }

    /// The gaps between all of `items`, row after row.
    pub fn matrix(&self, items: &[usize], workspace: &mut Workspace<'_>) -> Vec<f64> {
        let len = items.len();
        let (mut gaps, mut sums) = (vec![f64::INFINITY; len * len], vec![0.0; len * len]);
        for way in &self.ways {
            let mut tile = Tile::new(way, items, self.forward(), items);
            tile.lead = 1;
            (self.warping(DtwCost::Distance)).fill(tile, &mut sums, workspace);
            for (row, column) in (0..len).flat_map(|row| (0..=row).map(move |column| (row, column)))
            {
                let (cell, mirror) = (row * len + column, column * len + row);
                gaps[cell] = gaps[cell].min(sums[cell] / self.points as f64);
                gaps[mirror] = gaps[cell];
            }
        }
        gaps
    }
}
