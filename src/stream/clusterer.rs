//! The two ways to cluster a stream: pushing points in, or giving a source to pull them from.

use std::mem;
use std::path::Path;

use super::finest::Finest;
use super::options::buffer_need;
use super::sample::Reservoir;
use super::source::finish_progress;
use super::store::{Folder, Manifest, Recorder};
use super::upper::build_levels;
use super::{Embedding, Hierarchy, PointSource, Points, StreamOptions};
use crate::{Error, Result, Runtime};

/// The most coordinates of the next batch that are read while one is being clustered.
const READ_AHEAD_VALUES: usize = 1 << 21;

/// Clusters all the points of `source` in one pass and bounded memory.
///
/// The hierarchy is written to the folder `out`, or to a temporary one that lives as long as the
/// result. If a run into `out` was stopped, the same call continues it.
///
/// ```
/// use pathkin::{Points, Runtime, StreamOptions, cluster_stream};
///
/// let values: Vec<f64> = (0..20_000).map(|i| f64::from(i).sin()).collect();
/// let runtime = Runtime::new();
/// let mut points = Points::new(&values, 2)?;
/// let hierarchy = cluster_stream(&mut points, None, &StreamOptions::default(), &runtime)?;
/// let model = hierarchy.reduce(100, 0, &runtime)?;
/// assert_eq!(model.len(), 100);
/// assert_eq!(model.weights().iter().sum::<i64>(), 10_000);
/// # Ok::<(), pathkin::Error>(())
/// ```
///
/// # Errors
/// Those of the source and of [`StreamClusterer`].
pub fn cluster_stream(
    source: &mut dyn PointSource,
    out: Option<&Path>,
    options: &StreamOptions,
    runtime: &Runtime,
) -> Result<Hierarchy> {
    let mut clusterer = StreamClusterer::new(out, options)?;
    clusterer.measure(source.embedding(), source.leaves_out());
    clusterer.expect(source.len_hint().unwrap_or(0), runtime);
    let mut source = Recorder::new(source, clusterer.folder.path(), options.keep_records)?;
    runtime.install(|| clusterer.pull(&mut source, runtime))?;
    let spool = source.recording.spool().filter(|_| options.keep_records);
    clusterer.folder.recording = source.recording;
    let mut hierarchy = clusterer.finish(runtime)?;
    hierarchy.spool = spool;
    Ok(hierarchy)
}

/// Clusters points as they are pushed. The result does not depend on the sizes of the pieces.
///
/// To continue a run that was stopped, push the same stream again from its start: the part that was
/// done is checked, but not clustered again.
pub struct StreamClusterer {
    options: StreamOptions,
    /// Made when the first points show their dimension.
    finest: Option<Finest>,
    embedding: Embedding,
    leaves_out: bool,
    folder: Folder,
    /// The steps that an earlier run left in the folder.
    resumed: usize,
    sample: Reservoir,
    /// Points that are accepted, and wait for their batch to fill.
    pending: Vec<f64>,
    /// How many points the stream is known to reach.
    expected: usize,
    stage: Stage,
}

enum Stage {
    Open,
    Finishing,
    Finished,
}

impl StreamClusterer {
    /// Starts a run into the folder `out`, or into a temporary one.
    ///
    /// # Errors
    /// If an option is out of range, or `out` holds anything but an unfinished run with these options.
    pub fn new(out: Option<&Path>, options: &StreamOptions) -> Result<Self> {
        options.check()?;
        let (folder, resumed) = match out {
            Some(path) => Folder::claim(path, &options.to_json())?,
            None => (Folder::temporary()?, 0),
        };
        Ok(Self {
            options: *options,
            finest: None,
            embedding: Embedding::default(),
            leaves_out: false,
            folder,
            resumed,
            sample: Reservoir::new(options.seed),
            pending: Vec::new(),
            expected: 0,
            stage: Stage::Open,
        })
    }

