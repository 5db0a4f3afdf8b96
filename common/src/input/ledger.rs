//! Turns a place within a block into a line number, although blocks finish in any order.

use std::collections::BTreeMap;

/// Something wrong at a line.
#[derive(Debug)]
pub struct Fault {
    /// The number of lines before it in its block.
    pub line: u64,
    /// What is wrong, and what mends it.
    pub message: String,
}

/// What became of one block.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How many lines it had.
    pub lines: u64,
    /// How many bad records were skipped.
    pub skipped: u64,
    /// The first few of those.
    pub examples: Vec<Fault>,
    /// What ended the work on it.
    pub fatal: Option<Fault>,
}

/// How many skipped records are shown.
pub const EXAMPLES: usize = 5;

#[derive(Debug, Default)]
struct Progress {
    blocks: u64,
    lines: u64,
}

/// A fault's file, its line from 1, and its message.
type Placed = (usize, u64, String);

#[derive(Debug, Default)]
pub struct Ledger {
    files: BTreeMap<usize, Progress>,
    /// Outcomes that wait for an earlier block of their file.
    early: BTreeMap<(usize, u64), Outcome>,
    pub skipped: u64,
    /// The earliest skipped records and the earliest fatal fault, whichever thread met them.
    pub examples: Vec<Placed>,
    pub fatal: Option<Placed>,
}

impl Ledger {
    pub fn enter(&mut self, file: usize, block: u64, outcome: Outcome) {
        self.early.insert((file, block), outcome);
        let progress = self.files.entry(file).or_default();
        while let Some(outcome) = self.early.remove(&(file, progress.blocks)) {
            let place = |fault: Fault| (file, progress.lines + fault.line + 1, fault.message);
            self.skipped += outcome.skipped;
            self.examples.extend(outcome.examples.into_iter().map(place));
            self.examples.sort();
            self.examples.truncate(EXAMPLES);
            if let Some(fault) = outcome.fatal {
                // The block's lines were not all counted, so later ones of this file stay unplaced.
                self.fatal = self.fatal.take().into_iter().chain([place(fault)]).min();
                return;
            }
            progress.lines += outcome.lines;
            progress.blocks += 1;
        }
    }
}
