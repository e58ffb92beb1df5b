//! LAS, mapped. The header's bounds are never used.

use std::path::Path;

use las::raw::Header;

use super::PointSource;
use super::records::{Field, Layout, Records, Scalar};
use crate::runtime::Mapping;
use crate::{Error, Result};

/// The shortest point record, that of format 0.
const LEAST_STRIDE: usize = 20;
/// LASzip marks a file by these bits of its point format.
const COMPRESSED: u8 = 0b1100_0000;

pub(super) fn open(path: &Path) -> Result<Box<dyn PointSource>> {
    let mapping = Mapping::open(path)?;
    let header = Header::read_from(&mapping[..]).map_err(|error| {
        Error::malformed(path)(format_args!("it has no valid LAS header: {error}"))
    })?;
    let stride = usize::from(header.point_data_record_length);
    let transforms = [
        (header.x_scale_factor, header.x_offset),
        (header.y_scale_factor, header.y_offset),
        (header.z_scale_factor, header.z_offset),
    ];
    let start = header.offset_to_point_data as usize;
    if stride < LEAST_STRIDE
        || start < usize::from(header.version.header_size())
        || transforms.iter().any(|(scale, _)| !scale.is_normal())
    {
        return Err(Error::malformed(path)(
            "its header gives an impossible record length, scale or start of the points",
        ));
    }
    let field = |(axis, transform)| Field {
        offset: 4 * axis,
        scalar: Scalar::I32,
        transform: Some(transform),
    };
    let layout = Layout {
        stride,
        big_endian: false,
        fields: transforms.into_iter().enumerate().map(field).collect(),
    };
    let len = point_count(&header).map_err(Error::malformed(path))? as usize;
    if header.point_data_record_format & COMPRESSED != 0 {
        return super::laz::open(path, mapping, &header, layout, len);
    }
    // Records that follow the points must not be read as points.
    let later = [
        header.evlr.map(|evlr| evlr.start_of_first_evlr),
        header.start_of_waveform_data_packet_record,
    ];
    let ends = later.into_iter().flatten().map(|end| end as usize);
    let end = ends
        .filter(|&end| end > start)
        .fold(mapping.len(), usize::min);
    let held = end.saturating_sub(start) / stride;
    Records::open(path, mapping, layout, start, (len, held))
}

/// LAS 1.4 has a 64-bit count beside the old one. Either may be left at 0.
fn point_count(header: &Header) -> Result<u64, String> {
    let old = u64::from(header.number_of_point_records);
    match header.large_file.map(|large| large.number_of_point_records) {
        None | Some(0) => Ok(old),
        Some(new) if old == 0 || old == new || new > u32::MAX.into() => Ok(new),
        Some(new) => Err(format!("its header claims both {old} and {new} points")),
    }
}
