//! What a format has to implement.

use pathroll_common::error::Result;
use pathroll_common::output::Output;
use pathroll_common::plan::Presentation;
use pathroll_common::result::{ResultRows, Shape};

/// A format as users know it.
pub struct Format {
    /// Its name for `--format`.
    pub name: &'static str,
    /// The suffixes of `--output` that pick it.
    pub suffixes: &'static [&'static str],
    /// Whether the files of several reducers together make one result.
    pub comes_in_parts: bool,
    /// Whether it shows only the largest rows.
    pub is_selective: bool,
    /// Prepares to write a result, unless the format does not suit it.
    pub open: Open,
}

/// See [`Format::open`].
pub type Open = fn(&Shape, &Presentation) -> Result<Box<dyn Renderer>>;

/// Turns the rows of one result into bytes.
pub trait Renderer: Sync {
    /// Appends what stands before the rows. It is given the first rows, if there are any.
    fn header(&self, _first: Option<&ResultRows>, _out: &mut Vec<u8>) {}

    /// Appends some rows. Threads call this side by side, and their bytes are written in order.
    fn render(&self, rows: &ResultRows, out: &mut Vec<u8>) -> Result<()>;

    /// Writes what had to wait for the last row.
    fn finish(&self, _output: &dyn Output) -> Result<()> {
        Ok(())
    }

    /// Whether it looks at a measure. The cells of the others need not be read from a stored result.
    fn reads(&self, _measure: usize) -> bool {
        true
    }

    /// Whether [`Renderer::render`] has to be called in the order of the rows.
    fn is_sequential(&self) -> bool {
        false
    }

    /// What the user has to know to use the result.
    fn advice(&self) -> Option<String> {
        None
    }
}
