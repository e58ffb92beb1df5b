//! Trajectory similarity and clustering on SIMD lanes and all cores.

mod error;
#[cfg(feature = "python")]
mod python;
mod runtime;
mod trajectory;

pub use error::{Bytes, Error, PointFault, Result};
pub use runtime::{Progress, Runtime, SimdLevel};
pub use trajectory::{
    Collection, EARTH_RADIUS, Sequences, Space, Spacing, Trajectories, TrajectoriesBuilder,
    Vocabulary, resample, symbolize,
};
