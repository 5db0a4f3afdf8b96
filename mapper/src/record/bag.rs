//! Pig's text for a bag of tuples: `{(a,b),(c,d)}`. It has no quotes and no escapes.

use bstr::ByteSlice;

/// The text within each tuple's brackets, unless this is no bag. Pig writes nothing for a null bag.
pub fn tuples(bag: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    let inner = match bag {
        b"" | b"{}" => None,
        _ => Some(bag.strip_prefix(b"{(")?.strip_suffix(b")}")?),
    };
    Some(inner.into_iter().flat_map(|inner| inner.split_str("),(")))
}
