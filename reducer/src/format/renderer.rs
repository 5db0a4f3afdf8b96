//! What a format has to implement.

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::output::Output;
use pathroll_common::parallel::Spool;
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
    /// Whether it keeps all rows until it has the last one, which takes a share of the memory.
    pub holds_rows: bool,
    /// Which part of a result it shows.
    pub shows: Shows,
    /// Prepares to write a result, unless the format does not suit it.
    pub open: Open,
}

/// Which part of a result a format shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    /// Every cell of every row.
    Everything,
    /// The rows of a ranking. It takes no other result.
    Ranking,
    /// One chosen measure of every row.
    OneMeasure,
    /// The largest rows by a chosen measure.
    Largest,
}

/// See [`Format::open`].
pub type Open = fn(&Shape, &Presentation) -> Result<Box<dyn Renderer>>;

/// Turns the rows of one result into bytes.
pub trait Renderer: Sync {
    /// Appends what stands before the rows. It is given the first rows, if there are any.
    fn header(&self, _first: Option<&ResultRows>, _out: &mut Vec<u8>) {}

    /// Tells it of the threads and the disk that it may use, before it gets any rows.
    fn settle_in(&mut self, _context: &Context) {}

    /// Appends some rows. Threads call this side by side, and their bytes are written in order.
    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()>;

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

    /// The command that loads the result, if the user could not work it out.
    fn load_command(&self) -> Option<String> {
        None
    }
}
