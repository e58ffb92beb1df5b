//! TRACLUS against its definitions.

mod naive;

use std::array;

use naive::{Line, Point};
use pathkin::traclus::{
    Options, Partitioning, SegmentDistance, SegmentIndex, Segments, Shortfall, Sweep, partition,
    quality, representatives, traclus,
};
use pathkin::{Error, Runtime, Space, Trajectories};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{each_level, seeded};

const KEEP_ALL: Partitioning = Partitioning {
    precision: 1.0,
    cost_advantage: 0.0,
    min_length: 0.0,
    directed: true,
};

fn planar<const D: usize>(paths: &[impl AsRef<[[f64; D]]>]) -> Trajectories {
    Trajectories::from_paths(paths, Space::Planar).unwrap()
}

fn as_segments(lines: &[Line]) -> Segments {
    partition(&planar(lines), KEEP_ALL, &Runtime::new()).unwrap()
}

fn point(size: f64) -> impl Strategy<Value = Point> {
    [-size..size, -size..size, -size..size]
}

fn walk(steps: &[Point], drift: f64) -> Vec<Point> {
    let step = |place: &mut Point, step: &Point| {
        *place = array::from_fn(|axis| place[axis] + step[axis] + drift);
        Some(*place)
    };
    steps.iter().scan([0.0; 3], step).collect()
}

/// Segments in the plane or in space, in any direction or roughly in one. On a grid, many have one
/// length, one end or one direction.
fn lines(most: usize, grids: bool) -> impl Strategy<Value = Vec<Line>> {
    let raw = vec((point(10.0), point(4.0)), 1..most);
    (raw, any::<[bool; 3]>()).prop_map(move |(raw, [flat, drifting, on_grid])| {
        let place = |[x, y, z]: Point| {
            let point = [x, y, if flat { 0.0 } else { z }];
            if grids && on_grid {
                point.map(|x| (x / 2.0).round())
            } else {
                point
            }
        };
        let drift = [if drifting { 12.0 } else { 0.0 }, 0.0, 0.0];
        let line = |(a, step): (Point, Point)| {
            [a, array::from_fn(|i| a[i] + step[i] + drift[i])].map(place)
        };
        raw.into_iter()
            .map(line)
            .filter(|line| line[0] != line[1])
            .collect()
    })
}

fn distances() -> impl Strategy<Value = SegmentDistance> {
    let weight = || prop_oneof![Just(0.0), Just(1.0), 0.0..0.5, 0.0..4.0];
    let valid = |(weights, directed)| SegmentDistance::new(weights, directed).ok();
    ([weight(), weight(), weight()], any::<bool>()).prop_filter_map("all 0", valid)
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(is_close);
    assert!(agree, "{found:?} is not {expected:?}");
}

