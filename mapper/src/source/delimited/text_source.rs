//! Delimited text as a source.

use std::path::PathBuf;

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, files};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{NO_DELIMITER, Reading, delimiter_name};

use super::layout::Layout;
use super::reader::RecordReader;
use crate::source::columns::Columns;
use crate::source::traits::{Chunk, Description, Request, Source, Take};
use crate::value::ValueKind;

struct TextSource<'a> {
    input: Input<'a>,
    layout: Layout,
    paths: &'a PathRules,
    /// The file whose first lines gave the layout.
    sampled_file: usize,
    is_small: bool,
}

/// Opens the inputs of a request.
pub fn open<'a>(request: &Request<'a>) -> Result<Box<dyn Source + 'a>> {
    open_files(request, request.scan.reading.clone(), files::list(request.inputs, request.context)?)
}

/// Opens other files than the request names, in another way than it says.
pub fn open_files<'a>(
    request: &Request<'a>,
    reading: Reading,
    files: Vec<PathBuf>,
) -> Result<Box<dyn Source + 'a>> {
    let Request { scan, needs, context, .. } = request;
    let input = Input::new(files, context).with_delimiter(reading.fields.delimiter);
    let sample = input.sample()?;
    let layout = Layout::infer(&sample.text, scan, &reading, needs, context.split.as_ref())
        .map_err(|error| error.in_file(&sample.name))?;
    let is_small = input.is_within_sample();
    Ok(Box::new(TextSource {
        input,
        layout,
        paths: &scan.paths,
        sampled_file: sample.file,
        is_small,
    }))
}

impl TextSource<'_> {
    /// What the first records hold in a column.
    fn contents(&self, column: usize) -> &'static str {
        let cells = || self.layout.records.iter().map(|row| row.cell(column));
        match ValueKind::of_column(cells()) {
            ValueKind::Missing => "nothing",
            ValueKind::Numbers => "numbers",
            ValueKind::Times => "times",
            ValueKind::Text
                if cells().any(|cell| cell.contains_str(self.paths.written_separator())) =>
            {
                "paths"
            }
            ValueKind::Text => "text",
        }
    }
}

impl Source for TextSource<'_> {
    fn columns(&self) -> &Columns {
        &self.layout.columns
    }

    fn files(&self) -> &[PathBuf] {
        self.input.files()
    }

    fn is_small(&self) -> bool {
        self.is_small
    }

    fn describe(&self) -> Description {
        let Layout { dialect, head, columns, records, findings, .. } = &self.layout;
        let form = match dialect.delimiter {
            NO_DELIMITER => "one column".to_owned(),
            delimiter => format!("{}-separated", delimiter_name(delimiter)),
        };
        let header = if head.header.is_some() { "a header" } else { "no header" };
        let path =
            columns.path.map_or(String::new(), |index| format!(", paths in column {}", index + 1));
        let count = columns.count.unwrap_or(0).max(columns.names.len());
        Description {
            summary: format!("{form}, {header}{path}"),
            findings: findings.clone(),
            records: records.iter().map(|row| row.cells.clone()).collect(),
            contents: (0..count).map(|column| self.contents(column)).collect(),
        }
    }

    fn header_line(&self) -> Option<&[u8]> {
        self.layout.head.header.as_ref().map(|header| &header.raw[..])
    }

    fn chunk(&self) -> Box<dyn Chunk + '_> {
        Box::new(TextChunk { source: self, block: Block::default() })
    }

    fn abandon(&self) {
        self.input.abandon();
    }

    fn finish(&self) -> Result<()> {
        self.input.finish()
    }
}

struct TextChunk<'a> {
    source: &'a TextSource<'a>,
    block: Block,
}

impl Chunk for TextChunk<'_> {
    fn refill(&mut self) -> bool {
        self.source.input.next(&mut self.block, &|text| self.source.layout.dialect.cut(text))
    }

    fn read(&self, take: Take) -> Result<()> {
        let Self { source: TextSource { input, layout, paths, sampled_file, .. }, block } = self;
        let mut reader = RecordReader::new(block.text(), layout, paths);
        if block.number == 0 && block.file != *sampled_file {
            reader.check_head();
        }
        input.report(block, reader.read_all(take)?);
        Ok(())
    }
}
