//! The rows of a roll-up, and of anyone's sums, as TSV or JSON lines.

use super::{json, write_key};
use crate::escape::{JOIN, escaped};
use crate::job::{Format, Job};
use crate::line::Schema;
use crate::measure::Answer;
use crate::rows::Rows;
use crate::simd::Padded;
use crate::system::task;

/// The endings of a measure's three column names.
pub const SCOPES: [&str; 3] = ["_self", "_descendants", "_total"];

pub struct RollupForm {
    is_json: bool,
    line_start: u8,
    /// Whether the keys are ours. Anyone's are not escaped, and have no groups.
    is_ours: bool,
    groups: Vec<String>,
    /// The name of each cell, and the same as a JSON member with whether it is text.
    cells: Vec<String>,
    members: Vec<(Vec<u8>, bool)>,
}

impl RollupForm {
    pub fn new(job: &Job, schema: &Schema) -> Self {
        let is_ours = schema.digests.is_some();
        let mut taken = vec!["path".to_owned()];
        let groups = job.groups().iter().map(|group| unique(group.name(), &mut taken)).collect();
        let (mut cells, mut members) = (Vec::new(), Vec::new());
        for (index, (kind, _)) in schema.measures.iter().enumerate() {
            let named = job.measures.get(index).filter(|_| job.names_measures());
            let name = unique(
                named.map_or_else(|| kind.flag.replace('-', "_"), |measure| measure.name()),
                &mut taken,
            );
            for scope in if is_ours { &SCOPES[..] } else { &[""] } {
                cells.push(format!("{name}{scope}"));
                members.push((json::member(&cells[cells.len() - 1]), kind.answer == Answer::Text));
            }
        }
        Self {
            is_json: job.flags.output.format == Some(Format::Jsonl),
            line_start: task::json_line_start(),
            is_ours,
            groups,
            cells,
            members,
        }
    }

    fn group_name(&self, index: usize) -> String {
        self.groups.get(index).cloned().unwrap_or_else(|| format!("group_{}", index + 1))
    }

    /// The header for rows that have so many columns, if that is known.
    pub fn header(&self, columns: Option<usize>) -> Vec<u8> {
        let groups = columns
            .map_or(self.groups.len(), |columns| columns.saturating_sub(self.cells.len() + 1));
        let key = if self.is_ours { "path" } else { "key" }.to_owned();
        let names = (0..groups)
            .map(|index| self.group_name(index))
            .chain([key])
            .chain(self.cells.iter().cloned());
        names.map(|name| escaped(name.as_bytes())).collect::<Vec<_>>().join(&b'\t')
    }

    pub fn write(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) {
        let mut cells = Vec::new();
        let has_groups = self.is_ours && rows.keys.holds(JOIN);
        for (row, key) in rows.keys.iter().take(count).enumerate() {
            let line = if self.is_json { &mut cells } else { &mut *out };
            match (self.is_json, has_groups) {
                (true, _) => line.clear(),
                (false, true) => write_key(key, b"\t", line),
                (false, false) => line.extend_from_slice(key),
            }
            for column in &mut rows.columns {
                if self.is_ours {
                    column.present_scopes(2 * row, line)
                } else {
                    column.present(row, line)
                }
            }
            if self.is_json {
                self.write_object(rows.keys.padded(row), &cells, out);
            }
            out.push(b'\n');
        }
    }

    fn write_object(&self, key: Padded, cells: &[u8], out: &mut Vec<u8>) {
        out.push(self.line_start);
        if self.is_ours {
            let mut start = 0;
            for (index, end) in memchr::memchr_iter(JOIN, key.bytes()).enumerate() {
                out.extend(json::member(&self.group_name(index)));
                json::write_string(
                    key.slice(std::mem::replace(&mut start, end + 1), end),
                    false,
                    out,
                );
                out.push(b',');
            }
            out.extend_from_slice(b"\"path\":");
            json::write_string(key.slice(start, key.bytes().len()), false, out);
        } else {
            out.extend_from_slice(b"\"key\":");
            json::write_string(escaped(key.bytes())[..].into(), false, out);
        }
        for (cell, (member, is_text)) in
            cells.split(|&byte| byte == b'\t').skip(1).zip(&self.members)
        {
            out.push(b',');
            out.extend_from_slice(member);
            match cell {
                [] => out.extend_from_slice(b"null"),
                _ if *is_text => json::write_string(cell.into(), false, out),
                _ => out.extend_from_slice(cell),
            }
        }
        out.push(b'}');
    }
}

/// `name`, numbered if it is taken.
fn unique(name: String, taken: &mut Vec<String>) -> String {
    let mut candidates =
        [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    let free = candidates.find(|candidate| !taken.contains(candidate)).unwrap_or_default();
    taken.push_mut(free).clone()
}
