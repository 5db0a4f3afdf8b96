//! Where lines end and start.

/// How much of `text` is whole lines. A CR at the very end may be half of a CRLF, so it ends none.
pub fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text))
        .map_or(0, |end| end + 1)
}

/// The lines of a text without their ends, which are LF, CRLF or a lone CR, as in Hadoop.
#[inline]
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest);
        Some(line)
    })
}

/// Removes all byte-order marks, and returns the length of what is left.
///
/// Joining files leaves a mark at the start of each, and `paste` moves it into a line. A mark that
/// stayed there could start a key, where the next reader would remove it after all. Every reader of
/// lines gets its text through here, so no other code has to know of them.
pub(super) fn remove_byte_order_marks(text: &mut [u8]) -> usize {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let Some(first) = memchr::memchr(MARK[0], text) else { return text.len() };
    let finder = memchr::memmem::Finder::new(MARK);
    // `text[..kept]` is finished, and `text[read..]` is untouched.
    let (mut kept, mut read) = (first, first);
    while read < text.len() {
        let end = finder.find(&text[read..]).map_or(text.len(), |offset| read + offset);
        if kept < read {
            text.copy_within(read..end, kept);
        }
        (kept, read) = (kept + end - read, end + MARK.len());
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_removed_wherever_they_stand() {
        let mut text = "\u{feff}a\u{feff}\n\u{feff}\u{feff}b\r\u{feff}\u{fffd}".as_bytes().to_vec();
        let len = remove_byte_order_marks(&mut text);
        assert_eq!(&text[..len], "a\nb\r\u{fffd}".as_bytes());
    }
}
