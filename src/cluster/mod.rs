//! Clustering from the distances between items.

mod agglomerative;
mod choose;
pub(crate) mod clustering;
mod dbscan;
mod distances;
mod hdbscan;
mod kmedoids;
mod linkage;
mod lookup;
mod matrix;
mod measured;
mod medoid;
mod outcome;
mod recipe;
mod silhouette;
mod spectral;
mod validate;

pub use agglomerative::{Cut, agglomerative, agglomerative_with_dendrogram};
pub use choose::{ChooseK, Criterion, KChoice, Support, choose_k};
pub use clustering::{Clustering, assign};
pub use dbscan::{Dbscan, DenseClusters, dbscan};
pub use distances::{Distances, FULL_MATRIX_ITEMS, Precision};
pub use hdbscan::{Hdbscan, hdbscan};
pub use kmedoids::{KMedoids, kmedoids};
pub use linkage::{Dendrogram, Linkage, Merge, linkage};
pub use matrix::Values;
pub use outcome::{Exemplars, Outcome};
pub(crate) use recipe::is_one_bundle;
pub use recipe::{By, Comparison, Method, RECIPE_POINTS, Recipe, cluster};
pub use silhouette::silhouette;
pub use spectral::{Spectral, spectral};
