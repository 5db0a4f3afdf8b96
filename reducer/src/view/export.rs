//! All rows of a result, as a table for other programs.

use anyhow::Result;
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{JOIN, escaped};
use pathroll_common::measure::top::write_score;
use pathroll_common::output::Output;
use pathroll_common::present::SCOPES;
use pathroll_common::strings::Strings;

use super::compare::{self, Feed, change};
use super::shape::Shape;
use super::source::{Batch, Visit, number};
use super::text::shown;

/// Writes TSV, or CSV for spreadsheets.
pub struct Table<'a> {
    pub shape: &'a Shape,
    pub is_csv: bool,
    pub output: &'a Output,
}

impl Table<'_> {
    pub fn write_rows(&self, read: impl FnOnce(Visit) -> Result<()>) -> Result<()> {
        self.write_header(
            self.shape
                .measures
                .iter()
                .flat_map(|measure| SCOPES.map(|scope| format!("{}{scope}", measure.name))),
        )?;
        read(&|batch| {
            let mut out = Vec::new();
            batch
                .keys
                .iter()
                .zip(batch.cells.iter())
                .for_each(|(key, cells)| self.write_row(key, cells, &mut out));
            self.output.write(&out)
        })
    }

    /// Sorts the rows again, with the size of their change before their key.
    pub fn write_changes(
        &self,
        measure: usize,
        threads: usize,
        read: impl FnOnce(Visit) -> Result<()>,
    ) -> Result<()> {
        let fill = |feed: Feed| {
            read(&|batch| {
                let (mut keys, mut cells) = (Strings::default(), Strings::default());
                for (row, key) in batch.keys.iter().enumerate() {
                    let (old, new) = (
                        number(batch.old_cells.get(row), measure, 2)?,
                        number(batch.cells.get(row), measure, 2)?,
                    );
                    let change = change(&old, &new);
                    write_score(&change.abs(), false, keys.open());
                    keys.open().push(JOIN);
                    keys.push(key);
                    for side in [old, new] {
                        side.inspect(|total| total.write(cells.open()));
                        cells.open().push(b'\t');
                    }
                    change.write(cells.open());
                    cells.close();
                }
                feed(&keys, [&Strings::default(), &cells])
            })?;
            self.write_header(["old", "new", "change"].map(str::to_owned).into_iter())
        };
        let format = |batch: Batch, out: &mut Vec<u8>| {
            for (key, cells) in batch.keys.iter().zip(batch.cells.iter()) {
                self.write_row(key.split_once_str(&[JOIN]).map_or(key, |(_, key)| key), cells, out);
            }
            Ok(())
        };
        compare::sort(threads, fill, format, |bytes| self.output.write(bytes))
    }

    fn write_header(&self, cells: impl Iterator<Item = String>) -> Result<()> {
        // Without this mark, Excel reads UTF-8 as the local code page.
        let mut out = if self.is_csv { "\u{feff}".into() } else { Vec::new() };
        let key = bstr::join(
            [JOIN],
            self.shape
                .groups
                .iter()
                .map(String::as_str)
                .chain(["path"])
                .map(|name| escaped(name.as_bytes())),
        );
        self.write_row(
            &key,
            &bstr::join("\t", cells.map(|name| escaped(name.as_bytes()))),
            &mut out,
        );
        self.output.write(&out)
    }

    fn write_row(&self, key: &[u8], cells: &[u8], out: &mut Vec<u8>) {
        let names = key.split_str(&[JOIN]).map(|name| (name, true));
        let cells = cells
            .split(|&byte| byte == b'\t')
            .map(|cell| (cell, self.is_csv && !cell.is_empty() && Decimal::decode(cell).is_none()));
        for (cell, is_text) in names.chain(cells) {
            if self.is_csv && is_text {
                write_csv_text(&shown(cell), out);
            } else {
                out.extend_from_slice(cell);
            }
            out.push(if self.is_csv { b',' } else { b'\t' });
        }
        out.pop();
        out.push(b'\n');
    }
}

/// An apostrophe keeps a spreadsheet from running text as a formula.
fn write_csv_text(text: &str, out: &mut Vec<u8>) {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some locales split at semicolons.
    if memchr::memchr3(b'"', b',', b';', text.as_bytes()).is_some() {
        out.extend(format!("\"{guard}{}\"", text.replace('"', "\"\"")).bytes());
    } else {
        out.extend_from_slice(guard.as_bytes());
        out.extend_from_slice(text.as_bytes());
    }
}
