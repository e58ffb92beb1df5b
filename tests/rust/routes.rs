//! Routes, outlier scores and averages against their definitions.

use pathkin::cluster::Clustering;
use pathkin::routes::{RouteOptions, Routes, assign, average, outlier_scores, routes};
use pathkin::trajectory::{Spacing, resample};
use pathkin::{Collection, Runtime, Space, Trajectories};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{each_level, naive, seeded};

/// Paths near a few roads on a coarse grid, so that there are copies and ties. They are too short to
/// hold a stand. On the sphere they lie across the antimeridian.
fn trips() -> impl Strategy<Value = Trajectories> {
    (0..5_usize).prop_flat_map(|kind| {
        let dimension = if kind == 0 { 2 } else { kind };
        let roads = vec(vec(vec(0..12, dimension), 1..6), 1..5);
        let trips = vec((0..5_usize, 0..3, any::<bool>()), 1..40);
        (roads, trips).prop_map(move |(roads, trips)| {
            let (space, origin, unit) = match kind {
                0 => (Space::Geographic, [179.99, 60.0, 0.0, 0.0], 0.002),
                _ => (Space::Planar, [4e6; 4], 100.0),
            };
            let mut builder = Trajectories::builder(dimension, space).unwrap();
            for (road, shift, is_reversed) in trips {
                let mut points = roads[road % roads.len()].clone();
                if is_reversed {
                    points.reverse();
                }
                let place = |(x, origin): (&i32, f64)| origin + unit * f64::from(x + shift);
                let path = points
                    .iter()
                    .flat_map(|point| point.iter().zip(origin).map(place));
                builder.push(&path.collect::<Vec<_>>(), None).unwrap();
            }
            builder.build()
        })
    })
}

/// The gap from every path to every other.
fn gaps(paths: &Trajectories, directed: bool) -> Vec<Vec<f64>> {
    let even = resample(paths, 32, Spacing::Length, &Runtime::new()).unwrap();
    let point =
        |path: usize, i: usize| &even.path(path)[i * even.dimension()..][..even.dimension()];
    let gap = |a: usize, b: usize| {
        let along = |rank: fn(usize) -> usize| {
            let cost = |i, j| naive::between(even.space(), point(a, rank(i)), point(b, j));
            naive::dtw((32, 32), Some(4), cost) / 32.0
        };
        along(|i| i).min(if directed {
            f64::INFINITY
        } else {
            along(|i| 31 - i)
        })
    };
    let row = |a| (0..paths.len()).map(|b| gap(a, b)).collect();
    (0..paths.len()).map(row).collect()
}

fn find(
    paths: &Trajectories,
    radius: f64,
    min_trips: usize,
    directed: bool,
    runtime: &Runtime,
) -> Routes {
    let options = RouteOptions {
        radius: Some(radius),
        min_trips: Some(min_trips),
        directed,
    };
    routes(paths, &options, runtime).unwrap()
}

/// How many paths the plain greedy cover puts in routes.
fn greedy_coverage(near: &[Vec<usize>], min_trips: usize) -> usize {
    let mut covered = vec![false; near.len()];
    loop {
        let gain = |path: &usize| near[*path].iter().filter(|&&other| !covered[other]).count();
        let best = (0..near.len())
            .filter(|&path| !covered[path])
            .max_by_key(gain);
        match best.filter(|best| gain(best) >= min_trips) {
            Some(best) => near[best].iter().for_each(|&other| covered[other] = true),
            None => return covered.iter().filter(|&&covered| covered).count(),
        }
    }
}

