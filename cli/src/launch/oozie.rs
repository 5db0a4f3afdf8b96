//! `pathroll oozie`: writes a workflow with one streaming action, and all that it ships.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobOptions, task};
use pathroll_common::bail_usage;
use pathroll_common::context::{self, Split};
use pathroll_common::input::files::JOB_COPY;
use pathroll_common::input::{Input, Sample};
use pathroll_common::plan::ColumnName;
use pathroll_evaluator::needs::Needs;
use pathroll_mapper::side_files;
use pathroll_mapper::source::{columnar_format, inventory};
use quick_xml::escape::partial_escape;

use super::pin::pin;
use super::tasks::{self, ClusterFlags, ERRORS, MAPPER, REDUCER};

const ABOUT: &str = "\
Writes an Oozie application that runs a job: put the folder on HDFS, and submit its job.properties.

  $ {name} --sum size --sample listing.csv --app usage --input /data/listing --output /results/usage

The first argument may name the job: rollup (the default), expand, merge or rank.";

const JOB_FILE: &str = "job.toml";

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    app: PathBuf,
    /// A local file that starts as the input does; its layout is pinned for all tasks
    #[arg(long, value_name = "FILE")]
    sample: Option<PathBuf>,
    /// For job.properties
    #[arg(long, value_name = "URI", default_value = "hdfs://localhost:8020")]
    name_node: String,
    /// For job.properties
    #[arg(long, value_name = "HOST:PORT", default_value = "localhost:8032")]
    resource_manager: String,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn command_line(name: &str) -> CommandLine {
    tasks::command_line(
        Arguments::command(),
        name,
        "--app DIR --input URI... --output URI [-- -D name=value ...]",
    )
}

/// Runs the launcher that is called by this `name`.
pub fn run(name: &str, arguments: &[OsString]) -> Result<()> {
    let Some((job, own)) = command_line(name).parse(arguments)? else { return Ok(()) };
    tasks::with_format(&job, |job| prepare(job, own))
}

