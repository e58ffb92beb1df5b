//! Douglas and Peucker's simplification of many lines, to a budget of points for them all.
//!
//! Each point gets a rank: the largest tolerance at which it would be kept. One tolerance then
//! serves all lines, so that none is drawn worse than another.

use rayon::prelude::*;

use crate::runtime::Allocation;
use crate::{Error, Result, Runtime, Space};

/// Longer lines are ranked in pieces, since the method is quadratic on a spiral or a zigzag.
const PIECE: usize = 1024;
/// The rank of a point that is kept whatever the budget.
const ALWAYS: u16 = u16::MAX;
/// A longer step in longitude could be taken to go the other way round the Earth.
const LONGEST_STEP: f64 = 170.0;

type Point = [f64; 3];

/// The rows of the points that best keep the shapes of some lines, in increasing order.
///
/// `coordinates` holds the lines one after another, and `lengths` their numbers of points. Only
/// the first three axes count. At most `budget` points are kept, unless the ends of the lines and
/// every 1,024th point of each are more than that already.
///
/// # Errors
/// If the lengths do not add up to the points, or the work is cancelled.
pub fn simplify(
    coordinates: &[f64],
    dimension: usize,
    lengths: &[usize],
    space: Space,
    budget: usize,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let total: usize = lengths.iter().sum();
    Error::check_count("coordinates", coordinates.len(), total * dimension.max(1))?;
    if total <= budget {
        return Ok((0..total).collect());
    }
    let allocation = Allocation {
        what: "the ranks of the points",
        advice: "",
    };
    let mut ranks: Vec<u16> = allocation.zeros(total as u128)?;
    let (mut pieces, mut rest, mut start) = (Vec::new(), &mut ranks[..], 0);
    for &length in lengths {
        let end = start + length;
        while start < end {
            let piece;
            (piece, rest) = rest.split_at_mut(PIECE.min(end - start));
            // A piece reaches to the first point of the next.
            let rows = start..end.min(start + PIECE + 1);
            start += piece.len();
            pieces.push((
                piece,
                &coordinates[rows.start * dimension..rows.end * dimension],
            ));
        }
    }
    runtime.install(|| {
        let pieces = pieces.into_par_iter();
        pieces.try_for_each_init(Vec::new, |points, (ranks, coordinates)| {
            let longest_step = flatten(coordinates, dimension, space, points);
            rank(points, longest_step, ranks);
            runtime.check()
        })
    })?;
    let least = least_rank_within(budget, &ranks);
    Ok((0..total).filter(|&row| ranks[row] >= least).collect())
}

/// Fills `points` with a piece in units that are equal on all axes, and gives the longest step
/// that may be taken along the first.
fn flatten(coordinates: &[f64], dimension: usize, space: Space, points: &mut Vec<Point>) -> f64 {
    points.clear();
    let rows = coordinates.chunks_exact(dimension);
    points.extend(rows.map(|row| [0, 1, 2].map(|axis| row.get(axis).copied().unwrap_or(0.0))));
    if space != Space::Geographic {
        return f64::INFINITY;
    }
    let [mut previous, latitude, _] = points[0];
    let shrink = latitude.to_radians().cos().max(0.05);
    for [longitude, ..] in points {
        if (*longitude - previous).abs() > 180.0 {
            *longitude -= 360.0 * ((*longitude - previous) / 360.0).round();
        }
        previous = *longitude;
        *longitude *= shrink;
    }
    LONGEST_STEP * shrink
}

fn rank(points: &[Point], longest_step: f64, ranks: &mut [u16]) {
    let last = points.len() - 1;
    ranks[0] = ALWAYS;
    if let Some(end) = ranks.get_mut(last) {
        *end = ALWAYS;
    }
    let mut spans = vec![(0, last, ALWAYS)];
    while let Some((first, last, ceiling)) = spans.pop() {
        if last - first < 2 {
            continue;
        }
        let (middle, rank) = if (points[last][0] - points[first][0]).abs() > longest_step {
            (first.midpoint(last), ALWAYS)
        } else {
            let (at, squared) = farthest(&points[first..=last]);
            // The bits of positive floats are in their order. These are within 2% of a distance.
            (first + at, (squared.to_bits() >> 47) as u16)
        };
        // Points of rank 0 lie on the line that is kept.
        if rank > 0 {
            // A point is never kept without the one that split its span off.
            ranks[middle] = rank.min(ceiling);
            spans.extend([
                (first, middle, ranks[middle]),
                (middle, last, ranks[middle]),
            ]);
        }
    }
}

/// The inner point that is farthest from the segment between the ends, and its squared distance.
fn farthest(points: &[Point]) -> (usize, f64) {
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let offset = |point: &Point| [0, 1, 2].map(|axis| point[axis] - points[0][axis]);
    let last = points.len() - 1;
    let chord = offset(&points[last]);
    let inverse = dot(chord, chord).max(f64::MIN_POSITIVE).recip();
    let mut best = (1, 0.0);
    for (at, point) in points[..last].iter().enumerate().skip(1) {
        let point = offset(point);
        let along = (dot(point, chord) * inverse).clamp(0.0, 1.0);
        let gap = [0, 1, 2].map(|axis| point[axis] - along * chord[axis]);
        if dot(gap, gap) > best.1 {
            best = (at, dot(gap, gap));
        }
    }
    best
}

fn least_rank_within(budget: usize, ranks: &[u16]) -> u16 {
    let mut counts = vec![0_usize; usize::from(ALWAYS) + 1];
    for &rank in ranks {
        counts[usize::from(rank)] += 1;
    }
    let mut kept = counts[usize::from(ALWAYS)];
    let fitting = (1..ALWAYS).rev().take_while(|&rank| {
        kept += counts[usize::from(rank)];
        kept <= budget
    });
    fitting.last().unwrap_or(ALWAYS)
}
