//! Fréchet, Hausdorff and SSPD, against twins that use angles and whole tables.

use pathkin::trajectory::EARTH_RADIUS;
use pathkin::{
    DiscreteFrechet, Frechet, Hausdorff, Measure, Runtime, Space, Sspd, Trajectories, cdist, pdist,
};
use proptest::prelude::*;

use crate::known_values::{assert_distance, assert_on_axis};
use crate::measures::{Sample, check, samples};
use crate::naive::{Path, between};
use crate::{each_level, pairs, search, seeded};

const SHAPES: [&dyn Measure<Trajectories>; 3] = [&Frechet, &Hausdorff, &Sspd];
const DEGREE: f64 = EARTH_RADIUS * std::f64::consts::PI / 180.0;

/// The point `t` of the way from `p` to `q`.
fn along(space: Space, p: &[f64], q: &[f64], t: f64) -> Vec<f64> {
    let angle = between(space, p, q) / EARTH_RADIUS;
    if space == Space::Planar || angle == 0.0 {
        return p.iter().zip(q).map(|(p, q)| p + t * (q - p)).collect();
    }
    let [p, q] = [(p, 1.0 - t), (q, t)].map(|(point, share)| {
        let (lon, lat) = (point[0].to_radians(), point[1].to_radians());
        [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()].map(|x| x * (share * angle).sin())
    });
    let [x, y, z] = [0, 1, 2].map(|axis| p[axis] + q[axis]);
    vec![y.atan2(x).to_degrees(), z.atan2(x.hypot(y)).to_degrees()]
}

/// The same lines, with each segment cut at these fractions.
fn cut(sample: &Sample, fractions: &[f64]) -> Sample {
    let cut_path = |path: &Path| {
        let mut points = vec![path[0].clone()];
        for ends in path.windows(2) {
            points.extend(
                fractions
                    .iter()
                    .map(|&t| along(sample.space, &ends[0], &ends[1], t)),
            );
            points.push(ends[1].clone());
        }
        points
    };
    Sample {
        paths: sample.paths.iter().map(cut_path).collect(),
        ..*sample
    }
}

/// Where on the line through `p` and `q` the point is nearest, as a fraction of the way.
fn foot(space: Space, point: &[f64], p: &[f64], q: &[f64]) -> f64 {
    let length = between(space, p, q);
    if length == 0.0 {
        return 0.0;
    }
    if space == Space::Planar {
        let products = (0..p.len()).map(|k| (point[k] - p[k]) * (q[k] - p[k]));
        return products.sum::<f64>() / (length * length);
    }
    let bearing = |to: &[f64]| {
        let [lon, from, to] = [to[0] - p[0], p[1], to[1]].map(f64::to_radians);
        (lon.sin() * to.cos()).atan2(from.cos() * to.sin() - from.sin() * to.cos() * lon.cos())
    };
    let (sin, cos) = (between(space, p, point) / EARTH_RADIUS).sin_cos();
    (sin * (bearing(point) - bearing(q)).cos()).atan2(cos) * EARTH_RADIUS / length
}

/// From each point of path `i` to the line of path `j`.
fn distances(sample: &Sample, i: usize, j: usize) -> impl Iterator<Item = f64> {
    let (space, line) = (sample.space, &sample.paths[j]);
    sample.paths[i].iter().map(move |point| {
        let feet = line.windows(2).map(|ends| {
            let t = foot(space, point, &ends[0], &ends[1]).clamp(0.0, 1.0);
            along(space, &ends[0], &ends[1], t)
        });
        let candidates = line.iter().cloned().chain(feet);
        candidates
            .map(|near| between(space, point, &near))
            .fold(f64::MAX, f64::min)
    })
}

/// Alt and Godau's decision on the plane, over the whole diagram.
fn leash_is_enough(a: &Path, b: &Path, leash: f64) -> bool {
    let near = |p: &[f64], q: &[f64]| between(Space::Planar, p, q) <= leash;
    // The first free position on segment `k` of `path`, from `floor` on.
    let enter = |point: &[f64], path: &Path, k: usize, floor: Option<f64>| {
        let (p, q) = (&path[k], &path[(k + 1).min(path.len() - 1)]);
        let t = foot(Space::Planar, point, p, q);
        let height = between(Space::Planar, point, &along(Space::Planar, p, q, t));
        let half = (leash * leash - height * height).sqrt() / between(Space::Planar, p, q);
        let first = floor?.max(t - half);
        (height < leash && first <= (t + half).min(1.0)).then_some(first)
    };
    let (n, m) = (a.len() - 1, b.len() - 1);
    let mut tops = vec![None; m.max(1)];
    tops[0] = Some(0.0);
    for i in 0..n.max(1) {
        let mut left = None;
        for (j, top) in tops.iter_mut().enumerate() {
            (left, *top) = (
                enter(&b[m.min(j + 1)], a, i, top.and(Some(0.0)).or(left)),
                enter(&a[n.min(i + 1)], b, j, left.and(Some(0.0)).or(*top)),
            );
        }
    }
    near(&a[0], &b[0]) && near(&a[n], &b[m]) && tops[tops.len() - 1].is_some()
}

