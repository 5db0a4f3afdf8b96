//! Checks a job against the first lines of its input, and writes their layout into its options.
//!
//! Each task sees other lines, and most see no header. If each inferred a layout, they could
//! disagree, so the launcher infers it once for all of them.

use std::path::Path;

use pathroll_command::{JobKind, JobOptions, Settings};
use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, to_text};
use pathroll_common::input::{Sample, binary};
use pathroll_common::plan::{TupleFields, delimiter_name};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;
use pathroll_mapper::source::{self, Pinned, PinnedForm};
use pathroll_mapper::{Mapper, PinnedLayout, side_files};

use super::tasks::Dealing;

/// The job with its layout pinned, and how files may be dealt out to its tasks. For Parquet and ORC,
/// `copy` is the whole sampled file.
pub fn pin(
    job: &JobOptions,
    sample: &Sample,
    copy: Option<&Path>,
) -> Result<(JobOptions, Dealing)> {
    let Some(scan) = job.plan.scan() else {
        binary::refuse(&sample.text, None).map_err(|error| error.in_file(&sample.name))?;
        return job.merge_plan()?.schema(sample).map(|_| (job.clone(), Dealing::default()));
    };
    let plan = side_files::resolve(&job.plan)?;
    let Pinned { columns, form } = source::pin(scan, Needs::of(&plan)?, sample, copy)?;
    Mapper::check(&plan, &columns).map_err(|error| error.in_file(&sample.name))?;
    let mut dealing =
        Dealing { whole_files: false, keeps_files_apart: !columns.folders.is_empty() };
    let job = match form {
        PinnedForm::Delimited(layout) => {
            dealing.whole_files = layout.has_long_records;
            job.amended(|settings| write_down(&layout, &columns, settings))
        }
        PinnedForm::Matched => job.amended(|settings| settings.set("pinned", true)),
        PinnedForm::Named(format) if job.kind == JobKind::Expand => {
            bail_usage!("expand copies lines of delimited text, and this input is {format}")
        }
        PinnedForm::Named(format) => job.amended(|settings| {
            settings.set("pinned", true);
            settings.set("input-format", format.to_string());
            settings.set("header-line", to_text(&bstr::join([JOIN], &columns.names)));
        }),
    }?;
    Ok((job, dealing))
}

fn write_down(
    PinnedLayout { delimiter, declared, titles, header, .. }: &PinnedLayout,
    columns: &Columns,
    settings: &mut Settings,
) {
    let sign = |(column, sign): &(Option<usize>, Vec<u8>)| {
        column.map_or(String::new(), |index| format!("{}:", index + 1)) + &to_text(sign)
    };
    settings.set("pinned", true);
    settings.set("delimiter", delimiter_name(*delimiter));
    columns.count.inspect(|&count| settings.set("fields", count as i64));
    settings.set("decimal", columns.mark.to_string());
    settings.set("currency", columns.currencies.iter().map(sign).collect::<Vec<_>>());
    settings.set("title", titles.iter().map(|title| to_text(title)).collect::<Vec<_>>());
    if let Some(names) = declared {
        settings.set("columns", names.join(","));
        settings.set("no-header", true);
        settings.remove("header");
        if !settings.has("comment") {
            settings.set("comment", "#");
        }
    }
    if let Some(header) = header {
        settings.set("header-line", to_text(header));
    }
    if let Some(TupleFields::Exactly(fields)) = columns.tuple_fields {
        settings.set("usual-tuple-fields", fields as i64);
    }
}
