//! Reads files as blocks of whole lines, on any number of threads.

pub mod binary;
mod blocks;
mod compression;
pub mod files;
mod ledger;
mod lines;
mod pool;
mod sample;

pub use blocks::{Block, BlockReader};
pub use compression::Compression;
pub use ledger::{BlockOutcome, EXAMPLES, LineFault};
pub use lines::{lines, whole_lines};
pub use pool::Input;
pub use sample::Sample;
