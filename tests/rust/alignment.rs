//! The wavefront against the lanes, and alignments against their distances.

use pathkin::measure::{DtwCost, Match};
use pathkin::pairwise::Step;
use pathkin::{
    Collection, DiscreteFrechet, Dtw, Edit, Edr, Erp, Euclidean, Lcss, Measure, Runtime, Space,
    Tile, Trajectories, Vocabulary, Warping, Workspace, align, distance,
};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::measures::{Sample, samples, within};
use crate::{each_level, naive, seeded};

/// The steps of items 0 and 1, once they are known to be a path that stays in the window, and
/// their distance, once every route is known to give it.
fn steps_of<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    window: Option<usize>,
    runtime: &Runtime,
) -> (Vec<Step>, f64) {
    let (n, m) = (items.item_len(0), items.item_len(1));
    let mut in_lanes = [0.0; 32];
    measure.fill(
        Tile::new(items, &[0], items, &[1; 32]),
        &mut in_lanes,
        &mut Workspace::new(runtime),
    );
    let alignment = align((items, 0), (items, 1), measure, runtime).unwrap();
    let routes =
        [[0, 1], [1, 0]].map(|[a, b]| distance((items, a), (items, b), measure, runtime).unwrap());
    assert_eq!(
        [alignment.distance, routes[0], routes[1]],
        [in_lanes[0]; 3],
        "{n} by {m}"
    );

    let (mut i, mut j) = (0, 0);
    for &step in &alignment.steps {
        let next = match step {
            Step::Both(a, b) => (a + 1, b + 1),
            Step::OnlyA(a) => (a + 1, j),
            Step::OnlyB(b) => (i, b + 1),
        };
        assert!(
            [(i + 1, j + 1), (i + 1, j), (i, j + 1)].contains(&next),
            "{step:?} after {i}, {j}"
        );
        (i, j) = next;
        if let (Step::Both(..), Some(window)) = (step, window) {
            assert!(i <= j + window + n.saturating_sub(m) && j <= i + window + m.saturating_sub(n));
        }
    }
    assert_eq!((i, j), (n, m));
    (alignment.steps, alignment.distance)
}

/// A measure's distance, from the steps and the distances that they span.
type Total<'a> = dyn Fn(&mut dyn Iterator<Item = (Step, f64)>) -> f64 + 'a;

fn check_paths(sample: &Sample, window: Option<usize>, runtime: &Runtime) {
    let (paths, [a, b, ..]) = (sample.collection(), &sample.paths[..]) else {
        unreachable!()
    };
    let (eps, gap) = (sample.eps(Match::Ball).0, &b[0]);
    let between = |p: &[f64], q: &[f64]| naive::between(sample.space, p, q);
    let check = |measure: &dyn Measure<_>, window, total: &Total| {
        let (steps, distance) = steps_of(&paths, measure, window, runtime);
        let mut costs = steps.into_iter().map(|step| match step {
            Step::Both(i, j) => (step, between(&a[i], &b[j])),
            Step::OnlyA(i) => (step, between(&a[i], gap)),
            Step::OnlyB(j) => (step, between(&b[j], gap)),
        });
        let total = total(&mut costs);
        assert!(
            (total - distance).abs() <= 1e-9 * distance + 1e-7,
            "{total} for {distance}"
        );
    };
    let is_pair = |step| matches!(step, Step::Both(..));
    let squared = Dtw {
        cost: DtwCost::Squared,
        normalize: false,
    };
    check(&*within(window, Dtw::default()), window, &|costs| {
        costs.map(|(_, d)| d).sum()
    });
    check(&*within(window, squared), window, &|costs| {
        costs.map(|(_, d)| d * d).sum()
    });
    check(&DiscreteFrechet, None, &|costs| {
        costs.map(|(_, d)| d).fold(0.0, f64::max)
    });
    check(
        &*within(window, Erp::new(gap.clone()).unwrap()),
        window,
        &|costs| costs.map(|(_, d)| d).sum(),
    );
    check(&*within(window, Edr::new(eps).unwrap()), window, &|costs| {
        costs.filter(|&(step, d)| !is_pair(step) || d > eps).count() as f64
    });
    check(
        &*within(window, Lcss::new(eps).unwrap()),
        window,
        &|costs| {
            let pairs = costs
                .filter(|&(step, _)| is_pair(step))
                .inspect(|&(_, d)| assert!(d <= eps));
            1.0 - pairs.count() as f64 / a.len().min(b.len()) as f64
        },
    );
}

