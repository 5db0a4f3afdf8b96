//! What the scripts do: `pathroll-mapper launch local|hadoop|oozie [JOB] [OPTIONS]`.

mod client;
mod hadoop;
mod oozie;
mod replacement;
mod shipment;
mod survey;
mod tasks;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use pathroll_common::job;
use pathroll_common::usage;

use crate::jobs::{self, Goal};

const LOCAL_ABOUT: &str = "\
Runs a job on this machine, on all cores, and prints its result.

  $ printf '111,/A/B\\n222,/A\\n' | run-local.sh --sum 1
  /       0    333  333
  /A      222  111  333
  /A/B    111  0    111

The first argument may name the job: rollup (the default), expand, merge or rank.";

#[derive(Parser)]
#[command(name = "run-local.sh", about = LOCAL_ABOUT, override_usage = "run-local.sh [JOB] [OPTIONS] [--output FILE] [FILE]...")]
struct Local {
    /// Write the result to this file, which appears whole or not at all
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Files or folders to read [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(launcher: &OsStr, arguments: &[OsString]) -> Result<()> {
    match launcher.to_str() {
        Some("local") => job::run(arguments, |job, local: Local| {
            jobs::run(job, &local.files, Goal::Result(local.output.as_deref()))
        }),
        Some("hadoop") => job::run(arguments, hadoop::run),
        Some("oozie") => job::run(arguments, oozie::run),
        _ => usage!("launch is followed by local, hadoop or oozie"),
    }
}
