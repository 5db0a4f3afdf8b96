//! Infers how the numbers are written: their decimal mark, and each column's currency sign.

use pathroll_common::error::Result;
use pathroll_common::plan::{DecimalMark, Notation};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::number::{NumberParts, is_known_currency, is_number};

use super::row::Row;

/// The numbers that `rows` have in a column.
fn numbers<'r>(
    rows: &'r [Row],
    columns: &Columns,
    index: usize,
) -> impl Iterator<Item = NumberParts<'r>> + use<'r> {
    let count = columns.count.unwrap_or(0);
    let cells =
        rows.iter().filter(move |row| row.cells.len() >= count).map(move |row| row.cell(index));
    cells.filter(|cell| is_number(cell)).filter_map(NumberParts::dissect)
}

/// The signs that the options give, then each other column's first.
pub fn currencies(
    rows: &[Row],
    columns: &Columns,
    notation: &Notation,
    needs: &Needs,
) -> Result<Vec<(Option<usize>, Vec<u8>)>> {
    let mut currencies = columns.given_currencies(notation)?;
    for index in needs.numbers().filter_map(|column| columns.index(column).ok()) {
        if !currencies.iter().any(|(column, _)| column.is_none_or(|column| column == index))
            && let Some(number) =
                numbers(rows, columns, index).find(|number| is_known_currency(number.currency))
        {
            currencies.push((Some(index), number.currency.to_vec()));
        }
    }
    Ok(currencies)
}

/// The decimal mark, and the reason for it.
pub fn mark(
    rows: &[Row],
    columns: &Columns,
    delimiter: u8,
    needs: &Needs,
) -> (DecimalMark, &'static str) {
    let indexes =
        needs.numbers().chain(&needs.possible).filter_map(|column| columns.index(column).ok());
    let all: Vec<_> = indexes.flat_map(|index| numbers(rows, columns, index)).collect();
    let proofs: Vec<_> = all.iter().filter_map(NumberParts::proved_mark).collect();
    let commas = proofs.iter().filter(|&&mark| mark == DecimalMark::Comma).count();
    let proved = "the first numbers can be read in no other way";
    let is_english =
        all.iter().any(|number| [&b"$"[..], "£".as_bytes()].contains(&number.currency));
    match (proofs.first(), delimiter) {
        (Some(&first), _) if 2 * commas == proofs.len() => (first, proved),
        (Some(_), _) if 2 * commas > proofs.len() => (DecimalMark::Comma, proved),
        (Some(_), _) => (DecimalMark::Point, proved),
        (None, b';') => (
            DecimalMark::Unproved,
            "no number has shown it yet, and files with semicolons have either",
        ),
        (None, _) if is_english => (DecimalMark::Point, "dollars and pounds are written with it"),
        (None, _) if all.iter().any(|number| number.has_point() && !number.currency.is_empty()) => {
            (DecimalMark::Unproved, "amounts such as €1.250 could have either")
        }
        (None, b',') => (
            DecimalMark::Point,
            "where a comma is the decimal mark, programs do not put commas between fields",
        ),
        // `73` beside `1.616` is how a spreadsheet writes thousands.
        (None, _)
            if !all.iter().any(NumberParts::is_ungrouped)
                && !all.iter().all(NumberParts::has_point) =>
        {
            (DecimalMark::Unproved, "no number has shown it yet")
        }
        (None, _) => (
            DecimalMark::Presumed,
            "programs write a point, and no number has a comma that shows otherwise",
        ),
    }
}
