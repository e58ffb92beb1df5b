//! Columns of text, held as one value for each group of rows.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::cells::{Row, is_same};

/// Groups rows by their key columns, and keeps each column that has one value in every group.
///
/// A column that turns out to vary is dropped at once, so measurements cost nothing to pass over.
#[derive(Default)]
pub struct Labels {
    /// The group of each run of rows.
    pub groups: Vec<usize>,
    /// The number of rows in each run, as far as the last run that has more than one.
    pub lengths: Vec<usize>,
    /// The position of each column that is kept, and its value in each group.
    pub columns: Vec<(usize, Texts)>,
    /// With none, each row is a group of its own.
    key_columns: Option<Vec<usize>>,
    keys: Texts,
    /// The groups of the current file, by their keys.
    known: HashTable<usize>,
    hasher: RandomState,
}

/// Texts that lie one after another, so that those of many groups fit in the cache.
#[derive(Default)]
pub struct Texts {
    all: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|at| self.get(at))
    }

    fn get(&self, at: usize) -> &str {
        &self.all[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    fn push(&mut self, text: &str) {
        self.all.push_str(text);
        self.ends.push(self.all.len());
    }
}

impl Labels {
    pub(super) fn new(keys: Option<&[usize]>, columns: impl Iterator<Item = usize>) -> Self {
        Self {
            key_columns: keys.map(Into::into),
            columns: columns.map(|column| (column, Texts::default())).collect(),
            ..Self::default()
        }
    }

    /// The groups so far. The columns that were dropped stay so for the rows that follow.
    pub(super) fn take(&mut self) -> Self {
        let kept = self.columns.iter().map(|&(column, _)| column);
        let next = Self::new(self.key_columns.as_deref(), kept);
        std::mem::replace(self, next)
    }

    /// No group goes on in the next file, since its columns may have other values there.
    pub(super) fn start_file(&mut self) {
        self.known.clear();
    }

    pub(super) fn push(&mut self, row: Row<'_>, scratch: &mut String) {
        let Some(key_columns) = &self.key_columns else {
            return self.start_group(row, "");
        };
        let (key, keys) = (row.joined(key_columns, '\0', scratch), &self.keys);
        let has_key = |&group: &usize| is_same(keys.get(group), key);
        let in_file = !self.known.is_empty();
        let group = match self.groups.last() {
            Some(&last) if has_key(&last) && in_file => {
                self.lengths.resize(self.groups.len(), 1);
                self.lengths[self.groups.len() - 1] += 1;
                last
            }
            // Frame after frame, movers mostly come in the same order.
            Some(&last) if last + 1 < keys.ends.len() && has_key(&(last + 1)) && in_file => {
                self.groups.push(last + 1);
                last + 1
            }
            _ => {
                let hash = self.hasher.hash_one(key);
                let Some(&group) = self.known.find(hash, has_key) else {
                    let rehash = |&group: &usize| self.hasher.hash_one(keys.get(group));
                    self.known.insert_unique(hash, keys.ends.len(), rehash);
                    return self.start_group(row, key);
                };
                self.groups.push(group);
                group
            }
        };
        if self.columns.len() > key_columns.len() {
            self.columns
                .retain(|(at, values)| is_same(values.get(group), row.get(*at)));
        }
    }

    fn start_group(&mut self, row: Row<'_>, key: &str) {
        self.groups.push(self.keys.ends.len());
        self.keys.push(key);
        for (column, values) in &mut self.columns {
            values.push(row.get(*column));
        }
    }
}
