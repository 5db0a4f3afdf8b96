//! The last step: rows leave as lines for another stage, or as the result.

pub mod json;
mod rank;
mod rollup;

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use bstr::ByteSlice;

pub use rank::RankForm;
pub use rollup::SCOPES;

use crate::escape::{JOIN, printable};
use crate::job::{Format, Job};
use crate::line::Schema;
use crate::output::Output;
use crate::rows::Rows;
use crate::system::exit::note;
use crate::system::task;
use crate::table::Sink;
use rollup::RollupForm;

enum Form {
    Lines,
    Rollup(RollupForm),
    Rank(RankForm),
}

/// Writes rows to an output.
pub struct Printer<'a> {
    output: &'a Output,
    form: Form,
    has_header: bool,
    /// The number of groups in a key, as the options or the rows show it.
    groups: AtomicU64,
    written: AtomicU64,
}

impl<'a> Printer<'a> {
    /// Writes lines that can be added up again.
    pub fn of_lines(output: &'a Output) -> Self {
        Self { output, form: Form::Lines, has_header: false, groups: 0.into(), written: 0.into() }
    }

    /// Writes what the job's options ask for.
    pub fn of_result(output: &'a Output, job: &Job, schema: &Schema) -> Result<Self> {
        let flags = &job.flags.output;
        let form = if flags.partial {
            return Ok(Self::of_lines(output));
        } else if schema.is_rank() {
            Form::Rank(RankForm::new(job, &schema.measures[0].1)?)
        } else {
            ensure!(
                !matches!(flags.format, Some(Format::Rows | Format::Hbase)),
                "this --format is for the lines of rank"
            );
            Form::Rollup(RollupForm::new(job, schema))
        };
        let has_header = flags.output_header && flags.format != Some(Format::Jsonl);
        Ok(Self {
            form,
            has_header,
            groups: (job.groups().len().max(1) as u64).into(),
            ..Self::of_lines(output)
        })
    }

    fn write_header(&self, first_row: Option<&[u8]>) -> Result<()> {
        let columns = first_row.map(|row| 1 + row.find_iter("\t").count());
        let header = match &self.form {
            Form::Rollup(form) if self.has_header && self.output.is_empty() => form.header(columns),
            Form::Rank(form) if self.has_header && self.output.is_empty() => {
                form.header(self.groups.load(Ordering::Relaxed) as usize, columns)
            }
            _ => return Ok(()),
        };
        self.output.write(&[&header[..], b"\n"].concat())
    }

    /// Completes the output, and returns how many lines or rows it got.
    pub fn finish(&self) -> Result<u64> {
        self.write_header(None)?;
        self.output.commit()?;
        if let Form::Rank(form) = &self.form
            && let Some(option) = form.import_option().filter(|_| !task::is_task())
        {
            note(format_args!("load this with ImportTsv {option}"));
        }
        Ok(self.written.load(Ordering::Relaxed))
    }
}

impl Sink for Printer<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut written = count;
        match &self.form {
            Form::Lines => written = rows.encode(count, out),
            Form::Rollup(form) => form.write(rows, count, out),
            Form::Rank(form) => {
                if let Some(key) = rows.keys.last() {
                    self.groups.store(1 + key.find_iter(&[JOIN]).count() as u64, Ordering::Relaxed);
                }
                form.write(rows, count, out)?;
            }
        }
        self.written.fetch_add(written as u64, Ordering::Relaxed);
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        if self.has_header && !bytes.is_empty() {
            self.write_header(bytes.lines().next())?;
        }
        self.output.write(bytes)
    }
}

/// Appends a key, or a ranked row, with `between` its parts.
#[inline]
fn write_key(key: &[u8], between: &[u8; 1], out: &mut Vec<u8>) {
    out.extend(key.iter().map(|&byte| if byte == JOIN { between[0] } else { byte }));
}

/// The start of a key, in quotes, for a message.
pub fn quote_key(key: &[u8]) -> String {
    let mut text = Vec::new();
    write_key(&key[..key.len().min(200)], b" ", &mut text);
    format!("'{}'", printable(&text))
}
