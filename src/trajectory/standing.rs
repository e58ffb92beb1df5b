//! Telling the jitter of a receiver that stands from the way that it travels.
//!
//! It goes by one path's shape alone, so it needs no times and no unit, and a path is treated alike
//! in every collection. A path with no such jitter is left exactly as it is.

use super::Space;
use super::odometer::Odometer;

/// The fewest steps in which jitter can be told from a turn.
const LEAST_STEPS: usize = 8;
/// Jitter is over this many times as long as it is wide. A U-turn is twice as long.
const LEAST_WINDING: f64 = 3.0;
/// Winding that spans more than this share of the path's extent is part of its shape.
const MOST_SHARE: f64 = 1.0 / 8.0;

/// The points of a path that are left once each stand is cut down to its first point and its last,
/// and how far along what is left each is.
pub(super) fn without_stands(odometer: &Odometer<'_>) -> (Vec<usize>, Vec<f64>) {
    let ((points, dimension), readings) = (odometer.points(), odometer.readings.clone());
    let kept = (0..readings.len()).collect();
    let mut path = Path {
        points,
        dimension,
        kept,
        readings,
    };
    let widest = MOST_SHARE * path.width(0, path.kept.len() - 1);
    // White noise shows within a few steps, and a slow drift only in many.
    let mut steps = LEAST_STEPS;
    while steps < path.kept.len() {
        let stands = path.stands(steps, widest);
        path.skip(&stands);
        steps *= 2;
    }
    (path.kept, path.readings)
}

struct Path<'a> {
    points: &'a [f64],
    dimension: usize,
    readings: Vec<f64>,
    kept: Vec<usize>,
}

impl Path<'_> {
    fn point(&self, position: usize) -> &[f64] {
        &self.points[self.kept[position] * self.dimension..][..self.dimension]
    }

    fn chord(&self, from: usize, to: usize) -> f64 {
        Space::Planar.distance(self.point(from), self.point(to))
    }

    /// The diagonal of the box around some points.
    fn width(&self, first: usize, last: usize) -> f64 {
        let side = |axis: usize| {
            let values = (first..=last).map(|position| self.point(position)[axis]);
            let widen = |(low, high): (f64, f64), x: f64| {
                (
                    if x < low { x } else { low },
                    if x > high { x } else { high },
                )
            };
            let (low, high) = values.fold((f64::MAX, f64::MIN), widen);
            (high - low).powi(2)
        };
        (0..self.dimension).map(side).sum::<f64>().sqrt()
    }

    /// The first and last position of each stand that shows within this many steps.
    fn stands(&self, steps: usize, widest: f64) -> Vec<(usize, usize)> {
        let readings = &self.readings;
        let (mut stands, mut first) = (Vec::new(), 0);
        while first + steps < self.kept.len() {
            let last = first + steps;
            let narrowest = widest.min((readings[last] - readings[first]) / LEAST_WINDING);
            // The chord is no longer than the width, and rules out nearly all travel at once.
            if self.chord(first, last) < narrowest && self.width(first, last) < narrowest {
                let earliest = stands.last().map_or(0, |&(_, end)| end);
                let stand = self.grow(first, last, earliest, widest);
                stands.push(stand);
                first = stand.1;
            } else {
                first += steps / 2;
            }
        }
        stands
    }

    /// Extends a stand both ways, over the points that are about as near to its centre.
    fn grow(&self, first: usize, last: usize, earliest: usize, widest: f64) -> (usize, usize) {
        let mean = |axis: usize| {
            let sum: f64 = (first..=last).map(|at| self.point(at)[axis]).sum();
            sum / (last - first + 1) as f64
        };
        let centre: Vec<_> = (0..self.dimension).map(mean).collect();
        let away = |position: usize| Space::Planar.distance(self.point(position), &centre);
        let reach = widest.min(2.0 * (first..=last).map(away).fold(0.0, f64::max));
        let is_near = |&position: &usize| away(position) <= reach;
        let before = (earliest..first).rev().take_while(is_near).count();
        let after = (last + 1..self.kept.len()).take_while(is_near).count();
        (first - before, last + after)
    }

    /// Goes straight through each stand.
    fn skip(&mut self, stands: &[(usize, usize)]) {
        let Some(&(start, _)) = stands.first() else {
            return;
        };
        let (mut len, mut saved) = (start + 1, 0.0);
        let chords: Vec<_> = stands.iter().map(|&(a, b)| self.chord(a, b)).collect();
        let readings = &mut self.readings;
        for (index, (&(_, last), chord)) in stands.iter().zip(chords).enumerate() {
            saved = f64::max(saved, readings[last] - readings[len - 1] - chord);
            let next = stands.get(index + 1);
            for position in last..next.map_or(self.kept.len(), |&(first, _)| first + 1) {
                self.kept[len] = self.kept[position];
                readings[len] = (readings[position] - saved).max(readings[len - 1]);
                len += 1;
            }
        }
        self.kept.truncate(len);
        readings.truncate(len);
    }
}
