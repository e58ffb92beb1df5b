//! Saving a tree with its items, and loading it. `docs/search.md` describes the format.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::archive::{Archive, ArchiveWriter};
use super::tree::Tree;
use super::{Plan, Searcher, Shared, VPTree};
use crate::runtime::{Mapping, write_atomically};
use crate::{
    Collection, Error, Measure, Metric, Reference, Result, Runtime, Sequences, Space, Trajectories,
};

/// The fields of a JSON object as they were written, since parsing would round long numbers.
pub(crate) type Fields = BTreeMap<String, Box<RawValue>>;

/// The collections that a tree can be saved with: [`Trajectories`] and [`Sequences`].
pub trait Storable: Collection + Send + Sized + 'static {
    /// Adds the arrays, and gives the facts that go with them.
    #[doc(hidden)]
    fn write<'a>(&'a self, writer: &mut ArchiveWriter<'a>) -> Value;

    #[doc(hidden)]
    fn read(archive: &Archive<'_>, about: &Fields) -> Result<Self>;
}

impl Storable for Trajectories {
    fn write<'a>(&'a self, writer: &mut ArchiveWriter<'a>) -> Value {
        writer.add("coordinates", self.coordinates());
        writer.add("offsets", self.offsets());
        if let Some(times) = self.times() {
            writer.add("times", times);
        }
        let reference = self.reference();
        json!({
            "dimension": self.dimension(),
            "geographic": reference.space == Space::Geographic,
            "crs": reference.crs.as_deref(),
            "altitude_scale": reference.altitude_scale,
            "dated": reference.dated,
            "zone": reference.zone.as_deref(),
            "ids": self.ids(),
        })
    }

    fn read(archive: &Archive<'_>, about: &Fields) -> Result<Self> {
        let field = |name: &str| about.get(name).map_or("null", |value| value.get());
        let dimension = field("dimension").parse().unwrap_or(0);
        let space = if field("geographic") == "true" {
            Space::Geographic
        } else {
            Space::Planar
        };
        let label = |name| -> Result<_> {
            let label: Option<String> =
                serde_json::from_str(field(name)).map_err(|_| archive.damaged(name))?;
            Ok(label.map(Into::into))
        };
        let reference = Reference {
            space,
            crs: label("crs")?,
            altitude_scale: field("altitude_scale").parse().ok(),
            dated: field("dated") == "true",
            zone: label("zone")?,
        };
        let ids: Option<Vec<&RawValue>> =
            serde_json::from_str(field("ids")).map_err(|_| archive.damaged("ids"))?;
        let times = archive
            .has("times")
            .then(|| archive.get("times"))
            .transpose()?;
        let (coordinates, offsets) = (archive.get("coordinates")?, archive.get("offsets")?);
        let text = |id: &RawValue| {
            let quoted = id
                .get()
                .starts_with('"')
                .then(|| serde_json::from_str(id.get()).ok());
            quoted.flatten().unwrap_or_else(|| id.get().to_owned())
        };
        Self::from_stored(space, dimension, coordinates, offsets, times)
            .and_then(|paths| paths.with_reference(reference).ok())
            .and_then(|paths| match ids {
                Some(ids) => paths.with_ids(ids.into_iter().map(text)).ok(),
                None => Some(paths),
            })
            .ok_or_else(|| archive.damaged("paths"))
    }
}

impl Storable for Sequences {
    fn write<'a>(&'a self, writer: &mut ArchiveWriter<'a>) -> Value {
        let (symbols, offsets) = self.parts();
        writer.add("symbols", symbols);
        writer.add("offsets", offsets);
        json!({})
    }

    fn read(archive: &Archive<'_>, _: &Fields) -> Result<Self> {
        /// Measures keep a table with a place for each symbol, which a file must not inflate.
        const MOST_UNUSED_SYMBOLS: usize = 1 << 24;
        Self::from_stored(archive.get("symbols")?, archive.get("offsets")?)
            .filter(|found| found.alphabet_len() <= found.parts().0.len() + MOST_UNUSED_SYMBOLS)
            .ok_or_else(|| archive.damaged("sequences"))
    }
}

