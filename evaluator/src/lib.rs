//! Computes conditions and expressions on a [`batch`] of typed columns: on records in the mapper, and on
//! the rows of a result in the reducer.
//!
//! The modules are listed from the bottom up. A name is first bound to its column, in a [`scope`]. That
//! turns a condition into a [`filter`], and an expression into a [`formula`].

pub mod value;

pub mod batch;
pub mod needs;

pub mod columns;
pub mod scope;

mod comparison;
pub mod filter;

pub mod levels;
mod matcher;

pub mod formula;

pub mod computed;
