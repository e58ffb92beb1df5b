//! The one path that stands for a cluster of segments.

use super::vector::{Line, Point, Vector};
use super::{ROUNDING, Segments, map_range, reaches};
use crate::{Result, Runtime, check};

const POWER_ITERATIONS: usize = 32;

/// How a line is swept along each cluster to trace its representative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    /// A point is traced only where segments of this total weight cross the line.
    pub min_lines: f64,
    /// The least distance along the sweep between two points.
    pub smoothing: f64,
    /// If not, segments that oppose the cluster's main axis are turned round first.
    pub directed: bool,
}

/// The coordinates of each cluster's representative, point after point. There may be fewer than
/// two points.
///
/// # Errors
/// Unless there is one label a segment, `min_lines` is positive and `smoothing` is not negative.
pub fn representatives(
    segments: &Segments,
    labels: &[usize],
    sweep: Sweep,
    runtime: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    check::divisor("min_lines", sweep.min_lines)?;
    check::length("smoothing", sweep.smoothing)?;
    let (clusters, _) = segments.members(labels)?;
    map_range(runtime, clusters.len(), &|cluster| {
        let trace = Trace::new(segments, &clusters[cluster], sweep, runtime)?;
        Ok(segments.to_coordinates(&trace.points))
    })
}

/// A representative on straight axes.
#[derive(Default)]
pub(super) struct Trace {
    pub points: Vec<Point>,
    /// The rising position of each point along the sweep.
    positions: Vec<f64>,
    origin: Point,
    axis: Point,
}

/// The stretch of the sweep that a segment crosses.
struct Span {
    segment: usize,
    from: f64,
    to: f64,
    /// Where it goes on from its path's last segment, which alone counts there.
    joint: Option<f64>,
}

impl Trace {
    /// `members` are in rising order.
    pub fn new(
        segments: &Segments,
        members: &[usize],
        sweep: Sweep,
        runtime: &Runtime,
    ) -> Result<Self> {
        let members: Vec<_> = (members.iter().copied())
            .filter(|&member| segments.weight(member) > 0.0)
            .collect();
        let Some(&first) = members.first() else {
            return Ok(Self::default());
        };
        let mut trace = Self {
            origin: segments.lines[first].start,
            axis: mean_direction(segments, &members, sweep.directed),
            ..Self::default()
        };
        let spans = trace.spans(segments, &members);
        trace.positions = stops(segments, &spans, sweep);

        let mut sums = vec![(Point::default(), 0.0); trace.positions.len()];
        for span in &spans {
            runtime.check()?;
            let (line, weight) = (segments.lines[span.segment], segments.weight(span.segment));
            let (start, end) = (trace.position(line.start), trace.position(line.end));
            let first = trace.positions.partition_point(|&at| at < span.from);
            let crossed = trace.positions[first..]
                .iter()
                .take_while(|&&at| at <= span.to);
            for (&at, (sum, total)) in crossed.zip(&mut sums[first..]) {
                if span.joint == Some(at) {
                    continue;
                }
                let fraction = (at - start) / (end - start);
                *sum = *sum + (line.start - trace.origin + line.vector() * fraction) * weight;
                *total += weight;
            }
        }
        let mean = |&(sum, total): &(Point, f64)| trace.origin + sum * total.recip();
        trace.points = sums.iter().map(mean).collect();
        Ok(trace)
    }

    /// The piece that is level with `point`, or the nearer end piece. It needs two points.
    pub fn piece_beside(&self, point: Point) -> Line {
        let position = self.position(point);
        let after = self.positions.partition_point(|&at| at < position);
        let after = after.clamp(1, self.points.len() - 1);
        let (start, end) = (self.points[after - 1], self.points[after]);
        Line { start, end }
    }

    fn position(&self, point: Point) -> f64 {
        (point - self.origin).dot(self.axis)
    }

    fn spans(&self, segments: &Segments, members: &[usize]) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::with_capacity(members.len());
        for &segment in members {
            let line = segments.lines[segment];
            let (start, end) = (self.position(line.start), self.position(line.end));
            let goes_on = spans.last().is_some_and(|last| {
                segments.owners()[last.segment] == segments.owners()[segment]
                    && segments.lines[last.segment].end == line.start
            });
            if start != end {
                spans.push(Span {
                    segment,
                    from: start.min(end),
                    to: start.max(end),
                    joint: goes_on.then_some(start),
                });
            }
        }
        spans
    }
}

/// The segment ends at which enough weight crosses the sweep, `smoothing` or more apart.
fn stops(segments: &Segments, spans: &[Span], sweep: Sweep) -> Vec<f64> {
    // A position, the weight that begins to count there, and the weight that counts last there.
    let mut events = Vec::with_capacity(3 * spans.len());
    for span in spans {
        let weight = segments.weight(span.segment);
        events.extend([(span.from, weight, 0.0), (span.to, 0.0, weight)]);
        events.extend(span.joint.map(|joint| (joint, -weight, -weight)));
    }
    events.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut stops, mut weight) = (Vec::new(), 0.0);
    for events in events.chunk_by(|a, b| a.0 == b.0) {
        let position = events[0].0;
        weight += events.iter().map(|event| event.1).sum::<f64>();
        let is_clear = |last: &f64| reaches(position - last, sweep.smoothing);
        if reaches(weight, sweep.min_lines) && stops.last().is_none_or(is_clear) {
            stops.push(position);
        }
        weight -= events.iter().map(|event| event.2).sum::<f64>();
    }
    stops
}

/// The unit vector along the weighted mean of the segments.
fn mean_direction(segments: &Segments, members: &[usize], directed: bool) -> Point {
    let sum = |term: &dyn Fn(Point) -> Point| {
        let weighted =
            |&member: &usize| term(segments.lines[member].vector()) * segments.weight(member);
        (members.iter().map(weighted)).fold(Point::default(), |sum, term| sum + term)
    };
    let plain = sum(&|vector| vector);
    let extent = sum(&|vector| Vector(vector.0.map(f64::abs)));
    // Segments that go round a ring cancel out, and only their main axis is left to go by.
    if directed && plain.norm() > ROUNDING * extent.norm() {
        return plain.unit();
    }
    let scatter = [0, 1, 2].map(|axis| sum(&|vector| vector * vector.0[axis]));
    let axis = main_axis(scatter);
    let turned = sum(&|vector| vector * vector.dot(axis).signum()).unit();
    turned * turned.dot(plain).signum()
}

/// The leading eigenvector of a symmetric matrix with no negative eigenvalue.
fn main_axis(mut rows: [Point; 3]) -> Point {
    let largest = |rows: &[Point; 3]| {
        let diagonal = |axis: usize| rows[axis].0[axis];
        (1..3).fold(0, |best, axis| {
            if diagonal(axis) > diagonal(best) {
                axis
            } else {
                best
            }
        })
    };
    // Squaring over and over leaves every row along that vector.
    for _ in 0..POWER_ITERATIONS {
        let axis = largest(&rows);
        let scaled = rows.map(|row| row * rows[axis].0[axis].max(f64::MIN_POSITIVE).recip());
        rows = scaled.map(|row| Vector(scaled.map(|column| row.dot(column))));
    }
    rows[largest(&rows)].unit()
}