/// Paths that share their ends, which would otherwise settle most pairs.
fn tied(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Sample> {
    (samples(lengths), any::<bool>()).prop_map(|(mut sample, tie)| {
        sample.paths.truncate(9);
        let (start, end) = (sample.paths[0][0].clone(), sample.paths[1][0].clone());
        for path in sample.paths.iter_mut().filter(|_| tie) {
            path.insert(0, start.clone());
            path.push(end.clone());
        }
        sample
    })
}

/// The absolute error allowed. On the sphere it is the twins' that is the greater.
fn slack(sample: &Sample) -> f64 {
    match sample.space {
        Space::Planar => 1e-11,
        Space::Geographic => 1e-7,
    }
}

fn matrix(sample: &Sample, measure: &dyn Measure<Trajectories>, runtime: &Runtime) -> Vec<f64> {
    let paths = sample.collection();
    cdist(&paths, &paths, measure, runtime).unwrap()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn hausdorff(sample in prop_oneof![9 => tied(1..24), 1 => tied(60..140)]) {
        check(&sample.collection(), &Hausdorff, Some(slack(&sample)), |i, j| {
            distances(&sample, i, j).chain(distances(&sample, j, i)).fold(0.0, f64::max)
        });
    }

    #[test]
    fn sspd(sample in tied(1..24)) {
        let mean = |i, j| distances(&sample, i, j).sum::<f64>() / sample.paths[i].len() as f64;
        check(&sample.collection(), &Sspd, Some(slack(&sample)), |i, j| mean(i, j).midpoint(mean(j, i)));
    }

    #[test]
    fn frechet_is_the_least_leash_that_is_enough(sample in tied(1..24)) {
        prop_assume!(sample.space == Space::Planar);
        for runtime in each_level() {
            let found: Vec<f64> = pdist(&sample.collection(), &Frechet, &runtime).unwrap();
            for ((i, j), found) in pairs(sample.paths.len()).zip(found) {
                let (a, b, error) = (&sample.paths[i], &sample.paths[j], 1e-9 * found + 1e-12);
                assert!(leash_is_enough(a, b, found + error), "({i}, {j})");
                assert!(!leash_is_enough(a, b, found - error), "({i}, {j})");
            }
        }
    }

    #[test]
    fn frechet_does_not_depend_on_the_sampling(sample in tied(1..12), t in 0.01..0.6) {
        let finer = matrix(&cut(&sample, &[0.0, t, 0.7]), &Frechet, &Runtime::new());
        let slack = slack(&sample) + 1e-9 * finer.iter().copied().fold(0.0, f64::max);
        check(&sample.collection(), &Frechet, Some(slack), |i, j| finer[i * sample.paths.len() + j]);
    }

    #[test]
    fn frechet_is_the_limit_of_the_discrete_distance(sample in tied(1..5)) {
        let fractions: Vec<_> = (1..100).map(|step| f64::from(step) / 100.0).collect();
        let (dense, runtime) = (cut(&sample, &fractions), Runtime::new());
        let steps = dense.paths.iter().flat_map(|path| path.windows(2));
        let step = steps.map(|ends| between(sample.space, &ends[0], &ends[1])).fold(0.0, f64::max);
        let discrete = matrix(&dense, &DiscreteFrechet, &runtime);
        for (found, discrete) in matrix(&sample, &Frechet, &runtime).into_iter().zip(discrete) {
            assert!((found - discrete).abs() <= step + slack(&sample), "{found} for {discrete}");
        }
    }

    #[test]
    fn frechet_keeps_the_triangle_inequality(sample in tied(1..16)) {
        let (n, d) = (sample.paths.len(), matrix(&sample, &Frechet, &Runtime::new()));
        for (i, j) in pairs(n) {
            for k in 0..n {
                assert!(d[i * n + j] <= (d[i * n + k] + d[k * n + j]) * (1.0 + 1e-9) + slack(&sample));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn searches(mut sample in search::crowds(1..10)) {
        // Paths all over the globe are slow to compare.
        sample.paths.truncate(if sample.scale > 1e6 { 12 } else { 60 });
        let paths = sample.collection();
        search::check_metric(&paths, Frechet);
        search::check(&paths, &Hausdorff);
        search::check(&paths, &Sspd);
    }

    /// Their distances are rounding alone, and on the sphere their boxes differ.
    #[test]
    fn searches_among_samplings_of_the_same_lines(mut sample in samples(2..4)) {
        sample.paths.truncate(2);
        let samplings = (0..12).flat_map(|step| cut(&sample, &[f64::from(step) / 12.0]).paths);
        let paths = Sample { paths: samplings.collect(), ..sample }.collection();
        search::check_metric(&paths, Frechet);
        search::check(&paths, &Hausdorff);
        search::check(&paths, &Sspd);
    }
}

#[test]
fn known_values() {
    let a = [[0., 0.], [1., 2.], [3., 3.], [4., 1.], [6., 2.]];
    let b = [[1., 0.], [2., 3.], [5., 2.], [6., 0.]];
    for (measure, expected) in SHAPES.into_iter().zip([2.0, 1.788_854_382, 0.858_015_751]) {
        for offset in [0.0, 1e9, -1e15] {
            let [a, b] = [&a[..], &b].map(|path| {
                path.iter()
                    .map(|p| p.map(|x| x + offset))
                    .collect::<Vec<_>>()
            });
            assert_distance(Space::Planar, &a, &b, measure, (expected, 1e-9));
        }
        assert_on_axis(&[0, 10], &[0, 5, 5, 10], measure, 0.0);
        assert_on_axis(&[3], &[7, 7, 7], measure, 4.0);
    }
    assert_on_axis(&[0, 10], &[0, 8, 2, 10], &Frechet, 3.0);
    assert_on_axis(&[0, 10], &[10, 0], &Frechet, 10.0);
    assert_on_axis(&[0, 10], &[10, 0], &Hausdorff, 0.0);
    assert_on_axis(&[4], &[0, 10], &Sspd, 2.5);
}

#[test]
fn any_scale() {
    for scale in [1e-90, 1e90] {
        let line = |xs: &[f64]| {
            xs.iter()
                .map(|x| [0.6 * x * scale, 0.8 * x * scale])
                .collect::<Vec<_>>()
        };
        let (a, b) = (line(&[0., 10.]), line(&[0., 8., 2., 10.]));
        assert_distance(Space::Planar, &a, &b, &Frechet, (3.0 * scale, 3e-9 * scale));
        assert_distance(Space::Planar, &a, &b, &Hausdorff, (0.0, 1e-14 * scale));
    }
}

#[test]
fn segments_are_great_circles() {
    let assert = |a: &[[f64; 2]], b: &[[f64; 2]], measure: &dyn Measure<_>, degrees: f64| {
        let expected = (degrees * DEGREE, 1e-9 * degrees * DEGREE + 1e-7);
        assert_distance(Space::Geographic, a, b, measure, expected);
    };
    for measure in SHAPES {
        // Over the pole, over the date line, and between antipodes.
        assert(
            &[[0., 60.], [180., 60.]],
            &[[0., 60.], [7., 90.], [180., 60.]],
            measure,
            0.0,
        );
        assert(
            &[[170., 0.], [-170., 0.]],
            &[[170., 0.], [180., 0.], [190., 0.]],
            measure,
            0.0,
        );
        assert(
            &[[0., 0.], [180., 0.]],
            &[[0., 0.], [0., 70.], [180., 0.]],
            measure,
            0.0,
        );
        assert(&[[0., 90.]], &[[0., 0.], [100., 0.]], measure, 90.0);
    }
    assert(
        &[[-80., 0.], [80., 0.]],
        &[[-80., 0.], [0., 30.], [80., 0.]],
        &Hausdorff,
        30.0,
    );
    // Meridians are widest apart at the equator, where neither has a point.
    assert(
        &[[0., -30.], [0., 40.]],
        &[[10., -30.], [10., 40.]],
        &Frechet,
        10.0,
    );
    // The farthest place from a point can be in the middle of an arc.
    assert(&[[0., 20.]], &[[140., 0.], [-150., 0.]], &Frechet, 160.0);
}
