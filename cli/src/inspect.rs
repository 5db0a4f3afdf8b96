//! `pathroll inspect`: says how an input would be read and why, and suggests a command.
//!
//! Every suggestion is made of the user's own arguments and some more, and is tried on the first
//! lines before it is shown.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobKind, JobOptions, terminal};
use pathroll_common::bail_usage;
use pathroll_common::context::Context;
use pathroll_common::escape::{printable, quote, to_text};
use pathroll_common::input::{Input, Sample, files};
use pathroll_common::output::Output;
use pathroll_evaluator::columns::Columns;
use pathroll_mapper::Mapper;
use pathroll_mapper::source::Description;
use unicode_width::UnicodeWidthStr;

const ABOUT: &str = "\
Says how an input would be read and why, shows its columns and first records, and suggests a command.

  $ pathroll inspect listing.csv

It reads only the first lines, and takes the options of a job.";

/// So many records are shown.
const RECORDS: usize = 3;

/// If the default finds no paths, they are looked for in so many columns, also with these separators.
const COLUMNS: usize = 16;
const SEPARATORS: [&str; 3] = [" > ", "\\", ":"];

#[derive(Parser)]
#[command(name = "pathroll-inspect", about = ABOUT, override_usage = "pathroll inspect [JOB] [OPTIONS] FILE...")]
struct Arguments {
    /// Files or folders to look at
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn command_line() -> CommandLine {
    CommandLine { shows_job_options: false, ..CommandLine::new(Arguments::command(), Vec::new()) }
}

/// One way to read the input that works.
struct Reading {
    /// The options that were added to the user's.
    added: Vec<String>,
    job: JobOptions,
    description: Description,
    columns: Columns,
}

pub fn run(arguments: &[OsString]) -> Result<()> {
    let Some((job, Arguments { files })) = command_line().parse(arguments)? else { return Ok(()) };
    let listed = files::list(&files, &Context::default())?;
    if job.kind == JobKind::Merge {
        bail_usage!("inspect explains records, and merge reads none");
    } else if !listed.iter().all(|file| file.is_file()) {
        bail_usage!(
            "inspect reads its input more than once, so it needs files; save the first lines of a pipe with head"
        );
    }
    // Parquet and ORC have no lines to sample. Any other trouble comes up again below.
    let name = listed.first().map_or(String::new(), |file| file.display().to_string());
    let sample = Input::new(listed, &Context::default()).sample();
    let sample = sample.unwrap_or(Sample { name, ..Sample::default() });
    let with = |options: &[&str]| {
        try_reading(arguments, options.iter().map(|&word| word.to_owned()).collect()).ok()
    };
    let with_preset =
        pathroll_mapper::preset(&sample.text).and_then(|preset| with(&["--preset", preset]));
    let columns = || (1..=COLUMNS).map(|column| column.to_string());
    let nested = || {
        let plain = columns().filter_map(|column| with(&["--path", &column]));
        let separated = SEPARATORS.iter().flat_map(|separator| {
            columns().filter_map(|column| with(&["--path", &column, "--separator", separator]))
        });
        plain.chain(separated).find(Reading::has_paths)
    };

    let mut text = String::new();
    let reading = match (with_preset, try_reading(arguments, Vec::new())) {
        (Some(reading), _) => reading,
        (None, Ok(reading)) if reading.has_paths() => reading,
        (None, Ok(flat)) => nested().unwrap_or(flat),
        (None, Err(problem)) => {
            let Some(reading) = nested().or_else(|| with(&["--path", "1"])) else {
                return Err(problem);
            };
            writeln!(
                text,
                "Without more options, this is refused:\n  {}\n",
                printable(format!("{problem:#}").as_bytes())
            )?;
            reading
        }
    };
    text += &reading.report(&sample.name);
    let measures = reading.with_measures().and_then(|added| try_reading(arguments, added).ok());
    let words = with_options(arguments, &measures.unwrap_or(reading).added);
    let command = shlex::try_join(words.iter().map(|word| word.to_str().unwrap_or("FILE")))?;
    writeln!(text, "\nTry\n  pathroll {}", printable(command.as_bytes()))?;
    Ok(terminal::standard_output()?.write(text.as_bytes())?)
}

/// The user's arguments with more options, which go behind the name of the job.
fn with_options(arguments: &[OsString], options: &[String]) -> Vec<OsString> {
    let job = arguments.first().and_then(|word| word.to_str()?.parse::<JobKind>().ok());
    let (job, rest) = arguments.split_at(usize::from(job.is_some()));
    job.iter().cloned().chain(options.iter().map(Into::into)).chain(rest.iter().cloned()).collect()
}

fn try_reading(arguments: &[OsString], added: Vec<String>) -> Result<Reading> {
    let parsed = command_line().parse(&with_options(arguments, &added))?;
    let (job, Arguments { files }) = parsed.expect("arguments that have been read once before");
    let context = Context::default();
    let mapper = Mapper::open(&job.plan, &files, &context)?;
    let source = mapper.source().expect("a job that reads records");
    Ok(Reading {
        added,
        description: source.describe(),
        columns: source.columns().clone(),
        job: job.clone(),
    })
}

impl Reading {
    fn has_paths(&self) -> bool {
        self.columns
            .path
            .is_some_and(|column| self.description.contents.get(column) == Some(&"paths"))
    }

    fn name(&self, column: usize) -> String {
        self.columns.names.get(column).map_or(String::new(), |name| to_text(name))
    }

    /// The added options with a count and a sum, if the job has no measures and a column to sum.
    fn with_measures(&self) -> Option<Vec<String>> {
        let is_amount = |&column: &usize| {
            let name = self.name(column);
            let is_id = name == "id" || name.ends_with("_id") || name.ends_with(" id");
            self.description.contents[column] == "numbers"
                && Some(column) != self.columns.path
                && !is_id
        };
        let lacks_measures = self.job.kind == JobKind::Rollup && !self.job.settings.has("measures");
        let column =
            (0..self.description.contents.len()).find(is_amount).filter(|_| lacks_measures)?;
        let name = Some(self.name(column))
            .filter(|name| name.starts_with(char::is_alphabetic) && !name.contains('*'));
        let measures = [
            "--sum".to_owned(),
            name.unwrap_or_else(|| (column + 1).to_string()),
            "--count".to_owned(),
        ];
        Some([&self.added[..], &measures].concat())
    }

    fn report(&self, file: &str) -> String {
        let Description { findings, records, contents, .. } = &self.description;
        let findings = findings.iter().map(|it| {
            vec![it.subject.to_owned(), printable(it.choice.as_bytes()), it.reason.to_owned()]
        });
        let column = |(index, content): (usize, &&str)| {
            let values = records
                .iter()
                .take(RECORDS)
                .map(|record| record.get(index).map_or(String::new(), |value| quote(value)));
            [(index + 1).to_string(), self.name(index), (*content).to_owned()]
                .into_iter()
                .chain(values)
                .collect()
        };
        let options = if self.added.is_empty() {
            String::new()
        } else {
            format!(" with {}", self.added.join(" "))
        };
        format!(
            "How {} is read{options}\n{}\nIts columns, and their values in the first records\n{}",
            printable(file.as_bytes()),
            aligned(&findings.collect::<Vec<_>>()),
            aligned(&contents.iter().enumerate().map(column).collect::<Vec<_>>())
        )
    }
}

/// Indented lines whose cells stand below each other.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.width())).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().filter(|&(column, _)| width(column) > 0);
        let line: String = cells
            .map(|(column, cell)| format!("  {cell}{}", " ".repeat(width(column) - cell.width())))
            .collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}
