//! How well a grouping's representatives describe the segments.

use super::representative::Trace;
use super::{SegmentIndex, Sweep, spread_evenly};
use crate::{Result, Runtime};

/// A segment this fraction of a typical path's extent from its representative is not described.
const TOLERANCE: f64 = 0.25;
/// A clustered segment that fits worse than this counts against its cluster.
const BREAK_EVEN: f64 = 0.25;
/// A cluster must describe this share of the travel around it to be worth showing.
const CLUSTER_COST: f64 = 0.0035;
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
pub(super) struct Judge<'a> {
    index: &'a SegmentIndex<'a>,
    tolerance: f64,
    travel: f64,
    length_cost: f64,
    cluster_cost: f64,
}

impl<'a> Judge<'a> {
    /// `extent` and `path_weight` are those of a typical one of the `paths`.
    pub fn new(index: &'a SegmentIndex<'a>, extent: f64, path_weight: f64, paths: usize) -> Self {
        let segments = index.segments;
        let travel = |segment: usize| segments.weight(segment) * segments.lines[segment].length();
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
            index,
            tolerance: TOLERANCE * extent,
            travel: (0..segments.len()).map(travel).sum(),
            length_cost: path_weight * LENGTH_COST.min(paths as f64 / 2.0),
            cluster_cost: CLUSTER_COST * nearby / PROBES.min(segments.len()) as f64,
        }
    }

    /// The score of one grouping, as a share of all travel. All noise scores 0.
    pub fn score(&self, eps: f64, sweep: Sweep, runtime: &Runtime) -> Result<f64> {
        let labels = self.index.group(eps, sweep.min_lines, runtime)?;
        let mut score = 0.0;
        for members in self.index.segments.members(&labels)?.0 {
            let trace = Trace::new(self.index.segments, &members, sweep, runtime)?;
            if trace.points.len() >= 2 {
                let gain = |&member: &usize| self.gain(member, &trace, sweep.directed);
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

    fn gain(&self, segment: usize, trace: &Trace, directed: bool) -> f64 {
        let line = self.index.segments.lines[segment];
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
        self.index.segments.weight(segment) * length * (fit - BREAK_EVEN)
    }
}
