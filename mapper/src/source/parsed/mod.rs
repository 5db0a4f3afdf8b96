//! Records that are each parsed from one line, by a [`LineSyntax`]: JSON Lines, and `--regex`.

mod batch;
mod source;

pub use batch::{Cell, CellKind};
pub use source::{LineSyntax, open, with_kinds};
