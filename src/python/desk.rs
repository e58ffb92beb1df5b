//! Where small plain input is laid out for the quick calls, in memory that each thread keeps.

use std::cell::Cell;
use std::slice;

use numpy::ndarray::ArrayView2;
use numpy::{PyArray2, PyArrayDyn, ToPyArray};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyString, PyType};

use super::bare;
use super::convert::space;
use super::job::{FEW_CELLS, simd_level};
use super::measure::{Measure, Operands};
use super::tokens::encode_into;
use crate::engine::Scratch;
use crate::{Collection, Result, Runtime, Sequences, Space, TrajectoriesBuilder, Workspace};

/// More numbers or tokens on one side take the general way, so that each thread keeps little memory.
const LONGEST: usize = 1 << 14;
/// The same for items, since the general way would have to read them again.
const MOST_ITEMS: usize = 32;
/// With fewer cells, letting go of the GIL would take longer than the work.
const GIL_CELLS: usize = 1 << 14;

pub(super) type Any<'py> = Bound<'py, PyAny>;
pub(super) type CopiedPath<'py> = (Bound<'py, PyArray2<f64>>, bool);

/// The two sides of a comparison, and its scratch space, whose memory each call hands to the next.
#[derive(Default)]
pub(super) struct Desk {
    paths: [TrajectoriesBuilder; 2],
    sequences: [Sequences; 2],
    /// How many are in use: 1 for the pairs within a collection.
    sides: usize,
    copy: Vec<f64>,
    scratch: Scratch,
    /// From code that reading the tokens ran. It could be Ctrl-C, which must not be lost.
    raised: Option<PyErr>,
}

thread_local! {
    static DESK: Cell<Option<Box<Desk>>> = const { Cell::new(None) };
}

/// Lends this thread's desk to `work`, with the measure that is named or given.
pub(super) fn at_desk<T>(
    measure: &Any<'_>,
    work: impl FnOnce(&mut Desk, &Measure) -> Option<T>,
) -> PyResult<Option<T>> {
    let Some(measure) = native(measure) else {
        return Ok(None);
    };
    let mut desk = DESK.take().unwrap_or_default();
    let result = work(&mut desk, measure.get());
    let raised = desk.raised.take();
    DESK.set(Some(desk));
    raised.map_or(Ok(result), Err)
}

