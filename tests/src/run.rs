//! Builds the binaries, and runs them as users do.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs, thread};

use bstr::{BString, ByteSlice};

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The binaries that users get; with `PATHROLL_DEBUG` set, ones that check for overflow.
static BINARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    if env::var_os("PATHROLL_DEBUG").is_none() {
        let built = run(&mut Command::new(checkout().join("scripts/build.sh")), b"").ok();
        return built.trim_end().to_path().unwrap().to_owned();
    }
    // With the tests, so that the libraries have the features that they are built with already.
    let build = "build --quiet --target-dir target --workspace --bins --tests";
    run(Command::new("cargo").args(build.split(' ')).current_dir(checkout()), b"").ok();
    checkout().join("target/debug")
});

#[derive(Debug)]
pub struct Finished {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub out: BString,
    pub err: BString,
}

impl Finished {
    /// The output of a command that has to succeed.
    #[track_caller]
    pub fn ok(self) -> BString {
        assert!(self.code == Some(0), "{}\nexit {:?}\n{}", self.command, self.code, self.err);
        self.out
    }

    /// Asserts that the command failed with this code, and named this cause.
    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) {
        assert!(self.code == Some(code) && self.err.contains_str(cause), "{self:#?}");
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Finished {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        // A program that refuses its input need not read all of it.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Finished {
        command: format!("{command:?}"),
        code: output.status.code(),
        out: output.stdout.into(),
        err: output.stderr.into(),
    }
}

/// Runs one of our programs. The same input always gets the same vector instructions, and between
/// them the inputs get every kind that this processor has.
fn program(name: &str, first: &[&str], options: &[impl AsRef<OsStr>], input: &[u8]) -> Finished {
    let level = ["widest", "avx2", "sse4.2", "sse2"][input.len() % 4];
    run(
        Command::new(BINARIES.join(name)).env("PATHROLL_SIMD", level).args(first).args(options),
        input,
    )
}

pub fn mapper(options: &[impl AsRef<OsStr>], input: &[u8]) -> Finished {
    program("pathroll-mapper", &[], options, input)
}

pub fn reducer(options: &[impl AsRef<OsStr>], input: &[u8]) -> Finished {
    program("pathroll-reducer", &[], options, input)
}

/// What `run-local.sh` runs, without the time that a shell takes to start.
pub fn local(options: &[impl AsRef<OsStr>], input: &[u8]) -> Finished {
    program("pathroll", &["--script", "run-local.sh"], options, input)
}

/// As `LC_ALL=C sort`.
pub fn sorted(text: &[u8]) -> BString {
    let mut lines: Vec<_> = text.lines_with_terminator().collect();
    lines.sort_by_key(|line| line.strip_suffix(b"\n").unwrap_or(line));
    lines.concat().into()
}

/// Whether tests that need these programs can run. Under CI they have to.
pub fn has_tools(tools: &[&str]) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_there = |tool: &&&str| env::split_paths(&path).any(|folder| folder.join(tool).is_file());
    let missing: Vec<_> = tools.iter().filter(|tool| !is_there(tool)).collect();
    if !missing.is_empty() {
        assert!(env::var_os("CI").is_none(), "CI lacks {missing:?}");
        eprintln!("These tests are skipped, for want of {missing:?}:");
    }
    missing.is_empty()
}

/// A folder to work in, with `scripts` and `examples` as in the checkout.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.sh(&format!("cp -r '{0}/scripts' '{0}/examples' .", checkout().display())).ok();
        for name in ["pathroll", "pathroll-mapper", "pathroll-reducer"] {
            symlink(BINARIES.join(name), scratch.path("scripts").join(name)).unwrap();
        }
        scratch
    }
}

impl Scratch {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Runs a shell command here, with the binaries and scripts on `PATH`.
    pub fn sh(&self, script: &str) -> Finished {
        let path = format!("{}:{}", self.path("scripts").display(), env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", script]).current_dir(self.0.path()).env("PATH", path);
        bash.env("CHECKOUT", checkout()).env("LC_ALL", "C").env_remove("COLUMNS");
        Finished { command: script.to_owned(), ..run(&mut bash, b"") }
    }
}
