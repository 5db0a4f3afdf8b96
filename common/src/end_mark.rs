//! The line that ends a stored `--partial` result, and says how many lines it has: `TAB @end:17`.
//!
//! Only sums are compared, so results may be joined and sorted in any way. A result that is cut
//! short has lost its mark, or else some of the lines that the mark counts.

use bstr::ByteSlice;

use crate::bail_data;
use crate::context::Context;
use crate::error::Result;

const START: &str = "\t@end:";

/// The mark for so many lines.
pub fn line(count: u64) -> String {
    format!("{START}{count}\n")
}

/// Whether a line is an end mark.
pub fn is_end_mark(line: &[u8]) -> bool {
    Tally::default().take_end_mark(line)
}

/// The lines that were promised, and those that came.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The sum of all end marks.
    pub promised: u64,
    /// The lines in format 2.
    pub seen: u64,
}

impl Tally {
    /// Takes a line in if it is an end mark, and says whether it is.
    pub fn take_end_mark(&mut self, line: &[u8]) -> bool {
        let count = line
            .strip_prefix(START.as_bytes())
            .and_then(|digits| digits.to_str().ok()?.parse().ok());
        count.inspect(|&count| self.promised = self.promised.saturating_add(count)).is_some()
    }

    /// Adds what another thread has read.
    pub fn add(&mut self, other: Self) {
        *self = Self {
            promised: self.promised.saturating_add(other.promised),
            seen: self.seen + other.seen,
        };
    }

    /// Fails unless all lines came. A task sees only some of them, so it cannot tell.
    pub fn check(self, context: &Context) -> Result<()> {
        let Self { promised, seen } = self;
        if promised != seen && context.split.is_none() {
            bail_data!(
                "a stored result is cut short or was edited: there are {seen} lines, and the end marks count {promised}; store it again"
            );
        }
        Ok(())
    }
}
