//! Large allocations that fail cleanly, aligned scratch space, and shared output.
#![allow(unsafe_code)]

use std::fmt::Display;
use std::fs;
use std::marker::PhantomData;

use bytemuck::Pod;
use sysinfo::System;

use super::{cgroup, ulimit};
use crate::{Bytes, Error, Result};

/// Below this size, asking the system what is free costs more than it can save.
const CHECKED_BYTES: u128 = 64 << 20;
const CACHE_LINE: usize = 64;

/// A need for memory whose size the user's input sets.
pub(crate) struct Allocation<What = String> {
    /// What the memory is for, as the subject of a sentence.
    pub what: What,
    /// What the user can do if it does not fit.
    pub advice: &'static str,
}

impl<What: Display> Allocation<What> {
    /// Fails unless `bytes` are free. The system would grant more, and kill the process later.
    pub fn check(&self, bytes: u128) -> Result<()> {
        if bytes >= CHECKED_BYTES && bytes > free_memory().0 {
            return Err(self.refusal(bytes));
        }
        Ok(())
    }

    /// `len` zeros, whose pages are committed only as they are written.
    pub fn zeros<T: Pod>(&self, len: u128) -> Result<Vec<T>> {
        let bytes = len.saturating_mul(size_of::<T>() as u128);
        self.check(bytes)?;
        let mut values = usize::try_from(len)
            .ok()
            .and_then(|len| bytemuck::try_zeroed_vec(len).ok())
            .ok_or_else(|| self.refusal(bytes))?;
        prefer_huge_pages(&mut values);
        Ok(values)
    }

    /// Makes room for `len` more values.
    pub fn reserve<T>(&self, values: &mut Vec<T>, len: u128) -> Result<()> {
        let bytes = len.saturating_mul(size_of::<T>() as u128);
        self.check(bytes)?;
        // A vector that grows at least doubles.
        let doubled = 2 * (values.capacity() * size_of::<T>()) as u128;
        usize::try_from(len)
            .ok()
            .and_then(|len| values.try_reserve(len).ok())
            .ok_or_else(|| self.refusal(bytes.max(doubled)))?;
        prefer_huge_pages(values.spare_capacity_mut());
        Ok(())
    }

    fn refusal(&self, bytes: u128) -> Error {
        Error::OutOfMemory {
            what: self.what.to_string(),
            needed: Bytes(bytes),
            available: free_memory(),
            advice: self.advice,
        }
    }
}

pub(crate) fn free_memory() -> Bytes {
    let Ok(mut system) = System::new() else {
        return Bytes(u128::MAX);
    };
    system.refresh_memory();
    // A limited group seldom has swap, so none is counted on there.
    let in_container = cgroup::room(|path| fs::read_to_string(path).ok());
    let caps = [in_container, ulimit::room()].into_iter().flatten();
    Bytes(
        caps.fold(system.available_memory() + system.free_swap(), u64::min)
            .into(),
    )
}

/// Faulting a matrix in by small pages can take longer than computing it.
#[cfg(target_os = "linux")]
pub(crate) fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = values.as_mut_ptr().cast::<u8>();
    let start = bytes.align_offset(HUGE_PAGE);
    let len = size_of_val(values).saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies inside `values`, and this advice changes no contents.
        unsafe { libc::madvise(bytes.add(start).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Starts loading `values[index]` into the cache. An index out of range is harmless.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this instruction, which never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Reusable scratch space that starts on a cache line, so that no vector straddles two.
#[derive(Debug, Default)]
pub(crate) struct AlignedBuffer(Vec<u64>);

impl AlignedBuffer {
    /// Room for `len` values, holding whatever an earlier use left there.
    #[inline]
    pub fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let words = (len * size_of::<T>() + CACHE_LINE).div_ceil(size_of::<u64>());
        if self.0.len() < words {
            self.0 = vec![0; words];
        }
        let start = self.0.as_ptr().align_offset(CACHE_LINE);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0[start..]);
        bytemuck::cast_slice_mut(&mut bytes[..len * size_of::<T>()])
    }
}

/// A slice whose interleaved parts are written by several threads.
pub(crate) struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: the only access is through `part`, whose callers keep their parts apart.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    pub fn new(values: &'a mut [T]) -> Self {
        Self {
            start: values.as_mut_ptr(),
            len: values.len(),
            borrow: PhantomData,
        }
    }

    /// The `len` values from `offset` on.
    ///
    /// # Safety
    /// No other part that overlaps this one may be alive.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "the caller promises exclusive use")]
    pub unsafe fn part(&self, offset: usize, len: usize) -> &mut [T] {
        assert!(offset <= self.len && len <= self.len - offset);
        // SAFETY: the range is in bounds, and the caller holds it alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(offset), len) }
    }
}
