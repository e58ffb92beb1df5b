//! Choosing k from Rust. The scores are compared with their definitions in the Python tests.

use pathkin::cluster::{ChooseK, Clustering, Criterion, silhouette};
use pathkin::trajectory::{Spacing, percentile_paths};
use pathkin::{Distances, Error, Runtime, Space, Trajectories, choose_k, cluster};

#[test]
fn the_recipe_chooses_k_when_given_none() {
    let trip = |i: i32| {
        let (route, angle) = (f64::from(i % 4) * 50.0, f64::from(i));
        [1.0, 2.0, 3.0].map(|step| {
            [
                step + (angle * step).sin(),
                route + (angle * angle * step).cos(),
            ]
        })
    };
    let trips = Trajectories::from_paths((0..80).map(trip), Space::Planar).unwrap();
    let runtime = Runtime::new();
    assert_eq!(
        cluster(&trips, None, &runtime).unwrap(),
        cluster(&trips, 4, &runtime).unwrap()
    );
}

#[test]
fn krzanowski_lai_needs_the_number_of_coordinates() {
    let distances = Distances::condensed(&[1.0, 5.0, 12.0, 4.0, 11.0, 7.0][..]).unwrap();
    let mut options = ChooseK {
        criterion: Criterion::KrzanowskiLai,
        ..ChooseK::default()
    };
    let refusal = choose_k(&distances, &options, &Runtime::new());
    assert!(matches!(refusal, Err(Error::NoCoordinateCount)));
    options.p = Some(1);
    let choice = choose_k(&distances, &options, &Runtime::new()).unwrap();
    assert_eq!(choice.scree[1..], [17.0, 1.0, 0.0]);
}

#[test]
fn silhouettes_take_labels_with_or_without_noise() {
    let distances = Distances::condensed(&[1.0, 5.0, 12.0, 4.0, 11.0, 7.0][..]).unwrap();
    let runtime = Runtime::new();
    assert_eq!(
        silhouette(&distances, &[9, 9, 3, 7], &runtime).unwrap(),
        [0.8, 0.75, 0.0, 0.0]
    );
    let widths = silhouette(&distances, &[0, 0, Clustering::NOISE, 1], &runtime).unwrap();
    assert!(widths[0] == 11.0 / 12.0 && widths[2].is_nan());
}

#[test]
fn a_percentile_path_takes_the_earlier_point_in_a_tie() {
    let paths = Trajectories::from_paths([[[0.0], [1.0], [3.0], [4.0]]], Space::Planar).unwrap();
    let picked = percentile_paths(&paths, 3, Spacing::Length, &Runtime::new()).unwrap();
    assert_eq!(picked.path(0), [0.0, 1.0, 4.0]);
}
