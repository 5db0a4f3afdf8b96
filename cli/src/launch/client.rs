//! Finds the `hadoop` command, and uses it on files.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use tempfile::{NamedTempFile, TempPath};

use super::files::{ClusterFiles, check_shell, first_lines, is_compressed};

/// Where distributions keep the streaming jar, from their home.
const JAR_FOLDERS: [&str; 6] = [
    "share/hadoop/tools/lib",
    "../hadoop-mapreduce",
    "../lib/hadoop-mapreduce",
    "lib/hadoop-mapreduce",
    "lib/hadoop",
    ".",
];

pub struct Hadoop {
    pub program: PathBuf,
    /// The user's generic options, which may name the file system or hold its credentials.
    options: Vec<String>,
}

/// A program in the installation that a variable names, or else on `PATH`.
pub fn find_program(name: &str, home: &str) -> Result<PathBuf> {
    let installed = env::var_os(home).map(|home| Path::new(&home).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = installed.into_iter().chain(env::split_paths(&path)).map(|it| it.join(name));
    places
        .find(|program| program.is_file())
        .with_context(|| format!("cannot find {name}; set {home}, or put it on PATH"))
}

impl Hadoop {
    pub fn find(options: Vec<String>) -> Result<Self> {
        Ok(Self { program: find_program("hadoop", "HADOOP_HOME")?, options })
    }

    pub fn streaming_jar(&self) -> Result<PathBuf> {
        if let Some(jar) =
            env::var_os("HADOOP_STREAMING_JAR").filter(|jar| !jar.is_empty()).map(PathBuf::from)
        {
            ensure!(
                jar.is_file(),
                "HADOOP_STREAMING_JAR names {}, which is no file",
                jar.display()
            );
            return Ok(jar);
        }
        let programs = [self.program.clone(), self.program.canonicalize()?];
        let named = ["HADOOP_HOME", "HADOOP_MAPRED_HOME"]
            .into_iter()
            .filter_map(env::var_os)
            .map(PathBuf::from);
        let homes = named.chain(
            programs.iter().filter_map(|program| Some(program.parent()?.parent()?.to_owned())),
        );
        let folders = homes.flat_map(|home| JAR_FOLDERS.map(|folder| home.join(folder)));
        let is_jar = |name: &str| {
            name.starts_with("hadoop-streaming")
                && name.ends_with(".jar")
                && !name.contains("sources")
                && !name.contains("test")
        };
        let mut entries = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let jar = entries.find(|entry| entry.file_name().to_str().is_some_and(is_jar));
        jar.map(|entry| entry.path()).with_context(|| {
            format!(
                "cannot find the streaming jar of {}; set HADOOP_STREAMING_JAR",
                self.program.display()
            )
        })
    }

    /// The `hadoop` command. Its JVM mostly starts and waits, which the quick compiler does best.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        let theirs = env::var("HADOOP_CLIENT_OPTS").unwrap_or_default();
        command
            .env(
                "HADOOP_CLIENT_OPTS",
                format!("-XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 {theirs}"),
            )
            .stdin(Stdio::null());
        command
    }

    /// The arguments of `hadoop` for those of `hadoop fs`.
    pub fn fs_arguments(&self, arguments: &[&str]) -> Vec<String> {
        let options = self.options.iter().map(String::as_str);
        ["fs"]
            .into_iter()
            .chain(options)
            .chain(arguments.iter().copied())
            .map(str::to_owned)
            .collect()
    }

    fn fs_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command();
        command.args(self.fs_arguments(arguments));
        command
    }
}

impl ClusterFiles for Hadoop {
    fn fs(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.fs_command(arguments).output();
        let output = output.with_context(|| format!("cannot run {}", self.program.display()))?;
        check_shell(arguments[0], output.status.success(), &output.stderr.to_str_lossy())?;
        Ok(output.stdout)
    }

    fn put(&self, path: &str, text: &str) -> Result<()> {
        let mut command = self.fs_command(&["-put", "-f", "-", path]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().context("no pipe")?.write_all(text.as_bytes())?;
        ensure!(child.wait()?.success(), "cannot write {path}");
        Ok(())
    }

    fn fetch(&self, pattern: &str) -> Result<TempPath> {
        let (copy, name) =
            NamedTempFile::new().context("cannot make a file in TMPDIR")?.into_parts();
        let status =
            self.fs_command(&["-cat", pattern]).stdout(copy).stderr(Stdio::null()).status()?;
        ensure!(status.success(), "cannot copy {pattern} to TMPDIR; hadoop fs -get says why");
        Ok(name)
    }

    /// Tasks go by a file's suffix alone, whereas `-text` would also unpack what it knows by content.
    fn head(&self, pattern: &str) -> Result<Vec<u8>> {
        let action = if is_compressed(pattern) { "-text" } else { "-cat" };
        let mut child = self
            .fs_command(&[action, pattern])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (head, is_all) = first_lines(child.stdout.take().context("no pipe")?)?;
        if !is_all {
            child.kill().and_then(|()| child.wait())?;
        } else if !child.wait()?.success() {
            bail!("cannot read {pattern}; hadoop fs {action} says why");
        }
        Ok(head)
    }
}
