//! `pathroll hadoop`: checks a job against its input, and submits it to Hadoop Streaming.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Stdio};
use std::thread;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use clap::{CommandFactory, Parser};
use pathroll_command::arguments::{self, CommandLine};
use pathroll_command::exit::note;
use pathroll_command::task::literally;
use pathroll_command::{JobOptions, terminal};
use pathroll_common::bail_usage;
use pathroll_common::input::files::JOB_COPY;
use pathroll_common::output::Output;

use super::client::Hadoop;
use super::files::ClusterFiles;
use super::preflight::{self, Cleared, Destination, refuse_existing};
use super::replacement::{MARK_SUCCESS, Replacement};
use super::shipment::Shipment;
use super::survey::volume;
use super::tasks::{self, ClusterFlags, Commands, ERRORS, INPUT_FORMAT, Volume};

const ABOUT: &str = "\
Runs a job on Hadoop Streaming. It checks the options and the first lines before it submits.

  $ {name} --count --sum 3 --input /data/listing --output /results/listing

The first argument may name the job: rollup (the default), expand, merge or rank. It uses the \
hadoop in HADOOP_HOME or on PATH, and the jar in HADOOP_STREAMING_JAR or in that installation.";

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    #[command(flatten)]
    cluster: ClusterFlags,
    /// Replace the output, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    /// Check all, and print the commands instead of running them
    #[arg(long)]
    dry_run: bool,
}

/// Hadoop takes these only before those of Streaming. Each has a value.
const GENERIC_OPTIONS: [&str; 6] =
    ["-conf", "-fs", "-jt", "-libjars", "-archives", "-tokenCacheFile"];

/// What `hadoop jar` exits with when a job has failed.
const JOB_FAILED: i32 = 1;

pub fn command_line(name: &str) -> CommandLine {
    tasks::command_line(
        Arguments::command(),
        name,
        "--input URI... --output URI [-- -D name=value ...]",
    )
}

/// Runs the launcher that is called by this `name`.
pub fn run(name: &str, arguments: &[OsString]) -> Result<()> {
    let Some((job, own)) = command_line(name).parse(arguments)? else { return Ok(()) };
    tasks::with_format(&job, |job| submit(job, own))
}

fn submit(job: JobOptions, Arguments { mut cluster, overwrite, dry_run }: Arguments) -> Result<()> {
    let destination = Destination::new(&cluster.output, overwrite)?;
    let (defined, others) = cluster.user_options()?;
    let (generic, streaming) = sort_options(others)?;
    if overwrite && streaming.iter().any(|word| word.trim_start_matches('-') == "background") {
        bail_usage!("--overwrite has to see the job finish, so it cannot be used with -background");
    }
    let defined = defined.into_iter().map(|(name, value)| format!("-D{name}={value}"));
    let hadoop = Hadoop::find(generic.iter().cloned().chain(defined).collect())?;
    let jar = hadoop.streaming_jar()?;

    // Otherwise Hadoop's own check serves, which saves a JVM.
    let checked = (overwrite || dry_run).then_some(&destination);
    let Cleared { job, inputs, files, dealing, replaces } =
        preflight::clear(&hadoop, job, &cluster.input, checked)?;
    cluster.input = inputs;
    cluster.dealing |= dealing;
    let replacement = replaces.then(|| Replacement::of(&destination.folder));
    let target = replacement.as_ref().map_or(&destination.folder, |it| &it.new);

    let mut submit = vec!["jar".to_owned(), jar.display().to_string()];
    submit.extend(generic);
    submit
        .extend(replacement.iter().flat_map(|_| ["-D".to_owned(), format!("{MARK_SUCCESS}=true")]));
    let shipment = Shipment::new(&job)?;
    submit.extend(streaming_arguments(&job, &cluster, volume(&files), &shipment, target)?);
    submit.extend(streaming);
    if dry_run {
        let steps = replacement.iter().flat_map(Replacement::steps);
        let swap = steps.map(|step| hadoop.fs_arguments(&step.each_ref().map(String::as_str)));
        return print_commands(&hadoop, &shipment, [submit].into_iter().chain(swap));
    }

    // The copy of the job is written while the job runs, so that its JVM adds no time.
    let (copy, is_wanted) = (format!("{}/{JOB_COPY}", literally(target)), tasks::leaves_copy(&job));
    let leave_copy = || {
        if let Some(Err(error)) = is_wanted.then(|| hadoop.put(&copy, &job.settings.to_string())) {
            note(format_args!("{error}, so view will need the job's options"));
        }
    };
    let ended = thread::scope(|scope| run_aloud(&hadoop, &submit, || _ = scope.spawn(leave_copy)))
        .context("cannot run hadoop")?;
    if ended.status.success() && ended.has_no_good_record && ended.has_bad_records {
        hadoop.discard(&literally(target))?;
        bail!("every record is bad; see pathroll inspect for how the input is read");
    }
    if !ended.status.success() {
        return if ended.output_exists {
            refuse_existing(target)
        } else {
            explain_failure(&hadoop, &literally(target), &ended)
        };
    }
    if let Some(replacement) = &replacement {
        replacement.complete(&hadoop)?;
    }
    Ok(())
}

/// What `hadoop jar` did. Its exit codes do not tell: it has 1 for any exception, too.
#[derive(Default)]
struct Ended {
    status: process::ExitStatus,
    output_exists: bool,
    was_submitted: bool,
    has_no_good_record: bool,
    has_bad_records: bool,
}

