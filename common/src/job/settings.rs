//! Options in the form of a job file. Flags, files and presets all become this, are laid over
//! each other, and are then read as flags, so one parser checks them all.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use toml::{Table, Value};

use super::flags::{Flags, RankFlags};
use super::spec::MeasureSpec;
use crate::measure::{Argument, KINDS};
use crate::usage;

const MEASURES: &str = "measures";
const ALIAS: &str = "as";

/// Keys that are not flags of the job: which job it is, and the preset beneath it.
pub const JOB: &str = "job";
pub const PRESET: &str = "preset";

/// The job options alone.
static FLAGS: LazyLock<Command> =
    LazyLock::new(|| Flags::augment_args(Command::new("job").no_binary_name(true)));

/// Options by their long names.
#[derive(Clone, Debug, Default)]
pub struct Settings(pub Table);

/// A flag for each measure, and `--as`.
pub fn measure_flags() -> impl Iterator<Item = Arg> {
    let flags = KINDS.into_iter().map(|kind| {
        let flag = Arg::new(kind.flag).long(kind.flag).help(kind.help);
        match kind.argument {
            Argument::Nothing => flag.num_args(0).default_missing_value(""),
            argument => flag.value_name(MeasureSpec::syntax(argument)),
        }
    });
    let alias =
        Arg::new(ALIAS).long(ALIAS).value_name("NAME").help("Name the measure before this option");
    flags.chain([alias]).map(|flag| {
        flag.action(ArgAction::Append)
            .help_heading("Measures (each gives self, descendants and total)")
    })
}

impl Settings {
    /// The job options among the flags of `command`.
    pub fn of_flags(command: &Command, matches: &ArgMatches) -> Result<Self> {
        let texts = |id: &str| {
            matches.get_raw(id).into_iter().flatten().map(|text| typed(&text.to_string_lossy()))
        };
        let mut table = Table::new();
        let given = command.get_arguments().filter(|flag| {
            matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        });
        for flag in
            given.filter(|flag| FLAGS.get_arguments().any(|known| known.get_id() == flag.get_id()))
        {
            let mut values = texts(flag.get_id().as_str());
            let value = match flag.get_action() {
                ArgAction::SetTrue => Value::from(true),
                ArgAction::Append => Value::Array(values.collect()),
                _ => values.next().unwrap_or(Value::from("")),
            };
            table.insert(flag.get_long().unwrap_or_default().to_owned(), value);
        }

        let names = KINDS.iter().map(|kind| kind.flag).chain([ALIAS]);
        let mut in_order: Vec<_> = names
            .flat_map(|name| {
                matches
                    .indices_of(name)
                    .into_iter()
                    .flatten()
                    .zip(texts(name))
                    .map(move |(at, value)| (at, name, value))
            })
            .collect();
        in_order.sort_by_key(|&(at, ..)| at);
        let mut measures: Vec<Table> = Vec::new();
        for (_, name, value) in in_order {
            match measures.last_mut() {
                Some(last) if name == ALIAS && !last.contains_key(ALIAS) => {
                    _ = last.insert(ALIAS.to_owned(), value)
                }
                _ if name == ALIAS => {
                    usage!("--as names the measure before it, as in --sum 3 --as bytes")
                }
                _ if name == "count" => {
                    measures.push(Table::from_iter([(name.to_owned(), Value::from(true))]))
                }
                _ => measures.push(Table::from_iter([(name.to_owned(), value)])),
            }
        }
        table.extend((!measures.is_empty()).then(|| (MEASURES.to_owned(), Value::from(measures))));
        Ok(Self(table))
    }

