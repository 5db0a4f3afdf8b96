//! Where bytes go: a stream, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::fs::{AtFlags, CWD, linkat};

use crate::bail_usage;
use crate::error::{IoResultExt, Result};
use crate::input::Compression;
use crate::input::files::STANDARD_INPUT;
use crate::parallel::lock;

/// An output that threads can share.
pub trait Output: Sync {
    /// Writes bytes, with no other thread's bytes between them.
    fn write(&self, bytes: &[u8]) -> Result<()>;

    /// Declares the output whole.
    fn commit(&self) -> Result<()>;

    /// Fails if writing would replace one of these files.
    fn refuse_to_replace(&self, _inputs: &[PathBuf]) -> Result<()> {
        Ok(())
    }
}

/// Any writer as an output.
pub struct Stream<W> {
    name: String,
    writer: Mutex<W>,
}

impl<W> Stream<W> {
    /// The `name` is for messages.
    pub fn new(name: &str, writer: W) -> Self {
        Self { name: name.to_owned(), writer: Mutex::new(writer) }
    }

    /// Gives the writer back.
    pub fn into_inner(self) -> W {
        self.writer.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn failure(&self) -> String {
        format!("cannot write to {}", self.name)
    }
}

impl<W: Write> Stream<W> {
    /// Writes bytes if it can, and lets no other thread write before `end` has returned.
    pub fn write_last(&self, bytes: &[u8], end: impl FnOnce()) {
        let mut writer = lock(&self.writer);
        let _ = writer.write_all(bytes);
        end();
    }
}

impl<W: Write + Send> Output for Stream<W> {
    fn write(&self, bytes: &[u8]) -> Result<()> {
        lock(&self.writer).write_all(bytes).or_fail(|| self.failure())
    }

    fn commit(&self) -> Result<()> {
        lock(&self.writer).flush().or_fail(|| self.failure())
    }
}

/// A file that has no name until it is committed, so that no failure and no signal can leave part
/// of it behind. It is compressed if its name asks for that.
pub struct OutputFile {
    stream: Stream<Encoder>,
    /// The name that it gets. A device or a pipe has none: it is written to as it is.
    target: Option<PathBuf>,
    /// The file that has that name now.
    replaced: Option<fs::Metadata>,
}

impl OutputFile {
    /// Starts the file that will be called `name`.
    pub fn create(name: &Path) -> Result<Self> {
        let failure = || format!("cannot write to {}", name.display());
        let existing = fs::metadata(name).ok();
        let is_descriptor =
            ["/dev/fd", "/dev/stderr", "/proc"].iter().any(|start| name.starts_with(start));
        let (file, target) = if existing.as_ref().is_some_and(|it| !it.is_file() || is_descriptor) {
            (File::options().append(true).open(name), None)
        } else {
            // A link is followed, also to a file that is yet to be made.
            let linked = fs::read_link(name).map_or(name.into(), |to| name.with_file_name(to));
            let target =
                fs::canonicalize(name).or_else(|_| std::path::absolute(linked)).or_fail(failure)?;
            (tempfile::tempfile_in(target.parent().unwrap_or(&target)), Some(target))
        };
        let (file, replaced) = (file.or_fail(failure)?, existing.filter(fs::Metadata::is_file));
        if let Some(replaced) = &replaced {
            file.set_permissions(replaced.permissions()).or_fail(failure)?;
        }
        let encoder = Encoder::new(file, Compression::of(name)).or_fail(failure)?;
        Ok(Self { stream: Stream::new(&name.display().to_string(), encoder), target, replaced })
    }
}

impl Output for OutputFile {
    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.stream.write(bytes)
    }

    fn commit(&self) -> Result<()> {
        let publish = |file: &File| self.target.as_ref().map_or(Ok(()), |name| link(file, name));
        lock(&self.stream.writer).finish().and_then(publish).or_fail(|| self.stream.failure())
    }

    fn refuse_to_replace(&self, inputs: &[PathBuf]) -> Result<()> {
        let Some(replaced) = &self.replaced else { return Ok(()) };
        let is_replaced = |input: &PathBuf| {
            let is_piped = input.as_os_str() == STANDARD_INPUT;
            let about = fs::metadata(if is_piped { Path::new("/dev/stdin") } else { input });
            about.is_ok_and(|it| (it.dev(), it.ino()) == (replaced.dev(), replaced.ino()))
        };
        if inputs.iter().any(is_replaced) {
            bail_usage!("--output {} is also an input; name another file", self.stream.name);
        }
        Ok(())
    }
}

enum Encoder {
    Plain(File),
    Gzip(flate2::write::GzEncoder<File>),
    Deflate(flate2::write::ZlibEncoder<File>),
    Bzip2(bzip2::write::BzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Encoder {
    fn new(file: File, compression: Option<Compression>) -> io::Result<Self> {
        Ok(match compression {
            None => Self::Plain(file),
            Some(Compression::Gzip) => {
                Self::Gzip(flate2::write::GzEncoder::new(file, flate2::Compression::new(2)))
            }
            Some(Compression::Deflate) => {
                Self::Deflate(flate2::write::ZlibEncoder::new(file, flate2::Compression::new(2)))
            }
            Some(Compression::Bzip2) => {
                Self::Bzip2(bzip2::write::BzEncoder::new(file, bzip2::Compression::default()))
            }
            Some(Compression::Zstd) => Self::Zstd(zstd::Encoder::new(file, 0)?),
        })
    }

    fn finish(&mut self) -> io::Result<&File> {
        match self {
            Self::Plain(file) => Ok(file),
            Self::Gzip(encoder) => encoder.try_finish().map(|()| encoder.get_ref()),
            Self::Deflate(encoder) => encoder.try_finish().map(|()| encoder.get_ref()),
            Self::Bzip2(encoder) => encoder.try_finish().map(|()| encoder.get_ref()),
            Self::Zstd(encoder) => encoder.do_finish().map(|()| encoder.get_ref()),
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Deflate(encoder) => encoder.write(bytes),
            Self::Bzip2(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives a file that has no name the name `target`, in one step.
fn link(mut file: &File, target: &Path) -> io::Result<()> {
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
