//! Tells formats apart by their first bytes, and refuses as lines what is not text.

use crate::bail_data;
use crate::error::Result;

/// So much of a file is looked at.
pub const HEAD: usize = 8 << 10;

/// Fails if a file that starts with `head` is not text. The one rule is that text has more line
/// ends than control bytes, those aside that programs put between fields, such as the `delimiter`.
/// A format that we know by its first bytes also gets its name and a remedy.
pub fn refuse(head: &[u8], delimiter: Option<u8>) -> Result<()> {
    let head = &head[..head.len().min(HEAD)];
    let is_odd = |byte: u8| is_control(byte) && Some(byte) != delimiter;
    let odd = head.iter().filter(|&&byte| is_odd(byte)).count();
    match known_format(head) {
        Some(advice) => bail_data!("{advice}"),
        None if odd <= memchr::memchr2_iter(b'\n', b'\r', head).count() => Ok(()),
        None if head.iter().all(|&byte| byte == 0 || !is_odd(byte)) => {
            bail_data!(
                "this is not lines of text; if NUL ends its records, as with find -print0, give --null"
            )
        }
        None => bail_data!("this is not text; decompress or export it first"),
    }
}

/// How records are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum InputFormat {
    /// Lines with a delimiter between their fields.
    Text,
    /// A JSON object on each line.
    Jsonl,
    /// Apache Parquet
    Parquet,
    /// Apache ORC
    Orc,
}

impl InputFormat {
    /// The format that a file's first bytes prove; those of lines prove none. A text may start with the
    /// same letters. ORC that is not compressed may also start with text, so there its `tail` has to tell.
    pub fn of_content(head: &[u8], tail: &[u8]) -> Option<Self> {
        let is_binary = || head.iter().take(HEAD).any(|&byte| is_control(byte));
        match head {
            [b'P', b'A', b'R', b'1', 0..=8 | 0x0e..=0x1f, ..] => Some(Self::Parquet),
            [b'P', b'A', b'R', b'E', ..] if is_binary() => Some(Self::Parquet),
            [b'O', b'R', b'C', ..] if is_binary() => Some(Self::Orc),
            [b'O', b'R', b'C', ..] if matches!(tail, [.., 3, b'O', b'R', b'C', _]) => {
                Some(Self::Orc)
            }
            _ => None,
        }
    }

    /// Whether it is read from the end, and so needs whole files.
    pub fn is_columnar(self) -> bool {
        matches!(self, Self::Parquet | Self::Orc)
    }
}

/// Whether a byte is one that text does not have, not even between its fields.
fn is_control(byte: u8) -> bool {
    matches!(byte, 0 | 4..=8 | 0x0e..=0x19)
}

/// If `head` starts a known binary format, what that is and what to do.
fn known_format(head: &[u8]) -> Option<&'static str> {
    const EXPORT: &str = "this is a workbook or a zip archive; save or unpack it as CSV";
    Some(match head {
        _ if InputFormat::of_content(head, &[]).is_some() => {
            "this is Parquet or ORC, which pathroll and its mapper read as records: from files, with no text among them"
        }
        [b'O', b'b', b'j', 1, ..] => "this is Avro; convert it to Parquet or JSON Lines",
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
