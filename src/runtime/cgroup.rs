//! The memory limits that containers, batch schedulers and systemd set on Linux.

use std::path::Path;

/// Where one version of control groups keeps a limit, and the memory that counts against it
/// and cannot be reclaimed.
struct Version {
    mount: &'static str,
    limit: &'static str,
    held: [&'static str; 2],
}

const V1: Version = Version {
    mount: "/sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    held: ["total_rss", "total_shmem"],
};
const V2: Version = Version {
    mount: "/sys/fs/cgroup",
    limit: "memory.max",
    held: ["anon", "shmem"],
};

/// The bytes left under the tightest limit on this process's group and those above it.
pub(super) fn room(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let room_in = |version: &Version, group: &Path| {
        let folder = Path::new(version.mount).join(group);
        let limit: u64 = read(&folder.join(version.limit))?.trim().parse().ok()?;
        let statistics = read(&folder.join("memory.stat")).unwrap_or_default();
        let held = (statistics.lines().filter_map(|line| line.split_once(' ')))
            .filter(|(name, _)| version.held.contains(name))
            .filter_map(|(_, bytes)| bytes.parse::<u64>().ok());
        Some(limit.saturating_sub(held.sum()))
    };
    let room_above = |membership: &str| {
        let (controllers, group) = membership.split_once(':')?.1.split_once(':')?;
        let version = match controllers {
            "" => &V2,
            _ if controllers.split(',').any(|name| name == "memory") => &V1,
            _ => return None,
        };
        // A container may see its own group at the mount, whatever name it has outside.
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| room_in(version, group)).min()
    };
    let memberships = read(Path::new("/proc/self/cgroup"))?;
    memberships.lines().filter_map(room_above).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room_with(files: &[(&str, &str)]) -> Option<u64> {
        room(|path| {
            let file = files.iter().find(|(name, _)| Path::new(name) == path);
            file.map(|(_, text)| (*text).to_owned())
        })
    }

    #[test]
    fn the_tightest_limit_above_counts_and_cached_files_do_not() {
        let files = [
            ("/proc/self/cgroup", "0::/slurm/job/step\n"),
            ("/sys/fs/cgroup/slurm/job/step/memory.max", "max\n"),
            ("/sys/fs/cgroup/slurm/job/memory.max", "1000\n"),
            (
                "/sys/fs/cgroup/slurm/job/memory.stat",
                "anon 300\nfile 600\nshmem 50\n",
            ),
            ("/sys/fs/cgroup/slurm/memory.max", "5000\n"),
        ];
        assert_eq!(room_with(&files), Some(650));
        assert_eq!(room_with(&files[..2]), None);
    }

    #[test]
    fn a_container_finds_its_limit_at_the_mount() {
        let files = [
            (
                "/proc/self/cgroup",
                "5:cpu,cpuacct:/\n4:memory:/docker/abc\n0::/\n",
            ),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"),
            (
                "/sys/fs/cgroup/memory/memory.stat",
                "rss 1\ntotal_rss 500\n",
            ),
        ];
        assert_eq!(room_with(&files), Some(1500));
    }
}
