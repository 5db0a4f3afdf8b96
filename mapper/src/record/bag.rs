//! Pig's text for a bag of tuples: `{(a,b),(c,d)}`. It has no quotes and no escapes.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use pathroll_common::simd::Padded;

/// The text within each tuple's brackets, unless this is no bag. Pig writes nothing for a null bag.
pub fn tuples(bag: Padded<'_>) -> Option<impl Iterator<Item = Padded<'_>>> {
    static BETWEEN: LazyLock<Finder> = LazyLock::new(|| Finder::new("),("));
    let last_end = match bag.bytes() {
        b"" | b"{}" => None,
        [b'{', b'(', .., b')', b'}'] => Some(bag.len() - 2),
        _ => return None,
    };
    let (ends, mut start) = (BETWEEN.find_iter(bag.bytes()).chain(last_end), 2);
    Some(ends.map(move |end| bag.slice(std::mem::replace(&mut start, end + 3), end)))
}
