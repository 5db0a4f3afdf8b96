//! Records as JSON Lines: an object on each line, whose keys are the columns.

mod keys;
mod record;
mod template;

mod batch;
mod source;

pub use source::{columns, open, recognizes};
