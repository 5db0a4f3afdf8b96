//! Hadoop Streaming's protocol: settings come in the environment, reports leave on standard error.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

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
pub(super) fn start_heartbeat() {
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

/// What a JSON line has to start with. Hadoop would add a tab to a line that has none, so the
/// launchers make its separator the opening brace, and the line leaves that to Hadoop.
pub fn json_line_start() -> u8 {
    if is_task() && setting(OUTPUT_SEPARATOR).as_deref() == Some("{") { b'\t' } else { b'{' }
}

/// Whether a map task's input starts within a file, where no header is to be expected.
pub fn starts_midway() -> bool {
    setting("mapreduce.map.input.start").is_some_and(|start| start != "0")
}

/// Names the input of a map task.
pub fn split() -> Option<String> {
    let file = setting("mapreduce.map.input.file").filter(|_| is_task())?;
    let start = setting("mapreduce.map.input.start").unwrap_or_else(|| "0".to_owned());
    let combined =
        setting("mapred.input.format.class").is_some_and(|class| class.contains("Combine"));
    Some(format!(
        "{file}, split at byte {start}{}",
        if combined { " (with the files combined after it)" } else { "" }
    ))
}

/// Copies a failed task's message to where `run-hadoop.sh` looks for it. Hadoop tells its client
/// the exit code alone, and many clusters keep task logs out of the client's reach. The task's own
/// JVM, class path and credentials do the writing.
pub(super) fn leave_for_launcher(message: &str) -> Option<()> {
    let target = format!("{}/{}", setting(ERROR_FOLDER)?, setting("mapreduce.task.attempt.id")?);
    // The shell insists on this file, which a task's class path need not have.
    let fallback = tempfile::tempdir().ok()?;
    std::fs::write(fallback.path().join("core-site.xml"), "<configuration/>").ok()?;
    let mut put = Command::new(format!("{}/bin/java", env::var("JAVA_HOME").ok()?))
        .env("CLASSPATH", format!("{}:{}", env::var("CLASSPATH").ok()?, fallback.path().display()))
        .args([
            "-Xmx64m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:CompressedClassSpaceSize=64m",
            "-XX:ReservedCodeCacheSize=32m",
        ])
        .args(["org.apache.hadoop.fs.FsShell", "-conf", "job.xml", "-appendToFile", "-", &target])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    put.stdin.take()?.write_all(message.as_bytes()).ok()?;
    put.wait().ok().map(drop)
}
