//! `expand`: each record again, once for each prefix, with all but its path untouched.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use bstr::ByteSlice;
use pathroll_common::escape::{self, Piece};
use pathroll_common::job::{Job, Quoting};
use pathroll_common::path::{Paths, Scratch};
use pathroll_common::strings::Strings;
use pathroll_common::system::parallel::Spool;

use super::{Run, Tally};
use crate::layout::Layout;
use crate::record::{KeyPlan, Reader, Record};

pub(super) fn run(run: &Run, layout: &Layout, threads: usize) -> Result<Tally> {
    let (plan, lines) = (&KeyPlan::new(run.job, layout)?, &AtomicU64::new(0));
    if let Some(header) = layout.header_line().filter(|_| run.job.flags.output.output_header) {
        run.output.write(&[header, b"\n"].concat())?;
    }
    let skipped = run.in_order(layout, threads, || {
        let mut expander = Expander { job: run.job, layout, node: Vec::new(), lens: Vec::new() };
        let (mut wanted, mut scratch, mut keys) =
            (Vec::new(), Scratch::default(), Strings::default());
        move |reader: &mut Reader, out: &mut Spool| {
            let mut written = Ok(0);
            while written.is_ok()
                && reader.read(|records, range| {
                    wanted.clear();
                    wanted.extend(range.clone());
                    keys.truncate(0);
                    plan.write(records, &mut wanted, &mut scratch, &mut keys)?;
                    run.records.fetch_add(range.len() as u64, Ordering::Relaxed);
                    for (&index, key) in wanted.iter().zip(keys.iter()) {
                        if let Ok(before) = written {
                            let more = expander.expand(records.get(index), key, out);
                            written = more.map(|more| before + more);
                        }
                    }
                    Ok(())
                })
            {}
            lines.fetch_add(written?, Ordering::Relaxed);
            Ok(())
        }
    })?;
    run.output.commit()?;
    Ok(Tally { skipped, lines: lines.load(Ordering::Relaxed), flushes: 0 })
}

struct Expander<'a> {
    job: &'a Job,
    layout: &'a Layout,
    node: Vec<u8>,
    lens: Vec<usize>,
}

impl Expander<'_> {
    /// A key's nodes from the top down. The root is among them only if it is the key's own.
    fn prefixes<'k>(&mut self, key: &'k [u8]) -> impl Iterator<Item = &'k [u8]> {
        let (paths, is_reversed) = (&self.job.paths, self.job.flags.paths.reverse);
        let key = &key[..key.len() - usize::from(Paths::is_hidden(key))];
        key.clone_into(&mut self.node);
        self.lens.clear();
        self.lens.push(key.len());
        while paths.move_up(&mut self.node, 0) && self.node != paths.root() {
            self.lens.push(self.node.len());
        }
        let node = move |&len| if is_reversed { &key[key.len() - len..] } else { &key[..len] };
        self.lens.iter().rev().map(node)
    }

    /// Returns the number of lines that it wrote.
    fn expand(&mut self, record: Record, key: &[u8], spool: &mut Spool) -> Result<u64> {
        let (paths, flags, dialect) =
            (&self.job.paths, &self.job.flags.paths, &self.layout.dialect);
        let Some(column) = self.layout.path else { return Ok(0) };
        let (place, was_quoted) = record.place(column);
        let (before, after) = (&record.raw()[..place.start], &record.raw()[place.end..]);
        let is_led = record.field(column).bytes().starts_with(paths.written_separator())
            || flags.url
            || flags.request_line;
        let keeps_lead = is_led && !flags.reverse && !flags.keep_empty;
        let lead = if keeps_lead { paths.written_separator() } else { b"" };
        // Only CSV's quotes can protect whatever decoding brings to light.
        let stays_escaped = self.layout.flags.escaped
            || (flags.decode.is_some() && dialect.quoting != Quoting::Csv);
        let is_verbatim = stays_escaped || key.find_byte(b'\\').is_none();
        let may_need_quotes = dialect.quoting == Quoting::Csv
            && (was_quoted || flags.decode.is_some() || key.find_byte(b'"').is_some());
        let may_have_returns = !is_verbatim || record.raw().find_byte(b'\r').is_some();

        for node in self.prefixes(key) {
            let out = &mut spool.bytes;
            let (start, field) = (out.len(), out.len() + before.len());
            let (lead, text) =
                if node == paths.root() { (&b""[..], node) } else { (lead, paths.segments(node)) };
            out.extend_from_slice(before);
            out.extend_from_slice(lead);
            if is_verbatim {
                out.extend_from_slice(text)
            } else {
                write_unescaped(text, out)
            }
            if was_quoted || (may_need_quotes && needs_quotes(&out[field..], dialect.delimiter)) {
                let text = out.split_off(field);
                out.push(b'"');
                out.extend(if may_need_quotes { text.replace("\"", "\"\"") } else { text });
                out.push(b'"');
            }
            out.extend_from_slice(after);
            out.push(b'\n');
            // Line ends within quotes are read as LF, as they are on Hadoop.
            if may_have_returns {
                let line = out.split_off(start);
                out.extend(line.replace("\r\n", "\n").replace("\r", "\n"));
            }
            spool.relieve()?;
        }
        Ok(self.lens.len() as u64)
    }
}

fn needs_quotes(field: &[u8], delimiter: u8) -> bool {
    field.starts_with(b"\"") || field.find_byteset([delimiter, b'\n', b'\r']).is_some()
}

/// A separator within a segment keeps its escape, or it would become a level.
fn write_unescaped(text: &[u8], out: &mut Vec<u8>) {
    for piece in escape::pieces(text) {
        match piece {
            Piece::Plain(bytes) | Piece::Mark(bytes, Some(_)) => out.extend_from_slice(bytes),
            Piece::Byte(byte) => out.push(byte),
            Piece::Mark(_, None) => {}
        }
    }
}
