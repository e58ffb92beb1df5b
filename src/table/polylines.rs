//! Cells that hold a line as a list of points: `[[1, 2], [3, 4]]`, or with round brackets.

use rayon::prelude::*;

use super::numbers::is_missing;
use super::{Fault, quoted};

/// The points of all cells, one after another.
pub struct Polylines {
    pub lengths: Vec<usize>,
    /// As many as every point has.
    pub axes: Vec<Vec<f64>>,
}

/// Reads a column of lines. A missing cell is a line with no points, and `null` is NaN.
pub fn parse_polylines(cells: &[&str]) -> Result<Polylines, Fault> {
    let lines: Vec<_> = cells.par_iter().map(|cell| parse(cell.trim())).collect();
    if let Some(row) = lines.iter().position(Option::is_none) {
        let cell = quoted(cells[row]);
        let problem = format!("has {cell}, which is not a list of points such as [[1, 2], [3, 4]]");
        return Err(Fault {
            row: Some(row),
            ..Fault::new(problem, None)
        });
    }
    let lines = || lines.iter().flatten();
    let width = lines()
        .map(Vec::len)
        .filter(|&width| width > 0)
        .min()
        .unwrap_or(2);
    let axis = |axis| {
        lines()
            .filter_map(|line| line.get(axis).map(Vec::as_slice))
            .collect::<Vec<_>>()
            .concat()
    };
    Ok(Polylines {
        lengths: lines()
            .map(|line| line.first().map_or(0, Vec::len))
            .collect(),
        axes: (0..width).into_par_iter().map(axis).collect(),
    })
}

/// The axes of one line.
fn parse(cell: &str) -> Option<Vec<Vec<f64>>> {
    let mut axes: Vec<Vec<f64>> = Vec::new();
    if is_missing(cell) {
        return Some(axes);
    }
    let mut rest = cell
        .strip_prefix(['[', '('])?
        .strip_suffix([']', ')'])?
        .trim_ascii();
    while !rest.is_empty() {
        let end = rest.bytes().position(|byte| byte == b']' || byte == b')')?;
        let (is_first, mut width) = (axes.is_empty(), 0);
        for text in rest[..end]
            .strip_prefix(['[', '('])?
            .split([','])
            .map(str::trim_ascii)
        {
            let missing = || (!text.is_empty() && is_missing(text)).then_some(f64::NAN);
            let value = text.parse().ok().or_else(missing)?;
            axes.extend(is_first.then(Vec::new));
            axes.get_mut(width)
                .into_iter()
                .for_each(|axis| axis.push(value));
            width += 1;
        }
        // A receiver may give the altitude of only some points.
        axes.truncate((width >= 2).then_some(width)?);
        rest = rest[end + 1..].trim_ascii_start();
        rest = rest
            .strip_prefix(',')
            .or(rest.is_empty().then_some(""))?
            .trim_ascii_start();
    }
    Some(axes)
}
