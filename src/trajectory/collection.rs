//! A ragged collection of paths, checked once so that no kernel can fail.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use super::builder::check_points;
use super::{
    Boxes, Cartesian, Collection, Growable, Miniatures, Points, Reference, Space, Summary,
    TrajectoriesBuilder, span, sphere,
};
use crate::runtime::{Allocation, Footprint, prefer_huge_pages};
use crate::{Error, Result, check};

/// In data that is all smaller than this, squared differences underflow.
const MIN_MAGNITUDE: f64 = 1e-100;

/// Paths of any lengths in one space. Each has at least one point, and every number is finite.
///
/// ```
/// use pathkin::{Collection, Space, Trajectories};
///
/// let paths = [vec![[0.0, 0.0], [3.0, 4.0]], vec![[1.0, 1.0]]];
/// let paths = Trajectories::from_paths(paths, Space::Planar)?;
/// assert_eq!((paths.len(), paths.path(1)), (2, &[1.0, 1.0][..]));
/// # Ok::<(), pathkin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trajectories {
    pub(super) reference: Reference,
    pub(super) dimension: usize,
    pub(super) coordinates: Vec<f64>,
    /// Path `i` has the points `offsets[i]..offsets[i + 1]`.
    pub(super) offsets: Vec<usize>,
    pub(super) times: Option<Vec<f64>>,
    ids: Option<Vec<String>>,
    pub(super) largest: f64,
    pub(super) vectors: OnceLock<Vec<f64>>,
    boxes: OnceLock<Boxes>,
    miniatures: OnceLock<Miniatures>,
    summaries: OnceLock<Vec<Summary>>,
}

impl Trajectories {
    /// Collects paths whose dimension is known at compile time.
    ///
    /// # Errors
    /// As [`Trajectories::builder`] and [`TrajectoriesBuilder::push`].
    pub fn from_paths<const D: usize>(
        paths: impl IntoIterator<Item = impl AsRef<[[f64; D]]>>,
        space: Space,
    ) -> Result<Self> {
        let mut builder = Self::builder(D, space)?;
        for path in paths {
            builder.push(path.as_ref().as_flattened(), None)?;
        }
        Ok(builder.build())
    }

    /// Starts a collection whose points have `dimension` coordinates.
    ///
    /// # Errors
    /// If `dimension` is 0, or is not 2 in geographic space.
    pub fn builder(dimension: usize, space: Space) -> Result<TrajectoriesBuilder> {
        Self::check_dimension(dimension, space)?;
        Ok(TrajectoriesBuilder(Self::empty(dimension, space.into())))
    }

    /// Starts a collection with the dimension and the reference of this one.
    pub(crate) fn builder_like(&self) -> TrajectoriesBuilder {
        TrajectoriesBuilder(Self::empty(self.dimension, self.reference.clone()))
    }

    pub(super) fn empty(dimension: usize, reference: Reference) -> Self {
        Self {
            reference,
            dimension,
            coordinates: Vec::new(),
            offsets: vec![0],
            times: None,
            ids: None,
            largest: 0.0,
            vectors: OnceLock::new(),
            boxes: OnceLock::new(),
            miniatures: OnceLock::new(),
            summaries: OnceLock::new(),
        }
    }

    /// A collection over arrays from a file, if they are what a builder could have made.
    pub(crate) fn from_stored(
        space: Space,
        dimension: usize,
        coordinates: Vec<f64>,
        offsets: Vec<usize>,
        times: Option<Vec<f64>>,
    ) -> Option<Self> {
        let empty = Self::builder(dimension, space).ok()?.build();
        let points = *offsets.last()?;
        let sound = offsets[0] == 0
            && offsets.is_sorted_by(|a, b| a < b)
            && points.checked_mul(dimension) == Some(coordinates.len())
            && times.as_ref().is_none_or(|times| {
                times.len() == points
                    && offsets
                        .windows(2)
                        .all(|path| times[path[0]..path[1]].is_sorted())
            });
        let all_times = times.as_deref().unwrap_or_default();
        let check = || check_points(space, dimension, 0, &coordinates, all_times).ok();
        Some(Self {
            largest: sound.then(check)??,
            coordinates,
            offsets,
            times,
            ..empty
        })
    }

    /// Names the paths.
    ///
    /// # Errors
    /// Unless there is one id for each path.
    pub fn with_ids(mut self, ids: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let ids: Vec<_> = ids.into_iter().map(|id| id.to_string()).collect();
        Error::check_count("ids", ids.len(), self.len())?;
        self.ids = Some(ids);
        Ok(self)
    }

