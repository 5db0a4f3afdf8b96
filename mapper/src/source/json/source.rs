//! JSON Lines as a source.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, LineFault, Sample, lines, whole_lines};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{InputFormat, PathColumn, Reading};
use pathroll_common::simd::Padded;
use pathroll_common::table::BATCH;
use pathroll_common::{bail_data, bail_usage};

use super::batch::JsonBatch;
use super::keys::{self, WantedKeys};
use super::record::{JsonCell, RecordReader};
use crate::source::columns::Columns;
use crate::source::delimited::preset;
use crate::source::named;
use crate::source::traits::{Chunk, Description, Request, Source, Take};
use crate::source::triage::Triage;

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
pub fn columns(request: &Request, sample: &Sample) -> Result<Columns> {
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
    let mut columns = named::columns(names, request)?;
    if !request.reading.pinned && !request.needs.matched.is_empty() {
        let records = first_records(&sample.text, &columns, &request.scan.paths);
        columns.kinds = named::kinds(&records, columns.names.len());
    }
    Ok(columns)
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

/// The text of each column in the first good records.
fn first_records(sample: &[u8], columns: &Columns, paths: &PathRules) -> Vec<Vec<Vec<u8>>> {
    let (keys, arena) = (WantedKeys::new(columns.names.iter().map(Vec::as_slice)), Bump::new());
    let record = |line: &[u8]| {
        let mut cells = vec![JsonCell::default(); columns.names.len()];
        RecordReader::new(&keys, paths, &arena).read(line.into(), &mut cells).ok()?;
        Some(cells.iter().map(|cell| cell.text.bytes().to_vec()).collect())
    };
    lines(sample).filter_map(record).take(BATCH).collect()
}

struct JsonSource<'a> {
    input: Input<'a>,
    reading: Reading,
    paths: &'a PathRules,
    columns: Columns,
    /// The columns that the job reads, in order, and their keys.
    used: Vec<usize>,
    keys: WantedKeys,
    sample: Vec<u8>,
    is_small: bool,
}

/// Opens an input whose first lines have been sampled.
pub fn open<'a>(
    request: &Request<'a>,
    input: Input<'a>,
    sample: &Sample,
) -> Result<Box<dyn Source + 'a>> {
    let columns = columns(request, sample)?;
    let used = columns.used(&request.needs);
    let names = used.iter().map(|&index| columns.names.get(index).map_or(&[][..], Vec::as_slice));
    Ok(Box::new(JsonSource {
        is_small: input.is_within_sample(),
        input,
        reading: request.reading.clone(),
        paths: &request.scan.paths,
        keys: WantedKeys::new(names),
        columns,
        used,
        sample: sample.text.clone(),
    }))
}

impl Source for JsonSource<'_> {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn files(&self) -> &[PathBuf] {
        self.input.files()
    }

    fn is_small(&self) -> bool {
        self.is_small
    }

    fn describe(&self) -> Description {
        let format = ("JSON Lines", "the options, its name or its first line say so");
        let records = first_records(&self.sample, &self.columns, self.paths);
        named::describe(format, &self.columns, records, self.paths.written_separator())
    }

    fn chunk(&self) -> Box<dyn Chunk + '_> {
        Box::new(JsonChunk { source: self, block: Block::default() })
    }

    fn abandon(&self) {
        self.input.abandon();
    }

    fn finish(&self) -> Result<()> {
        self.input.finish()
    }
}

struct JsonChunk<'a> {
    source: &'a JsonSource<'a>,
    block: Block,
}

impl Chunk for JsonChunk<'_> {
    fn refill(&mut self) -> bool {
        self.source.input.next(&mut self.block, &whole_lines)
    }

    fn read(&self, take: Take) -> Result<()> {
        let Self { source: JsonSource { input, reading, paths, columns, used, keys, .. }, block } =
            self;
        let (text, date_format) = (block.text(), reading.notation.date_format.as_deref());
        let (mut triage, mut unread, arena) =
            (Triage::new(reading.skip_bad), lines(text.bytes()), Bump::new());
        let (mut cells, mut line_numbers) = (Vec::new(), Vec::new());
        let mut reader = RecordReader::new(keys, paths, &arena);
        while !triage.has_ended() {
            // A batch ends early, before a line that is no record.
            let mut misfit = None;
            cells.clear();
            line_numbers.clear();
            while line_numbers.len() < BATCH
                && misfit.is_none()
                && let Some(line) = unread.next()
            {
                triage.outcome.lines += 1;
                if line.trim_ascii_start().is_empty() {
                    continue;
                }
                let first = cells.len();
                cells.resize(first + used.len(), JsonCell::default());
                match reader.read(within(text, line), &mut cells[first..]) {
                    Ok(()) => line_numbers.push(triage.outcome.lines - 1),
                    Err(fault) => misfit = Some((triage.outcome.lines - 1, fault)),
                }
            }
            let batch = JsonBatch { file: block.file, columns, date_format, used, cells: &cells };
            let place =
                |record: usize, error| LineFault { lines_before: line_numbers[record], error };
            triage.offer(&batch, 0..line_numbers.len(), take, &place)?;
            match misfit {
                Some((lines_before, fault)) if !triage.has_ended() => {
                    triage.reject(fault, |error| LineFault { lines_before, error })?
                }
                _ if line_numbers.is_empty() => break,
                _ => {}
            }
        }
        input.report(block, triage.outcome);
        Ok(())
    }
}

/// A line of a text, with the rest of that as its padding.
#[inline(always)]
fn within<'t>(text: Padded<'t>, line: &[u8]) -> Padded<'t> {
    let start = line.as_ptr().addr() - text.bytes().as_ptr().addr();
    text.slice(start, start + line.len())
}
