//! The matrix under a forest.

use rayon::prelude::*;

use crate::cluster::matrix::{Matrix, OwnedMatrix};
use crate::pairwise::Float;
use crate::{Error, Result};

pub(super) enum Store<'a> {
    /// A matrix that others will read, and that is therefore never written.
    Lent(Matrix<'a>),
    /// A matrix that can take the rows of merged clusters in place of their members'.
    Owned(OwnedMatrix),
}

impl Store<'_> {
    pub fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Lent(matrix) => *matrix,
            Self::Owned(matrix) => matrix.view(),
        }
    }

    /// Rounds distances as storing them would, so that a pair has one distance wherever it is read.
    #[inline(always)]
    pub fn round(&self, row: &mut [f64]) {
        if let Self::Owned(OwnedMatrix::F32(..)) = self {
            for distance in row {
                *distance = f64::from((*distance as f32).min(f32::MAX));
            }
        }
    }

    /// Fails if [`Store::round`] has had to cap it, as it may under Ward's method.
    pub fn check_height(&self, height: f64) -> Result<()> {
        match self {
            Self::Owned(OwnedMatrix::F32(..)) if height >= f32::LARGEST => {
                Err(Error::Float32Overflow)
            }
            _ => Ok(()),
        }
    }

    /// Stores the `rows` of the ascending slots `merged`, as far as they concern live clusters.
    pub fn overwrite(&mut self, merged: &[usize], rows: &[&mut [f64]], births: &[f64]) {
        match self {
            Self::Lent(_) => unreachable!("a forest over a lent matrix is never full"),
            Self::Owned(OwnedMatrix::F64(values, _)) => overwrite(values, merged, rows, births),
            Self::Owned(OwnedMatrix::F32(values, _)) => overwrite(values, merged, rows, births),
        }
    }
}

fn overwrite<T: Float>(
    mut values: &mut [T],
    merged: &[usize],
    rows: &[&mut [f64]],
    births: &[f64],
) {
    let lengths = (0..rows.len()).rev();
    let stored: Vec<_> = lengths
        .filter_map(|len| values.split_off_mut(..len))
        .collect();
    let live = stored
        .into_par_iter()
        .enumerate()
        .filter(|&(slot, _)| births[slot].is_finite());
    live.for_each(|(slot, stored)| match merged.binary_search(&slot) {
        Ok(_) => {
            for (place, &distance) in stored.iter_mut().zip(&rows[slot][slot + 1..]) {
                *place = T::nearest(distance);
            }
        }
        Err(later) => {
            for &other in &merged[later..] {
                stored[other - slot - 1] = T::nearest(rows[other][slot]);
            }
        }
    });
}