const TOLERANCE: f64 = 1e-5;

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn each_trip_is_with_its_nearest_medoid_within_the_radius(
        paths in trips(), radius in 1.0..500.0, min_trips in 1..5_usize, directed: bool,
    ) {
        let gaps = gaps(&paths, directed);
        for runtime in each_level() {
            let found = find(&paths, radius, min_trips, directed, &runtime);
            let Clustering { labels, medoids, distances, .. } = &found.clustering;
            for (path, &label) in labels.iter().enumerate() {
                let nearest = medoids.iter().map(|&m| gaps[m][path]).fold(f64::INFINITY, f64::min);
                if label == Clustering::NOISE {
                    prop_assert!(nearest > radius && distances[path].is_nan());
                } else {
                    prop_assert!(distances[path] <= radius);
                    prop_assert!((distances[path] - nearest).abs() < TOLERANCE);
                    prop_assert!((gaps[medoids[label]][path] - nearest).abs() < TOLERANCE);
                }
            }
            let size = |route| labels.iter().filter(|&&label| label == route).count();
            let sizes: Vec<_> = (0..medoids.len()).map(size).collect();
            prop_assert!(sizes.iter().rev().is_sorted() && sizes.iter().all(|&n| n >= min_trips));
            prop_assert!(medoids.iter().enumerate().all(|(route, &m)| labels[m] == route));
            let chosen = paths.select(medoids).unwrap();
            prop_assert_eq!(&assign(&paths, &chosen, radius, directed, &runtime).unwrap(), labels);
            if let Some(wider) = found.suggested_radius {
                let again = find(&paths, wider, min_trips, directed, &runtime);
                prop_assert!(medoids.is_empty() && !again.clustering.medoids.is_empty());
            } else {
                prop_assert!(!medoids.is_empty() || paths.len() < min_trips);
            }
        }
    }

    #[test]
    fn a_score_is_the_mean_gap_to_the_five_nearest(paths in trips(), directed: bool) {
        let gaps = gaps(&paths, directed);
        for runtime in each_level() {
            let scores = outlier_scores(&paths, directed, &runtime).unwrap();
            for (path, mut row) in gaps.iter().cloned().enumerate() {
                row.remove(path);
                row.sort_by(f64::total_cmp);
                row.truncate(5);
                let mean = row.iter().sum::<f64>() / row.len().max(1) as f64;
                prop_assert!((scores[path] - mean).abs() < TOLERANCE);
            }
        }
    }
}

/// Level lines, whose gaps are the differences of their heights: dense near 0, and ever sparser.
fn lanes(count: usize) -> (Vec<f64>, Trajectories) {
    let height = |i: usize| ((i * 7919 % count) as f64 / count as f64).powi(4) * 3000.0;
    let heights: Vec<_> = (0..count).map(height).collect();
    let lines = heights.iter().map(|&y| [[0.0, y], [100.0, y]]);
    (
        heights.clone(),
        Trajectories::from_paths(lines, Space::Planar).unwrap(),
    )
}

#[test]
fn sampling_covers_as_much_as_counting_on_any_number_of_threads() {
    let (heights, paths) = lanes(3000);
    let near = |y: &f64| {
        (0..3000)
            .filter(|&i| (heights[i] - y).abs() <= 3.0)
            .collect()
    };
    let near: Vec<_> = heights.iter().map(near).collect();
    let on = |threads| {
        find(
            &paths,
            3.0,
            5,
            true,
            &Runtime::new().with_threads(threads).unwrap(),
        )
    };
    let (one, three) = (on(1).clustering, on(3).clustering);
    assert_eq!((&one.labels, &one.medoids), (&three.labels, &three.medoids));
    let covered = one.distances.iter().filter(|gap| !gap.is_nan()).count();
    assert!(covered as f64 >= 0.98 * greedy_coverage(&near, 5) as f64);
    assert!(covered < paths.len());
}

#[test]
fn scores_of_many_paths_are_never_too_low_and_seldom_too_high() {
    let (heights, paths) = lanes(5000);
    let scores = outlier_scores(&paths, true, &Runtime::new()).unwrap();
    for (y, score) in heights.iter().zip(scores).step_by(10) {
        let mut gaps: Vec<_> = heights.iter().map(|other| (other - y).abs()).collect();
        gaps.sort_by(f64::total_cmp);
        let exact = gaps[1..=5].iter().sum::<f64>() / 5.0;
        assert!((exact - 1e-9..=1.05 * exact + 1e-9).contains(&score));
    }
}

#[test]
fn an_average_keeps_a_corner_that_the_plain_mean_cuts() {
    let bent = [0.8, 1.0, 1.2].map(|lead| [[-lead, 0.0], [0.0, 0.0], [0.0, 2.0 - lead]]);
    let paths = Trajectories::from_paths(bent, Space::Planar).unwrap();
    let mean = average(&paths, 64, true, &Runtime::new()).unwrap();
    let off_road = |point: &[f64]| point[0].abs().min(point[1].abs());
    // In lock step, the middle of the mean would lie 0.067 from either leg.
    assert!(mean.path(0).chunks(2).all(|point| off_road(point) < 0.015));
}
