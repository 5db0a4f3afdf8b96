//! Infers how many columns there are, and which of them holds the path.

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::plan::{ColumnName, FieldOptions, Surplus};
use pathroll_common::{bail_data, bail_usage};

use super::row::{self, Row};
use crate::source::columns::Columns;
use crate::source::needs::Needs;

/// The number of fields in a record, unless there is nothing to tell it by.
pub fn count(
    rows: &[Row],
    header: Option<&Row>,
    names: usize,
    options: &FieldOptions,
    needs: &Needs,
) -> Option<usize> {
    let lengths = || rows.iter().map(|row| row.cells.len());
    let has_columns = lengths().any(|len| len > 1);
    let usual =
        row::mode(lengths().filter(|&len| len >= needs.width() && (len > 1 || !has_columns)))
            .map(|(len, _)| len);
    let named = Some(header.map_or(names, |header| header.names().len())).filter(|&len| len > 0);
    // Some programs end the header with a delimiter, or the records, or both.
    let has_empty_last = |named: usize, usual: usize| {
        header.is_some_and(|header| header.cells.len() == usual)
            || rows.iter().all(|row| row.names().len() <= named)
    };
    let count = match (options.count, named, usual) {
        (Some(given), ..) => return Some(given),
        (None, Some(named), Some(usual)) if usual > named && has_empty_last(named, usual) => usual,
        (None, Some(named), _) => named,
        (None, None, usual) => {
            let fewest = lengths()
                .min()
                .filter(|&len| options.surplus == Surplus::InPath && len >= needs.width().max(2));
            fewest.or(usual).or(lengths().next())?
        }
    };
    // A log may have more columns than its preset names.
    let has_more = options.surplus == Surplus::Ignored && lengths().any(|len| len >= needs.width());
    Some(if has_more { count.max(needs.width()) } else { count })
}

fn named_path(names: &[Vec<u8>]) -> Option<usize> {
    names.iter().position(|name| name == b"path")
}

/// The path's column where the options name it.
pub fn given_path(
    column: &ColumnName,
    rows: &[Row],
    columns: &Columns,
    separator: &[u8],
) -> Result<usize> {
    let led =
        rows.first().and_then(|row| row.cells.iter().position(|cell| cell.starts_with(separator)));
    if let Some(groups @ 1..) = named_path(&columns.names).or(led)
        && columns.are_escaped
        && column.number() == Some(1)
    {
        bail_usage!(
            "this result has groups before its path; give --group-by for each, --group-by-parent {} and --by {}",
            groups + 1,
            groups + 4
        );
    }
    columns.index(column)
}

/// The path's column where the options do not name it, and the reason. An `unshared` header is one
/// that other tasks do not see.
pub fn infer_path(
    rows: &[Row],
    columns: &Columns,
    unshared: Option<&Row>,
    separator: &[u8],
) -> Result<(usize, &'static str)> {
    let count = columns.count.unwrap_or(2);
    let (index, reason) = match named_path(&columns.names) {
        Some(index) => return Ok((index, "it is named path")),
        None if columns.are_escaped => (0, "a result starts with its path"),
        None if count == 1 => (0, "it is the only one"),
        None => (1, "that is the default"),
    };
    if let Some(header) =
        unshared.filter(|header| named_path(&header.names()).is_some_and(|named| named != index))
    {
        bail_data!(
            "only this task sees the header {}, which moves the path; give all tasks its names with --columns",
            quote(&header.raw)
        );
    }
    let is_nested = |index: usize| {
        rows.iter().any(|row| row.cells.len() == count && row.cell(index).contains_str(separator))
    };
    if !is_nested(index)
        && let Some(other) = (0..count).find(|&other| is_nested(other))
    {
        bail_data!(
            "column {} holds no {}, but column {} does; say which is the path with --path",
            index + 1,
            quote(separator),
            other + 1
        );
    }
    Ok((index, reason))
}

/// The columns that the job reads, in order. `key` is always among them.
pub fn used(columns: &Columns, key: usize, needs: &Needs) -> Vec<usize> {
    let all = 0..columns.count.filter(|_| needs.whole_rows).unwrap_or(0);
    let asked = needs.all.iter().filter_map(|column| columns.index(column).ok());
    let mut used: Vec<_> = all.chain(asked).chain([key]).collect();
    used.sort_unstable();
    used.dedup();
    used
}
