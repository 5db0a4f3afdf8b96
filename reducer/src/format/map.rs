//! A group's ranked rows and their positions, which several formats show.

use pathroll_common::json;
use pathroll_common::measure::{Cell, top};
use pathroll_common::plan::Positions;
use pathroll_common::result::ResultRows;
use pathroll_common::simd::Padded;

/// The ranked rows of one group, best first. Each is escaped fields with `JOIN` between them.
pub fn ranked(rows: &ResultRows, group: usize) -> impl Iterator<Item = Padded<'_>> {
    let answer = if let Cell::Text(text) = &rows.cells(group, 0)[0] { &text[..] } else { &[] };
    top::values(answer.into())
}

/// Appends the position of the ranked row at `index`.
pub fn write_position(positions: &Positions, index: usize, out: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(u64::from(positions.first) + index as u64);
    out.resize(out.len() + usize::from(positions.pad).saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}

/// Writes ranked rows as a JSON object whose keys are their positions.
pub struct PositionMap {
    positions: Positions,
    /// A key up to its number: a quote and the prefix.
    key_start: Vec<u8>,
}

impl PositionMap {
    pub fn new(positions: &Positions) -> Self {
        let mut key_start = json::member(&positions.prefix);
        key_start.truncate(key_start.len() - b"\":".len());
        Self { positions: positions.clone(), key_start }
    }

    pub fn write(&self, rows: &ResultRows, group: usize, out: &mut Vec<u8>) {
        out.push(b'{');
        for (index, value) in ranked(rows, group).enumerate() {
            out.extend((index > 0).then_some(b','));
            out.extend_from_slice(&self.key_start);
            write_position(&self.positions, index, out);
            out.extend_from_slice(b"\":");
            json::write_string(value, true, out);
        }
        out.push(b'}');
    }
}
