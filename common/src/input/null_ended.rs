//! Turns records that NUL ends into lines, so that all that reads lines can read them.
//!
//! No such record holds a NUL, so that byte is free to stand for the line ends within a record:
//! NUL and `n` for LF, NUL and `r` for CR.

use std::io::{self, BufRead, BufReader, Read};

use super::files::TextStream;

/// Reads records that NUL ends as lines.
pub fn as_lines(records: TextStream) -> TextStream {
    Box::new(Lines { records: BufReader::with_capacity(64 << 10, records), letter: None })
}

/// The true text of a field of such a line.
pub fn restore(field: &[u8]) -> Vec<u8> {
    use bstr::ByteSlice;
    field.replace(b"\0n", b"\n").replace(b"\0r", b"\r")
}

struct Lines {
    records: BufReader<TextStream>,
    /// What has to follow the NUL that was given last.
    letter: Option<u8>,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(first) = buffer.first_mut()
            && let Some(letter) = self.letter.take()
        {
            *first = letter;
            return Ok(1);
        }
        let mut count = self.records.fill_buf()?.read(buffer)?;
        let line_end = memchr::memchr2(b'\n', b'\r', &buffer[..count]);
        buffer[..line_end.unwrap_or(count)].iter_mut().for_each(|byte| {
            *byte = if *byte == 0 { b'\n' } else { *byte };
        });
        if let Some(at) = line_end {
            self.letter = Some(if buffer[at] == b'\n' { b'n' } else { b'r' });
            (buffer[at], count) = (0, at + 1);
        }
        self.records.consume(count);
        Ok(count)
    }
}
