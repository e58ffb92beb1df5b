//! How well a grouping's representatives describe the segments.

use super::representative::Trace;
use super::vector::Line;
use super::{Segments, Sweep, spread_evenly};
use crate::{Result, Runtime};

/// A segment this fraction of a typical path's extent from its representative is not described.
const TOLERANCE: f64 = 0.125;
/// A clustered segment that fits worse than this counts against its cluster.
const BREAK_EVEN: f64 = 0.1;
/// No segment is taken to be longer than this many extents where that would count against a
/// grouping: it may be the leap to a stray point.
const LONGEST: f64 = 2.0;
/// A cluster must describe this share of the travel around it to be worth showing.
const CLUSTER_COST: f64 = 0.003;
/// It must also describe this many times its representative's length.
const LENGTH_COST: f64 = 2.0;
/// The radius of "around", in extents, and the number of places where it is measured.
const SURROUNDINGS: f64 = 2.0;
const PROBES: usize = 64;
/// Where along a segment its distance from the representative is measured.
const STATIONS: [f64; 3] = [1.0 / 6.0, 0.5, 5.0 / 6.0];

/// Scores groupings by the length of travel that runs close to and along a representative, less a
/// price for each representative. One cluster of everything scores badly because its
/// representative fits little; so do a thousand tiny ones, and none.
pub(super) struct Judge {
    tolerance: f64,
    longest: f64,
    travel: f64,
    length_cost: f64,
    cluster_cost: f64,
}

impl Judge {
    /// `extent` and `path_weight` are those of a typical one of the `paths`.
    pub fn new(segments: &Segments, extent: f64, path_weight: f64, paths: usize) -> Self {
        let longest = LONGEST * extent;
        let travel = |segment: usize| {
            segments.weight(segment) * segments.lines[segment].length().min(longest)
        };
        // Travel is summed nearby only, so that more land at one density changes nothing.
        let travel_around = |probe: usize| {
            let middle = segments.lines[probe].at(0.5);
            let is_near = |&other: &usize| {
                (segments.lines[other].at(0.5) - middle).square() < (SURROUNDINGS * extent).powi(2)
            };
            (0..segments.len()).filter(is_near).map(travel).sum::<f64>()
        };
        let nearby: f64 = spread_evenly(segments.len(), PROBES)
            .map(travel_around)
            .sum();
        Self {
            tolerance: TOLERANCE * extent,
            longest,
            travel: (0..segments.len()).map(travel).sum(),
            length_cost: path_weight * LENGTH_COST.min(paths as f64 / 2.0),
            cluster_cost: CLUSTER_COST * nearby / PROBES.min(segments.len()) as f64,
        }
    }

    /// The score of one grouping, as a share of all travel. Noise scores 0, and may be left out.
    pub fn score(
        &self,
        segments: &Segments,
        labels: &[usize],
        sweep: Sweep,
        runtime: &Runtime,
    ) -> Result<f64> {
        let mut score = 0.0;
        for members in segments.members(labels)?.0 {
            let trace = Trace::new(segments, &members, sweep, runtime)?;
            if trace.points.len() >= 2 {
                let gain = |&member: &usize| {
                    segments.weight(member)
                        * self.gain(segments.lines[member], &trace, sweep.directed)
                };
                let steps = trace
                    .points
                    .windows(2)
                    .map(|pair| (pair[1] - pair[0]).norm());
                let price = self.cluster_cost + self.length_cost * steps.sum::<f64>();
                score += members.iter().map(gain).sum::<f64>() - price;
            }
        }
        Ok(score / self.travel)
    }

    fn gain(&self, line: Line, trace: &Trace, directed: bool) -> f64 {
        let length = line.length();
        let fit_at = |station: f64| {
            let point = line.at(station);
            let piece = trace.piece_beside(point);
            let distance = (point - piece.at(piece.project(point).clamp(0.0, 1.0))).norm();
            let cosine = line.vector().dot(piece.vector()) / (length * piece.length());
            let along = if directed { cosine } else { cosine.abs() }.max(0.0);
            along * along * (1.0 - distance / self.tolerance).max(0.0)
        };
        let fit = STATIONS.map(fit_at).iter().sum::<f64>() / STATIONS.len() as f64;
        length * fit - length.min(self.longest) * BREAK_EVEN
    }
}
