//! Reading text tables of paths in one pass, each column by its role.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;

use rayon::prelude::*;

use super::cells::Cells;
use super::pieces::{Piece, for_each_piece};
use super::{Fault, Geometry, Labels, Layout, Numbers, Options, Remedy, Roles, TimeColumn, Times};
use crate::runtime::Allocation;
use crate::{Error, Result, Runtime};

const PIECES_A_THREAD: usize = 8;

/// The rows of consecutive files that have one header.
pub struct TextTable {
    pub names: Vec<String>,
    pub roles: Roles,
    /// The position of each file among those that were asked for, and its number of rows.
    pub files: Vec<(usize, usize)>,
    /// The columns of the axes, the altitude and the sequence, by position.
    pub numbers: Vec<(usize, Vec<f64>)>,
    pub times: Option<TimeColumn>,
    /// The columns that are kept as text. Any other varies along a path.
    pub labels: Vec<Labels>,
}

/// Reads files as tables. Blank files are in none.
pub fn read_text(
    files: &[PathBuf],
    options: &Options,
    runtime: &Runtime,
) -> Result<Vec<TextTable>> {
    let batch_len = PIECES_A_THREAD * runtime.thread_count();
    let (sender, pieces) = mpsc::sync_channel(batch_len);
    thread::scope(|scope| {
        // Waiting for the disk, and unpacking, go on while the pool parses.
        scope.spawn(move || {
            let send = |piece| sender.send(piece).map_err(|_| Error::Cancelled);
            for_each_piece(files, options, |piece| send(Ok(piece)))
                .or_else(|error| send(Err(error)))
        });
        runtime.install(move || {
            let (mut pieces, mut tables) = (pieces.into_iter().peekable(), Vec::new());
            while let Some(first) = pieces.next().transpose()? {
                let mut reader = Reader::new(&first, options)?;
                let (layout, mut batch) = (first.layout.clone(), vec![first]);
                let goes_on = |next: &Result<Piece>| {
                    next.as_ref()
                        .map_or(true, |next| Arc::ptr_eq(&next.layout, &layout))
                };
                // Batches start small, so that parsing starts while small files are still opened.
                let mut len = runtime.thread_count();
                while let Some(piece) = pieces.next_if(goes_on) {
                    if batch.len() == len {
                        len = batch_len.min(len + 1);
                        runtime.check()?;
                        reader.read(&mut batch)?;
                    }
                    batch.push(piece?);
                }
                reader.read(&mut batch)?;
                tables.push(reader.finish(options)?);
            }
            Ok(tables)
        })
    })
}

struct Reader {
    layout: Arc<Layout>,
    roles: Roles,
    files: Vec<(usize, usize)>,
    columns: Vec<Column>,
}

enum Column {
    Numbers(usize, Numbers),
    Times(Vec<usize>, Box<Times>),
    Labels(Labels),
}

impl Reader {
    fn new(piece: &Piece, options: &Options) -> Result<Self, Fault> {
        let (layout, names) = (piece.layout.clone(), &piece.layout.names);
        // The first rows may be those of several files.
        let head = piece.head();
        let sample = |column| {
            let rows = head.iter().flat_map(Cells::rows);
            let rows = rows.filter(|&row| layout.fits(row) && !layout.repeats_header(row));
            rows.map(|row| row.get(column).into()).collect()
        };
        let roles = if names.iter().all(String::is_empty) {
            let problem = format!(
                "there is no header, and the first row has {} fields",
                names.len()
            );
            Err(Fault::new(problem, Some(Remedy::Names)))
        } else {
            Roles::find(names, &sample, Geometry::Unseen(None), options)
        };
        let roles = roles.map_err(|fault| fault.in_file(piece.first_file()))?;

        let numeric = [
            &roles.axes,
            roles.altitude.as_slice(),
            roles.sequence.as_slice(),
        ]
        .concat();
        let alone = [&roles.rivals, &roles.flags, roles.position.as_slice()].concat();
        let has_role =
            |at: &usize| numeric.contains(at) || alone.contains(at) || roles.t.contains(at);
        let others = (0..names.len()).filter(|at| roles.id.contains(at) || !has_role(at));
        // Whether a geometry's rows are points or lines shows only later, so all cells are kept.
        let keys = roles.geometry.is_none().then_some(&roles.id[..]);
        let mut columns = vec![Column::Labels(Labels::new(keys, others))];
        if !roles.t.is_empty() {
            let name: Vec<_> = roles.t.iter().map(|&at| names[at].as_str()).collect();
            let times = Times::new(&name.join(" + "), options.time_format.as_deref());
            columns.push(Column::Times(roles.t.clone(), Box::new(times)));
        }
        for at in numeric {
            columns.push(Column::Numbers(at, Numbers::new(&names[at])));
        }
        for at in alone {
            columns.push(Column::Labels(Labels::new(Some(&[at]), at..=at)));
        }
        Ok(Self {
            layout,
            roles,
            files: Vec::new(),
            columns,
        })
    }

