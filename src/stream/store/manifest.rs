//! The file that marks a folder as a finished hierarchy, and says what is in it.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::MappedFolder;
use super::folder::UNFINISHED;
use crate::runtime::write_atomically;
use crate::stream::Origin;
use crate::{Embedding, Error, Result, Schema};

pub(crate) const MANIFEST: &str = "manifest.json";
const FORMAT: &str = "pathkin-hierarchy";
const VERSION: u64 = 2;

#[derive(Debug)]
pub(in crate::stream) struct Manifest {
    /// The rows of the input, with those that were left out.
    pub points: usize,
    pub dimension: usize,
    /// The number of centres on each level, finest first.
    pub levels: Vec<usize>,
    pub sample: usize,
    pub settings: Value,
    pub embedding: Embedding,
}

/// What is known of the input besides its coordinates. Format version 1 has none of it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::stream) struct Input {
    /// One, unless hierarchies were merged.
    pub parts: Vec<Part>,
    pub schema: Option<Schema>,
    /// The number of records that are kept.
    pub records: usize,
    /// Why there is no schema, though the input had records.
    pub lost: Option<String>,
}

/// Rows that were clustered in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::stream) struct Part {
    pub points: usize,
    pub origin: Option<Origin>,
}

impl Manifest {
    pub fn to_json(&self, input: &Input) -> Value {
        json!({
            "format": FORMAT,
            "version": VERSION,
            "points": self.points,
            "dimension": self.dimension,
            "levels": self.levels,
            "sample": self.sample,
            "settings": self.settings,
            "embedding": self.embedding,
            "input": input,
        })
    }

    pub fn load(folder: &mut MappedFolder) -> Result<(Self, Input)> {
        load_manifest(folder, (FORMAT, VERSION), Self::from_json)
    }

    fn from_json(json: &Value) -> Option<(Self, Input)> {
        let count = |value: &Value| usize::try_from(value.as_u64().filter(|&n| n > 0)?).ok();
        count(&json["version"])?;
        let levels = json["levels"].as_array()?.iter().map(count);
        let levels: Vec<usize> = levels.collect::<Option<_>>()?;
        let dimension = count(&json["dimension"])?;
        let embedding = Option::<Embedding>::deserialize(&json["embedding"]).ok()?;
        let embedding = embedding.unwrap_or_default();
        let input = Option::<Input>::deserialize(&json["input"]).ok()?;
        let input = input.unwrap_or_default();
        let is_sound = levels.last() == Some(&1)
            && embedding.suits(dimension)
            && (input.schema.as_ref()).is_none_or(|schema| super::suits(schema, dimension));
        let manifest = Self {
            points: count(&json["points"])?,
            dimension,
            embedding,
            sample: count(&json["sample"])?,
            settings: json["settings"].as_object()?.clone().into(),
            levels,
        };
        is_sound.then_some((manifest, input))
    }
}

/// What `parse` makes of a folder's manifest, which must have this format and at most this version.
pub(crate) fn load_manifest<T>(
    folder: &mut MappedFolder,
    (format, latest): (&str, u64),
    parse: impl FnOnce(&Value) -> Option<T>,
) -> Result<T> {
    let path = folder.path.join(MANIFEST);
    if !path.exists() && folder.path.join(UNFINISHED).exists() {
        return Err(Error::malformed(&folder.path)(
            "the run into this folder has not finished; run it again to continue it",
        ));
    }
    let text = folder.file(MANIFEST)?;
    let json: Value = serde_json::from_slice(&text).map_err(Error::malformed(&path))?;
    let refusal = Error::malformed(&path);
    match json["version"].as_u64() {
        _ if json["format"] != format => Err(refusal(format!(
            "it is not a hierarchy's manifest of the format {format:?}, but of {}",
            json["format"]
        ))),
        Some(version) if version > latest => Err(refusal(format!(
            "it has format version {version}, and this pathkin reads up to {latest}; upgrade"
        ))),
        _ => parse(&json).ok_or_else(|| refusal("it is damaged".into())),
    }
}

pub(super) fn read_json(path: &Path) -> Result<Value> {
    let bytes = fs::read(path).map_err(Error::io(path))?;
    serde_json::from_slice(&bytes).map_err(Error::malformed(path))
}

pub(super) fn write_json(path: &Path, json: &Value) -> Result<()> {
    write_atomically(path, |mut file| {
        let text = format!("{json:#}\n");
        file.write_all(text.as_bytes()).map_err(Error::io(path))
    })
}
