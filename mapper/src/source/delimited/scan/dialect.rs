//! How a text is cut into records and fields.

use pathroll_common::input::whole_lines;
use pathroll_common::plan::{FieldOptions, Quoting};

#[derive(Clone, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
    /// Whether a quoted field may hold line ends.
    pub spans_lines: bool,
    /// Whether spaces around an unquoted field are dropped.
    pub trims: bool,
    pub comment: Option<Vec<u8>>,
    /// Whether a web server wrote the lines. Its first field may be a list with spaces in it, and
    /// it writes odd bytes as `\xNN`.
    pub is_access_log: bool,
}

/// What starts the comment in which a log of the W3C's format names its columns.
pub(super) const DECLARATION: &[u8] = b"#Fields:";

/// The names in such a comment.
pub fn declared_fields(line: &[u8]) -> Option<Vec<String>> {
    Some(
        String::from_utf8_lossy(line.strip_prefix(DECLARATION)?)
            .split_whitespace()
            .map(str::to_owned)
            .collect(),
    )
}

impl Dialect {
    pub fn new(delimiter: u8, options: &FieldOptions) -> Self {
        let quoting = options.quoting;
        Self {
            delimiter,
            quoting,
            spans_lines: quoting == Quoting::Csv && !options.one_line && options.comment.is_none(),
            trims: delimiter != b'\t',
            comment: options.comment.clone().map(String::into_bytes),
            is_access_log: false,
        }
    }

    /// How much of `text`, which starts at a record, is whole records.
    pub fn cut(&self, text: &[u8]) -> usize {
        let mut end = whole_lines(text);
        while let Some(opening) = self.open_quote(&text[..end]) {
            end =
                memchr::memrchr2(b'\n', b'\r', &text[..opening]).map_or(0, |line_end| line_end + 1);
        }
        end
    }

    /// If a quoted field is open at the end of `text`, where it opened.
    ///
    /// This reads backwards, and seldom far. An even run of quotes changes nothing. An odd run at
    /// the start of a field opens or closes one. Any other odd run closes a field or is plain text,
    /// so none is open after it, whatever came before.
    pub fn open_quote(&self, text: &[u8]) -> Option<usize> {
        let mut rest = text.get(..text.len() * usize::from(self.spans_lines))?;
        let (mut last_toggle, mut toggles) = (None, 0);
        while let Some(last) = memchr::memrchr(b'"', rest) {
            let run = rest[..=last].iter().rev().take_while(|&&byte| byte == b'"').count();
            rest = &rest[..last + 1 - run];
            if run % 2 == 1 {
                if !self.ends_before_field(rest) {
                    break;
                }
                last_toggle.get_or_insert(rest.len());
                toggles += 1;
            }
        }
        last_toggle.filter(|_| toggles % 2 == 1)
    }

    fn ends_before_field(&self, mut text: &[u8]) -> bool {
        while self.trims
            && self.delimiter != b' '
            && let Some(rest) = text.strip_suffix(b" ")
        {
            text = rest;
        }
        text.last().is_none_or(|&byte| matches!(byte, b'\n' | b'\r') || byte == self.delimiter)
    }
}
