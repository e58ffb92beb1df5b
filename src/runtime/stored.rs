//! Arrays that are either in memory or part of a mapped file.

use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;

use super::Mapping;

#[derive(Clone, Debug)]
pub(crate) enum Stored<T> {
    Owned(Vec<T>),
    /// Bytes that are aligned for `T`.
    Mapped(Arc<Mapping>, Range<usize>),
}

impl<T: Pod> Stored<T> {
    /// The values in `bytes`, which lie in `mapping`. They are copied only if they are not aligned.
    pub fn new(bytes: &[u8], mapping: &Arc<Mapping>) -> Self {
        if bytemuck::try_cast_slice::<u8, T>(bytes).is_err() {
            return Self::Owned(bytemuck::pod_collect_to_vec(bytes));
        }
        let start = bytes.as_ptr().addr() - mapping.as_ptr().addr();
        Self::Mapped(Arc::clone(mapping), start..start + bytes.len())
    }

    /// Takes these values out of resident memory, if they are mapped.
    pub fn release(&self, values: Range<usize>) {
        if let Self::Mapped(mapping, bytes) = self {
            let byte = |value| bytes.start + value * size_of::<T>();
            mapping.release(byte(values.start)..byte(values.end));
        }
    }
}

impl<T: Pod> Deref for Stored<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Owned(values) => values,
            Self::Mapped(mapping, bytes) => bytemuck::cast_slice(&mapping[bytes.clone()]),
        }
    }
}

impl<T> From<Vec<T>> for Stored<T> {
    fn from(values: Vec<T>) -> Self {
        Self::Owned(values)
    }
}
