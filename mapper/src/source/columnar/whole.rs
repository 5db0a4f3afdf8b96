//! All cells of one file as text, in order. This is how `view` reads a stored result.

use std::path::Path;

use bumpalo::Bump;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::path::{PathOptions, PathRules};
use pathroll_common::simd::Padded;
use pathroll_evaluator::value::Fault;

use super::column::Column;
use super::file::{Batches, ColumnarFile, unreadable};
use super::source::max_page;
use super::table::{self, Wanted};

/// A file of Parquet or ORC that is read from its start to its end.
pub struct WholeFile {
    file: Box<dyn ColumnarFile>,
    name: String,
    unread_groups: std::ops::Range<usize>,
    batches: Batches,
}

impl WholeFile {
    /// Opens a file, if it has one of these formats.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if !path.is_file() || table::columnar_format(path).is_none() {
            return Ok(None);
        }
        let name = path.display().to_string();
        Ok(table::open(path, &name, max_page(&Context::default(), 1))?.map(|file| Self {
            unread_groups: 0..file.groups().len(),
            batches: Box::new(std::iter::empty()),
            file,
            name,
        }))
    }

    /// The names of its columns.
    pub fn names(&self) -> Vec<String> {
        self.file.leaves().iter().map(|leaf| leaf.steps.join(".")).collect()
    }

    /// What its writer has noted under this key.
    pub fn note(&self, key: &str) -> Option<String> {
        self.file.note(key)
    }

    /// Gives `take` the next rows, column by column, and says whether there were any.
    pub fn read(&mut self, take: impl FnOnce(&[Vec<Padded>])) -> Result<bool> {
        let leaves = self.file.leaves();
        let next = || loop {
            if let Some(rows) = self.batches.next() {
                return rows.map(Some);
            }
            let Some(group) = self.unread_groups.next() else { return Ok(None) };
            let readable = leaves.iter().map(|leaf| Wanted::new(&leaf.name, false).find(leaves));
            self.batches = self.file.read(group, &readable.collect::<Result<Vec<_>>>()?)?;
        };
        let Some(rows) = table::guarded(&self.name, None, next)? else { return Ok(false) };
        let columns: Option<Vec<_>> = leaves.iter().map(|leaf| Column::of(&rows, leaf)).collect();
        let columns = columns.ok_or_else(|| unreadable("a column is missing"))?;
        let (all, paths) =
            (Vec::from_iter(0..rows.num_rows()), PathRules::new(PathOptions::default())?);
        let arena = Bump::new();
        let texts = columns.iter().map(|column| column.texts(&all, &paths, &arena));
        take(&texts.collect::<Result<Vec<_>, _>>().map_err(Fault::into_error)?);
        Ok(true)
    }
}
