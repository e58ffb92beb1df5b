//! Thinning many regions with no seam between them.
//!
//! A region hands its centres on to the later regions in their reach, and they cover points there
//! before any new centre opens, just as if all the regions were one. Regions go in waves: those of
//! one wave are out of each other's reach, so they can be thinned at the same time.

use foldhash::HashSet;

use super::cover::Cover;
use crate::Result;
use crate::extremes::greater;
use crate::stream::points::{Bounds, squared_gap};
use crate::stream::presort::Region;
use crate::stream::store::CenterFiles;
use crate::stream::summary::{Members, Summary};

pub(in crate::stream) struct Frontier<'a> {
    regions: &'a [Region],
    reach: f64,
    /// For each region, the centres that it has been handed.
    handed: Vec<Handed>,
}

#[derive(Clone, Default)]
struct Handed {
    /// As they are measured.
    points: Vec<f64>,
    /// On the finest level.
    positions: Vec<usize>,
}

impl<'a> Frontier<'a> {
    pub fn new(regions: &'a [Region], reach: f64) -> Self {
        let handed = vec![Handed::default(); regions.len()];
        Self {
            regions,
            reach,
            handed,
        }
    }

    /// Each region's wave, which comes after those of its earlier neighbours.
    pub fn waves(&self) -> Vec<usize> {
        let mut waves = vec![0; self.regions.len()];
        for region in 0..waves.len() {
            for (neighbor, _) in self.later_neighbors(region) {
                waves[neighbor] = waves[neighbor].max(waves[region] + 1);
            }
        }
        waves
    }

    fn later_neighbors(&self, region: usize) -> Vec<(usize, &'a Bounds)> {
        // Twice the reach leaves room for rounding.
        let near = |a: &Bounds, b: &Bounds| {
            a.low
                .iter()
                .zip(&b.high)
                .all(|(low, high)| low - high <= 2.0 * self.reach)
        };
        let own = &self.regions[region].cell;
        let cells = self.regions.iter().map(|region| &region.cell).enumerate();
        cells
            .skip(region + 1)
            .filter(|(_, cell)| near(cell, own) && near(own, cell))
            .collect()
    }

    /// The coordinates of the earlier centres that reach into a region.
    pub fn earlier(&self, region: usize) -> &[f64] {
        &self.handed[region].points
    }

    /// Sums up a region that has been thinned, whose first new centre will have the position `first`.
    /// The labels of earlier centres are negative, and what those have gained is added to `files`.
    pub fn close(
        &mut self,
        region: usize,
        members: Members<'_>,
        cover: &Cover,
        (files, first): (&CenterFiles, usize),
    ) -> Result<Summary> {
        let earlier = std::mem::take(&mut self.handed[region]).positions;
        let offsets = earlier.iter().map(|&position| -((first - position) as i32));
        let offsets: Vec<i32> = offsets.chain(0..cover.open.len() as i32).collect();
        let (mut weights, mut squares) = (vec![0; offsets.len()], vec![0.0; offsets.len()]);
        let mut labels = vec![0; cover.len()];
        for ((&row, &label), &square) in cover.rows.iter().zip(&cover.labels).zip(&cover.squares) {
            let label = label as usize;
            labels[row as usize] = offsets[label];
            weights[label] += 1;
            squares[label] = greater(squares[label], square);
        }
        let mut radii: Vec<f64> = squares.into_iter().map(f64::sqrt).collect();

        let mut centers = members.centers_at(cover.open_rows());
        centers.weights = weights.split_off(earlier.len());
        centers.radii = radii.split_off(earlier.len());
        for ((at, weight), radius) in earlier.into_iter().zip(weights).zip(radii) {
            if weight > 0 {
                files
                    .weights
                    .write(at, &[files.weights.read(at, 1)?[0] + weight])?;
                files
                    .radii
                    .write(at, &[files.radii.read(at, 1)?[0].max(radius)])?;
            }
        }

        let own = &cover.sites[cover.earlier * cover.dimension..];
        for (neighbor, cell) in self.later_neighbors(region) {
            // Each repeat of a centre would visit all the repeats that the neighbour has.
            let mut seen = HashSet::<&[u64]>::default();
            for (position, point) in (first..).zip(own.chunks_exact(cover.dimension)) {
                if squared_gap(point, &cell.low, &cell.high) <= self.reach * self.reach
                    && seen.insert(bytemuck::cast_slice(point))
                {
                    self.handed[neighbor].points.extend(point);
                    self.handed[neighbor].positions.push(position);
                }
            }
        }
        Ok(Summary { centers, labels })
    }
}
