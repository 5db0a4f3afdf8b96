//! Remembers which node each entry of a dictionary is, so that its path is looked up once and not
//! for each record.

use pathroll_common::table::{Table, UNKNOWN};
use pathroll_evaluator::batch::Codes;

/// Threads take turns with the readers, so each meets several dictionaries at a time.
const DICTIONARIES: usize = 4;

/// What one thread knows, of the dictionaries that it has met last.
#[derive(Default)]
pub struct KnownIds(Vec<Known>);

struct Known {
    dictionary: u64,
    table: u64,
    /// For each code, the id in that table, or [`UNKNOWN`].
    ids: Vec<u32>,
}

impl KnownIds {
    /// The ids so far of the dictionary that these codes are from.
    pub fn of(&mut self, codes: &Codes, table: &Table) -> &mut [u32] {
        let (dictionary, table) = (codes.dictionary, table.serial());
        let known =
            match self.0.iter().position(|it| (it.dictionary, it.table) == (dictionary, table)) {
                Some(at) => self.0.remove(at),
                None => Known { dictionary, table, ids: vec![UNKNOWN; codes.count] },
            };
        self.0.truncate(DICTIONARIES - 1);
        &mut self.0.insert_mut(0, known).ids
    }
}
