//! Cutting out the times when a tag is parked.

use std::ops::Range;

use super::Splitter;
use crate::retail::stops::stop_len;

impl Splitter<'_> {
    /// The parts of a run of fixes in which the tag is on the move. One ends with the first fix of
    /// a long stop, and the next begins with its last.
    pub(super) fn outings(&self, fixes: &[usize]) -> Vec<Range<usize>> {
        let mut outings = Vec::new();
        let (mut start, mut arrival) = (0, 0);
        while arrival < fixes.len() {
            let last = arrival
                + stop_len(self.floor, &fixes[arrival..], self.tolerance, f64::INFINITY)
                - 1;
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

    /// Two fixes of one stop can be twice the tolerance apart.
    fn goes_somewhere(&self, fixes: &[usize]) -> bool {
        fixes
            .iter()
            .any(|&fix| self.floor.distance(fixes[0], fix) > 2.0 * self.tolerance)
    }
}
