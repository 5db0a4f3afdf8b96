//! What the user asked for: the options of a job, from flags, a job file and a preset.

mod command;
mod condition;
mod flags;
mod presets;
mod settings;
mod spec;

use anyhow::Result;
use clap::ValueEnum;

pub use command::{inline, run};
pub use condition::{Comparand, Comparison, Condition};
pub use flags::*;
pub use settings::Settings;
pub use spec::{ColumnName, Group, MeasureSpec};

use crate::line::{Digests, Schema, digest};
use crate::measure::{COUNT, top::TOP};
use crate::path::Paths;
use crate::usage;

/// The jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum JobKind {
    /// One row for each node.
    Rollup,
    /// Each record once for each prefix.
    Expand,
    /// Adds up stored results.
    Merge,
    /// Each group's top rows.
    Rank,
}

impl JobKind {
    /// The word for it on the command line.
    pub fn name(self) -> &'static str {
        ["rollup", "expand", "merge", "rank"][self as usize]
    }
}

/// A job whose options are checked, as far as that is possible without its input.
#[derive(Clone, Debug)]
pub struct Job {
    /// Which job it is.
    pub kind: JobKind,
    /// Its options.
    pub flags: Flags,
    /// The measures asked for, or `--count`; for `rank`, its one measure.
    pub measures: Vec<MeasureSpec>,
    /// The rules for paths.
    pub paths: Paths,
    /// All of this as a job file.
    pub settings: Settings,
}

impl Job {
    fn new(mut settings: Settings, given: Settings) -> Result<Self> {
        let name = given.0.get(settings::JOB).or(settings.0.get(settings::JOB));
        let Ok(kind) =
            JobKind::from_str(name.map_or("rollup", |name| name.as_str().unwrap_or("")), false)
        else {
            usage!("job must be rollup, expand, merge or rank");
        };
        // A preset serves every job, so what it holds for another one is dropped.
        let foreign: &[bool] = match kind {
            JobKind::Rollup => &[true],
            JobKind::Rank => &[false],
            JobKind::Expand => &[true, false],
            JobKind::Merge => &[],
        };
        for &of_rank in foreign {
            match given.particular(of_rank) {
                Some(option) if of_rank => {
                    usage!("--{option} is an option of rank; name that job as the first argument")
                }
                Some(_) => usage!("{} takes no measures", kind.name()),
                None => {}
            }
            while let Some(option) = settings.particular(of_rank) {
                settings.remove(&option);
            }
        }
        if given.0.contains_key("group-by") && !given.0.contains_key("group-by-parent") {
            settings.remove("group-by-parent");
        }
        settings.overlay(given);

        let flags = settings.flags()?;
        let mut measures = settings.measures()?;
        let alone = |kind, parameter| MeasureSpec {
            kind,
            parameter,
            columns: Vec::new(),
            condition: None,
            alias: None,
        };
        if kind == JobKind::Rank {
            measures
                .push(alone(&TOP, flags.rank.top.map(|top| top.to_string()).unwrap_or_default()));
        } else if measures.is_empty() {
            measures.push(alone(&COUNT, String::new()));
        }
        let paths = Paths::new(&flags.paths, flags.reading.escaped)?;
        let job = Self { kind, flags, measures, paths, settings };
        job.check()?;
        Ok(job)
    }

    /// The same job with some options changed.
    pub fn amended(&self, amend: impl FnOnce(&mut Settings)) -> Result<Self> {
        let mut settings = self.settings.clone();
        amend(&mut settings);
        Self::new(settings, Settings::default())
    }

    fn check(&self) -> Result<()> {
        let Flags { reading, paths, rank, output, .. } = &self.flags;
        let format = output.format.unwrap_or(Format::Tsv);
        if self.kind == JobKind::Expand
            && (output.partial || format != Format::Tsv || !reading.group_by.is_empty())
        {
            usage!(
                "expand writes records as they are, so it takes no --partial, --format or --group-by"
            );
        } else if self.kind == JobKind::Rollup && matches!(format, Format::Rows | Format::Hbase) {
            usage!("--format rows and hbase are for rank; a roll-up is tsv or jsonl");
        } else if self.kind == JobKind::Rank && format == Format::Hbase && rank.top.is_none() {
            usage!("--format hbase needs --top, which fixes the number of columns");
        } else if format == Format::Hbase && output.output_header {
            usage!("ImportTsv would load a header as a row; leave out --output-header");
        } else if format == Format::Hbase
            && (rank.key_prefix.iter().chain(&rank.family)).any(|name| name.contains(','))
        {
            usage!(
                "ImportTsv cannot name a column that has a comma; change --key-prefix or --family"
            );
        } else if paths.directory_if.is_some() && !paths.parent {
            usage!("--directory-if needs --parent");
        } else if self.measures.len() > 256 {
            usage!("a job has at most 256 measures");
        } else if reading
            .delimiter
            .is_some_and(|delimiter| self.paths.written_separator() == [delimiter])
            && self.has_paths()
        {
            usage!(
                "--delimiter and --separator are the same character; for lines that are whole paths give --delimiter none"
            );
        }
        Ok(())
    }

    /// Whether the records hold a path.
    pub fn has_paths(&self) -> bool {
        self.kind != JobKind::Rank || self.flags.rank.group_by_parent.is_some()
    }

