//! All that the user asked of a job: a preset, a job file and flags, laid over each other.

use std::path::PathBuf;
use std::sync::Arc;

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::plan::{Merge, Plan, Presentation};
use pathroll_common::{bail_usage, suggest, usage_error};
use strum::VariantNames;

use crate::options::{self, JobKind, MEASURING, OPPOSITES, PATHS, RANK, REFINING};
use crate::settings::{ADD, JOB, MEASURES_KEY, PRESET, Settings};
use crate::terminal::Reporter;
use crate::{cgroup, lower, presets, task};

/// A default container leaves about 200 MB beside the JVM's heap, for the JVM's own needs and ours.
const CONTAINER_MEMORY: usize = 96 << 20;

/// A job's options, and the plan that they were lowered to.
#[derive(Clone, Debug)]
pub struct JobOptions {
    /// Which job it is.
    pub kind: JobKind,
    /// What to compute.
    pub plan: Plan,
    /// How to write it, as far as the options say.
    pub presentation: Presentation,
    /// The options as a job file.
    pub settings: Settings,
    /// Those that the user has given, without the preset's.
    pub(crate) given: Settings,
    /// What `--job` named.
    pub file: Option<PathBuf>,
    memory: Option<usize>,
    threads: Option<usize>,
}

impl JobOptions {
    /// Lays `flags` over the options of a job `file`, and both over the preset that they name.
    pub fn new(file: Settings, flags: Settings) -> Result<Self> {
        let mut given = file;
        given.overlay(flags.clone());
        let as_given = given.clone();
        let mut settings = match given.text(PRESET) {
            Some(name) => Settings::of_file(presets::text(&name)?)?,
            None => Settings::default(),
        };
        given.remove(PRESET);
        let name = given.text(JOB).or(settings.text(JOB)).unwrap_or_else(|| "rollup".to_owned());
        let kind = name.parse().map_err(|_| {
            let advice = suggest::choices(&name, JobKind::VARIANTS.iter().copied());
            usage_error!("there is no job '{name}'; {advice}")
        })?;

        // A preset serves every job, so what it holds for another one is dropped.
        for name in particular_to_other_jobs(kind) {
            match name {
                _ if !given.has(name) => settings.remove(name),
                MEASURES_KEY => bail_usage!("{kind} takes no measures"),
                _ => bail_usage!(
                    "--{name} is an option of rank; name that job as the first argument"
                ),
            }
        }
        if given.has("group-by") && !given.has("group-by-parent") {
            settings.remove("group-by-parent");
        }
        // What a preset expects of its own columns says nothing of others.
        if given.has("columns") {
            settings.remove("expect");
        }
        // Another way to the path takes the place of a preset's.
        if given.has("levels") {
            settings.remove("path");
        }
        settings.overlay(given);
        if settings.is_on(ADD) {
            bail_usage!(
                "--add joins measures to those of a preset or a job file, so it needs both"
            );
        }
        let job = Self { given: as_given, ..Self::lower(kind, settings)? };
        refuse_flags_without_effect(kind, &flags, &job.settings).map(|()| job)
    }

    fn lower(kind: JobKind, settings: Settings) -> Result<Self> {
        if let Some([one, other]) =
            OPPOSITES.iter().find(|pair| pair.iter().all(|name| settings.is_on(name)))
        {
            bail_usage!("--{one} and --{other} contradict each other");
        }
        let presentation = lower::presentation(kind, &settings)?;
        let has_format = presentation.format.as_ref().is_some_and(|format| format != "tsv");
        if kind == JobKind::Expand
            && (presentation.partial
                || has_format
                || settings.has("group-by")
                || settings.is_on("null")
                || settings.has("regex"))
        {
            bail_usage!(
                "expand writes records as they are, so it takes no --partial, --format, --group-by, --null or --regex"
            );
        }
        Ok(Self {
            kind,
            plan: lower::plan(kind, &settings)?,
            presentation: Presentation { hadoop_adds_brace: task::adds_brace(), ..presentation },
            memory: settings.one_with("memory", lower::memory)?,
            threads: settings.number("threads", 1..=1024)?,
            settings,
            given: Settings::default(),
            file: None,
        })
    }

