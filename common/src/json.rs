//! Escaped text as JSON strings.
//!
//! JSON can hold tabs and backslashes, so they are themselves again. What it cannot hold, or not
//! tell apart, stays `\xNN`; so does a backslash that would be taken for the start of one.

use crate::escape::{self, JOIN, Piece};
use crate::simd::{Padded, Special};

/// Appends a JSON string. If `joined`, the text is fields, which get tabs between them, and a tab
/// within a field stays an escape.
#[inline]
pub fn write_string(mut text: Padded, joined: bool, out: &mut Vec<u8>) {
    out.push(b'"');
    loop {
        let mut end =
            text.copy_plain_start(Special { byte: b'"', above: b'~', ..Special::DEFAULT }, out);
        if let rest @ [first, ..] = &text.bytes()[end..]
            && *first != JOIN
        {
            let field = &rest[..memchr::memchr(JOIN, rest).unwrap_or(rest.len())];
            write_field(field, joined, write_byte, out);
            end += field.len();
        }
        if end == text.len() {
            return out.push(b'"');
        }
        out.extend_from_slice(br"\t");
        text = text.slice(end + 1, text.len());
    }
}

/// Appends what such a string holds, for formats that have strings of their own.
#[inline]
pub fn write_content(text: Padded, out: &mut Vec<u8>) {
    if !text.copy_plain(Special { above: b'~', ..Special::DEFAULT }, out) {
        write_field(text.bytes(), false, |byte, out| out.push(byte), out);
    }
}

#[inline(never)]
fn write_field(
    field: &[u8],
    joined: bool,
    write_byte: impl Fn(u8, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    let write_escape =
        |escape: &[u8], out: &mut Vec<u8>| escape.iter().for_each(|&byte| write_byte(byte, out));
    let mut pieces = escape::pieces(field).peekable();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Plain(bytes) => {
                for chunk in bytes.utf8_chunks() {
                    chunk.valid().bytes().for_each(|byte| write_byte(byte, out));
                    chunk.invalid().iter().for_each(|&byte| write_escape(&escape::hex(byte), out));
                }
            }
            Piece::Mark(escape, _) => write_escape(escape, out),
            Piece::Byte(b'\t') if joined => write_escape(&escape::hex(b'\t'), out),
            Piece::Byte(b'\\') if matches!(pieces.peek(), Some(Piece::Plain(next)) if would_be_escape(next)) =>
            {
                write_escape(&escape::hex(b'\\'), out);
            }
            Piece::Byte(byte) => write_byte(byte, out),
        }
    }
}

fn would_be_escape(after_backslash: &[u8]) -> bool {
    after_backslash
        .first_chunk()
        .is_some_and(|&[x, high, low]| escape::hex_escape(&[b'\\', x, high, low]).is_some())
}

fn write_byte(byte: u8, out: &mut Vec<u8>) {
    match byte {
        b'"' | b'\\' => out.extend([b'\\', byte]),
        b'\t' => out.extend(br"\t"),
        b'\n' => out.extend(br"\n"),
        b'\r' => out.extend(br"\r"),
        ..0x20 => out.extend(br"\u00".iter().chain(&escape::hex(byte)[2..])),
        _ => out.push(byte),
    }
}

/// Appends any bytes as a string. Those that are not UTF-8 stay as they are.
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    if bytes.iter().fold(true, |plain, byte| plain & !matches!(byte, ..0x20 | b'"' | b'\\')) {
        out.extend_from_slice(bytes);
    } else {
        bytes.iter().for_each(|&byte| write_byte(byte, out));
    }
    out.push(b'"');
}

/// A member's name and its colon.
pub fn member(name: &str) -> Vec<u8> {
    let mut out = Vec::new();
    write_bytes(name.as_bytes(), &mut out);
    out.push(b':');
    out
}

/// Appends the escaped text that [`write_string`] turned into this string.
pub fn restore(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let len = match escape::hex_escape(rest) {
            Some(Some(byte @ (b'\\' | 0x80..))) => {
                escape::escape([byte][..].into(), out);
                4
            }
            Some(_) => {
                out.extend_from_slice(&rest[..4]);
                4
            }
            None => {
                let len = memchr::memchr(b'\\', &rest[1..]).map_or(rest.len(), |at| at + 1);
                escape::escape(rest[..len].into(), out);
                len
            }
        };
        rest = &rest[len..];
    }
}
