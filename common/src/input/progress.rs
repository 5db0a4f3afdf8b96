//! Shows bytes, rate and time left during a long run, on a terminal only.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Shorter runs show nothing.
const DELAY: Duration = Duration::from_secs(1);

/// A bar that is still hidden, if standard error is a terminal.
pub fn bar(files: &[PathBuf]) -> Option<ProgressBar> {
    if !io::stderr().is_terminal() {
        return None;
    }
    let size = |file: &PathBuf| {
        file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len())
    };
    let total: Option<u64> = files.iter().map(size).sum();
    let template = match total {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{bytes} read, {bytes_per_sec}",
    };
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
    Some(
        bar.with_style(ProgressStyle::with_template(template).ok()?)
            .with_finish(ProgressFinish::AndClear),
    )
}

/// Shows the bar once the run has proved long.
pub fn reveal_when_due(bar: &ProgressBar) {
    if bar.is_hidden() && bar.elapsed() > DELAY {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
}
