//! What pathroll's programs share: all that knows of flags, the environment and the terminal.
//!
//! Flags ([`arguments`]), job files and presets all become [`Settings`], which are laid over each
//! other and lowered once to a plan ([`JobOptions`]).

#![deny(missing_docs)]

// The process and its surroundings.
pub mod alloc;
mod cgroup;
pub mod task;

pub mod exit;
pub mod terminal;

// From options to a plan.
mod options;
pub mod presets;

mod settings;

mod lower;
mod refinement;

mod job;

pub mod arguments;
pub mod provenance;
pub mod view;

pub use job::JobOptions;
pub use options::JobKind;
pub use settings::{MEASURES_KEY, Settings};
