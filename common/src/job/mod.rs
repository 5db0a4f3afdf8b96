//! What the user asked for: the options of a job, from flags, a job file and a preset.

mod command;
mod condition;
mod flags;
mod presets;
mod settings;
mod signature;
mod spec;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

pub use command::{inline, run};
pub use condition::{Comparand, Comparison, Condition};
pub use flags::*;
pub use settings::Settings;
pub use spec::{ColumnName, Group, MeasureSpec};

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
    /// What `--job` named.
    pub file: Option<PathBuf>,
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
        let job = Self { kind, flags, measures, paths, settings, file: None };
        job.check()?;
        Ok(job)
    }

    /// The same job with some options changed.
    pub fn amended(&self, amend: impl FnOnce(&mut Settings)) -> Result<Self> {
        let mut settings = self.settings.clone();
        amend(&mut settings);
        Ok(Self { file: self.file.clone(), ..Self::new(settings, Settings::default())? })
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
}
