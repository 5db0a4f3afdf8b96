//! Hadoop Streaming's protocol: settings come in the environment, reports leave on standard error.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use pathroll_common::bail_usage;
use pathroll_common::context::Split;
use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::time::Time;
use tempfile::TempDir;

/// The job setting that names a folder for the messages of failed tasks.
pub const ERROR_FOLDER: &str = "pathroll.error.dir";

fn setting(name: &str) -> Option<String> {
    env::var(name.replace('.', "_")).ok()
}

/// Whether Hadoop Streaming started this process.
pub fn is_task() -> bool {
    static IS_TASK: LazyLock<bool> = LazyLock::new(|| {
        ["mapreduce.task.attempt.id", "mapreduce.task.id", "mapreduce.job.id"]
            .into_iter()
            .any(|name| setting(name).is_some())
    });
    *IS_TASK
}

fn report(line: std::fmt::Arguments) {
    let _ = io::stderr().write_all(format!("reporter:{line}\n").as_bytes());
}

/// Adds to counters of the group `pathroll`. Zeros count too: Oozie fails on an absent counter.
pub fn count(counters: &[(&'static str, u64)]) {
    for (name, amount) in counters.iter().filter(|_| is_task()) {
        report(format_args!("counter:pathroll,{name},{amount}"));
    }
}

/// Keeps Hadoop from taking a long sort for a hung task.
pub(crate) fn start_heartbeat() {
    if !is_task() {
        return;
    }
    let timeout = setting("mapreduce.task.timeout")
        .and_then(|millis| millis.parse().ok())
        .filter(|&millis: &u64| millis > 0);
    let interval =
        Duration::from_millis(timeout.map_or(10_000, |millis| (millis / 8).clamp(50, 10_000)));
    let started = Instant::now();
    thread::spawn(move || {
        loop {
            thread::sleep(interval);
            report(format_args!(
                "status:pathroll has worked for {} s",
                started.elapsed().as_secs()
            ));
        }
    });
}

/// The job setting for what Hadoop writes in place of the first tab of a line, or after a line
/// that has none.
pub const OUTPUT_SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";

/// Whether Hadoop writes a JSON line's opening brace. It would add a tab to a line that has none,
/// so the launchers make its separator that brace.
pub(crate) fn adds_brace() -> bool {
    is_task() && setting(OUTPUT_SEPARATOR).as_deref() == Some("{")
}

/// YARN sets this variable in every container, also in Pig's, which are not streaming tasks.
pub(crate) fn is_in_container() -> bool {
    is_task() || env::var_os("CONTAINER_ID").is_some()
}

/// The part of the input that this process reads, if it is a task.
pub(crate) fn split() -> Option<Split> {
    let start = setting("mapreduce.map.input.start").unwrap_or_else(|| "0".to_owned());
    let is_combined =
        setting("mapred.input.format.class").is_some_and(|class| class.contains("Combine"));
    let others = if is_combined { " (with the files combined after it)" } else { "" };
    let file = setting("mapreduce.map.input.file");
    let name = file.as_ref().map(|file| format!("{file}, split at byte {start}{others}"));
    is_task().then_some(Split { name, starts_midway: start != "0", file, is_combined, copy: None })
}

/// Copies the file of a task's split to its own disk, since Parquet and ORC cannot come as lines.
/// The copy lasts as long as what is returned.
pub fn fetch(split: &mut Split, folder: &Path) -> Result<TempDir> {
    let Some(file) = split.file.clone().filter(|_| !split.starts_midway && !split.is_combined)
    else {
        bail_usage!(
            "Parquet and ORC need a task for each whole file; use pathroll hadoop or pathroll oozie"
        );
    };
    let failure = || format!("cannot copy {file} to {}", folder.display());
    let place = TempDir::new_in(folder).or_fail(failure)?;
    let copy = place.path().join("copy");
    let fetched = thread::scope(|scope| {
        // Whatever Hadoop makes of the file is of no use, but it fails if nobody reads that.
        let drained = scope.spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
        // Not `-cat`: a task's JVM may also log to its standard output.
        let fetched =
            file_shell(&["-get", &literally(&file), &copy.to_string_lossy()], Command::output);
        drained.join().expect("no panic").and(fetched)
    });
    let Output { status, stderr, .. } = fetched.or_fail(failure)?;
    if !status.success() {
        let last = String::from_utf8_lossy(&stderr).lines().last().unwrap_or_default().to_owned();
        return Err(io::Error::other(last)).or_fail(failure);
    }
    (split.name, split.copy) = (Some(file), Some(copy));
    Ok(place)
}

/// The job setting through which Oozie gives all tasks one `--now`.
pub const NOW: &str = "pathroll.now";

/// The start of the job. In a container that is only known if a launcher has said it.
pub(crate) fn now() -> Option<Time> {
    if is_in_container() { Time::parse(setting(NOW)?.as_bytes(), None) } else { Some(Time::now()) }
}

/// The job setting that names a file for a copy of the job, where no launcher is there to write it.
pub const JOB_COPY_TARGET: &str = "pathroll.job.copy";

/// Writes that copy, if this is the first reducer.
pub fn leave_job(job_file: &str) -> Option<()> {
    let target = setting(JOB_COPY_TARGET)
        .filter(|_| setting("mapreduce.task.partition").as_deref() == Some("0"))?;
    put(&literally(&target), job_file)
}

/// Copies a failed task's message to where the launcher looks for it. Hadoop tells its client
/// the exit code alone, and many clusters keep task logs out of the client's reach.
pub(crate) fn leave_for_launcher(message: &str) -> Option<()> {
    put(
        &format!(
            "{}/{}",
            literally(&setting(ERROR_FOLDER)?),
            setting("mapreduce.task.attempt.id")?
        ),
        message,
    )
}

/// Writes a file on the cluster.
fn put(target: &str, text: &str) -> Option<()> {
    let written = file_shell(&["-put", "-f", "-", target], |shell| {
        let mut put =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        put.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(text.as_bytes()))?;
        put.wait()
    });
    written.ok().map(drop)
}

/// Lets `run` start `hadoop fs` with the task's own JVM, class path and credentials.
fn file_shell<T>(
    arguments: &[&str],
    run: impl FnOnce(&mut Command) -> io::Result<T>,
) -> io::Result<T> {
    let variable =
        |name| env::var(name).map_err(|_| io::Error::other(format!("{name} is not set")));
    // The shell insists on this file, which a task's class path need not have.
    let fallback = tempfile::tempdir()?;
    std::fs::write(fallback.path().join("core-site.xml"), "<configuration/>")?;
    run(Command::new(format!("{}/bin/java", variable("JAVA_HOME")?))
        .env("CLASSPATH", format!("{}:{}", variable("CLASSPATH")?, fallback.path().display()))
        .args([
            "-Xmx64m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:CompressedClassSpaceSize=64m",
            "-XX:ReservedCodeCacheSize=32m",
        ])
        .args(["org.apache.hadoop.fs.FsShell", "-conf", "job.xml"])
        .args(arguments))
}

/// The pattern that matches only this path: `hadoop fs` takes every path as one.
pub fn literally(path: &str) -> String {
    path.chars()
        .flat_map(|character| {
            "\\*?[]{}".contains(character).then_some('\\').into_iter().chain([character])
        })
        .collect()
}
