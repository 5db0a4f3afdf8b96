//! What the sources have in common whose columns all have names: JSON Lines, Parquet and ORC.

use bstr::ByteSlice;
use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, to_text};
use pathroll_common::plan::{DecimalMark, PathColumn, Reading};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::ValueKind;

use super::traits::{Description, Finding, Request};

/// The names that a launcher has pinned for all tasks, so that a number means the same to each.
pub fn pinned_names(reading: &Reading) -> Option<Vec<Vec<u8>>> {
    let line = reading.heading.header_line.as_ref()?;
    Some(line.split_str(&[JOIN]).map(<[u8]>::to_vec).collect())
}

/// The columns that have these names, in lower case. No names means that there are no records.
pub fn columns(names: Vec<Vec<u8>>, request: &Request) -> Result<Columns> {
    let Request { reading, needs, context, folders, .. } = request;
    let count = Some(names.len()).filter(|&count| count > 0);
    let mut columns = Columns {
        mark: reading.notation.decimal.unwrap_or(DecimalMark::Presumed),
        is_split: context.split.is_some(),
        tuple_fields: needs.bag.as_ref().and_then(|(_, fields)| *fields),
        folders: folders.clone(),
        has_lists: true,
        ..Columns::new(names, count)
    };
    columns.currencies = columns.given_currencies(&reading.notation)?;
    columns.path = match &needs.path {
        PathColumn::Absent => None,
        PathColumn::Named(name) => Some(columns.index(name)?),
        PathColumn::Inferred => match columns.names.iter().position(|name| name == b"path") {
            None if columns.names.len() > 1 => {
                let names: Vec<_> = columns.names.iter().map(|name| to_text(name)).collect();
                bail_usage!(
                    "no column is named path; say which is the path with --path: {}",
                    names.join(", ")
                )
            }
            named => Some(named.unwrap_or(0)),
        },
    };
    if needs.breaks_ties && !needs.whole_rows {
        columns.count = count.and(columns.used(needs).last().map(|last| last + 1));
    }
    Ok(columns)
}

/// What the first records hold in each column.
pub fn kinds(records: &[Vec<Vec<u8>>], count: usize) -> Vec<ValueKind> {
    let kind = |column: usize| ValueKind::of_column(records.iter().map(|it| &it[column][..]));
    (0..count).map(kind).collect()
}

/// Describes an input in this `format`, which was known by this `reason`.
pub fn describe(
    (format, reason): (&str, &'static str),
    columns: &Columns,
    records: Vec<Vec<Vec<u8>>>,
    separator: &[u8],
) -> Description {
    let path = columns.path.and_then(|index| columns.names.get(index));
    let path = path.map_or(String::new(), |name| format!(", paths in {}", to_text(name)));
    let findings = vec![Finding { subject: "format", choice: format.to_owned(), reason }];
    Description::new(format!("{format}{path}"), findings, records, columns.names.len(), separator)
}
