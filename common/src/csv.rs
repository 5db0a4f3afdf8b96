//! Writes fields in CSV's quotes.

/// Appends `field` in double quotes, with its own quotes doubled.
pub fn write_quoted(field: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let start = out.len();
    out.resize(start + 2 * field.len(), 0);
    let (_, _, written) = csv_core::quote(field, &mut out[start..], b'"', b'\\', true);
    out.truncate(start + written);
    out.push(b'"');
}
