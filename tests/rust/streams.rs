//! Facility location and streams, against brute force.

use pathkin::stream::{FacilityOptions, Focus, Hierarchy, Iterations, Level, facility_location};
use pathkin::{Error, Points, Runtime, StreamClusterer, StreamOptions, cluster_stream};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{each_level, seeded};

/// Coordinates and their dimension. A coarse grid brings ties and repeats.
fn clouds(most: usize) -> impl Strategy<Value = (Vec<f64>, usize)> {
    let steps = prop_oneof![Just(5), Just(1_000_000)];
    (1..=most, 1_usize..=5, steps).prop_flat_map(|(len, dimension, steps)| {
        let coordinate = (0..steps).prop_map(move |step| f64::from(step) / f64::from(steps));
        (vec(coordinate, len * dimension), Just(dimension))
    })
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    let squares = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b));
    squares.sum::<f64>().sqrt()
}

fn cost_of(open: &[usize], rows: &[&[f64]], weights: &[f64], facility_cost: f64) -> f64 {
    let nearest = |point| {
        let distances = open.iter().map(|&facility| distance(point, rows[facility]));
        distances.fold(f64::INFINITY, f64::min)
    };
    let service = rows
        .iter()
        .zip(weights)
        .map(|(point, w)| w * nearest(point));
    facility_cost * open.len() as f64 + service.sum::<f64>()
}

fn small_blocks() -> impl Strategy<Value = StreamOptions> {
    let costs = prop_oneof![
        Just(None),
        Just(Some(1e-200)),
        Just(Some(0.3)),
        Just(Some(1e200))
    ];
    (4_usize..70, 1_usize..5, costs, any::<[bool; 2]>()).prop_map(
        |(block_size, buffer_blocks, facility_cost, [normalize_weights, presort])| StreamOptions {
            block_size,
            buffer_blocks,
            facility_cost,
            normalize_weights,
            presort,
            ..StreamOptions::default()
        },
    )
}

fn cluster(values: &[f64], dimension: usize, options: &StreamOptions, on: &Runtime) -> Hierarchy {
    cluster_stream(
        &mut Points::new(values, dimension).unwrap(),
        None,
        options,
        on,
    )
    .unwrap()
}