    /// Says what the coordinates and times refer to.
    ///
    /// # Errors
    /// If `reference` is of another space than the paths, or its altitude scale is not above 0.
    pub fn with_reference(self, reference: Reference) -> Result<Self> {
        if reference.space != self.space() {
            return Err(Error::SpaceMismatch);
        }
        check::divisor("altitude_scale", reference.altitude_scale)?;
        Ok(Self { reference, ..self })
    }

    /// What the coordinates and times refer to.
    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    /// The space that the points lie in.
    pub fn space(&self) -> Space {
        self.reference.space
    }

    /// The number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The coordinates of all paths, point after point.
    pub fn coordinates(&self) -> &[f64] {
        &self.coordinates
    }

    /// The index of each path's first point, and then the number of points.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The time of every point, if the paths have times. Times never fall within a path.
    pub fn times(&self) -> Option<&[f64]> {
        self.times.as_deref()
    }

    /// The name of every path, if they were named.
    pub fn ids(&self) -> Option<&[String]> {
        self.ids.as_deref()
    }

    /// The coordinates of one path, point after point. They are empty only if `index` is out of range.
    pub fn path(&self, index: usize) -> &[f64] {
        let points = span(&self.offsets, index);
        &self.coordinates[points.start * self.dimension..points.end * self.dimension]
    }

    /// The times of one path.
    pub fn path_times(&self, index: usize) -> Option<&[f64]> {
        self.times().map(|times| &times[span(&self.offsets, index)])
    }

    /// The given paths, in the given order.
    ///
    /// # Errors
    /// If an index is out of range.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        self.stretches(indices.iter().map(|&index| (index, 0..usize::MAX)))
    }

    /// The given points of the given paths, as new paths. A range is cut off at its path's end.
    ///
    /// # Errors
    /// If an index is out of range, or a range holds no point.
    pub fn stretches(
        &self,
        ranges: impl Iterator<Item = (usize, Range<usize>)> + Clone,
    ) -> Result<Self> {
        let clip = |index: usize, range: Range<usize>| {
            let end = range.end.min(self.item_len(index));
            range.start.min(end)..end
        };
        let mut builder = self.builder_like();
        let mut numbers = 0;
        for (index, range) in ranges.clone() {
            Error::check_index(index, self.len())?;
            numbers += (clip(index, range).len() * self.dimension) as u128;
        }
        builder.reserve(numbers)?;
        for (index, range) in ranges.clone() {
            let Range { start, end } = clip(index, range);
            let points = &self.path(index)[start * self.dimension..end * self.dimension];
            builder.push(points, self.path_times(index).map(|all| &all[start..end]))?;
        }
        match self.ids() {
            Some(ids) => builder.build().with_ids(ranges.map(|(i, _)| &ids[i])),
            None => Ok(builder.build()),
        }
    }

    /// The mean of all points. On the sphere it is the place above their centre of mass.
    ///
    /// # Errors
    /// If there are no paths.
    pub fn centroid(&self) -> Result<Vec<f64>> {
        let Points {
            coordinates,
            dimension,
            ..
        } = self.cartesian();
        let first = coordinates.get(..dimension).ok_or(Error::NoPaths)?;
        let count = self.offsets[self.len()] as f64;
        // Summing differences keeps the digits that a large common offset would use up.
        let mean = |axis: usize| {
            let values = coordinates[axis..].iter().step_by(dimension);
            first[axis] + values.map(|value| value - first[axis]).sum::<f64>() / count
        };
        Ok(match self.space() {
            Space::Planar => (0..dimension).map(mean).collect(),
            Space::Geographic => sphere::to_lon_lat([0, 1, 2].map(mean)).to_vec(),
        })
    }

    /// Boxes around the points as kernels see them. They are made once, when first asked for.
    pub(crate) fn boxes(&self) -> &Boxes {
        self.boxes.get_or_init(|| Boxes::new(self.cartesian()))
    }

    /// Rough copies of paths that have few axes. They too are made when first asked for.
    pub(crate) fn miniatures(&self) -> &Miniatures {
        (self.miniatures).get_or_init(|| Miniatures::new(self.cartesian()))
    }

    /// One for each path, if they have times. They are kept from the first call.
    pub(crate) fn summaries(&self) -> &[Summary] {
        self.summaries.get_or_init(|| Summary::of_each(self))
    }

    /// The greatest absolute value of any coordinate.
    pub(crate) fn largest_magnitude(&self) -> f64 {
        self.largest
    }

    /// The indices of one path's points.
    #[inline]
    pub(crate) fn points(&self, index: usize) -> Range<usize> {
        self.offsets[index]..self.offsets[index + 1]
    }
}

