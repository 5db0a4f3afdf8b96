//! Writes fields in CSV's quotes.

/// Appends `field` in double quotes, with its own quotes doubled.
pub fn write_quoted(field: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    double_quotes(field, out);
    out.push(b'"');
}

/// Appends a part of a field that stands in double quotes.
pub fn double_quotes(part: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + 2 * part.len(), 0);
    let (_, _, written) = csv_core::quote(part, &mut out[start..], b'"', b'\\', true);
    out.truncate(start + written);
}
