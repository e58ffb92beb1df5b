//! The normalised matrix of affinities, `D^-1/2 A D^-1/2`, where D holds the row sums of
//!
//! ```text
//! A[i][j] = exp(-d(i, j)² / (s[i] s[j])) + 0.001 / n        with no exponential where i = j,
//! ```
//!
//! and `s[i]` is the distance from i to its 7th neighbour. The constant joins the graph, so that
//! an outlier does not count as a cluster. Exponentials that vanish beside it are not stored.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::cluster::matrix::{Matrix, STRIPE};
use crate::runtime::{Allocation, Lanes, with_simd};
use crate::{Result, Runtime};

const NEIGHBOUR: usize = 7;
/// The constant's share of a row sum.
const JOINING: f64 = 0.001;
/// e^-18 is lost in the rounding of a sum in single precision.
const LARGEST_EXPONENT: f64 = 18.0;
/// Rows multiplied together, so that one load of a vector's entries serves them all.
const PANEL: usize = 4;
/// Vectors multiplied together. With `PANEL` rows their sums just fit the registers.
pub(super) const GROUP: usize = 48;

/// One item's entries in a group of vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Entries(pub [f32; GROUP]);

impl Entries {
    pub const ZERO: Self = Self([0.0; GROUP]);
}

/// The columns in which any of `PANEL` consecutive rows has an exponential.
type Panel = Vec<(u32, [f32; PANEL])>;

pub(super) struct Affinity {
    panels: Vec<Panel>,
    /// The diagonal of `D^-1/2`.
    scales: Vec<f32>,
}

impl Affinity {
    pub fn new(matrix: &Matrix<'_>, runtime: &Runtime) -> Result<Self> {
        let reaches = matrix.stripes().map(|first| {
            runtime.check()?;
            Ok(with_simd!(runtime.simd(), simd => reaches(simd, matrix, first)))
        });
        let inverse = |reach: &f64| reach.max(f64::MIN_POSITIVE).recip();
        let reaches = reaches.collect::<Result<Vec<_>>>()?;
        let inverses: Vec<_> = reaches.as_flattened().iter().map(inverse).collect();

        let stripe = |first| {
            runtime.check()?;
            Ok(with_simd!(runtime.simd(), simd => panels(simd, matrix, &inverses, first)))
        };
        let columns: usize = stripe(0)?.iter().map(Vec::len).sum();
        let allocation = Allocation {
            what: format!("the affinities of {} items", matrix.len),
            advice: "use another criterion, or choose k on a sample",
        };
        allocation.check((columns * reaches.len() * size_of::<(u32, [f32; PANEL])>()) as u128)?;
        let panels = matrix.stripes().map(stripe).collect::<Result<Vec<_>>>()?;
        let panels: Vec<Panel> = panels.into_iter().flatten().collect();

        let scales = panels.par_iter().flat_map_iter(|panel| {
            let mut sums = [JOINING; PANEL];
            for (_, weights) in panel {
                (0..PANEL).for_each(|row| sums[row] += f64::from(weights[row]));
            }
            sums.map(|sum| sum.sqrt().recip() as f32)
        });
        let mut scales: Vec<_> = scales.collect();
        scales.truncate(matrix.len);
        Ok(Self { panels, scales })
    }

    pub fn len(&self) -> usize {
        self.scales.len()
    }

    /// The product with a group of vectors.
    pub fn times(&self, vectors: &[Entries], runtime: &Runtime) -> Result<Vec<Entries>> {
        let mut scaled = vectors.to_vec();
        let mut sums = [0.0; GROUP];
        for (entries, scale) in scaled.iter_mut().zip(&self.scales) {
            for (entry, sum) in entries.0.iter_mut().zip(&mut sums) {
                *entry *= scale;
                *sum += f64::from(*entry);
            }
        }
        let joining = sums.map(|sum| (sum * JOINING / self.len() as f64) as f32);
        let mut product = vec![Entries::ZERO; self.len()];
        let rows = product
            .par_chunks_mut(PANEL)
            .zip(self.scales.par_chunks(PANEL));
        rows.zip(&self.panels)
            .try_for_each(|((rows, scales), panel)| {
                let sums = with_simd!(runtime.simd(), simd => multiply(simd, panel, &scaled));
                for ((row, sums), scale) in rows.iter_mut().zip(sums).zip(scales) {
                    row.0 = std::array::from_fn(|vector| scale * (sums[vector] + joining[vector]));
                }
                runtime.check()
            })?;
        Ok(product)
    }
}

