//! The Lance-Williams updates.

use fearless_simd::Simd;

use crate::runtime::Lanes;

/// How the distance between two clusters follows from those between their members.
///
/// `Centroid`, `Ward` and `Median` speak of mean points, which exist only under the lock-step
/// Euclidean distance. Under other measures their formulas still apply, but name no path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Linkage {
    /// The least distance between members.
    Single,
    /// The greatest distance between members.
    Complete,
    /// The mean distance between members.
    #[default]
    Average,
    /// The distance between the clusters' mean points. Heights can fall.
    Centroid,
    /// The growth in the sum of squares.
    Ward,
    /// The mean of the distances from a cluster's two parts, whatever their sizes.
    Weighted,
    /// As `Centroid`, but a cluster lies midway between its two parts. Heights can fall.
    Median,
}

/// Two clusters that merge: their sizes, and the distance between them.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub x: f64,
    pub y: f64,
    pub apart: f64,
}

impl Linkage {
    /// The distance to the merged cluster from others, of `size` items, that were `to_x` and
    /// `to_y` from its parts. The steps are in SciPy's order, so that the same heights tie.
    #[inline(always)]
    pub(super) fn update<S: Simd>(
        self,
        parts: Parts,
        to_x: Lanes<S>,
        to_y: Lanes<S>,
        size: Lanes<S>,
    ) -> Lanes<S> {
        let Parts { x, y, apart } = parts;
        let square = match self {
            Self::Single => return to_x.min(to_y),
            Self::Complete => return to_x.max(to_y),
            Self::Average => return (to_x * x + to_y * y) / (x + y),
            Self::Weighted => return (to_x + to_y) * 0.5,
            Self::Centroid => {
                (to_x * x * to_x + to_y * y * to_y - x * y * apart * apart / (x + y)) / (x + y)
            }
            Self::Median => (to_x * to_x + to_y * to_y) * 0.5 - 0.25 * apart * apart,
            Self::Ward => {
                let share = size.constant(1.0) / (size + (x + y));
                (size + x) * share * to_x * to_x + (size + y) * share * to_y * to_y
                    - size * share * apart * apart
            }
        };
        square.max(size.constant(0.0)).sqrt()
    }
}
