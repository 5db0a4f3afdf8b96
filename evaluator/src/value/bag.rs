//! Pig's text for a bag of tuples: `{(a,b),(c,d)}`. It has no quotes and no escapes.

use std::ops::Range;

use pathroll_common::simd::Padded;

/// A bag whose fields may be tuples, bags or maps themselves.
pub struct Bag<'a> {
    text: Padded<'a>,
    /// If there are such fields: the text with them blanked out, so that their commas cut nothing.
    outline: Option<Vec<u8>>,
}

impl<'a> Bag<'a> {
    /// The bag that a text is, if it is one. Pig writes nothing for a null bag.
    pub fn new(text: Padded<'a>) -> Option<Self> {
        let bytes = text.bytes();
        if !matches!(bytes, b"" | b"{}" | [b'{', b'(', .., b')', b'}']) {
            return None;
        }
        let starts_tuple = |at: usize| at == 1 || bytes[..at].ends_with(b"),");
        let is_flat = text.places_of(*b"([").all(|at| bytes[at] == b'(' && starts_tuple(at));
        Some(Self { text, outline: if is_flat { None } else { outline(bytes) } })
    }

    fn outline(&self) -> Padded<'_> {
        self.outline.as_deref().map_or(self.text, Padded::from)
    }

    /// The place of each tuple, without its brackets.
    pub fn tuples(&self) -> impl Iterator<Item = Range<usize>> {
        let outline = self.outline();
        let between =
            outline.places_of(*b")").filter(move |&at| outline.bytes()[at..].starts_with(b"),("));
        let (ends, mut start) =
            (between.chain(outline.len().checked_sub(2).filter(|&end| end > 0)), 2);
        ends.map(move |end| std::mem::replace(&mut start, end + 3)..end)
    }

    /// The fields of a tuple. The last of `most` takes all that is left.
    pub fn fields(
        &self,
        Range { mut start, end }: Range<usize>,
        most: usize,
    ) -> impl Iterator<Item = Padded<'a>> {
        self.outline().slice(start, end).split(b',', most).map(move |field| {
            start += field.len() + 1;
            self.text.slice(start - field.len() - 1, start - 1)
        })
    }
}

/// Blanks out each field that starts with a bracket and ends with its match. Text may hold
/// brackets too, so if they do not pair up, nothing is taken to be nested.
fn outline(bag: &[u8]) -> Option<Vec<u8>> {
    let (mut outline, mut closers) = (bag.to_vec(), Vec::new());
    for at in 2..bag.len() - 2 {
        let is_between_tuples = closers.is_empty() && outline[..at].ends_with(b"),");
        let may_open = !is_between_tuples && b",({#".contains(&bag[at - 1]);
        let was_nested = !closers.is_empty();
        match bag[at..] {
            [b'(', ..] if may_open => closers.push(b')'),
            [b'{', b'(', ..] if may_open => closers.push(b'}'),
            [b'[', ..] if may_open && starts_map(&bag[at + 1..]) => closers.push(b']'),
            _ => _ = closers.pop_if(|closer| *closer == bag[at]),
        }
        if was_nested || !closers.is_empty() {
            outline[at] = b'_';
        }
    }
    closers.is_empty().then_some(outline)
}

/// Whether a text starts with a key and the `#` before its value.
fn starts_map(text: &[u8]) -> bool {
    text.iter()
        .position(|byte| b"#,[]()".contains(byte))
        .is_some_and(|end| end > 0 && text[end] == b'#')
}
