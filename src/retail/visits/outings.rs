//! Cutting out the times when a tag is parked.

use std::ops::Range;

use super::Splitter;
use crate::retail::area::{between, distance};

/// It takes this many fixes in a row to end a stop, so that noise cannot.
const LEAVING: usize = 3;

impl Splitter<'_> {
    /// The parts of a run of fixes in which the tag is on the move. One ends with the first fix of
    /// a long stop, and the next begins with its last.
    pub(super) fn outings(&self, fixes: &[usize]) -> Vec<Range<usize>> {
        let mut outings = Vec::new();
        let (mut start, mut arrival) = (0, 0);
        while arrival < fixes.len() {
            let last = arrival + self.stop_len(&fixes[arrival..]) - 1;
            if self.times[fixes[last]] - self.times[fixes[arrival]] > self.options.max_stop {
                outings.push(start..arrival + 1);
                start = last;
            }
            arrival = last + 1;
        }
        outings.push(start..fixes.len());
        outings.retain(|outing| self.goes_somewhere(&fixes[outing.clone()]));
        outings
    }

    /// How many of the first fixes stay around their own mean.
    fn stop_len(&self, fixes: &[usize]) -> usize {
        let mut centre = self.floor.point(fixes[0]);
        let (mut count, mut len) = (1.0, 1);
        for (position, &fix) in fixes.iter().enumerate().skip(1) {
            let point = self.floor.point(fix);
            if distance(point, centre) <= self.tolerance {
                count += 1.0;
                centre = between(centre, point, 1.0 / count);
                len = position + 1;
            } else if position + 1 - len >= LEAVING {
                break;
            }
        }
        len
    }

    /// Two fixes of one stop can be twice the tolerance apart.
    fn goes_somewhere(&self, fixes: &[usize]) -> bool {
        fixes
            .iter()
            .any(|&fix| self.floor.distance(fixes[0], fix) > 2.0 * self.tolerance)
    }
}
