//! The records and the sources of hierarchies that are merged.

use super::points::Bounds;
use super::source::{Conversion, common_schema};
use super::store::{Folder, Input, Manifest, Part, RecordFiles, Records};
use super::{Crs, Hierarchy, MergePart, Schema};
use crate::{Error, Result, Runtime};

/// What the inputs of `parts` come to, with a schema for all their records if one loses nothing.
///
/// # Errors
/// If they are in different reference systems.
pub(super) fn join_inputs(parts: &[MergePart<'_>]) -> Result<Input> {
    let (mut input, mut schemas) = (Input::default(), Vec::new());
    for part in parts {
        part.with(|part| {
            let unknown = Part {
                points: part.point_count(),
                origin: None,
            };
            input.parts.extend(part.parts.iter().cloned());
            input.parts.extend(part.parts.is_empty().then_some(unknown));
            match &part.levels()[0].cloud().records {
                Records::None => {}
                Records::Kept(table) => schemas.push((table.schema.clone(), sampled_box(part)?)),
                Records::Lost(cause) => input.lost = Some(cause.clone()),
            }
            Ok(())
        })?;
    }
    let mut systems = schemas.iter().filter_map(|(schema, _)| schema.crs.as_ref());
    let crs: Option<Crs> = systems.next().cloned();
    if let Some(first) = &crs
        && let Some(other) = systems.find(|other| !first.agrees_with(other))
    {
        let expected = format!("in the reference system of the first, {first}");
        return Err(Error::option("every part", expected, other.to_string()));
    }
    if !schemas.is_empty() && input.lost.is_none() {
        let common = match schemas.len() {
            len if len < parts.len() => Err("some merged parts had only coordinates".into()),
            _ => common_schema(&schemas),
        };
        input.lost = common.clone().err();
        input.schema = common.ok().map(|schema| Schema { crs, ..schema });
    }
    Ok(input)
}

fn sampled_box(part: &Hierarchy) -> Result<Option<[[f64; 2]; 3]>> {
    let Bounds { low, high } = Bounds::of(part.checked_sample()?.0);
    Ok((low.len() >= 3).then(|| [0, 1, 2].map(|axis| [low[axis], high[axis]])))
}

/// Writes the records that the merged hierarchy needs, and returns their number.
pub(super) fn join_records(
    parts: &[MergePart<'_>],
    schema: &Schema,
    (folder, manifest): (&Folder, &Manifest),
    runtime: &Runtime,
) -> Result<usize> {
    let (mut files, mut first_row) = (RecordFiles::open(folder, manifest, schema.stride)?, 0);
    for part in parts {
        part.with(|part| {
            let table = part.levels()[0].cloud().records.table();
            let table = table.ok_or_else(|| part.stack.damaged(super::store::RECORDS))?;
            let conversion = Conversion::new(&table.schema, schema);
            table.pieces(|rows, records| {
                runtime.check()?;
                let rows = rows.iter().map(|&row| first_row + row as usize);
                let (Some(conversion), mut converted) = (&conversion, Vec::new()) else {
                    return files.offer(rows, records);
                };
                let done = conversion.apply(records, &mut converted);
                done.map_err(Error::malformed(part.folder()))?;
                files.offer(rows, &converted)
            })?;
            first_row += part.point_count();
            Ok(())
        })?;
    }
    files.seal()
}
