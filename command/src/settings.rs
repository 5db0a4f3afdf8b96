//! Options in the form of a job file. Flags, files and presets all become this, and are laid over
//! each other.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use pathroll_common::error::Result;
use pathroll_common::measure::MEASURES;
use pathroll_common::plan::MeasureSpec;
use pathroll_common::{bail_usage, suggest, usage_error};
use toml::{Table, Value};

use crate::options::{self, OPPOSITES, Prominence, RUNNING, Takes};

/// The keys that are no flags: the list of measures, which job it is, and the preset beneath it.
pub const MEASURES_KEY: &str = "measures";
pub(crate) const JOB: &str = "job";
pub const PRESET: &str = "preset";

/// The switch that lets measures join those of a lower layer.
pub const ADD: &str = "add";

/// The options whose values join those of a lower layer.
const PILING: [&str; 7] = ["where", "let", "lookup", "rewrite", "exclude", "derive", "having"];

/// What may follow a measure: its name and its unit.
pub const ALIAS: &str = "as";
pub const UNIT: &str = "unit";
pub const MODIFIERS: [&str; 2] = [ALIAS, UNIT];

/// Options by their long names.
#[derive(Clone, Debug, Default)]
pub struct Settings(Table);

impl Settings {
    /// The options in a job file.
    pub fn of_file(text: &str) -> Result<Self> {
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            usage_error!("{}", error.message()).at_line(line as u64)
        })?;
        let settings =
            Self(table.into_iter().map(|(key, value)| (key.replace('_', "-"), value)).collect());
        settings.0.iter().try_for_each(|(key, value)| check_entry(key, value))?;
        settings.measures()?;
        Ok(settings)
    }

    /// Lays `upper` over these. Its options replace ours, but for those that pile up.
    pub(crate) fn overlay(&mut self, mut upper: Self) {
        for name in upper.0.keys() {
            let pairs = OPPOSITES.iter().filter(|pair| pair.contains(&name.as_str()));
            pairs.flatten().filter(|other| *other != name).for_each(|other| self.remove(other));
        }
        // If we have no measures to add to, a lower layer may.
        let adds = upper.is_on(ADD) && upper.has(MEASURES_KEY) && self.has(MEASURES_KEY);
        if adds {
            upper.remove(ADD);
        }
        for (name, value) in upper.0 {
            let piles_up = PILING.contains(&name.as_str()) || (adds && name == MEASURES_KEY);
            let value = match self.0.get(&name).filter(|_| piles_up) {
                Some(lower) => {
                    items(lower).iter().chain(items(&value)).cloned().collect::<Vec<_>>().into()
                }
                None => value,
            };
            self.0.insert(name, value);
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

    /// Whether an option is set.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether a switch is on or off, if it is set.
    fn switch(&self, name: &str) -> Option<bool> {
        self.0.get(name)?.as_bool()
    }

    /// What a switch and its opposite say, if either is set.
    pub(crate) fn choice(&self, name: &str, opposite: &str) -> Option<bool> {
        if self.is_on(opposite) { Some(false) } else { self.switch(name) }
    }

    /// Whether a switch is on.
    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    /// All values of an option, as they are written.
    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        self.0.get(name).map_or(&[][..], items).iter().map(text).collect()
    }

    /// All values of an option that takes two.
    pub(crate) fn pairs(&self, name: &str) -> Vec<(String, String)> {
        let pairs = self.0.get(name).map_or(&[][..], items).iter();
        pairs.filter_map(|pair| Some((text(pair.get(0)?), text(pair.get(1)?)))).collect()
    }

    /// The value of an option, as it is written.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.texts(name).pop()
    }

    /// All values of an option, each read by `parse`, which says what it expected if it fails.
    pub(crate) fn all_with<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>> {
        let parse = |text: &String| {
            parse(text).map_err(|expected| usage_error!("--{name} '{text}': {expected}"))
        };
        self.texts(name).iter().map(parse).collect()
    }

    pub(crate) fn one_with<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        Ok(self.all_with(name, parse)?.pop())
    }

    pub(crate) fn all<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>> {
        self.all_with(name, str::parse)
    }

    pub(crate) fn one<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.one_with(name, str::parse)
    }

    /// The value of an option that takes one of some words.
    pub(crate) fn word<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let words = match options::all().find(|option| option.name == name).map(|it| it.takes) {
            Some(Takes::OneOf(words)) => words,
            _ => &[],
        };
        self.one_with(name, |text| {
            text.parse().map_err(|_| format!("expected {}", words.join(" or ")))
        })
    }

    /// The value of an option that takes a whole number.
    pub(crate) fn number<T: FromStr + PartialOrd + Display>(
        &self,
        name: &str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>> {
        let expected =
            || format!("expected a whole number from {} to {}", range.start(), range.end());
        self.one_with(name, |text| {
            text.parse().ok().filter(|it| range.contains(it)).ok_or_else(expected)
        })
    }

    /// The flags for those options that say what is computed.
    pub(crate) fn to_flags(&self) -> Vec<String> {
        let is_shown = |name: &str| {
            let is_hidden =
                options::all().any(|it| it.name == name && it.prominence == Prominence::Hidden);
            !is_hidden && !RUNNING.names().chain([JOB, "format", "heading"]).any(|it| it == name)
        };
        let flag = |name: &str, value: &Value| match value {
            Value::Boolean(is_on) => Vec::from_iter(is_on.then(|| format!("--{name}"))),
            _ => [format!("--{name}")].into_iter().chain(items(value).iter().map(text)).collect(),
        };
        let flags = |name: &str, value: &Value| match value {
            Value::Table(measure) => {
                measure.iter().flat_map(|(name, value)| flag(name, value)).collect()
            }
            _ if name == MEASURES_KEY => {
                format!("--{}", text(value)).splitn(2, ' ').map(str::to_owned).collect()
            }
            _ => flag(name, value),
        };
        let shown = self.0.iter().filter(|(name, _)| is_shown(name));
        shown
            .flat_map(|(name, value)| items(value).iter().flat_map(|item| flags(name, item)))
            .collect()
    }

    /// The measures: each `"count"`, `"sum size"` or `{ sum = "size", as = "bytes" }`.
    pub(crate) fn measures(&self) -> Result<Vec<MeasureSpec>> {
        self.0.get(MEASURES_KEY).map_or(&[][..], items).iter().map(measure).collect()
    }
}