    /// The options in a job file, checked.
    pub fn of_file(text: &str) -> Result<Self> {
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            anyhow!("line {line}: {}", error.message())
        })?;
        let settings =
            Self(table.into_iter().map(|(key, value)| (key.replace('_', "-"), value)).collect());
        settings.flags()?;
        settings.measures()?;
        Ok(settings)
    }

    /// Lays `upper` over these. Its filters add to ours; all else replaces.
    pub fn overlay(&mut self, upper: Self) {
        for (key, mut value) in upper.0 {
            match (key.as_str(), self.0.get(&key)) {
                ("where", Some(lower)) => {
                    value =
                        Value::Array(items(lower).iter().chain(items(&value)).cloned().collect())
                }
                ("header", _) => self.remove("no-header"),
                ("no-header", _) => self.remove("header"),
                _ => {}
            }
            self.0.insert(key, value);
        }
    }

    /// Sets one option.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    /// Unsets one option.
    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// One of the options given that belong to `rank` alone, if `of_rank`, or else to a roll-up.
    pub(super) fn particular(&self, of_rank: bool) -> Option<String> {
        if !of_rank {
            return self.0.contains_key(MEASURES).then(|| MEASURES.to_owned());
        }
        let rank = RankFlags::augment_args(Command::new("rank"));
        rank.get_arguments()
            .filter_map(Arg::get_long)
            .find(|name| self.0.contains_key(*name))
            .map(str::to_owned)
    }

    /// All options but the measures.
    pub(super) fn flags(&self) -> Result<Flags> {
        let mut arguments = Vec::new();
        for (key, value) in
            self.0.iter().filter(|(key, _)| ![MEASURES, JOB, PRESET].contains(&key.as_str()))
        {
            match value {
                Value::Boolean(false) if key == "header" => {
                    arguments.push("--no-header".to_owned())
                }
                Value::Boolean(set) => arguments.extend(set.then(|| format!("--{key}"))),
                Value::Array(names) if key == "columns" => {
                    arguments.push(format!(
                        "--columns={}",
                        names.iter().map(text).collect::<Vec<_>>().join(",")
                    ));
                }
                value => arguments
                    .extend(items(value).iter().map(|item| format!("--{key}={}", text(item)))),
            }
        }
        let matches = FLAGS.clone().disable_help_flag(true).try_get_matches_from(arguments);
        matches.and_then(|matches| Flags::from_arg_matches(&matches)).or_else(|error| {
            let message = error.to_string();
            let lines = message
                .lines()
                .map(str::trim)
                .take_while(|line| !line.starts_with("Usage"))
                .filter(|line| !line.is_empty());
            usage!("{}", lines.collect::<Vec<_>>().join("; ").trim_start_matches("error: "))
        })
    }

    /// The measures: each `"count"`, `"sum size"` or `{ sum = "size", as = "bytes" }`.
    pub(super) fn measures(&self) -> Result<Vec<MeasureSpec>> {
        let measure = |value: &Value| {
            let (flag, argument) = match value {
                Value::Table(table)
                    if table.len() == 1 + usize::from(table.contains_key(ALIAS)) =>
                {
                    table
                        .iter()
                        .find(|(key, _)| *key != ALIAS)
                        .map(|(key, value)| (key.clone(), text(value)))
                        .unwrap_or_default()
                }
                value => {
                    let words = text(value);
                    let (flag, argument) = words.split_once(' ').unwrap_or((&words, ""));
                    (flag.to_owned(), argument.to_owned())
                }
            };
            let Some(kind) = KINDS.into_iter().find(|kind| kind.flag == flag.replace('_', "-"))
            else {
                usage!(
                    "{value} is no measure; write \"count\" or {{ sum = \"size\", as = \"bytes\" }}"
                );
            };
            match MeasureSpec::parse(kind, &argument) {
                Ok(spec) => Ok(MeasureSpec { alias: value.get(ALIAS).map(text), ..spec }),
                Err(expected) => usage!("--{flag} '{argument}': {expected}"),
            }
        };
        self.0.get(MEASURES).map_or(&[][..], items).iter().map(measure).collect()
    }
}

/// The text of a job file.
impl std::fmt::Display for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (key, value) in &self.0 {
            match value {
                Value::Array(measures) if key == MEASURES => {
                    let lines: String =
                        measures.iter().map(|measure| format!("  {measure},\n")).collect();
                    writeln!(formatter, "{key} = [\n{lines}]")
                }
                _ => writeln!(formatter, "{key} = {value}"),
            }?;
        }
        Ok(())
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The inverse of [`text`].
fn typed(text: &str) -> Value {
    let number = text.parse::<i64>().ok().filter(|number| number.to_string() == text);
    number.map_or_else(|| text.into(), Value::from)
}
