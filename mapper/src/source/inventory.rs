//! An S3 Inventory delivery, whose `manifest.json` names its columns and its files.

use std::fs;
use std::path::{Path, PathBuf};

use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::input::files::STANDARD_INPUT;
use pathroll_common::plan::Reading;
use pathroll_common::{bail_data, bail_usage, data_error};
use serde_json::Value;

use super::delimited;
use super::traits::{Request, Source};

const MANIFEST: &str = "manifest.json";

/// Opens manifests on this machine, if the options say that the inputs are some.
pub(super) fn open<'a>(request: &Request<'a>) -> Result<Option<Box<dyn Source + 'a>>> {
    let mut names: Vec<_> = request.inputs.iter().map(|name| name.display().to_string()).collect();
    names.extend(names.is_empty().then(|| STANDARD_INPUT.to_owned()));
    if !are_manifests(&request.scan.reading, &names) {
        return Ok(None);
    }
    let delivery =
        Delivery::read(&names, |name| fs::read(name).or_fail(|| format!("cannot read {name}")))?;
    let mut reading = request.scan.reading.clone();
    reading.heading.name_columns(&delivery.columns);
    let files = delivery.files.iter().map(|file| find_copy(file)).collect();
    delimited::open_files(request, reading, files).map(Some)
}

/// A copy of a delivery often has the files, or `data`, beside the manifest instead.
fn find_copy(file: &str) -> PathBuf {
    let places = ["/../data/", "/data/", "/"].map(|place| file.replace("/../data/", place));
    places.iter().find(|place| Path::new(place).exists()).unwrap_or(&places[0]).into()
}

/// Whether the inputs are to be read as manifests. Data files can stand alone if `--columns` is given.
pub fn are_manifests(reading: &Reading, inputs: &[String]) -> bool {
    let is_data = |name: &String| name.contains(".csv") || name == STANDARD_INPUT;
    reading.manifest && (reading.heading.columns.is_none() || !inputs.iter().all(is_data))
}

/// What some manifests say.
#[derive(Debug, Default)]
pub struct Delivery {
    /// The names of the columns, with commas between them.
    pub columns: String,
    /// The data files.
    pub files: Vec<String>,
}

impl Delivery {
    /// Reads the manifests that `inputs` are or hold, wherever `read` finds them.
    pub fn read(inputs: &[String], read: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Self> {
        let mut delivery = Self::default();
        for (index, input) in inputs.iter().enumerate() {
            let name = locate(input)?;
            let Self { columns, files } = parse(&read(&name)?).map_err(|cause| {
                data_error!("{name} is no manifest of S3 Inventory in CSV: {cause}")
            })?;
            if index > 0 && columns != delivery.columns {
                bail_data!(
                    "{name} has other columns than the first manifest; a job has one layout"
                );
            }
            // A delivery's folder stands beside `data`.
            let folder = name.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let place = |key: &String| {
                format!("{folder}/../data/{}", key.rsplit('/').next().unwrap_or(key))
            };
            delivery.files.extend(files.iter().map(place));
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
    if let Some(format) =
        manifest["fileFormat"].as_str().filter(|format| !format.eq_ignore_ascii_case("csv"))
    {
        return Err(format!("its files are {format}; configure the inventory as CSV"));
    }
    let columns = manifest["fileSchema"].as_str().ok_or("it has no fileSchema")?.to_owned();
    let files = manifest["files"].as_array().ok_or("it lists no files")?;
    let keys = files.iter().map(|file| file["key"].as_str().map(str::to_owned));
    Ok(Delivery { columns, files: keys.collect::<Option<_>>().ok_or("a file has no key")? })
}
