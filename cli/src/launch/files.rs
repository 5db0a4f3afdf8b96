//! The files of a cluster, as Hadoop's file shell shows them.

use std::io::Read;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use pathroll_common::input::{BlockReader, Sample, files};
use tempfile::TempPath;

/// A way to reach the files of a cluster. Each path is a pattern, as for `hadoop fs`.
pub trait ClusterFiles: Sync {
    /// Runs `hadoop fs`, and returns what it printed.
    fn fs(&self, arguments: &[&str]) -> Result<Vec<u8>>;

    /// Writes a small file.
    fn put(&self, path: &str, text: &str) -> Result<()>;

    /// Copies a file to this machine, for as long as what is returned lasts.
    fn fetch(&self, path: &str) -> Result<TempPath>;

    /// The first whole lines of a file, as tasks get them.
    fn head(&self, path: &str) -> Result<Vec<u8>>;

    /// All that is in or under `paths`.
    fn list(&self, paths: &[String]) -> Result<Vec<Listed>> {
        let arguments: Vec<_> =
            ["-ls", "-R"].into_iter().chain(paths.iter().map(String::as_str)).collect();
        Ok(Listed::parse_all(&self.fs(&arguments)?))
    }

    /// As [`ClusterFiles::list`], for a path that need not exist.
    fn list_if_there(&self, path: &str) -> Result<Option<Vec<Listed>>> {
        match self.list(&[path.to_owned()]) {
            Err(error) if error.to_string().ends_with("No such file or directory") => Ok(None),
            listed => listed.map(Some),
        }
    }

    /// What patterns match themselves, without all that is under it.
    fn matches(&self, patterns: &[&str]) -> Result<Vec<Listed>> {
        Ok(Listed::parse_all(&self.fs(&[&["-ls", "-d"], patterns].concat())?))
    }

    /// Removes what a failed job has written.
    fn discard(&self, path: &str) -> Result<()> {
        self.fs(&["-rm", "-r", "-f", "-skipTrash", path]).map(drop)
    }
}

/// Fails if the file shell did. Its exit code does not always say so.
pub fn check_shell(action: &str, succeeded: bool, errors: &str) -> Result<()> {
    let prefix = format!("{}: ", &action[1..]);
    let complaints: Vec<_> = errors.lines().filter_map(|line| line.strip_prefix(&prefix)).collect();
    ensure!(complaints.is_empty(), "{}", complaints.join("; "));
    let start: Vec<_> = errors.lines().take(5).collect();
    ensure!(succeeded, "hadoop fs {action} failed: {}", start.join("; "));
    Ok(())
}

/// The first whole lines of a stream, and whether they are all of it.
pub fn first_lines(stream: impl Read + Send + 'static) -> Result<(Vec<u8>, bool)> {
    let mut reader = BlockReader::new(Box::new(stream), 0);
    Ok((reader.peek(Sample::BYTES)?.to_vec(), reader.has_ended()))
}

/// A line of `hadoop fs -ls`.
#[derive(Debug)]
pub struct Listed {
    pub path: String,
    pub size: u64,
    pub modified: String,
    pub is_folder: bool,
}

impl Listed {
    fn parse_all(listing: &[u8]) -> Vec<Self> {
        listing.to_str_lossy().lines().filter_map(Self::parse).collect()
    }

    /// Some file systems leave out owner and group, so the date is the landmark.
    fn parse(line: &str) -> Option<Self> {
        let is_time = |window: &[u8]| {
            window
                .iter()
                .zip(b" 0000-00-00 00:00 ")
                .all(|(byte, shape)| byte == shape || (*shape == b'0' && byte.is_ascii_digit()))
        };
        let at = line.as_bytes().windows(18).position(is_time)?;
        let size = line[..at].rsplit(' ').next()?.parse().ok()?;
        Some(Self {
            path: line[at + 18..].to_owned(),
            size,
            modified: line[at..at + 18].to_owned(),
            is_folder: line.starts_with('d'),
        })
    }

    pub fn is_hidden(&self) -> bool {
        self.path.rsplit('/').next().is_some_and(|name| files::is_hidden(name.as_bytes()))
    }
}

/// Whether Hadoop has a codec for a file's suffix.
pub fn is_compressed(path: &str) -> bool {
    [".gz", ".bz2", ".zst", ".deflate", ".lz4", ".snappy", ".lzo"]
        .iter()
        .any(|suffix| path.to_lowercase().ends_with(suffix))
}
