//! From a path as written to the key of its node, and from a key to its parent's.
//!
//! A key's path is its escaped segments joined by the separator. Splitting it from the left gives
//! those segments again, so different nodes never share a key.

mod ancestry;
mod edit;
mod key;
mod options;
mod patterns;
mod rewrite;
mod rules;
#[cfg(test)]
mod tests;

pub use ancestry::path_start;
pub use key::{KeyScratch, MAX_LEVELS, PathFault};
pub use options::{Decode, PathOptions};
pub use rules::PathRules;