    /// Before the first point, says what [`PointSource::embedding`] and [`PointSource::leaves_out`]
    /// would say of the stream.
    pub fn measure(&mut self, embedding: Embedding, leaves_out: bool) {
        (self.embedding, self.leaves_out) = (embedding, leaves_out);
    }

    /// The number of points accepted so far.
    pub fn point_count(&self) -> usize {
        self.sample.seen
    }

    /// Adds the next points of the stream.
    ///
    /// # Errors
    /// If a coordinate is unusable or the dimension changes; then no point of this piece is taken.
    /// After an error in writing, or cancellation, push on from [`Self::point_count`].
    pub fn push(&mut self, points: Points<'_>, runtime: &Runtime) -> Result<()> {
        self.admit(points)?;
        let batch = self.batch_values(points.dimension);
        let mut rest = points.values;
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.len().min(batch - self.pending.len()));
            rest = later;
            if piece.len() == batch {
                runtime.install(|| self.take_batch(points.with(piece), runtime))?;
                continue;
            }
            self.make_room(points.with(piece))?;
            self.sample.observe(points.with(piece));
            self.pending.extend_from_slice(piece);
            if self.pending.len() == batch {
                runtime.install(|| self.flush(runtime))?;
            }
        }
        Ok(())
    }

    /// The hierarchy of the points so far, in a temporary folder. The run is not affected. With
    /// `presort` this clusters all of them, and otherwise it copies what has been written.
    ///
    /// # Errors
    /// If there are no points yet, or writing fails.
    pub fn snapshot(&mut self, runtime: &Runtime) -> Result<Hierarchy> {
        self.check_open()?;
        runtime.install(|| {
            let finest = self.finest.as_ref().filter(|_| self.sample.kept > 0);
            let finest = finest.ok_or(Error::NoPoints)?;
            let mut folder = Folder::temporary()?;
            let mut finest = finest.fork(&self.folder, &folder)?;
            finest.absorb(&self.pending, &folder, runtime)?;
            complete(&mut finest, false, &self.sample, &mut folder, runtime)
        })
    }

    /// Ends the stream. If it fails it can be called again, but no more points can be pushed.
    ///
    /// # Errors
    /// If there are no points, or writing fails.
    pub fn finish(&mut self, runtime: &Runtime) -> Result<Hierarchy> {
        match self.stage {
            Stage::Finished => return Err(Error::StreamEnded),
            _ if self.sample.seen == 0 => return Err(Error::NoPoints),
            _ if self.sample.kept == 0 => return Err(Error::AllLeftOut(self.sample.seen)),
            _ => self.folder.check_owner()?,
        }
        self.stage = Stage::Finishing;
        let hierarchy = runtime.install(|| {
            self.flush(runtime)?;
            self.pending = Vec::new();
            let finest = self.finest.as_mut().ok_or(Error::NoPoints)?;
            complete(finest, true, &self.sample, &mut self.folder, runtime)
        })?;
        (self.finest, self.stage) = (None, Stage::Finished);
        Ok(hierarchy)
    }

    /// Whether pushing `points` would only copy them, which is too little work to watch.
    pub fn only_buffers(&self, points: Points<'_>) -> bool {
        self.pending.len() + points.values.len() < self.batch_values(points.dimension)
    }

    /// Announces that about `len` more points will be pushed.
    pub(crate) fn expect(&mut self, len: usize, runtime: &Runtime) {
        self.expected = self.point_count().saturating_add(len);
        runtime.plan(len as u64);
    }

    /// Pushes all of `source`, reading each batch while the one before it is clustered.
    fn pull(&mut self, source: &mut dyn PointSource, runtime: &Runtime) -> Result<()> {
        let dimension = source.dimension();
        let step = READ_AHEAD_VALUES
            .min(self.batch_values(dimension))
            .div_ceil(dimension);
        let (mut current, mut next) = (Vec::new(), Vec::new());
        loop {
            let read_step = || loop {
                let len = next.len() / dimension;
                source.read(step - len, &mut next, runtime)?;
                if next.len() == len * dimension || next.len() >= step * dimension {
                    return runtime.check();
                }
            };
            let points = Points::new(&current, dimension)?;
            let (pushed, read) = rayon::join(|| self.push(points, runtime), read_step);
            pushed.and(read)?;
            if next.is_empty() {
                return Ok(());
            }
            mem::swap(&mut current, &mut next);
            next.clear();
        }
    }

    fn batch_values(&self, dimension: usize) -> usize {
        self.options.batch_len(dimension) * dimension
    }

    fn check_open(&self) -> Result<()> {
        match self.stage {
            Stage::Open => self.folder.check_owner(),
            _ => Err(Error::StreamEnded),
        }
    }

    /// Checks a piece of the stream, and opens the files for the first one.
    fn admit(&mut self, points: Points<'_>) -> Result<()> {
        self.check_open()?;
        points.check_kept(self.sample.seen as u64, self.leaves_out)?;
        let dimension = points.dimension;
        if let Some(finest) = &self.finest {
            return points.check_dimension(finest.dimension);
        }
        if !points.is_empty() {
            self.options
                .check_memory(self.expected.max(points.len()), dimension)?;
            if !self.embedding.suits(dimension) {
                let expected = format!("one for points of {dimension} coordinates");
                return Err(Error::option("the embedding", expected, &self.embedding));
            }
            let space = (dimension, &self.embedding);
            self.finest = Some(Finest::open(
                &self.folder,
                self.options,
                space,
                self.resumed,
            )?);
        }
        Ok(())
    }

    /// Grows `pending` for `piece`, so that a short stream never asks for a whole buffer.
    fn make_room(&mut self, piece: Points<'_>) -> Result<()> {
        let (needed, dimension) = (self.pending.len() + piece.values.len(), piece.dimension);
        if needed > self.pending.capacity() {
            let wanted = self
                .expected
                .max(needed.max(2 * self.pending.len()) / dimension);
            let len = wanted.min(self.options.batch_len(dimension));
            let mut room = Vec::new();
            buffer_need(len).reserve(&mut room, len as u128 * dimension as u128)?;
            room.extend_from_slice(&self.pending);
            self.pending = room;
        }
        Ok(())
    }

    /// Takes a whole batch where it lies. Only after a failure is it copied, to be tried again.
    fn take_batch(&mut self, batch: Points<'_>, runtime: &Runtime) -> Result<()> {
        let finest = self.finest.as_mut().ok_or(Error::NoPoints)?;
        let (taken, ()) = rayon::join(
            || finest.absorb(batch.values, &self.folder, runtime),
            || self.sample.observe(batch),
        );
        runtime.advance(taken.inspect_err(|_| self.pending.extend(batch.values))?)
    }

    fn flush(&mut self, runtime: &Runtime) -> Result<()> {
        let Some(finest) = &mut self.finest else {
            return Ok(());
        };
        let progress = finest.absorb(&self.pending, &self.folder, runtime)?;
        self.pending.clear();
        runtime.advance(progress)
    }
}

impl Drop for StreamClusterer {
    /// Keeps the work done since the last checkpoint, if the disk allows.
    fn drop(&mut self) {
        if let Some(finest) = &mut self.finest {
            let _ = finest.journal.checkpoint(&self.folder);
        }
    }
}

/// Does all that is left once every point is absorbed. A snapshot is not the `last`.
fn complete(
    finest: &mut Finest,
    last: bool,
    sample: &Reservoir,
    folder: &mut Folder,
    runtime: &Runtime,
) -> Result<Hierarchy> {
    finest.complete(last, folder, runtime)?;
    finish_progress(runtime)?;
    folder.finish(
        &Manifest {
            points: sample.seen,
            dimension: finest.dimension,
            sample: sample.save(folder, finest.dimension)?,
            levels: build_levels(
                &finest.options,
                (finest.dimension, &finest.embedding),
                finest.mark.centers,
                folder,
                runtime,
            )?,
            settings: finest.options.to_json(),
            embedding: finest.embedding.clone(),
        },
        runtime,
    )?;
    Hierarchy::open(folder.mapped()?)
}