fn prepare(mut job: JobOptions, mut arguments: Arguments) -> Result<()> {
    let cluster = &mut arguments.cluster;
    check_paths(cluster)?;
    if let Some(option) = cluster.user_options()?.1.first() {
        bail_usage!("an Oozie action takes only -D name=value after --, not {option}");
    } else if job
        .plan
        .scan()
        .is_some_and(|scan| inventory::are_manifests(&scan.reading, &cluster.input))
    {
        bail_usage!(
            "an Oozie action cannot read a manifest; give its fileSchema as --columns, and the delivery's .csv.gz files as --input"
        );
    }
    if let Some(file) = &arguments.sample {
        let (pinned, dealing) = pin(&job, &sample(file)?, Some(file))?;
        job = pinned;
        cluster.dealing |= dealing;
    } else if let Some(column) = unnamed_column(&job)? {
        bail_usage!(
            "a task sees no header, so no column is named '{column}'; give --sample or --columns"
        );
    }

    let workflow = include_str!("workflow.xml").replace("@ACTION@\n", &action(&job, cluster)?);
    let app = &arguments.app;
    let texts = [
        ("workflow.xml", workflow),
        ("job.properties", job_properties(&arguments)?),
        (JOB_FILE, tasks::for_tasks(&job)?.settings.to_string()),
    ];
    let is_ours = fs::read_to_string(app.join(texts[0].0))
        .is_ok_and(|text| text.contains(r#"<action name="pathroll">"#));
    if let Some((name, _)) = texts.iter().find(|(name, _)| !is_ours && app.join(name).exists()) {
        bail_usage!(
            "{} is not part of an application that pathroll wrote; name another --app",
            app.join(name).display()
        );
    }
    write_app(app, &job, &texts).with_context(|| format!("cannot write to {}", app.display()))
}

/// The start of a local file, as a task will get it.
fn sample(file: &Path) -> Result<Sample> {
    if columnar_format(file).is_some() {
        return Ok(Sample { name: file.display().to_string(), ..Sample::default() });
    }
    // In a task's context, UTF-16 is not decoded.
    let context = context::Context { split: Some(Split::default()), ..Default::default() };
    Ok(Input::new(vec![file.to_owned()], &context).sample()?)
}

/// A column that the job asks for by a name which only a header could give.
fn unnamed_column(job: &JobOptions) -> Result<Option<ColumnName>> {
    let named = Needs::of(&*side_files::resolve(&job.plan)?)?.named().next().cloned();
    Ok(named.filter(|_| !job.settings.has("columns") && !job.settings.has("regex")))
}

fn write_app(app: &Path, job: &JobOptions, texts: &[(&str, String)]) -> Result<()> {
    fs::create_dir_all(app)?;
    let binaries = tasks::binaries()?.into_iter().zip([MAPPER, REDUCER].map(str::to_owned));
    for (file, name) in binaries.chain(tasks::side_files(job)) {
        if app.join(&name).canonicalize().ok() != Some(file.canonicalize()?) {
            fs::copy(file, app.join(name))?;
        }
    }
    texts.iter().try_for_each(|(name, text)| Ok(fs::write(app.join(name), text)?))
}

/// Says at once what the workflow's own check would refuse, as far as no variable hides it.
fn check_paths(cluster: &ClusterFlags) -> Result<()> {
    let path = |uri: &str| {
        let uri = uri.strip_prefix("${nameNode}").unwrap_or(uri);
        let path = uri
            .split_once("://")
            .map_or(uri, |(_, rest)| &rest[rest.find('/').unwrap_or(rest.len())..]);
        if !path.starts_with(['/', '$'])
            || path.contains("//")
            || path.split('/').any(|name| matches!(name, "." | ".."))
        {
            bail_usage!("'{uri}' must be an absolute path, without //, . or ..");
        }
        anyhow::Ok(format!("{}/", path.trim_end_matches('/')))
    };
    let output = path(&cluster.output)?;
    let is_plain = |character: char| character.is_alphanumeric() || "/_.=+@~-".contains(character);
    if output == "/" || !(output.contains("${") || output.chars().all(is_plain)) {
        bail_usage!(
            "Oozie deletes --output before each run, so it must be a folder whose names have only letters, digits and _.=+@~-"
        );
    }
    for input in &cluster.input {
        let path = path(input)?;
        let fixed = path
            .replace("${", "$")
            .find(['*', '?', '[', '{', '\\'])
            .map_or(&path[..], |at| &path[..path.floor_char_boundary(at)]);
        if path.starts_with(&output) || output.starts_with(fixed) {
            bail_usage!(
                "Oozie deletes --output before each run, and it overlaps the input {input}; name another --output"
            );
        }
    }
    Ok(())
}

/// The part of the action that depends on the job.
fn action(job: &JobOptions, cluster: &ClusterFlags) -> Result<String> {
    // No user's text has a NUL, so it can stand for the one variable that is ours.
    const OUTPUT: &str = "\0";
    let text = |text: &str| {
        partial_escape(text.replace("${", "${'$'}{").replace("#{", "${'#'}{"))
            .replace(OUTPUT, "${output}")
    };
    let tasks::Commands { mapper, combiner, reducer } = tasks::commands(job, JOB_FILE);
    let mut properties = cluster.properties(job, None, &format!("{OUTPUT}/{ERRORS}"))?;
    let mut xml = format!("      <streaming>\n        <mapper>{mapper}</mapper>\n");
    if let Some(reducer) = reducer {
        writeln!(xml, "        <reducer>{reducer}</reducer>")?;
    }
    if let Some(combiner) = combiner {
        let class = (
            "mapred.combiner.class".to_owned(),
            "org.apache.hadoop.streaming.PipeCombiner".to_owned(),
        );
        properties.splice(0..0, [class, ("stream.combine.streamprocessor".to_owned(), combiner)]);
    }
    xml += "      </streaming>\n      <configuration>\n";
    if tasks::leaves_copy(job) {
        properties.push((task::JOB_COPY_TARGET.to_owned(), format!("{OUTPUT}/{JOB_COPY}")));
    }
    let paths = [
        (task::NOW, "${empty wf:conf('now') ? timestamp() : wf:conf('now')}"),
        ("mapreduce.input.fileinputformat.inputdir", "${input}"),
        ("mapreduce.output.fileoutputformat.outputdir", "${output}"),
    ];
    let paths = paths.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
    for (name, value) in
        paths.chain(properties.iter().map(|(name, value)| (text(name), text(value))))
    {
        if format!("{name}{value}").contains(char::is_control) {
            bail_usage!("Oozie cannot carry the control character in -D {name}");
        }
        writeln!(xml, "        <property><name>{name}</name><value>{value}</value></property>")?;
    }
    xml += "      </configuration>\n";
    let tables = tasks::side_files(job).into_iter().map(|(_, name)| name);
    for file in [MAPPER, REDUCER, JOB_FILE].map(str::to_owned).into_iter().chain(tables) {
        writeln!(xml, "      <file>{file}</file>")?;
    }
    Ok(xml)
}

fn job_properties(
    Arguments { app, name_node, resource_manager, cluster, .. }: &Arguments,
) -> Result<String> {
    let qualified = |uri: &str| {
        format!(
            "{}{}",
            if uri.starts_with('/') { "${nameNode}" } else { "" },
            uri.trim_end_matches('/')
        )
    };
    // In this setting, Hadoop takes a backslash to protect a comma or another backslash.
    let inputs: Vec<_> = cluster
        .input
        .iter()
        .map(|input| qualified(input).replace('\\', "\\\\").replace(',', "\\,"))
        .collect();
    let folder = std::path::absolute(app)?;
    let home = format!(
        "${{nameNode}}/user/${{user.name}}/{}",
        folder.file_name().unwrap_or_default().display()
    );
    let mut text = String::new();
    for (name, value) in [
        ("nameNode", name_node.as_str()),
        ("resourceManager", resource_manager),
        ("oozie.wf.application.path", &home),
        ("oozie.use.system.libpath", "true"),
        ("input", &inputs.join(",")),
        ("output", &qualified(&cluster.output)),
    ] {
        // Java reads these files as Latin-1, with escapes.
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') if byte != b'\\' => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        writeln!(text, "{name}={}", value.encode_utf16().map(escape).collect::<String>())?;
    }
    Ok(text)
}
