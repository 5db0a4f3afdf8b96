//! Parquet and ORC as a source. Threads read the row groups of a file side by side.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bumpalo::Bump;
use pathroll_common::budget::Budget;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::input::{LineFault, PartReader, Place, Pool};
use pathroll_common::parallel::lock;
use pathroll_common::path::PathRules;
use pathroll_common::plan::{InputFormat, Reading};
use pathroll_common::table::BATCH;
use pathroll_common::{bail_data, bail_usage};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;

use super::batch::ColumnarBatch;
use super::column::{Column, Dictionary};
use super::file::{Batches, ColumnarFile, unreadable};
use super::schema::{Class, Leaf};
use super::table::{self, Wanted};
use crate::source::named;
use crate::source::traits::{Chunk, Description, Request, Source, Take};
use crate::source::triage::Triage;

/// One file of fewer rows than this is not worth a second thread.
const FEW_ROWS: u64 = 10_000;

struct ColumnarSource<'a> {
    pool: Pool<'a, GroupReader>,
    context: &'a Context,
    reading: Reading,
    paths: &'a PathRules,
    format: InputFormat,
    /// The first file that has bytes, and its index.
    first: (usize, Box<dyn ColumnarFile>),
    columns: Columns,
    /// The columns that the job reads, in order.
    used: Vec<usize>,
    wanted: Mutex<Vec<Wanted>>,
}

/// Opens the input if its first file that has bytes is Parquet or ORC.
pub fn open<'a>(request: &Request<'a>) -> Result<Option<Box<dyn Source + 'a>>> {
    let Request { files, reading, context, .. } = request;
    let is_filled = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    let first = files.iter().position(is_filled);
    let shown = first.and_then(|index| table::columnar_format(&files[index]));
    let is_empty = || first.is_none() && files.iter().all(|file| file.is_file());
    match (first.zip(shown), reading.format) {
        (Some((index, format)), None | Some(InputFormat::Parquet | InputFormat::Orc)) => {
            let pool = Pool::new(files.clone(), context);
            let name = pool.name(index);
            let source = ColumnarSource::new(request, pool, index, format);
            Ok(Some(Box::new(source.map_err(|error| error.in_file(name))?)))
        }
        (None, Some(asked)) if asked.is_columnar() && !is_empty() => {
            bail_usage!("--input-format {asked} needs files of that format, and reads no pipe")
        }
        _ => Ok(None),
    }
}

pub fn max_page(context: &Context, columns: usize) -> u64 {
    Budget { memory: context.memory, threads: context.threads }.page(columns) as u64
}

/// An inventory's `is_latest` is `IsLatest` in its CSV, and so in the preset. This adds those of the
/// second names that the job asks for.
fn add_second_names(names: &mut Vec<Vec<u8>>, needs: &Needs) {
    for asked in needs.named().chain(&needs.possible).map(|name| name.as_str().as_bytes()) {
        let is_second = names.iter().any(|name| table::without_underscores(name) == asked);
        if is_second && !names.iter().any(|name| name == asked) {
            names.push(asked.to_vec());
        }
    }
}

/// Reads one row group or stripe.
struct GroupReader {
    file: Arc<OpenFile>,
    group: usize,
    /// The rows of the file that are left to it.
    rows: std::ops::Range<u64>,
    /// Not before its turn has come, since this takes memory.
    batches: Option<Batches>,
    /// For each column, that of the last rows.
    dictionaries: Vec<Option<Dictionary>>,
}

struct OpenFile {
    stored: Box<dyn ColumnarFile>,
    name: String,
    /// The columns that the job reads.
    leaves: Vec<Leaf>,
    bytes_per_row: f64,
}

impl PartReader for GroupReader {
    fn rows_before(&self) -> u64 {
        self.rows.start
    }
}

