//! Writes a result as Parquet. Only the last row settles the types, so the rows wait on disk as TSV.

use std::cell::RefCell;
use std::io::{BufRead, Read};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::writer::{ColumnCloseResult, get_column_writer};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};
use pathroll_common::context::Context;
use pathroll_common::error::{Error, IoResultExt, Result};
use pathroll_common::measure::Answer;
use pathroll_common::output::Output;
use pathroll_common::parallel::{self, Spool, lock};
use pathroll_common::plan::{Header, Presentation};
use pathroll_common::result::{ResultKind, ResultRows, Shape};
use pathroll_common::simd::Padded;
use pathroll_common::temp_file::{Extent, TempFile};
use pathroll_common::{bail_data, bail_usage, data_error};
use pathroll_reducer::format::{self, Renderer};

use super::JOB_KEY;
use super::column::{Content, Digits, MAX_DIGITS};

/// A row group holds about so many bytes of TSV.
const GROUP_BYTES: u64 = 8 << 20;

/// The longest row. Only the map of a ranking can come near it.
const MAX_ROW: u64 = 64 << 20;

/// Each thread holds a row group, beside the tables of the job.
const MAX_THREADS: usize = 4;

struct ParquetWriter {
    shape: Shape,
    job: Option<String>,
    tsv: Box<dyn Renderer>,
    file: Arc<TempFile>,
    threads: usize,
    waiting: Mutex<Waiting>,
}

/// The rows so far.
#[derive(Default)]
struct Waiting {
    extents: Vec<Extent>,
    keys: Option<Vec<String>>,
    cells: Vec<Content>,
}

pub fn open(shape: &Shape, presentation: &Presentation) -> Result<Box<dyn Renderer>> {
    if presentation.header == Header::Never {
        bail_usage!("Parquet always names its columns; leave out --no-output-header");
    } else if presentation.screen.is_terminal {
        bail_usage!("Parquet is not for a terminal; give -o FILE");
    }
    Ok(Box::new(ParquetWriter {
        shape: shape.clone(),
        job: presentation.job.clone(),
        tsv: (format::TSV.open)(shape, presentation)?,
        file: TempFile::new(&std::env::temp_dir()),
        threads: 1,
        waiting: Mutex::new(Waiting { cells: empty_cells(shape), ..Waiting::default() }),
    }))
}

/// What the columns behind the key hold, before any row is seen.
fn empty_cells(shape: &Shape) -> Vec<Content> {
    let contents = shape.measures.iter().map(|measure| match (shape.kind, measure.answer) {
        (ResultKind::Ranking { .. }, _) => Content::Map,
        (_, Answer::Text) => Content::Text,
        _ => Content::Numbers(Digits::default()),
    });
    contents.flat_map(|content| std::iter::repeat_n(content, shape.kind.cells())).collect()
}

impl Renderer for ParquetWriter {
    fn settle_in(&mut self, context: &Context) {
        self.file = TempFile::new(&context.temp_dir);
        self.threads = context.threads.min(MAX_THREADS);
    }

    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        let (extents, mut cells) = (RefCell::new(Vec::new()), empty_cells(&self.shape));
        let store = |bytes: &[u8]| self.file.append(bytes).map(|it| extents.borrow_mut().push(it));
        parallel::alone(|spool| self.tsv.render(rows, spool), store)?;
        for row in 0..rows.len() {
            cells.iter_mut().zip(rows.row(row)).for_each(|(all, it)| all.widen(Content::of(it)));
        }
        out.await_turn();
        let mut waiting = lock(&self.waiting);
        waiting.extents.extend(extents.take());
        waiting.keys.get_or_insert_with(|| self.shape.key_names(Some(rows)));
        waiting.cells.iter_mut().zip(cells).for_each(|(all, ours)| all.widen(ours));
        Ok(())
    }

    fn finish(&self, output: &dyn Output) -> Result<()> {
        let Waiting { extents, keys, cells } = std::mem::take(&mut *lock(&self.waiting));
        let keys = keys.unwrap_or_else(|| self.shape.key_names(None));
        let contents = [vec![Content::Key; keys.len()], cells].concat();
        let names = [keys, self.shape.cell_names()].concat();
        for (name, content) in names.iter().zip(&contents) {
            if matches!(content, Content::Numbers(digits) if digits.count() > MAX_DIGITS) {
                bail_data!(
                    "{name} needs more than the {MAX_DIGITS} digits that Parquet's readers keep; give --format tsv, which has no such limit"
                );
            }
        }
        let writer = self.start_file(&names, &contents).map_err(unwritable)?;
        let (schema, properties) = (writer.schema_descr().clone(), writer.properties().clone());
        let (writer, mut reader) = (Mutex::new(writer), self.file.reader(&extents));
        let write_group = |lines: Vec<u8>, out: &mut Spool| {
            let columns = encode(&lines, &contents, (&schema, &properties)).map_err(unwritable)?;
            out.await_turn();
            append_group(&mut lock(&writer), columns, &mut out.bytes).map_err(unwritable)
        };
        let next = || self.next_lines(&mut reader);
        parallel::in_order(self.threads, || (), next, || write_group, |it| output.write(it))?;
        let mut writer = lock(&writer);
        writer.finish().map_err(unwritable)?;
        output.write(writer.inner())
    }
}

