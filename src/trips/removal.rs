//! The account of what was left out, and why.

use std::collections::BTreeMap;

/// A reason to leave fixes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    /// The fix has the time and the place of the one before.
    Repeated,
    /// The fix could only be reached at an impossible speed.
    TooFast,
    /// The fix is part of a stop.
    Stopped,
    /// The fix is part of a stretch that is too short to be a trip.
    WentNowhere,
}

/// What one rule left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Removal {
    /// The number of fixes.
    pub fixes: usize,
    /// The number of the log's paths of which it left nothing.
    pub paths: usize,
}

/// What each rule in force left out. With the fixes that were kept, these add up to the input.
pub type Removals = BTreeMap<Rule, Removal>;

/// A rule, with a number of fixes and a number of whole paths that it left out.
pub(crate) type Loss<R> = (R, usize, usize);

/// The sum of each rule's losses.
pub(crate) fn total<R: Ord, T>(
    losses: impl IntoIterator<Item = Loss<R>>,
    removal: impl Fn(usize, usize) -> T,
) -> BTreeMap<R, T> {
    let mut sums = BTreeMap::<R, (usize, usize)>::new();
    for (rule, fixes, paths) in losses {
        let sum = sums.entry(rule).or_default();
        *sum = (sum.0 + fixes, sum.1 + paths);
    }
    let removals = sums.into_iter();
    removals
        .map(|(rule, sum)| (rule, removal(sum.0, sum.1)))
        .collect()
}
