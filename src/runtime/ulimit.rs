//! The limits that `ulimit -v` and `ulimit -d` set on a process's memory, which Linux enforces.
#![allow(unsafe_code)]

/// The bytes left under the tighter limit. Without a limit, this reads no file.
#[cfg(target_os = "linux")]
pub(super) fn room() -> Option<u64> {
    let left = |(resource, line): (_, &str)| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the call only writes to `limit`, and leaves it as it is if it fails.
        unsafe { libc::getrlimit(resource, &raw mut limit) };
        let limit = (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)?;
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let used = status.split_once(line)?.1.split_whitespace().next()?;
        Some(limit.saturating_sub(used.parse::<u64>().ok()? * 1024))
    };
    [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")]
        .into_iter()
        .filter_map(left)
        .min()
}

/// Under such a limit, makes all threads from now on share two heaps. glibc would set aside 64 MB
/// of address space for each of up to eight heaps a core, and never give it back.
#[allow(dead_code, reason = "the bindings use it")]
pub(crate) fn share_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if room().is_some() {
        // SAFETY: this setting only limits the heaps that later allocations may create.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn room() -> Option<u64> {
    None
}
