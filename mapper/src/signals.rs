//! Tells the reducer if a signal ends the mapper. A pipe would only close, which looks like the end
//! of all lines.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, process, thread};

use pathroll_command::exit;
use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::line::FAILED;
use pathroll_common::output::Stream;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// If nobody reads the output for so long, the mapper ends all the same.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn poison_on_signal(output: Arc<Stream<fs::File>>) -> Result<()> {
    let ignored = ignored_signals().unwrap_or(0);
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = Signals::new(fatal).or_fail(|| "cannot watch for signals".to_owned())?;
    let halted = output.clone();
    exit::halt_with(Box::new(move || halted.write_last(FAILED, || process::exit(1))));
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        thread::spawn(move || {
            thread::sleep(PATIENCE);
            emulate_default_handler(signal)
        });
        output.write_last(FAILED, || _ = emulate_default_handler(signal));
    });
    Ok(())
}

/// A bit for each signal that our parent has us ignore, as `nohup` does.
fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16)
        .ok()
}
