//! `find` against the distances of all stretches.

use std::ops::Range;

use pathkin::find::{FindOptions, Hit};
use pathkin::measure::{DtwCost, Match};
use pathkin::{
    Collection, DiscreteFrechet, Dtw, Edit, Edr, Erp, Measure, Runtime, Space, Trajectories,
    Vocabulary, cdist, find,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::measures::{Sample, samples, shapes};
use crate::{each_level, seeded};

type Place = (usize, Range<usize>);

/// `parts` is the part and its reverse. `cut` makes a collection of stretches, of which all that
/// are no longer than `longest` are tried. `nothing` is the distance to an empty stretch.
fn check<C: Collection>(
    (parts, items): (&C, &C),
    (measure, nothing): (&dyn Measure<C>, f64),
    (directed, longest): (bool, usize),
    cut: impl Fn(&[Place]) -> C,
    runtime: &Runtime,
) {
    let search = |k, radius| {
        let options = FindOptions {
            k,
            radius,
            directed,
        };
        find((parts, 0), items, measure, options, runtime).unwrap()
    };
    let hits = search(Some(30), None);
    let mut places: Vec<Place> = hits
        .iter()
        .map(|hit| (hit.index, hit.start..hit.end + 1))
        .collect();
    for index in 0..items.len() {
        let len = items.item_len(index);
        for start in 0..len {
            places.extend((start + 1..=len.min(start + longest)).map(|end| (index, start..end)));
        }
    }
    let distances: Vec<f64> = cdist(parts, &cut(&places), measure, runtime).unwrap();
    let (forwards, backwards) = distances.split_at(places.len());
    let mut left: Vec<_> = (0..places.len()).collect();
    let best = |left: &[usize]| {
        let either = |&i: &usize| forwards[i].min(if directed { f64::MAX } else { backwards[i] });
        left.iter().map(either).fold(f64::INFINITY, f64::min)
    };
    for (rank, hit) in hits.iter().enumerate() {
        assert!(left.contains(&rank), "{hit:?} overlaps");
        assert!(!(directed && hit.reversed));
        assert_eq!(
            hit.distance,
            if hit.reversed { backwards } else { forwards }[rank]
        );
        assert_eq!(hit.distance, best(&left), "{hit:?} at {rank}");
        left.retain(|&i| {
            let (index, Range { start, end }) = places[i];
            index != hit.index || end <= hit.start || start > hit.end
        });
    }
    assert!(hits.len() == 30 || best(&left) >= nothing * (1.0 - 1e-9));

    for k in [1, 4] {
        let Some(&Hit { distance, .. }) = hits.get(k - 1) else {
            continue;
        };
        assert_eq!(search(Some(k), None), hits[..k]);
        let within = |radius: f64| {
            hits.iter()
                .copied()
                .filter(move |hit| hit.distance <= radius)
        };
        for radius in [distance, distance.next_down().max(0.0)] {
            assert!(
                search(None, Some(radius))
                    .into_iter()
                    .take(30)
                    .eq(within(radius))
            );
        }
    }
}

/// The first path of the sample is the part.
fn check_paths(sample: &Sample, which: usize, shape: Match, limits: (bool, usize)) {
    let with = |paths| {
        Sample {
            paths,
            ..sample.clone()
        }
        .collection()
    };
    let part = &sample.paths[0];
    let parts = with(vec![part.clone(), part.iter().rev().cloned().collect()]);
    let items = with(sample.paths[1..].to_vec());
    let gap = &sample.paths[1][0];
    let (eps, shape) = sample.eps(shape);
    let squared = Dtw {
        cost: DtwCost::Squared,
        normalize: false,
    };
    let to_gap = |point: &Vec<f64>| crate::naive::between(sample.space, point, gap);
    let measure: (&dyn Measure<Trajectories>, f64) = match which {
        0 => (&Dtw::default(), f64::INFINITY),
        1 => (&squared, f64::INFINITY),
        2 => (&DiscreteFrechet, f64::INFINITY),
        3 => (
            &Erp::new(gap.clone()).unwrap(),
            part.iter().map(to_gap).sum(),
        ),
        _ => (&Edr::new(eps).unwrap().matching(shape), part.len() as f64),
    };
    let cut = |places: &[Place]| items.stretches(places.iter().cloned()).unwrap();
    for runtime in each_level() {
        check((&parts, &items), measure, limits, cut, &runtime);
    }
}

/// A short part and long walks in whole steps, on the plane or across the antimeridian.
fn logs() -> impl Strategy<Value = Sample> {
    let steps = |lengths| vec([-1..2, -1..2], lengths);
    (steps(1..12), vec(steps(400..900), 1..4), any::<bool>()).prop_map(|(part, logs, on_globe)| {
        let walk = |steps: &Vec<[i32; 2]>| {
            let mut at = [0.0, 0.0];
            let step = |step: &[i32; 2]| {
                at = [0, 1].map(|axis| at[axis] + f64::from(step[axis]));
                if on_globe {
                    vec![180.0 + at[0] / 1e3, 60.0 + at[1] / 2e3]
                } else {
                    at.to_vec()
                }
            };
            steps.iter().map(step).collect()
        };
        Sample {
            space: if on_globe {
                Space::Geographic
            } else {
                Space::Planar
            },
            paths: [part].iter().chain(&logs).map(walk).collect(),
            scale: 60.0,
        }
    })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn in_short_paths(sample in samples(1..20), which in 0..5_usize, shape in shapes(), directed: bool) {
        check_paths(&sample, which, shape, (directed, 20));
    }

    #[test]
    fn in_long_logs(sample in logs(), which in 0..5_usize, shape in shapes(), directed: bool) {
        check_paths(&sample, which, shape, (directed, 16));
    }

    #[test]
    fn in_sequences(
        part in prop_oneof![8 => vec(0..3_u8, 1..9), 1 => vec(0..3_u8, 60..300)],
        lists in vec(vec(0..4_u8, 0..70), 1..4),
        directed: bool,
    ) {
        let tokens = std::cell::RefCell::new(Vocabulary::default());
        let reversed = part.iter().rev().copied().collect();
        let parts = tokens.borrow_mut().encode([part.clone(), reversed]);
        let items = tokens.borrow_mut().encode(lists.clone());
        let cut = |places: &[Place]| {
            let stretches = places.iter().map(|(index, range)| lists[*index][range.clone()].to_vec());
            tokens.borrow_mut().encode(stretches)
        };
        check((&parts, &items), (&Edit, part.len() as f64), (directed, 70), cut, &Runtime::new());
    }
}
