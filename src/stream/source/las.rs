//! LAS, mapped, and LAZ, decompressed as it is read. The header's bounds are never used.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use laz::{LazVlr, ParLasZipDecompressor};

use super::PointSource;
use super::records::{Field, Layout, Records, Scalar};
use crate::runtime::Mapping;
use crate::{Error, Result};

/// The shortest point record, that of format 0.
const LEAST_STRIDE: usize = 20;
/// LASzip marks a file by these bits of its point format.
const COMPRESSED: u8 = 0b1100_0000;

type Failure = Box<dyn std::error::Error>;

pub(super) fn open(path: &Path) -> Result<Box<dyn PointSource>> {
    let mapping = Mapping::open(path)?;
    let header = las::raw::Header::read_from(&mapping[..]).map_err(|error| {
        Error::malformed(path)(format_args!("it has no valid LAS header: {error}"))
    })?;
    let stride = usize::from(header.point_data_record_length);
    let transforms = [
        (header.x_scale_factor, header.x_offset),
        (header.y_scale_factor, header.y_offset),
        (header.z_scale_factor, header.z_offset),
    ];
    if stride < LEAST_STRIDE || transforms.iter().any(|(scale, _)| !scale.is_normal()) {
        return Err(Error::malformed(path)(
            "its header gives an impossible record length or scale",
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
    let extended = header.large_file.map(|large| large.number_of_point_records);
    let len = extended.filter(|&len| len > 0);
    let len = len.unwrap_or(header.number_of_point_records.into()) as usize;
    if header.point_data_record_format & COMPRESSED != 0 {
        return Ok(Box::new(Compressed {
            decompressor: guarded(path, || decompressor(path, &mapping, &header))?,
            layout,
            path: path.into(),
            remaining: len,
        }));
    }
    // Records that follow the points must not be read as points.
    let start = header.offset_to_point_data as usize;
    let evlrs = header.evlr.map(|evlr| evlr.start_of_first_evlr as usize);
    let end = evlrs.filter(|&end| end >= start).unwrap_or(usize::MAX);
    let held = end.min(mapping.len()).saturating_sub(start) / stride;
    Records::open(path, mapping, layout, start, (len, held))
}

struct Compressed {
    decompressor: ParLasZipDecompressor<BufReader<File>>,
    layout: Layout,
    path: PathBuf,
    remaining: usize,
}

/// Starts decompressing at the first point.
fn decompressor(
    path: &Path,
    bytes: &[u8],
    header: &las::raw::Header,
) -> Result<ParLasZipDecompressor<BufReader<File>>, Failure> {
    let mut records = bytes.get(header.header_size.into()..).unwrap_or_default();
    let settings = loop {
        let record = las::Vlr::new(las::raw::Vlr::read_from(&mut records, false)?);
        if las::laz::is_laszip_vlr(&record) {
            break LazVlr::from_buffer(&record.data)?;
        }
    };
    if settings.items_size() != u64::from(header.point_data_record_length) {
        return Err("its record lengths disagree".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(header.offset_to_point_data.into()))?;
    Ok(ParLasZipDecompressor::new(file, settings)?)
}

/// Runs the decompressor, which may panic on damaged data.
fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("bad data".into()));
    result.map_err(|cause| {
        Error::malformed(path)(format_args!(
            "it is damaged, cut short, or holds fewer points than its header claims ({cause})"
        ))
    })
}

impl PointSource for Compressed {
    fn dimension(&self) -> usize {
        self.layout.fields.len()
    }

    fn len_hint(&self) -> Option<usize> {
        Some(self.remaining)
    }

    fn read(&mut self, limit: usize, values: &mut Vec<f64>) -> Result<()> {
        const STEP_BYTES: usize = 32 << 20;
        let len = (limit.min(self.remaining)).min(STEP_BYTES / self.layout.stride);
        let mut bytes = vec![0; len * self.layout.stride];
        guarded(&self.path, || {
            Ok(self.decompressor.decompress_many(&mut bytes)?)
        })?;
        self.layout.decode(&bytes, len, values);
        self.remaining -= len;
        Ok(())
    }
}
