//! Infers how many fields a record has, and which of them the job reads.

use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::plan::{FieldOptions, Surplus};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;

use super::row::{self, Row};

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

/// The columns that the job reads, in order. `key` is always among them.
pub fn used(columns: &Columns, key: usize, needs: &Needs) -> Vec<usize> {
    let mut used = columns.used(needs);
    if let Err(at) = used.binary_search(&key) {
        used.insert(at, key);
    }
    used
}

/// With `--greedy-path`, only a line that has no surplus proves where the path ends.
pub fn check_greedy(rows: &[Row], columns: &Columns, used: &[usize]) -> Result<()> {
    let (Some(path), Some(count), [first, ..]) = (columns.path, columns.count, rows) else {
        return Ok(());
    };
    let last = || ValueKind::of_column(rows.iter().map(|row| row.cell(row.cells.len() - 1)));
    // `a;b 10 30` and `a 5 7`: a stack and two numbers, or one number and stacks that end in one?
    let ends_in_number = |row: &Row| {
        row.cells.len() > count
            && ValueKind::of(row.cell(path + row.cells.len() - count)) == ValueKind::Numbers
    };
    if rows.len() > 1 && rows.iter().all(ends_in_number) {
        bail_data!(
            "every path ends in a number, as in {}; if that is one more column, name all with --columns, and else give --fields {count}",
            quote(&first.raw)
        );
    // `5 My Docs/a` and `7 My Pics/b`: a third column, or a space in every path?
    } else if columns.names.is_empty()
        && used.last() == Some(&path)
        && count > path + 1
        && last() == ValueKind::Text
    {
        bail_data!(
            "{} may have more columns after its path; give --fields {} if the path ends the line, or else --fields {count}",
            quote(&first.raw),
            path + 1
        );
    }
    Ok(())
}
