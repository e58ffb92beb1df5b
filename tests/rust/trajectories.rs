//! Building and transforming collections.

use pathkin::error::PointFault;
use pathkin::trajectory::{Spacing, resample, symbolize};
use pathkin::{Collection, Error, Runtime, Space, Trajectories, Vocabulary};

#[test]
fn a_fault_names_its_path_and_point() {
    let build = |last: Vec<[f64; 2]>, space| {
        Trajectories::from_paths([vec![[0.0, 0.0]], vec![[1.0, 1.0]], last], space)
    };
    let fault = |point, space| match build(vec![[0.0, 0.0], point], space) {
        Err(Error::Point {
            path: 2,
            point: 1,
            fault,
        }) => fault,
        other => panic!("{other:?}"),
    };
    assert!(matches!(
        fault([0.0, f64::NAN], Space::Planar),
        PointFault::NotFinite(_)
    ));
    assert_eq!(
        fault([1e200, 0.0], Space::Planar),
        PointFault::TooLarge(1e200)
    );
    assert_eq!(
        fault([41.0, 140.0], Space::Geographic),
        PointFault::Latitude(140.0)
    );
    assert!(matches!(
        build(vec![], Space::Planar),
        Err(Error::EmptyPath { path: 2 })
    ));
}

#[test]
fn rows_group_by_first_appearance_and_sort_by_time() {
    let (ids, xs) = (["b", "a", "b", "a", "b"], [1.0, 2.0, 3.0, 4.0, 5.0]);
    let times = [9.0, 1.0, 7.0, 2.0, 7.0];
    let paths = Trajectories::from_rows(&ids, &[&xs], Some(&times), Space::Planar, &Runtime::new())
        .unwrap();
    assert_eq!(paths.ids().unwrap(), ["b", "a"]);
    assert_eq!(
        (paths.path(0), paths.path(1)),
        (&[3.0, 5.0, 1.0][..], &[2.0, 4.0][..])
    );
    assert_eq!(
        paths.select(&[1]).unwrap().path_times(0).unwrap(),
        [1.0, 2.0]
    );
}

#[test]
fn resampling_is_even_in_length_or_in_time() {
    let mut builder = Trajectories::builder(1, Space::Planar).unwrap();
    builder
        .push(&[0.0, 0.0, 8.0], Some(&[0.0, 2.0, 4.0]))
        .unwrap();
    builder.push(&[3.0], Some(&[7.0])).unwrap();
    builder.push(&[3.0, 3.0], Some(&[0.0, 8.0])).unwrap();
    let paths = builder.build();
    let by = |spacing| resample(&paths, 5, spacing, &Runtime::new()).unwrap();
    assert_eq!(by(Spacing::Length).path(0), [0.0, 2.0, 4.0, 6.0, 8.0]);
    assert_eq!(
        by(Spacing::Length).path_times(0).unwrap(),
        [0.0, 2.5, 3.0, 3.5, 4.0]
    );
    assert_eq!(by(Spacing::Time).path(0), [0.0, 0.0, 0.0, 4.0, 8.0]);
    assert_eq!(by(Spacing::Time).path(1), [3.0; 5]);
    assert_eq!(
        by(Spacing::Length).path_times(2).unwrap(),
        [0.0, 2.0, 4.0, 6.0, 8.0]
    );
}

#[test]
fn every_batch_of_paths_is_resampled_as_it_would_be_alone() {
    let mut builder = Trajectories::builder(1, Space::Planar).unwrap();
    for path in 0..300_u32 {
        let values: Vec<_> = (0..=path % 7)
            .map(|i| f64::from(path + i * i % 5))
            .collect();
        let times: Vec<_> = (0..=path % 7).map(f64::from).collect();
        builder.push(&values, Some(&times)).unwrap();
    }
    let (paths, runtime) = (builder.build(), Runtime::new());
    for respace in [resample, pathkin::trajectory::percentile_paths] {
        let all = respace(&paths, 50, Spacing::Length, &runtime).unwrap();
        for index in 0..300 {
            let one = paths.select(&[index]).unwrap();
            let alone = respace(&one, 50, Spacing::Length, &runtime).unwrap();
            assert_eq!(all.path(index), alone.path(0));
            assert_eq!(all.path_times(index), alone.path_times(0));
        }
    }
}