impl<C: Storable> VPTree<C> {
    /// Writes the tree and its items to one file, which replaces `path` only once it is whole.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save_bytes(
            &self.searcher.to_bytes(&self.metric, Fields::new()),
            path.as_ref(),
        )
    }

    /// Checks and reads a saved tree, which then no longer needs the file.
    ///
    /// # Errors
    /// If the file is damaged, or the tree was built under another metric.
    pub fn load(
        path: impl AsRef<Path>,
        metric: impl Metric<C> + 'static,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mapping = Mapping::open(path.as_ref())?;
        let saved = Saved::new(&mapping, path.as_ref())?;
        let name = metric.name();
        if name_parts(&saved.metric) != name_parts(&name) {
            let cause = format!("it was built under {}, not {name}", saved.metric);
            return Err(saved.archive.refuse(cause));
        }
        Ok(Self {
            searcher: saved.searcher(Box::new(saved.items::<C>()?), Arc::new(metric), runtime)?,
            metric: name,
        })
    }
}

impl<C: Storable> Searcher<C> {
    /// The file's bytes. The fields of `labels` join or replace those that describe the items.
    pub(crate) fn to_bytes(&self, metric: &str, labels: Fields) -> Vec<u8> {
        let (tree, mut writer) = (&self.index.parts[0].tree, ArchiveWriter::default());
        let mut about = self.items().write(&mut writer);
        about["metric"] = metric.into();
        let described = about.as_object().into_iter().flatten();
        let described =
            described.filter_map(|(name, value)| Some((name.clone(), to_raw_value(value).ok()?)));
        let about = serde_json::to_string(&described.chain(labels).collect::<Fields>())
            .expect("its keys are text");
        writer.add("about", about.as_bytes());
        writer.add("order", &tree.order);
        writer.add("vantages", &tree.vantages);
        writer.add("ancestors", &tree.ancestors);
        writer.into_bytes(self.index.parts.len() > 1)
    }
}

pub(crate) fn save_bytes(bytes: &[u8], path: &Path) -> Result<()> {
    write_atomically(path, |mut file| {
        file.write_all(bytes).map_err(Error::io(path))
    })
}

/// A metric's name is its kind, and then any numbers that it was given, as a JSON array.
pub(crate) fn name_parts(name: &str) -> (&str, Option<Vec<f64>>) {
    let parts = name.split_once(' ');
    let parts = parts.and_then(|(kind, numbers)| Some((kind, serde_json::from_str(numbers).ok()?)));
    parts.unwrap_or((name, None))
}

/// A saved tree whose kind of item is yet to be chosen.
pub(crate) struct Saved<'a> {
    archive: Archive<'a>,
    pub about: Fields,
    pub metric: String,
}

impl<'a> Saved<'a> {
    /// `path` names the bytes in errors.
    pub fn new(bytes: &'a [u8], path: &Path) -> Result<Self> {
        let archive = Archive::new(bytes, path)?;
        let damaged = |_| archive.damaged("description");
        let about: Fields = serde_json::from_slice(&archive.get("about")?).map_err(damaged)?;
        let metric = serde_json::from_str(about.get("metric").map_or("", |name| name.get()))
            .map_err(damaged)?;
        Ok(Self {
            archive,
            about,
            metric,
        })
    }

    pub fn items<C: Storable>(&self) -> Result<C> {
        C::read(&self.archive, &self.about)
    }

    /// The tree over what [`Saved::items`] gave. Sketches are made anew, so bounds can improve.
    pub fn searcher<C: Storable>(
        &self,
        items: Shared<C>,
        metric: Arc<dyn Measure<C>>,
        runtime: &Runtime,
    ) -> Result<Searcher<C>> {
        let archive = &self.archive;
        let order: Vec<usize> = archive.get("order")?;
        let len = order.len();
        let vantages: Vec<usize> = archive.get("vantages")?;
        let ancestors = archive.get::<f64>("ancestors")?;

        let mut unseen = vec![true; len];
        let is_new = |&item: &usize| unseen.get_mut(item).is_some_and(std::mem::take);
        archive.require(
            len <= (*items).borrow().len() && order.iter().all(is_new),
            "order",
        )?;
        let fits = vantages.len().is_power_of_two() && vantages.len() <= len;
        archive.require(
            fits && vantages.iter().all(|&item| item < len),
            "vantage points",
        )?;
        let depth = vantages.len().ilog2() as usize;
        let sound = ancestors.iter().all(|d| (0.0..f64::INFINITY).contains(d));
        archive.require(sound && ancestors.len() == len * depth, "distances")?;

        let tree = Tree::from_parts(depth, order, vantages, ancestors);
        Searcher::assemble(items, metric, Plan::Saved(tree), runtime)
    }
}
