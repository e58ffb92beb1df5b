//! Telling a mover that stands and jitters from one that moves.

use super::fixes::{Fixes, squared_chord};

/// It takes this many fixes in a row to end a stay, so that noise cannot.
const LEAVING: usize = 3;

/// What it takes to stay in one place.
#[derive(Clone, Copy)]
pub(crate) enum Stay {
    /// Every fix is within the radius of the first (Li and others, 2008).
    NearFirst { radius: f64 },
    /// The fixes are within the radius of their own mean, but for one or two at a time. A single
    /// fix past `far` is enough to end the stay.
    NearMean { radius: f64, far: f64 },
}

impl Stay {
    /// How many of the first fixes make one stay, however brief, and how many were looked at to
    /// know it. It ends before any position that `is_cut`. `centre` is scratch space.
    #[inline]
    pub fn len(
        self,
        fixes: Fixes<'_>,
        run: &[usize],
        is_cut: impl Fn(usize) -> bool,
        centre: &mut Vec<f64>,
    ) -> (usize, usize) {
        let (radius, far) = match self {
            Self::NearMean { radius, far } => (radius, far),
            Self::NearFirst { radius } => {
                let has_left =
                    |&at: &usize| is_cut(at) || fixes.are_beyond(run[0], run[at], radius);
                let left = (1..run.len()).find(has_left);
                return left.map_or((run.len(), run.len()), |at| (at, at + 1));
            }
        };
        centre.clear();
        fixes.with_vector(run[0], |first| centre.extend_from_slice(first));
        let (mut count, mut len) = (1.0, 1);
        for (position, &fix) in run.iter().enumerate().skip(1) {
            let has_left = is_cut(position)
                || fixes.with_vector(fix, |point| {
                    let away = squared_chord(point, centre);
                    if away > radius * radius {
                        return away > far * far || position + 1 - len >= LEAVING;
                    }
                    len = position + 1;
                    count += 1.0;
                    shift(centre, point, 1.0 / count);
                    false
                });
            if has_left {
                return (len, position + 1);
            }
        }
        (len, run.len())
    }
}

#[inline(always)]
pub(super) fn shift(centre: &mut [f64], towards: &[f64], share: f64) {
    for (centre, towards) in centre.iter_mut().zip(towards) {
        *centre += share * (towards - *centre);
    }
}

/// The mean of some fixes, on straight axes.
pub(super) fn mean(fixes: Fixes<'_>, run: &[usize]) -> Vec<f64> {
    let mut centre = fixes.vector(run[0]);
    for (before, &fix) in run.iter().enumerate().skip(1) {
        let share = 1.0 / (before + 1) as f64;
        fixes.with_vector(fix, |point| shift(&mut centre, point, share));
    }
    centre
}

/// A path without its jitter: the first fix of each stay, however brief, and the last fix of all.
pub(crate) fn strides(fixes: Fixes<'_>, path: usize, radius: f64) -> Vec<usize> {
    let (run, far): (Vec<_>, _) = (fixes.log.points(path).collect(), 3.0 * radius);
    let (mut kept, mut rest, mut centre) = (Vec::new(), &run[..], Vec::new());
    while let Some(&first) = rest.first() {
        kept.push(first);
        let stay = Stay::NearMean { radius, far };
        rest = &rest[stay.len(fixes, rest, |_| false, &mut centre).0..];
    }
    kept.extend(run.last());
    kept.dedup();
    kept
}
