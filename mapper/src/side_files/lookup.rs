//! `--lookup`: a table whose first column matches one of the records.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::expression::{Expression, Let, LookupColumn, LookupTable};
use pathroll_common::plan::{ColumnName, DecimalMark, PathColumn, Scan};
use pathroll_common::strings::Strings;
use pathroll_common::{bail_data, data_error};
use pathroll_evaluator::value::number::{NumberParts, NumberStyle, is_known_currency};

use super::sheet::{self, Sheet};

/// The columns that a look-up depends on, and the definitions of those that it adds.
pub fn read(file: &Path, number: usize, scan: &Scan) -> Result<(Vec<ColumnName>, Vec<Let>)> {
    let Sheet { origin, columns, cells } = Sheet::read("lookup", file, &[], scan)?;
    // Nothing could ask for a column that has no name, such as the index that pandas writes.
    let named = |(name, cells): (&Vec<u8>, _)| {
        Some((name.to_str_lossy().parse::<ColumnName>().ok()?, cells))
    };
    let (names, mut cells): (Vec<_>, Vec<_>) =
        columns.names.iter().zip(cells).filter_map(named).unzip();
    let [key, added @ ..] = &names[..] else { bail_data!("{origin} is empty") };
    if added.is_empty() {
        bail_data!("{origin} has one column; it needs that of the keys, and those to add");
    } else if let Some(name) =
        added.iter().find(|name| names.iter().filter(|it| it == name).count() > 1)
    {
        bail_data!("{origin}: two columns are named '{name}'");
    }
    let digest = sheet::digest(&Vec::from_iter(&cells));
    let keys = cells.remove(0);
    let index = sheet::index(&keys).map_err(|rows| {
        data_error!(
            "{origin}: {} both have the key {}",
            sheet::rows(&rows),
            quote(keys.get(rows[0]))
        )
    })?;
    let column =
        |(texts, index)| LookupColumn { numbers: numbers(&texts, index, columns.mark), texts };
    let columns = cells.into_iter().zip(1..).map(column).collect();
    let table = Arc::new(LookupTable { origin, keys, index, columns, is_tree: false, digest });

    let row = ColumnName::hidden(&format!("lookup {number}"));
    let mut lets =
        vec![Let { name: row.clone(), value: Expression::Match(table.clone(), key.clone()) }];
    for (index, name) in added.iter().enumerate() {
        lets.push(Let {
            name: name.clone(),
            value: Expression::Cell(table.clone(), index, row.clone()),
        });
    }
    let mut inputs = vec![key.clone()];
    if let PathColumn::Named(path) = &scan.path
        && *key == ColumnName::path()
    {
        inputs.push(path.clone());
    }
    Ok((inputs, lets))
}

/// A column's cells as numbers, in the style that they show; or else why they are none.
fn numbers(
    texts: &Strings,
    index: usize,
    usual: DecimalMark,
) -> Result<Vec<Option<Decimal>>, String> {
    let written = || texts.iter().filter_map(NumberParts::dissect);
    let currency = written().map(|it| it.currency).find(|sign| is_known_currency(sign));
    let mark = written().find_map(|it| it.proved_mark()).unwrap_or(usual);
    let (style, mut numbers) =
        (NumberStyle { index, mark, currency: currency.unwrap_or_default().into() }, Vec::new());
    for (_, batch) in sheet::batches(texts) {
        style
            .read_all(batch.into_iter(), &mut numbers)
            .map_err(|it| it.into_error().to_string())?;
    }
    Ok(numbers)
}
