//! A short cut for a roll-up along a `--tree`. Records are added up by the row of their id, and only then
//! do rows become paths. So one thread handles each path, once.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::Mutex;

use pathroll_common::error::Result;
use pathroll_common::line::Schema;
use pathroll_common::parallel::lock;
use pathroll_common::path::{KeyScratch, MAX_LEVELS, PathRules};
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::table::{BATCH, Intake, Tally};

use crate::extract::{Extractor, Target};

/// The slots of a tally: one for each row of the tree, and then one for records that have no id.
pub struct TreeRows<'a> {
    schema: &'a Schema,
    paths: &'a Strings,
    rules: PathRules,
    /// What gives each record its slot.
    pub target: Target<'a>,
    /// The first slot of each batch that no intake has taken yet.
    untaken: Mutex<StepBy<Range<usize>>>,
}

impl<'a> TreeRows<'a> {
    /// Unless the job has no tree, or a record's key takes more than its id.
    pub fn of(extractor: &'a Extractor, schema: &'a Schema, rules: &PathRules) -> Option<Self> {
        let (paths, column) = extractor.tree()?;
        let rows = Self {
            schema,
            paths,
            rules: rules.for_lists(),
            target: Target::Rows { column, missing: paths.len() as u32 },
            untaken: Mutex::new((0..paths.len() + 1).step_by(BATCH)),
        };
        // A path past the limits makes its records bad, which has to show while they are read.
        let mut long = (0..paths.len()).filter(|&row| paths.get(row).len() > MAX_LEVELS);
        let mut scratch = KeyScratch::default();
        long.all(|row| rows.write_key(row, &mut scratch, &mut Vec::new())).then_some(rows)
    }

    fn slots(&self) -> usize {
        self.paths.len() + 1
    }

    /// The bytes that each thread's tally takes.
    pub fn tally_bytes(&self) -> usize {
        Tally::memory(self.schema, self.slots())
    }

    pub fn tally(&self) -> Tally {
        Tally::new(self.schema, self.slots())
    }

    /// Appends the key of a slot, and says whether it has one.
    fn write_key(&self, slot: usize, scratch: &mut KeyScratch, out: &mut Vec<u8>) -> bool {
        let path =
            if slot < self.paths.len() { self.paths.padded(slot) } else { Padded::from(&b""[..]) };
        self.rules.write_key(path, false, scratch, out) == Ok(true)
    }

    /// Gives one intake its share of what all tallies hold.
    pub fn hand_over(&self, tallies: &[Tally], intake: &mut Intake) -> Result<()> {
        let (mut keys, mut scratch) = (Strings::default(), KeyScratch::default());
        let next = || lock(&self.untaken).next();
        while let Some(first) = next() {
            let is_used = |&slot: &usize| tallies.iter().any(|tally| tally.is_used(slot));
            let slots = Vec::from_iter((first..self.slots().min(first + BATCH)).filter(is_used));
            keys.truncate(0);
            for &slot in &slots {
                assert!(self.write_key(slot, &mut scratch, keys.open()), "a path that was checked");
                keys.close();
            }
            intake.add_tallied(&keys, &slots, tallies)?;
        }
        Ok(())
    }
}
