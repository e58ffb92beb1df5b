//! Every search against sorting a row of the matrix, and every bound against its distance.

use pathkin::measure::DtwCost;
use pathkin::search::{Neighbors, Sketches};
use pathkin::{
    Collection, DiscreteFrechet, Dtw, Edit, Edr, Erp, Error, Euclidean, Lcss, Measure, Metric,
    Runtime, Sequences, Space, Tile, Trajectories, VPTree, Vocabulary, Wanted, Workspace, cdist,
    neighbor_graph, search,
};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::measures::{Sample, samples, shapes, token_lists, windows, within};
use crate::{each_level, seeded};

/// Enough paths for a tree of several levels: copies and pieces of the sample's, some reversed.
/// On the plane they are sometimes moved far from the origin, or shrunk until squares underflow.
pub fn crowds(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Sample> {
    let places =
        prop_oneof![4 => Just((1.0, 0.0)), 1 => Just((1.0, 1e13)), 1 => Just((1e-163, 0.0))];
    (samples(lengths.clone()), 0..150_usize, places, any::<u64>()).prop_map(
        move |(mut sample, extra, (scale, offset), seed)| {
            let mut random = Pcg64::seed_from_u64(seed);
            for _ in 0..extra {
                let mut path = sample.paths[random.random_range(0..sample.paths.len())].clone();
                path.truncate(random.random_range(lengths.start..2 * lengths.end));
                match random.random_range(0..3) {
                    0 => path.reverse(),
                    1 => path.rotate_left(1),
                    _ => {}
                }
                sample.paths.push(path);
            }
            if sample.space == Space::Planar {
                for value in sample.paths[1..].iter_mut().flatten().flatten() {
                    *value = *value * scale + offset;
                }
                sample.paths[0][0][0] = 1.0;
            }
            sample
        },
    )
}

fn assert_as_sorted(found: &Neighbors, matrix: &[f64], wanted: Wanted, joined: bool) {
    let n = matrix.len().isqrt();
    for (query, row) in matrix.chunks(n).enumerate() {
        let mut indices: Vec<_> = (0..n).filter(|&item| !joined || item != query).collect();
        indices.sort_by(|&a, &b| row[a].total_cmp(&row[b]));
        match wanted {
            Wanted::Nearest(k) => indices.truncate(k),
            Wanted::Within(radius) => indices.retain(|&item| row[item] <= radius),
        }
        let distances: Vec<_> = indices.iter().map(|&item| row[item]).collect();
        assert_eq!(
            found.row(query),
            (&indices[..], &distances[..]),
            "{wanted:?} of {query}"
        );
    }
}

/// A few counts, and radii that are exactly some pair's distance.
fn wishes(matrix: &[f64]) -> [Wanted; 6] {
    let n = matrix.len().isqrt();
    let mut sorted = matrix.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [near, far] = [3, 4].map(|share| Wanted::Within(sorted[n + (n * n - n) / 40 * share]));
    let [one, few, all] = [1, 5.min(n - 1), n - 1].map(Wanted::Nearest);
    [one, few, all, Wanted::Within(0.0), near, far]
}

fn assert_bounds_hold<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    matrix: &[f64],
    runtime: &Runtime,
) {
    let Some(bound) = measure.lower_bound(items) else {
        return;
    };
    let n = items.len();
    let sketches: Vec<_> = (0..n)
        .map(|item| {
            let mut sketch = Vec::new();
            bound.sketch(items, item, &mut sketch);
            sketch
        })
        .collect();
    let stride = n.next_multiple_of(Sketches::STEP);
    let values: Vec<_> = (0..sketches[0].len() * stride)
        .map(|i| sketches[i % stride % n][i / stride])
        .collect();
    for (query, row) in matrix.chunks(n).enumerate() {
        let (mut sketch, mut bounds) = (Vec::new(), vec![f64::NAN; stride]);
        bound.sketch_query(items, query, &mut sketch);
        bound.fill(
            &sketch,
            Sketches::new(&values, stride),
            &mut bounds,
            runtime.simd(),
        );
        let (rows, all) = ([query], Vec::from_iter(0..n));
        let mut tile = Tile::new(items, &rows, items, &all);
        tile.cutoff = row[n / 2];
        bound.refine(tile, &mut bounds[..n], &mut Workspace::new(runtime));
        for (item, (bound, distance)) in bounds.iter().zip(row).enumerate() {
            assert!(
                (0.0..=*distance).contains(bound),
                "({query}, {item}): {bound} for {distance}"
            );
        }
    }
}