fn assert_stands_for(level: &Level, rows: &[&[f64]]) {
    assert_eq!(level.weights().iter().sum::<i64>(), rows.len() as i64);
    assert!(level.weights().iter().all(|&weight| weight > 0));
    let centers = level.centers().chunks(level.dimension());
    assert!(centers.eq(level.indices().iter().map(|&row| rows[row as usize])));
    let mut indices = level.indices().to_vec();
    indices.sort_unstable();
    indices.dedup();
    assert_eq!(indices.len(), level.len());
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_cost_is_near_the_optimum(
        (values, dimension) in clouds(10),
        weights in vec(0.1..10.0, 10),
        facility_cost in 0.05..5.0,
    ) {
        let rows: Vec<_> = values.chunks(dimension).collect();
        let weights = &weights[..rows.len()];
        let options = FacilityOptions {
            weights: Some(weights),
            facility_cost: Some(facility_cost),
            iterations: Iterations::Full,
            seed: 0,
        };
        let found = facility_location(Points::new(&values, dimension)?, &options, &Runtime::new())?;
        let subsets = (1..1_u32 << rows.len())
            .map(|set| (0..rows.len()).filter(|row| set >> row & 1 == 1).collect::<Vec<_>>());
        let costs = subsets.map(|open| cost_of(&open, &rows, weights, facility_cost));
        let optimum = costs.fold(f64::INFINITY, f64::min);
        let actual = cost_of(&found.indices, &rows, weights, facility_cost);
        prop_assert!((found.cost - actual).abs() <= 1e-12 * actual);
        prop_assert!(found.cost <= 1.2 * optimum, "{} against {optimum}", found.cost);
    }

    #[test]
    fn every_level_accounts_for_every_point(
        (values, dimension) in clouds(600),
        options in small_blocks(),
        part_len in prop_oneof![Just(600), 60_usize..300],
    ) {
        let rows: Vec<_> = values.chunks(dimension).collect();
        let runtime = Runtime::new();
        let parts = values.chunks(part_len * dimension);
        let mut parts: Vec<_> = parts.map(|part| cluster(part, dimension, &options, &runtime)).collect();
        let hierarchy = match parts.len() {
            1 => parts.remove(0),
            _ => Hierarchy::merge(&parts.iter().collect::<Vec<_>>(), None, &runtime)?,
        };
        prop_assert!(hierarchy.levels().len() <= 10);
        for (number, level) in hierarchy.levels().iter().enumerate() {
            assert_stands_for(level, &rows);
            let mut counts = vec![0; level.len()];
            let mut radii = vec![0.0_f64; level.len()];
            for (point, label) in rows.iter().zip(hierarchy.labels(number, &runtime)?) {
                let label = label as usize;
                counts[label] += 1;
                radii[label] = radii[label].max(distance(point, rows[level.indices()[label] as usize]));
            }
            prop_assert_eq!(counts, level.weights());
            prop_assert!(number > 0 || radii == level.radii());
            prop_assert!(radii.iter().zip(level.radii()).all(|(exact, bound)| *exact <= bound + 1e-12));
        }
        for count in [1, rows.len().div_ceil(7), rows.len()] {
            let reduced = hierarchy.reduce(count, 0, &runtime)?;
            prop_assert_eq!(reduced.len(), count);
            assert_stands_for(&reduced, &rows);
            let selected = hierarchy.select(count, &Focus::default(), &runtime)?;
            prop_assert_eq!(selected.len(), count.min(hierarchy.levels()[0].len()));
            assert_stands_for(&selected, &rows);
        }
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn assign_finds_the_first_nearest_centre((values, dimension) in clouds(900)) {
        let rows: Vec<_> = values.chunks(dimension).collect();
        let hierarchy = cluster(&values, dimension, &StreamOptions::default(), &Runtime::new());
        let level = hierarchy.reduce(rows.len().div_ceil(3), 0, &Runtime::new())?;
        let nearest = |point: &&[f64]| {
            let square = |center: &[f64]| center.iter().zip(*point).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
            let squares = level.centers().chunks(dimension).map(square).zip(0..);
            squares.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
        };
        let expected: Vec<i32> = rows.iter().map(nearest).collect();
        for runtime in each_level() {
            prop_assert_eq!(&level.assign(&mut Points::new(&values, dimension)?, &runtime)?, &expected);
        }
    }

    #[test]
    fn a_spacing_is_kept_across_regions_on_all_lanes(
        (values, dimension) in clouds(3000),
        spacing in 0.05..0.6,
    ) {
        let options = StreamOptions { spacing: Some(spacing), block_size: 512, buffer_blocks: 1, ..StreamOptions::default() };
        let expected = cluster(&values, dimension, &options, &Runtime::new());
        let centers: Vec<_> = expected.levels()[0].centers().chunks(dimension).collect();
        for (point, &label) in values.chunks(dimension).zip(expected.finest_labels()) {
            prop_assert!(distance(point, centers[label as usize]) <= spacing);
        }
        for (at, center) in centers.iter().enumerate() {
            prop_assert!(centers[..at].iter().all(|other| distance(center, other) >= spacing));
        }
        for runtime in each_level() {
            let hierarchy = cluster(&values, dimension, &options, &runtime);
            prop_assert_eq!(hierarchy.finest_labels(), expected.finest_labels());
        }
    }

    #[test]
    fn lanes_threads_and_pieces_change_nothing(
        (values, dimension) in clouds(900),
        options in small_blocks(),
        piece in 1_usize..200,
    ) {
        let outcome = |hierarchy: &Hierarchy, runtime: &Runtime| {
            let reduced = hierarchy.reduce(hierarchy.point_count().div_ceil(9), 0, runtime).unwrap();
            let levels = hierarchy.levels().iter().chain([&reduced]);
            let indices: Vec<_> = levels.map(|level| level.indices().to_vec()).collect();
            (hierarchy.finest_labels().to_vec(), indices)
        };
        let expected = outcome(&cluster(&values, dimension, &options, &Runtime::new()), &Runtime::new());
        for (runtime, threads) in each_level().zip([1, 8, 2]) {
            let runtime = runtime.with_threads(threads)?;
            let mut clusterer = StreamClusterer::new(None, &options)?;
            for values in values.chunks(piece * dimension) {
                clusterer.push(Points::new(values, dimension)?, &runtime)?;
            }
            prop_assert_eq!(&outcome(&clusterer.finish(&runtime)?, &runtime), &expected);
        }
    }
}

#[test]
fn a_cancelled_finish_can_be_repeated() {
    let values: Vec<f64> = (0..9000).map(|step| f64::from(step).sin()).collect();
    let (options, runtime) = (StreamOptions::default(), Runtime::new());
    let mut clusterer = StreamClusterer::new(None, &options).unwrap();
    clusterer
        .push(Points::new(&values, 3).unwrap(), &runtime)
        .unwrap();
    let cancelled = Runtime::new();
    cancelled.cancel();
    assert!(matches!(
        clusterer.finish(&cancelled),
        Err(Error::Cancelled)
    ));
    assert_eq!(
        clusterer.finish(&runtime).unwrap().finest_labels(),
        cluster(&values, 3, &options, &runtime).finest_labels()
    );
    assert!(matches!(
        clusterer.finish(&runtime),
        Err(Error::StreamEnded)
    ));
}
