//! Hands out blocks of the input to any number of threads, and reports faults by file and line.

mod blocks;
pub mod files;
mod ledger;
mod progress;

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;

pub use blocks::{Block, Cut, Source, lines, whole_lines};
pub use ledger::{EXAMPLES, Fault, Outcome};

use crate::system::exit::note;
use crate::system::parallel::{Shared, lock};
use crate::system::task;
use blocks::ReadFault;
use ledger::Ledger;

/// How much of the input settles its layout.
pub const SAMPLE: usize = 64 << 10;

/// The input of a job.
pub struct Input {
    files: Vec<PathBuf>,
    pool: Shared<Pool>,
    ledger: Mutex<Ledger>,
    progress: Option<ProgressBar>,
    decodes: bool,
}

/// A thread reads on in an open file if one is idle, and else opens the next. So one thread at a
/// time gets blocks in order, and many threads decompress many files side by side.
#[derive(Default)]
struct Pool {
    unopened: std::ops::Range<usize>,
    idle: VecDeque<Source>,
    busy: usize,
    /// Files from this one on are given up. Earlier ones may hold an earlier fault.
    abandoned: Option<usize>,
}

impl Input {
    /// The input from these files, as [`files::list`] gives them.
    pub fn new(files: Vec<PathBuf>) -> Self {
        let pool = Shared::<Pool>::default();
        pool.update(|pool| pool.unopened = 0..files.len());
        Self {
            progress: progress::bar(&files),
            files,
            pool,
            ledger: Mutex::default(),
            decodes: !task::is_task(),
        }
    }

    /// Refuses UTF-16, as a task does: Hadoop has already cut it at the wrong bytes.
    pub fn undecoded(self) -> Self {
        Self { decodes: false, ..self }
    }

    /// Keeps the terminal free for output that comes while the input is read.
    pub fn hide_progress(&mut self) {
        self.progress = None;
    }

    /// What to call a file in a message.
    pub fn name(&self, file: usize) -> String {
        match self.files.get(file).filter(|name| name.as_os_str() != files::STANDARD_INPUT) {
            Some(name) => name.display().to_string(),
            None => task::split().unwrap_or_else(|| "standard input".to_owned()),
        }
    }

