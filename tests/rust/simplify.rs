//! Simplifying to a budget, against Douglas and Peucker's recursion at a tolerance.

use pathkin::trajectory::simplify;
use pathkin::{Runtime, Space};
use proptest::prelude::*;

type Point = [f64; 2];

fn gap(point: Point, a: Point, b: Point) -> f64 {
    let ([x, y], [dx, dy]) = (
        [point[0] - a[0], point[1] - a[1]],
        [b[0] - a[0], b[1] - a[1]],
    );
    let along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
    (x - along * dx).hypot(y - along * dy)
}

/// The farthest point between two rows, and its distance from the segment that joins them.
fn farthest(line: &[Point], first: usize, last: usize) -> Option<(usize, f64)> {
    let gaps = (first + 1..last).map(|row| (row, gap(line[row], line[first], line[last])));
    gaps.max_by(|a, b| a.1.total_cmp(&b.1))
}

fn naive(line: &[Point], first: usize, last: usize, tolerance: f64) -> Vec<usize> {
    match farthest(line, first, last) {
        Some((row, distance)) if distance > tolerance => {
            let before = naive(line, first, row, tolerance);
            [before, vec![row], naive(line, row, last, tolerance)].concat()
        }
        _ => Vec::new(),
    }
}

fn kept(line: &[Point], lengths: &[usize], space: Space, budget: usize) -> Vec<usize> {
    let runtime = Runtime::new();
    simplify(line.as_flattened(), 2, lengths, space, budget, &runtime).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn it_is_the_recursion_at_some_tolerance(
        line in prop::collection::vec([-9.0..9.0, -9.0..9.0], 3..80),
        budget in 2_usize..60,
    ) {
        let rows = kept(&line, &[line.len()], Space::Planar, budget);
        let left_out = rows.windows(2).filter_map(|pair| farthest(&line, pair[0], pair[1]));
        let tolerance = left_out.map(|(_, distance)| distance).fold(0.0, f64::max);
        let last = line.len() - 1;
        prop_assert!(rows.len() <= budget);
        prop_assert_eq!(rows, [vec![0], naive(&line, 0, last, tolerance), vec![last]].concat());
    }
}

#[test]
fn the_budget_goes_to_the_largest_bend_of_any_line() {
    let bent = |height| [[0.0, 0.0], [1.0, height], [2.0, 0.0]];
    let lines = [&bent(1.0)[..], &[[5.0, 5.0]], &bent(3.0)].concat();
    let rows = kept(&lines, &[3, 1, 3], Space::Planar, 6);
    assert_eq!(rows, [0, 2, 3, 4, 5, 6]);
}

#[test]
fn no_step_could_go_the_other_way_round_the_earth() {
    let east = |step| [(f64::from(step) + 280.0) % 360.0 - 180.0, 0.0];
    let equator: Vec<_> = (0..=300).map(east).collect();
    assert_eq!(kept(&equator, &[301], Space::Geographic, 2), [0, 150, 300]);
}
