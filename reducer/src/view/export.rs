//! All rows of a result, for other programs.

use std::io::{self, Read, Seek, Write};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::JOIN;
use pathroll_common::measure::{Answer, top::write_score};
use pathroll_common::output::Output;
use pathroll_common::path::path_start;
use pathroll_common::present::{SCOPES, quote_key};
use pathroll_common::strings::Strings;
use pathroll_common::system::parallel::lock;

use super::compare::{self, Feed, change};
use super::shape::Shape;
use super::source::{Batch, Source, number};
use super::text::shown;

type Visit<'a> = &'a (dyn Fn(&Batch) -> Result<()> + Sync);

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
        let key = bstr::join([JOIN], self.shape.groups.iter().map(String::as_str).chain(["path"]));
        self.write_row(&key, &bstr::join("\t", cells), &mut out);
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

/// Writes each node's own amount behind its stack. The deepest level also has to carry all that
/// `--max-depth` or `--depth` cut off, so that waits until no deeper level can come.
pub fn folded(source: &Source, measure: usize, output: &Output) -> Result<()> {
    let (scope, column) = (source.scope, &source.shape.measures[measure]);
    let deepest = Mutex::new((0, io::BufWriter::new(tempfile::spooled_tempfile(16 << 20))));
    source.read(&[], 1, &|batch| {
        let (mut out, (level, waiting)) = (Vec::new(), &mut *lock(&deepest));
        for (row, key) in batch.keys.iter().enumerate() {
            let [own, below, total] = [0, 1, 2].map(|scope| number(batch.cells.get(row), measure, scope));
            let (own, below, total, zero) = (own?, below?, total?, Some(Decimal::default()));
            ensure!(
                column.answer == Answer::Additive && own >= zero && below >= zero && Some(change(&own, &total)) == below,
                "a flame graph needs amounts that add up and are not negative, unlike {} at {}; choose another --measure",
                column.name,
                quote_key(key)
            );
            if batch.levels[row] > *level {
                (*level, *waiting) = (batch.levels[row], io::BufWriter::new(tempfile::spooled_tempfile(16 << 20)));
            }
            let stack = || {
                let (groups, path) = key.split_at(path_start(key));
                let mut frames: Vec<_> = scope.paths.segments(path).split_str(scope.paths.separator()).collect();
                if batch.levels[row] == 0 {
                    frames = vec![path];
                } else if scope.is_reversed {
                    frames.reverse();
                }
                let groups = groups.split_inclusive(|&byte| byte == JOIN).map(|group| &group[..group.len() - 1]);
                groups.chain(frames).map(|frame| shown(frame).replace(';', r"\x3b")).collect::<Vec<_>>().join(";")
            };
            if let Some(own) = own.filter(|own| *own != Decimal::default()) {
                writeln!(out, "{} {own}", stack())?;
            }
            if let Some(below) = below.filter(|below| batch.levels[row] == *level && *below != Decimal::default()) {
                writeln!(waiting, "{};(others) {below}", stack()).context("cannot write to TMPDIR")?;
            }
        }
        output.write(&out)
    })?;
    let (waiting, mut bytes) = (&mut lock(&deepest).1, vec![0; 1 << 16]);
    waiting.rewind()?;
    while let count @ 1.. = waiting.get_mut().read(&mut bytes)? {
        output.write(&bytes[..count])?;
    }
    Ok(())
}
