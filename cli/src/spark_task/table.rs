//! Turns the rows of a table, as our SQL spells them, into JSON Lines.
//!
//! Spark's own `to_json` is slower, and loses bytes that are not UTF-8.

use std::fmt;
use std::io::{self, BufRead, Write};
use std::str::FromStr;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use bstr::io::BufReadExt;
use pathroll_common::json;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;

/// How a cell is spelled. One that is null is empty.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum CellKind {
    /// In hexadecimal.
    Bytes,
    /// Each item in hexadecimal, and a comma.
    List,
    Number,
    Float,
    Double,
    Word,
    /// A day or a time in ISO form, with no zone.
    Date,
    /// The microseconds since 1970.
    Instant,
}

/// A column that the job reads.
#[derive(Clone)]
pub struct TableColumn {
    pub kind: CellKind,
    pub name: String,
}

/// One word that needs no quotes in a shell.
impl fmt::Display for TableColumn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.kind, const_hex::encode(&self.name))
    }
}

impl FromStr for TableColumn {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, name) = text.split_once(':').context("expected KIND:NAME")?;
        Ok(Self { kind: kind.parse()?, name: String::from_utf8(const_hex::decode(name)?)? })
    }
}

pub fn as_json(
    rows: &mut impl BufRead,
    columns: &[TableColumn],
    output: &mut dyn Write,
) -> Result<()> {
    let members: Vec<_> = columns.iter().map(|column| json::member(&column.name)).collect();
    let (mut lines, mut bytes) = (Vec::new(), Vec::new());
    rows.for_byte_line(|row| {
        let cells = Padded::from(row).split(b'\t');
        for (index, ((cell, member), column)) in cells.zip(&members).zip(columns).enumerate() {
            lines.push(if index == 0 { b'{' } else { b',' });
            lines.extend_from_slice(member);
            write_value(column.kind, cell.bytes(), &mut bytes, &mut lines)
                .map_err(io::Error::other)?;
        }
        lines.extend_from_slice(b"}\n");
        if lines.len() > 256 << 10 {
            output.write_all(&lines)?;
            lines.clear();
        }
        Ok(true)
    })?;
    Ok(output.write_all(&lines)?)
}

fn write_value(kind: CellKind, cell: &[u8], bytes: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
    match kind {
        _ if cell.is_empty() => out.extend_from_slice(b"null"),
        CellKind::Bytes => unhex(cell, bytes).map(|()| json::write_bytes(bytes, out))?,
        CellKind::List => {
            for (index, item) in cell[..cell.len() - 1].split_str(",").enumerate() {
                out.push(if index == 0 { b'[' } else { b',' });
                unhex(item, bytes).map(|()| json::write_bytes(bytes, out))?;
            }
            out.push(b']');
        }
        CellKind::Number => out.extend_from_slice(cell),
        CellKind::Float => write_float(cell.to_str()?.parse::<f32>()?, out),
        CellKind::Double => write_float(cell.to_str()?.parse::<f64>()?, out),
        CellKind::Word | CellKind::Date => json::write_bytes(cell, out),
        CellKind::Instant => {
            let time = Time::from_unix_nanoseconds(cell.to_str()?.parse::<i128>()? * 1000, true);
            bytes.clear();
            time.context("a time lies outside the years 0 to 9999")?.write(bytes);
            json::write_bytes(bytes, out);
        }
    }
    Ok(())
}

/// Java writes `1.0` and `1.0E10`. A float of Parquet is read as the shortest decimal, and so is this.
fn write_float(value: impl fmt::Display, out: &mut Vec<u8>) {
    match value.to_string() {
        infinite if infinite.ends_with("inf") => json::write_bytes(infinite.as_bytes(), out),
        text => out.extend_from_slice(text.as_bytes()),
    }
}

/// Replaces `bytes` with those that some hexadecimal digits stand for.
#[inline]
fn unhex(digits: &[u8], bytes: &mut Vec<u8>) -> Result<()> {
    bytes.resize(digits.len() / 2, 0);
    const_hex::decode_to_slice(digits, bytes).ok().context("Spark's line is not hexadecimal")
}