    fn open(&self, file: usize) -> io::Result<Source> {
        let name = &self.files[file];
        let stored = files::open(name)?;
        let bytes = match &self.progress {
            _ if stored.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) => {
                Box::new(stored)
            }
            Some(bar) => files::decompress(name, bar.wrap_read(stored))?,
            None => files::decompress(name, stored)?,
        };
        Ok(Source::new(if self.decodes { files::decode(bytes) } else { bytes }, file))
    }

    /// The first lines of the input, which will still be read, and the file that they start in.
    pub fn sample(&self) -> Result<(usize, Vec<u8>)> {
        let (mut first, mut sample) = (0, Vec::new());
        while !shows_enough(&sample) {
            let Some(file) = self.pool.update(|pool| pool.unopened.next()) else { break };
            let cannot_read = || format!("cannot read {}", self.name(file));
            let mut source = self.open(file).with_context(cannot_read)?;
            let head = source.peek(SAMPLE).with_context(cannot_read)?;
            if let Some(format) = files::foreign_format(head) {
                bail!("{}: {format}", self.name(file));
            }
            if extend_sample(&mut sample, head) {
                first = file;
            }
            if !source.is_used_up() {
                self.pool.update(|pool| pool.idle.push_back(source));
            }
        }
        Ok((first, sample))
    }

    /// Whether the sample was all of the input.
    pub fn is_within_sample(&self) -> bool {
        self.pool.update(|pool| pool.unopened.is_empty() && pool.idle.iter().all(Source::has_ended))
    }

    /// Reads the next block, if there is one. Its [`Outcome`] must be reported.
    pub fn next(&self, block: &mut Block, cut: Cut) -> bool {
        self.progress.iter().for_each(progress::reveal_when_due);
        loop {
            let mut pool = self.pool.wait_until(|pool| {
                pool.busy == 0 || !pool.idle.is_empty() || !pool.unopened.is_empty()
            });
            let open = pool.idle.pop_front();
            let Some(file) =
                open.as_ref().map(|source| source.file).or_else(|| pool.unopened.next())
            else {
                return false;
            };
            pool.busy += 1;
            drop(pool);

            (block.file, block.number) = (file, 0);
            let source = open.map_or_else(|| self.open(file), Ok).map_err(ReadFault::Io);
            let mut read = source
                .and_then(|mut source| source.read(block, cut).map(|()| source))
                .map_err(describe);
            let text = if read.is_ok() { block.text().bytes() } else { &[] };
            if let Some(format) = files::foreign_format(text).filter(|_| block.number == 0) {
                read = Err(format.to_owned());
            }
            let is_filled = read.is_ok() && !text.is_empty();
            let source = read.map_err(|message| {
                self.report(
                    block,
                    Outcome { fatal: Some(Fault { line: 0, message }), ..Outcome::default() },
                );
            });
            self.pool.update(|pool| {
                pool.busy -= 1;
                if let Ok(source) = source
                    && !source.is_used_up()
                    && pool.abandoned.is_none_or(|first| file < first)
                {
                    pool.idle.push_front(source);
                }
            });
            if is_filled {
                return true;
            }
        }
    }

    /// Takes note of what became of a block. A fatal fault ends the input.
    pub fn report(&self, block: &Block, outcome: Outcome) {
        if outcome.fatal.is_some() {
            self.abandon(block.file);
        }
        lock(&self.ledger).enter(block.file, block.number, outcome);
    }

    /// Gives up the files from `first` on.
    pub fn abandon(&self, first: usize) {
        self.pool.update(|pool| {
            pool.abandoned = Some(pool.abandoned.unwrap_or(first).min(first));
            pool.unopened = 0..0;
            pool.idle.retain(|source| source.file < first);
        });
    }

    /// Calls `take` on each line of a block that is not empty, and reports the outcome.
    #[inline]
    pub fn each_line<'a>(
        &self,
        block: &'a Block,
        mut take: impl FnMut(&'a [u8]) -> Result<()>,
    ) -> bool {
        let mut outcome = Outcome::default();
        for line in lines(block.text().bytes()) {
            let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
            if !line.is_empty()
                && let Err(error) = take(line)
            {
                outcome.fatal = Some(Fault { line: outcome.lines, message: format!("{error:#}") });
                break;
            }
            outcome.lines += 1;
        }
        let is_fine = outcome.fatal.is_none();
        self.report(block, outcome);
        is_fine
    }

    /// Once all blocks are reported: the earliest fault, or else the number of skipped records,
    /// of which the first few are shown.
    pub fn finish(&self) -> Result<u64> {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        let ledger = lock(&self.ledger);
        if let Some((file, line, message)) = &ledger.fatal {
            bail!("{}, line {line}: {message}", self.name(*file));
        }
        for (file, line, message) in &ledger.examples {
            note(format_args!("{}, line {line}: skipped: {message}", self.name(*file)));
        }
        if ledger.skipped > 0 {
            note(format_args!(
                "skipped {} bad record{}",
                ledger.skipped,
                if ledger.skipped == 1 { "" } else { "s" }
            ));
        }
        Ok(ledger.skipped)
    }
}

/// Whether a sample needs no further file. One line, such as a header alone, shows too little.
pub fn shows_enough(sample: &[u8]) -> bool {
    lines(sample).filter(|line| !line.trim_ascii().is_empty()).nth(1).is_some()
}

/// Adds the first lines of a file to a sample, and says whether the sample starts with them.
pub fn extend_sample(sample: &mut Vec<u8>, head: &[u8]) -> bool {
    let is_first = sample.trim_ascii().is_empty();
    if is_first {
        sample.clear();
    }
    sample.extend_from_slice(head);
    sample.extend(sample.last().is_some_and(|last| !b"\r\n".contains(last)).then_some(b'\n'));
    is_first
}

/// In UTF-8. Concatenated files leave one at the start of each.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

fn describe(fault: ReadFault) -> String {
    match fault {
        ReadFault::Io(error) => format!("cannot read on from here: {error}"),
        ReadFault::TooLong { spans_lines: false } => "the line is longer than the limit of 16 MiB".to_owned(),
        ReadFault::TooLong { spans_lines: true } => {
            "a quote is still open after the limit of 16 MiB; if quotes are plain text here, give --quoting none".to_owned()
        }
    }
}
