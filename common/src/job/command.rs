//! The command line that both binaries and all launchers share.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser, ValueEnum, value_parser,
};
use clap_complete::Shell;

use super::flags::{Flags, SourceFlags};
use super::settings::{self, JOB, PRESET, Settings};
use super::{Job, JobKind, presets};
use crate::input::files;
use crate::output::Output;
use crate::system::exit::Usage;
use crate::usage;

/// Adds the job options to a program's own. One that has a `--format` of its own runs no job: its
/// options win, and the job's stay out of its help.
fn with_job_options(command: Command) -> Command {
    let options = Flags::augment_args(
        SourceFlags::augment_args(Command::new("job")).args(settings::measure_flags()),
    );
    let is_taken = |name| command.get_arguments().any(|own| own.get_long() == name);
    let hides = is_taken(Some("format"));
    let options = options.get_arguments().filter(|option| !is_taken(option.get_long()));
    let options: Vec<_> =
        options.map(|option| option.clone().hide(hides || option.is_hide_set())).collect();
    command
        .next_help_heading(None)
        .next_display_order(None)
        .args(options)
        .args_override_self(true)
        .max_term_width(110)
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_flag(true)
        .args([
            // The long form would give each option three lines.
            Arg::new("help")
                .short('h')
                .long("help")
                .action(ArgAction::HelpShort)
                .help("Print help"),
            Arg::new("man-page").long("man-page").exclusive(true).num_args(0).hide(true),
            Arg::new("completions")
                .long("completions")
                .exclusive(true)
                .value_parser(value_parser!(Shell))
                .hide(true),
        ])
}

/// Reads the arguments after the program's name, of which the first may name the job, and calls
/// `work` on the job and the program's own options.
pub fn run<Own: Parser>(
    arguments: &[OsString],
    work: impl FnOnce(Job, Own) -> Result<()>,
) -> Result<()> {
    parse(Own::command(), arguments)?
        .map_or(Ok(()), |(job, matches)| work(job, Own::from_arg_matches(&matches)?))
}

/// Returns `None` if the arguments only asked for something to be printed, which is then done.
fn parse(command: Command, arguments: &[OsString]) -> Result<Option<(Job, ArgMatches)>> {
    let mut command = with_job_options(command);
    let named = arguments.first().and_then(|word| JobKind::from_str(word.to_str()?, false).ok());
    let name = command.get_name().to_owned();
    let arguments = [OsString::from(&name)]
        .into_iter()
        .chain(arguments[usize::from(named.is_some())..].iter().cloned());
    let matches = command.try_get_matches_from_mut(arguments)?;
    if matches.get_flag("man-page") {
        return Ok(clap_mangen::Man::new(command).render(&mut io::stdout()).map(|()| None)?);
    } else if let Some(&shell) = matches.get_one::<Shell>("completions") {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, name, &mut script);
        return Output::standard()?.write(&script).map(|()| None);
    }

    let sources = SourceFlags::from_arg_matches(&matches)?;
    let mut given = Settings::default();
    if let Some(file) = &sources.job {
        let read = read_job(file).and_then(|text| Settings::of_file(&text));
        given = read.context(Usage(format!("--job {}", file.display())))?;
    }
    given.overlay(Settings::of_flags(&command, &matches)?);
    if let Some(kind) = named {
        given.set(JOB, kind.name());
    }
    if let Some(preset) = sources.preset {
        given.set(PRESET, preset);
    }
    let preset = match given.0.remove(PRESET) {
        None => Settings::default(),
        Some(name) => match name.as_str().and_then(presets::text) {
            Some(text) => Settings::of_file(text)?,
            None => usage!("there is no preset {name}; choose from {}", presets::NAMES.join(", ")),
        },
    };
    let job = Job { file: sources.job, ..Job::new(preset, given)? };
    if sources.print_job {
        return Output::standard()?.write(job.settings.to_string().as_bytes()).map(|()| None);
    }
    Ok(Some((job, matches)))
}

/// In place of a job file's name, starts the file itself.
const INLINE: &str = "base64:";

/// A job file as one word for `--job`, which no shell and no Hadoop setting can misread.
pub fn inline(settings: &Settings) -> String {
    format!("{INLINE}{}", BASE64_URL_SAFE_NO_PAD.encode(settings.to_string()))
}

fn read_job(name: &Path) -> Result<String> {
    if let Some(encoded) = name.to_str().and_then(|name| name.strip_prefix(INLINE)) {
        return Ok(String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded)?)?);
    }
    Ok(io::read_to_string(files::decode(Box::new(files::open(name)?)))?)
}