impl GroupReader {
    /// The next rows, and how many they are.
    fn next(&mut self) -> Result<(Vec<Column>, usize)> {
        let OpenFile { stored, name, leaves, .. } = &*self.file;
        let (mut columns, len): (Vec<_>, _) =
            table::guarded(name, Some(self.rows.start + 1), || {
                let batches = match &mut self.batches {
                    Some(batches) => batches,
                    none => none.insert(stored.read(self.group, &Vec::from_iter(leaves))?),
                };
                let miscounted = || unreadable("it has other rows than its footer says");
                let rows = batches.next().ok_or_else(miscounted)??;
                let columns: Option<_> =
                    leaves.iter().map(|leaf| Column::of(&rows, leaf)).collect();
                let fits =
                    (1..=self.rows.end - self.rows.start).contains(&(rows.num_rows() as u64));
                Ok((columns.filter(|_| fits).ok_or_else(miscounted)?, rows.num_rows()))
            })?;
        self.rows.start += len as u64;
        self.dictionaries.resize(columns.len(), None);
        columns
            .iter_mut()
            .zip(&mut self.dictionaries)
            .for_each(|(it, last)| it.find_dictionary(last));
        Ok((columns, len))
    }
}

impl<'a> ColumnarSource<'a> {
    /// Takes the columns from the file with this `index`.
    fn new(
        request: &Request<'a>,
        pool: Pool<'a, GroupReader>,
        index: usize,
        format: InputFormat,
    ) -> Result<Self> {
        let Request { reading, needs, context, scan, .. } = request;
        let opened = table::open(&pool.files()[index], &pool.name(index), max_page(context, 1))?;
        let Some(first) = opened else { bail_data!("the file was emptied while it was read") };
        let mut names = named::pinned_names(reading)
            .unwrap_or_else(|| first.leaves().iter().map(|leaf| leaf.name.clone()).collect());
        if names.is_empty() {
            bail_data!("the file has no columns");
        } else if reading.manifest {
            add_second_names(&mut names, needs);
        }
        let columns = named::columns(names, request)?;
        let used = columns.used(needs);
        let wanted =
            used.iter().map(|&column| Wanted::new(&columns.names[column], reading.manifest));
        let (reading, paths, wanted) = (reading.clone(), &scan.paths, Mutex::new(wanted.collect()));
        let mut source = Self {
            pool,
            context,
            reading,
            paths,
            format,
            first: (index, first),
            columns,
            used,
            wanted,
        };
        source.find_used(&*source.first.1)?;
        if !source.reading.pinned && !needs.matched.is_empty() {
            let records = source.first_records(|column| source.used.contains(&column));
            source.columns.kinds = named::kinds(&records, source.columns.names.len());
        }
        Ok(source)
    }

    fn find_used(&self, file: &dyn ColumnarFile) -> Result<Vec<Leaf>> {
        lock(&self.wanted).iter_mut().map(|wanted| wanted.find(file.leaves()).cloned()).collect()
    }

    /// A reader for each part of a file that has rows.
    fn open_file(&self, index: usize) -> Result<Vec<GroupReader>> {
        let (path, name) = (&self.pool.files()[index], self.pool.name(index));
        let opened = table::open(path, &name, max_page(self.context, self.used.len()))?;
        let Some(stored) = opened else { return Ok(Vec::new()) };
        let groups = stored.groups();
        let all_rows = groups.iter().try_fold(0, |all: u64, &rows| all.checked_add(rows));
        let all_rows = all_rows.ok_or_else(|| unreadable("it has too many rows"))?;
        if all_rows == 0 {
            return Ok(Vec::new());
        }
        let bytes_per_row = path.metadata().map_or(0, |about| about.len()) as f64 / all_rows as f64;
        let file =
            Arc::new(OpenFile { leaves: self.find_used(&*stored)?, stored, name, bytes_per_row });
        let mut start = 0;
        let readers = groups.into_iter().enumerate().map(|(group, rows)| {
            start += rows;
            GroupReader {
                file: file.clone(),
                group,
                rows: start - rows..start,
                batches: None,
                dictionaries: Vec::new(),
            }
        });
        Ok(readers.filter(|reader| !reader.rows.is_empty()).collect())
    }

