//! Reads files as blocks of whole lines, on any number of threads.

pub mod binary;
mod blocks;
mod compression;
pub mod files;
mod hadoop_blocks;
mod ledger;
mod lines;
pub mod null_ended;
mod pool;
mod sample;
mod text;

pub use blocks::{Block, BlockReader};
pub use compression::Compression;
pub use ledger::{BlockOutcome, EXAMPLES, LineFault, Place};
pub use lines::{lines, whole_lines};
pub use pool::{PartReader, Pool};
pub use sample::Sample;
pub use text::{Converter, Input};