/// A cutoff may hide only the distances above it.
fn assert_cutoff_is_safe<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    matrix: &[f64],
    runtime: &Runtime,
) {
    let all: Vec<_> = (0..items.len()).collect();
    let mut tile = Tile::new(items, &all, items, &all);
    tile.cutoff = matrix[1];
    let mut cut = vec![f64::NAN; matrix.len()];
    measure.fill(tile, &mut cut, &mut Workspace::new(runtime));
    for (&cut, &whole) in cut.iter().zip(matrix) {
        assert!(
            cut == whole || (whole > tile.cutoff && cut == f64::INFINITY),
            "{cut} for {whole}"
        );
    }
}

pub fn check<C: Collection>(items: &C, measure: &dyn Measure<C>) {
    for runtime in each_level() {
        let matrix: Vec<f64> = cdist(items, items, measure, &runtime).unwrap();
        assert_bounds_hold(items, measure, &matrix, &runtime);
        assert_cutoff_is_safe(items, measure, &matrix, &runtime);
    }
    let runtime = Runtime::new();
    let matrix: Vec<f64> = cdist(items, items, measure, &runtime).unwrap();
    for wanted in wishes(&matrix) {
        assert_as_sorted(
            &search(items, items, measure, wanted, &runtime).unwrap(),
            &matrix,
            wanted,
            false,
        );
        assert_as_sorted(
            &neighbor_graph(items, measure, wanted, &runtime).unwrap(),
            &matrix,
            wanted,
            true,
        );
    }
}

