//! An S3 Inventory delivery, whose `manifest.json` names its columns and its files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pathroll_common::input::files::STANDARD_INPUT;
use pathroll_common::job::{Job, JobKind};
use pathroll_common::usage;
use serde_json::Value;

const NAME: &str = "manifest.json";

pub fn is_manifest(name: &str) -> bool {
    name.ends_with(".json")
}

/// Whether the inputs are to be read as manifests. Data files can stand alone if `--columns` is given.
pub fn is_wanted<'a>(job: &Job, mut inputs: impl Iterator<Item = &'a str>) -> bool {
    job.flags.reading.manifest
        && job.kind != JobKind::Merge
        && (job.flags.reading.columns.is_none()
            || inputs.any(|name| !name.contains(".csv") && name != STANDARD_INPUT))
}

/// The manifest that an input is, or holds.
pub fn locate(input: &str) -> Result<String> {
    let input = input.trim_end_matches('/');
    if input.rsplit('/').next() == Some("data") {
        usage!(
            "{input} holds the files of every delivery, which would count each object many times; name one delivery's {NAME}"
        );
    } else if input.contains(".csv") || input == STANDARD_INPUT {
        usage!(
            "an inventory file does not name its columns; name the delivery's {NAME}, or give --columns"
        );
    }
    Ok(if is_manifest(input) { input.to_owned() } else { format!("{input}/{NAME}") })
}

/// Gives the job the columns of some manifests, each a name and a text, and lists their files.
pub fn apply(job: &Job, manifests: &[(String, Vec<u8>)]) -> Result<(Job, Vec<String>)> {
    let (mut columns, mut files) = (None, Vec::new());
    for (name, text) in manifests {
        let (schema, keys) =
            parse(text).with_context(|| format!("{name} is no manifest of S3 Inventory in CSV"))?;
        ensure!(
            *columns.get_or_insert(schema.clone()) == schema,
            "{name} has other columns than the first manifest; a job has one layout"
        );
        // A delivery's folder stands beside `data`.
        let folder = name.rsplit_once('/').map_or(".", |(folder, _)| folder);
        files.extend(
            keys.iter()
                .map(|key| format!("{folder}/../data/{}", key.rsplit('/').next().unwrap_or(key))),
        );
    }
    let job = job.amended(|settings| {
        settings.remove("manifest");
        settings.set("columns", columns.unwrap_or_default());
    })?;
    Ok((job, files))
}

fn parse(text: &[u8]) -> Result<(String, Vec<String>)> {
    let manifest: Value = serde_json::from_slice(text)?;
    if let Some(format) =
        manifest["fileFormat"].as_str().filter(|format| !format.eq_ignore_ascii_case("csv"))
    {
        bail!("its files are {format}; configure the inventory as CSV");
    }
    let columns = manifest["fileSchema"].as_str().context("it has no fileSchema")?;
    let keys = manifest["files"]
        .as_array()
        .context("it lists no files")?
        .iter()
        .map(|file| file["key"].as_str().map(str::to_owned));
    Ok((columns.to_owned(), keys.collect::<Option<_>>().context("a file has no key")?))
}

/// Reads manifests on this machine.
pub fn apply_local(job: &Job, inputs: &[PathBuf]) -> Result<(Job, Vec<PathBuf>)> {
    let read = |input: &PathBuf| {
        let name = locate(&input.to_string_lossy())?;
        fs::read(&name).with_context(|| format!("cannot read {name}")).map(|text| (name, text))
    };
    let (job, files) = apply(job, &inputs.iter().map(read).collect::<Result<Vec<_>>>()?)?;
    // A copy often has the files, or `data`, beside the manifest instead.
    let places = |file: &String| {
        [file.clone(), file.replace("/../data/", "/data/"), file.replace("/../data/", "/")]
    };
    let find = |file: &String| {
        places(file)
            .into_iter()
            .find(|place| Path::new(place).exists())
            .unwrap_or_else(|| file.clone())
            .into()
    };
    Ok((job, files.iter().map(find).collect()))
}