/// Refuses a key that is no option, and a value of the wrong shape.
fn check_entry(key: &str, value: &Value) -> Result<()> {
    if [MEASURES_KEY, JOB, PRESET].contains(&key) {
        return Ok(());
    }
    let Some(option) = options::all().find(|option| option.name == key) else {
        let flags = || MEASURES.iter().map(|kind| kind.flag);
        let names = options::all().map(|option| option.name).chain([MEASURES_KEY, JOB, PRESET]);
        let advice = match suggest::nearest(key, names.chain(flags())) {
            Some(name) if flags().any(|flag| flag == name) => {
                format!("a measure is written as measures = [{{ {name} = ... }}]")
            }
            Some(name) => format!("did you mean '{name}'?"),
            None => "the keys are the long options of --help".to_owned(),
        };
        bail_usage!("there is no option '{key}'; {advice}");
    };
    match (option.takes, value) {
        (Takes::Nothing, Value::Boolean(_)) => Ok(()),
        (Takes::Nothing, _) => bail_usage!("{key} is true or false"),
        (Takes::Pairs(_), _) if items(value).iter().any(|pair| items(pair).len() != 2) => {
            bail_usage!("{key} is a list of pairs, as in [['a', 'b']]")
        }
        (_, Value::Boolean(_) | Value::Table(_)) => bail_usage!("{key} needs a text or a number"),
        (Takes::One(_) | Takes::OneOf(_), Value::Array(values))
            if values.len() > 1 && !["columns", "levels", "tree-columns"].contains(&key) =>
        {
            bail_usage!("{key} takes one value")
        }
        _ => Ok(()),
    }
}

fn measure(value: &Value) -> Result<MeasureSpec> {
    let (flag, argument) = match value {
        Value::Table(table)
            if table.keys().filter(|key| !MODIFIERS.contains(&key.as_str())).count() == 1 =>
        {
            let entry = table.iter().find(|(key, _)| !MODIFIERS.contains(&key.as_str()));
            entry.map(|(key, value)| (key.clone(), text(value))).unwrap_or_default()
        }
        value => {
            let words = text(value);
            let (flag, argument) = words.split_once(' ').unwrap_or((&words, ""));
            (flag.to_owned(), argument.to_owned())
        }
    };
    let Some(kind) = MEASURES.iter().find(|kind| kind.flag == flag.replace('_', "-")) else {
        match suggest::nearest(&flag, MEASURES.iter().map(|kind| kind.flag)) {
            Some(name) => bail_usage!("{value} is no measure; did you mean '{name}'?"),
            None => bail_usage!(
                "{value} is no measure; write \"count\" or {{ sum = \"size\", as = \"bytes\" }}"
            ),
        }
    };
    let unit = value.get(UNIT).map(text);
    if let Some(unit) = unit.as_ref().filter(|unit| *unit != "bytes") {
        bail_usage!("--unit '{unit}': expected bytes");
    }
    match MeasureSpec::parse(kind, &argument) {
        Ok(spec) => {
            Ok(MeasureSpec { alias: value.get(ALIAS).map(text), is_size: unit.is_some(), ..spec })
        }
        Err(expected) => bail_usage!("--{flag} '{argument}': {expected}"),
    }
}

/// The text of a job file.
impl Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in &self.0 {
            match value {
                Value::Array(measures) if key == MEASURES_KEY => {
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
