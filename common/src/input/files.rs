//! Finds the input files and opens them as text.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use crate::context::Context;
use crate::error::{Error, IoResultExt, Result};
use crate::{bail_data, data_error};

/// The name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// Bytes of text, whatever they were stored as.
pub type TextStream = Box<dyn Read + Send>;

/// Whether Hadoop leaves a file of this name out of a folder's input.
pub fn is_hidden(name: &[u8]) -> bool {
    matches!(name, [b'_' | b'.', ..])
}

/// The file that Hadoop writes into an output folder last of all.
pub const SUCCESS: &str = "_SUCCESS";

/// The file in which a cluster's output holds its job.
pub const JOB_COPY: &str = "_pathroll.toml";

/// The files named, and those in the folders named; standard input if there are no names.
pub fn list(names: &[PathBuf], context: &Context) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for name in names {
        if name.as_os_str() != STANDARD_INPUT
            && name.metadata().or_fail(|| format!("cannot read {}", name.display()))?.is_dir()
        {
            files.extend(list_folder(name, context)?);
        } else {
            files.push(name.clone());
        }
    }
    refuse_repeats(&files)?;
    files.extend(names.is_empty().then(|| STANDARD_INPUT.into()));
    Ok(files)
}

/// As [`list`], for what a job has written. The parts of a job that never finished are no result.
pub fn list_outputs(names: &[PathBuf], context: &Context) -> Result<Vec<PathBuf>> {
    let files = list(names, context)?;
    let is_unfinished = |file: &&PathBuf| {
        is_part(file.file_name().unwrap_or_default().as_bytes())
            && !names.contains(file)
            && !file.with_file_name(SUCCESS).exists()
    };
    match files.iter().find(is_unfinished) {
        Some(file) => Err(unfinished(&file.display().to_string())),
        None => Ok(files),
    }
}

/// Whether a name is that of a task's output, such as `part-00000` or `part-r-00000`.
pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"part-") && name.iter().filter(|byte| byte.is_ascii_digit()).count() >= 5
}

/// The error for a part that has no [`SUCCESS`] beside it.
pub fn unfinished(part: &str) -> Error {
    data_error!(
        "{part} has no {SUCCESS} beside it, so its job may not have finished; if it has, name the parts themselves"
    )
}

fn list_folder(folder: &Path, context: &Context) -> Result<Vec<PathBuf>> {
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    let is_read = |entry: &DirEntry| {
        let is_read = entry.depth() == 0 || !is_hidden(entry.file_name().as_bytes());
        skipped.extend((!is_read && !is_marker(entry)).then(|| entry.path().to_owned()));
        is_read
    };
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_read)
    {
        let entry = entry.map_err(|error| {
            let place = error.path().unwrap_or(folder).display().to_string();
            let cause = error
                .into_io_error()
                .unwrap_or_else(|| io::Error::other("it links to a folder above it"));
            Error::io(format_args!("cannot read all of {}: {place}", folder.display()), &cause)
        })?;
        files.extend((!entry.file_type().is_dir()).then(|| entry.into_path()));
    }
    if let Some(first) = skipped.first() {
        let others = if skipped.len() > 1 {
            format!(" and {} more", skipped.len() - 1)
        } else {
            String::new()
        };
        let note = format!(
            "skipped {}{others}, as Hadoop skips names that start with _ or .; name such a file to read it",
            first.display()
        );
        if files.is_empty() {
            bail_data!("{} has nothing else to read: {note}", folder.display());
        }
        context.observer.note(&note);
    }
    Ok(files)
}

/// Whether a hidden file holds no records: it is empty, or programs leave it beside their output.
fn is_marker(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    [SUCCESS, JOB_COPY, ".DS_Store"].contains(&&*name)
        || name.ends_with(".crc")
        || entry.metadata().is_ok_and(|about| about.len() == 0)
}

/// A file that is named twice, or through a link, would be counted twice.
fn refuse_repeats(files: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for file in files.iter().filter(|_| files.len() > 1) {
        let about = file.metadata().ok().filter(|about| about.is_file() && about.len() > 0);
        if let Some(first) = about.and_then(|about| seen.insert((about.dev(), about.ino()), file)) {
            bail_data!(
                "{} and {} are one file, which would be counted twice; name it once",
                first.display(),
                file.display()
            );
        }
    }
    Ok(())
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

/// Turns UTF-16 that has its mark into UTF-8. All other bytes pass unchanged.
pub fn decode(bytes: TextStream) -> TextStream {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}