/// Runs `hadoop`, and passes its messages on.
fn run_aloud(hadoop: &Hadoop, arguments: &[String], on_submission: impl Fn()) -> Result<Ended> {
    let mut child =
        hadoop.command().args(arguments).stdout(io::stderr()).stderr(Stdio::piped()).spawn()?;
    let mut ended = Ended::default();
    for line in BufReader::new(child.stderr.take().context("no pipe")?).split(b'\n') {
        let line = line?;
        ended.output_exists |=
            line.contains_str("Output directory") && line.contains_str("already exists");
        ended.has_no_good_record |= line.trim() == b"records=0";
        ended.has_bad_records |=
            line.trim().strip_prefix(b"bad records=").is_some_and(|count| count != b"0");
        if !ended.was_submitted && line.contains_str("Running job: job_") {
            ended.was_submitted = true;
            on_submission();
        }
        let _ = io::stderr().write_all(&[&line[..], b"\n"].concat());
    }
    Ok(Ended { status: child.wait()?, ..ended })
}

/// Where this run's tasks leave their messages, and no earlier run's did.
fn error_folder(output: &str) -> String {
    format!("{output}/{ERRORS}/{}", process::id())
}

/// Parts the user's options into generic ones and those of Streaming.
fn sort_options(options: Vec<String>) -> Result<(Vec<String>, Vec<String>)> {
    let (mut generic, mut streaming, mut words) = (Vec::new(), Vec::new(), options.into_iter());
    while let Some(word) = words.next() {
        if GENERIC_OPTIONS.contains(&word.as_str()) {
            generic.extend([word].into_iter().chain(words.next()));
        } else if ["-files", "-input", "-output", "-mapper", "-combiner", "-reducer"]
            .contains(&word.as_str())
        {
            bail_usage!(
                "{word} is set by the launcher; to change it, start from the command that --dry-run prints"
            );
        } else {
            streaming.push(word);
        }
    }
    Ok((generic, streaming))
}

fn streaming_arguments(
    job: &JobOptions,
    cluster: &ClusterFlags,
    volume: Volume,
    shipment: &Shipment,
    output: &str,
) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    let mut push =
        |option: &str, value: &str| arguments.extend([option.to_owned(), value.to_owned()]);
    // By default the client notices the end of a job up to a second late.
    push("-D", "mapreduce.client.progressmonitor.pollinterval=200");
    let (formats, properties): (Vec<_>, Vec<_>) = cluster
        .properties(job, Some(volume), &error_folder(output))?
        .into_iter()
        .partition(|(name, _)| name == INPUT_FORMAT);
    properties.iter().for_each(|(name, value)| push("-D", &format!("{name}={value}")));
    push("-files", &shipment.uris.join(","));
    if let Some((_, format)) =
        formats.last().filter(|_| !cluster.hadoop.iter().any(|word| word == "-inputformat"))
    {
        push("-inputformat", format);
    }
    cluster.input.iter().for_each(|input| push("-input", &protect_commas(input)));
    push("-output", output);
    let Commands { mapper, combiner, reducer } =
        tasks::commands(job, &arguments::inline(&tasks::for_tasks(job)?.settings.to_string()));
    push("-mapper", &mapper);
    combiner.inspect(|combiner| push("-combiner", combiner));
    reducer.inspect(|reducer| push("-reducer", reducer));
    Ok(arguments)
}

/// `-input` is cut at each comma outside braces.
fn protect_commas(input: &str) -> String {
    if input.contains('{') { input.to_owned() } else { input.replace(',', "{\\,}") }
}

fn print_commands(
    hadoop: &Hadoop,
    shipment: &Shipment,
    commands: impl Iterator<Item = Vec<String>>,
) -> Result<()> {
    let mut text = String::new();
    for arguments in commands {
        text += if text.is_empty() { "" } else { " &&\n" };
        text += &shlex::try_quote(&hadoop.program.to_string_lossy())?;
        for argument in &arguments {
            text +=
                if argument.starts_with('-') && arguments[0] == "jar" { " \\\n  " } else { " " };
            text += &shlex::try_quote(argument)?;
        }
        if arguments[0] == "jar" {
            text += &shipment.redirections()?;
        }
    }
    Ok(terminal::standard_output()?.write(format!("{text}\n").as_bytes())?)
}

/// Shows what the tasks said, and removes the folder that the job made: part of a result is none.
fn explain_failure(hadoop: &Hadoop, output: &str, ended: &Ended) -> Result<()> {
    let messages = hadoop.fs(&["-cat", &format!("{}/*", error_folder(output))]).unwrap_or_default();
    // Only the folder of a job that ran is ours. A failed uber task may take its master down with
    // it, and then only a message proves the failure.
    let has_failed = ended.was_submitted && ended.status.code() == Some(JOB_FAILED);
    if ended.status.code().is_none() || (!has_failed && messages.is_empty()) {
        bail!("hadoop could not run the job ({}); see its messages above", ended.status);
    }
    if let Err(error) = hadoop.discard(output) {
        note(format_args!("cannot remove the incomplete output: {error}"));
    }
    match pathroll_common::input::lines(&messages).next() {
        Some(message) => bail!("the job failed: {}", message.to_str_lossy()),
        None => bail!("the job failed, and no task left a message; see Hadoop's above"),
    }
}
