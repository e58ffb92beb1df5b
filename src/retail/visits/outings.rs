//! Cutting out the times when a tag is parked.

use std::ops::Range;

use super::Splitter;
use crate::trips::stays::Stay;

impl Splitter<'_> {
    /// The parts of a run of fixes in which the tag is on the move. One ends with the first fix of
    /// a long stop, and the next begins with its last.
    pub(super) fn outings(&self, fixes: &[usize]) -> Vec<Range<usize>> {
        let mut outings = Vec::new();
        let (mut start, mut arrival) = (0, 0);
        let (radius, far, mut centre) = (self.tolerance, f64::INFINITY, Vec::new());
        while arrival < fixes.len() {
            let (stay, rest) = (Stay::NearMean { radius, far }, &fixes[arrival..]);
            let last = arrival + stay.len(self.floor.fixes, rest, |_| false, &mut centre).0 - 1;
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
            .any(|&fix| self.floor.fixes.distance(fixes[0], fix) > 2.0 * self.tolerance)
    }
}
