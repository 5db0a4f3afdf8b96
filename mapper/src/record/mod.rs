//! From blocks of text to records, and from records to keys and values.

mod bag;
mod batch;
mod dialect;
mod fields;
mod filter;
mod key;
mod marks;
pub mod number;
mod pattern;
mod ranked;
mod reader;
mod scanner;
pub mod time;

pub use bag::tuples;
pub use batch::{Batch, Plan};
pub use dialect::{Dialect, NO_DELIMITER};
pub use fields::{Record, Records};
pub use key::KeyPlan;
pub use reader::Reader;
pub use scanner::{Flaw, Scanner};

use pathroll_common::escape::{self, quote};
use pathroll_common::measure::MAX_TEXT;
use pathroll_common::simd::Padded;

/// Why a record cannot be used. Boxed, so that success costs the hot loop next to nothing.
#[derive(Debug)]
pub struct Bad(Box<(String, bool)>);

impl Bad {
    /// A fault of this record alone, which `--skip-bad` excuses.
    #[cold]
    pub fn new(message: String) -> Self {
        Self(Box::new((message, false)))
    }

    fn totals(line: &[u8]) -> Self {
        Self::new(format!(
            "{} is a row of totals, which would count every record twice; if it is a record, start its path with the separator",
            quote(line)
        ))
    }

    /// A fault that puts other records in doubt too.
    #[cold]
    pub fn fatal(message: String) -> Self {
        Self(Box::new((message, true)))
    }
}

/// Appends a field as escaped text, for a key or a state.
#[inline(always)]
fn write_text(field: Padded, is_escaped: bool, out: &mut Vec<u8>) -> Result<(), Bad> {
    if field.len() > MAX_TEXT {
        return Err(Bad::new(format!(
            "{} is longer than the limit of 256 KiB",
            quote(field.bytes())
        )));
    } else if is_escaped {
        escape::reescape(field, out);
    } else {
        escape::escape(field, out);
    }
    Ok(())
}
