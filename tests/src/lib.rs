//! What the end-to-end tests share. None of it uses the product's code.

pub mod random;
pub mod reference;
mod run;
pub mod transcript;

pub use run::{Finished, Scratch, checkout, has_tools, local, mapper, reducer, run, sorted};
