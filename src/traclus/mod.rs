//! TRACLUS (Lee, Han and Whang, 2007): the stretches that paths share.
//!
//! [`traclus`] runs the whole method, and chooses whatever [`Options`] leaves open. Its stages are
//! [`partition`], [`SegmentIndex::group`] and [`representatives`]; [`SegmentIndex::entropy`] and
//! [`quality`] help to judge parameters.
//!
//! Paths are 2-D or 3-D. Geographic ones are worked on as 3-D positions in metres, so no place on
//! Earth is distorted more than another, and the antimeridian is nothing special.
//!
//! ```
//! use pathkin::traclus::{Options, traclus};
//! use pathkin::{Runtime, Space, Trajectories};
//!
//! // Nine paths come from north, west and south, 25 degrees apart, and then run east together.
//! let paths = (-4..=4).map(f64::from).map(|i| {
//!     let (sine, cosine) = (25.0 * i).to_radians().sin_cos();
//!     [[-200.0 * cosine, 200.0 * sine], [0.0, i], [400.0, i]]
//! });
//! let paths = Trajectories::from_paths(paths, Space::Planar)?;
//! let found = traclus(&paths, &Options::default(), &Runtime::new())?;
//! assert_eq!(found.representatives.len(), 1);
//! assert_eq!(found.labels.iter().filter(|&&label| label == 0).count(), 9); // One segment of each path.
//! # Ok::<(), pathkin::Error>(())
//! ```

mod bounds;
mod distance;
mod entropy;
mod fit;
mod group;
mod index;
mod options;
mod partition;
mod pipeline;
mod quality;
mod representative;
mod sample;
mod scale;
mod segments;
mod tuning;
mod vector;

use rayon::prelude::*;

pub use distance::SegmentDistance;
pub use entropy::EntropyCurve;
pub use index::SegmentIndex;
pub use options::Options;
pub use partition::{Partitioning, partition};
pub use pipeline::{Corridors, Shortfall, traclus};
pub use quality::quality;
pub use representative::{Sweep, representatives};
pub use segments::Segments;

use crate::{Collection, Error, Result, Runtime, Trajectories};

/// Values that differ by this fraction are taken as equal, so that a change of units changes no
/// decision.
const ROUNDING: f64 = 1e-9;
const MAX_CHUNK: usize = 256;

#[inline]
fn reaches(value: f64, threshold: f64) -> bool {
    value >= threshold * (1.0 - ROUNDING)
}

fn check_dimension(paths: &Trajectories) -> Result<()> {
    if !(2..=3).contains(&paths.dimension()) {
        let name = "the dimension for TRACLUS";
        return Err(Error::option(name, "2 or 3", paths.dimension()));
    }
    paths.check_comparable(paths)
}

/// `work` for each of `0..len`, in parallel, as one unit of progress each. It is a `dyn` so that
/// rayon is compiled once for each result type, and not for each caller.
fn map_range<T: Clone + Default + Send>(
    runtime: &Runtime,
    len: usize,
    work: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut results = vec![T::default(); len];
    let size = (len / MAX_CHUNK).clamp(1, MAX_CHUNK);
    runtime.plan(len as u64);
    runtime.install(|| {
        let chunks = results.par_chunks_mut(size).enumerate();
        chunks.try_for_each(|(chunk, results)| {
            for (index, result) in (chunk * size..).zip(results.iter_mut()) {
                runtime.check()?;
                *result = work(index)?;
            }
            runtime.advance(results.len() as u64)
        })
    })?;
    Ok(results)
}

/// Up to `wanted` rising indices below `len`: one from each of as many equal parts, at a place
/// that follows no period of the data's.
fn spread_evenly(len: usize, wanted: usize) -> impl Iterator<Item = usize> {
    use std::f64::consts::GOLDEN_RATIO;
    let parts = wanted.min(len);
    (0..parts).map(move |part| {
        let (first, next) = (part * len / parts, (part + 1) * len / parts);
        first + (((part + 1) as f64 * GOLDEN_RATIO).fract() * (next - first) as f64) as usize
    })
}
