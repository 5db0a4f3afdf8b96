//! `pathroll-mapper`: records in, one line for each path prefix out.
//!
//! The [`layout`] is settled from the first lines, each [`record`] is read by it, and one of the
//! [`jobs`] takes the records on. The scripts hand their arguments to [`launch`].

mod jobs;
mod launch;
mod layout;
mod record;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pathroll_common::job;
use pathroll_common::system::{alloc::Allocator, exit};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ABOUT: &str = "\
Rolls records up a hierarchy: for every node, how much is here, how much below, how much in all.

  $ printf '111,/A/B\\n222,/A\\n' | pathroll-mapper --sum 1 | LC_ALL=C sort | pathroll-reducer
  /       0    333  333
  /A      222  111  333
  /A/B    111  0    111

The first argument may name the job: rollup (the default), expand, merge or rank.";

#[derive(Parser)]
#[command(name = "pathroll-mapper", about = ABOUT, override_usage = "pathroll-mapper [JOB] [OPTIONS] [FILE]...")]
struct Arguments {
    /// Files or folders to read [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    exit::run("pathroll-mapper", || {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        match &arguments[..] {
            [first, launcher, rest @ ..] if first == "launch" => launch::run(launcher, rest),
            all => {
                job::run(all, |job, own: Arguments| jobs::run(job, &own.files, jobs::Goal::Lines))
            }
        }
    })
}
