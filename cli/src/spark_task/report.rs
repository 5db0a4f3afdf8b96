//! What the mappers tell the launcher, since SQL has no counters.

use std::sync::Mutex;

use anyhow::{Context, Result};
use pathroll_command::exit;
use pathroll_common::context::{Counters, Observer};
use pathroll_common::input::EXAMPLES;
use pathroll_common::parallel::lock;
use serde_json::{Value, json};

/// What became of the records of one task, or of all.
#[derive(Default)]
pub struct Report {
    pub records: u64,
    kept: u64,
    unmatched: u64,
    pub bad_records: u64,
    /// The first few that were skipped.
    examples: Vec<String>,
}

impl Report {
    pub fn add_counts(&mut self, counters: &Counters) {
        self.records += counters.records.get();
        self.kept += counters.kept.get();
        self.unmatched += counters.unmatched.get();
        self.bad_records += counters.bad_records.get();
    }

    pub fn with_notes(self, notes: &Notes) -> Self {
        Self { examples: std::mem::take(&mut lock(&notes.0)), ..self }
    }

    pub fn encode(&self) -> String {
        json!([self.records, self.kept, self.unmatched, self.bad_records, self.examples])
            .to_string()
    }

    /// Adds up a list of what [`Report::encode`] wrote.
    pub fn sum(reports: Value) -> Result<Self> {
        let mut sum = Self::default();
        for report in reports.as_array().context("the tasks' reports are missing")? {
            let (records, kept, unmatched, bad_records, examples): (
                u64,
                u64,
                u64,
                u64,
                Vec<String>,
            ) = serde_json::from_str(report.as_str().unwrap_or_default())?;
            sum.records += records;
            sum.kept += kept;
            sum.unmatched += unmatched;
            sum.bad_records += bad_records;
            sum.examples.extend(examples);
        }
        sum.examples.sort();
        sum.examples.truncate(EXAMPLES);
        Ok(sum)
    }

    /// What the user should know of a job that has succeeded.
    pub fn notes(self) -> impl Iterator<Item = String> {
        let Self { records, kept, unmatched, bad_records, examples } = self;
        let plural = if bad_records == 1 { "" } else { "s" };
        let skipped =
            (bad_records > 0).then(|| format!("skipped {bad_records} bad record{plural}"));
        let emptied = (records > 0 && kept == 0).then(|| pathroll_mapper::NOTHING_KEPT.to_owned());
        examples
            .into_iter()
            .chain(skipped)
            .chain(emptied)
            .chain(pathroll_mapper::unmatched_note(unmatched))
    }
}

/// Writes a task's notes to its log, and keeps those that show a skipped record.
#[derive(Default)]
pub struct Notes(Mutex<Vec<String>>);

impl Observer for Notes {
    fn record_skipped(&self, example: &str) {
        self.note(example);
        let mut examples = lock(&self.0);
        if examples.len() < EXAMPLES {
            examples.push(example.to_owned());
        }
    }

    fn note(&self, message: &str) {
        exit::note(message);
    }
}
