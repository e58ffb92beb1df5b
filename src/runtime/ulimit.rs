//! The limits that `ulimit -v` and `ulimit -d` set on a process's memory, as Linux shows them.

/// Each limit's line in `limits`, in bytes, and the line of its use in `status`, in kilobytes.
const LINES: [(&str, &str); 2] = [
    ("Max address space", "VmSize:"),
    ("Max data size", "VmData:"),
];

/// The bytes left under the tighter limit, given the text of `/proc/self/limits` and `status`.
pub(super) fn room(limits: &str, status: &str) -> Option<u64> {
    let number = |text: &str, name: &str| -> Option<u64> {
        let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
        rest.split_whitespace().next()?.parse().ok()
    };
    let left = |&(limit, used): &(&str, &str)| {
        Some(number(limits, limit)?.saturating_sub(number(status, used)? * 1024))
    };
    LINES.iter().filter_map(left).min()
}
