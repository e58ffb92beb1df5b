//! The routes that are travelled again and again, and the trips that are odd.
//!
//! Paths are compared by their *gap*: each is resampled to 32 points by length, with jitter while
//! standing left out, and the gap is their [`Dtw`](crate::Dtw) distance with a window of 4, divided
//! by 32. Two parallel lines that are 1 apart have a gap of 1.
//!
//! ```
//! use pathkin::routes::{RouteOptions, routes};
//! use pathkin::cluster::Clustering;
//! use pathkin::{Runtime, Space, Trajectories};
//!
//! let lanes = [0.0, 1.0, 2.0, 50.0].map(|y| [[0.0, y], [100.0, y]]);
//! let trips = Trajectories::from_paths(lanes, Space::Planar)?;
//! let found = routes(&trips, &RouteOptions::default(), &Runtime::new())?;
//! assert_eq!(found.clustering.labels, [0, 0, 0, Clustering::NOISE]);
//! assert_eq!(found.clustering.medoids, [1]);
//! # Ok::<(), pathkin::Error>(())
//! ```

mod average;
mod cover;
mod members;
mod outliers;
mod radius;
mod stream;
pub(crate) mod summary;

pub use average::{average, averages};
pub use outliers::outlier_scores;
pub use stream::{RouteClusterer, RouteHierarchy, RouteLevel, RouteStreamOptions};
pub use summary::{Summary, summarize};

use crate::gap::{Neighborhoods, Outlines, POINTS};
use crate::{Clustering, Collection, Error, Result, Runtime, Trajectories, check};

/// The options of [`routes`]. Those that are `None` are chosen from the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RouteOptions {
    /// The greatest gap from a trip to the medoid of its route.
    pub radius: Option<f64>,
    /// The fewest trips that make a route.
    pub min_trips: Option<usize>,
    /// Whether there and back are two routes, as they are by default.
    pub directed: bool,
}

impl Default for RouteOptions {
    fn default() -> Self {
        Self {
            radius: None,
            min_trips: None,
            directed: true,
        }
    }
}

/// The result of [`routes`].
#[derive(Clone, Debug, PartialEq)]
pub struct Routes {
    /// The routes from the busiest down, with one-offs as noise. Its distances are gaps.
    pub clustering: Clustering,
    /// The radius that was used.
    pub radius: f64,
    /// The fewest trips that a route needed.
    pub min_trips: usize,
    /// If no route was found, a radius that finds some. None does if there are too few paths.
    pub suggested_radius: Option<f64>,
}

/// Finds the routes among trips. Each has a medoid, which is one of the trips, and at least
/// `min_trips` members. Every trip is with its nearest medoid if that is within the radius, and is
/// otherwise a one-off. Memory is linear in the number of trips.
///
/// # Errors
/// If there are no paths, or an option is out of range.
pub fn routes(trips: &Trajectories, options: &RouteOptions, runtime: &Runtime) -> Result<Routes> {
    check::length("radius", options.radius)?;
    let min_trips = options
        .min_trips
        .unwrap_or(radius::usual_min_trips(trips.len()));
    check::at_least("min_trips", min_trips, 1)?;
    if trips.is_empty() {
        return Err(Error::NoPaths);
    }
    runtime.plan(2 * trips.len() as u64);
    let outlines = Outlines::new(trips, POINTS, options.directed, runtime)?;
    runtime.install(|| {
        let everywhere = Neighborhoods::of_all(&outlines, runtime)?;
        let radius = options.radius.unwrap_or_else(|| radius::usual(&outlines));
        let opened = cover::cover(&outlines, &everywhere, radius, min_trips, runtime)?;
        let medoids: Vec<_> = opened.into_iter().map(|(medoid, _)| medoid).collect();
        let reached = members::reach(&outlines, &medoids, &everywhere, radius)?;
        let clustering = members::settle(&medoids, &reached, trips.len(), min_trips);
        let suggested_radius = match clustering.medoids[..] {
            [] => radius::suggest(&outlines, &everywhere, min_trips)?,
            _ => None,
        };
        Ok(Routes {
            clustering,
            radius,
            min_trips,
            suggested_radius,
        })
    })
}

/// For each trip, the index of the nearest of `medoids`, or [`Clustering::NOISE`] if none is within
/// `radius`. A tie goes to the first.
///
/// # Errors
/// If the trips and the medoids cannot be compared.
pub fn assign(
    trips: &Trajectories,
    medoids: &Trajectories,
    radius: f64,
    directed: bool,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    check::length("radius", radius)?;
    trips.check_comparable(medoids)?;
    let outlines = Outlines::new(trips, POINTS, true, runtime)?;
    let medoids = Outlines::new(medoids, POINTS, directed, runtime)?;
    runtime.install(|| {
        let everywhere = Neighborhoods::of_all(&outlines, runtime)?;
        let all: Vec<_> = (0..medoids.len()).collect();
        let reached = members::reach(&medoids, &all, &everywhere, radius)?;
        Ok(members::nearest(&reached, &all, trips.len()).0)
    })
}
