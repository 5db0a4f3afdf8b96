//! Names the binaries and the side files for `-files`, wherever they are.

use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use anyhow::{Context, Result};
use pathroll_command::{JobKind, JobOptions};

use super::tasks::{self, MAPPER, REDUCER};

/// Hadoop cannot ship a file whose path has a space, a comma or, in some locales, a letter that is
/// not ASCII, however that is escaped. Such a file is left open for it, and named by its descriptor.
#[derive(Default)]
pub struct Shipment {
    pub uris: Vec<String>,
    inherited: Vec<(OwnedFd, PathBuf)>,
}

impl Shipment {
    pub fn new(job: &JobOptions) -> Result<Self> {
        let (mut shipment, count) =
            (Self::default(), if job.kind == JobKind::Expand { 1 } else { 2 });
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.".contains(&byte);
        let binaries = tasks::binaries()?.into_iter().zip([MAPPER, REDUCER].map(str::to_owned));
        for (shipped, name) in binaries.take(count).chain(tasks::side_files(job)) {
            let shipped = std::path::absolute(shipped)?;
            if let Some(path) = shipped.to_str().filter(|path| path.bytes().all(is_plain)) {
                let fragment =
                    if shipped.ends_with(&name) { String::new() } else { format!("#{name}") };
                shipment.uris.push(format!("file://{path}{fragment}"));
                continue;
            }
            let file = File::open(&shipped);
            // Unlike the original, a duplicate stays open in a child process.
            let open = rustix::io::dup(file.with_context(|| format!("cannot read {name}"))?)?;
            shipment.uris.push(format!("file:///dev/fd/{}#{name}", open.as_raw_fd()));
            shipment.inherited.push((open, shipped));
        }
        Ok(shipment)
    }

    /// What opens the same descriptors in a shell.
    pub fn redirections(&self) -> Result<String> {
        let redirect = |(open, shipped): &(OwnedFd, PathBuf)| {
            Ok(format!(" {}< {}", open.as_raw_fd(), shlex::try_quote(&shipped.to_string_lossy())?))
        };
        self.inherited.iter().map(redirect).collect()
    }
}
