//! A group's ranked rows: as a map from position to row, as rows, or as columns for HBase.

use anyhow::{Result, bail, ensure};

use super::{json, quote_key, write_key};
use crate::escape::{self, JOIN, Piece};
use crate::job::{Format, Job};
use crate::measure::top;
use crate::rows::Rows;
use crate::simd::{Padded, STRIDE};
use crate::system::task;

/// HBase's limit on a row key.
const MAX_ROW_KEY: usize = i16::MAX as usize;

/// How ranked rows are printed.
pub struct RankForm {
    format: Format,
    line_start: u8,
    prefix: String,
    /// The start of a JSON member with that prefix.
    member: Vec<u8>,
    first: u64,
    pad: usize,
    top: Option<usize>,
    family: String,
}

impl RankForm {
    /// The form that the options ask for, for groups cut to `top` rows.
    pub fn new(job: &Job, top: &str) -> Result<Self> {
        let flags = &job.flags.rank;
        let prefix = flags.key_prefix.clone().unwrap_or_default();
        let member = json::member(&prefix);
        let form = Self {
            format: job.flags.output.format.unwrap_or(Format::Tsv),
            member: member[..member.len() - 2].to_vec(),
            line_start: task::json_line_start(),
            prefix,
            first: flags.first_position.unwrap_or(0).into(),
            pad: flags.pad.unwrap_or(0).into(),
            top: top.parse().ok(),
            family: flags.family.clone().unwrap_or_else(|| "cf".to_owned()),
        };
        ensure!(
            form.format != Format::Hbase || form.top.is_some(),
            "--format hbase needs lines that were made with --top"
        );
        Ok(form)
    }

    /// For `--format hbase`, the option that tells `ImportTsv` our columns.
    pub fn import_option(&self) -> Option<String> {
        let top = self.top.filter(|_| self.format == Format::Hbase)?;
        let mut option = b"-Dimporttsv.columns=HBASE_ROW_KEY".to_vec();
        for index in 0..top {
            option.extend(format!(",{}:{}", self.family, self.prefix).bytes());
            self.write_position(index, &mut option);
        }
        String::from_utf8(option).ok()
    }

    /// The header for lines that have so many columns, if that is known.
    pub(super) fn header(&self, groups: usize, columns: Option<usize>) -> Vec<u8> {
        let numbered = |name: &str, count: usize| match count {
            1 => vec![name.to_owned()],
            _ => (1..=count).map(|number| format!("{name}_{number}")).collect(),
        };
        let rest = match self.format {
            Format::Rows => [
                vec!["position".to_owned()],
                numbered("value", columns.map_or(1, |columns| columns.saturating_sub(groups + 1))),
            ]
            .concat(),
            _ => vec!["mappedTuple".to_owned()],
        };
        [numbered("group", groups), rest].concat().join("\t").into_bytes()
    }

    fn write_position(&self, index: usize, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(self.first + index as u64);
        out.resize(out.len() + self.pad.saturating_sub(digits.len()), b'0');
        out.extend_from_slice(digits.as_bytes());
    }

    pub(super) fn write(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut entries = Vec::new();
        for (row, key) in rows.keys.iter().take(count).enumerate() {
            entries.clear();
            rows.columns[0].present(row, &mut entries);
            let end = entries.len();
            entries.extend_from_slice(&[0; STRIDE]);
            let values = top::values(Padded::within(&entries, 1, end));
            match self.format {
                Format::Tsv => {
                    write_key(key, b"\t", out);
                    out.push(b'\t');
                    self.write_map(values, out);
                    out.push(b'\n');
                }
                Format::Jsonl => {
                    out.push(self.line_start);
                    out.extend_from_slice(b"\"group\":");
                    json::write_string(key.into(), true, out);
                    out.extend_from_slice(b",\"mappedTuple\":");
                    self.write_map(values, out);
                    out.extend_from_slice(b"}\n");
                }
                Format::Rows => values.enumerate().for_each(|(index, value)| {
                    write_key(key, b"\t", out);
                    out.push(b'\t');
                    self.write_position(index, out);
                    out.push(b'\t');
                    write_key(value.bytes(), b"\t", out);
                    out.push(b'\n');
                }),
                Format::Hbase => self.write_cells(key, values.map(Padded::bytes), out)?,
            }
        }
        Ok(())
    }

    fn write_map<'a>(&self, values: impl Iterator<Item = Padded<'a>>, out: &mut Vec<u8>) {
        out.push(b'{');
        for (index, value) in values.enumerate() {
            out.extend((index > 0).then_some(b','));
            out.extend_from_slice(&self.member);
            self.write_position(index, out);
            out.extend_from_slice(b"\":");
            json::write_string(value, true, out);
        }
        out.push(b'}');
    }

    /// Positions that the group does not fill are empty cells, which overwrite older ranks.
    fn write_cells<'a>(
        &self,
        key: &[u8],
        values: impl Iterator<Item = &'a [u8]>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        write_cell(key, out);
        if !(1..=MAX_ROW_KEY).contains(&(out.len() - start)) {
            bail!(
                "HBase cannot store the group {}: a row key has 1 to {MAX_ROW_KEY} bytes; leave it out with --where",
                quote_key(key)
            );
        }
        for value in values.chain(std::iter::repeat(&[][..])).take(self.top.unwrap_or(0)) {
            out.push(b'\t');
            write_cell(value, out);
        }
        out.push(b'\n');
        Ok(())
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
