//! What the mapper, the reducer and the viewer share.
//!
//! The modules are listed from the bottom up: each uses only those before it. Nothing here parses
//! flags, prints or exits, although errors name the option that mends them. A [`plan::Plan`] says what to compute, and a
//! [`context::Context`] says with what.

#![deny(missing_docs)]

// Plumbing.
pub mod error;

pub mod budget;
pub mod memo;
pub mod panics;
pub mod parallel;
pub mod pattern;
pub mod simd;
pub mod stages;
pub mod strings;
pub mod suggest;
pub mod temp_file;

// Values, and how they are written.
pub mod csv;
pub mod decimal;
pub mod escape;
pub mod json;
pub mod time;

// Where a job runs, reads and writes.
pub mod context;

pub mod end_mark;

pub mod input;
pub mod output;

// The engine.
pub mod path;

pub mod measure;

pub mod line;

pub mod rows;

pub mod table;

pub mod line_writer;

// What goes into the engine, and what comes out.
pub mod expression;

pub mod plan;
pub mod result;