impl ParquetWriter {
    fn start_file(
        &self,
        names: &[String],
        contents: &[Content],
    ) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
        let fields = names.iter().zip(contents).map(|(name, content)| content.field(name));
        let schema =
            Type::group_type_builder("result").with_fields(fields.collect::<Result<_, _>>()?);
        let job = self.job.clone().map(|job| vec![KeyValue::new(JOB_KEY.to_owned(), job)]);
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(job);
        SerializedFileWriter::new(Vec::new(), schema.build()?.into(), properties.build().into())
    }

    /// The lines of the next row group.
    fn next_lines(&self, reader: &mut impl BufRead) -> Result<Option<Vec<u8>>> {
        let mut lines = Vec::with_capacity(GROUP_BYTES as usize + (64 << 10));
        let read = reader.take(GROUP_BYTES).read_to_end(&mut lines);
        read.and_then(|_| reader.take(MAX_ROW).read_until(b'\n', &mut lines))
            .or_fail(|| self.file.failure())?;
        match lines.last() {
            None => Ok(None),
            Some(b'\n') => Ok(Some(lines)),
            Some(_) => bail_data!(
                "a group's map is longer than the limit of 64 MiB for Parquet; give --top, or --format tsv"
            ),
        }
    }
}

/// The pages of one column of a row group, and what the footer says of them.
type EncodedColumn = (Bytes, ColumnCloseResult);

fn encode(
    lines: &[u8],
    contents: &[Content],
    (schema, properties): (&SchemaDescriptor, &WriterPropertiesPtr),
) -> Result<Vec<EncodedColumn>, ParquetError> {
    let mut pages: Vec<_> = contents.iter().map(|_| TrackedWrite::new(Vec::new())).collect();
    let writers = pages.iter_mut().enumerate().map(|(index, pages)| {
        let pages = Box::new(SerializedPageWriter::new(pages));
        get_column_writer(schema.column(index), properties.clone(), pages)
    });
    let mut writers: Vec<_> = writers.collect();
    let (text, mut start) = (Padded::from(lines), 0);
    let mut cells = text
        .places_of(*b"\t\n")
        .map(|end| text.slice(std::mem::replace(&mut start, end + 1), end))
        .peekable();
    let mut columns = vec![Vec::new(); contents.len()];
    while cells.peek().is_some() {
        // A thousand rows at a time stay in the cache.
        for _ in 0..1024 {
            columns.iter_mut().for_each(|column| column.extend(cells.next()));
        }
        for ((content, column), writer) in contents.iter().zip(&mut columns).zip(&mut writers) {
            content.encode(column, writer)?;
            column.clear();
        }
    }
    let closed: Vec<_> = writers.into_iter().map(|writer| writer.close()).collect();
    pages.into_iter().zip(closed).map(|(pages, it)| Ok((pages.into_inner()?.into(), it?))).collect()
}

/// Adds a row group to the file, and moves its bytes to `out`.
fn append_group(
    writer: &mut SerializedFileWriter<Vec<u8>>,
    columns: Vec<EncodedColumn>,
    out: &mut Vec<u8>,
) -> Result<(), ParquetError> {
    let mut group = writer.next_row_group()?;
    columns.into_iter().try_for_each(|(pages, closed)| group.append_column(&pages, closed))?;
    group.close()?;
    writer.flush()?;
    out.append(writer.inner_mut());
    Ok(())
}

fn unwritable(cause: ParquetError) -> Error {
    data_error!("cannot write Parquet: {cause}")
}
