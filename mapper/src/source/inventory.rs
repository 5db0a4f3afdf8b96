//! An S3 Inventory delivery, whose `manifest.json` names its columns and its files.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::input::files::STANDARD_INPUT;
use pathroll_common::plan::{InputFormat, Reading};
use pathroll_common::{bail_data, bail_usage, data_error};
use serde_json::Value;

const MANIFEST: &str = "manifest.json";

/// If the options say that the inputs are manifests on this machine, returns the files that they
/// list, and adds what they say of those to the `reading`.
pub(super) fn list(inputs: &[PathBuf], reading: &mut Reading) -> Result<Option<Vec<PathBuf>>> {
    let mut names: Vec<_> = inputs.iter().map(|name| name.display().to_string()).collect();
    names.extend(names.is_empty().then(|| STANDARD_INPUT.to_owned()));
    if !are_manifests(reading, &names) {
        return Ok(None);
    }
    let delivery =
        Delivery::read(&names, |name| fs::read(name).or_fail(|| format!("cannot read {name}")))?;
    if let Some(columns) = &delivery.columns {
        reading.heading.name_columns(columns);
    }
    let copy = |file: &DataFile| {
        let copy = find_copy(&file.name);
        copy.metadata().map_or(Ok(()), |about| file.check_size(&copy.display(), about.len()))?;
        Ok(copy)
    };
    delivery.files.iter().map(copy).collect::<Result<_>>().map(Some)
}

/// A copy of a delivery often has the files, or `data`, beside the manifest instead.
fn find_copy(file: &str) -> PathBuf {
    let places = ["/../data/", "/data/", "/"].map(|place| file.replace("/../data/", place));
    places.iter().find(|place| Path::new(place).exists()).unwrap_or(&places[0]).into()
}

/// Whether the inputs are to be read as manifests. Data files can stand alone if they name their
/// columns, or if `--columns` does.
pub fn are_manifests(reading: &Reading, inputs: &[String]) -> bool {
    let is_data = |name: &String| match reading.heading.columns {
        _ if name.ends_with(".parquet") || name.ends_with(".orc") => true,
        Some(_) => name.contains(".csv") || name == STANDARD_INPUT,
        None => false,
    };
    reading.manifest
        && !reading.format.is_some_and(InputFormat::is_columnar)
        && !inputs.iter().all(is_data)
}

/// What some manifests say.
#[derive(Debug, Default)]
pub struct Delivery {
    /// For CSV, the names of the columns, with commas between them. Other formats hold their own.
    pub columns: Option<String>,
    /// The data files.
    pub files: Vec<DataFile>,
}

/// One file of a delivery.
#[derive(Debug)]
pub struct DataFile {
    /// Where it is.
    pub name: String,
    /// Its bytes, if the manifest says.
    size: Option<u64>,
}

impl DataFile {
    /// Fails unless the copy that was `found` has the size that the manifest gives.
    pub fn check_size(&self, found: &dyn Display, size: u64) -> Result<()> {
        match self.size {
            Some(listed) if listed != size => {
                bail_data!(
                    "{found} has {size} bytes, but its manifest says {listed}; copy it again"
                )
            }
            _ => Ok(()),
        }
    }
}

impl Delivery {
    /// Reads the manifests that `inputs` are or hold, wherever `read` finds them.
    pub fn read(inputs: &[String], read: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Self> {
        let mut delivery = Self::default();
        for (index, input) in inputs.iter().enumerate() {
            let name = locate(input)?;
            let Self { columns, files } = parse(&read(&name)?)
                .map_err(|cause| data_error!("{name} is no manifest of S3 Inventory: {cause}"))?;
            if index > 0 && columns != delivery.columns {
                bail_data!(
                    "{name} has other columns than the first manifest; a job has one layout"
                );
            }
            // A delivery's folder stands beside `data`.
            let folder = name.rsplit_once('/').map_or(".", |(folder, _)| folder);
            delivery.files.extend(files.into_iter().map(|DataFile { name: key, size }| {
                let name = format!("{folder}/../data/{}", key.rsplit('/').next().unwrap_or(&key));
                DataFile { name, size }
            }));
            delivery.columns = columns;
        }
        Ok(delivery)
    }
}

/// The manifest that an input is, or holds.
fn locate(input: &str) -> Result<String> {
    let input = input.trim_end_matches('/');
    if input.rsplit('/').next() == Some("data") {
        bail_usage!(
            "{input} holds the files of every delivery, which would count each object many times; name one delivery's {MANIFEST}"
        );
    } else if input.contains(".csv") || input == STANDARD_INPUT {
        bail_usage!(
            "an inventory file does not name its columns; name the delivery's {MANIFEST}, or give --columns"
        );
    }
    Ok(if input.ends_with(".json") { input.to_owned() } else { format!("{input}/{MANIFEST}") })
}

fn parse(text: &[u8]) -> Result<Delivery, String> {
    let manifest: Value = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    let columns = match manifest["fileFormat"].as_str().unwrap_or("csv").to_lowercase().as_str() {
        "csv" => Some(manifest["fileSchema"].as_str().ok_or("it has no fileSchema")?.to_owned()),
        "parquet" | "orc" => None,
        other => return Err(format!("its files are {other}, and not CSV, Parquet or ORC")),
    };
    let files = manifest["files"].as_array().ok_or("it lists no files")?.iter().map(|file| {
        Some(DataFile { name: file["key"].as_str()?.to_owned(), size: file["size"].as_u64() })
    });
    Ok(Delivery { columns, files: files.collect::<Option<_>>().ok_or("a file has no key")? })
}
