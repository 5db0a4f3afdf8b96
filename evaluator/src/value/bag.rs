//! Pig's text for a bag of tuples: `{(a,b),(c,d)}`. It has no quotes and no escapes.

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

    /// Calls `take` on each tuple, without its brackets, and on its fields. The last of `most`
    /// takes all that is left.
    #[inline(always)]
    pub fn each_tuple<E>(
        &self,
        most: usize,
        mut take: impl FnMut(&[u8], &[Padded<'a>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let outline = self.outline.as_deref().map_or(self.text, Padded::from);
        let closing @ 2.. = outline.len().saturating_sub(1) else {
            return Ok(());
        };
        let (mut fields, mut tuple_start, mut field_start) = (Vec::with_capacity(8), 2, 2);
        for at in outline.places_of(*b",").chain([closing]) {
            if at == closing || outline.bytes()[at - 1..].starts_with(b"),(") {
                fields.push(self.text.slice(field_start, at - 1));
                take(&self.text.bytes()[tuple_start..at - 1], &fields)?;
                fields.clear();
                (tuple_start, field_start) = (at + 2, at + 2);
            } else if fields.len() + 1 < most {
                fields.push(self.text.slice(field_start, at));
                field_start = at + 1;
            }
        }
        Ok(())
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
