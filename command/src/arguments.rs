//! The command line: a program's own options, and the job options that all programs share.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, value_parser};
use clap_complete::Shell;
use pathroll_common::input::files;
use pathroll_common::measure::{Argument, MEASURES};
use pathroll_common::output::Output;
use pathroll_common::plan::MeasureSpec;
use pathroll_common::{bail_usage, usage_error};
use strum::VariantNames;
use toml::{Table, Value};

use crate::job::JobOptions;
use crate::options::{self, JobKind, JobOption, MEASURING, PATHS, Prominence, SECTIONS, Takes};
use crate::settings::{ALIAS, JOB, MEASURES_KEY, MODIFIERS, PRESET, Settings, UNIT};
use crate::{presets, terminal};

/// The measures that `-h` shows.
const COMMON_MEASURES: [&str; 4] = ["count", "sum", "mean", "distinct"];

/// The command line of one program or subcommand.
pub struct CommandLine {
    /// Its name, its text and its own options. These win over job options of the same name.
    pub command: Command,
    /// The values that its `--format` takes.
    pub formats: Vec<&'static str>,
    /// Whether its help lists the job options.
    pub shows_job_options: bool,
    /// Those that it lists in any case.
    pub also_shown: &'static [&'static str],
    /// Makes its subcommands, which a shell completes too.
    pub subcommands: fn() -> Vec<CommandLine>,
}

impl CommandLine {
    /// A command line with no subcommands, whose help lists the job options.
    pub fn new(command: Command, formats: Vec<&'static str>) -> Self {
        Self { command, formats, shows_job_options: true, also_shown: &[], subcommands: Vec::new }
    }

    /// Reads the arguments after the program's name, of which the first may name the job. Returns
    /// `None` if they only asked for something to be printed, which is then done.
    pub fn parse<Own: FromArgMatches>(
        &self,
        arguments: &[OsString],
    ) -> Result<Option<(JobOptions, Own)>> {
        let named: Option<JobKind> = arguments.first().and_then(|word| word.to_str()?.parse().ok());
        let arguments = &arguments[usize::from(named.is_some())..];
        let is_brief = arguments.iter().any(|word| word == "-h");
        let least = if is_brief { Prominence::Common } else { Prominence::Normal };
        let command = self.command(Some(named.unwrap_or(JobKind::Rollup)), least);
        let name = OsString::from(self.command.get_name());
        let matches = command.try_get_matches_from([&name].into_iter().chain(arguments))?;
        if let Some(text) = self.documentation(&matches)? {
            return Ok(terminal::standard_output()?.write(&text).map(|()| None)?);
        }

        let mut flags = self.settings(&matches)?;
        if let Some(kind) = named {
            flags.set(JOB, kind.to_string());
        }
        if let Some(preset) = matches.get_one::<String>(PRESET) {
            flags.set(PRESET, preset.as_str());
        }
        let file = matches.get_one::<PathBuf>(JOB);
        let mut job =
            JobOptions::new(file.map_or(Ok(Settings::default()), |name| read_job(name))?, flags)?;
        job.file = file.cloned();
        if matches.get_flag("print-job") {
            return Ok(terminal::standard_output()?
                .write(job.settings.to_string().as_bytes())
                .map(|()| None)?);
        }
        Ok(Some((job, Own::from_arg_matches(&matches)?)))
    }

    fn is_own(&self, name: &str) -> bool {
        self.command.get_arguments().any(|own| own.get_long() == Some(name))
    }

