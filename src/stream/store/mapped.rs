//! The files of a finished hierarchy, mapped for reading.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use ndarray_npy::WritableElement;

use super::Temporary;
use super::header::check_array;
use crate::runtime::{Mapping, Stored};
use crate::{Error, Result};

/// [`Mapping::open`] or [`Mapping::of_copy`].
type Map = fn(&Path) -> Result<Mapping>;

/// Each file stays as it was when it was opened, even if the folder is removed or made anew.
#[derive(Debug)]
pub(crate) struct MappedFolder {
    pub path: PathBuf,
    files: Vec<(String, Arc<Mapping>)>,
    map: Map,
    /// Last, so that the files are unmapped before they are removed.
    pub(super) temporary: Option<Arc<Temporary>>,
}

impl MappedFolder {
    pub fn new(path: &Path, map: Map) -> Result<Self> {
        Ok(Self {
            path: std::path::absolute(path).map_err(Error::io(path))?,
            files: Vec::new(),
            map,
            temporary: None,
        })
    }

    /// The name and the contents of each file that was opened.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        (self.files.iter()).map(|(name, mapping)| (name.as_str(), &mapping[..]))
    }

    pub fn file(&mut self, name: &str) -> Result<Arc<Mapping>> {
        let mapping = Arc::new((self.map)(&self.path.join(name))?);
        self.files.push((name.into(), Arc::clone(&mapping)));
        Ok(mapping)
    }

    /// The values of a `.npy` file, which must have this type and shape.
    pub fn array<T: Pod + WritableElement>(
        &mut self,
        name: &str,
        shape: &[usize],
    ) -> Result<Stored<T>> {
        let (mapping, path) = (self.file(name)?, self.path.join(name));
        let start = check_array::<T>(&path, &mapping, mapping.len() as u64, shape)?;
        Ok(Stored::new(&mapping[start..], &mapping))
    }
}
