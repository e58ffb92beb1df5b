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
    /// The values in `bytes`: borrowed if they lie, aligned, in `mapping`, and otherwise copied.
    pub fn new(bytes: &[u8], mapping: Option<&Arc<Mapping>>) -> Self {
        match mapping {
            Some(mapping) if bytemuck::try_cast_slice::<u8, T>(bytes).is_ok() => {
                let start = bytes.as_ptr().addr() - mapping.as_ptr().addr();
                Self::Mapped(Arc::clone(mapping), start..start + bytes.len())
            }
            _ => Self::Owned(bytemuck::pod_collect_to_vec(bytes)),
        }
    }

    /// Takes these values out of resident memory, if they are mapped.
    pub fn release(&self, values: Range<usize>) {
        if let Self::Mapped(mapping, bytes) = self {
            let byte = |value| bytes.start + value * size_of::<T>();
            mapping.release(byte(values.start)..byte(values.end));
        }
    }

    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Self::Mapped(..) = self {
            *self = Self::Owned(self.to_vec());
        }
        match self {
            Self::Owned(values) => values,
            Self::Mapped(..) => unreachable!("it was just copied"),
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

impl<T> Default for Stored<T> {
    fn default() -> Self {
        Self::Owned(Vec::new())
    }
}

impl<T> From<Vec<T>> for Stored<T> {
    fn from(values: Vec<T>) -> Self {
        Self::Owned(values)
    }
}