fn cuts(path: &[Point], rule: Partitioning, runtime: &Runtime) -> Vec<usize> {
    let segments = partition(&planar(&[path]), rule, runtime).unwrap();
    let ends = (0..segments.len()).map(|segment| *segments.points(segment).end());
    [0].into_iter().chain(ends).collect()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn distances_follow_the_definition(lines in lines(40, false), distance in distances()) {
        let segments = as_segments(&lines);
        for runtime in each_level() {
            let index = SegmentIndex::new(&segments, distance, &runtime).unwrap();
            let found: Vec<_> = index.neighbors(0, f64::INFINITY).iter().map(|n| n.1).collect();
            let naive = |&line| naive::distance(lines[0], line, distance.weights(), distance.is_directed());
            assert_close(&found, &lines.iter().map(naive).collect::<Vec<_>>());
            prop_assert_eq!(found[0], 0.0);
        }
    }

    #[test]
    fn the_index_finds_what_a_scan_finds(
        lines in lines(300, true), distance in distances(), rank in 0..30_usize,
    ) {
        let (segments, runtime) = (as_segments(&lines), Runtime::new());
        let index = SegmentIndex::new(&segments, distance, &runtime).unwrap();
        let all: Vec<_> = (0..lines.len()).map(|i| index.neighbors(i, f64::INFINITY)).collect();
        for (i, row) in all.iter().enumerate() {
            prop_assert_eq!(row.len(), lines.len());
            prop_assert!(row.iter().all(|&(j, found)| found == all[j][i].1), "asymmetric");
            // A radius that is some pair's very distance.
            let mut sorted: Vec<_> = row.iter().map(|neighbor| neighbor.1).collect();
            sorted.sort_by(f64::total_cmp);
            let eps = sorted[rank.min(sorted.len() - 1)].max(1e-9);
            let near: Vec<_> = row.iter().copied().filter(|neighbor| neighbor.1 <= eps).collect();
            prop_assert_eq!(index.neighbors(i, eps), near);
        }
    }

    #[test]
    fn partitions_follow_the_definition(
        steps in vec(point(3.0), 1..150), drift in 0.0..6.0, precision in 0.1..8.0,
        advantage in 0..30_u8, directed: bool,
    ) {
        let path = walk(&steps, drift);
        let rule = Partitioning { precision, cost_advantage: advantage.into(), min_length: 0.0, directed };
        let expected = naive::characteristic_points(&path, rule);
        for runtime in each_level() {
            prop_assert_eq!(&cuts(&path, rule, &runtime), &expected);
        }
    }

    #[test]
    fn groups_are_those_of_dbscan(
        paths in vec((vec(point(4.0), 2..30), 0..4_u8), 1..40), distance in distances(),
        eps in 0.3..4.0, min_lines in 1..9_u8, threads in 1..4_usize,
    ) {
        let runtime = Runtime::new().with_threads(threads).unwrap();
        let weights: Vec<_> = paths.iter().map(|path| f64::from(path.1)).collect();
        let paths: Vec<_> = paths.iter().map(|path| walk(&path.0, 0.0)).collect();
        let segments = partition(&planar(&paths), KEEP_ALL, &runtime).unwrap();
        let segments = segments.with_weights(&weights).unwrap();
        let index = SegmentIndex::new(&segments, distance, &runtime).unwrap();
        let near = |i| index.neighbors(i, eps).iter().map(|neighbor| neighbor.0).collect();
        let near: Vec<_> = (0..segments.len()).map(near).collect();
        let expected = naive::group(&near, segments.owners(), &weights, min_lines.into());
        prop_assert_eq!(index.group(eps, min_lines.into(), &runtime).unwrap(), expected);
    }

    #[test]
    fn representatives_follow_the_definition(
        lines in lines(40, false), weights in vec(1..4_u8, 40), min_lines in 1..8_u8,
        smoothing in 0.01..3.0,
    ) {
        let weights: Vec<_> = weights[..lines.len()].iter().copied().map(f64::from).collect();
        let segments = as_segments(&lines).with_weights(&weights).unwrap();
        let sweep = Sweep { min_lines: min_lines.into(), smoothing, directed: true };
        let labels = vec![0; lines.len()];
        let found = representatives(&segments, &labels, sweep, &Runtime::new()).unwrap();
        let expected = naive::representative(&lines, &weights, sweep.min_lines, smoothing);
        assert_close(&found[0], expected.as_flattened());
    }

    #[test]
    fn quality_and_entropy_follow_the_definition(
        lines in lines(80, false), distance in distances(), eps in 0.5..9.0,
    ) {
        let (segments, runtime, n) = (as_segments(&lines), Runtime::new(), lines.len());
        let between = |i: usize, j: usize| {
            naive::distance(lines[i], lines[j], distance.weights(), distance.is_directed())
        };
        let labels: Vec<_> = (0..n).map(|i| [0, pathkin::cluster::Clustering::NOISE, 1][i % 3]).collect();
        let spread = |i: usize| {
            let set: Vec<_> = (0..n).filter(|&j| labels[j] == labels[i]).collect();
            set.iter().map(|&j| between(i, j).powi(2)).sum::<f64>() / (2 * set.len()) as f64
        };
        let found = quality(&segments, &labels, distance, &runtime).unwrap();
        assert_close(&[found], &[(0..n).map(spread).sum()]);

        let size = |i| (0..n).filter(|&j| between(i, j) <= eps).count() as f64;
        let total: f64 = (0..n).map(size).sum();
        let entropy = (0..n).map(|i| size(i) / total).map(|q| -q * q.log2()).sum();
        let index = SegmentIndex::new(&segments, distance, &runtime).unwrap();
        let curve = index.entropy(&[eps / 2.0, eps, 2.0 * eps], &runtime).unwrap();
        assert_close(&[curve.entropy[1], curve.mean_neighbors[1]], &[entropy, total / n as f64]);
    }
}