    /// The same job with some options changed.
    pub fn amended(&self, amend: impl FnOnce(&mut Settings)) -> Result<Self> {
        let mut settings = self.settings.clone();
        amend(&mut settings);
        Ok(Self {
            file: self.file.clone(),
            given: self.given.clone(),
            ..Self::lower(self.kind, settings)?
        })
    }

    /// An option that chooses or changes records, and that this job has otherwise than another.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let differs = |name: &&str| {
            self.given.has(name)
                && self.given.texts(name).iter().any(|it| !other.settings.texts(name).contains(it))
        };
        PATHS.names().chain(["where"]).find(differs)
    }

    /// The files of its look-ups, and then that of its tree.
    pub fn side_files(&self) -> Vec<PathBuf> {
        ["lookup", "tree"]
            .iter()
            .flat_map(|name| self.settings.texts(name))
            .map(Into::into)
            .collect()
    }

    /// The same job for tasks, which find each of those files under the name that it is shipped by.
    pub fn with_side_files(&self, names: &[String]) -> Result<Self> {
        let (lookups, tree) = names.split_at(self.settings.texts("lookup").len());
        self.amended(|settings| {
            if !lookups.is_empty() {
                settings.set("lookup", lookups.to_vec());
            }
            tree.iter().for_each(|tree| settings.set("tree", tree.as_str()));
        })
    }

    /// The plan for what comes after this job's mapper.
    pub fn merge_plan(&self) -> Result<Merge> {
        lower::merge(self.kind, &self.settings)
    }

    /// The surroundings of this process: what the options ask for, or else what suits the place.
    pub fn context(&self, shows_progress: bool) -> Context {
        self.context_for(task::is_in_container(), shows_progress)
    }

    /// The same for a process that is known to share a container with a JVM.
    pub fn task_context(&self) -> Context {
        self.context_for(true, false)
    }

    fn context_for(&self, is_contained: bool, shows_progress: bool) -> Context {
        let memory = self
            .memory
            .or(is_contained.then_some(CONTAINER_MEMORY))
            .or_else(cgroup::default_memory);
        let context = memory.map_or_else(Context::default, Context::with_memory);
        Context {
            threads: self.threads.unwrap_or(if is_contained { 1 } else { context.threads }),
            split: task::split(),
            observer: Arc::new(Reporter::new(shows_progress)),
            exits_next: true,
            ..context
        }
    }
}

/// The settings that make a job another job than this one.
fn particular_to_other_jobs(kind: JobKind) -> impl Iterator<Item = &'static str> {
    let of_rank = RANK.options.iter().filter(move |option| !option.jobs.contains(&kind));
    of_rank.map(|option| option.name).chain((!MEASURING.contains(&kind)).then_some(MEASURES_KEY))
}

/// One job file may serve a job and the later merge of its results, so only flags are refused.
fn refuse_flags_without_effect(kind: JobKind, flags: &Settings, all: &Settings) -> Result<()> {
    let lacks_path = kind == JobKind::Rank && !all.has("group-by-parent");
    let idle = options::all().find(|option| flags.has(option.name) && !option.jobs.contains(&kind));
    let refining = REFINING.names().find(|name| flags.has(name) && *name != ADD);
    if let Some(name) = refining.filter(|_| flags.is_on("partial")) {
        bail_usage!("--{name} can have no effect on the lines of --partial; give it to merge");
    } else if kind == JobKind::Rollup && flags.has("ascending") && !all.has("sort") {
        bail_usage!("--ascending needs --sort, or the job rank as the first argument");
    }
    match (kind, idle.map(|option| option.name)) {
        (JobKind::Merge, Some(name)) => {
            bail_usage!(
                "merge reads stored lines, not records, so --{name} can have no effect; give it to the job that stores them"
            )
        }
        (JobKind::Rank, Some(name @ ("path" | "levels" | "tree"))) => {
            bail_usage!(
                "--{name} can have no effect on rank, which takes a path by --group-by-parent"
            )
        }
        (_, Some(name)) => bail_usage!("--{name} can have no effect on {kind}"),
        _ => match PATHS.names().find(|name| lacks_path && flags.has(name)) {
            Some(name) => {
                bail_usage!("--{name} can have no effect on rank without --group-by-parent")
            }
            None => Ok(()),
        },
    }
}
