//! What a launcher learns from the start of an input, so that all its tasks read the rest alike.

use std::path::Path;

use pathroll_common::context::{Context, Split};
use pathroll_common::error::Result;
use pathroll_common::input::{Sample, binary};
use pathroll_common::plan::{InputFormat, Scan};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;

use super::columnar::columnar_format;
use super::delimited::{self, PinnedLayout};
use super::folders;
use super::json::{self, JsonSyntax};
use super::parsed::LineSyntax;
use super::regex::RegexSyntax;
use super::traits::Request;

/// All that was inferred from the start of an input.
#[derive(Clone, Debug)]
pub struct Pinned {
    /// The columns.
    pub columns: Columns,
    /// How they are stored.
    pub form: PinnedForm,
}

/// How the columns of a [`Pinned`] input are stored.
#[derive(Clone, Debug)]
pub enum PinnedForm {
    /// As delimited text, in this layout.
    Delimited(PinnedLayout),
    /// In a format that names them.
    Named(InputFormat),
    /// As lines that a regex matches.
    Matched,
}

/// Infers how an input is read from a sample of it. Parquet and ORC say that only at their end, so
/// for those it needs a local `copy` of one whole file.
pub fn pin(scan: &Scan, needs: Needs, sample: &Sample, copy: Option<&Path>) -> Result<Pinned> {
    if let Some((format, copy)) = copy.and_then(columnar_format).zip(copy) {
        let (name, copy) = (Some(sample.name.clone()), Some(copy.to_owned()));
        let split = Some(Split { file: name.clone(), name, copy, ..Split::default() });
        let context = Context { split, ..Context::default() };
        let columns = super::open(&[], scan, needs, &context)?.columns().clone();
        return Ok(Pinned { columns, form: PinnedForm::Named(format) });
    }
    let folders = folders::of_paths(&[Path::new(&sample.name)], &needs);
    let (reading, needs, context) =
        (scan.reading.clone(), needs.without(&folders), &Context::default());
    let request = Request { files: Vec::new(), scan, reading, needs, folders, context };
    let pinned = binary::refuse(&sample.text, scan.reading.fields.delimiter).and_then(|()| {
        if scan.reading.regex.is_some() {
            return Ok(Pinned {
                columns: RegexSyntax::columns(&request, sample)?,
                form: PinnedForm::Matched,
            });
        } else if !json::recognizes(sample, &scan.reading) {
            let (columns, layout) = delimited::pin(&request, sample)?;
            return Ok(Pinned { columns, form: PinnedForm::Delimited(layout) });
        }
        let form = PinnedForm::Named(InputFormat::Jsonl);
        Ok(Pinned { columns: JsonSyntax::columns(&request, sample)?, form })
    });
    pinned.map_err(|error| error.in_file(&sample.name))
}