    /// Splits the pieces side by side, and then reads the columns side by side.
    fn read(&mut self, batch: &mut Vec<Piece>) -> Result<()> {
        let cells: Vec<_> = batch.par_iter_mut().map(Piece::split).collect();
        let cells = cells.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (piece, cells) in batch.iter().zip(&cells) {
            for (part, rows) in piece.parts(cells) {
                self.files.extend(part.is_start.then_some((part.file, 0)));
                let last = self.files.len() - 1;
                self.files[last].1 += rows.len();
            }
        }
        let rows = cells.iter().map(|cells| cells.rows().len()).sum();
        self.columns
            .iter_mut()
            .try_for_each(|column| column.reserve(rows, batch[batch.len() - 1].progress))?;
        let read = |column: &mut Column| {
            batch
                .iter()
                .zip(&cells)
                .try_for_each(|(p, c)| column.read(p, c))
        };
        let outcomes: Vec<_> = self
            .columns
            .par_iter_mut()
            .with_max_len(1)
            .map(read)
            .collect();
        batch.clear();
        let fault = outcomes
            .into_iter()
            .filter_map(Result::err)
            .min_by_key(|fault| fault.row);
        fault.map_or(Ok(()), |fault| Err(locate(fault, &self.files).into()))
    }

    fn finish(self, options: &Options) -> Result<TextTable, Fault> {
        let files = self.files;
        let (mut numbers, mut times, mut labels) = (Vec::new(), None, Vec::new());
        for column in self.columns {
            match column {
                Column::Numbers(at, column) => numbers.push((at, column)),
                Column::Times(_, column) => times = Some(column),
                Column::Labels(column) => labels.push(column),
            }
        }
        let mut numeric: Vec<_> = numbers.iter().map(|(_, column)| column).collect();
        // Where points mark thousands, commas mark decimals, and so do not separate fields.
        if options.decimal_comma.is_none() && b";\t".contains(&self.layout.separator) {
            Numbers::check_thousands(&numeric).map_err(|fault| locate(fault, &files))?;
        }
        numeric.extend(times.iter().map(|times| &times.numbers));
        Numbers::check_marks(&numeric, options.decimal_comma)
            .map_err(|fault| locate(fault, &files))?;
        let times = times.map(|times| times.finish()).transpose();
        Ok(TextTable {
            names: self.layout.names.clone(),
            roles: self.roles,
            numbers: numbers
                .into_iter()
                .map(|(at, column)| (at, column.values))
                .collect(),
            times: times.map_err(|fault| locate(fault, &files))?,
            labels,
            files,
        })
    }
}

impl Column {
    /// Makes room for `rows` more, and if possible for all that the `progress` so far promises.
    fn reserve(&mut self, rows: usize, progress: f64) -> Result<()> {
        let values = match self {
            Self::Numbers(_, numbers) => &mut numbers.values,
            Self::Times(_, times) => &mut times.numbers.values,
            Self::Labels(_) => return Ok(()),
        };
        if values.capacity() - values.len() >= rows {
            return Ok(());
        }
        let need = Allocation {
            what: "a column of the table",
            advice: "read fewer files at a time",
        };
        let all = (values.len() + rows) as f64 * (1.1 / progress).min(1000.0);
        let more = (all as usize).saturating_sub(values.len()).max(rows);
        need.reserve(values, more as u128)
            .or_else(|_| need.reserve(values, rows as u128))
    }

    fn read(&mut self, piece: &Piece, cells: &Cells) -> Result<(), Fault> {
        let scratch = &mut String::new();
        for (part, mut rows) in piece.parts(cells) {
            match self {
                Self::Numbers(at, numbers) => {
                    rows.try_for_each(|row| numbers.push(row.get(*at)))?;
                }
                Self::Times(at, times) => {
                    part.is_start.then(|| times.start_file());
                    rows.try_for_each(|row| times.push(row.joined(at, ' ', scratch)))?;
                }
                Self::Labels(labels) => {
                    part.is_start.then(|| labels.start_file());
                    rows.for_each(|row| labels.push(row, scratch));
                }
            }
        }
        Ok(())
    }
}

/// Finds the file of a fault's row, and counts the row from there.
fn locate(mut fault: Fault, files: &[(usize, usize)]) -> Fault {
    for &(file, rows) in files {
        fault.file = file;
        match &mut fault.row {
            Some(row) if *row >= rows => *row -= rows,
            _ => break,
        }
    }
    fault
}
