//! The forms in which a result can be written.
//!
//! To add a format, write one file like `csv.rs`, and list it in [`FORMATS`].

mod map;
mod renderer;

mod csv;
mod folded;
mod hbase;
mod jsonl;
mod rows;
mod tree;
mod tsv;

use std::path::Path;

use pathroll_common::error::Result;
use pathroll_common::input::Compression;
use pathroll_common::plan::Presentation;
use pathroll_common::{bail_usage, suggest};

use crate::extension::Extension;

pub use renderer::{Format, Renderer, Shows};
pub use tsv::TSV;

/// The formats that every program has. The first is the default.
static FORMATS: &[&Format] = &[
    &tsv::TSV,
    &csv::CSV,
    &jsonl::JSONL,
    &tree::TERMINAL,
    &tree::HTML,
    &folded::FOLDED,
    &rows::ROWS,
    &hbase::HBASE,
];

/// The suffixes of formats that we do not write. TSV under such a name would mislead.
const OTHER_SUFFIXES: [&str; 11] =
    ["orc", "avro", "json", "xlsx", "xls", "ods", "xml", "xz", "zip", "lz4", "snappy"];

fn all() -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().copied().chain(Extension::installed().map(|extension| extension.format))
}

/// Fails for the one format that this program may lack.
fn refuse_parquet(name: &str) -> Result<()> {
    if name == "parquet" {
        bail_usage!(
            "only pathroll writes Parquet; run 'pathroll view -o NAME.parquet' on this result"
        );
    }
    Ok(())
}

/// The names of the formats that pass a test.
pub fn names(test: impl Fn(&Format) -> bool) -> Vec<&'static str> {
    all().filter(|format| test(format)).map(|format| format.name).collect()
}

/// The format that a presentation asks for.
pub fn find(presentation: &Presentation) -> Result<&'static Format> {
    let name = presentation.format.as_deref().unwrap_or(FORMATS[0].name);
    if let Some(format) = all().find(|format| format.name == name) {
        return Ok(format);
    }
    refuse_parquet(name)?;
    bail_usage!("there is no --format '{name}'; {}", suggest::choices(name, names(|_| true)))
}

/// Whether the rows wait for the last one: for their format, or to be sorted or given shares.
pub fn holds_rows(presentation: &Presentation) -> Result<bool> {
    Ok(find(presentation)?.holds_rows || presentation.refinement.whole_result_option().is_some())
}

/// The name of the format that a file's suffix stands for, behind that of any compression.
pub fn of_file(file: &Path) -> Result<Option<String>> {
    let plain =
        file.file_stem().filter(|_| Compression::of(file).is_some()).map_or(file, Path::new);
    let suffix = plain.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if let Some(format) = all().find(|format| format.suffixes.contains(&suffix.as_str())) {
        return Ok(Some(format.name.to_owned()));
    }
    refuse_parquet(&suffix)?;
    if OTHER_SUFFIXES.contains(&suffix.as_str()) {
        let ours: Vec<_> = all().filter_map(|format| format.suffixes.first().copied()).collect();
        bail_usage!(
            "--output {}: pathroll does not write .{suffix} files; end the name in .{}, or give --format",
            file.display(),
            ours.join(", .")
        );
    }
    Ok(None)
}

/// Fails unless each of many reducers can write its own part of a result in this format.
pub fn check_parts(presentation: &Presentation) -> Result<()> {
    if let Some(option) =
        presentation.refinement.whole_result_option().filter(|_| !presentation.partial)
    {
        bail_usage!(
            "{option} needs the whole result in one place; leave it out, with any --scope and --with, and give those to 'pathroll view' on the result"
        );
    }
    match find(presentation)? {
        Format { comes_in_parts: true, .. } => Ok(()),
        Format { name, .. } => bail_usage!(
            "--format {name} needs the whole result in one place; leave it out, and run 'pathroll view --format {name}' on the result"
        ),
    }
}