fn windows() -> impl Strategy<Value = Option<usize>> {
    prop_oneof![
        Just(None),
        (0..4_usize).prop_map(Some),
        (4..150_usize).prop_map(Some)
    ]
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn paths(sample in prop_oneof![samples(1..12), samples(1..260), samples(190..200)], window in windows()) {
        for runtime in each_level() {
            check_paths(&sample, window, &runtime);
        }
    }

    #[test]
    fn tokens(lengths in [0..700_usize, 0..700_usize], alphabet in 1..40_u32, seed: u64) {
        check_tokens(lengths, alphabet, seed);
    }
}

fn check_tokens(lengths: [usize; 2], alphabet: u32, seed: u64) {
    let mut random = Pcg64::seed_from_u64(seed);
    let [a, b] = lengths.map(|len| {
        (0..len)
            .map(|_| random.random_range(0..alphabet))
            .collect::<Vec<_>>()
    });
    let sequences = Vocabulary::default().encode([&a, &b]);
    let distance_of = |measure: &dyn Measure<_>, runtime: &Runtime| {
        distance((&sequences, 0), (&sequences, 1), measure, runtime).unwrap()
    };
    for runtime in each_level() {
        let (steps, distance) = steps_of(&sequences, &Edit, None, &runtime);
        let is_edit = |step: &&Step| !matches!(step, Step::Both(i, j) if a[*i] == b[*j]);
        assert_eq!(steps.iter().filter(is_edit).count() as f64, distance);
        // A window that binds nowhere takes the table, which shares no step with the bits.
        let (lcss, whole) = (Lcss::new(0.0).unwrap(), usize::MAX);
        let by_table = distance_of(&lcss.windowed(whole), &runtime);
        let (steps, distance) = steps_of(&sequences, &lcss, None, &runtime);
        assert_eq!(distance, by_table);
        assert!(
            steps
                .iter()
                .filter(is_edit)
                .all(|step| !matches!(step, Step::Both(..)))
        );
    }
}

#[test]
fn long_and_empty_sequences() {
    for lengths in [
        [0, 0],
        [0, 300],
        [300, 0],
        [4200, 2300],
        [2048, 2048],
        [130, 5000],
        [1100, 17_000],
        [70_000, 600],
    ] {
        check_tokens(lengths, 4, 1);
    }
}

#[test]
fn pairs_of_many_blocks_on_any_number_of_threads() {
    let mut random = Pcg64::seed_from_u64(0);
    for (lengths, window, threads) in [
        ([2300, 2100], None, 3),
        ([2100, 4200], Some(0), 2),
        ([3072, 3072], Some(0), 1),
        ([5000, 4990], Some(700), 2),
        ([40, 30_000], None, 2),
    ] {
        let mut walk = |len| {
            let mut place = vec![0.0; 2];
            (0..len)
                .map(|_| {
                    for x in &mut place {
                        *x += random.random_range(-1.0..1.0);
                    }
                    place.clone()
                })
                .collect()
        };
        let sample = Sample {
            space: Space::Planar,
            paths: lengths.map(&mut walk).to_vec(),
            scale: 1.0,
        };
        check_paths(
            &sample,
            window,
            &Runtime::new().with_threads(threads).unwrap(),
        );
    }
}

#[test]
fn a_measure_without_a_table_is_refused() {
    let paths = Trajectories::from_paths([[[0.0]]], Space::Planar).unwrap();
    assert!(align((&paths, 0), (&paths, 0), &Euclidean, &Runtime::new()).is_err());
}
