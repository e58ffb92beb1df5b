//! Tables of text: XYZ, PTS and CSV, with whatever separator, header and titles they were saved with.

use std::path::Path;

use super::text::{Claim, Head, LineFormat, TextPoints, not_a_number};
use super::{PointSource, columns, extension};
use crate::{Error, Result};

/// A space stands for any run of white space. Of those that fit equally, the first is taken.
const SEPARATORS: [char; 5] = [';', '\t', '|', ' ', ','];
/// The lines that the layout is learned from.
const SAMPLE_LINES: usize = 2000;

struct Table {
    separator: char,
    decimal_comma: bool,
    width: usize,
    columns: Vec<usize>,
}

pub(super) fn open(path: &Path, wanted: &[String], leading: bool) -> Result<Box<dyn PointSource>> {
    let head = Head::read(path)?;
    let lines: Vec<&str> = head.lines().take(SAMPLE_LINES).collect();
    let (table, first) = Table::infer(&lines, wanted, leading).map_err(Error::malformed(path))?;
    let count = lines[0].trim().parse().ok();
    let claim = count.filter(|_| first > 0 && extension(path) == "pts");
    let claim = claim.map_or(Claim::None, Claim::AtLeast);
    TextPoints::open(path, &head, Box::new(table), first, claim)
}

impl Table {
    /// The layout of a table that starts with `lines`, and the position of its first row.
    fn infer(lines: &[&str], wanted: &[String], leading: bool) -> Result<(Self, usize), String> {
        let numbers = |line: &str, separator| {
            let fields = fields_of(line, separator).into_iter();
            fields
                .filter(|field| !is_comment(line) && is_number(field))
                .count()
        };
        let fit = |&separator: &char| {
            lines
                .iter()
                .map(|line| numbers(line, separator))
                .sum::<usize>()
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
        let mut first = (0..rows.len())
            .find(is_row)
            .ok_or("it has no rows of numbers")?;
        if rows
            .get(first + 1)
            .is_some_and(|next| numbers_columns(&rows[first], next))
        {
            first += 1;
        }

        let row = &rows[first];
        let headers = lines[..first].iter().rev();
        let headers = headers.map(|line| fields_of(line.trim_start_matches('#'), separator));
        let headers: Vec<_> = headers
            .filter(|names| (filled(row)..=row.len()).contains(&filled(names)))
            .collect();
        let with_axes = headers
            .iter()
            .find(|names| columns::axes(names) != Ok(None));
        let names = with_axes
            .or(headers.first())
            .map_or(&[][..], |names| &names[..filled(names)]);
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
        };
        Ok((table, first))
    }

    fn number(&self, field: &str) -> Result<f64, String> {
        if !self.decimal_comma {
            return field.parse().map_err(|_| not_a_number(field));
        }
        if field.contains('.') {
            return Err(format!(
                "{field:?} has a point, where other numbers have a decimal comma"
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
        split(line, self.separator, fields);
        if filled(fields) == 0 || is_comment(line) {
            return Ok(());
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

/// Fills `fields` with those of `line`, without their quotes and the space around them.
fn split<'a>(line: &'a str, separator: char, fields: &mut Vec<&'a str>) {
    fields.clear();
    let bare = |field: &'a str| field.trim_ascii().trim_matches('"').trim_ascii();
    if line.contains('"') {
        let mut quoted = false;
        let parts = line.trim_end_matches('\r').split(|c: char| {
            quoted ^= c == '"';
            !quoted && (c == separator || (separator == ' ' && c == '\t'))
        });
        fields.extend(
            parts
                .filter(|part| separator != ' ' || !part.is_empty())
                .map(bare),
        );
    } else if separator == ' ' {
        fields.extend(line.split_ascii_whitespace());
    } else {
        fields.extend(line.split([separator]).map(str::trim_ascii));
    }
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
    !field.ends_with(',') && field.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// Whether `row` is the header `0,1,2` that data frames write for unnamed columns.
fn numbers_columns(row: &[&str], next: &[&str]) -> bool {
    let names = row.strip_prefix(&[""]).unwrap_or(row);
    let counts_up = (names.iter().zip(0..)).all(|(name, at)| name.parse() == Ok(at));
    let fractions = next
        .iter()
        .rev()
        .take(names.len())
        .all(|field| field.contains(['.', ',']));
    counts_up && (fractions || names.len() < row.len())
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
