//! Scores that are read off the scree curve, where `scree[k - 1]` is W(k).

/// ```text
/// DIFF(k) = (k - 1)^(2/p) W(k - 1) - k^(2/p) W(k)        KL(k) = |DIFF(k) / DIFF(k + 1)|
/// ```
///
/// It is infinite for the first k that fits exactly, and 0 for those after it.
pub(super) fn krzanowski_lai(scree: &[f64], k: usize, p: usize) -> f64 {
    let scaled = |k: usize| (k as f64).powf(2.0 / p as f64) * scree[k - 1];
    let diff = |k: usize| scaled(k - 1) - scaled(k);
    if diff(k) == 0.0 {
        return 0.0;
    }
    (diff(k) / diff(k + 1)).abs()
}

/// How far W(k) lies below the line between the curve's ends, as a share of its whole fall.
pub(super) fn sag(scree: &[f64], k: usize) -> f64 {
    let last = scree.len() - 1;
    let fall = scree[0] - scree[last];
    if fall <= 0.0 {
        return 0.0;
    }
    (scree[0] - scree[k - 1]) / fall - (k - 1) as f64 / last as f64
}
