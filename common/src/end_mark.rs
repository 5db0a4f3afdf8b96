//! The marks around a stored `--partial` result. `TAB @begin` is written as the run starts, and
//! `TAB @end:17` says how many lines it wrote.
//!
//! Only sums are compared, so results may be joined and sorted in any way. A run that was killed
//! has begun and not ended. A result that is cut short has lost its end, or some of its lines.

use bstr::ByteSlice;

use crate::bail_data;
use crate::context::Context;
use crate::error::Result;

/// The first mark, without its line end.
pub const BEGIN: &str = "\t@begin";

const END: &str = "\t@end:";

/// The last mark, for so many lines.
pub fn line(count: u64) -> String {
    format!("{END}{count}\n")
}

/// Whether a line is one of the marks.
pub fn is_mark(line: &[u8]) -> bool {
    Tally::default().take_mark(line)
}

/// The lines that were promised, and those that came.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The sum of all end marks.
    pub promised: u64,
    /// The lines in format 2.
    pub seen: u64,
    /// The results that have begun, less those that have ended.
    open: i64,
}

impl Tally {
    /// Takes a line in if it is a mark, and says whether it is.
    pub fn take_mark(&mut self, line: &[u8]) -> bool {
        let count =
            line.strip_prefix(END.as_bytes()).and_then(|digits| digits.to_str().ok()?.parse().ok());
        let begins = line == BEGIN.as_bytes();
        self.promised = self.promised.saturating_add(count.unwrap_or(0));
        self.open += i64::from(begins) - i64::from(count.is_some());
        begins || count.is_some()
    }

    /// Adds what another thread has read.
    pub fn add(&mut self, other: Self) {
        *self = Self {
            promised: self.promised.saturating_add(other.promised),
            seen: self.seen + other.seen,
            open: self.open + other.open,
        };
    }

    /// Fails unless all lines came. A task sees only some of them, so it cannot tell.
    pub fn check(self, context: &Context) -> Result<()> {
        match self {
            _ if context.split.is_some() => Ok(()),
            Self { open: 1.., .. } => bail_data!(
                "a stored result has no end mark: it is cut short, or its run did not finish; store it again"
            ),
            Self { promised, seen, open } if promised != seen || open < 0 => {
                bail_data!(
                    "a stored result is not whole: its marks count {promised} lines, and there are {seen}; store it again"
                )
            }
            _ => Ok(()),
        }
    }
}
