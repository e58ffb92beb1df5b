//! What runs on 32-bit lanes: single precision against its bound, and matches against exact ones.

use pathkin::measure::DtwCost;
use pathkin::pairwise::Pairs;
use pathkin::{
    DiscreteFrechet, Dtw, Edr, Lcss, Measure, Runtime, Space, Tile, Trajectories, Workspace, cdist,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::measures::{Sample, check, samples, shapes, windows, within};
use crate::{each_level, naive, pairs, seeded};

/// Stretches of one walk, from identical to far apart, in two groups at any offset and scale.
/// Steps are whole numbers of the scale, which makes ties. A few paths are much the longest.
fn walks() -> impl Strategy<Value = Sample> {
    let planar =
        |scale: f64, offset: f64| (1..5_usize).prop_map(move |d| (Space::Planar, d, scale, offset));
    let frames = prop_oneof![
        planar(1.0, 0.0),
        planar(1.0, 5e6),
        planar(0.1, 5e6),
        planar(300.0, 1e12),
        (-90..90).prop_flat_map(move |power| planar(10_f64.powi(power), 0.0)),
        Just((Space::Geographic, 2, 1e-5, 40.0)),
        Just((Space::Geographic, 2, 0.1, 179.9)),
    ];
    let lengths = prop_oneof![12 => 1..45_usize, 1 => 60..140_usize];
    let blurs = prop_oneof![3 => Just(0.0), 1 => (-8.0..1.0).prop_map(|power| 10_f64.powf(power))];
    let steps = vec([-2..3, -2..3, -2..3, -2..3], 140);
    let paths = vec(
        (lengths, 0..3_i32, blurs, proptest::bool::weighted(0.2)),
        2..28,
    );
    (frames, steps, paths, any::<bool>()).prop_map(|(frame, steps, paths, is_blurred)| {
        let (space, dimension, scale, offset) = frame;
        let path = |&(len, lane, blur, is_far): &(usize, i32, f64, bool)| {
            let mut at = [lane, 0, 0, 0];
            let points = steps[..len].iter().map(|step: &[i32; 4]| {
                at = std::array::from_fn(|axis| at[axis] + step[axis]);
                let coordinate = |axis: usize| {
                    let blur = if is_blurred {
                        blur * f64::from(step[3 - axis])
                    } else {
                        0.0
                    };
                    let offset = match space {
                        Space::Planar => offset * if is_far { -1.0 } else { 1.0 },
                        Space::Geographic => {
                            if is_far && axis == 0 {
                                offset
                            } else {
                                0.0
                            }
                        }
                    };
                    offset + (f64::from(at[axis]) + blur) * scale
                };
                (0..dimension).map(coordinate).collect()
            });
            points.collect()
        };
        let paths = paths.iter().map(path).collect();
        let scale = if space == Space::Planar {
            scale
        } else {
            scale * 1e5
        };
        Sample {
            space,
            paths,
            scale,
        }
    })
}

fn measures() -> impl Strategy<Value = Option<(Dtw, Option<usize>)>> {
    let costs = prop_oneof![Just(DtwCost::Distance), Just(DtwCost::Squared)];
    let dtw = (costs, any::<bool>()).prop_map(|(cost, normalize)| Dtw { cost, normalize });
    proptest::option::weighted(0.7, (dtw, windows()))
}

fn in_single(pairs: pathkin::Result<Pairs<'_, Trajectories>>, runtime: &Runtime) -> Vec<f64> {
    pairs
        .unwrap()
        .single_precision(true)
        .to_vec(runtime)
        .unwrap()
}

/// Checks each row against the first few columns or all, under a cutoff that is one of its distances.
fn check_cutoffs(sample: &Sample, measure: &dyn Measure<Trajectories>, runtime: &Runtime) {
    let (paths, n) = (sample.collection(), sample.paths.len());
    let exact: Vec<f64> = cdist(&paths, &paths, measure, runtime).unwrap();
    let (indices, mut workspace): (Vec<_>, _) = ((0..n).collect(), Workspace::new(runtime));
    for (row, exact) in exact.chunks(n).enumerate() {
        let columns = &indices[..n - row];
        let mut tile = Tile::new(&paths, &indices[row..=row], &paths, columns);
        let least = exact[..columns.len()]
            .iter()
            .copied()
            .fold(f64::MAX, f64::min);
        (tile.single, tile.cutoff) = (true, if row % 2 == 0 { least } else { least / 2.0 });
        let mut found = vec![0.0; columns.len()];
        measure.fill(tile, &mut found, &mut workspace);
        for ((found, &exact), path) in found.into_iter().zip(exact).zip(&sample.paths) {
            let error = measure.single_error(sample.paths[row].len(), path.len());
            let is_dropped = found == f64::INFINITY && exact > tile.cutoff;
            assert!(
                is_dropped || (found - exact).abs() <= error * exact,
                "{found} for {exact}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn single_precision_keeps_its_bound_and_its_bits(sample in prop_oneof![3 => walks(), 1 => samples(1..24)], dtw in measures()) {
        let measure = dtw.map_or(Box::new(DiscreteFrechet) as _, |(dtw, window)| within(window, dtw));
        let (paths, n) = (sample.collection(), sample.paths.len());
        for runtime in each_level() {
            let exact: Vec<f64> = cdist(&paths, &paths, &*measure, &runtime).unwrap();
            let square = in_single(Pairs::between(&paths, &paths, &*measure), &runtime);
            for (at, (found, exact)) in square.iter().zip(exact).enumerate() {
                let error = measure.single_error(sample.paths[at / n].len(), sample.paths[at % n].len());
                assert!((found - exact).abs() <= error * exact, "{found} for {exact}");
            }
            let condensed = in_single(Pairs::within(&paths, &*measure), &runtime);
            for ((i, j), found) in pairs(n).zip(condensed) {
                assert_eq!([square[i * n + j], square[j * n + i]], [found; 2]);
            }
            let [a, b] = [0, 1].map(|index| paths.select(&[index]).unwrap());
            assert_eq!(in_single(Pairs::between(&a, &b, &*measure), &runtime), [square[1]]);
            check_cutoffs(&sample, &*measure, &runtime);
        }
    }

    #[test]
    fn matches_as_bits_are_exact(sample in walks(), window in windows(), shape in shapes(), radius in prop_oneof![Just(0.0), Just(1.0), Just(5.0), Just(1e9)], is_lcss: bool) {
        let (eps, shape) = (radius * sample.scale, sample.eps(shape).1);
        let measure = if is_lcss {
            within(window, Lcss::new(eps).unwrap().matching(shape))
        } else {
            within(window, Edr::new(eps).unwrap().matching(shape))
        };
        let twin = if is_lcss { naive::lcss } else { naive::edits };
        check(&sample.collection(), &*measure, None, |i, j| {
            twin(sample.lengths(i, j), window, sample.matches(i, j, eps, shape))
        });
        for runtime in each_level() {
            check_cutoffs(&sample, &*measure, &runtime);
        }
    }
}

#[test]
fn only_paths_of_over_4096_points_go_back_to_double_precision() {
    let line = |len: u32, y: f64| {
        (0..len)
            .map(|x| [f64::from(x) * 1e-4, y])
            .collect::<Vec<_>>()
    };
    let paths = [line(3, 0.0), line(4096, 0.3), line(4097, 0.3)];
    let paths = Trajectories::from_paths(paths, Space::Planar).unwrap();
    let (first, dtw, runtime) = (paths.select(&[0]).unwrap(), Dtw::default(), Runtime::new());
    let exact: Vec<f64> = cdist(&first, &paths, &dtw, &runtime).unwrap();
    let found = in_single(Pairs::between(&first, &paths, &dtw), &runtime);
    let error = (found[1] / exact[1] - 1.0).abs();
    assert!(error > 0.0 && error <= dtw.single_error(3, 4096));
    assert_eq!(found[2], exact[2]);
}
