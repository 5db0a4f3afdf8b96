//! What a job is to compute ([`Plan`]) and how its result is written ([`Presentation`]).
//!
//! Flags, job files and presets are all lowered to these types once. The code that runs a job
//! reads nothing else.

mod jobs;
mod presentation;
mod reading;
mod refinement;
mod signature;
mod spec;

pub use crate::expression::ColumnName;
pub use crate::input::binary::InputFormat;
pub use jobs::*;
pub use presentation::*;
pub use reading::*;
pub use refinement::*;
pub use spec::{Group, MeasureSpec, plain_name};
