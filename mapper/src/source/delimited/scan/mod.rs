//! Cuts text into records and fields. It knows nothing of what they mean.
//!
//! `marks` finds every delimiter, quote and line end. The [`Scanner`] walks those one by one, and
//! `pattern` skips that walk for records that look like an earlier one.

mod dialect;
mod fields;
mod marks;
mod pattern;
mod scanner;

pub use dialect::{Dialect, declared_fields};
pub use fields::{Record, Records};
pub use scanner::{Flaw, Scanner};
