//! Draws the result of a roll-up as a tree, in the [`terminal`] or as a [`page`].
//!
//! A result can be far larger than memory, and its rows can come in any order. So a [`Selection`]
//! first keeps the largest rows of each level. Those become a [`Tree`], which is then cut to what
//! a screen or a page can hold.

#![deny(missing_docs)]

mod amount;
mod text;

mod select;

mod tree;

mod cut;

pub mod page;
pub mod terminal;

pub use select::Selection;
pub use tree::Tree;