pub fn check_metric<C: Collection + Clone + Send + 'static>(
    items: &C,
    metric: impl Metric<C> + 'static,
) {
    check(items, &metric);
    let runtime = Runtime::new();
    let matrix: Vec<f64> = cdist(items, items, &metric, &runtime).unwrap();
    let tree = VPTree::new(items.clone(), metric, &runtime).unwrap();
    for wanted in wishes(&matrix) {
        assert_as_sorted(
            &tree.query(items, wanted, &runtime).unwrap(),
            &matrix,
            wanted,
            false,
        );
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn dtw(sample in crowds(1..16), window in windows(), squared: bool, normalize: bool) {
        let cost = if squared { DtwCost::Squared } else { DtwCost::Distance };
        check(&sample.collection(), &*within(window, Dtw { cost, normalize }));
    }

    #[test]
    fn counts(sample in crowds(1..16), window in windows(), shape in shapes(), normalize: bool) {
        let (paths, (eps, shape)) = (sample.collection(), sample.eps(shape));
        for eps in [eps, eps / 8.0] {
            check(&paths, &*within(window, Lcss::new(eps).unwrap().matching(shape)));
            check(&paths, &*within(window, Edr::new(eps).unwrap().matching(shape).normalize(normalize)));
        }
    }

    #[test]
    fn metrics(sample in crowds(1..16), window in windows()) {
        let (paths, erp) = (sample.collection(), Erp::new(sample.paths[1][0].clone()).unwrap());
        check(&paths, &*within(window, erp.clone()));
        check_metric(&paths, erp);
        check_metric(&paths, DiscreteFrechet);
    }

    #[test]
    fn lock_step(sample in prop_oneof![crowds(1..2), crowds(19..20)]) {
        check_metric(&sample.collection(), Euclidean);
    }

    #[test]
    fn tokens(lists in token_lists(), window in windows()) {
        let sequences = Vocabulary::default().encode(&lists);
        check_metric(&sequences, Edit);
        check(&sequences, &*within(window, Lcss::new(0.0).unwrap()));
    }
}

fn walks(count: usize, seed: u64) -> Trajectories {
    let mut random = Pcg64::seed_from_u64(seed);
    let mut walk = |_| {
        let mut place: [f64; 2] = [0, 1].map(|_| random.random_range(0.0..100.0));
        let steps = 0..random.random_range(1..12);
        steps
            .map(|_| {
                place = place.map(|x| x + random.random_range(-1.0..1.0));
                place
            })
            .collect::<Vec<_>>()
    };
    Trajectories::from_paths((0..count).map(&mut walk), Space::Planar).unwrap()
}

#[test]
fn a_large_join_is_exact_and_measures_little() {
    let (paths, runtime) = (walks(2100, 1), Runtime::new());
    let erp = Erp::new([50.0, 50.0]).unwrap();
    for measure in [&DiscreteFrechet as &dyn Measure<_>, &erp, &Dtw::default()] {
        let matrix: Vec<f64> = cdist(&paths, &paths, measure, &runtime).unwrap();
        let found = neighbor_graph(&paths, measure, Wanted::Nearest(3), &runtime).unwrap();
        assert_as_sorted(&found, &matrix, Wanted::Nearest(3), true);
        assert!(
            found.evaluated < matrix.len() as u64 / 10,
            "{}",
            found.evaluated
        );
    }
}

#[test]
fn a_tree_that_has_grown_is_exact() {
    let (paths, runtime) = (walks(300, 4), Runtime::new());
    let one = |index: usize| paths.select(&[index]).unwrap();
    let mut tree = VPTree::new(
        one(0).with_ids(["first"]).unwrap(),
        DiscreteFrechet,
        &runtime,
    )
    .unwrap();
    for index in 1..paths.len() {
        tree.add(&one(index), &runtime).unwrap();
    }
    let on_a_line = Trajectories::from_paths([[[0.0]]], Space::Planar).unwrap();
    assert!(tree.add(&on_a_line, &runtime).is_err());
    assert_eq!(tree.items().ids().unwrap()[..3], ["first", "1", "2"]);
    let matrix: Vec<f64> = cdist(&paths, &paths, &DiscreteFrechet, &runtime).unwrap();
    let found = tree.query(&paths, Wanted::Nearest(4), &runtime).unwrap();
    assert_as_sorted(&found, &matrix, Wanted::Nearest(4), false);
}

#[test]
fn copies_give_the_first_indices() {
    let runtime = Runtime::new();
    let copies =
        |count| Trajectories::from_paths(vec![[[3.0, 0.0]]; count], Space::Planar).unwrap();
    let tree = VPTree::new(copies(100_000), DiscreteFrechet, &runtime).unwrap();
    let found = tree
        .query(&copies(1), Wanted::Nearest(5), &runtime)
        .unwrap();
    assert_eq!(found.row(0), (&[0, 1, 2, 3, 4][..], &[0.0; 5][..]));
}

#[test]
fn a_saved_tree_keeps_its_items_and_its_metric() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::new());
    let file = folder.path().join("walks.vptree");
    let (paths, queries) = (walks(300, 2).with_ids(1000..1300).unwrap(), walks(20, 3));
    let erp = |x| Erp::new([x, 50.0]).unwrap();
    let tree = VPTree::<Trajectories>::new(paths, erp(50.0), &runtime).unwrap();
    tree.save(&file).unwrap();

    let loaded = VPTree::<Trajectories>::load(&file, erp(50.0), &runtime).unwrap();
    assert_eq!(loaded.items().ids(), tree.items().ids());
    let [before, after] =
        [&tree, &loaded].map(|tree| tree.query(&queries, Wanted::Nearest(4), &runtime).unwrap());
    assert_eq!(
        (before.indices, before.distances),
        (after.indices, after.distances)
    );

    let refusal = VPTree::<Trajectories>::load(&file, erp(51.0), &runtime).unwrap_err();
    assert!(
        refusal.to_string().contains("built under erp [50.0, 50.0]"),
        "{refusal}"
    );
    assert!(matches!(
        VPTree::<Sequences>::load(&file, Edit, &runtime),
        Err(Error::Malformed { .. })
    ));
}

#[test]
fn a_tree_of_format_version_1_saved_from_python_opens() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tree-v1.vptree");
    let (erp, runtime) = (Erp::new([3.0, 2.0]).unwrap(), Runtime::new());
    let tree = VPTree::<Trajectories>::load(file, erp.clone(), &runtime).unwrap();
    let (paths, wanted) = (tree.items(), Wanted::Nearest(3));
    assert_eq!(paths.ids().unwrap()[39], "path 39");
    let matrix: Vec<f64> = cdist(paths, paths, &erp, &runtime).unwrap();
    let found = tree.query(paths, wanted, &runtime).unwrap();
    assert_as_sorted(&found, &matrix, wanted, false);
}