impl Desk {
    pub fn set_pair(
        &mut self,
        pair: [&Any<'_>; 2],
        measure: &Measure,
        geographic: Option<&Any<'_>>,
    ) -> Option<()> {
        self.sides = 2;
        if measure.on_tokens.is_some() {
            return geographic
                .is_none()
                .then(|| self.set_tokens(&pair.map(slice::from_ref), measure))?;
        }
        let geographic = geographic.map(PyAnyMethods::extract).transpose().ok()?;
        let known = pair.map(|path| !bare::is_listed(path) && is_trajectory(path));
        let space = space(common_space(pair, known, geographic)?);
        for ((paths, path), known) in self.paths.iter_mut().zip(pair).zip(known) {
            let (values, dimension) = if known {
                bare::array_points(path.cast().ok()?)?
            } else {
                short_points(path, &mut self.copy)?
            };
            paths.restart(space);
            push_short(paths, values, dimension)?;
        }
        Some(())
    }

    pub fn set_collections<'py>(&mut self, sides: &[&Any<'py>], measure: &Measure) -> Option<()> {
        self.sides = sides.len();
        let is_few = |side: &&Any<'_>| {
            (bare::is_listed(side) || side.is_exact_instance_of::<PyArrayDyn<f64>>())
                && side.len().is_ok_and(|len| (1..=MOST_ITEMS).contains(&len))
        };
        sides.iter().all(is_few).then_some(())?;
        if measure.on_tokens.is_some() {
            let items = |side: &&Any<'py>| bare::is_listed(side).then(|| side.extract().ok())?;
            let sides = sides.iter().map(items).collect::<Option<Vec<Vec<_>>>>()?;
            let sides: Vec<_> = sides.iter().map(Vec::as_slice).collect();
            return self.set_tokens(&sides, measure);
        }
        for (paths, side) in self.paths.iter_mut().zip(sides) {
            paths.restart(space(false));
            match side.cast_exact().ok().map(bare::floats) {
                Some(Some((values, &[_, points, dimension]))) if !values.is_empty() => values
                    .chunks(points * dimension)
                    .try_for_each(|path| push_short(paths, path, dimension)),
                _ => bare::for_each_listed(side, |path| {
                    let (values, dimension) = short_points(path, &mut self.copy)?;
                    push_short(paths, values, dimension)
                }),
            }?;
        }
        Some(())
    }

    /// Each path of a pair as an array, with whether it is geographic.
    pub fn copy_paths<'py>(&self, py: Python<'py>) -> [CopiedPath<'py>; 2] {
        let copy = |paths: &TrajectoriesBuilder| {
            let paths = paths.so_far();
            let shape = (paths.total_len(), paths.dimension());
            let points = ArrayView2::from_shape(shape, paths.coordinates()).expect("its own shape");
            (points.to_pyarray(py), paths.space() == Space::Geographic)
        };
        self.paths.each_ref().map(copy)
    }

    /// A measure that also takes paths gets only strings here, since a list could be either.
    fn set_tokens(&mut self, sides: &[&[Any<'_>]], measure: &Measure) -> Option<()> {
        for &side in sides {
            let mut room = LONGEST;
            for item in side {
                let is_tokens = item.is_exact_instance_of::<PyString>()
                    || item.is_exact_instance_of::<PyBytes>()
                    || (bare::is_listed(item) && measure.on_paths.is_none());
                room = room.checked_sub(is_tokens.then(|| item.len())?.ok()?)?;
            }
        }
        self.sequences.iter_mut().for_each(Sequences::clear);
        self.raised = encode_into(sides, &mut self.sequences).err();
        self.raised.is_none().then_some(())
    }

    pub fn run<T: Send>(
        &mut self,
        py: Python<'_>,
        measure: &Measure,
        work: impl FnOnce(Operands<'_>, &mut Workspace<'_>) -> Result<T> + Send,
    ) -> Option<T> {
        let (x, y) = (&self.paths[0], &self.paths[self.sides - 1]);
        let (s, t) = (&self.sequences[0], &self.sequences[self.sides - 1]);
        let operands = match measure.on_tokens.as_deref() {
            Some(measure) => Operands::Tokens(s, t, measure),
            None => Operands::Paths(x.so_far(), y.so_far(), measure.on_paths.as_deref()?),
        };
        let cells = operands.cells();
        let runtime = Runtime::new().with_simd(simd_level().ok()?);
        let mut workspace = Workspace::new(&runtime);
        std::mem::swap(&mut workspace.scratch, &mut self.scratch);
        let result = match cells {
            ..GIL_CELLS => work(operands, &mut workspace).ok(),
            GIL_CELLS..FEW_CELLS => py.detach(|| work(operands, &mut workspace).ok()),
            _ => None,
        };
        self.scratch = workspace.scratch;
        result
    }
}

/// Whether a pair is geographic, or `None` if the paths that are `known` to have a space disagree.
fn common_space(
    pair: [&Any<'_>; 2],
    known: [bool; 2],
    mut geographic: Option<bool>,
) -> Option<bool> {
    let mut system = None;
    for (path, _) in pair.into_iter().zip(known).filter(|&(_, known)| known) {
        let own = path
            .getattr(intern!(path.py(), "geographic"))
            .ok()?
            .extract()
            .ok()?;
        let crs = path.getattr(intern!(path.py(), "_reference")).ok()?;
        let agrees = system.get_or_insert_with(|| crs.clone()).eq(crs).ok()?;
        (agrees && *geographic.get_or_insert(own) == own).then_some(())?;
    }
    Some(geographic.unwrap_or(false))
}

fn short_points<'a>(path: &'a Any<'_>, copy: &'a mut Vec<f64>) -> Option<(&'a [f64], usize)> {
    let is_long = bare::is_listed(path) && path.len().ok()? > LONGEST;
    (!is_long).then(|| bare::points(path, copy))?
}

fn push_short(paths: &mut TrajectoriesBuilder, values: &[f64], dimension: usize) -> Option<()> {
    (paths.so_far().coordinates().len() + values.len() <= LONGEST).then_some(())?;
    paths.push_points(values, dimension, None).ok()
}

fn native<'py>(measure: &Any<'py>) -> Option<Bound<'py, Measure>> {
    static NAMED: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let py = measure.py();
    let native = if measure.is_exact_instance_of::<PyString>() {
        let named = NAMED
            .import(py, "pathkin._measures", "NATIVE_BY_NAME")
            .ok()?;
        named.get_item(measure).ok()??
    } else {
        measure.getattr(intern!(py, "_native")).ok()?
    };
    native.cast_into().ok()
}

fn is_trajectory(path: &Any<'_>) -> bool {
    static TRAJECTORY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let kind = TRAJECTORY.import(path.py(), "pathkin._trajectory", "Trajectory");
    kind.is_ok_and(|kind| path.is_exact_instance(kind))
}
