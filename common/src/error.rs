//! The one error type of all the libraries.

use std::{fmt, io};

/// A value, or the reason why there is none.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who or what is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The options are wrong, or do not fit the input.
    Usage,
    /// The input is bad, ambiguous or past a limit.
    Data,
    /// A file could not be read or written.
    Io,
}

/// Says where a job failed, what was wrong and, where one exists, which option mends it.
///
/// It is boxed, so that a `Result` costs the hot loops one register.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u64>,
    /// What `line` counts.
    unit: &'static str,
    message: String,
    io_kind: Option<io::ErrorKind>,
}

impl Error {
    /// An error that has no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            file: None,
            line: None,
            unit: "line",
            message,
            io_kind: None,
        }))
    }

    /// The system's error, behind what we were doing: `cannot read x: Permission denied`.
    #[cold]
    pub fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("{action}: {cause}"));
        error.0.io_kind = Some(cause.kind());
        error
    }

    /// Names the input in which it arose.
    pub fn in_file(mut self, name: impl Into<String>) -> Self {
        self.0.file = Some(name.into());
        self
    }

    /// Names the line on which it arose, counted from 1.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the row on which it arose, counted from 1, in a file that has no lines.
    pub fn at_row(mut self, row: u64) -> Self {
        self.0.unit = "row";
        self.at_line(row)
    }

    /// Adds a remedy to the end of the message.
    pub fn with_advice(mut self, advice: impl fmt::Display) -> Self {
        self.0.message = format!("{}; {advice}", self.0.message);
        self
    }

    /// Who or what is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The input in which it arose, if that is known.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line or row on which it arose, counted from 1, if that is known.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What the system reported, if it was the system that failed.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }

    /// The message without its file and line.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = self.0.unit;
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(formatter, "{file}, {unit} {line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, Some(line)) => write!(formatter, "{unit} {line}: ")?,
            (None, None) => {}
        }
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Turns the system's errors into ours.
pub trait IoResultExt<T> {
    /// On failure, says which `action` failed.
    fn or_fail(self, action: impl FnOnce() -> String) -> Result<T>;
}

impl<T> IoResultExt<T> for io::Result<T> {
    fn or_fail(self, action: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| Error::io(action(), &cause))
    }
}

/// Makes an error of the kind [`ErrorKind::Data`] from a format string.
#[macro_export]
macro_rules! data_error {
    ($($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::Data, format!($($message)*))
    };
}

/// Makes an error of the kind [`ErrorKind::Usage`] from a format string.
#[macro_export]
macro_rules! usage_error {
    ($($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::Usage, format!($($message)*))
    };
}

/// Returns a [`data_error!`].
#[macro_export]
macro_rules! bail_data {
    ($($message:tt)*) => { return Err($crate::data_error!($($message)*).into()) };
}

/// Returns a [`usage_error!`].
#[macro_export]
macro_rules! bail_usage {
    ($($message:tt)*) => { return Err($crate::usage_error!($($message)*).into()) };
}
