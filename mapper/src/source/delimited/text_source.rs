//! Delimited text as a source.

use std::path::PathBuf;

use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, Sample};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{NO_DELIMITER, delimiter_name};
use pathroll_evaluator::columns::Columns;

use super::layout::Layout;
use super::reader::RecordReader;
use crate::source::traits::{Chunk, Description, Request, Source, Take};

struct TextSource<'a> {
    input: Input<'a>,
    layout: Layout,
    paths: &'a PathRules,
    /// The file whose first lines gave the layout.
    sampled_file: usize,
    is_small: bool,
}

/// Opens an input whose first lines have been sampled.
pub fn open<'a>(
    request: &Request<'a>,
    input: Input<'a>,
    sample: &Sample,
) -> Result<Box<dyn Source + 'a>> {
    let layout = Layout::infer(&sample.text, request)?;
    let (paths, is_small) = (&request.scan.paths, input.is_within_sample());
    Ok(Box::new(TextSource { input, layout, paths, sampled_file: sample.file, is_small }))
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
        let (summary, separator) =
            (format!("{form}, {header}{path}"), self.paths.written_separator());
        let records = records.iter().map(|row| row.cells.clone()).collect();
        Description::new(summary, findings.clone(), records, count, separator)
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
        let mut reader = RecordReader::new(block, layout, paths);
        if block.number == 0 && block.file != *sampled_file {
            reader.check_head();
        }
        input.report(block, reader.read_all(take)?);
        Ok(())
    }
}
