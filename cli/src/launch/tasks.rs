//! What a job asks of Hadoop. Both launchers share all of it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Command, value_parser};
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobKind, JobOptions, MEASURES_KEY, exit, task};
use pathroll_common::bail_usage;
use pathroll_common::plan::InputFormat;
use pathroll_reducer::format;

use super::replacement::MARK_SUCCESS;

pub const MAPPER: &str = "pathroll-mapper";
pub const REDUCER: &str = "pathroll-reducer";
pub const INPUT_FORMAT: &str = "mapred.input.format.class";

/// Where in the output folder failed tasks leave their messages.
pub const ERRORS: &str = "_errors";

/// A task takes seconds to start, and reads this much in about five. A terabyte makes 2,048.
const SPLIT: u64 = 512 << 20;

/// Up to here, one JVM is done before several would have started; and one reducer serves so much.
const SMALL: u64 = 2 << 30;

const MIN_SPLIT: &str = "mapreduce.input.fileinputformat.split.minsize";
const MAX_SPLIT: &str = "mapreduce.input.fileinputformat.split.maxsize";

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ClusterFlags {
    /// Files, folders or patterns to read
    #[arg(long, value_name = "URI", required = true, num_args = 1..)]
    pub input: Vec<String>,
    /// The folder for the result
    #[arg(long, value_name = "URI")]
    pub output: String,
    /// The number of reducers [default: one for every 2 GiB of input, under Oozie 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub reducers: Option<u32>,
    #[command(flatten)]
    pub dealing: Dealing,
    /// Hadoop's own options, such as -D name=value, which win over ours
    #[arg(last = true, value_name = "HADOOP OPTION")]
    pub hadoop: Vec<String>,
}

/// How files may be dealt out to tasks.
#[derive(Args, Clone, Copy, Default)]
#[command(about = None, long_about = None)]
pub struct Dealing {
    /// Give no file to two tasks, because quoted fields hold line ends
    #[arg(long)]
    pub whole_files: bool,
    /// Give no task two files, because it has to know the name of the one that it reads
    #[arg(skip)]
    pub keeps_files_apart: bool,
}

impl std::ops::BitOrAssign for Dealing {
    fn bitor_assign(&mut self, other: Self) {
        self.whole_files |= other.whole_files;
        self.keeps_files_apart |= other.keeps_files_apart;
    }
}

/// Hadoop's settings by name, in order.
pub type Properties = Vec<(String, String)>;

/// The sizes of the input files, where they are known.
#[derive(Clone, Copy)]
pub struct Volume {
    pub files: u64,
    pub largest: u64,
    pub stored: u64,
    /// An estimate, once decompressed.
    pub text: u64,
}

impl ClusterFlags {
    /// The user's `-D` settings, and their other options.
    pub fn user_options(&self) -> Result<(Properties, Vec<String>)> {
        let (mut properties, mut others, mut words) = (Vec::new(), Vec::new(), self.hadoop.iter());
        while let Some(word) = words.next() {
            let Some(joined) = word.strip_prefix("-D") else {
                others.push(word.clone());
                continue;
            };
            let setting =
                if joined.is_empty() { words.next().map_or("", String::as_str) } else { joined };
            let Some((name, value)) = setting.split_once('=') else {
                bail_usage!("-D {setting}: expected name=value")
            };
            properties.push((name.to_owned(), value.to_owned()));
        }
        Ok((properties, others))
    }

    /// Our settings for a job whose tasks leave messages in `errors`, then the user's.
    pub fn properties(
        &self,
        job: &JobOptions,
        volume: Option<Volume>,
        errors: &str,
    ) -> Result<Properties> {
        let (user, _) = self.user_options()?;
        let has = |names: &[&str]| user.iter().any(|(name, _)| names.contains(&name.as_str()));
        let mut ours = Properties::new();
        let mut set =
            |name: &str, value: &dyn ToString| ours.push((name.to_owned(), value.to_string()));
        set("mapreduce.job.name", &format!("pathroll {}", job.kind));
        set(task::ERROR_FOLDER, &errors);
        set("mapreduce.input.fileinputformat.input.dir.recursive", &true);
        // Else any format but the default one puts an offset before each line.
        set("stream.map.input.ignoreKey", &true);
        // Else a long list of inputs overflows a task's environment.
        set("stream.jobconf.truncate.limit", &20_000);

        // Hadoop counts stored bytes, and the work goes by text.
        let in_stored = |text: u64| {
            volume.map_or(text, |volume| text / (volume.text / volume.stored.max(1)).max(1))
        };
        let is_small = volume.is_some_and(|volume| volume.text <= SMALL);
        let split = in_stored(if is_small { SMALL } else { SPLIT });
        let are_many = volume
            .is_none_or(|volume| volume.files > 1 && volume.stored / volume.files < split / 2);
        let chooses_splits =
            has(&[MIN_SPLIT, "mapred.min.split.size", "mapreduce.job.maps", "mapred.map.tasks"]);
        let limits_splits = has(&[MAX_SPLIT, "mapred.max.split.size"]);
        // No block is smaller than this, so combining cuts no such file.
        let may_cut =
            volume.is_none_or(|volume| volume.largest > 1 << 20) || chooses_splits || limits_splits;
        let Dealing { whole_files, keeps_files_apart } = self.dealing;
        let format = job.plan.scan().and_then(|scan| scan.reading.format);
        if format.is_some_and(InputFormat::is_columnar) {
            // A task fetches its file by name. Hadoop still looks for lines in it: these two make it
            // find few, and drop each as too long.
            set(MIN_SPLIT, &i64::MAX);
            set("textinputformat.record.delimiter", &"%~");
            set("mapreduce.input.linerecordreader.line.maxlength", &1);
        } else if whole_files && (may_cut || keeps_files_apart) {
            set(MIN_SPLIT, &i64::MAX);
        } else if !keeps_files_apart && (limits_splits || (are_many && !chooses_splits)) {
            set(INPUT_FORMAT, &"org.apache.hadoop.mapred.lib.CombineTextInputFormat");
            set(MAX_SPLIT, &split);
        } else if !chooses_splits {
            set(MIN_SPLIT, &split);
        }
        set("mapreduce.job.ubertask.enable", &true);
        set("mapreduce.job.ubertask.maxbytes", &in_stored(SMALL));

        if job.kind == JobKind::Expand {
            set("mapreduce.job.reduces", &0);
            // Else Hadoop adds a tab to a line that has none. Oozie reads only the second setting.
            set("stream.map.output", &"keyonlytext");
            set(
                "stream.map.output.reader.class",
                &"org.apache.hadoop.streaming.io.KeyOnlyTextOutputReader",
            );
        } else {
            let needed = volume.map_or(1, |volume| volume.text.div_ceil(SMALL).clamp(1, 999));
            set("mapreduce.job.reduces", &self.reducers.map_or(needed, u64::from));
            // Our mappers write little, so early reducers would only hold containers.
            set("mapreduce.job.reduce.slowstart.completedmaps", &1);
            // Only that mark tells `merge` and `view` that the parts are all there.
            set(MARK_SUCCESS, &true);
            if job.presentation.format.as_deref() == Some("jsonl") && !job.presentation.partial {
                set(task::OUTPUT_SEPARATOR, &'{');
            }
        }
        ours.retain(|(name, _)| !has(&[name]));
        Ok([ours, user].concat())
    }
}

