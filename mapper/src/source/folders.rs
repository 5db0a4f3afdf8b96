//! The columns that folders such as `dt=2024-01-31` give their files, as in a table of Hive or Spark.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pathroll_common::bail_usage;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::path::Decode;
use pathroll_common::plan::ColumnName;
use pathroll_evaluator::needs::{FolderColumn, Needs};

/// What Hive calls the folder of the records that have no value.
const MISSING: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// Those columns that a job may read. Only the folders below one of the `inputs` count; but a task
/// does not know what the job's inputs were, so for it all do.
pub fn of_files(
    inputs: &[PathBuf],
    files: &[PathBuf],
    needs: &Needs,
    context: &Context,
) -> Result<Vec<FolderColumn>> {
    if let Some(split) = context.split.as_ref().filter(|_| inputs.is_empty()) {
        let columns = of_paths(&Vec::from_iter(split.file.as_deref().map(Path::new)), needs);
        if let Some(FolderColumn { name, .. }) = columns.first().filter(|_| split.is_combined) {
            bail_usage!(
                "the column '{name}' comes from a folder's name, but this task reads several files as one; use Hadoop's default input format"
            );
        }
        return Ok(columns);
    }
    let has_pair = |file: &PathBuf| file.as_os_str().as_bytes().contains(&b'=');
    if !files.iter().any(has_pair) {
        return Ok(Vec::new());
    }
    let folders: Vec<_> = inputs.iter().filter(|input| input.is_dir()).collect();
    let below = files.iter().map(|file| {
        let below = folders.iter().find_map(|folder| file.strip_prefix(folder).ok());
        below.or(file.file_name().map(Path::new)).unwrap_or(file)
    });
    Ok(of_paths(&below.collect::<Vec<_>>(), needs))
}

/// Those columns that a job may read, from all the folders in the paths of its files.
pub fn of_paths(paths: &[&Path], needs: &Needs) -> Vec<FolderColumn> {
    let mut columns: Vec<FolderColumn> = Vec::new();
    for name in needs.named().chain(&needs.possible) {
        let values: Vec<_> = paths.iter().map(|path| value(path, name)).collect();
        if columns.iter().any(|column| column.name == *name) || values.iter().all(Option::is_none) {
            continue;
        }
        let stray = values.iter().position(Option::is_none).map(|index| paths[index].to_owned());
        let values = values.into_iter().map(Option::unwrap_or_default).collect();
        columns.push(FolderColumn { name: name.clone(), values, stray });
    }
    columns
}

/// What the deepest folder with this name says. Hive encodes both as in a URL.
fn value(file: &Path, name: &ColumnName) -> Option<Vec<u8>> {
    let decoded = |text: &[u8]| {
        let mut decoded = Vec::new();
        Decode::Percent.apply(text, &mut decoded);
        decoded
    };
    file.parent()?.iter().rev().find_map(|folder| {
        let (key, value) = folder.as_bytes().split_once_str("=")?;
        let value = if value == MISSING { b"" } else { value };
        (decoded(key).to_lowercase() == name.as_str().as_bytes()).then(|| decoded(value))
    })
}
