//! The measures as their definitions read: whole tables, one cell at a time.

use pathkin::Space;
use pathkin::trajectory::EARTH_RADIUS;

pub type Path = Vec<Vec<f64>>;

pub fn between(space: Space, p: &[f64], q: &[f64]) -> f64 {
    if space == Space::Planar {
        return p
            .iter()
            .zip(q)
            .map(|(p, q)| (p - q) * (p - q))
            .sum::<f64>()
            .sqrt();
    }
    // Vincenty's formula for the sphere, which shares no step with the kernels' chords.
    let (sin_p, cos_p) = p[1].to_radians().sin_cos();
    let (sin_q, cos_q) = q[1].to_radians().sin_cos();
    let (sin_lon, cos_lon) = (q[0] - p[0]).to_radians().sin_cos();
    let sine = (cos_q * sin_lon).hypot(cos_p * sin_q - sin_p * cos_q * cos_lon);
    EARTH_RADIUS * sine.atan2(sin_p * sin_q + cos_p * cos_q * cos_lon)
}

/// Cell (n, m). `cell` gets the indices of the two points, then diag, up and left.
fn table(
    (n, m): (usize, usize),
    window: Option<usize>,
    outside: f64,
    border: impl Fn(usize, usize) -> f64,
    cell: impl Fn(usize, usize, [f64; 3]) -> f64,
) -> f64 {
    let admits = |i: usize, j: usize| {
        window.is_none_or(|w| i <= j + w + n.saturating_sub(m) && j <= i + w + m.saturating_sub(n))
    };
    let mut cells = vec![vec![outside; m + 1]; n + 1];
    for i in 0..=n {
        for j in (0..=m).filter(|&j| admits(i, j)) {
            cells[i][j] = match (i, j) {
                (0, 0) => 0.0,
                (0, _) | (_, 0) => border(i, j),
                _ => cell(
                    i - 1,
                    j - 1,
                    [cells[i - 1][j - 1], cells[i - 1][j], cells[i][j - 1]],
                ),
            };
        }
    }
    cells[n][m]
}

const INFINITY: f64 = f64::INFINITY;

pub fn dtw(
    lengths: (usize, usize),
    window: Option<usize>,
    cost: impl Fn(usize, usize) -> f64,
) -> f64 {
    table(
        lengths,
        window,
        INFINITY,
        |_, _| INFINITY,
        |i, j, [diag, up, left]| cost(i, j) + diag.min(up).min(left),
    )
}

pub fn discrete_frechet(lengths: (usize, usize), cost: impl Fn(usize, usize) -> f64) -> f64 {
    table(
        lengths,
        None,
        INFINITY,
        |_, _| INFINITY,
        |i, j, [diag, up, left]| cost(i, j).max(diag.min(up).min(left)),
    )
}

pub fn lcss(
    (n, m): (usize, usize),
    window: Option<usize>,
    matches: impl Fn(usize, usize) -> bool,
) -> f64 {
    if n.min(m) == 0 {
        return f64::from(n != m);
    }
    let common = table(
        (n, m),
        window,
        0.0,
        |_, _| 0.0,
        |i, j, [diag, up, left]| (diag + f64::from(matches(i, j))).max(up).max(left),
    );
    1.0 - common / n.min(m) as f64
}

pub fn edits(
    lengths: (usize, usize),
    window: Option<usize>,
    matches: impl Fn(usize, usize) -> bool,
) -> f64 {
    table(
        lengths,
        window,
        INFINITY,
        |i, j| (i + j) as f64,
        |i, j, [diag, up, left]| {
            (diag + f64::from(!matches(i, j)))
                .min(up + 1.0)
                .min(left + 1.0)
        },
    )
}

pub fn erp(space: Space, a: &Path, b: &Path, gap: &[f64], window: Option<usize>) -> f64 {
    let skip = |point: &Vec<f64>| between(space, point, gap);
    let border = |i: usize, j: usize| a[..i].iter().chain(&b[..j]).map(skip).sum();
    table(
        (a.len(), b.len()),
        window,
        INFINITY,
        border,
        |i, j, [diag, up, left]| {
            (diag + between(space, &a[i], &b[j]))
                .min(up + skip(&a[i]))
                .min(left + skip(&b[j]))
        },
    )
}

/// Marteau's recursion, in which the point before each path is the origin at time 0.
pub fn twed(space: Space, paths: [Vec<(Vec<f64>, f64)>; 2], stiffness: f64, penalty: f64) -> f64 {
    let origin = (vec![0.0; paths[0][0].0.len()], 0.0);
    let [a, b] = paths.map(|path| [vec![origin.clone()], path].concat());
    let cost = |(p, s): &(Vec<f64>, f64), (q, t): &(Vec<f64>, f64)| {
        between(space, p, q) + stiffness * (s - t).abs()
    };
    table(
        (a.len() - 1, b.len() - 1),
        None,
        INFINITY,
        |_, _| INFINITY,
        |i, j, [diag, up, left]| {
            (diag + cost(&a[i + 1], &b[j + 1]) + cost(&a[i], &b[j]))
                .min(up + cost(&a[i + 1], &a[i]) + penalty)
                .min(left + cost(&b[j + 1], &b[j]) + penalty)
        },
    )
}
