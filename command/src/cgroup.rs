//! The limit on memory that a container or a service puts on this process.

use std::fs;
use std::path::Path;

/// The usual default keeps a run within this.
const AMPLE: usize = 1 << 30;

/// The memory for keys and states, if the usual default would not fit the limit. Buffers, code and
/// the output on its way to disk need the rest.
pub fn default_memory() -> Option<usize> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    limit(&groups, Path::new("/sys/fs/cgroup"))
        .filter(|&limit| limit <= AMPLE)
        .map(|limit| limit / 8 * 5)
}

/// The lowest limit of our group and those above it, in either version of cgroups.
fn limit(groups: &str, root: &Path) -> Option<usize> {
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read = |group: &Path| {
            fs::read_to_string(root.join(controllers).join(group).join(file))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_a_group_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "500\n"),
            ("memory/memory.limit_in_bytes", "300\n"),
        ] {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), text).unwrap();
        }
        assert_eq!(limit("0::/a/b\n", root.path()), Some(500));
        assert_eq!(limit("5:cpu:/a\n4:memory:/docker/not-mounted\n", root.path()), Some(300));
        assert_eq!(limit("0::/\n", root.path()), None);
    }
}
