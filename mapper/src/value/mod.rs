//! Reads numbers, times and Pig's bags from text, wherever that text comes from.

pub mod bag;
mod fault;
pub mod number;
pub mod time;

pub use fault::Fault;
