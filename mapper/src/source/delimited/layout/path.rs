//! Finds the column that holds the path.

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::plan::ColumnName;
use pathroll_common::{bail_data, bail_usage};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;

use super::row::Row;

fn named_path(names: &[Vec<u8>]) -> Option<usize> {
    names.iter().position(|name| name == b"path")
}

/// The path's column where the options name it.
pub fn given(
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
pub fn infer(
    columns: &Columns,
    unshared: Option<&Row>,
    needs: &Needs,
) -> Result<(usize, &'static str)> {
    let count = columns.count.unwrap_or(2);
    let is_summed = |index: usize| {
        needs.amounts.iter().any(|name| columns.index(name).is_ok_and(|it| it == index))
    };
    let free: Vec<_> = (0..count).filter(|&index| !is_summed(index)).collect();
    let (index, reason) = match (named_path(&columns.names), &free[..]) {
        (Some(index), _) => return Ok((index, "it is named path")),
        _ if columns.are_escaped => (0, "a result starts with its path"),
        _ if count == 1 => (0, "it is the only one"),
        (None, &[only]) if columns.count.is_some() => (only, "the others are added up"),
        _ if columns.count.is_some() && is_summed(1) => {
            bail_data!("column 2 is added up, so it is not the path; say which is with --path")
        }
        _ => (1, "that is the default"),
    };
    match unshared.filter(|header| named_path(&header.names()).is_some_and(|named| named != index))
    {
        Some(header) => bail_data!(
            "only this task sees the header {}, which moves the path; give all tasks its names with --columns",
            quote(&header.raw)
        ),
        None => Ok((index, reason)),
    }
}

/// Fails if the rows speak against a path's column that was only inferred.
pub fn check(path: usize, rows: &[Row], columns: &Columns, separator: &[u8]) -> Result<()> {
    let count = columns.count.unwrap_or(0);
    let cells = |index: usize| {
        rows.iter().filter(move |row| row.cells.len() == count).map(move |row| row.cell(index))
    };
    let is_text = |index: usize| ValueKind::of_column(cells(index)) == ValueKind::Text;
    let is_nested =
        |index: usize| cells(index).any(|cell| cell.contains_str(separator)) && is_text(index);
    let is_rooted = |index: usize| cells(index).any(|cell| cell.starts_with(separator));
    if named_path(&columns.names).is_some() || is_rooted(path) {
        return Ok(());
    } else if let Some(other) =
        (0..count).find(|&other| is_nested(other)).filter(|_| !is_nested(path))
    {
        bail_data!(
            "column {} holds no {}, but column {} does; say which is the path with --path",
            path + 1,
            quote(separator),
            other + 1
        );
    } else if let Some(other) = (0..count)
        .find(|&other| other != path && is_nested(other) && (other < path || is_rooted(other)))
    {
        // `/Books/Austen, Jane/Emma`
        bail_data!(
            "columns {} and {} both hold paths; say which with --path, or give --delimiter none if each line is one path",
            other + 1,
            path + 1
        );
    } else if ValueKind::of_column(cells(path)).is_value() && (0..count).any(is_text) {
        // `Food,5`
        bail_data!(
            "column {} holds numbers or times, and another holds text; say which is the path with --path",
            path + 1
        );
    } else if !columns.names.is_empty()
        && count > 2
        && !is_nested(path)
        && (0..count).any(|other| other != path && is_text(other))
    {
        // `date,payee,account,amount`
        bail_data!(
            "no column is named path or holds a {}, and several hold text; say which is the path with --path",
            quote(separator)
        );
    }
    Ok(())
}
