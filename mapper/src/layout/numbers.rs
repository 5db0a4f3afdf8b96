//! Settles how the numbers are written: their decimal mark, and each column's currency sign.

use anyhow::Result;
use pathroll_common::escape::{to_text, unescape};
use pathroll_common::job::DecimalMark;

use super::Layout;
use super::sample::Row;
use crate::record::number::{NumberColumn, Written, is_number};

impl Layout {
    /// With no `rows`, nothing is guessed.
    pub(super) fn settle_numbers(&mut self, rows: &[Row]) -> Result<()> {
        for option in &self.flags.currency {
            let (column, text) = option
                .rsplit_once(':')
                .map_or((None, &option[..]), |(column, sign)| (Some(column), sign));
            let mut sign = Vec::new();
            unescape(text.as_bytes(), &mut sign);
            let index = column
                .map(|column| self.index(&column.parse().map_err(anyhow::Error::msg)?))
                .transpose()?;
            self.currencies.push((index, sign));
        }
        let mut proofs = Vec::new();
        for (column, _) in self.needs.numbers.clone() {
            let Ok(index) = self.index(&column) else { continue };
            let cells =
                rows.iter().filter(|row| row.cells.len() >= self.width).map(|row| row.cell(index));
            let numbers =
                || cells.clone().filter(|cell| is_number(cell)).filter_map(Written::dissect);
            proofs.extend(numbers().filter_map(|number| number.proved_mark()));
            if let Some(number) = numbers().find(|number| !number.currency.is_empty())
                && self.numbers(index).currency.is_empty()
            {
                self.currencies.push((Some(index), number.currency.to_vec()));
            }
        }
        let commas = proofs.iter().filter(|&&mark| mark == DecimalMark::Comma).count();
        self.mark = self.flags.decimal.unwrap_or(match proofs.first() {
            None if self.dialect.delimiter == b';' => DecimalMark::Unproved,
            None => DecimalMark::Point,
            Some(&first) if 2 * commas == proofs.len() => first,
            Some(_) if 2 * commas > proofs.len() => DecimalMark::Comma,
            Some(_) => DecimalMark::Point,
        });
        Ok(())
    }

    /// How to read the numbers in a column.
    pub fn numbers(&self, index: usize) -> NumberColumn {
        let sign =
            self.currencies.iter().find(|(column, _)| column.is_none_or(|column| column == index));
        NumberColumn {
            index,
            mark: self.mark,
            currency: sign.map(|(_, sign)| sign.clone()).unwrap_or_default(),
        }
    }

    /// The sign of each column whose values are added or ranked, if any has one.
    pub fn currency_signs(&self) -> Vec<String> {
        let columns = self
            .needs
            .numbers
            .iter()
            .filter(|(_, is_added)| *is_added)
            .filter_map(|(column, _)| self.index(column).ok());
        let signs: Vec<_> = columns.map(|index| to_text(&self.numbers(index).currency)).collect();
        if signs.iter().all(String::is_empty) { Vec::new() } else { signs }
    }
}
