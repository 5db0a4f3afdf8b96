//! Turns a result in Parquet back into the TSV that `view` reads.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;
use pathroll_common::escape::escaped;
use pathroll_common::input::files::TextStream;
use pathroll_common::json;
use pathroll_common::simd::{Padded, Special};
use pathroll_mapper::source::WholeFile;

use super::JOB_KEY;

pub fn job_in(path: &Path) -> Option<String> {
    WholeFile::open(path).ok()??.note(JOB_KEY)
}

pub fn as_tsv(path: &Path) -> io::Result<Option<TextStream>> {
    let Some(file) = WholeFile::open(path).map_err(io::Error::other)? else { return Ok(None) };
    let mut header = bstr::join("\t", file.names().iter().map(|name| escaped(name.as_bytes())));
    header.push(b'\n');
    Ok(Some(Box::new(Lines { file, unread: header.into() })))
}

struct Lines {
    file: WholeFile,
    unread: VecDeque<u8>,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty()
            && self
                .file
                .read(|columns| self.unread = lines(columns).into())
                .map_err(io::Error::other)?
        {}
        self.unread.read(buffer)
    }
}

fn lines(columns: &[Vec<Padded>]) -> Vec<u8> {
    let mut out = Vec::new();
    for row in 0..columns.first().map_or(0, Vec::len) {
        for column in columns {
            if !column[row].copy_plain(Special::DEFAULT, &mut out) {
                json::restore(&column[row].bytes().to_str_lossy(), &mut out);
            }
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    out
}
