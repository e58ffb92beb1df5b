//! The alignment, in linear memory. One sweep keeps the edges of a coarse grid of blocks. The
//! blocks that the path crosses are then swept in the same way, down to leaves that are kept whole.

use foldhash::HashMap;

use super::grid::Grid;
use super::{Block, Edges, STRIP_ROWS};
use crate::Step;

/// Blocks along each side. It keeps that many rows and columns, and adds twice its reciprocal in time.
const SIDE: usize = 16;

/// The steps from the first cell to the last. It leaves `edges` as a sweep does.
pub(super) fn align(grid: Grid<'_>, whole: &Block, edges: &mut Edges<'_>) -> Vec<Step> {
    let mut steps = Vec::with_capacity(whole.rows.end + whole.columns.end);
    let (mut i, mut j) = (whole.rows.end, whole.columns.end);
    if i.min(j) > 0 && i.max(j) <= STRIP_ROWS {
        (i, j) = grid.table.walk(whole, 0.0, edges, &mut steps);
        grid.table.fill(whole, 0.0, edges);
    } else if i.min(j) > 0 {
        (i, j) = cross(grid, whole, 0.0, edges, &mut steps);
    }
    Step::from_the_start(steps, (i, j))
}

/// As [`Table::walk`](super::Table::walk), for a block of any size.
fn cross(
    grid: Grid<'_>,
    whole: &Block,
    corner: f64,
    edges: &mut Edges<'_>,
    steps: &mut Vec<Step>,
) -> (usize, usize) {
    let [height, width] = [&whole.rows, &whole.columns]
        .map(|side| side.len().div_ceil(SIDE).next_multiple_of(STRIP_ROWS));
    let mut kept = HashMap::default();
    grid.sweep_blocks(
        whole,
        (height, width),
        corner,
        edges,
        &mut |block, corner, edges| {
            let place = (block.rows.start, block.columns.start);
            kept.insert(place, (corner, edges.top.to_vec(), edges.left.to_vec()));
        },
    );

    let grid = Grid {
        reports: false,
        ..grid
    };
    let (mut i, mut j) = (whole.rows.end, whole.columns.end);
    while i > whole.rows.start && j > whole.columns.start && !grid.runtime.is_cancelled() {
        let block = Block {
            rows: i - 1 - (i - 1 - whole.rows.start) % height..i,
            columns: j - 1 - (j - 1 - whole.columns.start) % width..j,
        };
        let place = (block.rows.start, block.columns.start);
        let (corner, mut top, mut left) = kept.remove(&place).expect("the path stays in the band");
        let mut edges = Edges {
            top: &mut top[..block.columns.len()],
            left: &mut left[..block.rows.len()],
        };
        (i, j) = if block.rows.len().max(block.columns.len()) <= STRIP_ROWS {
            grid.table.walk(&block, corner, &edges, steps)
        } else {
            cross(grid, &block, corner, &mut edges, steps)
        };
    }
    (i, j)
}
