//! Some records, which are read column by column.

use pathroll_common::bail_usage;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::parallel::Spool;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;

use crate::value::Fault;

/// A few hundred records. Each method reads one column of the `wanted` ones, which ascend.
pub trait Batch {
    /// The index of the file that they are from.
    fn file(&self) -> usize;

    /// The values as text.
    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault>;

    /// The values as paths. A source may know that some text is none.
    fn paths(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        self.texts(column, wanted)
    }

    /// The values as entries of a dictionary, if they are stored that way.
    fn codes(&self, _column: usize, _wanted: &[usize]) -> Option<Codes> {
        None
    }

    /// Whether a value is a list, whose text is what `PathRules::join_segments` makes of it.
    fn is_list(&self, _column: usize, _record: usize) -> bool {
        false
    }

    /// Appends the values as numbers. `None` is a missing value.
    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault>;

    /// The values as times. `None` is a missing value.
    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault>;

    /// Writes a record once for each of some nodes, with that node as its path. The last node is
    /// `deepest`, and the others are parts of it.
    fn write_copies(
        &self,
        _record: usize,
        _deepest: &[u8],
        _nodes: &mut dyn Iterator<Item = &[u8]>,
        _out: &mut Spool,
    ) -> Result<()> {
        bail_usage!(
            "expand copies lines of delimited text, and cannot write records of this format"
        )
    }
}

/// Some values of a column, as entries of one dictionary. Equal codes mean equal texts.
pub struct Codes {
    /// A number that no other dictionary has.
    pub dictionary: u64,
    /// All its codes are below this.
    pub count: usize,
    /// For each record, its code; or a higher number if it has none.
    pub codes: Vec<u32>,
}
