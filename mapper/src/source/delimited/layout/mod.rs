//! A job's one layout, inferred from its first lines. What is plain needs no option; what is
//! ambiguous is an error that names the option that decides it.

mod row;

mod columns;
mod delimiter;
mod header;
pub mod known;
mod numbers;

mod non_records;

mod infer;

pub use infer::Layout;
pub use non_records::NonRecord;
