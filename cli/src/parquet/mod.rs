//! Results as Parquet.

mod column;
mod read;
mod write;

use pathroll_reducer::Extension;
use pathroll_reducer::format::{Format, Shows};

/// The key under which a file's footer holds its job.
const JOB_KEY: &str = "pathroll.job";

pub static PARQUET: Extension = Extension {
    format: &Format {
        name: "parquet",
        suffixes: &["parquet"],
        comes_in_parts: false,
        // The types of its columns depend on all values.
        holds_rows: true,
        shows: Shows::Everything,
        open: write::open,
    },
    as_tsv: read::as_tsv,
    job_in: read::job_in,
};
