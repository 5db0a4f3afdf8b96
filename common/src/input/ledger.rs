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

/// Where in their file some records are.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// In the block of lines that has this number, from 0.
    Block(u64),
    /// Behind so many rows of a file that has no lines.
    Row(u64),
    /// Nowhere: the fault is one of the whole file.
    File,
}

/// A fault whose place in its file is known.
#[derive(Debug)]
pub struct PlacedFault {
    pub file: usize,
    /// Says whether `number` is that of a line or of a row.
    pub place: Place,
    /// Counted from 1.
    pub number: u64,
    pub error: Error,
}

impl PlacedFault {
    pub fn into_error(self) -> Error {
        match self.place {
            Place::Block(_) => self.error.at_line(self.number),
            Place::Row(_) => self.error.at_row(self.number),
            Place::File => self.error,
        }
    }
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
    pub fn enter(&mut self, file: usize, place: Place, outcome: BlockOutcome) {
        let block = match place {
            Place::Block(block) => block,
            Place::Row(before) => return self.add(file, place, before, outcome),
            Place::File => return self.add(file, place, 0, outcome),
        };
        self.early.insert((file, block), outcome);
        let Entered { mut blocks, mut lines } = self.files.remove(&file).unwrap_or_default();
        while let Some(outcome) = self.early.remove(&(file, blocks)) {
            let (is_fatal, block_lines) = (outcome.fatal.is_some(), outcome.lines);
            self.add(file, place, lines, outcome);
            // The block's lines were not all counted, so later ones of this file stay unplaced.
            if is_fatal {
                break;
            }
            (blocks, lines) = (blocks + 1, lines + block_lines);
        }
        self.files.insert(file, Entered { blocks, lines });
    }

    /// Adds the outcome of the records that stand behind so many lines or rows.
    fn add(&mut self, file: usize, place: Place, before: u64, outcome: BlockOutcome) {
        let placed = |LineFault { lines_before, error }| PlacedFault {
            file,
            place,
            number: before + lines_before + 1,
            error,
        };
        let order = |fault: &PlacedFault| (fault.file, fault.number);
        self.skipped += outcome.skipped;
        self.examples.extend(outcome.examples.into_iter().map(placed));
        self.examples.sort_by_key(order);
        self.examples.truncate(EXAMPLES);
        self.fatal =
            self.fatal.take().into_iter().chain(outcome.fatal.map(placed)).min_by_key(order);
    }
}
