//! The key that a record counts on: its groups, then its node.

use anyhow::Result;
use pathroll_common::escape::{JOIN, quote};
use pathroll_common::job::{Job, JobKind};
use pathroll_common::path::{MAX_LEVELS, PathFault, Paths, Scratch};
use pathroll_common::strings::Strings;

use super::filter::Filter;
use super::number::is_missing;
use super::{Bad, Record, Records, time, write_text};
use crate::layout::Layout;

pub struct KeyPlan<'a> {
    layout: &'a Layout,
    paths: &'a Paths,
    filter: Filter,
    /// Each group's column and, if it holds times, how much of them is kept.
    groups: Vec<(usize, Option<usize>)>,
    directories: Option<Filter>,
    by_parent: bool,
    /// Between spaces, only its quotes show that a field is the request line.
    wants_quotes: bool,
}

impl<'a> KeyPlan<'a> {
    pub fn new(job: &'a Job, layout: &'a Layout) -> Result<Self> {
        let groups = job
            .groups()
            .into_iter()
            .map(|group| Ok((layout.index(&group.column)?, group.period.map(|(_, len)| len))));
        Ok(Self {
            layout,
            paths: &job.paths,
            filter: Filter::new(&job.flags.reading.filters, layout)?,
            groups: groups.collect::<Result<_>>()?,
            directories: job
                .flags
                .paths
                .directory_if
                .as_ref()
                .map(|condition| Filter::new([condition], layout))
                .transpose()?,
            by_parent: job.kind == JobKind::Rank,
            wants_quotes: job.flags.paths.request_line && layout.dialect.delimiter == b' ',
        })
    }

    /// The column whose fields are their keys, wherever they are spelled like one with no backslash.
    pub fn verbatim_column(&self) -> Option<usize> {
        let column = match (&self.groups[..], self.layout.path) {
            ([], Some(path)) if self.paths.keeps_keys() && !self.by_parent => path,
            ([(group, None)], None) => *group,
            _ => return None,
        };
        self.filter.is_empty().then_some(column)
    }

    /// Appends the key of each record in `wanted`, and drops from there those that have none.
    #[inline(never)]
    pub fn write(
        &self,
        records: &Records,
        wanted: &mut Vec<usize>,
        scratch: &mut Scratch,
        keys: &mut Strings,
    ) -> Result<(), Bad> {
        if !self.filter.is_empty() {
            let mut verdicts = self.filter.verdicts(records, wanted)?.into_iter();
            wanted.retain(|_| verdicts.next() == Some(true));
        }
        let directories = match &self.directories {
            Some(filter) => filter.verdicts(records, wanted)?,
            None => Vec::new(),
        };
        let mut kept = 0;
        for at in 0..wanted.len() {
            let is_directory = directories.get(at) == Some(&true);
            if self.write_one(records.get(wanted[at]), is_directory, scratch, keys.open())? {
                keys.close();
                wanted[kept] = wanted[at];
                kept += 1;
            } else {
                keys.truncate(keys.len());
            }
        }
        wanted.truncate(kept);
        Ok(())
    }

    /// Appends the key, and says whether the record is wanted. If not, `out` is to be cut back.
    #[inline(always)]
    fn write_one(
        &self,
        record: Record,
        is_directory: bool,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, Bad> {
        for &(column, period) in &self.groups {
            match period {
                None => write_text(record.field(column), self.layout.flags.escaped, out)?,
                Some(len) => self.write_period(record, column, len, out)?,
            }
            out.push(JOIN);
        }
        let Some(column) = self.layout.path else {
            out.pop();
            return Ok(true);
        };
        let path = record.field(column);
        if path.bytes().is_empty() {
            check_pathless(record, self.layout)?;
        } else if self.wants_quotes && !record.place(column).1 {
            return Err(Bad::new(format!(
                "{} in column {} is no request in quotes; if the log has other fields, name them with --columns",
                quote(path.bytes()),
                column + 1
            )));
        }
        let start = out.len();
        match self.paths.write_key(path, is_directory, scratch, out) {
            Ok(true) if self.by_parent => {
                Ok(!Paths::is_hidden(out) && self.paths.move_up(out, start))
            }
            Ok(wanted) => Ok(wanted),
            Err(PathFault::TooLong) => Err(Bad::new(format!(
                "the path {} is longer than the limit of 256 KiB",
                quote(path.bytes())
            ))),
            Err(PathFault::TooDeep) => Err(Bad::new(format!(
                "the path has more than {MAX_LEVELS} levels; cut it with --max-depth"
            ))),
        }
    }

    fn write_period(
        &self,
        record: Record,
        column: usize,
        len: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Bad> {
        let text = record.field(column).bytes().trim_ascii();
        let format = self.layout.flags.date_format.as_deref();
        if time::write_period(text, format, len, out).is_some() || is_missing(text) {
            return Ok(());
        }
        let problem = match format {
            _ if time::write_period(text, format, 0, out).is_some() => "has no hour".to_owned(),
            Some(format) => format!("does not fit --date-format '{format}'"),
            None => {
                "is no ISO time; say how it is written, as in --date-format '%d/%m/%Y'".to_owned()
            }
        };
        Err(Bad::new(format!("{} in column {} {problem}", quote(text), column + 1)))
    }
}

/// A record with no path counts on the root, but a spreadsheet's sum row would count all twice.
#[cold]
fn check_pathless(record: Record, layout: &Layout) -> Result<(), Bad> {
    if layout.has_total_label(record.raw()) || layout.recognize(record.raw(), true).is_some() {
        return Err(Bad::totals(record.raw()));
    }
    Ok(())
}
