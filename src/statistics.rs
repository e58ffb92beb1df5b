//! Figures that a few wild values cannot move.

/// The value that `share` of the others are below; between two values, the lower.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let rank = values.len().checked_sub(1)? as f64 * share;
    Some(ranked(&mut values, rank as usize))
}

/// The middle value, or the mean of the two in the middle.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let (lower, upper) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    Some(ranked(&mut values, lower).midpoint(ranked(&mut values, upper)))
}

fn ranked(values: &mut [f64], rank: usize) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
