//! Sets a result beside an earlier one, in bounded memory.
//!
//! Results are written in key order, so [`join()`] walks the two side by side. Only one that is out
//! of order, such as the parts of several reducers, goes through the sorter first.

mod changes;
mod join;

pub use changes::Changes;
pub use join::{Joined, Side, join};
