//! A file that records are matched against, once it is read: a look-up, or a tree.

use std::fmt;

use crate::decimal::Decimal;
use crate::strings::Strings;
use crate::table::KeyIndex;

/// Rows that are found by a key.
pub struct LookupTable {
    /// The option and the file, for messages.
    pub origin: String,
    /// The key of each row, for a match by prefix. A tree has none.
    pub keys: Strings,
    /// The id of a key is its row.
    pub index: KeyIndex,
    /// What a record gets from its row.
    pub columns: Vec<LookupColumn>,
    /// Whether it is a tree, whose one column has each id's path as a list.
    pub is_tree: bool,
    /// Stands for its rows, in any order. Stored signatures depend on it.
    pub digest: u32,
}

/// One cell for each row.
pub struct LookupColumn {
    /// As they are written.
    pub texts: Strings,
    /// As numbers; or else why they are none.
    pub numbers: Result<Vec<Option<Decimal>>, String>,
}

impl LookupTable {
    /// About the bytes that it takes.
    pub fn memory(&self) -> usize {
        let strings = |strings: &Strings| strings.size() + 8 * strings.len();
        let column =
            |it: &LookupColumn| strings(&it.texts) + it.numbers.as_deref().map_or(0, size_of_val);
        strings(&self.keys) + self.index.memory() + self.columns.iter().map(column).sum::<usize>()
    }
}

impl fmt::Debug for LookupTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.origin)
    }
}
