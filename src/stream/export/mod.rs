//! Writing points in the formats that other programs read.

#[cfg(feature = "las")]
mod las;
mod rows;
mod tables;

use std::path::Path;

use super::source::extension;
use super::{Level, PointSource};
use crate::runtime::write_atomically;
use crate::{Error, Result, Runtime};
use rows::position_fields;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ply,
    Npy,
    Csv,
    #[cfg(feature = "las")]
    Las(las::Kind),
}

impl Format {
    /// The format that `path` names, if it can hold points with this many coordinates.
    fn of(path: &Path, axes: usize) -> Result<Self> {
        let format = match extension(path).as_str() {
            "npy" => return Ok(Self::Npy),
            "csv" => return Ok(Self::Csv),
            "ply" => Self::Ply,
            #[cfg(feature = "las")]
            "las" => Self::Las(las::Kind::Plain),
            #[cfg(feature = "las")]
            "laz" if extension(&path.with_extension("")) == "copc" => Self::Las(las::Kind::Copc),
            #[cfg(feature = "las")]
            "laz" => Self::Las(las::Kind::Compressed),
            _ => {
                let expected = "a .ply, .las, .laz, .copc.laz, .npy or .csv file";
                return Err(Error::option("the output", expected, path));
            }
        };
        if axes > 3 {
            let expected = format!("a .npy or .csv file for points of {axes} coordinates");
            return Err(Error::option("the output", expected, path));
        }
        Ok(format)
    }
}

impl Level {
    /// Checks a name for [`Level::save`] before `source` is clustered.
    ///
    /// # Errors
    /// If the format of `path` is unknown or cannot hold the points, or if it is LAS and the tiles
    /// have no common records.
    pub fn check_format(path: &Path, source: &dyn PointSource) -> Result<()> {
        let schema = source.schema();
        let axes = (schema.as_ref().ok().copied().flatten()).map(|it| position_fields(it).len());
        match Format::of(path, axes.unwrap_or(source.dimension()))? {
            #[cfg(feature = "las")]
            Format::Las(_) => schema.map(drop),
            _ => Ok(()),
        }
    }

    /// Writes the centres to a file, which appears whole or not at all. The extension picks the
    /// format. `.las`, `.laz`, `.copc.laz`, `.ply` and `.csv` hold the attributes that the centres
    /// had in the input, and the last two also the weights, input rows and radii. `.npy` holds only
    /// coordinates. In PLY and LAS, missing axes are 0.
    ///
    /// # Errors
    /// If the format is unknown or cannot hold the points, or writing fails.
    pub fn save(&self, path: impl AsRef<Path>, runtime: &Runtime) -> Result<()> {
        let (path, rows) = (path.as_ref(), rows::LevelRows::new(self));
        let format = Format::of(path, position_fields(&rows.schema).len())?;
        write_atomically(path, |file| {
            runtime.install(|| match format {
                Format::Ply => tables::write_ply(&rows, file, path, runtime),
                Format::Npy => tables::write_npy(self, file, path, runtime),
                Format::Csv => tables::write_csv(&rows, file, path, runtime),
                #[cfg(feature = "las")]
                Format::Las(kind) => {
                    self.cloud().records.check_not_lost()?;
                    las::write(&rows, kind, file, path, runtime)
                }
            })
        })
    }
}

#[cfg(feature = "las")]
impl super::Hierarchy {
    /// Writes every input point that was not left out to a `.copc.laz` file, which appears whole
    /// or not at all. The centres of the coarser levels are its coarser levels of detail.
    ///
    /// The points are read from `source` or, without one, from the files that were clustered.
    ///
    /// # Errors
    /// If `path` has another ending or is one of those files, they are gone or have changed,
    /// `source` holds other points, or writing fails.
    pub fn save(
        &self,
        path: impl AsRef<Path>,
        source: Option<&mut dyn PointSource>,
        runtime: &Runtime,
    ) -> Result<()> {
        let (path, cloud) = (path.as_ref(), self.levels()[0].cloud());
        if Format::of(path, 3).ok() != Some(Format::Las(las::Kind::Copc)) {
            let expected = "a .copc.laz file (only a level is saved in other formats)";
            return Err(Error::option("the output", expected, path));
        }
        Format::of(path, position_fields(&cloud.schema()).len())?;
        let same_file = |file: &Path| Some(file.canonicalize().ok()? == path.canonicalize().ok()?);
        // The tiles of a folder or a pattern are known only once it is open.
        let given = source.as_ref().and_then(|source| source.origin());
        let mut inputs = (self.source_files()).chain(given.iter().flat_map(super::Origin::paths));
        if inputs.any(|file| same_file(file) == Some(true)) {
            return Err(Error::option("the output", "other than an input", path));
        }
        write_atomically(path, |file| {
            runtime.install(|| {
                let spool = self.all_records(source, &las::folder_of(path), runtime)?;
                let rows = rows::InputRows::new(self, &spool);
                las::write(&rows, las::Kind::Copc, file, path, runtime)
            })
        })
    }
}
