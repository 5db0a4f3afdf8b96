//! Writes a record again with other paths, and all else untouched.

use bstr::ByteSlice;
use pathroll_common::csv;
use pathroll_common::error::Result;
use pathroll_common::escape::{self, Piece};
use pathroll_common::parallel::Spool;
use pathroll_common::path::PathRules;
use pathroll_common::plan::Quoting;

use super::scan::{Dialect, Record};

/// Writes a line for each of `nodes`, which are parts of `key`, with that node in `column`.
#[inline]
pub fn write(
    (record, column): (Record, usize),
    (paths, dialect): (&PathRules, &Dialect),
    key: &[u8],
    nodes: &mut dyn Iterator<Item = &[u8]>,
    spool: &mut Spool,
) -> Result<()> {
    let options = paths.options();
    let (place, was_quoted) = record.place(column);
    let (before, after) = (&record.raw()[..place.start], &record.raw()[place.end..]);
    let is_led = record.field(column).bytes().starts_with(paths.written_separator())
        || options.url
        || options.request_line;
    let keeps_lead = is_led && !options.reverse && !options.keep_empty;
    let lead = if keeps_lead { paths.written_separator() } else { b"" };
    // Only CSV's quotes can protect whatever decoding brings to light.
    let stays_escaped = options.escaped
        || ((options.decode.is_some() || dialect.is_access_log) && dialect.quoting != Quoting::Csv);
    let is_verbatim = stays_escaped || key.find_byte(b'\\').is_none();
    let may_need_quotes = dialect.quoting == Quoting::Csv
        && (was_quoted || options.decode.is_some() || key.find_byte(b'"').is_some());
    let may_have_returns = !is_verbatim || record.raw().find_byte(b'\r').is_some();

    for node in nodes {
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
            if may_need_quotes {
                csv::write_quoted(&text, out);
            } else {
                out.extend(
                    [b"\"", &text.replace("\\", "\\\\").replace("\"", "\\\"")[..], b"\""].concat(),
                );
            }
        }
        out.extend_from_slice(after);
        out.push(b'\n');
        // Line ends within quotes are read as LF, as they are on Hadoop.
        if may_have_returns {
            let line = out.split_off(start);
            out.extend(line.replace("\r\n", "\n").replace("\r", "\n"));
        }
        spool.flush_if_full()?;
    }
    Ok(())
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
