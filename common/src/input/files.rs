//! Finds the input files and opens them as text.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::WalkDir;

use crate::bail_data;
use crate::error::{Error, IoResultExt, Result};

/// The name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// Bytes of text, whatever they were stored as.
pub type TextStream = Box<dyn Read + Send>;

/// Whether Hadoop leaves a file of this name out of a folder's input.
pub fn is_hidden(name: &[u8]) -> bool {
    matches!(name, [b'_' | b'.', ..])
}

/// The files named, and those in the folders named; standard input if there are no names.
pub fn list(names: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for name in names {
        if name.as_os_str() == STANDARD_INPUT
            || !name.metadata().or_fail(|| format!("cannot read {}", name.display()))?.is_dir()
        {
            files.push(name.clone());
            continue;
        }
        let walk =
            WalkDir::new(name).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name().as_bytes()))
        {
            let entry = entry.map_err(|error| {
                let place = error.path().unwrap_or(name).display().to_string();
                let cause = error
                    .into_io_error()
                    .unwrap_or_else(|| io::Error::other("it links to a folder above it"));
                Error::io(format_args!("cannot read all of {}: {place}", name.display()), &cause)
            })?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
    }
    files.extend(names.is_empty().then(|| STANDARD_INPUT.into()));
    Ok(files)
}

/// Opens a file, or standard input, as it is stored.
pub fn open(name: &Path) -> io::Result<File> {
    let file = if name.as_os_str() == STANDARD_INPUT {
        io::stdin().as_fd().try_clone_to_owned()?.into()
    } else {
        File::open(name)?
    };
    widen_pipe(&file);
    Ok(file)
}

/// If `file` is a pipe, lets both of its ends work longer between waits.
pub fn widen_pipe(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(file, 1 << 20);
}

/// The ways in which a file can be compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.bz2`
    Bzip2,
    /// `.zst`
    Zstd,
}

impl Compression {
    /// The compression that a file's suffix names. Hadoop goes by the suffix too.
    pub fn of(name: &Path) -> Option<Self> {
        match name.extension()?.to_ascii_lowercase().as_bytes() {
            b"gz" => Some(Self::Gzip),
            b"bz2" => Some(Self::Bzip2),
            b"zst" => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Decompresses a file if its name says that it is compressed.
pub fn decompress(name: &Path, stored: impl Read + Send + 'static) -> io::Result<TextStream> {
    let buffered = |stored| io::BufReader::with_capacity(64 << 10, stored);
    Ok(match Compression::of(name) {
        Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(stored))),
        Some(Compression::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(stored))),
        Some(Compression::Zstd) => Box::new(zstd::Decoder::with_buffer(buffered(stored))?),
        None => Box::new(stored),
    })
}

/// Turns UTF-16 that has its mark into UTF-8. All other bytes pass unchanged.
pub fn decode(bytes: TextStream) -> TextStream {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// Fails if a file that starts with `head` is not text.
pub fn refuse_binary(head: &[u8]) -> Result<()> {
    match binary_format(head) {
        Some(advice) => bail_data!("{advice}"),
        None => Ok(()),
    }
}

/// If `head` starts a known binary format, what that is and what to do.
fn binary_format(head: &[u8]) -> Option<&'static str> {
    const EXPORT: &str = "this is a workbook or a zip archive; save or unpack it as CSV";
    Some(match head {
        [b'P', b'A', b'R', b'1', 0..=0x1f, ..] => "this is Parquet; export it as CSV or TSV",
        [b'O', b'R', b'C', rest @ ..] if rest.iter().take(64).any(|&byte| byte < 9) => {
            "this is ORC; export it as CSV or TSV"
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => EXPORT,
        [0x1f, 0x8b, ..] => {
            "this is gzip; give it as a file whose name ends in .gz, or pipe it through zcat"
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            "this is bzip2; give it as a file whose name ends in .bz2"
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "this is Zstandard; give it as a file whose name ends in .zst"
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] | [0x04, 0x22, 0x4d, 0x18, ..] => {
            "this is xz or lz4; decompress it into a pipe"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            "this is UTF-16, which Hadoop cannot split into lines; convert it to UTF-8"
        }
        [0, _, 0, _, 0, _, ..] | [_, 0, _, 0, _, 0, ..] => {
            "this is UTF-16 without a byte-order mark, or UTF-32; convert it to UTF-8"
        }
        _ => return None,
    })
}
