//! One JSON object for each row.

use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, escaped};
use pathroll_common::json;
use pathroll_common::measure::Cell;
use pathroll_common::parallel::Spool;
use pathroll_common::result::{ResultKind, ResultRows, Shape};
use pathroll_common::simd::Padded;

use super::map::PositionMap;
use super::renderer::{Format, Renderer, Shows};

pub static JSONL: Format = Format {
    name: "jsonl",
    suffixes: &["jsonl", "ndjson"],
    comes_in_parts: true,
    holds_rows: false,
    shows: Shows::Everything,
    open: |shape, presentation| {
        Ok(Box::new(JsonLines {
            shape: shape.clone(),
            line_start: if presentation.hadoop_adds_brace { b'\t' } else { b'{' },
            members: shape
                .cell_names()
                .iter()
                .map(|name| [b",", &json::member(name)[..]].concat())
                .collect(),
            map: PositionMap::new(&presentation.positions),
        }))
    },
};

struct JsonLines {
    shape: Shape,
    line_start: u8,
    /// What stands before each cell: a comma, its name and a colon.
    members: Vec<Vec<u8>>,
    map: PositionMap,
}

impl Renderer for JsonLines {
    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        for row in 0..rows.len() {
            out.bytes.push(self.line_start);
            self.write_key(rows.keys.padded(row), &mut out.bytes);
            for (cell, member) in rows.row(row).zip(&self.members) {
                out.bytes.extend_from_slice(member);
                match cell {
                    _ if matches!(self.shape.kind, ResultKind::Ranking { .. }) => {
                        self.map.write((rows, row), out)?
                    }
                    Cell::Missing => out.bytes.extend_from_slice(b"null"),
                    Cell::Number(number) => number.write(&mut out.bytes),
                    Cell::Text(text) => json::write_string(text[..].into(), false, &mut out.bytes),
                }
            }
            out.bytes.extend_from_slice(b"}\n");
        }
        Ok(())
    }
}

impl JsonLines {
    fn write_key(&self, key: Padded, out: &mut Vec<u8>) {
        match self.shape.kind {
            ResultKind::ForeignSums => {
                out.extend_from_slice(b"\"key\":");
                json::write_string(escaped(key.bytes())[..].into(), false, out);
            }
            ResultKind::Ranking { .. } => {
                out.extend_from_slice(b"\"group\":");
                json::write_string(key, true, out);
            }
            ResultKind::Rollup
            | ResultKind::Comparison
            | ResultKind::Changes
            | ResultKind::Columns => {
                let mut start = 0;
                for (index, end) in memchr::memchr_iter(JOIN, key.bytes()).enumerate() {
                    out.extend(json::member(&self.shape.group_name(index)));
                    json::write_string(key.slice(start, end), false, out);
                    out.push(b',');
                    start = end + 1;
                }
                out.extend_from_slice(b"\"path\":");
                json::write_string(key.slice(start, key.len()), false, out);
            }
        }
    }
}
