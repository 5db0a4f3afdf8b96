//! Names and numbers as people read them.

use std::borrow::Cow;

use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{self, Piece, printable};

/// Escaped text for the eye: a backslash is itself again, and nothing in it can drive a terminal.
pub fn shown(text: &[u8]) -> Cow<'_, str> {
    if text.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'[' | b']'..=b'~')) {
        return text.to_str_lossy();
    }
    let mut bytes = Vec::new();
    for piece in escape::pieces(text) {
        match piece {
            Piece::Plain(text) | Piece::Mark(text, _) => bytes.extend_from_slice(text),
            Piece::Byte(b'\\') => bytes.push(b'\\'),
            Piece::Byte(byte) => bytes.extend(escape::escaped(&[byte])),
        }
    }
    printable(&bytes).into()
}

/// Such as `1.5 GiB`.
pub fn as_size(bytes: &Decimal) -> String {
    let mut size = bytes.to_f64();
    for unit in ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] {
        if size.abs() < 1023.95 {
            return format!("{size:.*} {unit}", usize::from(unit != "B"));
        }
        size /= 1024.0;
    }
    format!("{size:.1} EiB")
}

/// With commas between the thousands.
pub fn grouped(number: &Decimal) -> String {
    let mut text = number.to_string();
    let (first, point) = (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
    (first + 1..point).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}
