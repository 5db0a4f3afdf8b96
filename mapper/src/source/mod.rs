//! Where records come from.
//!
//! To add a source, write one file with an `open` that recognizes its input, and list that in
//! [`SOURCES`]. `inventory.rs` is such a file. `delimited/text_source.rs` shows how to implement
//! [`Source`] for a new kind of record.

mod columns;
mod needs;

mod traits;

pub(crate) mod delimited;
pub mod inventory;

use pathroll_common::error::Result;

pub use crate::value::{Fault, ValueKind, number::NumberStyle};
pub use columns::Columns;
pub use needs::Needs;
pub use traits::{Batch, Chunk, Description, Finding, Request, Source, Take};

/// Opens the input if it is of one kind, and else returns `None`.
pub type Open = for<'a> fn(&Request<'a>) -> Result<Option<Box<dyn Source + 'a>>>;

/// The sources that have to recognize their input, in the order in which they are asked. What none
/// of them knows is delimited text.
pub static SOURCES: &[Open] = &[inventory::open];

/// Opens the input with the first source that knows it.
pub fn open<'a>(request: &Request<'a>) -> Result<Box<dyn Source + 'a>> {
    let known = SOURCES.iter().find_map(|open| open(request).transpose());
    known.unwrap_or_else(|| delimited::open(request))
}
