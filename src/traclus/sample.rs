//! Parts of the segments, on which parameters can be tried.

use super::{Segments, reaches, spread_evenly};
use crate::statistics::quantile;

const MAX_SEGMENTS: f64 = 12288.0;
/// About how many pairs of neighbours a sample may hold.
pub(super) const MAX_PAIRS: f64 = 3e6;
const PLACES: usize = 3;
const DISTRICT_SEGMENTS: f64 = 65536.0;

/// The segments of a `share` of `paths`, which lowers the density everywhere by that factor. If
/// they are too many, given their mean number of `neighbors`, those nearest to a few places.
pub(super) fn sample(segments: &Segments, paths: &[usize], share: f64, neighbors: f64) -> Segments {
    let count = (share * paths.len() as f64).round() as usize;
    let first_from = |path| segments.owners().partition_point(|&owner| owner < path);
    let mut kept = Vec::new();
    for path in spread_evenly(paths.len(), count).map(|index| paths[index]) {
        kept.extend(first_from(path)..first_from(path + 1));
    }
    let wanted = (MAX_PAIRS / neighbors).clamp(MAX_PAIRS.sqrt(), MAX_SEGMENTS);
    crop(segments, &mut kept, wanted, 0.0);
    // Copies of one segment all tie.
    kept.truncate(2 * wanted as usize);
    segments.select(&kept)
}

/// The segments, at their full density, out to at least `radius` from a few places.
pub(super) fn districts(segments: &Segments, radius: f64) -> Segments {
    let mut kept = segments.weighty();
    crop(segments, &mut kept, DISTRICT_SEGMENTS, radius);
    segments.select(&kept)
}

/// Keeps the `wanted` number that are nearest to a few places, and any more within `radius`.
fn crop(segments: &Segments, kept: &mut Vec<usize>, wanted: f64, radius: f64) {
    if kept.len() as f64 <= wanted {
        return;
    }
    let middle = |segment: usize| segments.lines[segment].at(0.5);
    let places: Vec<_> = spread_evenly(kept.len(), PLACES)
        .map(|i| middle(kept[i]))
        .collect();
    let remoteness = |&segment: &usize| {
        let squares = places
            .iter()
            .map(|&place| (middle(segment) - place).square());
        squares.fold(f64::INFINITY, f64::min)
    };
    let rank = wanted / kept.len() as f64;
    let limit = quantile(kept.iter().map(remoteness), rank).unwrap_or(0.0);
    kept.retain(|segment| reaches(limit.max(radius * radius), remoteness(segment)));
}
