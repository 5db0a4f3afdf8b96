//! Finds the `hadoop` command, and uses it on files.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use pathroll_common::input::{BlockReader, Sample, files};
use tempfile::{NamedTempFile, TempPath};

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

/// A line of `hadoop fs -ls`.
#[derive(Debug)]
pub struct Listed {
    pub path: String,
    pub size: u64,
    pub modified: String,
    pub is_folder: bool,
}

impl Listed {
    /// Some file systems leave out owner and group, so the date is the landmark.
    fn parse(line: &str) -> Option<Self> {
        let is_time = |window: &[u8]| {
            window
                .iter()
                .zip(b" 0000-00-00 00:00 ")
                .all(|(byte, shape)| byte == shape || (*shape == b'0' && byte.is_ascii_digit()))
        };
        let at = line.as_bytes().windows(18).position(is_time)?;
        let size = line[..at].rsplit(' ').next()?.parse().ok()?;
        Some(Self {
            path: line[at + 18..].to_owned(),
            size,
            modified: line[at..at + 18].to_owned(),
            is_folder: line.starts_with('d'),
        })
    }

    pub fn is_hidden(&self) -> bool {
        self.path.rsplit('/').next().is_some_and(|name| files::is_hidden(name.as_bytes()))
    }
}

impl Hadoop {
    pub fn find(options: Vec<String>) -> Result<Self> {
        let home = env::var_os("HADOOP_HOME").map(|home| Path::new(&home).join("bin"));
        let path = env::var_os("PATH").unwrap_or_default();
        let mut places =
            home.into_iter().chain(env::split_paths(&path)).map(|folder| folder.join("hadoop"));
        let program = places
            .find(|program| program.is_file())
            .context("cannot find hadoop; set HADOOP_HOME, or put it on PATH")?;
        Ok(Self { program, options })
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

    /// Runs `hadoop fs`, and returns what it printed.
    pub fn fs(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.fs_command(arguments).output();
        let output = output.with_context(|| format!("cannot run {}", self.program.display()))?;
        let (errors, prefix) = (output.stderr.to_str_lossy(), format!("{}: ", &arguments[0][1..]));
        let complaints: Vec<_> =
            errors.lines().filter_map(|line| line.strip_prefix(&prefix)).collect();
        ensure!(complaints.is_empty(), "{}", complaints.join("; "));
        let start: Vec<_> = errors.lines().take(5).collect();
        ensure!(output.status.success(), "hadoop fs {} failed: {}", arguments[0], start.join("; "));
        Ok(output.stdout)
    }

    /// All that is in or under `paths`.
    pub fn list(&self, paths: &[String]) -> Result<Vec<Listed>> {
        let arguments: Vec<_> =
            ["-ls", "-R"].into_iter().chain(paths.iter().map(String::as_str)).collect();
        Ok(self.fs(&arguments)?.to_str_lossy().lines().filter_map(Listed::parse).collect())
    }

    /// As [`Hadoop::list`], for a path that need not exist.
    pub fn list_if_there(&self, path: &str) -> Result<Option<Vec<Listed>>> {
        match self.list(&[path.to_owned()]) {
            Err(error) if error.to_string().ends_with("No such file or directory") => Ok(None),
            listed => listed.map(Some),
        }
    }

    /// What patterns match themselves, without all that is under it.
    pub fn matches(&self, patterns: &[&str]) -> Result<Vec<Listed>> {
        Ok(self
            .fs(&[&["-ls", "-d"], patterns].concat())?
            .to_str_lossy()
            .lines()
            .filter_map(Listed::parse)
            .collect())
    }

    /// Writes a small file.
    pub fn put(&self, path: &str, text: &str) -> Result<()> {
        let mut command = self.fs_command(&["-put", "-f", "-", path]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().context("no pipe")?.write_all(text.as_bytes())?;
        ensure!(child.wait()?.success(), "cannot write {path}");
        Ok(())
    }

    /// Copies a file to this machine, for as long as what is returned lasts.
    pub fn fetch(&self, pattern: &str) -> Result<TempPath> {
        let (copy, name) =
            NamedTempFile::new().context("cannot make a file in TMPDIR")?.into_parts();
        let status =
            self.fs_command(&["-cat", pattern]).stdout(copy).stderr(Stdio::null()).status()?;
        ensure!(status.success(), "cannot copy {pattern} to TMPDIR; hadoop fs -get says why");
        Ok(name)
    }

    /// The first whole lines of a file, as tasks get them. Those go by its suffix alone, whereas
    /// `-text` would also unpack what it knows by content.
    pub fn head(&self, pattern: &str) -> Result<Vec<u8>> {
        let action = if is_compressed(pattern) { "-text" } else { "-cat" };
        let mut child = self
            .fs_command(&[action, pattern])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut reader = BlockReader::new(Box::new(child.stdout.take().context("no pipe")?), 0);
        let head = reader.peek(Sample::BYTES)?.to_vec();
        if !reader.has_ended() {
            drop(reader);
            child.kill().and_then(|()| child.wait())?;
        } else if !child.wait()?.success() {
            bail!("cannot read {pattern}; hadoop fs {action} says why");
        }
        Ok(head)
    }
}

/// Whether Hadoop has a codec for a file's suffix.
pub fn is_compressed(path: &str) -> bool {
    [".gz", ".bz2", ".zst", ".deflate", ".lz4", ".snappy", ".lzo"]
        .iter()
        .any(|suffix| path.to_lowercase().ends_with(suffix))
}
