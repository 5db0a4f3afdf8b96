//! How JSON Lines are known, and what their columns are.

use std::path::Path;

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::error::Result;
use pathroll_common::input::{Sample, lines};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{InputFormat, PathColumn, Reading};
use pathroll_common::simd::Padded;
use pathroll_common::{bail_data, bail_usage};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::Fault;

use super::keys::{self, WantedKeys};
use super::record::RecordReader;
use crate::source::delimited::preset;
use crate::source::named;
use crate::source::parsed::{self, Cell, LineSyntax};
use crate::source::traits::Request;

pub struct JsonSyntax(WantedKeys);

impl LineSyntax for JsonSyntax {
    const FORMAT: (&str, &str) = ("JSON Lines", "the options, its name or its first line say so");

    fn columns(request: &Request, sample: &Sample) -> Result<Columns> {
        Ok(parsed::with_kinds::<Self>(columns(request, sample)?, request, sample))
    }

    fn new(_: &Reading, columns: &Columns, used: &[usize]) -> Self {
        let name = |&index: &usize| columns.names.get(index).map_or(&[][..], Vec::as_slice);
        Self(WantedKeys::new(used.iter().map(name)))
    }

    fn reader<'a>(
        &'a self,
        paths: &'a PathRules,
        arena: &'a Bump,
    ) -> impl FnMut(Padded<'a>, &mut [Cell<'a>]) -> Result<(), Fault> {
        let mut reader = RecordReader::new(&self.0, paths, arena);
        #[inline(always)]
        move |line, cells| reader.read(line, cells)
    }
}

/// Whether the options, the name of the first file or the first line say that the input is JSON Lines.
pub fn recognizes(sample: &Sample, reading: &Reading) -> bool {
    let is_named = || {
        let name = Path::new(&sample.name).file_name().unwrap_or_default().to_string_lossy();
        name.to_lowercase().rsplit('.').take(2).any(|suffix| matches!(suffix, "jsonl" | "ndjson"))
    };
    let starts_with_object = || {
        let first = lines(&sample.text).map(<[u8]>::trim_ascii).find(|line| !line.is_empty());
        first.is_some_and(|line| !keys::names(line).is_empty()) && preset(&sample.text).is_none()
    };
    match reading.format {
        // An empty file of Parquet or ORC comes here too, and has no records with their pinned names.
        Some(format) => format != InputFormat::Text,
        None => reading.fields.delimiter.is_none() && (is_named() || starts_with_object()),
    }
}

/// The columns that the first lines show.
fn columns(request: &Request, sample: &Sample) -> Result<Columns> {
    let names = match named::pinned_names(&request.reading) {
        Some(pinned) => pinned,
        None if request.context.split.is_some() => asked_names(request)?,
        None => keys::names(&sample.text),
    };
    if names.is_empty() && lines(&sample.text).any(|line| !matches!(line.trim(), b"" | b"{}")) {
        bail_data!(
            "none of the first lines is a JSON object with a key; if one object spans many lines, put each on one with jq -c"
        );
    }
    named::columns(names, request)
}

/// Each task sees other lines, and so other keys. Without a launcher, only the job's own names are
/// the same for all.
fn asked_names(Request { needs, folders, .. }: &Request) -> Result<Vec<Vec<u8>>> {
    if needs.whole_rows || needs.named().count() < needs.all.len() || !folders.is_empty() {
        bail_usage!(
            "a task cannot know which keys the other tasks see; use a launcher, or name every column"
        );
    }
    let path = (needs.path == PathColumn::Inferred).then_some("path");
    let names = needs.named().map(|name| name.as_str()).chain(path);
    let mut names: Vec<_> = names.map(Vec::from).collect();
    names.sort();
    names.dedup();
    Ok(names)
}
