//! One instance of facility location in single precision, and its randomised start.

use fearless_simd::{f32x16, prelude::*, u32x16};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::tiles::{LANES, Row, Tiles, squares, with_kernel};
use crate::stream::points::{Bounds, Points, with_dimension};
use crate::{Result, Runtime, SimdLevel};

/// Points in random order, moved and scaled to a box of diagonal 1, with a mean weight of 1.
pub(super) struct Problem {
    pub simd: SimdLevel,
    /// At least 3: points of fewer coordinates get zeros, and share the 3-D kernels.
    pub axes: usize,
    pub facility_cost: f64,
    pub weights: Vec<f32>,
    coordinates: Vec<f32>,
    tiles: Tiles,
}

/// Open facilities, and the one that serves each point.
#[derive(Default)]
pub(super) struct Assignment {
    pub open: Vec<usize>,
    /// Indices into `open`.
    pub labels: Vec<u32>,
    pub distances: Vec<f32>,
}

impl Problem {
    /// Takes `rows` of `points`, in that order. `bounds` holds them and has a diagonal above 0.
    pub fn new(
        points: Points<'_>,
        weights: &[f64],
        rows: &[u32],
        bounds: &Bounds,
        facility_cost: f64,
        simd: SimdLevel,
    ) -> Self {
        let axes = points.dimension.max(3);
        let (middle, scale) = (bounds.middle(), bounds.diagonal().recip());
        let mean_weight = super::mean_weight(weights, rows).max(f64::MIN_POSITIVE);
        let relative = |&row: &u32| (weights[row as usize] / mean_weight) as f32;
        let weights: Vec<f32> = rows.iter().map(relative).collect();
        let mut coordinates = vec![0.0; rows.len() * axes];
        with_dimension!(points.dimension, dimension => {
            for (scaled, &row) in coordinates.chunks_exact_mut(axes).zip(rows) {
                let point = points.row(row as usize);
                for axis in 0..dimension {
                    scaled[axis] = ((point[axis] - middle[axis]) * scale) as f32;
                }
            }
        });
        let mut tiles = Tiles::with_capacity(axes, rows.len());
        with_dimension!(axes, axes => {
            for (id, point) in coordinates.chunks_exact(axes).enumerate() {
                tiles.push(id, point, 0.0, 0.0);
            }
        });
        // Far less than this already leaves one facility, and more would swamp the service costs.
        let ample = 1e6 * rows.len() as f64;
        Self {
            simd,
            axes,
            facility_cost: (facility_cost * scale / mean_weight).min(ample),
            weights,
            coordinates,
            tiles,
        }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    #[inline(always)]
    pub fn point(&self, id: usize, axes: usize) -> &[f32] {
        &self.coordinates[id * axes..][..axes]
    }

    /// Opens the first point, then each with probability `weight * distance / facility_cost`.
    pub fn start(&self, random: &mut Pcg64Mcg, runtime: &Runtime) -> Result<Assignment> {
        self.attach(vec![0], Some(random), runtime)
    }

    /// Attaches each point to its nearest facility. With `random`, points may open as they come.
    pub fn attach(
        &self,
        mut open: Vec<usize>,
        mut random: Option<&mut Pcg64Mcg>,
        runtime: &Runtime,
    ) -> Result<Assignment> {
        let sites = open.iter().flat_map(|&id| self.point(id, self.axes));
        let mut sites: Vec<f32> = sites.copied().collect();
        let mut labels = Vec::with_capacity(self.len());
        let mut distances = Vec::with_capacity(self.len());
        let facility_cost = self.facility_cost as f32;
        for (tile, weights) in self.weights.chunks(LANES).enumerate() {
            runtime.check()?;
            let mut nearest = Nearest::NONE;
            self.search(tile, &sites, 0, &mut nearest);
            if let Some(random) = random.as_deref_mut() {
                for (lane, weight) in weights.iter().enumerate() {
                    if weight * nearest.distances[lane] > random.random::<f32>() * facility_cost {
                        open.push(tile * LANES + lane);
                        sites.extend_from_slice(self.point(tile * LANES + lane, self.axes));
                        self.search(tile, &sites, open.len() - 1, &mut nearest);
                    }
                }
            }
            labels.extend_from_slice(&nearest.labels[..weights.len()]);
            distances.extend_from_slice(&nearest.distances[..weights.len()]);
        }
        Ok(Assignment {
            open,
            labels,
            distances,
        })
    }

    /// Updates `nearest` with the sites from `first` on.
    #[inline(never)]
    fn search(&self, tile: usize, sites: &[f32], first: usize, nearest: &mut Nearest) {
        with_kernel!(self, simd, axes => {
            let tile = self.tiles.tile(tile, axes);
            let mut least = nearest.squares.load(simd);
            let mut labels = u32x16::from_slice(simd, &nearest.labels);
            for (label, site) in (first as u32..).zip(sites[first * axes..].chunks_exact(axes)) {
                let squares = squares(simd, tile, site);
                labels = squares.simd_lt(least).select(u32x16::splat(simd, label), labels);
                least = least.min(squares);
            }
            least.store_slice(&mut nearest.squares.0);
            f32x16::sqrt(least).store_slice(&mut nearest.distances);
            labels.store_slice(&mut nearest.labels);
        });
    }
}

/// The nearest facility so far to each point of a tile.
struct Nearest {
    squares: Row,
    distances: [f32; LANES],
    labels: [u32; LANES],
}

impl Nearest {
    const NONE: Self = Self {
        squares: Row([f32::INFINITY; LANES]),
        distances: [f32::INFINITY; LANES],
        labels: [0; LANES],
    };
}
