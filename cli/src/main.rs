//! `pathroll`: runs a job on this machine, shows results, and launches jobs on a cluster.

mod inspect;
mod launch;
mod local;
mod spark_task;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use pathroll_command::alloc::Allocator;
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobKind, exit};
use pathroll_common::{bail_usage, suggest};
use pathroll_reducer::view_command;
use strum::VariantNames;

use launch::{hadoop, oozie, spark};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const PROGRAM: &str = "pathroll";
const SUBCOMMANDS: [&str; 5] = ["view", "inspect", "hadoop", "oozie", "spark"];

fn main() -> ExitCode {
    pathroll::install_parquet();
    exit::run(PROGRAM, || dispatch(&std::env::args_os().skip(1).collect::<Vec<_>>()))
}

fn dispatch(arguments: &[OsString]) -> Result<()> {
    let word =
        |index: usize| arguments.get(index).and_then(|word| word.to_str()).unwrap_or_default();
    let after = |words: usize| &arguments[words..];
    match (word(0), word(1)) {
        ("view", _) => view_command::run(PROGRAM, after(1)),
        ("inspect", _) => inspect::run(after(1)),
        ("hadoop", _) => hadoop::run("pathroll hadoop", after(1)),
        ("oozie", _) => oozie::run("pathroll oozie", after(1)),
        ("spark", _) => spark::run("pathroll spark", after(1)),
        (spark_task::COMMAND, _) => spark_task::run(after(1)),
        // The scripts say who they are, so that their help has their own name.
        ("--script", "run-local.sh") => local::run_script(after(2)),
        ("--script", name @ "run-hadoop.sh") => hadoop::run(name, after(2)),
        ("--script", name @ "oozie-app.sh") => oozie::run(name, after(2)),
        ("--script", name @ "run-spark.sh") => spark::run(name, after(2)),
        (first, _) => {
            refuse_typo(first)?;
            local::run(&CommandLine { subcommands, ..local::command_line() }, arguments)
        }
    }
}

fn subcommands() -> Vec<CommandLine> {
    vec![
        view_command::command_line(PROGRAM),
        inspect::command_line(),
        hadoop::command_line("pathroll hadoop"),
        oozie::command_line("pathroll oozie"),
        spark::command_line("pathroll spark"),
    ]
}

/// A first word that is no file, but nearly a command, was meant as that command.
fn refuse_typo(word: &str) -> Result<()> {
    match suggest::nearest(word, JobKind::VARIANTS.iter().copied().chain(SUBCOMMANDS)) {
        Some(name) if name != word && !word.starts_with('-') && !Path::new(word).exists() => {
            bail_usage!("'{word}' is no command and no file; did you mean '{name}'?")
        }
        _ => Ok(()),
    }
}
