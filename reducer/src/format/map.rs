//! A group's ranked rows and their positions, which several formats show.

use std::sync::OnceLock;

use pathroll_common::error::Result;
use pathroll_common::measure::{Cell, top};
use pathroll_common::parallel::Spool;
use pathroll_common::plan::Positions;
use pathroll_common::result::ResultRows;
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::{csv, json};

/// The ranked rows of one group that are in its cell.
fn in_cell(rows: &ResultRows, group: usize) -> impl Iterator<Item = Padded<'_>> {
    let answer = if let Cell::Text(text) = &rows.cells(group, 0)[0] { &text[..] } else { &[] };
    top::values(answer.into())
}

/// The best row of a group.
pub fn best(rows: &ResultRows, group: usize) -> Result<Vec<u8>> {
    Ok(match rows.long_lists.get(&group) {
        Some(list) => top::value(&list.first()?).to_vec(),
        None => in_cell(rows, group).next().map_or(Vec::new(), |value| value.bytes().to_vec()),
    })
}

/// Lets `write` append each ranked row of a group, best first, and returns their number. It gets
/// the row's index, and its escaped fields with `JOIN` between them.
#[inline]
pub fn write_ranked(
    (rows, group): (&ResultRows, usize),
    out: &mut Spool,
    mut write: impl FnMut(usize, Padded, &mut Vec<u8>),
) -> Result<usize> {
    let mut count = 0;
    let mut take = |value: Padded| {
        write(count, value, &mut out.bytes);
        count += 1;
        out.flush_if_full()
    };
    match rows.long_lists.get(&group) {
        Some(list) => list.each(|entry| take(top::value(entry).into())),
        None => in_cell(rows, group).try_for_each(take),
    }?;
    Ok(count)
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
    /// What stands before each of the first values, which is the same for all groups.
    first_keys: OnceLock<Strings>,
}

impl PositionMap {
    pub fn new(positions: &Positions) -> Self {
        let mut key_start = json::member(&positions.prefix);
        key_start.truncate(key_start.len() - b"\":".len());
        Self { positions: positions.clone(), key_start, first_keys: OnceLock::new() }
    }

    fn first_keys(&self) -> &Strings {
        self.first_keys.get_or_init(|| {
            let mut keys = Strings::default();
            for index in 0..100 {
                self.write_key(index, keys.open());
                keys.close();
            }
            keys
        })
    }

    pub fn write(&self, group: (&ResultRows, usize), out: &mut Spool) -> Result<()> {
        out.bytes.push(b'{');
        write_ranked(group, out, |index, value, out| self.write_member(index, value, out))?;
        out.bytes.push(b'}');
        Ok(())
    }

    /// The same in CSV's quotes.
    pub fn write_quoted(&self, group: (&ResultRows, usize), out: &mut Spool) -> Result<()> {
        let mut member = Vec::new();
        out.bytes.extend_from_slice(b"\"{");
        write_ranked(group, out, |index, value, out| {
            member.clear();
            self.write_member(index, value, &mut member);
            csv::double_quotes(&member, out);
        })?;
        out.bytes.extend_from_slice(b"}\"");
        Ok(())
    }

    #[inline]
    fn write_member(&self, index: usize, value: Padded, out: &mut Vec<u8>) {
        let first_keys = self.first_keys();
        if index < first_keys.len() {
            out.extend_from_slice(first_keys.get(index));
        } else {
            self.write_key(index, out);
        }
        json::write_string(value, true, out);
    }

    fn write_key(&self, index: usize, out: &mut Vec<u8>) {
        out.extend((index > 0).then_some(b','));
        out.extend_from_slice(&self.key_start);
        write_position(&self.positions, index, out);
        out.extend_from_slice(b"\":");
    }
}
