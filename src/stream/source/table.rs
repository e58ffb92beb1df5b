//! Tables of text: XYZ, PTS and CSV, with whatever separator, header and titles they were saved with.

use std::path::Path;

use super::lines::Lines;
use super::text::{Claim, LineFormat, NO_ROWS, TextPoints, not_a_number};
use super::{PointSource, columns, extension};
use crate::{Error, Result};

/// A space stands for any run of white space. Of those that fit equally, the first is taken.
const SEPARATORS: [char; 5] = [';', '\t', '|', ' ', ','];
/// The lines that the layout is learned from.
const SAMPLE_LINES: usize = 2000;
/// What a spreadsheet's last row may be called, though its numbers are no point.
const SUMMARIES: [&str; 7] = [
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "mean",
    "average",
];

struct Table {
    separator: char,
    decimal_comma: bool,
    width: usize,
    columns: Vec<usize>,
    /// Whether each scan starts with a line that counts its points, as in PTS.
    counted: bool,
}

pub(super) fn open(path: &Path, wanted: &[String], leading: bool) -> Result<Box<dyn PointSource>> {
    let source = Lines::open(path)?;
    let head = String::from_utf8_lossy(source.chunk());
    let lines: Vec<&str> = head.lines().take(SAMPLE_LINES).collect();
    let (mut table, first) =
        Table::infer(&lines, wanted, leading).map_err(Error::malformed(path))?;
    let count = lines[0].trim().parse().ok();
    let count = count.filter(|_| first > 0 && extension(path) == "pts");
    table.counted = count.is_some();
    let claim = count.map_or(Claim::None, Claim::AtLeast);
    Ok(TextPoints::open(source, Box::new(table), first, claim))
}

impl Table {
    /// The layout of a table that starts with `lines`, and the position of its first row.
    fn infer(lines: &[&str], wanted: &[String], leading: bool) -> Result<(Self, usize), String> {
        let fit = |&separator: &char| {
            let telling = lines
                .iter()
                .filter(|line| separator != ' ' || !is_tabbed(line));
            telling.map(|line| numbers(line, separator)).sum::<usize>()
        };
        let separator = SEPARATORS.into_iter().rev().max_by_key(fit).unwrap_or(',');
        let counts: Vec<usize> = lines.iter().map(|line| numbers(line, separator)).collect();
        let rows: Vec<Vec<&str>> = lines
            .iter()
            .map(|line| fields_of(line, separator))
            .collect();

        // Titles may hold a number too, but are not as wide as the table.
        let fullest = (0..rows.len())
            .max_by_key(|&line| counts[line])
            .unwrap_or(0);
        let is_row = |&line: &usize| {
            let (row, full) = (&rows[line], &rows[fullest]);
            match counts[line] {
                0 => false,
                1 => filled(row) == filled(full),
                count => row.len() == full.len() || count == filled(row),
            }
        };
        let mut first = (0..rows.len()).find(is_row).ok_or(NO_ROWS)?;
        if first + 1 < rows.len() && numbers_columns(&rows[first], &rows[first + 1..]) {
            first += 1;
        }

        let row = &rows[first];
        let headers = lines[..first].iter().enumerate().rev();
        let headers: Vec<_> = headers
            .map(|(at, line)| (at, fields_of(line.trim_start_matches('#'), separator)))
            .filter(|(_, names)| (filled(row)..=row.len()).contains(&filled(names)))
            .collect();
        let with_axes = headers
            .iter()
            .find(|(_, names)| columns::axes(names) != Ok(None));
        let header = with_axes.or(headers.first());
        let names = header.map_or(&[][..], |(_, names)| &names[..filled(names)]);
        // Below named axes, only units may be passed over. A faulty first row must be reported.
        if let Some(&(header, _)) = with_axes {
            let is_data =
                |&at: &usize| counts[at] > 0 || !split(lines[at], separator, &mut Vec::new());
            first = (header + 1..first).find(is_data).unwrap_or(first);
        }
        let width = names.len().max(filled(row));
        let columns = match wanted {
            [] => columns::infer(names, width, leading)?,
            _ => columns::named(wanted, names, width)?,
        };
        let data = rows[first..].iter().zip(&counts[first..]);
        let data = data.filter(|&(_, &count)| count > 0);
        let values =
            data.flat_map(|(row, _)| columns.iter().filter_map(|&at| row.get(at).copied()));
        let table = Self {
            decimal_comma: has_decimal_commas(&values.collect::<Vec<_>>(), separator)?,
            separator,
            width,
            columns,
            counted: false,
        };
        Ok((table, first))
    }

    fn number(&self, field: &str) -> Result<f64, String> {
        if !self.decimal_comma {
            return field.parse().map_err(|_| not_a_number(field));
        }
        if field.contains('.') {
            return Err(format!(
                "{field:?} has a point, where other numbers have a comma; save them all with \
                 decimal points and no thousands separators"
            ));
        }
        field
            .replace(',', ".")
            .parse()
            .map_err(|_| not_a_number(field))
    }
}

impl LineFormat for Table {
    fn dimension(&self) -> usize {
        self.columns.len()
    }

