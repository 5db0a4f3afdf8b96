//! Tab-separated rows, in which keys and texts keep their escapes.

use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, escaped, write_joined};
use pathroll_common::parallel::Spool;
use pathroll_common::result::{ResultKind, ResultRows, Shape};

use super::map::PositionMap;
use super::renderer::{Format, Renderer, Shows};

/// The default format.
pub static TSV: Format = Format {
    name: "tsv",
    suffixes: &["tsv"],
    comes_in_parts: true,
    holds_rows: false,
    shows: Shows::Everything,
    open: |shape, presentation| {
        let (has_header, map) =
            (presentation.header.is_wanted(), PositionMap::new(&presentation.positions));
        Ok(Box::new(Tsv { shape: shape.clone(), has_header, map }))
    },
};

struct Tsv {
    shape: Shape,
    has_header: bool,
    map: PositionMap,
}

/// Appends a line of column names.
pub fn write_names(names: impl IntoIterator<Item = String>, out: &mut Vec<u8>) {
    out.extend(bstr::join("\t", names.into_iter().map(|name| escaped(name.as_bytes()))));
    out.push(b'\n');
}

impl Renderer for Tsv {
    fn header(&self, first: Option<&ResultRows>, out: &mut Vec<u8>) {
        if self.has_header {
            write_names([self.shape.key_names(first), self.shape.cell_names()].concat(), out);
        }
    }

    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        let has_parts = self.shape.kind != ResultKind::ForeignSums && rows.keys.holds(JOIN);
        for (row, key) in rows.keys.iter().enumerate() {
            if has_parts {
                write_joined(key, b'\t', &mut out.bytes)
            } else {
                out.bytes.extend_from_slice(key)
            }
            if let ResultKind::Ranking { .. } = self.shape.kind {
                out.bytes.push(b'\t');
                self.map.write((rows, row), out)?;
            } else {
                rows.row(row).for_each(|cell| {
                    out.bytes.push(b'\t');
                    cell.write(&mut out.bytes);
                });
            }
            out.bytes.push(b'\n');
        }
        Ok(())
    }
}
