//! The container of a saved tree: named arrays in a safetensors file, with a version and a checksum.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::runtime::Allocation;
use crate::{Error, Result};

const FORMAT: &str = "pathkin-vptree";
/// In version 2 the tree may lack the last items. A file is of the first version that can hold it.
const VERSIONS: [&str; 2] = ["1", "2"];

/// The types of the arrays.
pub trait Element: Pod {
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($element:ident $dtype:ident),*) => {$(
        impl Element for $element {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )*};
}
elements!(f64 F64, usize U64, u32 U32, u8 U8);

/// Arrays on their way to a file.
#[derive(Default)]
pub struct ArchiveWriter<'a>(Vec<(&'static str, TensorView<'a>)>);

impl<'a> ArchiveWriter<'a> {
    pub fn add<T: Element>(&mut self, name: &'static str, values: &'a [T]) {
        let view = TensorView::new(T::DTYPE, vec![values.len()], bytemuck::cast_slice(values));
        self.0
            .push((name, view.expect("the shape is the values' own")));
    }

    pub fn into_bytes(self, lacks_items: bool) -> Vec<u8> {
        let checksum = checksum(self.0.clone());
        let header = [
            ("format", FORMAT),
            ("version", VERSIONS[usize::from(lacks_items)]),
            ("crc32", &checksum),
        ];
        let header = HashMap::from(header.map(|(key, value)| (key.to_owned(), value.to_owned())));
        safetensors::serialize(self.0, Some(header)).expect("the header is short")
    }
}

/// The arrays of a file that is known to be whole.
pub struct Archive<'a> {
    path: PathBuf,
    arrays: SafeTensors<'a>,
}

impl<'a> Archive<'a> {
    /// `path` names the bytes in errors.
    pub(crate) fn new(bytes: &'a [u8], path: &Path) -> Result<Self> {
        let refuse = |cause: String| Error::malformed(path)(cause);
        let unreadable = |cause| {
            refuse(format!(
                "not a saved index, or one that was cut short ({cause})"
            ))
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let header = header.metadata().clone().unwrap_or_default();
        let field = |key: &str| header.get(key).map_or("", String::as_str);
        if field("format") != FORMAT {
            return Err(refuse("not a saved index".into()));
        }
        if !VERSIONS.contains(&field("version")) {
            let found = field("version");
            return Err(refuse(format!(
                "its format is version {found:?}, and this pathkin reads {VERSIONS:?}: upgrade it"
            )));
        }
        let archive = Self {
            path: path.into(),
            arrays: SafeTensors::deserialize(bytes).map_err(unreadable)?,
        };
        archive.require(
            checksum(archive.arrays.iter().collect()) == field("crc32"),
            "checksum",
        )?;
        Ok(archive)
    }

    pub fn has(&self, name: &str) -> bool {
        self.arrays.tensor(name).is_ok()
    }

    /// A copy of an array, so that nothing depends on the file once it is loaded.
    pub(crate) fn get<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let view = self
            .arrays
            .tensor(name)
            .ok()
            .filter(|view| view.dtype() == T::DTYPE);
        let bytes = view.ok_or_else(|| self.damaged(name))?.data();
        let allocation = Allocation {
            what: format_args!("the {name} of {}", self.path.display()),
            advice: "split the items among several trees",
        };
        let mut values = allocation.zeros((bytes.len() / size_of::<T>()) as u128)?;
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(bytes);
        Ok(values)
    }

    pub fn require(&self, holds: bool, part: &str) -> Result<()> {
        holds.then_some(()).ok_or_else(|| self.damaged(part))
    }

    pub fn damaged(&self, part: &str) -> Error {
        self.refuse(format!(
            "the index is damaged (wrong {part}); build it again"
        ))
    }

    pub fn refuse(&self, cause: String) -> Error {
        Error::malformed(&self.path)(cause)
    }
}

/// Of every array's name and bytes, in the order of the names.
fn checksum(mut arrays: Vec<(&str, TensorView<'_>)>) -> String {
    arrays.sort_by_key(|&(name, _)| name);
    let mut hasher = crc32fast::Hasher::new();
    for (name, view) in arrays {
        hasher.update(name.as_bytes());
        hasher.update(view.data());
    }
    format!("{:08x}", hasher.finalize())
}