    /// The whole command line. Its help shows the options of `job`, or of all jobs, that have at
    /// least this prominence. The others are still read, so that they get a message of ours.
    fn command(&self, job: Option<JobKind>, least: Prominence) -> Command {
        let shows = |jobs: &[JobKind], prominence| {
            self.shows_job_options
                && prominence >= least
                && job.is_none_or(|job| jobs.contains(&job))
        };
        let is_brief = least == Prominence::Common;
        let mut command = self.command.clone().next_help_heading(None).next_display_order(None);
        command = command.args(source_flags(is_brief || !self.shows_job_options));
        for flag in measure_flags() {
            let is_common = COMMON_MEASURES.contains(&flag.get_id().as_str());
            let prominence = if is_common { Prominence::Common } else { Prominence::Normal };
            let heading =
                (!is_brief).then_some("Measures (each gives self, descendants and total)");
            command = command.arg(flag.hide(!shows(MEASURING, prominence)).help_heading(heading));
        }
        for section in &SECTIONS {
            // Few rankings and merges have a use for the path options.
            let is_minor = section.heading == PATHS.heading
                && matches!(job, Some(JobKind::Rank | JobKind::Merge));
            for option in section.options.iter().filter(|option| !self.is_own(option.name)) {
                let is_minor =
                    is_minor || (option.name == "ascending" && job == Some(JobKind::Rollup));
                let is_shown = shows(option.jobs, option.prominence) && !(is_brief && is_minor)
                    || self.also_shown.contains(&option.name);
                let heading = (!is_brief).then_some(section.heading);
                command = command.arg(self.flag(option).hide(!is_shown).help_heading(heading));
            }
        }
        // The long form of help would give each option three lines.
        let help = |id, text| Arg::new(id).action(ArgAction::HelpShort).help(text);
        command.max_term_width(120).version(env!("CARGO_PKG_VERSION")).disable_help_flag(true).args(
            [
                help("brief", "Print the common options of this job").short('h').hide(is_brief),
                help("help", "Print all options of this job").long("help"),
                Arg::new("man-page").long("man-page").exclusive(true).num_args(0).hide(true),
                Arg::new("completions")
                    .long("completions")
                    .exclusive(true)
                    .value_parser(value_parser!(Shell))
                    .hide(true),
            ],
        )
    }

    /// Values are checked when they are lowered, so that flags and job files get one message.
    fn flag(&self, option: &JobOption) -> Arg {
        let flag = Arg::new(option.name).long(option.name).help(option.help);
        let is_free_text = [
            "delimiter",
            "separator",
            "comment",
            "title",
            "header-line",
            "under",
            "key-prefix",
            "regex",
            "stop-at",
        ]
        .contains(&option.name);
        match option.takes {
            Takes::Nothing => flag.action(ArgAction::Count),
            _ if option.name == "format" && !self.formats.is_empty() => flag
                .value_name("FORMAT")
                .help(format!("{}: {}", option.help, self.formats.join(", "))),
            Takes::OneOf(words) => {
                flag.value_name("WORD").help(format!("{} ({})", option.help, words.join(", ")))
            }
            Takes::Pairs(names) => (flag.value_names(names).num_args(2).allow_hyphen_values(true))
                .action(ArgAction::Append)
                .help(format!("{}; repeatable", option.help)),
            Takes::One(name) => flag.value_name(name).allow_hyphen_values(is_free_text),
            Takes::Many(name) => (flag.value_name(name).allow_hyphen_values(is_free_text))
                .action(ArgAction::Append)
                .help(format!("{}; repeatable", option.help)),
        }
    }