impl Cartesian for Trajectories {
    /// On the sphere, points are 3-D vectors, whose chords order pairs as great circles do.
    fn cartesian(&self) -> Points<'_> {
        let to_vectors = || {
            let points = self.coordinates.as_chunks::<2>().0.iter();
            let mut vectors = Vec::with_capacity(3 * points.len());
            prefer_huge_pages(vectors.spare_capacity_mut());
            vectors.extend(points.flat_map(|point| sphere::to_vector(point)));
            vectors
        };
        let (coordinates, dimension) = match self.space() {
            Space::Planar => (&self.coordinates[..], self.dimension),
            Space::Geographic => (&self.vectors.get_or_init(to_vectors)[..], 3),
        };
        Points {
            coordinates,
            offsets: &self.offsets,
            dimension,
        }
    }
}

/// A path that has no id beside others that do is named by its position. Times are kept only if the
/// collection has them, and then they are needed.
impl Growable for Trajectories {
    fn append(&mut self, more: &Self) -> Result<()> {
        if more.is_empty() {
            return Ok(());
        } else if self.is_empty() {
            self.clone_from(more);
            return Ok(());
        }
        self.check_comparable(more)?;
        if self.times.is_some() && more.times.is_none() {
            return Err(Error::AddedWithoutTimes);
        }
        let (len, points) = (self.len(), self.total_len());
        let allocation = Allocation {
            what: format_args!("{} paths", len + more.len()),
            advice: "split them among several collections",
        };
        let vectors = self.vectors.get_mut();
        let vectors = vectors.map(|ours| (ours, more.cartesian().coordinates));
        let times = self.times.as_mut().zip(more.times());
        let coordinates = Some((&mut self.coordinates, more.coordinates()));
        let mut arrays = [coordinates, times, vectors];
        for (ours, theirs) in arrays.iter_mut().flatten() {
            allocation.reserve(ours, theirs.len() as u128)?;
        }
        self.reference = self.reference.join(&more.reference)?;

        for (ours, theirs) in arrays.into_iter().flatten() {
            ours.extend_from_slice(theirs);
        }
        let ends = more.offsets[1..].iter().map(|end| points + end);
        self.offsets.extend(ends);
        if self.ids.is_some() || more.ids.is_some() {
            let positions = |range: Range<usize>| range.map(|i| i.to_string()).collect();
            let theirs = more.ids.clone();
            let ids = self.ids.get_or_insert_with(|| positions(0..len));
            ids.extend(theirs.unwrap_or_else(|| positions(len..len + more.len())));
        }
        if let Some(summaries) = self.summaries.get_mut().filter(|_| self.times.is_some()) {
            summaries.extend_from_slice(more.summaries());
        }
        self.largest = self.largest.max(more.largest);
        self.boxes.take();
        self.miniatures.take();
        Ok(())
    }
}

/// Hashes what a distance can depend on, which ids are not.
impl Hash for Trajectories {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bits: &[u64] = bytemuck::cast_slice(&self.coordinates);
        let times: &[u64] = bytemuck::cast_slice(self.times().unwrap_or_default());
        (
            self.space() == Space::Geographic,
            &self.offsets,
            bits,
            times,
        )
            .hash(state);
    }
}

impl Collection for Trajectories {
    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn item_len(&self, index: usize) -> usize {
        span(&self.offsets, index).len()
    }

    fn total_len(&self) -> usize {
        self.offsets[self.len()]
    }

    fn point_cost(&self) -> usize {
        self.dimension.div_ceil(2)
    }

    fn select(&self, indices: &[usize]) -> Result<Self> {
        Trajectories::select(self, indices)
    }

    fn check_comparable(&self, other: &Self) -> Result<()> {
        if self.is_empty() || other.is_empty() {
            return Ok(());
        }
        self.reference.check_comparable(&other.reference)?;
        if self.dimension != other.dimension {
            return Err(Error::DimensionMismatch {
                left: self.dimension,
                right: other.dimension,
            });
        }
        for paths in [self, other] {
            if paths.space() == Space::Geographic && paths.vectors.get().is_none() {
                Footprint::VECTORS.check(paths)?;
            }
        }
        let largest = self.largest.max(other.largest);
        if largest > 0.0 && largest < MIN_MAGNITUDE {
            return Err(Error::TinyCoordinates { largest });
        }
        Ok(())
    }
}
