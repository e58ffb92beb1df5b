//! HDBSCAN (Campello, Moulavi and Sander, 2013): the dense regions that last longest as the
//! radius of DBSCAN shrinks.

mod selection;
mod spanning_tree;

use super::{Clustering, Distances, Exemplars, Outcome};
use crate::{Result, Runtime, check};

/// The options of [`hdbscan`], which mean what they do in scikit-learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hdbscan {
    /// The fewest items that make a cluster.
    pub min_cluster_size: usize,
    /// How many items, itself included, must be within a radius for an item to be dense at that
    /// radius. By default it is `min_cluster_size`.
    pub min_samples: Option<usize>,
}

impl Default for Hdbscan {
    fn default() -> Self {
        Self {
            min_cluster_size: 5,
            min_samples: None,
        }
    }
}

/// Finds clusters of unlike densities, numbered from the largest, and calls the rest
/// [noise](Clustering::NOISE). It is exact, and its memory is linear.
///
/// All the items together are never a cluster, so items with no division among them are all noise.
/// Every item is an exemplar, whose reach ends where its cluster would merge with another.
///
/// # Errors
/// If an option is out of range, or a matrix is not one of distances.
pub fn hdbscan(distances: &Distances<'_>, options: Hdbscan, runtime: &Runtime) -> Result<Outcome> {
    distances.check_k(1)?;
    check::at_least("min_cluster_size", options.min_cluster_size, 2)?;
    let min_samples = options.min_samples.unwrap_or(options.min_cluster_size);
    let name = options
        .min_samples
        .map_or("min_cluster_size", |_| "min_samples");
    check::some_of(name, min_samples, "items", distances.len())?;
    runtime.plan(2 * distances.len() as u64);
    let (clustering, reaches) = distances.labelled(runtime, |lookup| {
        let tree = spanning_tree::by_reachability(lookup, min_samples, runtime)?;
        let (mut labels, reaches) = selection::most_stable(&tree, options.min_cluster_size);
        Clustering::renumber(&mut labels);
        Ok((labels, reaches))
    })?;
    let items = (0..distances.len()).collect();
    Ok(Outcome {
        exemplars: Some(Exemplars { items, reaches }),
        ..Outcome::new(super::Method::Hdbscan(options), clustering)
    })
}
