//! Small inputs whose answers can be worked out by hand.

use pathkin::measure::{DtwCost, Match};
use pathkin::{
    DiscreteFrechet, Dtw, Edit, Edr, Erp, Lcss, Measure, Sequences, Space, Trajectories, Warping,
    distance,
};

use crate::each_level;

/// In both orders, and at each SIMD level.
#[track_caller]
pub fn assert_distance(
    space: Space,
    a: &[[f64; 2]],
    b: &[[f64; 2]],
    measure: &dyn Measure<Trajectories>,
    (expected, slack): (f64, f64),
) {
    let paths = Trajectories::from_paths([a, b], space).unwrap();
    for runtime in each_level() {
        for (i, j) in [(0, 1), (1, 0)] {
            let found = distance((&paths, i), (&paths, j), measure, &runtime).unwrap();
            assert!((found - expected).abs() <= slack, "{found} for {expected}");
        }
    }
}

/// For paths along the x axis, whose distances are exact.
#[track_caller]
pub fn assert_on_axis(a: &[i32], b: &[i32], measure: &dyn Measure<Trajectories>, expected: f64) {
    let [a, b] = [a, b].map(|xs| xs.iter().map(|&x| [f64::from(x), 0.0]).collect::<Vec<_>>());
    assert_distance(Space::Planar, &a, &b, measure, (expected, 0.0));
}

#[test]
fn one_pair_under_every_measure() {
    let a = [[0., 0.], [1., 2.], [3., 3.], [4., 1.], [6., 2.]];
    let b = [[1., 0.], [2., 3.], [5., 2.], [6., 0.]];
    let squared = Dtw {
        cost: DtwCost::Squared,
        normalize: false,
    };
    let cases: [(&dyn Measure<_>, f64); 7] = [
        (&Dtw::default(), 6.828_427_125),
        (&squared, 10.0),
        (&Lcss::new(1.0).unwrap(), 0.25),
        (&Edr::new(1.0).unwrap(), 3.0),
        (&Edr::new(1.0).unwrap().matching(Match::Axis), 2.0),
        (&Erp::new([0.0, 0.0]).unwrap(), 6.414_213_562),
        (&DiscreteFrechet, 2.0),
    ];
    for (measure, expected) in cases {
        assert_distance(Space::Planar, &a, &b, measure, (expected, 1e-9));
    }
}

#[test]
fn words() {
    let words = Sequences::from_text(["snore", "bored", "", "größe", "grösse"]);
    for runtime in each_level() {
        let between = |i, j, measure: &dyn Measure<_>| {
            distance((&words, i), (&words, j), measure, &runtime).unwrap()
        };
        assert_eq!(
            [(0, 1), (0, 2), (3, 4)].map(|(i, j)| between(i, j, &Edit)),
            [3.0, 5.0, 2.0]
        );
        let lcss = Lcss::new(0.0).unwrap();
        assert_eq!(
            [(0, 1), (0, 2), (2, 2)].map(|(i, j)| between(i, j, &lcss)),
            [0.4, 1.0, 0.0]
        );
    }
}

#[test]
fn leading_points_are_paid_for() {
    assert_on_axis(&[1, 10], &[10], &Erp::new([0.0, 0.0]).unwrap(), 1.0);
    assert_on_axis(&[10, 20, 30, 40], &[40], &Edr::new(0.5).unwrap(), 3.0);
}

#[test]
fn windows() {
    let (dtw, lcss) = (Dtw::default(), Lcss::new(0.1).unwrap());
    assert_on_axis(
        &[2, 4, 6],
        &[9, 9, 9],
        &Erp::new([0.0, 0.0]).unwrap().windowed(0),
        15.0,
    );
    assert_on_axis(&[0, 0, 5], &[0, 5, 5], &dtw.windowed(0), 5.0);
    assert_on_axis(&[0, 0, 5], &[0, 5, 5], &dtw, 0.0);
    assert_on_axis(&[0, 0, 5], &[0, 5, 5], &dtw.windowed(usize::MAX), 0.0);
    assert_on_axis(&[0, 1, 2, 3, 4, 5], &[0, 5], &dtw.windowed(1), 6.0);
    assert_on_axis(&[1, 2, 3, 4], &[3, 4, 8, 9], &lcss, 0.5);
    assert_on_axis(&[1, 2, 3, 4], &[3, 4, 8, 9], &lcss.windowed(2), 0.5);
    assert_on_axis(&[1, 2, 3, 4], &[3, 4, 8, 9], &lcss.windowed(1), 1.0);
}

#[test]
fn discrete_frechet_sees_only_the_points() {
    assert_on_axis(&[0, 10], &[0, 5, 10], &DiscreteFrechet, 5.0);
    assert_on_axis(&[0, 10], &[0, 8, 2, 10], &DiscreteFrechet, 8.0);
    assert_distance(
        Space::Planar,
        &[[0., 0.]],
        &[[3., 4.], [6., 8.]],
        &DiscreteFrechet,
        (10.0, 0.0),
    );
}

#[test]
fn a_match_includes_its_edge() {
    let lcss = Lcss::new(13_f64.sqrt()).unwrap();
    assert_distance(Space::Planar, &[[0., 0.]], &[[2., 3.]], &lcss, (0.0, 0.0));
}

#[test]
fn whole_distances_are_exact() {
    for length in (1..2000).chain([1 << 20, 94_906_265]) {
        assert_on_axis(&[0], &[length], &Dtw::default(), f64::from(length));
    }
}

#[test]
fn the_sphere() {
    let measures: [&dyn Measure<_>; 3] = [&Dtw::default(), &DiscreteFrechet, &pathkin::Euclidean];
    for measure in measures {
        let assert =
            |a, b, expected| assert_distance(Space::Geographic, &[a], &[b], measure, expected);
        assert([10.0, 60.0], [11.0, 60.0], (55_597.01, 0.005));
        assert([179.5, 0.0], [-179.5, 0.0], (111_195.08, 0.005));
        assert([20.0, 30.0], [-160.0, -30.0], (20_015_114.0, 1.0));
        assert([180.0, 10.0], [-180.0, 10.0], (0.0, 0.0));
        assert([0.0, 90.0], [77.0, 90.0], (0.0, 0.0));
    }
}
