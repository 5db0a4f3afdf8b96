//! `--overwrite`: the job writes beside the old output, and the two change places afterwards.
//!
//! At every moment, and after any failure, one whole result exists.

use std::process;

use anyhow::{Context, Result};
use pathroll_command::task::literally;
use pathroll_common::input::files::SUCCESS;

use super::files::ClusterFiles;

/// The setting that makes Hadoop write [`SUCCESS`]. Some clusters have it off.
pub const MARK_SUCCESS: &str = "mapreduce.fileoutputcommitter.marksuccessfuljobs";

/// An existing output, and two free names beside it. Those start with `_`, so that jobs which read
/// the parent folder skip them.
pub struct Replacement {
    output: String,
    /// Where the job writes.
    pub new: String,
    /// Where the old output waits until the new one has its place.
    old: String,
}

impl Replacement {
    pub fn of(output: &str) -> Self {
        let (folder, name) = output.rsplit_once('/').unwrap_or((".", output));
        let beside = |role| format!("{folder}/_{name}.{role}-{}", process::id());
        Self { output: output.to_owned(), new: beside("new"), old: beside("old") }
    }

    /// The arguments of `hadoop fs` for each step after the job. That command takes every path as
    /// a pattern, even the target of a move.
    pub fn steps(&self) -> [[String; 3]; 4] {
        let [output, new, old] = [&self.output, &self.new, &self.old].map(|path| literally(path));
        [
            ["-test", "-e", &format!("{new}/{SUCCESS}")],
            ["-mv", &output, &old],
            ["-mv", &new, &output],
            ["-rm", "-r", &old],
        ]
        .map(|step| step.map(str::to_owned))
    }

    /// Puts the new output in place, if it is whole. Streaming's exit code does not prove that: it
    /// is also 0 when it has only printed its help.
    pub fn complete(&self, cluster: &dyn ClusterFiles) -> Result<()> {
        let Self { output, new, old } = self;
        let run = |step: &[String; 3]| cluster.fs(&step.each_ref().map(String::as_str)).map(drop);
        let [check, move_aside, move_in, remove] = &self.steps();
        run(check).ok().with_context(|| {
            format!("hadoop ended without a finished result in {new}, so {output} stays as it was")
        })?;
        let stranded =
            || format!("the result is whole in {new}, but cannot take the place of {output}");
        run(move_aside).with_context(stranded)?;
        if let Err(error) = run(move_in) {
            let restored = cluster.fs(&["-mv", &literally(old), &literally(output)]);
            restored.with_context(|| format!("{}, which is now {old}", stranded()))?;
            return Err(error.context(stranded()));
        }
        run(remove)
            .with_context(|| format!("{output} is replaced, but the old one is left in {old}"))
    }
}