/// What Hadoop runs.
pub struct Commands {
    pub mapper: String,
    pub combiner: Option<String>,
    pub reducer: Option<String>,
}

/// The commands of a job that tasks read from `source`.
///
/// A mapper merges its own spills several times as fast as Hadoop can through a combiner. It then
/// writes each key once, which leaves a combiner nothing to do.
pub fn commands(job: &JobOptions, source: &str) -> Commands {
    let [mapper, reducer] = [MAPPER, REDUCER].map(|program| format!("./{program} --job {source}"));
    if job.kind == JobKind::Expand {
        Commands { mapper, combiner: None, reducer: None }
    } else if job.settings.is_on("no-combine") {
        Commands { mapper, combiner: Some(format!("{reducer} --partial")), reducer: Some(reducer) }
    } else {
        Commands { mapper: format!("{mapper} --sorted"), combiner: None, reducer: Some(reducer) }
    }
}

/// Whether the output is one that `view` reads, and so should hold a copy of its job.
pub fn leaves_copy(job: &JobOptions) -> bool {
    matches!(job.kind, JobKind::Rollup | JobKind::Merge) && !job.presentation.partial
}

/// The job's side files, each with a plain name to ship it by. That keeps its suffix, which may tell its format.
pub fn side_files(job: &JobOptions) -> Vec<(PathBuf, String)> {
    let name = |(file, number): (PathBuf, usize)| {
        let suffix = file
            .extension()
            .and_then(|it| it.to_str())
            .filter(|it| it.chars().all(|it| it.is_ascii_alphanumeric()));
        let name = format!("table-{number}.{}", suffix.unwrap_or("txt"));
        (file, name)
    };
    job.side_files().into_iter().zip(1..).map(name).collect()
}

/// The job as its tasks get it.
pub fn for_tasks(job: &JobOptions) -> Result<JobOptions> {
    Ok(job.with_side_files(&Vec::from_iter(side_files(job).into_iter().map(|(_, name)| name)))?)
}

/// The mapper and the reducer, which are installed beside this program.
pub fn binaries() -> Result<[PathBuf; 2]> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let binaries = [MAPPER, REDUCER].map(|name| program.with_file_name(name));
    for binary in &binaries {
        ensure!(
            binary.is_file(),
            "{} is missing; keep all three binaries in one folder",
            binary.display()
        );
    }
    Ok(binaries)
}

/// The command line of a launcher that is called by this `name`, and has these `operands`.
pub fn command_line(command: Command, name: &str, operands: &str) -> CommandLine {
    let about = command.get_about().map(|about| about.to_string().replace("{name}", name));
    let command = command
        .name(name.replace(' ', "-"))
        .about(about.unwrap_or_default())
        .override_usage(format!("{name} [JOB] [OPTIONS] {operands}"));
    CommandLine::new(command, format::names(|format| format.comes_in_parts))
}

/// Checks the job's format, lets `launch` work, and then says how to load the result, which the
/// tasks cannot tell the user.
pub fn with_format(job: &JobOptions, launch: impl FnOnce(JobOptions) -> Result<()>) -> Result<()> {
    if job.settings.is_on("null") {
        bail_usage!("a cluster gives its tasks lines, so --null works only on one machine");
    } else if job.settings.is_on("inclusive") {
        bail_usage!("--inclusive has to see all records, so it works only on one machine");
    }
    format::check_parts(&job.presentation)?;
    let command = pathroll_reducer::check(&job.plan, &job.presentation)?;
    // The copy of the job then tells `view` what the default measure is.
    let is_counting = job.kind == JobKind::Rollup
        && !job.settings.has(MEASURES_KEY)
        && job.settings.has("derive");
    launch(job.amended(|settings| {
        if is_counting {
            settings.set(MEASURES_KEY, "count")
        }
    })?)?;
    command.inspect(|command| exit::note(format_args!("load the result with {command}")));
    Ok(())
}
