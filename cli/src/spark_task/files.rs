//! Puts the files back together that Spark has read as plain lines.
//!
//! Each line is the file's URI, the start and the length of its split, and some bytes in base 64.

use std::io::{BufRead, BufWriter, Write};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use pathroll_common::bail_usage;
use pathroll_common::context::Split;
use pathroll_common::plan::InputFormat;
use percent_encoding::percent_decode;
use tempfile::NamedTempFile;

/// The byte at which Spark is to cut a file into lines. Each page of Parquet starts with 0x15, so
/// there no line is longer than a page.
pub fn line_end(format: Option<InputFormat>) -> u8 {
    if format == Some(InputFormat::Parquet) { 0x15 } else { b'\n' }
}

/// Calls `read` on a local copy of each split.
pub fn each(
    input: &mut impl BufRead,
    format: Option<InputFormat>,
    mut read: impl FnMut(Split) -> Result<()>,
) -> Result<()> {
    let (mut line, mut bytes) = (Vec::new(), Vec::new());
    input.read_until(b'\n', &mut line)?;
    while !line.is_empty() {
        let origin = line[..line.rfind_byte(b' ').map_or(0, |space| space + 1)].to_vec();
        let (mut split, len) = split_of(&origin)
            .context("a line does not name its file; run the SET statements of --dry-run first")?;
        let failure = format!(
            "cannot copy {} to the executor's disk",
            split.file.as_deref().unwrap_or_default()
        );
        let copy = NamedTempFile::new_in(".").context(failure.clone())?;
        let mut writer = BufWriter::with_capacity(256 << 10, copy.as_file());
        while let Some(digits) = line.strip_prefix(&origin[..]) {
            bytes.clear();
            BASE64_STANDARD.decode_vec(digits.trim_ascii_end(), &mut bytes)?;
            bytes.push(line_end(format));
            writer.write_all(&bytes).with_context(|| failure.clone())?;
            line.clear();
            input.read_until(b'\n', &mut line)?;
        }
        writer.flush().context(failure)?;
        if format.is_some_and(InputFormat::is_columnar) {
            if split.starts_midway {
                bail_usage!(
                    "Spark has cut a file of Parquet or ORC; run the SET statements of --dry-run first"
                );
            }
            // The last line had no end.
            copy.as_file().set_len(len.min(copy.as_file().metadata()?.len()))?;
        }
        split.copy = Some(copy.path().to_owned());
        read(split)?;
    }
    Ok(())
}

/// The split that the start of a line names, and its length.
fn split_of(origin: &[u8]) -> Option<(Split, u64)> {
    let mut words = origin.trim_ascii_end().rsplitn_str(3, " ");
    let mut number = || words.next()?.to_str().ok()?.parse::<u64>().ok();
    let (len, start) = (number()?, number()?);
    let file = percent_decode(words.next()?).decode_utf8_lossy().into_owned();
    let name = if start == 0 { file.clone() } else { format!("{file}, split at byte {start}") };
    Some((
        Split { name: Some(name), starts_midway: start > 0, file: Some(file), ..Split::default() },
        len,
    ))
}
