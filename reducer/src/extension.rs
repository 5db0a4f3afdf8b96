//! A format that only some programs have. Parquet takes Arrow, which would slow each start of
//! `pathroll-reducer`, so `pathroll` adds it.

use std::path::Path;
use std::sync::OnceLock;

use pathroll_common::input::Converter;

use crate::format::Format;

/// How to write results in a format, and how to read them back.
pub struct Extension {
    /// How to write them.
    pub format: &'static Format,
    /// Gives a file of this format as TSV with a header.
    pub as_tsv: Converter,
    /// The job file that such a file holds.
    pub job_in: fn(&Path) -> Option<String>,
}

static EXTENSION: OnceLock<&Extension> = OnceLock::new();

impl Extension {
    /// Adds it to this process.
    pub fn install(&'static self) {
        EXTENSION.get_or_init(|| self);
    }

    pub(crate) fn installed() -> Option<&'static Self> {
        EXTENSION.get().copied()
    }
}
