//! Every measure against its naive twin, at each SIMD level and by every route.

use pathkin::measure::{DtwCost, Match};
use pathkin::{
    Collection, DiscreteFrechet, Dtw, Edit, Edr, Erp, Euclidean, Lcss, Measure, Space,
    Trajectories, Twed, Vocabulary, Warping, cdist, distance, pdist,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::naive::{self, Path};
use crate::{each_level, pairs, seeded};

#[derive(Clone, Debug)]
pub struct Sample {
    pub space: Space,
    pub paths: Vec<Path>,
    /// A typical distance between points.
    pub scale: f64,
}

impl Sample {
    pub fn collection(&self) -> Trajectories {
        let mut builder = Trajectories::builder(self.paths[0][0].len(), self.space).unwrap();
        for path in &self.paths {
            builder.push(&path.concat(), None).unwrap();
        }
        builder.build()
    }

    pub fn lengths(&self, i: usize, j: usize) -> (usize, usize) {
        (self.paths[i].len(), self.paths[j].len())
    }

    fn cost(&self, i: usize, j: usize) -> impl Fn(usize, usize) -> f64 {
        move |p, q| naive::between(self.space, &self.paths[i][p], &self.paths[j][q])
    }

    pub fn matches(
        &self,
        i: usize,
        j: usize,
        eps: f64,
        shape: Match,
    ) -> impl Fn(usize, usize) -> bool {
        move |p, q| {
            let (p, q) = (&self.paths[i][p], &self.paths[j][q]);
            match shape {
                Match::Ball => naive::between(self.space, p, q) <= eps,
                Match::Axis => p.iter().zip(q).all(|(p, q)| (p - q).abs() <= eps),
            }
        }
    }

    /// The absolute error allowed: 1e-8 m for each pair of points on the sphere.
    fn slack(&self) -> f64 {
        let longest = self.paths.iter().map(Vec::len).max().unwrap();
        if self.space == Space::Planar {
            0.0
        } else {
            2e-8 * longest as f64
        }
    }

    /// On the plane, a distance that some pair has exactly.
    pub fn eps(&self, shape: Match) -> (f64, Match) {
        match self.space {
            Space::Planar => (self.cost(0, 1)(0, 0), shape),
            Space::Geographic => (self.scale, Match::Ball),
        }
    }
}

/// Points on a coarse grid, which makes ties; anywhere on the plane; in a town; or on the globe.
pub fn samples(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Sample> {
    let planar = |coordinate: BoxedStrategy<f64>| {
        (1..6_usize).prop_map(move |dimension| {
            (
                Space::Planar,
                vec(coordinate.clone(), dimension).boxed(),
                1.0,
            )
        })
    };
    let geographic = |lon: std::ops::Range<f64>, lat: std::ops::Range<f64>, scale: f64| {
        Just((
            Space::Geographic,
            (lon, lat).prop_map(|(lon, lat)| vec![lon, lat]).boxed(),
            scale,
        ))
    };
    let kinds = prop_oneof![
        2 => planar((-3..4).prop_map(|step| f64::from(step) * 0.1).boxed()),
        2 => planar((-1e3..1e3).boxed()),
        1 => geographic(179.9..180.1, 59.9..60.1, 5e3),
        1 => geographic(-2.0..2.0, -2.0..2.0, 2e5),
        1 => geographic(-180.0..180.0, -90.0..90.0, 6e6),
    ];
    kinds.prop_flat_map(move |(space, point, scale)| {
        vec(vec(point, lengths.clone()), 2..20).prop_map(move |paths| Sample {
            space,
            paths,
            scale,
        })
    })
}

pub fn windows() -> impl Strategy<Value = Option<usize>> {
    proptest::option::weighted(0.6, 0..12_usize)
}

pub fn shapes() -> impl Strategy<Value = Match> {
    prop_oneof![Just(Match::Ball), Just(Match::Axis)]
}

pub fn within<C: Collection>(
    window: Option<usize>,
    measure: impl Measure<C> + Warping + 'static,
) -> Box<dyn Measure<C>> {
    match window {
        Some(window) => Box::new(measure.windowed(window)),
        None => Box::new(measure),
    }
}

/// `slack` is the absolute error allowed beside a relative 1e-12, or `None` for none at all.
pub fn check<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    slack: Option<f64>,
    twin: impl Fn(usize, usize) -> f64,
) {
    let n = items.len();
    let expected: Vec<_> = pairs(n).map(|(i, j)| twin(i, j)).collect();
    for runtime in each_level() {
        let level = runtime.simd().name();
        let condensed: Vec<f64> = pdist(items, measure, &runtime).unwrap();
        let square: Vec<f64> = cdist(items, items, measure, &runtime).unwrap();
        for (((i, j), found), &expected) in pairs(n).zip(condensed).zip(&expected) {
            let allowed = slack.map_or(0.0, |slack| slack + 1e-12 * expected);
            assert!(
                (found - expected).abs() <= allowed,
                "{level} ({i}, {j}): {found} for {expected}"
            );
            let alone = distance((items, i), (items, j), measure, &runtime).unwrap();
            let routes = [square[i * n + j], square[j * n + i], alone];
            assert_eq!(
                routes.map(f64::to_bits),
                [found.to_bits(); 3],
                "{level} ({i}, {j})"
            );
        }
        assert!((0..n).all(|i| square[i * n + i] == 0.0), "{level}");
    }
}

/// Lengths on both sides of each word size, from a small alphabet or a huge one.
pub fn token_lists() -> impl Strategy<Value = Vec<Vec<u32>>> {
    let shapes = prop_oneof![
        Just((18, 150)),
        Just((35, 80)),
        Just((68, 40)),
        Just((200, 12))
    ];
    (shapes, prop_oneof![Just(2), Just(6), Just(500_u32)])
        .prop_flat_map(|((longest, count), alphabet)| vec(vec(0..alphabet, 0..longest), 2..count))
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn dtw(sample in samples(1..24), window in windows(), squared: bool, normalize: bool) {
        let cost = if squared { DtwCost::Squared } else { DtwCost::Distance };
        // An error of e in a distance d is one of 2 e d in its square.
        let slack = sample.slack() * if squared { 8.0 * sample.scale } else { 1.0 };
        check(&sample.collection(), &*within(window, Dtw { cost, normalize }), Some(slack), |i, j| {
            let (n, m) = sample.lengths(i, j);
            let cost = |p, q| sample.cost(i, j)(p, q).powi(1 + i32::from(squared));
            naive::dtw((n, m), window, cost) / if normalize { (n + m) as f64 } else { 1.0 }
        });
    }

    #[test]
    fn discrete_frechet(sample in samples(1..24)) {
        check(&sample.collection(), &DiscreteFrechet, Some(sample.slack()), |i, j| {
            naive::discrete_frechet(sample.lengths(i, j), sample.cost(i, j))
        });
    }

    #[test]
    fn erp(sample in samples(1..24), window in windows()) {
        let gap = sample.paths[1][0].clone();
        let measure = within(window, Erp::new(gap.clone()).unwrap());
        check(&sample.collection(), &*measure, Some(sample.slack()), |i, j| {
            naive::erp(sample.space, &sample.paths[i], &sample.paths[j], &gap, window)
        });
    }

    #[test]
    fn twed(sample in prop_oneof![4 => samples(1..24), 1 => samples(30..90)], from_start: bool, spacing in prop_oneof![Just(3), Just(400_usize)]) {
        // Uneven, and sometimes repeated. Paths that start far apart in time take no table.
        let times = |i: usize| -> Vec<_> {
            (0..sample.paths[i].len()).map(|p| (spacing * i + p * p / (1 + i)) as f64).collect()
        };
        let mut builder = Trajectories::builder(sample.paths[0][0].len(), sample.space).unwrap();
        for (i, path) in sample.paths.iter().enumerate() {
            builder.push(&path.concat(), Some(&times(i))).unwrap();
        }
        let (stiffness, penalty) = (sample.scale / 8.0, sample.scale / 3.0);
        let measure = Twed::new(stiffness, penalty).unwrap().counting_from_start(from_start);
        check(&builder.build(), &measure, Some(4.0 * sample.slack()), |i, j| {
            let timed = |i: usize| {
                let origin = if from_start { times(i)[0] } else { 0.0 };
                sample.paths[i].iter().cloned().zip(times(i).iter().map(|t| t - origin)).collect()
            };
            naive::twed(sample.space, [timed(i), timed(j)], stiffness, penalty)
        });
    }

    #[test]
    fn lcss(sample in samples(1..24), window in windows(), shape in shapes()) {
        let (eps, shape) = sample.eps(shape);
        let measure = within(window, Lcss::new(eps).unwrap().matching(shape));
        check(&sample.collection(), &*measure, None, |i, j| {
            naive::lcss(sample.lengths(i, j), window, sample.matches(i, j, eps, shape))
        });
    }

    #[test]
    fn edr(sample in samples(1..24), window in windows(), shape in shapes(), normalize: bool) {
        let (eps, shape) = sample.eps(shape);
        let measure = within(window, Edr::new(eps).unwrap().matching(shape).normalize(normalize));
        check(&sample.collection(), &*measure, None, |i, j| {
            let (n, m) = sample.lengths(i, j);
            let edits = naive::edits((n, m), window, sample.matches(i, j, eps, shape));
            edits / if normalize { n.max(m) as f64 } else { 1.0 }
        });
    }

    #[test]
    fn euclidean(sample in prop_oneof![samples(1..2), samples(7..8), samples(8..9), samples(130..131), samples(400..401)]) {
        check(&sample.collection(), &Euclidean, Some(sample.slack()), |i, j| {
            let cost = sample.cost(i, j);
            (0..sample.paths[i].len()).map(|p| cost(p, p).powi(2)).sum::<f64>().sqrt()
        });
    }

    #[test]
    fn a_point_matches_at_exactly_its_distance(sample in samples(1..2)) {
        let paths = sample.collection();
        for runtime in each_level().filter(|_| sample.space == Space::Geographic) {
            let between = |measure: &dyn Measure<_>| distance((&paths, 0), (&paths, 1), measure, &runtime).unwrap();
            let eps = between(&DiscreteFrechet);
            assert_eq!(between(&Lcss::new(eps).unwrap()), 0.0);
            assert_eq!(between(&Lcss::new(eps * (1.0 - 1e-12)).unwrap()), 1.0);
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn edit(lists in token_lists()) {
        check(&Vocabulary::default().encode(&lists), &Edit, None, |i, j| {
            let (a, b) = (&lists[i], &lists[j]);
            naive::edits((a.len(), b.len()), None, |p, q| a[p] == b[q])
        });
    }

    #[test]
    fn lcss_of_tokens(lists in token_lists(), window in windows()) {
        let measure = within(window, Lcss::new(0.0).unwrap());
        check(&Vocabulary::default().encode(&lists), &*measure, None, |i, j| {
            let (a, b) = (&lists[i], &lists[j]);
            naive::lcss((a.len(), b.len()), window, |p, q| a[p] == b[q])
        });
    }
}
