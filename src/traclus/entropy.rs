//! How uneven the neighbourhoods are at each `eps`.

use std::ops::ControlFlow;

use super::{SegmentIndex, map_range, spread_evenly};
use crate::{Error, Result, Runtime, check};

/// The number of segments whose neighbourhoods are counted is this over the number there are...
const PAIR_BUDGET: usize = 1 << 24;
/// ...but no fewer than this.
const MIN_SAMPLE: usize = 512;

/// Neighbourhood sizes against `eps`. They are all alike when `eps` is far too small or far too
/// large, so the entropy is least where it tells dense from sparse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntropyCurve {
    /// The values tried, rising.
    pub eps: Vec<f64>,
    /// The entropy, in bits, of each segment's share of all neighbourhoods.
    pub entropy: Vec<f64>,
    /// The mean weight of a neighbourhood, the segment itself included.
    pub mean_neighbors: Vec<f64>,
}

impl EntropyCurve {
    /// The position of the least entropy; the first of several.
    pub fn minimum(&self) -> Option<usize> {
        let least = self.entropy.iter().copied().reduce(f64::min)?;
        (self.entropy.iter()).position(|&entropy| entropy <= least + super::ROUNDING)
    }
}

impl SegmentIndex<'_> {
    /// The curve at the given values of `eps`; an empty one if no segment has weight. Past 4,096
    /// segments it is estimated from the full neighbourhoods of a sample.
    ///
    /// # Errors
    /// Unless `eps` is positive and rising.
    pub fn entropy(&self, eps: &[f64], runtime: &Runtime) -> Result<EntropyCurve> {
        eps.iter().try_for_each(|&eps| check::divisor("eps", eps))?;
        if let Some(pair) = eps.windows(2).find(|pair| pair[0] >= pair[1]) {
            return Err(Error::option("eps", "rising", pair));
        }
        let segments = self.segments;
        let weighty = segments.weighty();
        let Some(&widest) = eps.last().filter(|_| !weighty.is_empty()) else {
            return Ok(EntropyCurve::default());
        };
        let wanted = (PAIR_BUDGET / weighty.len()).max(MIN_SAMPLE);
        let sample: Vec<_> = spread_evenly(weighty.len(), wanted)
            .map(|i| weighty[i])
            .collect();
        let rings = map_range(runtime, sample.len(), &|turn| {
            let mut rings = vec![0.0; eps.len()];
            self.search(sample[turn], widest, &mut |slot: usize, distance| {
                rings[eps.partition_point(|&eps| eps < distance)] += self.weights[slot];
                ControlFlow::Continue(())
            });
            Ok(rings)
        })?;

        let sampled: f64 = sample.iter().map(|&segment| segments.weight(segment)).sum();
        let mut means = vec![0.0; eps.len()];
        let mut mean_logs = vec![0.0; eps.len()];
        for (&segment, rings) in sample.iter().zip(&rings) {
            let (share, mut size) = (segments.weight(segment) / sampled, 0.0);
            for (step, ring) in rings.iter().enumerate() {
                size += ring;
                means[step] += share * size;
                mean_logs[step] += share * size * size.log2();
            }
        }
        let total: f64 = self.weights.iter().sum();
        let entropy = |(mean, mean_log): (&f64, &f64)| total.log2() + mean.log2() - mean_log / mean;
        Ok(EntropyCurve {
            eps: eps.to_vec(),
            entropy: means.iter().zip(&mean_logs).map(entropy).collect(),
            mean_neighbors: means,
        })
    }
}
