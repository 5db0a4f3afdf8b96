//! Refuses input that is not text.

use crate::bail_data;
use crate::error::Result;

/// So much of a file is looked at.
const HEAD: usize = 8 << 10;

/// Fails if a file that starts with `head` is not text. The one rule is that text has more line
/// ends than control bytes, those aside that programs put between fields, such as the `delimiter`.
/// A format that we know by its first bytes also gets its name and a remedy.
pub fn refuse(head: &[u8], delimiter: Option<u8>) -> Result<()> {
    let head = &head[..head.len().min(HEAD)];
    let is_odd = |byte: u8| matches!(byte, 0 | 4..=8 | 0x0e..=0x19) && Some(byte) != delimiter;
    let odd = head.iter().filter(|&&byte| is_odd(byte)).count();
    match known_format(head) {
        Some(advice) => bail_data!("{advice}"),
        None if odd <= memchr::memchr2_iter(b'\n', b'\r', head).count() => Ok(()),
        None if head.iter().all(|&byte| byte == 0 || !is_odd(byte)) => {
            bail_data!(
                r"this is not lines of text; if NUL ends its records, as with find -print0, pipe it through tr '\0' '\n'"
            )
        }
        None => bail_data!("this is not text; decompress or export it first"),
    }
}

/// If `head` starts a known binary format, what that is and what to do.
fn known_format(head: &[u8]) -> Option<&'static str> {
    const EXPORT: &str = "this is a workbook or a zip archive; save or unpack it as CSV";
    Some(match head {
        [b'P', b'A', b'R', b'1', 0..=0x1f, ..] => "this is Parquet; export it as CSV or TSV",
        [b'O', b'R', b'C', rest @ ..] if rest.iter().take(64).any(|&byte| byte < 9) => {
            "this is ORC; export it as CSV or TSV"
        }
        [b'S', b'E', b'Q', 0..=8, ..] => {
            "this is a SequenceFile; turn it into text with hadoop fs -text"
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => EXPORT,
        [0x1f, 0x8b, ..] => {
            "this is gzip; give it as a file whose name ends in .gz, or pipe it through zcat"
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            "this is bzip2; give it as a file whose name ends in .bz2"
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "this is Zstandard; give it as a file whose name ends in .zst"
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] | [0x04, 0x22, 0x4d, 0x18, ..] => {
            "this is xz or lz4; decompress it into a pipe"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            "this is UTF-16, which Hadoop cannot split into lines; convert it to UTF-8"
        }
        [0, _, 0, _, 0, _, ..] | [_, 0, _, 0, _, 0, ..] => {
            "this is UTF-16 without a byte-order mark, or UTF-32; convert it to UTF-8"
        }
        _ => return None,
    })
}
