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

/// Removes the byte-order marks that start a line, and returns the length of what is left.
///
/// Joining files leaves a mark at the start of each. Every reader of lines gets its text through
/// here, so no other code has to know of them.
pub(super) fn remove_byte_order_marks(text: &mut [u8]) -> usize {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let Some(first) = memchr::memchr(MARK[0], text) else { return text.len() };
    let finder = memchr::memmem::Finder::new(MARK);
    // `text[..kept]` is finished, and `text[read..]` is untouched.
    let (mut kept, mut read) = (first, first);
    loop {
        let mark = finder.find(&text[read..]).map(|offset| read + offset);
        let starts_line = |mark: usize| {
            let before = if mark == read { &text[..kept] } else { &text[..mark] };
            matches!(before.last(), None | Some(b'\n' | b'\r'))
        };
        let (end, next) = match mark {
            Some(mark) if starts_line(mark) => (mark, mark + MARK.len()),
            Some(mark) => (mark + MARK.len(), mark + MARK.len()),
            None => (text.len(), text.len()),
        };
        if kept < read {
            text.copy_within(read..end, kept);
        }
        (kept, read) = (kept + end - read, next);
        if mark.is_none() {
            return kept;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marks_that_start_a_line_are_removed() {
        let mut text = "\u{feff}a\u{feff}\n\u{feff}\u{feff}b\r\u{feff}\u{fffd}".as_bytes().to_vec();
        let len = remove_byte_order_marks(&mut text);
        assert_eq!(&text[..len], "a\u{feff}\nb\r\u{fffd}".as_bytes());
    }
}
