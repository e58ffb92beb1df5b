//! Tiling, layouts and files.

use pathkin::pairwise::Pairs;
use pathkin::{Dtw, Error, Euclidean, Runtime, Space, Trajectories, cdist, pdist};

use crate::pairs;

/// Path `i` stands still at `i` for `length(i)` points, so DTW gives |i - j| times the longer.
fn standing(count: usize, length: impl Fn(usize) -> usize) -> Trajectories {
    let paths = (0..count).map(|i| vec![[i as f64]; length(i)]);
    Trajectories::from_paths(paths, Space::Planar).unwrap()
}

#[test]
fn every_pair_lands_in_its_place() {
    let lengths: [fn(usize) -> usize; 3] = [
        |_| 2,
        |i| 1 + i * 7 % 5,
        |i| if i % 400 == 3 { 900 } else { 1 },
    ];
    for (length, threads) in lengths.into_iter().zip([1, 2, 8]) {
        let runtime = Runtime::new().with_threads(threads).unwrap();
        let expected = |(i, j): (usize, usize)| (i.abs_diff(j) * length(i).max(length(j))) as f64;
        for n in [0, 1, 2, 9, 512, 513, 1100] {
            let found: Vec<f64> = pdist(&standing(n, length), &Dtw::default(), &runtime).unwrap();
            assert!(found.into_iter().eq(pairs(n).map(expected)), "{n} paths");
        }
        for (rows, columns) in [(0, 3), (3, 0), (1, 1100), (1100, 1), (700, 5), (600, 530)] {
            let (x, y) = (standing(rows, length), standing(columns, length));
            let found: Vec<f32> = cdist(&x, &y, &Dtw::default(), &runtime).unwrap();
            let places = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
            assert!(
                found.into_iter().map(f64::from).eq(places.map(expected)),
                "{rows} by {columns}"
            );
        }
    }
}

#[test]
fn a_file_holds_the_same_matrix() {
    let (paths, runtime) = (standing(40, |_| 3), Runtime::new());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("matrix.npy");
    Pairs::within(&paths, &Euclidean)
        .unwrap()
        .to_npy::<f64>(&file, &runtime)
        .unwrap();
    let stored: ndarray::Array1<f64> = ndarray_npy::read_npy(&file).unwrap();
    assert_eq!(
        stored.to_vec(),
        pdist::<f64, _>(&paths, &Euclidean, &runtime).unwrap()
    );
}

#[test]
fn a_failure_leaves_the_earlier_file_and_no_other() {
    let paths = Trajectories::from_paths([[[0.0]], [[1e60]]], Space::Planar).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("matrix.npy");
    std::fs::write(&file, "earlier").unwrap();
    let result = Pairs::within(&paths, &Euclidean)
        .unwrap()
        .to_npy::<f32>(&file, &Runtime::new());
    assert!(matches!(result, Err(Error::Float32Overflow)));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_matrix_too_large_is_refused_with_its_size() {
    let result = pdist::<f64, _>(
        &standing(2_000_000, |_| 1),
        &Dtw::default(),
        &Runtime::new(),
    );
    let message = result.unwrap_err().to_string();
    assert!(
        message.contains("16.0 TB") && message.contains(".npy"),
        "{message}"
    );
}

#[test]
fn near_pairs_far_from_the_origin_keep_their_digits() {
    let xs = [5_400_000.01, 5_400_000.02];
    let paths = Trajectories::from_paths(xs.map(|x| [[x, 7e6]]), Space::Planar).unwrap();
    let found: Vec<f64> = pdist(&paths, &Euclidean, &Runtime::new()).unwrap();
    assert_eq!(found, [xs[1] - xs[0]]);
}
