//! Telling a tag that stands and jitters from one that moves.

use super::area::{between, distance};
use super::floor::Floor;

/// It takes this many fixes in a row to end a stop, so that noise cannot.
const LEAVING: usize = 3;

/// How many of the first fixes stay within `radius` of their own mean. A single fix past `far`
/// is enough to end the stop.
pub(super) fn stop_len(floor: &Floor<'_>, fixes: &[usize], radius: f64, far: f64) -> usize {
    let mut centre = floor.point(fixes[0]);
    let (mut count, mut len) = (1.0, 1);
    for (position, &fix) in fixes.iter().enumerate().skip(1) {
        let point = floor.point(fix);
        let away = distance(point, centre);
        if away <= radius {
            count += 1.0;
            centre = between(centre, point, 1.0 / count);
            len = position + 1;
        } else if away > far || position + 1 - len >= LEAVING {
            break;
        }
    }
    len
}

/// A path without its jitter: the first fix of each stop, however brief, and the last fix of all.
pub(super) fn strides(floor: &Floor<'_>, path: usize, radius: f64) -> Vec<usize> {
    let fixes: Vec<_> = floor.paths.points(path).collect();
    let (mut kept, mut rest) = (Vec::new(), &fixes[..]);
    while let Some(&first) = rest.first() {
        kept.push(first);
        rest = &rest[stop_len(floor, rest, radius, 3.0 * radius)..];
    }
    kept.extend(fixes.last());
    kept.dedup();
    kept
}
