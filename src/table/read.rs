//! Reading text tables of paths in one pass, each column by its role.

use std::iter::Peekable;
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
/// Few lines spell a point in less.
const BYTES_A_POINT: usize = 16;

/// The rows of consecutive files that have one header.
pub struct TextTable {
    pub names: Vec<String>,
    pub roles: Roles,
    /// The position of each file among those that were asked for, and its number of rows.
    pub files: Vec<(usize, usize)>,
    /// How many rows of the first file were in earlier portions.
    pub rows_before: usize,
    /// The columns of the axes, the altitude and the sequence, by position.
    pub numbers: Vec<(usize, Vec<f64>)>,
    pub times: Option<TimeColumn>,
    /// The columns that are kept as text. Any other varies along a path.
    pub labels: Vec<Labels>,
}

/// Gives the tables of some files one by one, and a long table in portions. A blank file has none.
pub struct TextReader {
    files: Arc<[PathBuf]>,
    options: Options,
    pieces: Peekable<mpsc::IntoIter<Result<Piece>>>,
    /// The table of which rows are left.
    open: Option<Reader>,
}

impl TextReader {
    pub fn new(files: &[PathBuf], options: &Options, runtime: &Runtime) -> Result<Self> {
        let (sender, pieces) = mpsc::sync_channel(PIECES_A_THREAD * runtime.thread_count());
        let reader = Self {
            files: files.into(),
            options: options.clone(),
            pieces: pieces.into_iter().peekable(),
            open: None,
        };
        let (own, options) = (reader.files.clone(), options.clone());
        // Waiting for the disk, and unpacking, go on while the pool parses.
        let feed = move || {
            let send = |piece| sender.send(piece).map_err(|_| Error::Cancelled);
            for_each_piece(&own, &options, |piece| send(Ok(piece)))
                .or_else(|error| send(Err(error)))
        };
        let first = files.first().cloned().unwrap_or_default();
        thread::Builder::new()
            .spawn(feed)
            .map_err(Error::io(&first))?;
        Ok(reader)
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The next table, or with a `portion`, its next rows until they have about that many fixes.
    pub fn next(&mut self, portion: Option<usize>, runtime: &Runtime) -> Result<Option<TextTable>> {
        runtime.install(|| {
            let Some((mut reader, goes_on)) = self.read(portion, runtime)? else {
                return Ok(None);
            };
            let first_file = reader.files.first().map_or(0, |&(file, _)| file);
            if let Some(times) = reader
                .times()
                .filter(|times| goes_on && times.is_ambiguous())
            {
                self.settle_dates(times, first_file, portion, runtime)?;
            }
            let table = reader.take(&self.options)?;
            self.open = goes_on.then_some(reader);
            Ok(Some(table))
        })
    }

    /// The reader of the next rows, and whether their table has more.
    fn read(
        &mut self,
        portion: Option<usize>,
        runtime: &Runtime,
    ) -> Result<Option<(Reader, bool)>> {
        let Some(first) = self.pieces.next().transpose()? else {
            return Ok(None);
        };
        let new = || Reader::new(&first, &self.options);
        let mut reader = self.open.take().map_or_else(new, Ok)?;
        let (layout, mut batch) = (first.layout.clone(), vec![first]);
        let goes_on = |next: &Result<Piece>| {
            next.as_ref()
                .map_or(true, |next| Arc::ptr_eq(&next.layout, &layout))
        };
        // Batches start small, so that parsing starts while small files are still opened.
        let (mut len, mut fixes) = (runtime.thread_count(), 0);
        loop {
            while batch.len() < len
                && let Some(piece) = self.pieces.next_if(goes_on)
            {
                batch.push(piece?);
            }
            runtime.check()?;
            fixes += reader.read(&mut batch, portion.map(|portion| portion - fixes))?;
            let has_more = self.pieces.peek().is_some_and(goes_on);
            if !has_more || portion.is_some_and(|portion| fixes >= portion) {
                return Ok(Some((reader, has_more)));
            }
            len = (PIECES_A_THREAD * runtime.thread_count()).min(len + 1);
        }
    }

    /// Reads the table that starts in `file` once more, until a date shows whether days come first.
    fn settle_dates(
        &self,
        times: &mut Times,
        file: usize,
        portion: Option<usize>,
        runtime: &Runtime,
    ) -> Result<()> {
        let mut scout = Self::new(&self.files[file..], &self.options, runtime)?;
        let renumber = |error| match error {
            Error::Table(fault) => {
                let file = file + fault.file;
                fault.in_file(file).into()
            }
            other => other,
        };
        while let Some((mut reader, goes_on)) = scout.read(portion, runtime).map_err(renumber)? {
            if let Some(ahead) = reader.times()
                && (times.settle_as(ahead) || !goes_on)
            {
                break;
            }
            reader.columns.iter_mut().for_each(Column::discard);
            scout.open = Some(reader);
        }
        Ok(())
    }
}

struct Reader {
    layout: Arc<Layout>,
    roles: Roles,
    /// Each file so far, with its number of rows.
    files: Vec<(usize, usize)>,
    /// Where in `files` the rows that have not been taken start: the entry, and the row in it.
    start: (usize, usize),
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
            start: (0, 0),
            columns,
        })
    }

    fn times(&mut self) -> Option<&mut Times> {
        self.columns.iter_mut().find_map(|column| match column {
            Column::Times(_, times) => Some(&mut **times),
            _ => None,
        })
    }

    /// Splits the pieces side by side, and then reads the columns side by side. It gives about how
    /// many fixes there were, of which the portion has `room` for so many.
    fn read(&mut self, batch: &mut Vec<Piece>, room: Option<usize>) -> Result<usize> {
        let cells: Vec<_> = batch.par_iter_mut().map(Piece::split).collect();
        let cells = cells.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (piece, cells) in batch.iter().zip(&cells) {
            for (part, rows) in piece.parts(cells) {
                self.files.extend(part.is_start.then_some((part.file, 0)));
                let last = self.files.len() - 1;
                self.files[last].1 += rows.len();
            }
        }
        let rows: usize = cells.iter().map(|cells| cells.rows().len()).sum();
        let fixes = match self.roles.geometry {
            Some(_) => rows.max(batch.iter().map(Piece::byte_count).sum::<usize>() / BYTES_A_POINT),
            None => rows,
        };
        let (progress, most) = (
            batch[batch.len() - 1].progress,
            room.map(|room| room + room / 8),
        );
        self.columns
            .iter_mut()
            .try_for_each(|column| column.reserve(rows, progress, most.unwrap_or(usize::MAX)))?;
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
        fault.map_or(Ok(fixes), |fault| Err(locate(fault, &self.files).into()))
    }

    /// The rows since the last call.
    fn take(&mut self, options: &Options) -> Result<TextTable, Fault> {
        let files = &self.files;
        let (mut numbers, mut times, mut labels) = (Vec::new(), None, Vec::new());
        for column in &mut self.columns {
            match column {
                Column::Numbers(at, column) => numbers.push((*at, column)),
                Column::Times(_, column) => times = Some(column),
                Column::Labels(column) => labels.push(column.take()),
            }
        }
        let mut numeric: Vec<_> = numbers.iter().map(|(_, column)| &**column).collect();
        // Where points mark thousands, commas mark decimals, and so do not separate fields.
        if options.decimal_comma.is_none() && b";\t".contains(&self.layout.separator) {
            Numbers::check_thousands(&numeric).map_err(|fault| locate(fault, files))?;
        }
        numeric.extend(times.iter().map(|times| &times.numbers));
        Numbers::check_marks(&numeric, options.decimal_comma)
            .map_err(|fault| locate(fault, files))?;
        let times = times.map(|times| times.take()).transpose();
        let end = files
            .last()
            .map_or((0, 0), |&(_, rows)| (files.len() - 1, rows));
        let (first, rows_before) = std::mem::replace(&mut self.start, end);
        let mut own = files[first..].to_vec();
        own.iter_mut()
            .take(1)
            .for_each(|(_, rows)| *rows -= rows_before);
        Ok(TextTable {
            names: self.layout.names.clone(),
            roles: self.roles.clone(),
            numbers: numbers
                .into_iter()
                .map(|(at, column)| (at, column.take()))
                .collect(),
            times: times.map_err(|fault| locate(fault, files))?,
            labels,
            files: own,
            rows_before,
        })
    }
}

impl Column {
    fn discard(&mut self) {
        match self {
            Self::Numbers(_, numbers) => drop(numbers.take()),
            Self::Times(_, times) => times.discard(),
            Self::Labels(labels) => drop(labels.take()),
        }
    }

    /// Makes room for `rows` more, and if possible for all that the `progress` so far promises, up
    /// to `most`.
    fn reserve(&mut self, rows: usize, progress: f64, most: usize) -> Result<()> {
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
        let more = (all as usize)
            .saturating_sub(values.len())
            .min(most)
            .max(rows);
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
