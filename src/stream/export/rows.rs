//! The records that are to be written, a piece at a time, and what their values are like.

use std::borrow::Cow;
use std::ops::Range;

use crate::stream::store::{Ranks, Spool, piece_len};
use crate::stream::{Degrees, Embedding, Field, Hierarchy, Level, Schema};
use crate::{Result, Runtime};

/// Given some records and, if they differ in that, how many levels each is a centre of.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

/// Records that can be gone through more than once.
pub(super) trait Rows: Sync {
    fn schema(&self) -> &Schema;
    fn embedding(&self) -> &Embedding;
    fn len(&self) -> usize;
    fn for_each(&self, runtime: &Runtime, visit: Visit<'_>) -> Result<()>;

    /// The fields that become x, y and z. Longitude is x, in whichever order it was read.
    fn position(&self) -> Vec<usize> {
        let (mut fields, axes) = (position_fields(self.schema()), &self.schema().axes);
        if self.degrees().is_some_and(|it| it.latitude_first) && fields[0] == axes[0] {
            fields.swap(0, 1);
        }
        fields
    }

    /// Set if x and y are degrees, as they are not if other columns gave longitude and latitude.
    fn degrees(&self) -> Option<Degrees> {
        let (fields, plan) = (position_fields(self.schema()), self.schema().axes.get(..2)?);
        (self.embedding().degrees).filter(|_| plan.iter().all(|axis| fields.contains(axis)))
    }
}

/// The records of a level's centres, in its order.
pub(super) struct LevelRows<'a> {
    pub level: &'a Level,
    pub schema: Cow<'a, Schema>,
}

impl<'a> LevelRows<'a> {
    pub fn new(level: &'a Level) -> Self {
        let schema = level.cloud().schema();
        Self { level, schema }
    }

    /// Calls `visit` with some positions in the level, and their records.
    pub fn pieces(
        &self,
        runtime: &Runtime,
        mut visit: impl FnMut(Range<usize>, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let step = piece_len(self.schema.stride);
        for start in (0..self.level.len()).step_by(step) {
            runtime.check()?;
            let piece = start..self.level.len().min(start + step);
            visit(piece.clone(), &self.level.records(piece.clone())?)?;
            self.level.release(piece);
        }
        Ok(())
    }
}

impl Rows for LevelRows<'_> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn embedding(&self) -> &Embedding {
        self.level.embedding()
    }

    fn len(&self) -> usize {
        self.level.len()
    }

    fn for_each(&self, runtime: &Runtime, visit: Visit<'_>) -> Result<()> {
        self.pieces(runtime, |_, records| visit(records, &[]))
    }
}

/// The records of all the input's rows that were not left out.
pub(super) struct InputRows<'a> {
    hierarchy: &'a Hierarchy,
    spool: &'a Spool,
}

impl<'a> InputRows<'a> {
    pub fn new(hierarchy: &'a Hierarchy, spool: &'a Spool) -> Self {
        Self { hierarchy, spool }
    }
}

impl Rows for InputRows<'_> {
    fn schema(&self) -> &Schema {
        &self.spool.schema
    }

    fn embedding(&self) -> &Embedding {
        self.hierarchy.embedding()
    }

    fn len(&self) -> usize {
        self.hierarchy.clustered_count()
    }

    fn for_each(&self, runtime: &Runtime, visit: Visit<'_>) -> Result<()> {
        let (labels, stride) = (&self.hierarchy.stack.labels, self.spool.schema.stride);
        let levels = self.hierarchy.levels().iter().map(Level::stored_indices);
        let mut all_ranks = Ranks::new(levels.cloned().collect());
        self.spool.pieces(runtime, |rows, mut records| {
            let mut ranks = Vec::with_capacity(rows.len());
            for (at, &label) in labels[rows.clone()].iter().enumerate() {
                if label >= 0 {
                    if ranks.len() < at {
                        records.copy_within(at * stride..(at + 1) * stride, ranks.len() * stride);
                    }
                    ranks.push(all_ranks.of(rows.start + at));
                }
            }
            labels.release(rows);
            visit(&records[..ranks.len() * stride], &ranks)
        })
    }
}

/// What the values of one field are like.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spread {
    pub low: f64,
    pub high: f64,
    /// The decimal places that hold every value, or [`Spread::MANY`].
    pub decimals: i32,
}

impl Spread {
    pub const MANY: i32 = 10;

    /// The spread of each of `fields`.
    pub fn of(rows: &dyn Rows, fields: &[Field], runtime: &Runtime) -> Result<Vec<Self>> {
        let nothing = Self {
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
            decimals: 0,
        };
        let mut spreads = vec![nothing; fields.len()];
        rows.for_each(runtime, &mut |records, _| {
            for (spread, field) in spreads.iter_mut().zip(fields) {
                for record in records.chunks_exact(rows.schema().stride) {
                    spread.include(field.get(record));
                }
            }
            Ok(())
        })?;
        Ok(spreads)
    }

    fn include(&mut self, value: f64) {
        (self.low, self.high) = (self.low.min(value), self.high.max(value));
        let is_whole = |x: f64| (x - x.round()).abs() <= 2.0 * f64::EPSILON * x.abs();
        while self.decimals < Self::MANY && !is_whole(value * 10_f64.powi(self.decimals)) {
            self.decimals += 1;
        }
    }

    pub fn is_within(self, low: f64, high: f64) -> bool {
        low <= self.low && self.high <= high
    }
}

/// `field`, read as its values times `factor`, plus `shift`.
pub(super) fn rescaled(field: &Field, factor: f64, shift: f64) -> Field {
    let (scale, offset) = field.transform.unwrap_or((1.0, 0.0));
    Field {
        transform: Some((scale * factor, offset * factor + shift)),
        ..field.clone()
    }
}

/// The fields that say where a point is. They are its axes, unless those are other columns.
pub(super) fn position_fields(schema: &Schema) -> Vec<usize> {
    let named = |name| schema.fields.iter().position(|field| field.name == name);
    match ["x", "y", "z"].into_iter().map_while(named).collect() {
        fields if Vec::len(&fields) >= schema.axes.len().clamp(2, 3) => fields,
        _ => schema.axes.clone(),
    }
}

/// `name` as one word that no spreadsheet takes for a formula, and that is none of `taken`.
pub(super) fn free_name(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let plain = |(at, letter): (usize, char)| match letter {
        '-' | '.' | '[' | ']' if at > 0 => letter,
        _ if letter.is_alphanumeric() => letter,
        _ => '_',
    };
    let mut name: String = name.char_indices().map(plain).collect();
    while name.is_empty() || taken(&name) {
        name.insert_str(0, "input_");
    }
    name
}
