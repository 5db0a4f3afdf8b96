//! Pig's text for a bag of tuples: `{(a,b),(c,d)}`. It has no quotes and no escapes.

use pathroll_common::simd::Padded;

/// The text within each tuple's brackets, unless this is no bag. Pig writes nothing for a null bag.
pub fn tuples(bag: Padded<'_>) -> Option<impl Iterator<Item = Padded<'_>>> {
    let last_end = match bag.bytes() {
        b"" | b"{}" => None,
        [b'{', b'(', .., b')', b'}'] => Some(bag.len() - 2),
        _ => return None,
    };
    let between = bag.places_of([b')']).filter(move |&at| bag.bytes()[at..].starts_with(b"),("));
    let (ends, mut start) = (between.chain(last_end), 2);
    Some(ends.map(move |end| bag.slice(std::mem::replace(&mut start, end + 3), end)))
}