    /// The man page or the completions, if those are asked for.
    fn documentation(&self, matches: &ArgMatches) -> Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        if matches.get_flag("man-page") {
            clap_mangen::Man::new(self.command(None, Prominence::Normal)).render(&mut text)?;
        } else if let Some(&shell) = matches.get_one::<Shell>("completions") {
            let last_word = |command_line: &CommandLine| {
                command_line.command.get_name().rsplit('-').next().map(str::to_owned)
            };
            let subcommands = (self.subcommands)();
            let others = subcommands.iter().filter_map(|command_line| {
                Some(command_line.completable().name(last_word(command_line)?))
            });
            let jobs = JobKind::VARIANTS.iter().map(|job| self.completable().name(job));
            let mut command = self.completable().subcommands(jobs.chain(others));
            clap_complete::generate(shell, &mut command, self.command.get_name(), &mut text);
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    /// The whole command line, with the words that each option takes.
    fn completable(&self) -> Command {
        let words = options::all().filter_map(|option| match option.takes {
            Takes::OneOf(words) => Some((option.name, words.to_vec())),
            _ => None,
        });
        let lists =
            words.chain([(PRESET, presets::names().collect()), ("format", self.formats.clone())]);
        lists.fold(self.command(None, Prominence::Normal), |command, (name, words)| {
            command.mut_arg(name, |flag| flag.value_parser(PossibleValuesParser::new(words)))
        })
    }

    /// The job options among the flags.
    fn settings(&self, matches: &ArgMatches) -> Result<Settings> {
        let mut settings = Settings::default();
        for JobOption { name, takes, .. } in
            options::all().filter(|option| !self.is_own(option.name))
        {
            match takes {
                Takes::Nothing if matches.get_count(name) > 0 => settings.set(name, true),
                Takes::Nothing => {}
                _ if !matches.contains_id(name) => {}
                Takes::Many(_) => settings.set(name, values(matches, name).collect::<Vec<_>>()),
                Takes::Pairs(_) => {
                    let values: Vec<_> = values(matches, name).collect();
                    settings.set(name, values.chunks(2).map(<[_]>::to_vec).collect::<Vec<_>>())
                }
                _ => values(matches, name).for_each(|value| settings.set(name, value)),
            }
        }
        let measures = measures(matches)?;
        if !measures.is_empty() {
            settings.set(MEASURES_KEY, measures);
        }
        Ok(settings)
    }
}

/// The flags that say where other options come from.
fn source_flags(is_brief: bool) -> [Arg; 3] {
    let names = presets::names().collect::<Vec<_>>().join(", ");
    let flag = |name| Arg::new(name).long(name);
    [
        flag(PRESET).value_name("NAME").help(format!("A known format: {names}")),
        flag(JOB)
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("Read options from a TOML file; flags override it")
            .hide(is_brief),
        flag("print-job")
            .action(ArgAction::SetTrue)
            .help("Print the options as a job file, and stop")
            .hide(is_brief),
    ]
}

/// A flag for each measure, and those that may follow one.
fn measure_flags() -> impl Iterator<Item = Arg> {
    let flags = MEASURES.iter().map(|kind| {
        let flag = Arg::new(kind.flag).long(kind.flag).help(kind.help);
        match kind.argument {
            Argument::Nothing => flag.num_args(0).default_missing_value(""),
            argument => flag.value_name(MeasureSpec::syntax(argument)),
        }
    });
    let alias =
        Arg::new(ALIAS).long(ALIAS).value_name("NAME").help("Name the measure before this option");
    let unit = Arg::new(UNIT)
        .long(UNIT)
        .value_name("UNIT")
        .help("Show the measure before this option as sizes (bytes)");
    flags.chain([alias, unit]).map(|flag| flag.action(ArgAction::Append))
}

/// The measures among the flags, in their order.
fn measures(matches: &ArgMatches) -> Result<Vec<Table>> {
    let mut flags = Vec::new();
    for name in MEASURES.iter().map(|kind| kind.flag).chain(MODIFIERS) {
        let is_bare =
            MEASURES.iter().any(|kind| kind.flag == name && kind.argument == Argument::Nothing);
        let places = matches.indices_of(name).into_iter().flatten();
        let values = values(matches, name).map(|value| if is_bare { true.into() } else { value });
        flags.extend(places.zip(values).map(|(place, value)| (place, name, value)));
    }
    flags.sort_by_key(|&(place, ..)| place);
    let mut measures: Vec<Table> = Vec::new();
    for (_, name, value) in flags {
        match measures.last_mut().filter(|last| !last.contains_key(name)) {
            _ if !MODIFIERS.contains(&name) => {
                measures.push(Table::from_iter([(name.to_owned(), value)]))
            }
            Some(last) => _ = last.insert(name.to_owned(), value),
            None if name == UNIT => {
                bail_usage!("--unit follows its measure, as in --sum 3 --unit bytes")
            }
            None => bail_usage!("--as names the measure before it, as in --sum 3 --as bytes"),
        }
    }
    Ok(measures)
}

/// The values of a flag as a job file would hold them: whole numbers have no quotes.
fn values(matches: &ArgMatches, name: &str) -> impl Iterator<Item = Value> {
    matches.get_many::<String>(name).into_iter().flatten().map(|text| {
        let number = text.parse::<i64>().ok().filter(|number| number.to_string() == *text);
        number.map_or_else(|| text.as_str().into(), Value::from)
    })
}

/// In place of a job file's name, starts the file itself.
const INLINE: &str = "base64:";

/// A job file as one word for `--job`, which no shell and no Hadoop setting can misread.
pub fn inline(job_file: &str) -> String {
    format!("{INLINE}{}", BASE64_URL_SAFE_NO_PAD.encode(job_file))
}

fn read_job(name: &Path) -> Result<Settings> {
    let read = || -> Result<Settings> {
        let text = match name.to_str().and_then(|name| name.strip_prefix(INLINE)) {
            Some(encoded) => String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded)?)?,
            None => io::read_to_string(files::decode(Box::new(files::open(name)?)))?,
        };
        Ok(Settings::of_file(&text)?)
    };
    read().map_err(|error| usage_error!("--job {}: {error}", name.display()).into())
}
