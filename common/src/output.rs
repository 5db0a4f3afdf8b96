//! Where bytes go: standard output, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, linkat};

use crate::input::files;
use crate::system::parallel::lock;
use crate::usage;

/// An output that threads can share.
pub struct Output {
    /// The file, and how many bytes it got.
    file: Mutex<(File, usize)>,
    name: String,
    /// The name that the file gets once it is whole. Until then it has none, so no signal can
    /// leave it behind.
    target: Option<PathBuf>,
}

impl Output {
    /// Standard output.
    pub fn standard() -> Result<Self> {
        let descriptor = io::stdout().as_fd().try_clone_to_owned();
        let file = File::from(descriptor.context("cannot write to standard output")?);
        files::widen_pipe(&file);
        Ok(Self { file: Mutex::new((file, 0)), name: "standard output".to_owned(), target: None })
    }

    /// Writes to `name` if there is one, which may not be among `inputs`.
    pub fn open<'a>(
        name: Option<&Path>,
        mut inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let Some(name) = name.filter(|name| !["-", "/dev/stdout"].map(Path::new).contains(name))
        else {
            return Self::standard();
        };
        let cannot_write = || format!("cannot write to {}", name.display());
        let existing = fs::metadata(name).ok();
        let is_descriptor =
            ["/dev/fd", "/dev/stderr", "/proc"].iter().any(|start| name.starts_with(start));
        let (file, target) = match &existing {
            Some(existing) if !existing.is_file() || is_descriptor => {
                (File::options().append(true).open(name), None)
            }
            _ => {
                // A link is followed, also to a file that is yet to be made.
                let linked = fs::read_link(name).map_or(name.into(), |to| name.with_file_name(to));
                let target = fs::canonicalize(name)
                    .or_else(|_| std::path::absolute(linked))
                    .with_context(cannot_write)?;
                (tempfile::tempfile_in(target.parent().unwrap_or(&target)), Some(target))
            }
        };
        let file = file.with_context(cannot_write)?;
        if let Some(existing) = existing.filter(fs::Metadata::is_file) {
            let is_output = |input: &PathBuf| {
                let input = if input.as_os_str() == files::STANDARD_INPUT {
                    Path::new("/dev/stdin")
                } else {
                    input
                };
                input.metadata().is_ok_and(|input| {
                    (input.dev(), input.ino()) == (existing.dev(), existing.ino())
                })
            };
            if inputs.any(is_output) {
                usage!("--output {} is also an input; name another file", name.display());
            }
            file.set_permissions(existing.permissions()).with_context(cannot_write)?;
        }
        Ok(Self { file: Mutex::new((file, 0)), name: name.display().to_string(), target })
    }

    /// Writes bytes, with no other thread's between them.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let (file, written) = &mut *lock(&self.file);
        *written += bytes.len();
        file.write_all(bytes).with_context(|| format!("cannot write to {}", self.name))
    }

    /// Whether nothing was written yet.
    pub fn is_empty(&self) -> bool {
        lock(&self.file).1 == 0
    }

    /// Declares the output whole.
    pub fn commit(&self) -> Result<()> {
        let Some(target) = &self.target else { return Ok(()) };
        name_file(&lock(&self.file).0, target)
            .with_context(|| format!("cannot write to {}", self.name))
    }
}

fn name_file(mut file: &File, target: &Path) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| {
        linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from)
    };
    let mut names = tempfile::Builder::new();
    let named = match names.make_in(folder, link) {
        Ok(linked) => linked.into_temp_path(),
        // Some file systems, such as NFS, cannot give a name to a file that has none.
        Err(_) => {
            let mut copy = names.permissions(file.metadata()?.permissions()).tempfile_in(folder)?;
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
            copy.into_temp_path()
        }
    };
    Ok(named.persist(target)?)
}
