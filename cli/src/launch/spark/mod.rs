//! `pathroll spark`: checks a job against its input, and runs it as Spark's SQL.

mod session;
mod sql;
mod table;

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use clap::{CommandFactory, Parser, value_parser};
use pathroll_command::arguments::CommandLine;
use pathroll_command::exit::note;
use pathroll_command::task::literally;
use pathroll_command::{JobOptions, terminal};
use pathroll_common::bail_usage;
use pathroll_common::input::files::{JOB_COPY, SUCCESS};
use pathroll_common::output::Output;
use serde_json::json;

use super::files::ClusterFiles;
use super::preflight::{self, Destination, refuse_existing};
use super::replacement::Replacement;
use super::tasks::{self, Dealing};
use crate::spark_task::Report;
use session::Session;
use sql::Feed;

const ABOUT: &str = "\
Runs a job on Spark, on files or on a table. Executors need nothing installed.

  $ {name} --sum size --table lake.listing --output /results/usage -- --master yarn

The first argument may name the job: rollup (the default), expand, merge or rank. It uses the \
spark-submit in SPARK_HOME or on PATH.";

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    /// Files, folders or patterns to read
    #[arg(long, value_name = "URI", required_unless_present = "table", num_args = 1..)]
    input: Vec<String>,
    /// A table or a view to read, as SQL names it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["input", "whole_files"])]
    table: Option<String>,
    /// The folder for the result
    #[arg(long, value_name = "URI")]
    output: String,
    /// The number of reducers [default: as Spark sees fit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    reducers: Option<u32>,
    #[command(flatten)]
    dealing: Dealing,
    /// Replace the output, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    /// Check all, and print SQL for a notebook instead of running it
    #[arg(long, conflicts_with = "overwrite")]
    dry_run: bool,
    /// The options of spark-submit, such as --master yarn
    #[arg(last = true, value_name = "SPARK OPTION")]
    spark: Vec<String>,
}

pub fn command_line(name: &str) -> CommandLine {
    let operands = "(--input URI... | --table NAME) --output URI [-- SPARK OPTION...]";
    tasks::command_line(Arguments::command(), name, operands)
}

/// Runs the launcher that is called by this `name`.
pub fn run(name: &str, arguments: &[OsString]) -> Result<()> {
    let Some((job, own)) = command_line(name).parse(arguments)? else { return Ok(()) };
    tasks::with_format(&job, |job| submit(job, &own))
}

fn submit(job: JobOptions, own: &Arguments) -> Result<()> {
    let destination = Destination::new(&own.output, own.overwrite)?;
    if own.spark.join(" ").replace('=', " ").contains("--deploy-mode cluster") {
        bail_usage!(
            "the launcher has to reach its driver, so it takes no --deploy-mode cluster; submit the SQL of --dry-run instead"
        );
    }
    let session =
        Session::start(&format!("pathroll {}", job.kind), &own.spark, own.table.is_some())?;
    let (job, feed, replaces) = match &own.table {
        Some(table) => {
            let schema = session.call("schema", json!([table]));
            let schema = schema.with_context(|| format!("cannot read the table {table}"))?;
            let (job, feed) = table::feed(&preflight::with_fixed_clock(job)?, table, &schema)?;
            (job, feed, check_destination(&session, &destination, table)?)
        }
        None => {
            let mut cleared = preflight::clear(&session, job, &own.input, Some(&destination))?;
            cleared.dealing |= own.dealing;
            (cleared.job.clone(), Feed::of_files(&cleared), cleared.replaces)
        }
    };
    let statements = sql::statements(&with_task_memory(&job, &session)?, feed, own.reducers)?;
    if own.dry_run {
        let all = statements.into_iter().chain(sql::save(&destination.folder));
        let text: String = all.map(|statement| statement + ";\n").collect();
        return Ok(terminal::standard_output()?.write(text.as_bytes())?);
    }
    for statement in statements {
        session.call("sql", json!([statement]))?;
    }

    // Spark writes beside an output that is to be replaced, and refuses any other that exists.
    let replacement = replaces.then(|| Replacement::of(&destination.folder));
    let target = replacement.as_ref().map_or(&destination.folder, |it| &it.new);
    let report = write(&session, target)?;
    let in_target = |name: &str| format!("{}/{name}", literally(target));
    if tasks::leaves_copy(&job) {
        session.put(&in_target(JOB_COPY), &job.settings.to_string())?;
    }
    // Some clusters leave this mark out, and only it tells `merge` and `view` that all parts are there.
    if session.list_if_there(&in_target(SUCCESS))?.is_none() {
        session.put(&in_target(SUCCESS), "")?;
    }
    replacement.map_or(Ok(()), |replacement| replacement.complete(&session))?;
    // Spark logs as it stops, and the last word should be ours.
    drop(session);
    report.notes().for_each(note);
    Ok(())
}

/// Unless the user says otherwise, tasks share what an executor has beside its heap and the JVM's own
/// needs. On one machine, they share what a local run would take.
fn with_task_memory(job: &JobOptions, session: &Session) -> Result<JobOptions> {
    const JVM: u64 = 192;
    let (is_local, cores, overhead): (bool, u64, u64) =
        serde_json::from_value(session.call("resources", json!([]))?)?;
    let shared = if is_local { 896 } else { overhead.saturating_sub(JVM) };
    let memory = format!("{}M", (shared / cores.max(1)).clamp(96, 896));
    Ok(job.amended(|settings| {
        if !settings.has("memory") {
            settings.set("memory", memory);
        }
    })?)
}

/// Says whether there is an output to replace, unless that would lose something.
fn check_destination(session: &Session, destination: &Destination, table: &str) -> Result<bool> {
    let Destination { folder, overwrite } = destination;
    match session.list_if_there(&literally(folder))? {
        None => Ok(false),
        Some(_) if !overwrite => refuse_existing(folder),
        Some(_) if session.call("holds", json!([folder, table]))? == true => bail_usage!(
            "--output {folder} holds files of {table}, which --overwrite would delete; name another --output"
        ),
        Some(_) => Ok(true),
    }
}

/// Runs the job, and leaves either its whole result in `target` or nothing.
fn write(session: &Session, target: &str) -> Result<Report> {
    let written = session.call("write", json!([sql::RESULT, sql::text(), sql::report(), target]));
    let cause = match written.and_then(Report::sum) {
        Ok(report) if report.records > 0 || report.bad_records == 0 => return Ok(report),
        Ok(_) => "every record is bad; see pathroll inspect for how the input is read".to_owned(),
        // Somebody else has made the folder since we looked.
        Err(error) if error.to_string().contains("PATH_ALREADY_EXISTS") => {
            return refuse_existing(target);
        }
        Err(error) => error.to_string(),
    };
    if let Err(error) = session.discard(&literally(target)) {
        note(format_args!("cannot remove the incomplete output: {error}"));
    }
    bail!("the job failed: {cause}")
}
