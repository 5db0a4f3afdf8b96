//! Comma-separated rows for spreadsheets.

use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, escaped, shown};
use pathroll_common::measure::Cell;
use pathroll_common::parallel::Spool;
use pathroll_common::plan::Header;
use pathroll_common::result::{ResultKind, ResultRows, Shape};
use pathroll_common::{bail_usage, csv};

use super::map::PositionMap;
use super::renderer::{Format, Renderer, Shows};

pub static CSV: Format = Format {
    name: "csv",
    suffixes: &["csv"],
    comes_in_parts: false,
    holds_rows: false,
    shows: Shows::Everything,
    open: |shape, presentation| {
        if presentation.header == Header::Never {
            bail_usage!("CSV always has a header; leave out --no-output-header");
        }
        Ok(Box::new(Csv { shape: shape.clone(), map: PositionMap::new(&presentation.positions) }))
    },
};

struct Csv {
    shape: Shape,
    map: PositionMap,
}

impl Renderer for Csv {
    fn header(&self, first: Option<&ResultRows>, out: &mut Vec<u8>) {
        // Without this mark, Excel reads UTF-8 as the local code page.
        out.extend_from_slice("\u{feff}".as_bytes());
        for name in [self.shape.key_names(first), self.shape.cell_names()].concat() {
            write_text(&escaped(name.as_bytes()), out);
        }
        end_line(out);
    }

    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        for (row, key) in rows.keys.iter().enumerate() {
            match self.shape.kind {
                ResultKind::ForeignSums => write_text(&escaped(key), &mut out.bytes),
                _ => key.split_str(&[JOIN]).for_each(|part| write_text(part, &mut out.bytes)),
            }
            if let ResultKind::Ranking { .. } = self.shape.kind {
                self.map.write_quoted((rows, row), out)?;
                out.bytes.push(b'\n');
            } else {
                rows.row(row).for_each(|cell| write_cell(cell, &mut out.bytes));
                end_line(&mut out.bytes);
            }
        }
        Ok(())
    }
}

/// Appends a cell and a comma.
fn write_cell(cell: &Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Text(text) if Decimal::decode(text).is_none() => write_text(text, out),
        _ => {
            cell.write(out);
            out.push(b',');
        }
    }
}

/// Appends escaped text and a comma. An apostrophe keeps a spreadsheet from running it as a formula.
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    let mut text = shown(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.to_mut().insert(0, '\'');
    }
    // Some locales split at semicolons.
    match memchr::memchr3(b'"', b',', b';', text.as_bytes()) {
        Some(_) => csv::write_quoted(text.as_bytes(), out),
        None => out.extend_from_slice(text.as_bytes()),
    }
    out.push(b',');
}

/// Turns the comma after the last field into a line end.
fn end_line(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}
