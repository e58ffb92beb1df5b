//! The levels above the finest: facility location on blocks of weighted medoids.

use rayon::prelude::*;

use super::RouteStreamOptions;
use super::blocks::{Keyed, blocks};
use super::contents::Contents;
use crate::gap::{Outlines, POINTS};
use crate::runtime::Footprint;
use crate::stream::level::Centers;
use crate::stream::store::{ColumnFile, Folder, REACHES};
use crate::stream::summary::Summary;
use crate::stream::upper::stack_levels;
use crate::{Error, Result, Runtime, Space, Trajectories, Workspace};

/// Every block keeps at most one medoid in this many, so that the levels come to an end.
const LEAST_SHRINKAGE: usize = 4;
/// A block's gaps are all measured, so only small levels get large blocks.
const GAPS: usize = 1 << 18;
const LEAST_BLOCK: usize = 24;

/// Writes levels above `routes` routes until one has a single medoid, and returns all their sizes.
pub(super) fn build_levels(
    folder: &Folder,
    contents: &Contents,
    routes: usize,
    options: RouteStreamOptions,
    runtime: &Runtime,
) -> Result<Vec<usize>> {
    Footprint::OUTLINES.check_counts(|| (0, routes.min(options.block_size)))?;
    let (reaches, width) = (
        ColumnFile::open(folder.file(REACHES), None)?,
        contents.outline_len(),
    );
    let summarize = |level, first, mut batch: Centers| {
        let len = batch.len();
        // The gap is no metric, so the radii of the finest level cannot be added to.
        if level == 1 {
            batch.radii = reaches.read(first, len)?;
        }
        let offsets = (0..=len).map(|index| index * POINTS).collect();
        let points = std::mem::take(&mut batch.coordinates);
        let forward =
            Trajectories::from_stored(Space::Planar, width / POINTS, points, offsets, None)
                .ok_or_else(|| Error::malformed(folder.path())("it was changed during the run"))?;
        let outlines = Outlines::from_forward(forward, contents.reference.space, options.directed)?;
        summarize(&outlines, &batch, options.directed, runtime).map(|summary| vec![summary])
    };
    stack_levels(folder, width, routes, options.block_size, &summarize)
}

/// The medoids that stand for a batch of `members`, which have these outlines.
fn summarize(
    outlines: &Outlines,
    members: &Centers,
    directed: bool,
    runtime: &Runtime,
) -> Result<Summary> {
    let (len, forward) = (members.len(), outlines.forward());
    let key = |index| Keyed::new(forward, index, directed, index);
    let mut keyed: Vec<_> = (0..len).into_par_iter().map(key).collect();
    let solve = |workspace: &mut Workspace<'_>, block: Vec<usize>| {
        let gaps = outlines.matrix(&block, workspace);
        runtime.check()?;
        let weights: Vec<_> = block
            .iter()
            .map(|&member| members.weights[member] as f64)
            .collect();
        let (open, labels) = locate(&gaps, &weights);
        let mut centers = Centers::default();
        for member in open.into_iter().map(|open| block[open]) {
            centers.push(forward.path(member), 0, members.indices[member], 0.0);
        }
        let width = centers.coordinates.len() / centers.len();
        for (&member, &label) in block.iter().zip(&labels) {
            let apart =
                outlines.in_lock_step(member, &centers.coordinates[label * width..][..width]);
            let reach = apart + members.radii[member];
            centers.weights[label] += members.weights[member];
            centers.radii[label] = centers.radii[label].max(reach);
        }
        Ok((block, centers, labels))
    };
    let blocks = blocks(&mut keyed, LEAST_BLOCK.max(GAPS / len)).into_par_iter();
    let solved: Vec<_> = blocks
        .map_init(|| Workspace::new(runtime), solve)
        .collect::<Result<_>>()?;
    let mut summary = Summary {
        centers: Centers::default(),
        labels: vec![0; len],
    };
    for (block, centers, labels) in solved {
        for (member, label) in block.into_iter().zip(labels) {
            summary.labels[member] = (summary.centers.len() + label) as i32;
        }
        summary.centers.append(centers);
    }
    Ok(summary)
}

/// Opens the facility that saves most, for as long as that is more than it costs. Returns those
/// that are open, and each item's position among them.
fn locate(gaps: &[f64], weights: &[f64]) -> (Vec<usize>, Vec<usize>) {
    let len = weights.len();
    let (mut open, mut labels, mut nearest) = (Vec::new(), vec![0; len], vec![f64::INFINITY; len]);
    let (mut total, mut facility_cost) = (f64::INFINITY, 0.0);
    while open.len() < (len / LEAST_SHRINKAGE).max(1) {
        let total_with = |row: &[f64]| {
            let items = row.iter().zip(&nearest).zip(weights);
            items
                .map(|((gap, known), weight)| gap.min(*known) * weight)
                .sum::<f64>()
        };
        let totals = gaps.chunks_exact(len).map(total_with).enumerate();
        let best = totals.min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, lower)) = best.filter(|&(_, lower)| total - lower > facility_cost) else {
            break;
        };
        if open.is_empty() {
            // What an item of the mean weight pays now. Going by the mean normalises the weights, so
            // that a longer stream of the same routes has the same levels.
            facility_cost = lower / len as f64;
        }
        for (item, &gap) in gaps[best * len..][..len].iter().enumerate() {
            if gap < nearest[item] || item == best {
                (nearest[item], labels[item]) = (gap, open.len());
            }
        }
        open.push(best);
        total = lower;
    }
    (open, labels)
}
