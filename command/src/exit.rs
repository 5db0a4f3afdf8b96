//! Messages and exit codes: 2 for a wrong call, 1 for bad data or failed I/O.

use std::fmt;
use std::io::{self, Write};
use std::panic;
use std::process::{self, ExitCode};
use std::sync::OnceLock;

use anyhow::Result;
use pathroll_common::error::{Error, ErrorKind};
use pathroll_common::escape::printable;
use pathroll_common::panics;

use crate::task;

static PROGRAM: OnceLock<&str> = OnceLock::new();

/// One line that starts with the program's name, so nothing in it can pass for a counter.
fn line(message: impl fmt::Display) -> String {
    format!(
        "{}: {}\n",
        PROGRAM.get().unwrap_or(&"pathroll"),
        printable(message.to_string().as_bytes())
    )
}

/// Tells the user something on standard error.
pub fn note(message: impl fmt::Display) {
    let _ = io::stderr().write_all(line(message).as_bytes());
}

/// Ends the process with exit code 1, while other threads may still be at work.
type Halt = Box<dyn Fn() + Send + Sync>;

static HALT: OnceLock<Halt> = OnceLock::new();

/// Says how to end the process if a damaged file makes a library panic.
pub fn halt_with(halt: Halt) {
    HALT.get_or_init(|| halt);
}

fn report(error: &dyn fmt::Display) {
    note(format_args!("{error:#}"));
    task::leave_for_launcher(&line(format_args!("{error:#}")));
}

/// Makes a panic that a damaged file has caused an error like any other.
fn report_blamed_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |about| {
        let Some(error) = panics::take_blamed() else { return usual(about) };
        report(&error);
        HALT.get().inspect(|halt| halt());
        process::exit(1);
    }));
}

/// Runs a program, reports its error, and picks its exit code.
pub fn run(program: &'static str, main: fn() -> Result<()>) -> ExitCode {
    PROGRAM.get_or_init(|| program);
    std::env::var("PATHROLL_SIMD").iter().for_each(|name| pathroll_common::simd::limit(name));
    report_blamed_panics();
    task::start_heartbeat();
    let Err(error) = main() else { return ExitCode::SUCCESS };
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return ExitCode::from(error.exit_code() as u8);
    }
    let cause = error.downcast_ref::<Error>();
    // Whoever closes our output, as `head` does, has all that they want.
    if !task::is_task() && cause.and_then(Error::io_kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report(&error);
    ExitCode::from(if cause.is_some_and(|cause| cause.kind() == ErrorKind::Usage) { 2 } else { 1 })
}
