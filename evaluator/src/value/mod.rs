//! Reads numbers and Pig's bags from text, wherever that text comes from.

pub mod bag;
mod fault;
mod kind;
pub mod number;
pub mod time;

pub use fault::Fault;
pub use kind::ValueKind;
