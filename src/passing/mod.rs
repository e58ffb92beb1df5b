//! The stretches of paths that run along a line, however either is sampled.
//!
//! Only where a path comes near the line's start is the free space swept, with a start that is
//! free. That gives the first place at which a stretch can end, and a sweep back from there gives
//! the last at which it can start. Both ends then move out to where they are nearest to the line's.

mod course;
mod near;
mod scan;

use std::f64::consts::FRAC_PI_2;

use rayon::prelude::*;

use self::course::Course;
use self::near::Near;
use self::scan::Scan;
use crate::runtime::Footprint;
use crate::trajectory::{Place, places_between};
use crate::{
    Collection, EARTH_RADIUS, Error, Frechet, Hit, Measure, Result, Runtime, Space, Trajectories,
    Workspace, check, distance,
};

/// [`Frechet`] is exact to this share, so a stretch that it puts at the limit is within it.
const TOLERANCE: f64 = 1e-9;
/// The paths whose boxes one thread looks through at a time.
const BATCH: usize = 1024;

/// The result of [`passing`].
#[derive(Clone, Debug)]
pub struct Passes {
    /// Nearest first. A stretch can start and end between points, so those of a hit are the last
    /// that is not after its start and the first that is not before its end.
    pub hits: Vec<Hit>,
    /// Each stretch, from exactly where it starts to exactly where it ends.
    pub stretches: Trajectories,
}

/// A stretch of the path at `index`.
#[derive(Clone, Copy)]
struct Pass {
    index: usize,
    ends: [Place; 2],
    distance: f64,
    reversed: bool,
    lingers: Option<Place>,
}

/// Finds every time that a path goes along a line, which is given as a collection and an index.
///
/// Each is a stretch whose continuous [`Frechet`] distance to the line is at most `within`. They do
/// not overlap. Unless `directed`, a stretch may also go from the line's end to its start.
///
/// ```
/// use pathkin::{Runtime, Space, Trajectories, passing};
///
/// let road = Trajectories::from_paths([[[40.0, 0.0], [60.0, 0.0]]], Space::Planar)?;
/// let trips = Trajectories::from_paths([[[0.0, 2.0], [160.0, 2.0]]], Space::Planar)?;
/// let found = passing((&road, 0), &trips, 3.0, true, &Runtime::new())?;
/// assert_eq!(found.hits[0].distance, 2.0);
/// assert_eq!(found.stretches.path(0), [40.0, 2.0, 60.0, 2.0]);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// If the line cannot be compared with the paths, or `within` is negative, not finite, or on the
/// globe over 10,000 km.
pub fn passing(
    line: (&Trajectories, usize),
    paths: &Trajectories,
    within: f64,
    directed: bool,
    runtime: &Runtime,
) -> Result<Passes> {
    Error::check_index(line.1, line.0.len())?;
    line.0.check_comparable(paths)?;
    check::length("within", within)?;
    if paths.space() == Space::Geographic {
        let quarter = (FRAC_PI_2 * EARTH_RADIUS / 1e6).floor() * 1e6;
        check::within("within", within, 0.0..=quarter)?;
    }
    Footprint::PASS.check(paths)?;
    if paths.is_empty() {
        let (hits, stretches) = (Vec::new(), paths.clone());
        return Ok(Passes { hits, stretches });
    }
    let forwards = line.0.select(&[line.1])?;
    let backwards = forwards.reversed()?;
    let lines = [forwards, backwards];

    let slack = within * TOLERANCE + Frechet.noise(paths).max(Frechet.noise(&lines[0]));
    let scans = [0, 1].map(|way| Scan::new(Course::new(&lines[way], 0), within, slack));
    let near = |way: usize, runs| {
        Near::new(
            paths,
            runs,
            Course::new(&lines[way], 0).point(0),
            scans[way].reach,
        )
    };
    let of_path = |workspace: &mut Workspace<'_>, nears: &[Near; 2], index: usize| {
        let (course, mut passes) = (Course::new(paths, index), Vec::new());
        for (way, scan) in scans.iter().enumerate().take(if directed { 1 } else { 2 }) {
            let measure = |ends: [Place; 2]| {
                let stretch = paths.through([(index, places_between(ends))].into_iter())?;
                distance(
                    (&lines[way], 0),
                    (&stretch, 0),
                    &Frechet,
                    &Runtime::new().with_simd(runtime.simd()),
                )
            };
            let pass = |found: scan::Found| {
                runtime.check()?;
                let (ends, distance) = scan.trimmed(course, found, measure)?;
                let (distance, reversed) = (distance.min(within), way == 1);
                Ok(Pass {
                    index,
                    ends,
                    distance,
                    reversed,
                    lingers: found.lingers,
                })
            };
            let found = scan
                .all(course, [&nears[way], &nears[1 - way]], workspace)
                .into_par_iter()
                .map(pass);
            passes.extend(found.collect::<Result<Vec<_>>>()?);
        }
        runtime.advance(1)?;
        Ok(without_overlaps(passes))
    };
    let of_batch = |first: usize| {
        let end = paths.len().min(first + BATCH);
        let starts = near(0, vec![paths.offsets()[first]..paths.offsets()[end]; 1]);
        let begun = starts.paths(paths, first).into_iter();
        let ends = near(1, begun.map(|index| paths.points(index)).collect());
        let indices = ends.paths(paths, first);
        runtime.advance((end - first - indices.len()) as u64)?;
        let (nears, indices) = ([starts, ends], indices.into_par_iter());
        let found = indices.map_init(
            || Workspace::new(runtime),
            |workspace, index| of_path(workspace, &nears, index),
        );
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    };
    runtime.plan(paths.len() as u64);
    let batches = (0..paths.len()).into_par_iter().step_by(BATCH);
    let found: Vec<Vec<Pass>> = runtime.install(|| batches.map(of_batch).collect())?;

    let mut passes = found.concat();
    passes.sort_by(|a, b| a.hit().nearest_first(&b.hit()));
    let parts = passes
        .iter()
        .map(|pass| (pass.index, places_between(pass.ends)));
    Ok(Passes {
        hits: passes.iter().map(Pass::hit).collect(),
        stretches: paths.through(parts)?,
    })
}

impl Pass {
    fn hit(&self) -> Hit {
        Hit {
            index: self.index,
            start: self.ends[0].point,
            end: self.ends[1].ceiling(),
            distance: self.distance,
            reversed: self.reversed,
        }
    }
}

/// A line that is short, or the same both ways, matches one stretch in both. The nearer is kept.
fn without_overlaps(mut passes: Vec<Pass>) -> Vec<Pass> {
    passes.sort_by(|a, b| a.ends.partial_cmp(&b.ends).expect("no place is NaN"));
    passes.dedup_by(|later, earlier| {
        let start = later.ends[0];
        let is_during = start < earlier.ends[1] || Some(start) <= earlier.lingers;
        let overlaps = is_during && earlier.reversed != later.reversed;
        if overlaps && (later.distance, later.reversed) < (earlier.distance, earlier.reversed) {
            *earlier = *later;
        }
        overlaps
    });
    passes
}
