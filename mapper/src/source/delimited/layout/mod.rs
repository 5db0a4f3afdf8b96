//! A job's one layout, inferred from its first lines.
//!
//! A guess needs proof. What the lines or the options prove needs no option; where two readings
//! fit, the error names the option that decides it. And a line is dropped only if it repeats the
//! header or a title that was settled here.

mod row;

mod delimiter;
mod fields;
mod header;
pub mod known;
mod numbers;
mod path;

mod non_records;

mod infer;

pub use infer::Layout;
pub use non_records::NonRecord;
