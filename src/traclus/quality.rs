//! QMeasure: how tight the clusters are, and how much was left as noise.

use super::distance::{BLOCK, Block};
use super::{SegmentDistance, Segments, map_range};
use crate::{Result, Runtime};

/// In a set of up to this many segments, every pair is measured.
const EXACT_SEGMENTS: usize = 8192;
/// In a larger one, each segment meets at least this many evenly spread blocks.
const SAMPLED_BLOCKS: usize = 32;

/// The sum, over the clusters and the noise, of the squared distances between all ordered pairs of
/// members, divided by twice their number. Lower is better.
///
/// A set of more than 8,192 segments is estimated from about a thousand pairs a segment.
///
/// # Errors
/// Unless there is one label a segment.
pub fn quality(
    segments: &Segments,
    labels: &[usize],
    distance: SegmentDistance,
    runtime: &Runtime,
) -> Result<f64> {
    let (mut sets, noise) = segments.members(labels)?;
    sets.push(noise);
    runtime.plan((segments.len() + sets.len()) as u64);
    let spread = |set: usize| spread(segments, &sets[set], distance, runtime);
    Ok(map_range(runtime, sets.len(), &spread)?.iter().sum())
}

fn spread(
    segments: &Segments,
    members: &[usize],
    distance: SegmentDistance,
    runtime: &Runtime,
) -> Result<f64> {
    let size: f64 = members.iter().map(|&member| segments.weight(member)).sum();
    if size == 0.0 {
        return Ok(0.0);
    }
    let to_block = |members: &[usize]| {
        let mut weights = [0.0; BLOCK];
        for (weight, &member) in weights.iter_mut().zip(members) {
            *weight = segments.weight(member);
        }
        let mut lines = members.iter().map(|&member| segments.lines[member]);
        (Block::new(&mut lines), weights)
    };
    let blocks: Vec<_> = members.chunks(BLOCK).map(to_block).collect();
    let is_exact = members.len() <= EXACT_SEGMENTS;
    let stride = if is_exact {
        1
    } else {
        blocks.len() / SAMPLED_BLOCKS
    };
    let rows = map_range(runtime, members.len(), &|row| {
        let query = segments.lines[members[row]];
        let mut sums = [0.0; BLOCK];
        for (block, weights) in blocks.iter().skip(row % stride).step_by(stride) {
            let distances = distance.to_block(runtime.simd(), query, block, f64::INFINITY);
            for lane in 0..BLOCK {
                sums[lane] += weights[lane] * distances[lane].powi(2);
            }
        }
        Ok(segments.weight(members[row]) / size * sums.iter().sum::<f64>())
    })?;
    Ok(rows.iter().sum::<f64>() * stride as f64 / 2.0)
}
