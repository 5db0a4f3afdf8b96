//! `expand`: each record again, once for each prefix, with all but its path untouched.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use bstr::ByteSlice;
use pathroll_common::escape::{self, Piece};
use pathroll_common::job::{Job, Quoting};
use pathroll_common::path::{Chain, Paths, Scratch};

use super::{Run, Tally};
use crate::layout::Layout;
use crate::record::{Bad, KeyPlan, Reader, Record};

pub(super) fn run(run: &Run, layout: &Layout, threads: usize) -> Result<Tally> {
    let (plan, lines) = (&KeyPlan::new(run.job, layout)?, &AtomicU64::new(0));
    if let Some(header) = layout.header_line().filter(|_| run.job.flags.output.output_header) {
        run.output.write(&[header, b"\n"].concat())?;
    }
    let skipped = run.in_order(layout, threads, || {
        let mut expander = Expander { job: run.job, layout, plan, buffers: Buffers::default() };
        move |reader: &mut Reader, out: &mut Vec<u8>| {
            let (mut records, mut written) = (0, 0);
            while reader.read(|batch, range| {
                let (start, count) = (out.len(), range.len() as u64);
                let lines = range.map(|index| expander.expand(batch.get(index), out));
                written += lines.sum::<Result<u64, Bad>>().inspect_err(|_| out.truncate(start))?;
                records += count;
                Ok(())
            }) {}
            run.records.fetch_add(records, Ordering::Relaxed);
            lines.fetch_add(written, Ordering::Relaxed);
            Ok(())
        }
    })?;
    run.output.commit()?;
    Ok(Tally { skipped, lines: lines.load(Ordering::Relaxed), flushes: 0 })
}

struct Expander<'a> {
    job: &'a Job,
    layout: &'a Layout,
    plan: &'a KeyPlan<'a>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    key: Vec<u8>,
    scratch: Scratch,
    chain: Chain,
}

impl Expander<'_> {
    /// Returns the number of lines that it wrote.
    fn expand(&mut self, record: Record, out: &mut Vec<u8>) -> Result<u64, Bad> {
        let Buffers { key, scratch, chain } = &mut self.buffers;
        let (paths, flags, dialect) =
            (&self.job.paths, &self.job.flags.paths, &self.layout.dialect);
        key.clear();
        let (true, Some(column)) = (self.plan.write_one(record, scratch, key)?, self.layout.path)
        else {
            return Ok(0);
        };
        let (place, was_quoted) = record.place(column);
        let (before, after) = (&record.raw()[..place.start], &record.raw()[place.end..]);
        let is_led = record.field(column).bytes().starts_with(paths.written_separator())
            || flags.url
            || flags.request_line;
        let lead = if is_led && !flags.reverse && !flags.keep_empty {
            paths.written_separator()
        } else {
            b""
        };
        // Only CSV's quotes can protect whatever decoding brings to light.
        let stays_escaped = self.layout.flags.escaped
            || (flags.decode.is_some() && dialect.quoting != Quoting::Csv);
        let is_verbatim = stays_escaped || !key.contains(&b'\\');
        let may_need_quotes = dialect.quoting == Quoting::Csv
            && (was_quoted || flags.decode.is_some() || key.contains(&b'"'));

        let nodes = chain.climb(paths, key);
        let own = usize::from(Paths::is_hidden(key));
        let (start, mut lines) = (out.len(), 0);
        for node in (own..nodes.len())
            .rev()
            .filter(|&index| index == own || nodes.get(index) != paths.root())
            .map(|index| nodes.get(index))
        {
            out.extend_from_slice(before);
            let field = out.len();
            let (lead, text) =
                if node == paths.root() { (&b""[..], node) } else { (lead, paths.segments(node)) };
            out.extend_from_slice(lead);
            if is_verbatim {
                out.extend_from_slice(text)
            } else {
                write_unescaped(text, out)
            }
            if was_quoted
                || (may_need_quotes
                    && (out[field..].starts_with(b"\"")
                        || out[field..].find_byteset([dialect.delimiter, b'\n', b'\r']).is_some()))
            {
                let text = out.split_off(field);
                out.push(b'"');
                out.extend(if may_need_quotes { text.replace("\"", "\"\"") } else { text });
                out.push(b'"');
            }
            out.extend_from_slice(after);
            out.push(b'\n');
            lines += 1;
        }
        // Line ends within quotes are read as LF, as they are on Hadoop.
        if out[start..].find_byte(b'\r').is_some() {
            let text = out.split_off(start);
            out.extend(text.replace("\r\n", "\n").replace("\r", "\n"));
        }
        Ok(lines)
    }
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
