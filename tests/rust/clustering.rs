//! Linkage and k-medoids against their definitions.

use pathkin::cluster::{KMedoids, linkage};
use pathkin::{Cut, Distances, Linkage, Runtime, agglomerative, kmedoids};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{each_level, pairs, seeded};

const METHODS: [Linkage; 7] = [
    Linkage::Single,
    Linkage::Complete,
    Linkage::Average,
    Linkage::Centroid,
    Linkage::Ward,
    Linkage::Weighted,
    Linkage::Median,
];

type Square = Vec<Vec<f64>>;

/// Distances with no geometry behind them, from three values or from many.
fn squares(most: usize) -> impl Strategy<Value = Square> {
    (1..most, prop_oneof![Just(3), Just(1_000_000)]).prop_flat_map(|(n, values)| {
        vec(0..values, n * (n - 1) / 2).prop_map(move |distances| {
            let mut square = vec![vec![0.0; n]; n];
            for ((i, j), distance) in pairs(n).zip(distances) {
                (square[i][j], square[j][i]) = (f64::from(distance), f64::from(distance));
            }
            square
        })
    })
}

fn condense(square: &Square) -> Vec<f64> {
    pairs(square.len()).map(|(i, j)| square[i][j]).collect()
}

fn lance_williams(method: Linkage, [a, b, ab]: [f64; 3], [x, y, z]: [f64; 3]) -> f64 {
    match method {
        Linkage::Single => a.min(b),
        Linkage::Complete => a.max(b),
        Linkage::Average => (x * a + y * b) / (x + y),
        Linkage::Weighted => a.midpoint(b),
        Linkage::Centroid => {
            ((x * a * a + y * b * b) / (x + y) - x * y * (ab / (x + y)).powi(2)).sqrt()
        }
        Linkage::Median => ((a * a).midpoint(b * b) - ab * ab / 4.0).sqrt(),
        Linkage::Ward => (((x + z) * a * a + (y + z) * b * b - z * ab * ab) / (x + y + z)).sqrt(),
    }
}

/// Replays the merges on a whole matrix. Each must join a nearest pair, whichever way ties went.
fn assert_greedy(square: &Square, method: Linkage, merges: &[pathkin::cluster::Merge]) {
    let n = square.len();
    let mut between = vec![vec![0.0; 2 * n]; 2 * n];
    for (i, j) in pairs(n) {
        (between[i][j], between[j][i]) = (square[i][j], square[i][j]);
    }
    let (mut alive, mut sizes): (Vec<_>, _) = ((0..n).collect(), vec![1.0; n]);
    for (node, merge) in (n..).zip(merges) {
        let (x, y) = (merge.left, merge.right);
        let least = pairs(alive.len())
            .map(|(i, j)| between[alive[i]][alive[j]])
            .fold(f64::MAX, f64::min);
        for expected in [least, between[x][y]] {
            assert!(
                (merge.height - expected).abs() <= 1e-9 * expected,
                "{method:?} {merge:?} {expected}"
            );
        }
        alive.retain(|&other| other != x && other != y);
        for &z in &alive {
            let distances = [between[x][z], between[y][z], between[x][y]];
            between[node][z] = lance_williams(method, distances, [sizes[x], sizes[y], sizes[z]]);
            between[z][node] = between[node][z];
        }
        alive.push(node);
        sizes.push(sizes[x] + sizes[y]);
        assert_eq!(sizes[node], merge.size as f64);
    }
    assert_eq!(alive, [2 * n - 2]);
}

fn cost(square: &Square, medoids: &[usize]) -> f64 {
    let nearest = |row: &Vec<f64>| {
        medoids
            .iter()
            .map(|&medoid| row[medoid])
            .fold(f64::MAX, f64::min)
    };
    square.iter().map(nearest).sum()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn linkage_always_merges_a_nearest_pair(square in squares(50)) {
        let (condensed, whole) = (condense(&square), square.concat());
        let single: Vec<_> = condensed.iter().map(|&distance| distance as f32).collect();
        for (method, runtime) in METHODS.into_iter().flat_map(|method| each_level().map(move |runtime| (method, runtime))) {
            let build = |distances: pathkin::Result<Distances<'_>>| linkage(&distances.unwrap(), method, &runtime).unwrap();
            let dendrogram = build(Distances::condensed(&condensed[..]));
            assert_greedy(&square, method, dendrogram.merges());
            assert_eq!(build(Distances::square(&whole[..])), dendrogram);
            assert_eq!(build(Distances::condensed(&single[..])), dendrogram);
        }
    }

    #[test]
    fn a_cut_has_k_clusters_and_their_best_medoids(square in squares(140), share in 0.0..1.0, method in 0..7_usize) {
        let k = 1 + (share * square.len() as f64) as usize;
        let condensed = condense(&square);
        let distances = Distances::condensed(&condensed[..]).unwrap();
        let result = agglomerative(&distances, METHODS[method], Cut::Count(k), &Runtime::new()).unwrap();
        assert_eq!(result.medoids.len(), k);
        for (label, &medoid) in result.medoids.iter().enumerate() {
            let members: Vec<_> = (0..square.len()).filter(|&item| result.labels[item] == label).collect();
            let sum = |&&item: &&usize| members.iter().map(|&other| square[item][other] as u64).sum::<u64>();
            assert_eq!(members.iter().min_by_key(sum), Some(&medoid));
            assert!(members.iter().all(|&item| result.distances[item] == square[item][medoid]));
        }
    }

    #[test]
    fn no_swap_improves_kmedoids(square in squares(170), k in 1..8_usize, seed: u64) {
        let options = KMedoids { k: k.min(square.len()), restarts: 1, seed, sample_size: None };
        let (condensed, whole) = (condense(&square), square.concat());
        let result = kmedoids(&Distances::square(&whole[..]).unwrap(), options, &Runtime::new()).unwrap();
        assert_eq!(result.cost(), cost(&square, &result.medoids));
        for (position, &medoid) in result.medoids.iter().enumerate() {
            assert_eq!(result.labels[medoid], position);
            let mut medoids = result.medoids.clone();
            for candidate in 0..square.len() {
                medoids[position] = candidate;
                assert!(cost(&square, &medoids) >= result.cost());
            }
        }
        for (runtime, threads) in each_level().zip([1, 2, 8]) {
            let runtime = runtime.with_threads(threads).unwrap();
            let distances = Distances::condensed(&condensed[..]).unwrap();
            assert_eq!(kmedoids(&distances, options, &runtime).unwrap(), result);
        }
    }
}

#[test]
fn a_long_chain_reloads_its_rows() {
    // Gaps shrink along the line, so the first chain runs through every point.
    let xs: Vec<_> = (1..200).map(|i| f64::from(i).sqrt()).collect();
    let square: Square = xs
        .iter()
        .map(|a| xs.iter().map(|b| (a - b).abs()).collect())
        .collect();
    let condensed = condense(&square);
    let dendrogram = linkage(
        &Distances::condensed(&condensed[..]).unwrap(),
        Linkage::Average,
        &Runtime::new(),
    );
    assert_greedy(&square, Linkage::Average, dendrogram.unwrap().merges());
}
