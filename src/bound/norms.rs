//! Bounds for which a sketch is a few vectors, none of which moves by more than the distance.

use super::{LowerBound, MAX_AXES, Outline, Sketches, axes, relaxed, summing_error};
use crate::runtime::{Lanes, with_simd};
use crate::trajectory::{Cartesian, Collection};
use crate::{SimdLevel, Trajectories};

/// Stretches that [`Sketch::Means`] cuts a path into: about this many numbers in all.
const MEANS: usize = 16;

/// Which points of two paths can be no farther apart than the paths are.
#[derive(Clone, Copy)]
pub(crate) struct Landmarks {
    /// Their first points, and their last.
    pub ends: bool,
    /// Each side of their bounding boxes. It fails for arcs on the sphere, which leave the box.
    pub sides: bool,
}

pub(crate) enum Sketch {
    /// For measures that are the greatest of some distances between points.
    Landmarks(Landmarks),
    /// For ERP, sums over the points as seen from this gap. Each term is 0 at the gap and moves
    /// no faster than its point, so any edit changes the sum by no more than it costs.
    GapSums(Vec<f64>),
    /// For the lock-step distance, the projection on the means of stretches.
    Means,
}

/// The greatest distance between two sketches' vectors. A sketch starts with its rounding error.
pub(crate) struct Norms {
    sketch: Sketch,
    vector_lens: Vec<usize>,
}

impl Norms {
    pub fn new(sketch: Sketch, paths: &Trajectories) -> Self {
        let axes = axes(paths);
        let vector_lens = match sketch {
            Sketch::Landmarks(Landmarks { ends, sides }) => {
                let ends = std::iter::repeat_n(axes, 2 * usize::from(ends));
                ends.chain(std::iter::repeat_n(1, 2 * axes * usize::from(sides)))
                    .collect()
            }
            Sketch::GapSums(_) => vec![axes, axes, 1],
            Sketch::Means => {
                let points = paths.total_len() / paths.len().max(1);
                vec![(MEANS / axes).min(points) * axes]
            }
        };
        Self {
            sketch,
            vector_lens,
        }
    }
}

impl LowerBound<Trajectories> for Norms {
    fn sketch(&self, paths: &Trajectories, index: usize, out: &mut Vec<f64>) {
        let path = Outline::new(paths.cartesian(), index);
        match &self.sketch {
            Sketch::Landmarks(landmarks) => {
                out.push(0.0);
                if landmarks.ends {
                    path.push_ends(out);
                }
                if landmarks.sides {
                    path.push_box(out);
                }
            }
            Sketch::GapSums(gap) => push_gap_sums(path, gap, out),
            Sketch::Means => push_means(path, self.vector_lens[0] / path.axes(), out),
        }
    }

    fn fill(&self, query: &[f64], targets: Sketches<'_>, out: &mut [f64], simd: SimdLevel) {
        with_simd!(simd, simd => targets.map(simd, out, #[inline(always)] |target| {
            let zero = Lanes::splat(simd, 0.0);
            let (mut greatest, mut position) = (zero, 1);
            for &len in &self.vector_lens {
                let mut squared = zero;
                for (position, &ours) in (position..).zip(&query[position..][..len]) {
                    let difference = target.get(position) - ours;
                    squared = difference.mul_add(difference, squared);
                }
                greatest = greatest.max(squared);
                position += len;
            }
            relaxed(greatest.fast_sqrt() - target.get(0) - query[0])
        }));
    }
}

fn push_gap_sums(path: Outline<'_>, gap: &[f64], out: &mut Vec<f64>) {
    let from_gap = |axis: usize| path.along(axis).map(move |x| x - gap[axis]);
    let reach = |index| {
        let squares = path
            .point(index)
            .iter()
            .zip(gap)
            .map(|(x, g)| (x - g).powi(2));
        squares.sum::<f64>().sqrt()
    };
    let mass: f64 = (0..path.len()).map(reach).sum();
    out.push(summing_error(path.len() + path.axes(), mass));
    out.extend((0..path.axes()).map(|axis| from_gap(axis).sum::<f64>()));
    out.extend((0..path.axes()).map(|axis| from_gap(axis).map(f64::abs).sum::<f64>()));
    out.push(mass);
}

fn push_means(path: Outline<'_>, stretches: usize, out: &mut Vec<f64>) {
    let (n, error) = (path.len(), out.len());
    out.push(0.0);
    let mut points = path.coordinates.chunks_exact(path.dimension);
    for stretch in 0..stretches {
        // The first stretches take the points that are left over.
        let len = n / stretches + usize::from(stretch < n % stretches);
        let (mut sums, mut size) = ([0.0; MAX_AXES], 0.0);
        for point in points.by_ref().take(len) {
            for (sum, value) in sums.iter_mut().zip(point) {
                *sum += value;
                size += value.abs();
            }
        }
        let scale = (len.max(1) as f64).sqrt().recip();
        out[error] += summing_error(len, size * scale);
        out.extend(sums[..path.axes()].iter().map(|sum| sum * scale));
    }
}
