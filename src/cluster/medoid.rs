//! The medoids of given clusters, without a matrix.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::Clustering;
use crate::pairwise::{BLOCK, MAX_TILE_ROWS, sort_by_len};
use crate::{Collection, Measure, Result, Runtime, Tile, Workspace};

/// Up to this size, every member is measured against every other.
const EXACT_MEMBERS: usize = 1024;
/// Above it, each round measures the candidates against a sample of the members, starting with
/// this many, then keeps a quarter of them and takes a sample four times as large.
const FIRST_SAMPLE: usize = 64;
const LEAST_CANDIDATES: usize = 32;
/// A medoid that is good already is challenged by this many of the members nearest to it.
const CHALLENGERS: usize = 1024;
/// With the medoid itself, the last of them fill the widest register.
const LEAST_CHALLENGERS: usize = 7;

/// `labels` number the clusters from 0 without gaps, or are noise.
pub(super) fn find_medoids<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    labels: Vec<usize>,
    runtime: &Runtime,
) -> Result<Clustering> {
    let clusters = members(&labels);
    let sums = Sums {
        items,
        measure,
        runtime,
    };
    let solve = |members: &Vec<usize>| {
        let medoid = sums.medoid(members)?;
        let distances = sums.of(members, &[medoid])?;
        runtime.advance(members.len() as u64)?;
        Ok((medoid, distances))
    };
    let solved: Vec<_> = runtime.install(|| clusters.par_iter().map(solve).collect())?;
    runtime.advance((labels.len() - clusters.iter().map(Vec::len).sum::<usize>()) as u64)?;
    let mut distances = vec![f64::NAN; labels.len()];
    for (members, (_, own)) in clusters.iter().zip(&solved) {
        for (&item, &distance) in members.iter().zip(own) {
            distances[item] = distance;
        }
    }
    Ok(Clustering {
        labels,
        medoids: solved.into_iter().map(|(medoid, _)| medoid).collect(),
        distances,
        sample_size: None,
    })
}

/// For each cluster, its medoid or a member with a lower summed distance to the rest.
pub(super) fn improve_medoids<C: Collection>(
    items: &C,
    measure: &dyn Measure<C>,
    clustering: &Clustering,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    let sums = Sums {
        items,
        measure,
        runtime,
    };
    let improve = |(members, &medoid): (Vec<usize>, &usize)| {
        let mut nearest = members.clone();
        nearest.retain(|&item| item != medoid);
        nearest.sort_by(|&a, &b| clustering.distances[a].total_cmp(&clustering.distances[b]));
        nearest.truncate(CHALLENGERS);
        let mut finalists = sums.shortlist(nearest, &members, LEAST_CHALLENGERS)?;
        finalists.push(medoid);
        Ok(sums.ranked(finalists, &members)?[0])
    };
    let clusters = members(&clustering.labels).into_par_iter();
    runtime.install(|| clusters.zip(&clustering.medoids).map(improve).collect())
}

fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let mut clusters = vec![Vec::new(); Clustering::count(labels)];
    for (item, &label) in labels.iter().enumerate() {
        if label != Clustering::NOISE {
            clusters[label].push(item);
        }
    }
    clusters
}

struct Sums<'a, C> {
    items: &'a C,
    measure: &'a dyn Measure<C>,
    runtime: &'a Runtime,
}

impl<C: Collection> Sums<'_, C> {
    fn medoid(&self, members: &[usize]) -> Result<usize> {
        let mut candidates = members.to_vec();
        if members.len() > EXACT_MEMBERS {
            candidates = self.shortlist(candidates, members, LEAST_CANDIDATES)?;
        }
        Ok(self.ranked(candidates, members)?[0])
    }

    /// The `candidates`, `least` or more, that do best against ever larger samples of `members`.
    fn shortlist(
        &self,
        mut candidates: Vec<usize>,
        members: &[usize],
        least: usize,
    ) -> Result<Vec<usize>> {
        let mut shuffled = members.to_vec();
        shuffled.shuffle(&mut Pcg64::seed_from_u64(0));
        let mut sample = FIRST_SAMPLE;
        while sample < members.len() && candidates.len() > least {
            let kept = (candidates.len() / 4).max(least);
            candidates = self.ranked(candidates, &shuffled[..sample])?;
            candidates.truncate(kept);
            sample *= 4;
        }
        Ok(candidates)
    }

    /// `candidates` by their summed distance to `others`, and then by index.
    fn ranked(&self, mut candidates: Vec<usize>, others: &[usize]) -> Result<Vec<usize>> {
        sort_by_len(&mut candidates, self.items);
        let mut ranked: Vec<_> = self
            .of(&candidates, others)?
            .into_iter()
            .zip(candidates)
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Ok(ranked.into_iter().map(|(_, item)| item).collect())
    }

    /// For each of `columns`, its summed distance to `rows`.
    fn of(&self, columns: &[usize], rows: &[usize]) -> Result<Vec<f64>> {
        const COLUMNS: usize = BLOCK / 16;
        let mut sums = vec![0.0; columns.len()];
        let tiles = columns
            .par_chunks(COLUMNS)
            .zip(sums.par_chunks_mut(COLUMNS));
        let scratch = || (Workspace::new(self.runtime), Vec::new());
        tiles.try_for_each_init(scratch, |(workspace, distances), (columns, sums)| {
            rows.chunks(MAX_TILE_ROWS).try_for_each(|rows| {
                distances.resize(rows.len() * columns.len(), 0.0);
                let tile = Tile::new(self.items, rows, self.items, columns);
                self.measure.fill(tile, distances, workspace);
                for row in distances.chunks_exact(columns.len()) {
                    sums.iter_mut().zip(row).for_each(|(sum, d)| *sum += d);
                }
                self.runtime.check()
            })
        })?;
        Ok(sums)
    }
}
