//! Turns a place within a block into a line number, although blocks finish in any order.

use std::collections::BTreeMap;

use crate::error::Error;

/// How many skipped records are shown.
pub const EXAMPLES: usize = 5;

/// Something wrong at a line of a block.
#[derive(Debug)]
pub struct LineFault {
    /// The number of lines before it in its block.
    pub lines_before: u64,
    /// What is wrong, and what mends it.
    pub error: Error,
}

/// What became of one block.
#[derive(Debug, Default)]
pub struct BlockOutcome {
    /// How many lines it had.
    pub lines: u64,
    /// How many bad records were skipped.
    pub skipped: usize,
    /// The first few of those.
    pub examples: Vec<LineFault>,
    /// What ended the work on it.
    pub fatal: Option<LineFault>,
}

/// A fault whose line in its file is known.
#[derive(Debug)]
pub struct PlacedFault {
    pub file: usize,
    /// Counted from 1.
    pub line: u64,
    pub error: Error,
}

/// The blocks from the start of a file that have all been entered, and their lines.
#[derive(Debug, Default)]
struct Entered {
    blocks: u64,
    lines: u64,
}

#[derive(Debug, Default)]
pub struct Ledger {
    files: BTreeMap<usize, Entered>,
    /// Outcomes that wait for an earlier block of their file.
    early: BTreeMap<(usize, u64), BlockOutcome>,
    pub skipped: usize,
    /// The earliest skipped records, whichever thread met them.
    pub examples: Vec<PlacedFault>,
    /// The earliest fatal fault.
    pub fatal: Option<PlacedFault>,
}

impl Ledger {
    pub fn enter(&mut self, file: usize, block: u64, outcome: BlockOutcome) {
        self.early.insert((file, block), outcome);
        let entered = self.files.entry(file).or_default();
        while let Some(outcome) = self.early.remove(&(file, entered.blocks)) {
            let place = |LineFault { lines_before, error }| PlacedFault {
                file,
                line: entered.lines + lines_before + 1,
                error,
            };
            let order = |fault: &PlacedFault| (fault.file, fault.line);
            self.skipped += outcome.skipped;
            self.examples.extend(outcome.examples.into_iter().map(place));
            self.examples.sort_by_key(order);
            self.examples.truncate(EXAMPLES);
            if let Some(fault) = outcome.fatal {
                // The block's lines were not all counted, so later ones of this file stay unplaced.
                self.fatal = self.fatal.take().into_iter().chain([place(fault)]).min_by_key(order);
                return;
            }
            entered.lines += outcome.lines;
            entered.blocks += 1;
        }
    }
}
