//! Each stage of TRACLUS, written the slow and obvious way.

use pathkin::traclus::Partitioning;

pub type Point = [f64; 3];
pub type Line = [Point; 2];

fn minus(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub fn dot(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

pub fn vector([start, end]: Line) -> Point {
    minus(end, start)
}

pub fn length(line: Line) -> f64 {
    dot(vector(line), vector(line)).sqrt()
}

fn at(line: Line, fraction: f64) -> Point {
    [0, 1, 2].map(|axis| line[0][axis] + fraction * vector(line)[axis])
}

/// The perpendicular, parallel and angular parts, with `base` as Li.
pub fn parts(base: Line, other: Line, directed: bool) -> [f64; 3] {
    let (u, v) = (vector(base), vector(other));
    let feet = other.map(|end| at(base, dot(minus(end, base[0]), u) / dot(u, u)));
    let [l1, l2] = [0, 1].map(|end| length([other[end], feet[end]]));
    let perpendicular = if l1 + l2 > 0.0 {
        (l1 * l1 + l2 * l2) / (l1 + l2)
    } else {
        0.0
    };
    let gaps = feet
        .iter()
        .flat_map(|&foot| base.map(|end| length([foot, end])));
    let cross =
        [0, 1, 2].map(|i| u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
    let angular = if directed && dot(u, v) < 0.0 {
        length(other)
    } else {
        dot(cross, cross).sqrt() / length(base)
    };
    [perpendicular, gaps.fold(f64::INFINITY, f64::min), angular]
}

pub fn distance(a: Line, b: Line, weights: [f64; 3], directed: bool) -> f64 {
    let (longer, shorter) = if length(a) >= length(b) {
        (a, b)
    } else {
        (b, a)
    };
    dot(parts(longer, shorter, directed), weights)
}

pub fn characteristic_points(path: &[Point], rule: Partitioning) -> Vec<usize> {
    let bits = |x: f64| ((1.0 - 1e-9) * x / rule.precision).max(1.0).log2().ceil();
    let mut cuts = vec![0];
    for current in 2..path.len() {
        let start = cuts[cuts.len() - 1];
        let chord = [path[start], path[current]];
        let (mut with_chord, mut without) = (bits(length(chord)), 0.0);
        for step in path[start..=current].windows(2) {
            let [perpendicular, _, angular] = parts(chord, [step[0], step[1]], rule.directed);
            with_chord += bits(perpendicular) + bits(angular);
            without += bits(length([step[0], step[1]]));
        }
        if with_chord > without + rule.cost_advantage {
            cuts.push(current - 1);
        }
    }
    cuts.extend((path.len() > 1).then_some(path.len() - 1));
    cuts
}

/// DBSCAN from whole neighbourhoods, and then the filter on paths.
pub fn group(near: &[Vec<usize>], owners: &[usize], weights: &[f64], min_lines: f64) -> Vec<usize> {
    let weight = |&segment: &usize| weights[owners[segment]];
    let is_core =
        |i: usize| weight(&i) > 0.0 && near[i].iter().map(weight).sum::<f64>() >= min_lines;
    let (mut labels, mut seen) = (
        vec![pathkin::cluster::Clustering::NOISE; near.len()],
        vec![false; near.len()],
    );
    let mut next = 0;
    for seed in (0..near.len()).filter(|&seed| is_core(seed)) {
        let (mut pending, mut members) = (vec![seed], Vec::new());
        while let Some(segment) = pending.pop() {
            if !std::mem::replace(&mut seen[segment], true) {
                members.push(segment);
                pending.extend(near[segment].iter().filter(|_| is_core(segment)));
            }
        }
        let is_drawn_on = |path: &usize| members.iter().any(|&member| owners[member] == *path);
        let support: f64 = (0..weights.len())
            .filter(is_drawn_on)
            .map(|path| weights[path])
            .sum();
        if support >= min_lines {
            for &member in &members {
                labels[member] = next;
            }
            next += 1;
        }
    }
    labels
}

/// The directed representative of segments that come from different paths.
pub fn representative(
    lines: &[Line],
    weights: &[f64],
    min_lines: f64,
    smoothing: f64,
) -> Vec<Point> {
    let weighted = || lines.iter().copied().zip(weights);
    let sum = [0, 1, 2].map(|axis| weighted().map(|(line, w)| vector(line)[axis] * w).sum());
    let position = |point: Point| dot(point, sum) / dot(sum, sum).sqrt();
    let mut stops: Vec<_> = lines.iter().flatten().map(|&end| position(end)).collect();
    stops.sort_by(f64::total_cmp);
    let (mut points, mut last) = (Vec::new(), f64::NEG_INFINITY);
    for stop in stops {
        let crossing = |(line, &weight): (Line, &f64)| {
            let fraction = (stop - position(line[0])) / (position(line[1]) - position(line[0]));
            (0.0..=1.0)
                .contains(&fraction)
                .then(|| (at(line, fraction), weight))
        };
        let crossings: Vec<_> = weighted().filter_map(crossing).collect();
        let total: f64 = crossings.iter().map(|crossing| crossing.1).sum();
        if total >= min_lines && stop - last >= smoothing {
            let mean = |axis: usize| crossings.iter().map(|(p, w)| p[axis] * w / total).sum();
            points.push([0, 1, 2].map(mean));
            last = stop;
        }
    }
    points
}
