//! Columns of text, held as one value for each group of rows.

use foldhash::HashMap;

use super::cells::Row;

/// Groups rows by their key columns, and keeps each column that has one value in every group.
///
/// A column that turns out to vary is dropped at once, so measurements cost nothing to pass over.
#[derive(Default)]
pub struct Labels {
    /// The group of each run of rows, and the number of rows in it.
    pub groups: Vec<usize>,
    pub lengths: Vec<usize>,
    /// The position of each column that is kept, and its value in each group.
    pub columns: Vec<(usize, Vec<String>)>,
    /// With none, each row is a group of its own.
    keys: Option<Vec<usize>>,
    known: HashMap<String, usize>,
    count: usize,
    last_key: Option<String>,
}

impl Labels {
    pub(super) fn new(keys: Option<&[usize]>, columns: impl Iterator<Item = usize>) -> Self {
        Self {
            keys: keys.map(Into::into),
            columns: columns.map(|column| (column, Vec::new())).collect(),
            ..Self::default()
        }
    }

    /// No group goes on in the next file, since its columns may have other values there.
    pub(super) fn start_file(&mut self) {
        self.known.clear();
        self.last_key = None;
    }

    pub(super) fn push(&mut self, row: Row<'_>, scratch: &mut String) {
        let key = self
            .keys
            .as_ref()
            .map(|keys| row.joined(keys, '\0', scratch));
        if key.is_none() || key != self.last_key.as_deref() {
            self.start_run(row, key);
        }
        let run = self.groups.len() - 1;
        self.lengths[run] += 1;
        let (group, keys) = (self.groups[run], self.keys.as_deref().unwrap_or_default());
        if self.columns.len() > keys.len() {
            self.columns
                .retain(|(column, values)| values[group] == row.get(*column));
        }
    }

    fn start_run(&mut self, row: Row<'_>, key: Option<&str>) {
        let group = key.and_then(|key| self.known.get(key).copied());
        self.groups.push(group.unwrap_or(self.count));
        self.lengths.push(0);
        if group.is_none() {
            self.known.extend(key.map(|key| (key.into(), self.count)));
            self.count += 1;
            for (column, values) in &mut self.columns {
                values.push(row.get(*column).into());
            }
        }
        key.unwrap_or_default()
            .clone_into(self.last_key.get_or_insert_default());
    }
}
