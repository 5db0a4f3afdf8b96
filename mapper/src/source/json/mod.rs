//! Records as JSON Lines: an object on each line, whose keys are the columns.

mod keys;
mod template;

mod record;
mod syntax;

pub use syntax::{JsonSyntax, recognizes};
