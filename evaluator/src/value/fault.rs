//! Why some records could not be taken.

use pathroll_common::error::Error;

/// Why some records could not be taken. Each case is one pointer, so that success costs the hot
/// loops next to nothing.
#[derive(Debug)]
pub enum Fault {
    /// One of them is bad. `--skip-bad` excuses that.
    BadRecord(Error),
    /// One of them shows that others may have been misread too, so the job has to end.
    Doubt(Error),
    /// Something else failed, such as the disk.
    Failure(Error),
}

impl Fault {
    /// A [`Fault::BadRecord`] with this message.
    #[cold]
    pub fn bad(message: String) -> Self {
        Self::BadRecord(pathroll_common::data_error!("{message}"))
    }

    /// A [`Fault::Doubt`] with this message.
    #[cold]
    pub fn doubt(message: String) -> Self {
        Self::Doubt(pathroll_common::data_error!("{message}"))
    }

    /// The error, where nothing can excuse it.
    pub fn into_error(self) -> Error {
        let (Self::BadRecord(error) | Self::Doubt(error) | Self::Failure(error)) = self;
        error
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}
