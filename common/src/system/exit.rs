//! Messages and exit codes: 2 for a wrong call, 1 for bad data or failed I/O.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::Result;

use super::task;
use crate::escape::printable;

static PROGRAM: OnceLock<&str> = OnceLock::new();

/// A wrong call.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Returns a [`Usage`] error, as `bail!` returns any other.
#[macro_export]
macro_rules! usage {
    ($($message:tt)*) => {
        return Err($crate::system::exit::Usage(format!($($message)*)).into())
    };
}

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

/// Runs a program, reports its error, and picks its exit code.
pub fn run(program: &'static str, main: fn() -> Result<()>) -> ExitCode {
    PROGRAM.get_or_init(|| program);
    task::start_heartbeat();
    let Err(error) = main() else { return ExitCode::SUCCESS };
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        let _ = error.print();
        return ExitCode::from(error.exit_code() as u8);
    }
    let closed = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
    if !task::is_task() && error.chain().filter_map(|cause| cause.downcast_ref()).any(closed) {
        return ExitCode::SUCCESS;
    }
    note(format_args!("{error:#}"));
    task::leave_for_launcher(&line(format_args!("{error:#}")));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
