//! Two lower bounds on the distance from a segment to a set of them: by ends, and by direction.

use super::SegmentDistance;
use super::vector::{Line, Point};
use crate::extremes::greater;

/// Covers lengths that tie only within rounding, and sines taken from cosines.
const MARGIN: f64 = 1e-6;

/// A segment whose neighbours are sought.
pub(super) struct Probe {
    pub line: Line,
    /// Every neighbour has an end within this of one of the segment's.
    pub reach: f64,
    eps: f64,
    heading: Point,
    length: f64,
    distance: SegmentDistance,
}

impl Probe {
    pub fn new(line: Line, distance: SegmentDistance, eps: f64) -> Self {
        // With E the least distance between two ends, distance >= min(c w_perp, w_par) E, where
        // c = 2 sqrt(2 (1 - r)) - 2 (1 - r) and r = min(w_ang / w_perp, 1/2).
        let [perpendicular, parallel, angular] = distance.weights();
        let rest = 2.0 * (1.0 - (angular / perpendicular).min(0.5));
        let slope = ((2.0 * rest.sqrt() - rest) * perpendicular).min(parallel);
        let eps = eps * (1.0 + MARGIN);
        Self {
            line,
            reach: eps / slope,
            eps,
            heading: line.vector().unit(),
            length: line.length(),
            distance,
        }
    }
}

/// What is known of a set of segments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds {
    /// The box around their starts and the box around their ends, as `[axis][end]`.
    low: [[f64; 2]; 3],
    high: [[f64; 2]; 3],
    /// A cone that holds their directions: its axis, and the cosine and sine of its half angle.
    heading: Point,
    spread: [f64; 2],
    shortest: f64,
}

impl Bounds {
    pub fn new(lines: &(impl Iterator<Item = Line> + Clone), directed: bool) -> Self {
        let (mut low, mut high) = ([[f64::INFINITY; 2]; 3], [[f64::NEG_INFINITY; 2]; 3]);
        let mut sum = Point::default();
        for line in lines.clone() {
            for axis in 0..3 {
                for end in 0..2 {
                    let value = coordinate(&line, axis, end);
                    low[axis][end] = -greater(-low[axis][end], -value);
                    high[axis][end] = greater(high[axis][end], value);
                }
            }
            let opposes = !directed && line.vector().dot(sum) < 0.0;
            sum = sum + line.vector() * if opposes { -1.0 } else { 1.0 };
        }
        let heading = sum.unit();
        let (mut cosine, mut shortest) = (1.0_f64, f64::INFINITY);
        for line in lines.clone() {
            let length = line.length();
            cosine = cosine.min(fold(line.vector().dot(heading) / length, directed));
            shortest = shortest.min(length);
        }
        Self {
            low,
            high,
            heading,
            spread: [cosine, sine(cosine)],
            shortest,
        }
    }

    /// Reads the coordinate in which the segments differ most.
    pub fn widest_coordinate(&self) -> impl Fn(&Line) -> f64 + use<> {
        let width = |side: usize| self.high[side / 2][side % 2] - self.low[side / 2][side % 2];
        let widest = (1..6).fold(0, |best, side| {
            if width(side) > width(best) {
                side
            } else {
                best
            }
        });
        move |line| coordinate(line, widest / 2, widest % 2)
    }

    /// Whether none of the segments can be a neighbour.
    #[inline]
    pub fn excludes(&self, probe: &Probe) -> bool {
        let gap = self
            .squared_gap(probe.line.start)
            .min(self.squared_gap(probe.line.end));
        gap > probe.reach * probe.reach || self.by_direction(probe) > probe.eps
    }

    /// From `point` to the nearer box.
    #[inline(always)]
    fn squared_gap(&self, point: Point) -> f64 {
        let mut squares = [0.0; 2];
        for (axis, value) in point.0.into_iter().enumerate() {
            for (end, square) in squares.iter_mut().enumerate() {
                let outside = greater(self.low[axis][end] - value, value - self.high[axis][end]);
                *square += greater(outside, 0.0).powi(2);
            }
        }
        squares[0].min(squares[1])
    }

    /// Many segments start at one door or junction, and only this tells them apart.
    #[inline(always)]
    fn by_direction(&self, probe: &Probe) -> f64 {
        let directed = probe.distance.is_directed();
        let (cosine, [spread_cosine, spread_sine]) =
            (fold(probe.heading.dot(self.heading), directed), self.spread);
        if cosine >= spread_cosine {
            return 0.0;
        }
        // The least angle to any of them is the angle to the cone's axis, less its half angle.
        let least_sine = if cosine * spread_cosine + sine(cosine) * spread_sine < 0.0 {
            1.0
        } else {
            sine(cosine) * spread_cosine - cosine * spread_sine
        } - MARGIN;
        // The perpendicular part is at least (l1 + l2) / 2, and so half of |Lj| sin(angle). One
        // that points backwards may have none, but then its angular part is all of |Lj|.
        let [perpendicular, _, angular] = probe.distance.weights();
        let across = (angular + perpendicular / 2.0) * least_sine;
        let per_length = if directed {
            across.min(angular)
        } else {
            across
        };
        per_length * probe.length.min(self.shortest)
    }
}

/// Without direction, no angle is past 90 degrees.
#[inline(always)]
fn fold(cosine: f64, directed: bool) -> f64 {
    if directed { cosine } else { cosine.abs() }
}

#[inline(always)]
fn sine(cosine: f64) -> f64 {
    greater(1.0 - cosine * cosine, 0.0).sqrt()
}

#[inline(always)]
fn coordinate(line: &Line, axis: usize, end: usize) -> f64 {
    if end == 0 {
        line.start.0[axis]
    } else {
        line.end.0[axis]
    }
}
