//! Turns the panic of a library that was given a damaged file into an error about that file.
//!
//! Where panics unwind, [`blame`] returns the error. Our programs are built to abort instead, which
//! makes them smaller and faster, so their panic hook asks [`take_blamed`] what to report.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result};

thread_local! {
    static BLAMED: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Runs `work`, and puts any panic in it down to the `cause`.
pub fn blame<T>(cause: impl Fn() -> Error, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = BLAMED.replace(Some(cause()));
    let worked = catch_unwind(AssertUnwindSafe(work));
    BLAMED.set(outer);
    worked.unwrap_or_else(|_| Err(cause()))
}

/// The cause of this thread's panic, if that came from within [`blame`].
pub fn take_blamed() -> Option<Error> {
    BLAMED.take()
}
