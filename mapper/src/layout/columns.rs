//! Finds the columns that the options name, and the one that holds the path.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use pathroll_common::escape::quote;
use pathroll_common::job::{ColumnName, Job, JobKind};
use pathroll_common::system::task;
use pathroll_common::usage;

use super::Layout;
use super::sample::Row;

impl Layout {
    pub(super) fn settle_path(&self, rows: &[Row], guesses: bool) -> Result<usize> {
        let position = |names: &[Vec<u8>]| names.iter().position(|name| name == b"path");
        if let Some(column) = &self.needs.path {
            let led = rows.first().and_then(|row| {
                row.cells.iter().position(|cell| cell.starts_with(&self.separator))
            });
            if let Some(groups @ 1..) = position(&self.names)
                .or(led)
                .filter(|_| self.flags.escaped && column.number() == Some(1))
            {
                usage!(
                    "this result has groups before its path; give --group-by for each, --group-by-parent {} and --by {}",
                    groups + 1,
                    groups + 4
                );
            }
            return self.index(column);
        } else if let Some(index) = position(&self.names) {
            return Ok(index);
        }
        // Our own results start with the path.
        let index = if self.flags.escaped { 0 } else { self.width.min(2) - 1 };
        if let Some(header) = self.header.as_ref().filter(|header| {
            !guesses && position(&header.names()).is_some_and(|named| named != index)
        }) {
            bail!(
                "only this task sees the header {}, which moves the path; give all tasks its names with --columns",
                quote(&header.raw)
            );
        }
        let is_nested = |index: usize| {
            rows.iter().any(|row| {
                row.cells.len() == self.width && row.cell(index).contains_str(&self.separator)
            })
        };
        if !is_nested(index)
            && let Some(other) =
                (0..rows.first().map_or(0, |_| self.width)).find(|&other| is_nested(other))
        {
            bail!(
                "column {} holds no {}, but column {} does; say which is the path with --path",
                index + 1,
                quote(&self.separator),
                other + 1
            );
        }
        Ok(index)
    }

    pub(super) fn settle_used(&mut self, job: &Job) {
        if job.kind == JobKind::Rank
            && (job.flags.rank.values.is_empty() || !self.flags.ignore_rest)
        {
            self.used = (0..self.width).collect();
            return;
        }
        self.used = self
            .needs
            .all
            .iter()
            .filter_map(|column| self.index(column).ok())
            .chain([self.key])
            .collect();
        self.used.sort_unstable();
        self.used.dedup();
        if self.flags.ignore_rest {
            self.width = 1 + self.used[self.used.len() - 1];
        }
    }

    /// Where a column is.
    pub fn index(&self, column: &ColumnName) -> Result<usize> {
        let mut named =
            (0..self.names.len()).filter(|&index| self.names[index] == column.as_str().as_bytes());
        let is_unseen = self.width == usize::from(u16::MAX);
        match (column.number(), named.next(), named.next()) {
            (Some(number), ..) if number <= self.width => Ok(number - 1),
            (_, Some(index), None) if index < self.width => Ok(index),
            (_, Some(first), Some(second)) => usage!(
                "columns {} and {} are both named '{column}'; give the number instead",
                first + 1,
                second + 1
            ),
            (Some(_), ..) | (_, Some(_), None) => {
                usage!(
                    "there is no column {column}: records have {} (see --delimiter and --fields)",
                    self.width
                )
            }
            _ if is_unseen => Ok(0),
            _ if self.names.is_empty() && task::is_task() => {
                usage!("a task sees no header, so no column is named '{column}'; give --columns")
            }
            _ if self.names.is_empty() => usage!(
                "no header names a column '{column}'; give its number, or name the columns with --columns"
            ),
            _ => usage!(
                "no column is named '{column}'; there are {}",
                quote(&self.names.join(&b", "[..]))
            ),
        }
    }

    /// The value that `--assume` gives a column that the input lacks.
    pub fn assumed(&self, column: &ColumnName) -> Option<&str> {
        let mut assumptions =
            self.flags.assume.iter().filter_map(|assumption| assumption.split_once('='));
        let (_, value) =
            assumptions.find(|(name, _)| name.trim().to_lowercase() == column.as_str())?;
        Some(value.trim()).filter(|_| self.index(column).is_err())
    }
}
