//! A line for each ranked row: its group, its position and its fields.

use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, write_joined};
use pathroll_common::parallel::Spool;
use pathroll_common::plan::Positions;
use pathroll_common::result::{ResultKind, ResultRows, Shape, numbered};

use super::map::{best, write_position, write_ranked};
use super::renderer::{Format, Renderer, Shows};
use super::tsv::write_names;

pub static ROWS: Format = Format {
    name: "rows",
    suffixes: &[],
    comes_in_parts: true,
    holds_rows: false,
    shows: Shows::Ranking,
    open: |shape, presentation| {
        let ResultKind::Ranking { .. } = shape.kind else {
            bail_usage!(
                "--format rows is for rank; a roll-up is rows already, as tsv, csv or jsonl"
            );
        };
        let (has_header, positions) =
            (presentation.header.is_wanted(), presentation.positions.clone());
        Ok(Box::new(RankedLines { shape: shape.clone(), has_header, positions }))
    },
};

struct RankedLines {
    shape: Shape,
    has_header: bool,
    positions: Positions,
}

impl Renderer for RankedLines {
    fn header(&self, first: Option<&ResultRows>, out: &mut Vec<u8>) {
        // A list that cannot be read fails again when it is rendered.
        let best = first.and_then(|rows| best(rows, 0).ok()).unwrap_or_default();
        let fields = best.split(|&byte| byte == JOIN).count();
        if self.has_header {
            write_names(
                [
                    self.shape.key_names(first),
                    vec!["position".to_owned()],
                    numbered("value", fields),
                ]
                .concat(),
                out,
            );
        }
    }

    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        for (group, key) in rows.keys.iter().enumerate() {
            write_ranked((rows, group), out, |index, value, out| {
                write_joined(key, b'\t', out);
                out.push(b'\t');
                write_position(&self.positions, index, out);
                out.push(b'\t');
                write_joined(value.bytes(), b'\t', out);
                out.push(b'\n');
            })?;
        }
        Ok(())
    }
}