    /// The schema of this job's lines, whose numbers carry these currency signs.
    pub fn schema(&self, currencies: &[String]) -> Schema {
        let digests = Digests {
            measures: self.measures_digest(),
            keys: self.keys_digest(),
            currencies: digest(currencies),
        };
        let measures =
            self.measures.iter().map(|measure| (measure.kind, measure.parameter.clone())).collect();
        Schema::new(measures, Some(digests)).expect("parameters that were checked")
    }

    /// Stored signatures depend on these spellings.
    fn measures_digest(&self) -> String {
        let RankFlags { by, ascending, values, bag, .. } = &self.flags.rank;
        if self.kind != JobKind::Rank {
            return digest(&self.measures.iter().map(MeasureSpec::canonical).collect::<Vec<_>>());
        }
        let by = by.as_ref().map_or(if bag.is_some() { "bag" } else { "2" }, ColumnName::as_str);
        let values: Vec<_> = values.iter().map(ColumnName::as_str).collect();
        digest(&[format!("{by} {ascending} {}", values.join(","))])
    }

    /// Stored signatures depend on these spellings.
    fn keys_digest(&self) -> String {
        let PathFlags {
            separator,
            reverse,
            max_depth,
            min_depth,
            under,
            strip,
            parent,
            directory_if,
            keep_empty,
            url,
            request_line,
            decode,
            lowercase,
        } = &self.flags.paths;
        let switches = [
            ("reverse", reverse),
            ("parent", parent),
            ("keep-empty", keep_empty),
            ("url", url),
            ("request-line", request_line),
            ("lowercase", lowercase),
        ];
        let text = |value: Option<&dyn std::fmt::Display>| value.map(ToString::to_string);
        let values = [
            ("separator", separator.clone().filter(|separator| separator != "/")),
            ("max-depth", max_depth.map(|depth| depth.to_string())),
            ("min-depth", min_depth.filter(|&depth| depth > 0).map(|depth| depth.to_string())),
            ("strip", strip.filter(|&levels| levels > 0).map(|levels| levels.to_string())),
            ("under", under.clone()),
            ("directory-if", text(directory_if.as_ref().map(|condition| condition as _))),
            (
                "decode",
                decode.map(|decode| {
                    if decode == Decode::Form { "form" } else { "percent" }.to_owned()
                }),
            ),
            (
                "group-by-parent",
                text(self.flags.rank.group_by_parent.as_ref().map(|column| column as _)),
            ),
        ];
        let mut options: Vec<_> = switches
            .into_iter()
            .filter(|(_, set)| **set)
            .map(|(name, _)| name.to_owned())
            .collect();
        options.extend(
            values.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))),
        );
        options.extend(
            self.groups()
                .iter()
                .map(|group| format!("{}({})", group.period.unwrap_or_default().0, group.column)),
        );
        digest(&options)
    }

    /// The columns to group by. `rank` always has some, unless it groups by parent.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups = self.flags.reading.group_by.clone();
        if !self.has_paths() && groups.is_empty() {
            groups.push(Group { column: ColumnName::numbered(1), period: None });
        }
        groups
    }

    /// Whether the options say what is measured, so that the lines' measures can take their names.
    pub fn names_measures(&self) -> bool {
        self.settings.particular(false).is_some()
    }

    /// The schema of the lines that `sample` starts with, unless it contradicts the options.
    pub fn schema_of_lines(&self, sample: &[u8]) -> Result<Schema> {
        let Some(line) = crate::input::lines(sample).find(|line| !line.is_empty()) else {
            return Ok(self.schema(&[]));
        };
        let schema = Schema::of_line(line)?;
        self.check_lines(&schema)?;
        Ok(schema)
    }

    /// Options that were left out contradict nothing.
    fn check_lines(&self, lines: &Schema) -> Result<()> {
        let ours = self.schema(&[]);
        let (Some(ours_digests), Some(theirs)) = (&ours.digests, &lines.digests) else {
            return self.check_plain_lines(lines);
        };
        let kinds = |schema: &Schema| {
            schema
                .measures
                .iter()
                .map(|(kind, parameter)| (kind.code, parameter.clone()))
                .collect::<Vec<_>>()
        };
        let has = |option: &str| self.settings.0.contains_key(option);
        let is_rank = self.kind == JobKind::Rank;
        let names_kinds = self.names_measures() || (is_rank && has("top"));
        let names_arguments = self.names_measures()
            || (is_rank && ["by", "ascending", "values"].into_iter().any(has));
        let names_keys = !ours_digests.keys.is_empty() && (self.has_paths() || has("group-by"));
        let differing = if is_rank && !lines.is_rank() {
            "job"
        } else if (names_kinds && kinds(&ours) != kinds(lines))
            || (names_arguments && ours_digests.measures != theirs.measures)
        {
            "measures"
        } else if names_keys && ours_digests.keys != theirs.keys {
            "groups or path options"
        } else {
            return Ok(());
        };
        anyhow::bail!(
            "the lines were made with other {differing} than the options give; give the mapper's options, or none"
        )
    }

    fn check_plain_lines(&self, lines: &Schema) -> Result<()> {
        let sums = self
            .measures
            .iter()
            .all(|measure| measure.kind.answer == crate::measure::Answer::Additive);
        if self.kind == JobKind::Merge {
            anyhow::bail!(
                "the line has no signature: merge reads results that were stored with --partial"
            );
        } else if self.kind == JobKind::Rank
            || (self.names_measures() && (!sums || self.measures.len() != lines.measures.len()))
        {
            anyhow::bail!(
                "the line has no signature, so it holds plain sums, which the options contradict; give no measures"
            );
        }
        Ok(())
    }
}