/// For each item of a stripe, the distance to its 7th neighbour, or to its last if it has fewer.
#[inline(always)]
fn reaches<S: Simd>(simd: S, matrix: &Matrix<'_>, first: usize) -> [f64; STRIPE] {
    // In ascending order, from the item itself.
    let mut nearest = [[f64::INFINITY; STRIPE]; NEIGHBOUR + 1];
    matrix.for_each_in_stripe(
        simd,
        first,
        #[inline(always)]
        |_, distances| {
            for lane in (0..STRIPE).step_by(Lanes::<S>::WIDTH) {
                let mut carried = Lanes::load(simd, &distances[lane..]);
                for rank in &mut nearest {
                    let held = Lanes::load(simd, &rank[lane..]);
                    held.min(carried).store(&mut rank[lane..]);
                    carried = held.max(carried);
                }
            }
        },
    );
    nearest[NEIGHBOUR.min(matrix.len - 1)]
}

/// The exponentials in the rows of a stripe. `inverses` holds `1 / s`.
#[inline(always)]
fn panels<S: Simd>(simd: S, matrix: &Matrix<'_>, inverses: &[f64], first: usize) -> Vec<Panel> {
    let mut panels = vec![Panel::new(); STRIPE.min(matrix.len - first).div_ceil(PANEL)];
    let own = &inverses[first..][..STRIPE];
    matrix.for_each_in_stripe(
        simd,
        first,
        #[inline(always)]
        |item, distances| {
            let inverse = inverses[item];
            let mut exponents = [0.0; STRIPE];
            for ((exponent, distance), own) in exponents.iter_mut().zip(distances).zip(own) {
                *exponent = (distance * own) * (distance * inverse);
            }
            if let Some(diagonal) = exponents.get_mut(item.wrapping_sub(first)) {
                *diagonal = f64::INFINITY;
            }
            for (panel, exponents) in panels.iter_mut().zip(exponents.as_chunks::<PANEL>().0) {
                let counts = exponents.map(|exponent| exponent < LARGEST_EXPONENT);
                if counts != [false; PANEL] {
                    let weight = |row: usize| {
                        if counts[row] {
                            (-exponents[row] as f32).exp()
                        } else {
                            0.0
                        }
                    };
                    panel.push((item as u32, std::array::from_fn(weight)));
                }
            }
        },
    );
    panels.iter_mut().for_each(Vec::shrink_to_fit);
    panels
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, panel: &Panel, vectors: &[Entries]) -> [[f32; GROUP]; PANEL] {
    const REGISTERS: usize = 3;
    let width = S::f32s::LEN;
    let mut product = [[0.0; GROUP]; PANEL];
    for first in (0..GROUP).step_by(REGISTERS * width) {
        let mut sums = [[S::f32s::splat(simd, 0.0); REGISTERS]; PANEL];
        for (column, weights) in panel {
            let entries = &vectors[*column as usize].0[first..];
            for register in 0..REGISTERS {
                let entries = S::f32s::from_slice(simd, &entries[register * width..][..width]);
                for (sums, &weight) in sums.iter_mut().zip(weights) {
                    sums[register] = entries.mul_add(S::f32s::splat(simd, weight), sums[register]);
                }
            }
        }
        for (row, sums) in product.iter_mut().zip(sums) {
            for (out, sum) in row[first..].chunks_exact_mut(width).zip(sums) {
                sum.store_slice(out);
            }
        }
    }
    product
}
