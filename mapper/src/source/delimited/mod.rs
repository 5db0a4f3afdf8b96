//! Records as lines of text with a delimiter between their fields: CSV, TSV and logs.

mod scan;

mod layout;

mod copies;

mod batch;

mod fit;
mod reader;

mod pinned;
mod text_source;

pub use layout::known::preset;
pub use pinned::{PinnedLayout, pin};
pub use text_source::open;
