//! Opens the files of a job, and holds each against the columns of the first.

use std::path::Path;

use pathroll_common::error::{Error, IoResultExt, Result};
use pathroll_common::escape::quote;
use pathroll_common::input::binary::HEAD;
use pathroll_common::plan::InputFormat;
use pathroll_common::{bail_data, data_error, panics};

use super::file::ColumnarFile;
use super::orc::OrcFile;
use super::parquet::ParquetFile;
use super::schema::{Class, Leaf};
use super::stored::StoredFile;

/// The format that a file's bytes show, if it is columnar.
pub fn columnar_format(path: &Path) -> Option<InputFormat> {
    let file = StoredFile::open(path).ok()?;
    InputFormat::of_content(&file.head(HEAD as u64).ok()?, &file.tail(8).ok()?)
}

/// Runs a library on a file that may be damaged.
pub fn guarded<T>(name: &str, row: Option<u64>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let cause = || -> Error {
        let error = data_error!("the file is damaged").in_file(name);
        if let Some(row) = row { error.at_row(row) } else { error }
    };
    panics::blame(cause, work)
}

/// Reads a file's footer. One that has no bytes, as Hive leaves for an empty bucket, has no records.
pub fn open(path: &Path, name: &str, max_page: u64) -> Result<Option<Box<dyn ColumnarFile>>> {
    let file = StoredFile::open(path).or_fail(|| "cannot open the file".to_owned())?;
    guarded(name, None, || {
        Ok(Some(match columnar_format(path) {
            Some(InputFormat::Orc) => Box::new(OrcFile::open(file)?) as Box<dyn ColumnarFile>,
            Some(_) => Box::new(ParquetFile::open(file, max_page)?),
            None if file.len == 0 && path.is_file() => return Ok(None),
            None => bail_data!("this is no file of Parquet or ORC, as the job's input is"),
        }))
    })
}

pub fn without_underscores(name: &[u8]) -> Vec<u8> {
    name.iter().copied().filter(|&byte| byte != b'_').collect()
}

/// A column that a job reads.
pub struct Wanted {
    /// In lower case.
    name: Vec<u8>,
    /// Whether a file's name for it may also have underscores.
    is_loose: bool,
    /// What all files so far hold in it.
    class: Class,
}

impl Wanted {
    pub fn new(name: &[u8], is_loose: bool) -> Self {
        Self { name: name.to_vec(), is_loose, class: Class::Nothing }
    }

    /// This column in a file, if that can be read as the others are.
    pub fn find<'f>(&mut self, leaves: &'f [Leaf]) -> Result<&'f Leaf> {
        let is_named = |leaf: &&Leaf| {
            leaf.name == self.name
                || (self.is_loose && without_underscores(&leaf.name) == self.name)
        };
        let (name, mut named) = (quote(&self.name), leaves.iter().filter(is_named));
        let leaf = match (named.next(), named.next()) {
            (Some(leaf), None) => leaf,
            (Some(_), Some(_)) => bail_data!("two columns are named {name}"),
            (None, _) => bail_data!("there is no column {name}, as there is in the first file"),
        };
        let Some(class) = Class::of(&leaf.data_type) else {
            bail_data!(
                "the column {name} has the type {}, which pathroll cannot read",
                leaf.data_type.to_string().split('(').next().unwrap_or_default()
            );
        };
        if !class.agrees_with(self.class) {
            bail_data!("the column {name} holds {class} here, and {} in another file", self.class);
        } else if self.class == Class::Nothing {
            self.class = class;
        }
        Ok(leaf)
    }
}
