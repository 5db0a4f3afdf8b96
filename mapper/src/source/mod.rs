//! Where records come from.
//!
//! To add a source, write one file with an `open` that recognizes its input, and list that in
//! [`SOURCES`]. `columnar/source.rs` is such a file.

mod traits;

mod folders;
mod named;
mod triage;

mod columnar;
pub(crate) mod delimited;
mod json;
mod parsed;
mod regex;

mod lines;

pub mod inventory;
mod pinned;

use std::path::PathBuf;

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::input::files;
use pathroll_common::plan::Scan;
use pathroll_evaluator::needs::Needs;

pub use columnar::{WholeFile, columnar_format};
pub use pinned::{Pinned, PinnedForm, pin};
pub use traits::{Chunk, Description, Finding, Request, Source, Take};

/// Opens the input if it is of one kind, and else returns `None`.
pub type Open = for<'a> fn(&Request<'a>) -> Result<Option<Box<dyn Source + 'a>>>;

/// The sources that have to recognize their input, in the order in which they are asked. What none
/// of them knows is lines of text.
pub static SOURCES: &[Open] = &[columnar::open];

/// Opens files and folders, or else standard input, with the first source that knows them.
pub fn open<'a>(
    inputs: &[PathBuf],
    scan: &'a Scan,
    needs: Needs,
    context: &'a Context,
) -> Result<Box<dyn Source + 'a>> {
    let mut reading = scan.reading.clone();
    let files = match context.split.as_ref().and_then(|split| split.copy.clone()) {
        Some(copy) => vec![copy],
        None => inventory::list(inputs, &mut reading)?
            .map_or_else(|| files::list(inputs, context), Ok)?,
    };
    let folders = folders::of_files(inputs, &files, &needs, context)?;
    let request =
        Request { files, scan, reading, needs: needs.without(&folders), folders, context };
    let known = SOURCES.iter().find_map(|open| open(&request).transpose());
    known.unwrap_or_else(|| lines::open(&request))
}