#[test]
fn long_runs_are_cut_where_the_definition_cuts_them() {
    let rule = Partitioning {
        cost_advantage: 25.0,
        ..KEEP_ALL
    };
    let track = |sideways: &dyn Fn(f64) -> f64| -> Vec<Point> {
        (0..3000)
            .map(f64::from)
            .map(|x| [x, sideways(x), 0.0])
            .collect()
    };
    let corner = track(&|x| (x - 1500.0).max(0.0));
    let spike = track(&|x| if x == 2000.0 { 50.0 } else { 0.0 });
    let arc = track(&|x| x * x / 3e5);
    for path in [corner, spike, arc] {
        let expected = naive::characteristic_points(&path, rule);
        assert!(expected.len() > 2 && expected[1] > 512);
        assert_eq!(cuts(&path, rule, &Runtime::new()), expected);
    }
}

#[test]
fn a_straight_track_of_a_million_points_is_one_segment() {
    let path: Vec<_> = (0..1_000_000)
        .map(f64::from)
        .map(|x| [3.0 * x, x.sin() / 9.0, 0.0])
        .collect();
    assert_eq!(cuts(&path, KEEP_ALL, &Runtime::new()), [0, 999_999]);
}

#[test]
fn segments_that_meet_count_once() {
    let rule = Partitioning {
        precision: 0.01,
        ..KEEP_ALL
    };
    let bent = |y: f64| [[0.0, y], [10.0, y + 10.0], [20.0, y]];
    let segments = partition(&planar(&[bent(0.0), bent(2.0)]), rule, &Runtime::new()).unwrap();
    let trace = |min_lines| {
        let sweep = Sweep {
            min_lines,
            smoothing: 0.0,
            directed: true,
        };
        representatives(&segments, &[0; 4], sweep, &Runtime::new()).unwrap()
    };
    assert_close(&trace(2.0)[0], bent(1.0).as_flattened());
    assert_close(&trace(3.0)[0], &[]);
}

#[test]
fn opposed_segments_share_a_representative() {
    let lines = [
        [[0.0; 3], [9.0, 0.0, 0.0]],
        [[9.0, 2.0, 0.0], [0.0, 2.0, 0.0]],
    ];
    for directed in [false, true] {
        let sweep = Sweep {
            min_lines: 2.0,
            smoothing: 1.0,
            directed,
        };
        let found = representatives(&as_segments(&lines), &[0; 2], sweep, &Runtime::new());
        assert_close(&found.unwrap()[0], &[0.0, 1.0, 0.0, 9.0, 1.0, 0.0]);
    }
}

#[test]
fn sampled_quality_is_near_the_exact_value() {
    // Level segments of one length are as far apart as their heights.
    let n = 10_000;
    let lines: Vec<_> = (0..n)
        .map(f64::from)
        .map(|y| [[0.0, y, 0.0], [1.0, y, 0.0]])
        .collect();
    let labels = vec![pathkin::cluster::Clustering::NOISE; lines.len()];
    let found = quality(
        &as_segments(&lines),
        &labels,
        SegmentDistance::default(),
        &Runtime::new(),
    );
    let exact = f64::from(n) * f64::from(n * n - 1) / 12.0;
    assert!((found.unwrap() / exact - 1.0).abs() < 0.01);
}

#[test]
fn no_paths_is_no_error_but_cancelling_is() {
    let (options, runtime) = (Options::default(), Runtime::new());
    let found = traclus(&planar::<2>(&[[[0.0; 2]]; 0]), &options, &runtime).unwrap();
    assert_eq!(found.shortfall, Some(Shortfall::NoMovement));
    runtime.cancel();
    let result = traclus(&planar(&[[[0.0, 0.0], [1.0, 1.0]]]), &options, &runtime);
    assert!(matches!(result, Err(Error::Cancelled)));
}
