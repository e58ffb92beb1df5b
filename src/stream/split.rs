//! Splitting points k-d fashion into compact parts of equal size.

use super::points::Points;

/// Below this many points, handing a half to another thread costs more than it saves.
const PARALLEL_LEN: usize = 8192;
const SAMPLES: usize = 64;

/// A point's row in the low half. The high half is scratch space for a sort key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    /// One for each of `len` rows.
    pub fn all(len: usize) -> Vec<Self> {
        (0..len as u64).map(Self).collect()
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        self.0 as u32 as usize
    }

    /// An entry that sorts by `key`, then by row.
    #[inline(always)]
    fn with_key(self, key: f32) -> Self {
        let bits = key.to_bits();
        let ordered = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
        Self(u64::from(ordered) << 32 | self.row() as u64)
    }
}

/// Splits `entries` into `parts` runs whose points lie together.
pub(super) fn split<'a>(
    points: Points<'_>,
    entries: &'a mut [Entry],
    parts: usize,
) -> Vec<&'a [Entry]> {
    if parts <= 1 {
        return vec![entries];
    }
    let (len, first_parts) = (entries.len(), parts / 2);
    let first_len = (len as u64 * first_parts as u64 / parts as u64) as usize;
    bisect(points, entries, first_len);
    let (first, second) = entries.split_at_mut(first_len);
    let half = |entries, parts| split(points, entries, parts);
    let (mut first, second) = if len < PARALLEL_LEN {
        (half(first, first_parts), half(second, parts - first_parts))
    } else {
        rayon::join(
            || half(first, first_parts),
            || half(second, parts - first_parts),
        )
    };
    first.extend(second);
    first
}

/// Puts first the `count` entries that are lowest on the widest axis, and returns that axis.
pub(super) fn bisect(points: Points<'_>, entries: &mut [Entry], count: usize) -> usize {
    let (axis, median, width) = widest_axis(points, entries);
    // Single precision is finest near 0, so measuring from the median keeps the cut sharp.
    let scale = if width.is_normal() { 1.0 / width } else { 1.0 };
    for entry in entries.iter_mut() {
        let coordinate = points.values[entry.row() * points.dimension + axis];
        *entry = entry.with_key(((coordinate - median) * scale) as f32);
    }
    entries.select_nth_unstable(count);
    axis
}

/// The axis, its median and its width. The width leaves out both tails, where outliers are.
fn widest_axis(points: Points<'_>, entries: &[Entry]) -> (usize, f64, f64) {
    // Steps of the golden ratio cannot fall in time with the lines of a scan.
    const STEP: f64 = 0.618_033_988_749_895;
    let count = (entries.len() / 4).clamp(8, SAMPLES);
    let rows: [usize; SAMPLES] = std::array::from_fn(|sample| {
        let turns = sample as f64 * STEP;
        entries[((turns - f64::from(turns as u32)) * entries.len() as f64) as usize].row()
    });
    let mut widest = (0, 0.0, -1.0);
    let values = &mut [0.0; SAMPLES][..count];
    for axis in 0..points.dimension {
        for (value, &row) in values.iter_mut().zip(&rows) {
            *value = points.row(row)[axis];
        }
        values.sort_unstable_by(f64::total_cmp);
        let width = values[count - 1 - count / 16] - values[count / 16];
        if width > widest.2 {
            widest = (axis, values[count / 2], width);
        }
    }
    widest
}