#[test]
fn geographic_paths_take_the_short_way_round() {
    let paths =
        Trajectories::from_paths([[[179.0, 0.0], [-179.0, 0.0]]], Space::Geographic).unwrap();
    let resampled = resample(&paths, 5, Spacing::Length, &Runtime::new()).unwrap();
    for (point, lon) in resampled
        .path(0)
        .chunks(2)
        .zip([179.0, 179.5, 180.0, 179.5, 179.0])
    {
        assert!(
            (point[0].abs() - lon).abs() < 1e-9 && point[1] == 0.0,
            "{point:?}"
        );
    }
    assert_eq!(paths.centroid().unwrap()[0].abs(), 180.0);
}

#[test]
fn symbols_are_the_cells_visited() {
    let path = [[0.1, 0.1], [0.9, 0.2], [-0.1, 0.2], [0.5, 0.5]];
    let paths = Trajectories::from_paths([path], Space::Planar).unwrap();
    let mut cells = Vocabulary::default();
    let sequences = symbolize(&paths, 1.0, &mut cells, &Runtime::new()).unwrap();
    assert_eq!((sequences.len(), sequences.symbols(0)), (1, &[0, 1, 0][..]));
    assert_eq!(cells.tokens(), [&[0, 0], &[-1, 0]]);
}

#[test]
fn many_rows_group_as_a_builder_would_on_any_threads() {
    let rows = 0..70_000_u32;
    let scrambled = |row: u32| row.wrapping_mul(2_654_435_761) >> 8;
    let xs: Vec<_> = rows.clone().map(f64::from).collect();
    let times: Vec<_> = rows
        .clone()
        .map(|row| f64::from(scrambled(row) % 900))
        .collect();
    let together: Vec<_> = rows.clone().map(|row| row / 999).collect();
    let interleaved: Vec<_> = rows.clone().map(|row| row / 3 % 71).collect();
    let lopsided: Vec<_> = rows.map(|row| u32::from(row == 69_000)).collect();
    for ids in [together, interleaved, lopsided] {
        let mut expected = Trajectories::builder(2, Space::Planar).unwrap();
        for id in 0..=*ids.iter().max().unwrap() {
            let rows = (0..ids.len()).filter(|&row| ids[row] == id);
            let points: Vec<_> = rows.clone().flat_map(|row| [xs[row], times[row]]).collect();
            let times: Vec<_> = rows.map(|row| times[row]).collect();
            expected.push(&points, Some(&times)).unwrap();
        }
        let expected = expected.build();
        for threads in [1, 3, 4] {
            let runtime = Runtime::new().with_threads(threads).unwrap();
            let group = |xs: &[f64]| {
                Trajectories::from_rows(&ids, &[xs, &times], Some(&times), Space::Planar, &runtime)
            };
            let paths = group(&xs).unwrap();
            assert_eq!(paths.offsets(), expected.offsets());
            assert_eq!(paths.coordinates(), expected.coordinates());
            assert_eq!(paths.times(), expected.times());

            let mut faulty = xs.clone();
            (faulty[1], faulty[69_000]) = (f64::NAN, f64::INFINITY);
            assert!(matches!(
                group(&faulty),
                Err(Error::Point {
                    path: 0,
                    point: 1,
                    ..
                })
            ));
        }
    }
}

#[test]
fn a_cancelled_runtime_gives_no_symbols() {
    let paths = Trajectories::from_paths([[[0.0], [5.0]]], Space::Planar).unwrap();
    let runtime = Runtime::new();
    runtime.cancel();
    let found = symbolize(&paths, 1.0, &mut Vocabulary::default(), &runtime);
    assert!(matches!(found, Err(pathkin::Error::Cancelled)));
}

#[test]
fn an_index_out_of_range_gives_nothing_or_an_error() {
    use pathkin::{Edit, Sequences, Wanted, distance, search};

    let runtime = Runtime::new();
    let paths = Trajectories::from_paths([[[0.0, 1.0]]], Space::Planar).unwrap();
    let words = Sequences::from_text(["cat"]);
    let found = search(&words, &words, &Edit, Wanted::Nearest(1), &runtime).unwrap();
    for index in [1, 2, usize::MAX] {
        assert_eq!((paths.path(index).len(), paths.item_len(index)), (0, 0));
        assert_eq!((words.symbols(index).len(), words.item_len(index)), (0, 0));
        assert_eq!(found.row(index).0.len(), 0);
        assert!(paths.select(&[index]).is_err());
        assert!(distance((&words, index), "cat", &Edit, &runtime).is_err());
    }
}
