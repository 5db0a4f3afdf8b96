//! How any bytes become text that holds no tab, line end or other control byte, and back.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::simd::{Padded, Special};

/// Joins the groups and the path in a key, and the fields of a ranked row. Escaped text lacks it.
pub const JOIN: u8 = 0x1f;

/// Ends each item of a state that holds many. Escaped text lacks it.
pub const ITEM_END: u8 = 0x1e;

/// An empty segment under the root, which would otherwise be spelled like the root.
pub const EMPTY_SEGMENT: &[u8] = br"\x--";

/// Appends `text` with `\t`, `\n`, `\r`, `\\` and `\xNN` in place of control bytes and backslashes.
#[inline(always)]
pub fn escape(text: Padded, out: &mut Vec<u8>) {
    if !text.copy_plain(Special::DEFAULT, out) {
        escape_bytewise(text.bytes(), out);
    }
}

fn escape_bytewise(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|&byte| byte.is_ascii_control() || byte == b'\\') {
        out.extend_from_slice(&text[..at]);
        match text[at] {
            b'\t' => out.extend_from_slice(br"\t"),
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            b'\\' => out.extend_from_slice(br"\\"),
            byte => out.extend_from_slice(&hex(byte)),
        }
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

/// Appends text that is escaped already, or should be: what is not yet, gets escaped.
#[inline(always)]
pub fn reescape(text: Padded, out: &mut Vec<u8>) {
    if !text.copy_plain(Special::DEFAULT, out) {
        reescape_piecewise(text.bytes(), out);
    }
}

fn reescape_piecewise(text: &[u8], out: &mut Vec<u8>) {
    for piece in pieces(text) {
        match piece {
            Piece::Plain(bytes) => escape_bytewise(bytes, out),
            Piece::Byte(byte) => escape_bytewise(&[byte], out),
            Piece::Mark(mark, _) => out.extend_from_slice(mark),
        }
    }
}

/// `text`, escaped.
pub fn escaped(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    escape_bytewise(text, &mut out);
    out
}

/// The `\xNN` form of a byte.
pub fn hex(byte: u8) -> [u8; 4] {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    [b'\\', b'x', digit(byte >> 4), digit(byte & 15)]
}

/// A stretch of escaped text.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// Bytes that stand for themselves.
    Plain(&'a [u8]),
    /// The byte that an escape stands for.
    Byte(u8),
    /// An escape that marks the shape of a path, such as a separator within a segment: as
    /// written, and its byte if it has one.
    Mark(&'a [u8], Option<u8>),
}

/// Cuts escaped text into pieces. A backslash that starts no escape is plain.
pub fn pieces(mut text: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, len) = match text {
            [] => return None,
            [b'\\', b't', ..] => (Piece::Byte(b'\t'), 2),
            [b'\\', b'n', ..] => (Piece::Byte(b'\n'), 2),
            [b'\\', b'r', ..] => (Piece::Byte(b'\r'), 2),
            [b'\\', b'\\', ..] => (Piece::Byte(b'\\'), 2),
            _ => match hex_escape(text) {
                Some(Some(byte)) if byte.is_ascii_control() => (Piece::Byte(byte), 4),
                Some(byte) => (Piece::Mark(&text[..4], byte), 4),
                None => {
                    let len = text[1..].find_byte(b'\\').map_or(text.len(), |at| at + 1);
                    (Piece::Plain(&text[..len]), len)
                }
            },
        };
        text = &text[len..];
        Some(piece)
    })
}

/// If `text` starts with `\xNN`, its byte; [`EMPTY_SEGMENT`] has none.
pub fn hex_escape(text: &[u8]) -> Option<Option<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).filter(|_| !byte.is_ascii_uppercase());
    match *text.first_chunk()? {
        [b'\\', b'x', b'-', b'-'] => Some(None),
        [b'\\', b'x', high, low] => Some(Some((digit(high)? * 16 + digit(low)?) as u8)),
        _ => None,
    }
}

/// The bytes that escaped text stands for.
pub fn unescaped(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    unescape(text, &mut out);
    out
}

/// Appends the bytes that escaped text stands for.
pub fn unescape(text: &[u8], out: &mut Vec<u8>) {
    for piece in pieces(text) {
        match piece {
            Piece::Plain(bytes) => out.extend_from_slice(bytes),
            Piece::Byte(byte) => out.push(byte),
            Piece::Mark(_, byte) => out.extend(byte),
        }
    }
}

/// Valid UTF-8 that cannot drive a terminal: controls, direction overrides and stray bytes
/// become `\xNN`. Backslashes stay as they are.
pub fn printable(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    for (start, end, character) in text.char_indices() {
        let stray =
            character == char::REPLACEMENT_CHARACTER && text[start..end] != *"\u{fffd}".as_bytes();
        let steers = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if stray || steers || character.is_control() {
            out.extend(text[start..end].iter().flat_map(|&byte| hex(byte)).map(char::from));
        } else {
            out.push(character);
        }
    }
    out
}

/// Any bytes as a string that [`unescape`] restores.
pub fn to_text(bytes: &[u8]) -> String {
    printable(&escaped(bytes))
}

/// The start of a user's text, in quotes, for a message.
pub fn quote(text: &[u8]) -> String {
    const SHOWN: usize = 100;
    let end = text.char_indices().nth(SHOWN).map_or(text.len(), |(start, ..)| start);
    format!("'{}{}'", to_text(&text[..end]), if end < text.len() { "..." } else { "" })
}

/// Appends a key, or the fields of a ranked row, with `between` its parts.
#[inline]
pub fn write_joined(key: &[u8], between: u8, out: &mut Vec<u8>) {
    out.extend(key.iter().map(|&byte| if byte == JOIN { between } else { byte }));
}

/// The start of a key, in quotes, for a message.
pub fn quote_key(key: &[u8]) -> String {
    let mut text = Vec::new();
    write_joined(&key[..key.len().min(200)], b' ', &mut text);
    format!("'{}'", printable(&text))
}

/// Escaped text for the eye: a backslash is itself again, and nothing in it can drive a terminal.
pub fn shown(text: &[u8]) -> Cow<'_, str> {
    if text.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'[' | b']'..=b'~')) {
        return text.to_str_lossy();
    }
    let mut bytes = Vec::new();
    for piece in pieces(text) {
        match piece {
            Piece::Plain(text) | Piece::Mark(text, _) => bytes.extend_from_slice(text),
            Piece::Byte(b'\\') => bytes.push(b'\\'),
            Piece::Byte(byte) => bytes.extend(escaped(&[byte])),
        }
    }
    printable(&bytes).into()
}
