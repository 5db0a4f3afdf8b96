//! A line for each group, with a cell for each position, as HBase's `ImportTsv` loads it.

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::escape::{self, JOIN, Piece, quote_key};
use pathroll_common::parallel::Spool;
use pathroll_common::plan::{Header, Positions, Presentation};
use pathroll_common::result::{ResultKind, ResultRows, Shape};
use pathroll_common::{bail_data, bail_usage};

use super::map::{write_position, write_ranked};
use super::renderer::{Format, Renderer, Shows};

pub static HBASE: Format = Format {
    name: "hbase",
    suffixes: &[],
    comes_in_parts: true,
    holds_rows: false,
    shows: Shows::Ranking,
    open,
};

/// HBase's limit on a row key.
const MAX_ROW_KEY: usize = i16::MAX as usize;

struct Hbase {
    top: usize,
    positions: Positions,
}

fn open(
    shape: &Shape,
    Presentation { positions, header, .. }: &Presentation,
) -> Result<Box<dyn Renderer>> {
    let top = match shape.kind {
        ResultKind::Ranking { top: Some(top) } => top,
        ResultKind::Ranking { top: None } => {
            bail_usage!("--format hbase needs --top, which fixes the number of columns")
        }
        _ => bail_usage!("--format hbase is for rank; name that job as the first argument"),
    };
    if *header == Header::Always {
        bail_usage!("ImportTsv would load a header as a row; leave out --output-header");
    } else if positions.family.iter().chain([&positions.prefix]).any(|text| text.contains(',')) {
        bail_usage!("ImportTsv cannot name a column with a comma; change --key-prefix or --family");
    }
    Ok(Box::new(Hbase { top, positions: positions.clone() }))
}

impl Renderer for Hbase {
    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        for (group, key) in rows.keys.iter().enumerate() {
            let start = out.bytes.len();
            write_cell(key, &mut out.bytes);
            if !(1..=MAX_ROW_KEY).contains(&(out.bytes.len() - start)) {
                bail_data!(
                    "HBase cannot store the group {}: a row key has 1 to {MAX_ROW_KEY} bytes; leave it out with --where",
                    quote_key(key)
                );
            }
            let filled = write_ranked((rows, group), out, |_, value, out| {
                out.push(b'\t');
                write_cell(value.bytes(), out);
            })?;
            // Positions that the group does not fill are empty cells, which overwrite older ranks.
            out.bytes.extend(std::iter::repeat_n(b'\t', self.top - filled));
            out.bytes.push(b'\n');
            out.flush_if_full()?;
        }
        Ok(())
    }

    fn load_command(&self) -> Option<String> {
        let Positions { family, prefix, .. } = &self.positions;
        let mut columns = Vec::new();
        for index in 0..self.top {
            columns.extend(format!(",{}:{prefix}", family.as_deref().unwrap_or("cf")).bytes());
            write_position(&self.positions, index, &mut columns);
        }
        Some(format!("ImportTsv -Dimporttsv.columns=HBASE_ROW_KEY{}", columns.as_bstr()))
    }
}

/// A tab would end the cell, so `\t` stands between fields, and a tab within one is `\x09`.
fn write_cell(fields: &[u8], out: &mut Vec<u8>) {
    for (index, field) in fields.split(|&byte| byte == JOIN).enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { br"\t" });
        for piece in escape::pieces(field) {
            match piece {
                Piece::Plain(bytes) | Piece::Mark(bytes, _) => out.extend_from_slice(bytes),
                Piece::Byte(b'\t') => out.extend(escape::hex(b'\t')),
                Piece::Byte(byte) => escape::escape([byte][..].into(), out),
            }
        }
    }
}
