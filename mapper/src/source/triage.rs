//! Finds the bad records in a batch, and accounts for them.

use std::ops::Range;

use pathroll_common::error::{Error, Result};
use pathroll_common::input::{BlockOutcome, EXAMPLES, LineFault};
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::value::Fault;

use super::traits::Take;

/// What has become of the records of one block so far.
pub struct Triage {
    pub outcome: BlockOutcome,
    skip_bad: bool,
}

impl Triage {
    pub fn new(skip_bad: bool) -> Self {
        Self { outcome: BlockOutcome::default(), skip_bad }
    }

    /// Whether a fault has ended the work on the block.
    pub fn has_ended(&self) -> bool {
        self.outcome.fatal.is_some()
    }

    /// Accounts for a record that could not be taken. `place` says where it is.
    #[cold]
    pub fn reject(&mut self, fault: Fault, place: impl FnOnce(Error) -> LineFault) -> Result<()> {
        match fault {
            Fault::Failure(error) => return Err(error),
            Fault::Doubt(error) => self.outcome.fatal = Some(place(error)),
            Fault::BadRecord(error) if !self.skip_bad => {
                let fault = place(error);
                let error = fault.error.with_advice("--skip-bad skips such records");
                self.outcome.fatal = Some(LineFault { error, ..fault });
            }
            Fault::BadRecord(error) => {
                self.outcome.skipped += 1;
                let example = (self.outcome.examples.len() < EXAMPLES).then(|| place(error));
                self.outcome.examples.extend(example);
            }
        }
        Ok(())
    }

    /// Gives some records to `take`. If one of them is bad, it gives each half instead, which finds
    /// all bad ones in their order. `place` says where a record is.
    pub fn offer(
        &mut self,
        batch: &dyn Batch,
        records: Range<usize>,
        take: Take,
        place: &dyn Fn(usize, Error) -> LineFault,
    ) -> Result<()> {
        if records.is_empty() || self.has_ended() {
            return Ok(());
        }
        match take(batch, records.clone()) {
            Ok(()) => Ok(()),
            Err(fault) if records.len() == 1 || matches!(fault, Fault::Failure(_)) => {
                self.reject(fault, |error| place(records.start, error))
            }
            Err(_) => {
                let middle = records.start.midpoint(records.end);
                self.offer(batch, records.start..middle, take, place)?;
                self.offer(batch, middle..records.end, take, place)
            }
        }
    }
}
