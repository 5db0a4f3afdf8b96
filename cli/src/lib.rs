//! Rolls records up a hierarchy of paths: for every node, how much is here, how much is below, and
//! how much there is in all.
//!
//! [`run`] does what the `pathroll` command does, without printing or exiting:
//!
//! ```
//! use pathroll::{Context, ErrorKind, Job, Stream};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let inputs = [folder.path().join("listing.csv")];
//! std::fs::write(&inputs[0], "path,size\n/a/b,111\n/a,222\n")?;
//!
//! let job = Job::from_toml(r#"measures = [{ sum = "size" }]"#)?;
//! let output = Stream::new("memory", Vec::new());
//! pathroll::run(&job, &inputs, &output, &Context::default())?;
//! assert_eq!(output.into_inner(), b"/\t0\t333\t333\n/a\t222\t111\t333\n/a/b\t111\t0\t111\n");
//!
//! // An error says who is at fault, and where.
//! std::fs::write(&inputs[0], "path,size\n/a,1\n/b,two\n")?;
//! let nowhere = Stream::new("nowhere", std::io::sink());
//! let error = pathroll::run(&job, &inputs, &nowhere, &Context::default()).unwrap_err();
//! assert_eq!((error.kind(), error.line()), (ErrorKind::Data, Some(3)));
//! # Ok(())
//! # }
//! ```

#![deny(missing_docs)]

mod parquet;

use std::path::PathBuf;

use pathroll_command::{JobOptions, Settings};
pub use pathroll_common::context::{Context, Observer};
pub use pathroll_common::error::{Error, ErrorKind, Result};
pub use pathroll_common::output::{Output, OutputFile, Stream};
pub use pathroll_common::plan::{self, Plan, Presentation};
pub use pathroll_mapper::Mapper;
use pathroll_reducer::write_result;

/// Adds Parquet to the formats of results. The other functions here call this themselves.
pub fn install_parquet() {
    parquet::PARQUET.install();
}

/// What to compute, and how to write it.
#[derive(Clone, Debug)]
pub struct Job {
    /// What to compute.
    pub plan: Plan,
    /// How to write it.
    pub presentation: Presentation,
}

impl Job {
    /// The job that the text of a job file describes. Memory and threads are up to the [`Context`].
    pub fn from_toml(text: &str) -> Result<Self> {
        let JobOptions { plan, presentation, .. } =
            JobOptions::new(Settings::of_file(text)?, Settings::default())?;
        install_parquet();
        pathroll_reducer::check(&plan, &presentation)?;
        Ok(Self { plan, presentation })
    }
}

/// Runs a job on some files and folders, or else on standard input, and writes its result.
pub fn run(job: &Job, inputs: &[PathBuf], output: &dyn Output, context: &Context) -> Result<()> {
    run_opened(&Mapper::open(&job.plan, inputs, context)?, &job.presentation, output)
}

/// As [`run`], for a caller that wants to look at the open input first.
pub fn run_opened(mapper: &Mapper, presentation: &Presentation, output: &dyn Output) -> Result<()> {
    install_parquet();
    output.refuse_to_replace(mapper.files())?;
    match mapper.plan {
        Plan::Expand(_) => mapper.expand(output, presentation.header == plan::Header::Always),
        plan => {
            write_result((plan, mapper.schema()?), presentation, output, mapper.context, |sink| {
                mapper.aggregate(sink)
            })
        }
    }
}
