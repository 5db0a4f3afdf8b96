//! Standard output, what the terminal can do, and the progress bar.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use pathroll_common::context::Observer;
use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::input::files;
use pathroll_common::output::{Output, OutputFile, Stream};
use pathroll_common::plan::Screen;

use crate::exit;

/// Shorter runs show no progress.
const DELAY: Duration = Duration::from_secs(1);

/// Standard output, without the standard library's buffer of lines.
pub fn standard_output() -> Result<Stream<File>> {
    let descriptor = io::stdout().as_fd().try_clone_to_owned();
    let file = File::from(descriptor.or_fail(|| "cannot write to standard output".to_owned())?);
    files::widen_pipe(&file);
    Ok(Stream::new("standard output", file))
}

/// The file that `--output` names, unless that is standard output.
pub fn output_file(name: Option<&Path>) -> Option<&Path> {
    name.filter(|name| !["-", "/dev/stdout"].map(Path::new).contains(name))
}

/// Opens an [`output_file`], or else standard output.
pub fn open_output(file: Option<&Path>) -> Result<Box<dyn Output>> {
    Ok(match file {
        Some(name) => Box::new(OutputFile::create(name)?),
        None => Box::new(standard_output()?),
    })
}

/// Whether standard output is a terminal.
pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// What standard output can show.
pub fn screen() -> Screen {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    Screen {
        is_terminal: is_terminal(),
        has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        columns: given.or_else(measured),
    }
}

/// Tells the user of a run on standard error: its notes always, and its progress on a terminal.
pub(crate) struct Reporter {
    shows_progress: bool,
    bar: OnceLock<ProgressBar>,
}

impl Reporter {
    pub fn new(shows_progress: bool) -> Self {
        Self { shows_progress: shows_progress && io::stderr().is_terminal(), bar: OnceLock::new() }
    }
}

impl Observer for Reporter {
    fn input_opened(&self, stored_bytes: Option<u64>) {
        let template = match stored_bytes {
            _ if !self.shows_progress => return,
            Some(_) => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
            None => "{bytes} read, {bytes_per_sec}",
        };
        self.bar.get_or_init(|| {
            ProgressBar::with_draw_target(stored_bytes, ProgressDrawTarget::hidden())
                .with_style(ProgressStyle::with_template(template).expect("a valid template"))
                .with_finish(ProgressFinish::AndClear)
        });
    }

    fn input_read(&self, stored_bytes: u64) {
        let Some(bar) = self.bar.get() else { return };
        if bar.is_hidden() && bar.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(stored_bytes);
    }

    fn input_ended(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }

    fn note(&self, message: &str) {
        exit::note(message);
    }
}
