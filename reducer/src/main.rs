//! `pathroll-reducer`: sorted lines in, one row for each key out.

mod order;
mod reduce;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pathroll_common::job;
use pathroll_common::system::{alloc::Allocator, exit};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ABOUT: &str = "\
Adds up sorted lines, from pathroll-mapper or from any mapper that writes a key, a tab and numbers.

  $ printf 'a\\t1\\na\\t2\\nb\\t5\\n' | pathroll-reducer
  a  3
  b  5

It needs no options, and takes the mapper's so that one list can serve both. With --partial it is \
the combiner. To look at a result, see: pathroll-reducer view --help";

#[derive(Parser)]
#[command(name = "pathroll-reducer", about = ABOUT, override_usage = "pathroll-reducer [JOB] [OPTIONS] [FILE]...")]
struct Arguments {
    /// Files to read, as one sorted stream [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    exit::run("pathroll-reducer", || {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        match &arguments[..] {
            [first, rest @ ..] if first == "view" => {
                job::run(rest, |job, own| view::run(&job, &own))
            }
            all => job::run(all, |job, own: Arguments| reduce::run(&job, &own.files)),
        }
    })
}
