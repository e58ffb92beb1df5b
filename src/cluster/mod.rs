//! Clustering from the distances between all pairs.

mod agglomerative;
mod clustering;
mod distances;
mod kmedoids;
mod linkage;
mod matrix;
mod recipe;
mod validate;

pub use agglomerative::{Cut, agglomerative, agglomerative_with_dendrogram};
pub use clustering::{Clustering, assign};
pub use distances::{Distances, Precision};
pub use kmedoids::{KMedoids, kmedoids};
pub use linkage::{Dendrogram, Linkage, Merge, linkage};
pub use matrix::Values;
pub use recipe::{RECIPE_POINTS, cluster};
