//! Clustering streams of points that do not fit in memory.
//!
//! The stream is sorted into regions on disk, and each region is split into compact blocks. Facility
//! location picks centres in each block or, given a spacing or a budget, the regions are thinned
//! evenly. The centres, weighted by their members, are the stream for the next level, and so on up to
//! a single root. Every level goes to disk as it is made.

mod clusterer;
mod embedding;
mod even;
mod export;
mod facility;
mod finest;
mod groups;
mod hierarchy;
pub(crate) mod journal;
pub(crate) mod level;
mod merge;
mod merged_input;
mod options;
mod origin;
mod points;
mod presort;
mod reduce;
mod regions;
mod reread;
mod router;
mod sample;
mod seeding;
mod select;
mod source;
mod split;
pub(crate) mod stack;
pub(crate) mod store;
pub(crate) mod summary;
mod tree;
pub(crate) mod upper;

pub use clusterer::{StreamClusterer, cluster_stream};
pub use embedding::{Degrees, Embedding};
pub use facility::{Facilities, FacilityOptions, Iterations, facility_location};
pub use hierarchy::Hierarchy;
pub use level::Level;
pub use merge::MergePart;
pub use options::StreamOptions;
pub use origin::Origin;
pub use points::Points;
pub use select::Focus;
pub use source::{Condition, SourceOptions, list_tiles};
pub use source::{Crs, Field, LasHeader, PointFile, PointSource, Scalar, Schema, Vlr};
#[allow(unused_imports, reason = "the bindings use it")]
pub(crate) use store::is_hierarchy;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// The generator for one piece of work. It depends on the piece's place in the job alone, so that
/// neither threads nor a restart can change what it draws.
fn generator(seed: u64, place: &[u64]) -> Pcg64Mcg {
    use rand::Rng;
    place
        .iter()
        .fold(Pcg64Mcg::seed_from_u64(seed), |mut outer, step| {
            Pcg64Mcg::seed_from_u64(outer.next_u64() ^ step)
        })
}
