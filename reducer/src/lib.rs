//! The second half of a job: from sorted lines to a result, in any of its [`format`](mod@format)s.
//!
//! [`reduce`] merges the mapper's lines into rows, and [`write_result`] writes those. [`view`]
//! reads a stored result back, alone or beside an earlier one, and gives it to the same writer.

#![deny(missing_docs)]

mod extension;
pub mod format;

mod sorter;

mod refine;
mod writer;

mod order;
mod reduce;

mod stored;

mod compare;

mod view;

pub mod view_command;

pub use extension::Extension;
pub use reduce::{Arrival, reduce};
pub use view::{View, view};
pub use writer::{check, write_result};
