//! What a launcher checks and settles before it submits a job, on Hadoop and on Spark alike.

use anyhow::Result;
use pathroll_command::{JobKind, JobOptions};
use pathroll_common::plan::Refinement;
use pathroll_common::{bail_usage, data_error};
use pathroll_evaluator::needs::Needs;
use pathroll_mapper::source::inventory::{self, Delivery};

use super::files::{ClusterFiles, Listed};
use super::pin::pin;
use super::survey::{Survey, refuse_overlap, survey};
use super::tasks::Dealing;

/// A job that is ready for its tasks.
pub struct Cleared {
    pub job: JobOptions,
    /// What the tasks are to read: the user's inputs, or the files that their manifests name.
    pub inputs: Vec<String>,
    pub files: Vec<Listed>,
    pub dealing: Dealing,
    /// Whether there is an output, which the job is to replace.
    pub replaces: bool,
}

/// The folder for a result, as the user has named it.
pub struct Destination {
    pub folder: String,
    pub overwrite: bool,
}

impl Destination {
    pub fn new(given: &str, overwrite: bool) -> Result<Self> {
        let output = given.trim_end_matches('/');
        let (above, name) = output.rsplit_once('/').unwrap_or((".", output));
        if matches!(name, "" | "." | "..")
            || above.ends_with(":/")
            || output.starts_with('-')
            || output.contains("${")
        {
            bail_usage!("--output '{given}' cannot be the folder of a result");
        }
        Ok(Self { folder: output.to_owned(), overwrite })
    }
}

pub fn refuse_existing<T>(output: &str) -> Result<T> {
    bail_usage!("{output} exists; name another --output, or give --overwrite")
}

/// Checks a job against its input and any `destination`, and pins what tasks could not agree on.
pub fn clear(
    cluster: &dyn ClusterFiles,
    mut job: JobOptions,
    inputs: &[String],
    destination: Option<&Destination>,
) -> Result<Cleared> {
    let (mut inputs, mut delivery) = (inputs.to_vec(), Delivery::default());
    if job.plan.scan().is_some_and(|scan| inventory::are_manifests(&scan.reading, &inputs)) {
        let read =
            |name: &str| cluster.fs(&["-cat", name]).map_err(|error| data_error!("{error:#}"));
        delivery = Delivery::read(&inputs, read)?;
        inputs = delivery.files.iter().map(|file| file.name.clone()).collect();
        job = job.amended(|settings| match &delivery.columns {
            Some(columns) => {
                settings.remove("manifest");
                settings.set("columns", columns.as_str());
            }
            // Either columnar format will do here, since a file's own bytes decide.
            None => settings.set("input-format", "parquet"),
        })?;
    }
    let survey = survey(cluster, &inputs, destination.map(|it| it.folder.as_str()))?;
    if job.kind == JobKind::Merge {
        survey.refuse_unfinished(&inputs)?;
    }
    survey.check_sizes(&delivery)?;
    let Survey { files, old_output, sample, copy, .. } = survey;
    match old_output.as_ref().zip(destination) {
        Some((_, Destination { folder, overwrite: false })) => return refuse_existing(folder),
        Some((old, Destination { folder, .. })) => refuse_overlap(old, &files, folder)?,
        None => {}
    }
    let (job, dealing) = pin(&with_fixed_clock(job)?, &sample, copy.as_deref())?;
    Ok(Cleared { job, inputs, files, dealing, replaces: old_output.is_some() })
}

/// The job with one `now` for all tasks, if its conditions may use that.
pub fn with_fixed_clock(job: JobOptions) -> Result<JobOptions> {
    let Refinement { derived, having, now, .. } = &job.presentation.refinement;
    let reads_clock = Needs::of(&job.plan).is_ok_and(|needs| needs.reads_clock)
        || !derived.is_empty()
        || !having.is_empty();
    match job.plan.scan().and_then(|scan| scan.now).or(*now).filter(|_| reads_clock) {
        Some(now) => Ok(job.amended(|settings| settings.set("now", now.to_string()))?),
        None => Ok(job),
    }
}