    /// The texts of the first records in the `wanted` columns, as far as they can be read.
    fn first_records(&self, wanted: impl Fn(usize) -> bool) -> Vec<Vec<Vec<u8>>> {
        let ((index, file), mut records) = (&self.first, Vec::new());
        let Some(group) = file.groups().iter().position(|&rows| rows > 0) else { return records };
        for (column, leaf) in file.leaves().iter().enumerate().take(self.columns.names.len()) {
            let read = || {
                let Some(rows) = file.read(group, &[leaf])?.next() else { return Ok(None) };
                let rows = rows?;
                Ok(Column::of(&rows, leaf).zip(Some(rows.num_rows().min(BATCH))))
            };
            if wanted(column)
                && Class::of(&leaf.data_type).is_some()
                && let Ok(Some((values, len))) =
                    table::guarded(&self.pool.name(*index), Some(1), read)
                && let Ok(texts) = values.texts(&Vec::from_iter(0..len), self.paths, &Bump::new())
            {
                records.resize(len.max(records.len()), vec![Vec::new(); self.columns.names.len()]);
                records
                    .iter_mut()
                    .zip(texts)
                    .for_each(|(record, text)| record[column] = text.bytes().into());
            }
        }
        records
    }
}

impl Source for ColumnarSource<'_> {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn files(&self) -> &[PathBuf] {
        self.pool.files()
    }

    fn is_small(&self) -> bool {
        let rows = self.first.1.groups().into_iter().fold(0, u64::saturating_add);
        self.files().len() == 1 && rows < FEW_ROWS
    }

    fn describe(&self) -> Description {
        let format = if self.format == InputFormat::Orc { "ORC" } else { "Parquet" };
        let (records, separator) = (self.first_records(|_| true), self.paths.written_separator());
        named::describe((format, "its first bytes say so"), &self.columns, records, separator)
    }

    fn chunk(&self) -> Box<dyn Chunk + '_> {
        Box::new(ColumnarChunk { source: self, file: 0, first_row: 0, values: Vec::new(), len: 0 })
    }

    fn abandon(&self) {
        self.pool.abandon();
    }

    fn finish(&self) -> Result<()> {
        self.pool.finish()
    }
}

/// Some rows of one file.
struct ColumnarChunk<'a> {
    source: &'a ColumnarSource<'a>,
    file: usize,
    first_row: u64,
    values: Vec<Column>,
    len: usize,
}

impl ColumnarChunk<'_> {
    /// Takes the next rows of a reader, and returns it unless it is used up.
    fn fill(&mut self, file: usize, mut reader: GroupReader) -> Option<GroupReader> {
        (self.file, self.first_row) = (file, reader.rows.start);
        let fail = |error| self.source.pool.fail(file, Place::Row(self.first_row), error);
        (self.values, self.len) = reader.next().map_err(fail).ok()?;
        self.source
            .context
            .observer
            .input_read((self.len as f64 * reader.file.bytes_per_row) as u64);
        (!reader.rows.is_empty()).then_some(reader)
    }
}

impl Chunk for ColumnarChunk<'_> {
    fn refill(&mut self) -> bool {
        let source = self.source;
        let onward = (self.len > 0).then_some((self.file, self.first_row + self.len as u64));
        // A thread stays with its group, whose pages and dictionary it has in its cache, and then
        // begins another. Work in the order of the input has a new chunk for each turn.
        let choose = |idle: &VecDeque<(usize, GroupReader)>| match onward {
            None => Some(0),
            Some(onward) => idle.iter().position(|(file, reader)| {
                (*file, reader.rows.start) == onward || reader.batches.is_none()
            }),
        };
        (self.values, self.len) = (Vec::new(), 0);
        while self.len == 0
            && source.pool.lend(choose, |file, reader| match reader {
                Some(reader) => Vec::from_iter(self.fill(file, reader)),
                None => {
                    let fail = |error| source.pool.fail(file, Place::File, error);
                    source.open_file(file).map_err(fail).unwrap_or_default()
                }
            })
        {}
        self.len > 0
    }

    fn read(&self, take: Take) -> Result<()> {
        let Self {
            source: ColumnarSource { pool, columns, reading, paths, used, .. }, file, ..
        } = *self;
        let mut triage = Triage::new(reading.skip_bad);
        let place = |row: usize, error| LineFault { lines_before: row as u64, error };
        for start in (0..self.len).step_by(BATCH) {
            let (values, arena) = (&self.values[..], Bump::new());
            let batch = ColumnarBatch { file, columns, reading, paths, used, values, arena };
            triage.offer(&batch, start..self.len.min(start + BATCH), take, &place)?;
        }
        pool.report(file, Place::Row(self.first_row), triage.outcome);
        Ok(())
    }
}