    fn parse<'a>(
        &self,
        line: &'a str,
        fields: &mut Vec<&'a str>,
        values: &mut Vec<f64>,
    ) -> Result<(), String> {
        let closed = split(line, self.separator, fields);
        let is_count = self.counted && matches!(fields[..], [only] if only.parse::<u64>().is_ok());
        if is_count || is_comment(line) || (closed && filled(fields) == 0) {
            return Ok(());
        }
        if !closed {
            return Err("a quote is not closed; remove the line breaks inside cells".into());
        }
        let label = fields[0].trim_end_matches(':');
        if label.starts_with(char::is_alphabetic)
            && SUMMARIES
                .iter()
                .any(|name| label.eq_ignore_ascii_case(name))
        {
            return Err(format!("{label:?} marks a row of totals; remove it"));
        }
        if !(filled(fields)..=fields.len()).contains(&self.width) {
            let (found, width) = (filled(fields), self.width);
            return Err(format!(
                "it has {found} values, where the table has {width} columns"
            ));
        }
        for &column in &self.columns {
            values.push(self.number(fields[column])?);
        }
        Ok(())
    }
}

/// Fills `fields` with those of `line`, without their quotes and the space around them. Returns
/// whether every quote is closed.
fn split<'a>(line: &'a str, separator: char, fields: &mut Vec<&'a str>) -> bool {
    fields.clear();
    let mut quoted = false;
    if line.bytes().fold(false, |any, byte| any | (byte == b'"')) {
        // Inside a bare field, as in `6" pipe`, a quote is only a character.
        let mut bare = false;
        let parts = line.split(|c: char| {
            let ends = !quoted && (c == separator || (separator == ' ' && c == '\t'));
            quoted ^= c == '"' && !bare;
            bare = !ends && (bare || !(quoted || c == '"' || c == ' '));
            ends
        });
        let parts = parts.filter(|part| separator != ' ' || !part.is_empty());
        fields.extend(parts.map(|part| part.trim_ascii().trim_matches('"').trim_ascii()));
    } else if separator == ' ' {
        fields.extend(line.split_ascii_whitespace());
    } else {
        // By bytes, since `str::split` is slow to start on fields this short.
        let mut start = 0;
        for field in line.as_bytes().split(|&byte| byte == separator as u8) {
            fields.push(line[start..start + field.len()].trim_ascii());
            start += field.len() + 1;
        }
    }
    !quoted
}

fn numbers(line: &str, separator: char) -> usize {
    if is_comment(line) {
        return 0;
    }
    let fields = fields_of(line, separator).into_iter();
    fields.filter(|field| is_number(field)).count()
}

/// Whether tabs part all of a line's numbers, so that any spaces are inside text, as in `pole 7`.
fn is_tabbed(line: &str) -> bool {
    let is_numbers =
        |cell: &str| cell.contains(' ') && cell.split_ascii_whitespace().all(is_number);
    line.trim_ascii().contains('\t') && !fields_of(line, '\t').into_iter().any(is_numbers)
}

fn fields_of(line: &str, separator: char) -> Vec<&str> {
    let mut fields = Vec::new();
    split(line, separator, &mut fields);
    fields
}

/// The number of fields, without the empty ones at the end.
fn filled(fields: &[&str]) -> usize {
    fields
        .iter()
        .rposition(|field| !field.is_empty())
        .map_or(0, |last| last + 1)
}

fn is_comment(line: &str) -> bool {
    // A spreadsheet's "#N/A" in the first column is a fault, not a comment.
    let line = line.trim_ascii_start();
    let fault = ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"];
    (line.starts_with('#') && !fault.iter().any(|text| line.starts_with(text)))
        || line.starts_with("//")
}

fn is_number(field: &str) -> bool {
    let with_point = || field.replacen(',', ".", 1).parse::<f64>().is_ok();
    field.parse::<f64>().is_ok() || (!field.ends_with(',') && field.contains(',') && with_point())
}

/// Whether `row` is the header `0,1,2` that data frames write for unnamed columns.
fn numbers_columns(row: &[&str], later: &[Vec<&str>]) -> bool {
    let names = row.strip_prefix(&[""]).unwrap_or(row);
    let counts_up = (names.iter().zip(0..)).all(|(name, at)| name.parse() == Ok(at));
    // A frame writes even a whole float as `1.0`. The likelier that this is a point, as `0` or `0,1`
    // is, the more of the later numbers must be written so.
    let telling = if names.len() > 2 {
        names.len()
    } else {
        usize::MAX
    };
    let numbers = later.iter().flatten().filter(|field| is_number(field));
    let bare = numbers
        .take(telling)
        .map(|field| field.parse::<i64>().is_ok());
    counts_up && (names.len() < row.len() || bare.max() == Some(false))
}

fn has_decimal_commas(values: &[&str], separator: char) -> Result<bool, String> {
    let could_be_thousands = |value: &&str| {
        let (whole, rest) = value
            .trim_start_matches('-')
            .split_once(',')
            .unwrap_or_default();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    let with_commas: Vec<&str> = values.iter().copied().filter(|v| v.contains(',')).collect();
    match with_commas.first() {
        Some(value) if separator != ';' && with_commas.iter().all(could_be_thousands) => {
            Err(format!(
                "in {value:?} the comma could mark decimals or thousands; save it with decimal points"
            ))
        }
        found => Ok(found.is_some()),
    }
}
