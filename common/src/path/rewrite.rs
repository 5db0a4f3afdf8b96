//! The options that change a path's text: `--request-line`, `--url`, `--decode`, `--lowercase`.

use std::borrow::Cow;

use bstr::ByteSlice;
use percent_encoding::percent_decode;

use super::options::{Decode, PathOptions};
use crate::simd::{Padded, STRIDE};

/// All that happens before a path is split.
#[inline(always)]
pub fn rewrite<'a>(
    mut path: Padded<'a>,
    options: &PathOptions,
    buffer: &'a mut Vec<u8>,
) -> Padded<'a> {
    if options.request_line {
        path = request_target(path);
    }
    if options.url {
        path = url_path(path);
    }
    let bytes = path.bytes();
    let decodes =
        options.decode == Some(Decode::Form) && memchr::memchr2(b'%', b'+', bytes).is_some();
    if !decodes && !options.lowercase {
        return path;
    }
    buffer.clear();
    if decodes {
        decode_form(bytes, buffer);
    } else {
        buffer.extend_from_slice(bytes);
    }
    if options.lowercase {
        lowercase(buffer);
    }
    let len = buffer.len();
    buffer.extend_from_slice(&[0; STRIDE]);
    Padded::within(buffer, 0, len)
}

/// Undoes percent-encoding after the split, so that `%2F` stays within its segment.
pub fn decode_segment<'a>(
    segment: &[u8],
    options: &PathOptions,
    buffer: &'a mut Vec<u8>,
) -> &'a [u8] {
    buffer.clear();
    options.decode.inspect(|decode| decode.apply(segment, buffer));
    if options.lowercase {
        lowercase(buffer);
    }
    buffer
}

impl Decode {
    /// Appends `text` with this encoding undone.
    pub fn apply(self, text: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Percent => out.extend(percent_decode(text)),
            Self::Twice => out.extend(percent_decode(&Cow::from(percent_decode(text)))),
            Self::Form => decode_form(text, out),
        }
    }
}

fn decode_form(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(b'%', b'+', text) {
        out.extend_from_slice(&text[..at]);
        let escape = &text[at..text.len().min(at + 3)];
        let mut decoded = percent_decode(escape);
        let (byte, len) = match (text[at], decoded.next(), decoded.next()) {
            (b'+', ..) => (b' ', 1),
            (_, Some(byte), None) => (byte, escape.len()),
            _ => (b'%', 1),
        };
        out.push(byte);
        text = &text[at + len..];
    }
    out.extend_from_slice(text);
}

fn lowercase(text: &mut Vec<u8>) {
    if text.is_ascii() {
        text.make_ascii_lowercase();
    } else {
        *text = text.to_lowercase();
    }
}

/// `/a` of `GET /a HTTP/1.1`. A request with no method, such as `-`, stands for itself.
#[inline(always)]
fn request_target(line: Padded) -> Padded {
    let bytes = line.bytes();
    let Some(space) = bytes.iter().position(|&byte| byte == b' ') else { return line };
    let protocol = bytes.iter().rposition(|&byte| byte == b' ');
    let end = protocol.filter(|&at| at > space && bytes[at..].starts_with(b" HTTP/"));
    line.slice(space + 1, end.unwrap_or(bytes.len()))
}

/// `/a` of `https://host/a?query#fragment`.
#[inline(always)]
fn url_path(url: Padded) -> Padded {
    let end = memchr::memchr2(b'?', b'#', url.bytes()).unwrap_or(url.bytes().len());
    let bytes = &url.bytes()[..end];
    let scheme = bytes
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
        .count();
    let start = match bytes[scheme..].strip_prefix(b"://") {
        Some(rest) => rest.find_byte(b'/').map_or(end, |host| scheme + 3 + host),
        None => 0,
    };
    url.slice(start, end)
}
