//! Text as it is kept in a key or a state.

use pathroll_common::escape::{self, quote};
use pathroll_common::measure::MAX_TEXT;
use pathroll_common::simd::Padded;
use pathroll_evaluator::value::Fault;

/// Appends a value as escaped text.
#[inline(always)]
pub fn write_text(text: Padded, is_escaped: bool, out: &mut Vec<u8>) -> Result<(), Fault> {
    if text.len() > MAX_TEXT {
        return Err(Fault::bad(format!(
            "{} is longer than the limit of 256 KiB",
            quote(text.bytes())
        )));
    } else if is_escaped {
        escape::reescape(text, out);
    } else {
        escape::escape(text, out);
    }
    Ok(())
}
