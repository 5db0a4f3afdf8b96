//! One run of `spark-submit`, whose driver (`driver.py`) does what it is asked.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use pathroll_common::input::Sample;
use pathroll_common::parallel::lock;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir, TempPath};

use crate::launch::client::find_program;
use crate::launch::files::{ClusterFiles, check_shell, first_lines};

/// What a sample needs, unless its first line is longer.
const HEAD_SIZES: [usize; 2] = [2 * Sample::BYTES, 17 << 20];

pub struct Session {
    submit: Child,
    connection: Mutex<BufReader<UnixStream>>,
    /// Only this user can enter it, and so reach the socket.
    folder: TempDir,
}

impl Session {
    /// Starts Spark with the user's `options`.
    pub fn start(name: &str, options: &[String], wants_tables: bool) -> Result<Self> {
        let program = find_program("spark-submit", "SPARK_HOME")?;
        let folder = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .context("cannot make a folder in TMPDIR")?;
        let (driver, socket) = (folder.path().join("pathroll.py"), folder.path().join("socket"));
        fs::write(&driver, include_str!("driver.py"))?;
        let listener = UnixListener::bind(&socket).context("cannot make a socket in TMPDIR")?;
        listener.set_nonblocking(true)?;
        let mut submit = Command::new(&program)
            .args(["--name", name])
            .args(options)
            .args(["--deploy-mode", "client"])
            .args([&driver, &socket])
            .arg(if wants_tables { "tables" } else { "files" })
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .spawn()
            .with_context(|| format!("cannot run {}", program.display()))?;
        loop {
            match listener.accept() {
                Ok((stream, _)) => {
                    return Ok(Self { submit, connection: BufReader::new(stream).into(), folder });
                }
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                Err(_) => thread::sleep(Duration::from_millis(20)),
            }
            if let Some(status) = submit.try_wait()? {
                bail!("spark-submit could not start the job ({status}); see its messages above");
            }
        }
    }

    /// Calls a method of the driver.
    pub fn call(&self, method: &str, arguments: Value) -> Result<Value> {
        let (mut connection, mut line) = (lock(&self.connection), String::new());
        let asked = writeln!(connection.get_mut(), "{}", json!([method, arguments]));
        let answer = asked.and_then(|()| connection.read_line(&mut line)).ok();
        let mut answer: Value = answer
            .and_then(|_| serde_json::from_str(&line).ok())
            .context("Spark's driver has ended; see its messages above")?;
        match answer["error"].as_str() {
            Some(error) => bail!("{}", gist(error)),
            None => Ok(answer["value"].take()),
        }
    }

    fn new_file(&self) -> Result<TempPath> {
        Ok(NamedTempFile::new_in(&self.folder)?.into_temp_path())
    }

    /// Runs the file shell, and returns the file that has what it printed.
    fn shell(&self, arguments: &[&str]) -> Result<TempPath> {
        let (output, errors) = (self.new_file()?, self.new_file()?);
        let succeeded = self.call("shell", json!([arguments, *output, *errors]))?;
        check_shell(arguments[0], succeeded == true, &fs::read_to_string(errors)?)?;
        Ok(output)
    }
}

/// The line of an exception that matters: a task's own message, or else the first that says something.
fn gist(exception: &str) -> &str {
    let mut lines = exception.lines().filter(|line| !line.starts_with("An error occurred while"));
    let ours = exception.lines().find_map(|line| Some(line.split_once("Error: pathroll: ")?.1));
    ours.or_else(|| lines.next()).unwrap_or(exception).trim_start_matches(": ")
}

impl ClusterFiles for Session {
    fn fs(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        Ok(fs::read(self.shell(arguments)?)?)
    }

    fn put(&self, path: &str, text: &str) -> Result<()> {
        let local = self.folder.path().join("text");
        fs::write(&local, text)?;
        self.shell(&["-put", "-f", &super::sql::file_uri(&local), path]).map(drop)
    }

    fn fetch(&self, path: &str) -> Result<TempPath> {
        self.shell(&["-cat", path])
    }

    fn head(&self, path: &str) -> Result<Vec<u8>> {
        let (copy, mut lines) = (self.new_file()?, Vec::new());
        for size in HEAD_SIZES {
            self.call("head", json!([path, size, *copy]))
                .with_context(|| format!("cannot read {path}"))?;
            lines = first_lines(File::open(&copy)?)?.0;
            if lines.len() < size {
                break;
            }
        }
        Ok(lines)
    }
}

impl Drop for Session {
    /// The driver stops Spark once its connection ends.
    fn drop(&mut self) {
        let _ = lock(&self.connection).get_ref().shutdown(Shutdown::Both);
        let _ = self.submit.wait();
    }
}
