//! What the launcher learns of input and output before it submits a job.

use std::collections::{HashMap, HashSet};
use std::thread;

use anyhow::{Context, Result, bail};
use pathroll_command::task::literally;
use pathroll_common::bail_usage;
use pathroll_common::input::Sample;
use pathroll_common::input::files::{self, JOB_COPY, SUCCESS};
use pathroll_common::plan::InputFormat;
use pathroll_mapper::source::inventory::Delivery;
use tempfile::TempPath;

use super::files::{ClusterFiles, Listed, is_compressed};
use super::tasks::Volume;

/// What the launcher has learned.
pub struct Survey {
    /// The files that Hadoop will read.
    pub files: Vec<Listed>,
    /// Those that it skips.
    hidden: Vec<Listed>,
    /// What the output holds, if it exists.
    pub old_output: Option<Vec<Listed>>,
    pub sample: Sample,
    /// For Parquet and ORC, a local copy of the file that the sample names.
    pub copy: Option<TempPath>,
}

/// Each question may start a JVM, so all are asked at once, and the first input is read in case it is
/// a file.
pub fn survey(
    cluster: &dyn ClusterFiles,
    inputs: &[String],
    output: Option<&str>,
) -> Result<Survey> {
    let first = inputs.first().context("the manifest lists no files")?;
    let patterns: Vec<_> =
        inputs.iter().filter(|input| literally(input) != **input).map(String::as_str).collect();
    let (listed, matched, old_output, head) = thread::scope(|scope| {
        let old_output = scope
            .spawn(|| output.map_or(Ok(None), |output| cluster.list_if_there(&literally(output))));
        let matched = scope.spawn(|| {
            if patterns.is_empty() { Ok(Vec::new()) } else { cluster.matches(&patterns) }
        });
        let head = scope.spawn(|| patterns.is_empty().then(|| cluster.head(first).ok()).flatten());
        let listed = cluster.list(inputs);
        (
            listed,
            matched.join().expect("no panic"),
            old_output.join().expect("no panic"),
            head.join().expect("no panic"),
        )
    });
    let (hidden, files) = part_hidden(listed.context("cannot read the input")?, &matched?);
    let mut seen = HashSet::new();
    if let Some(file) = files.iter().find(|file| !seen.insert(&file.path)) {
        bail_usage!("--input names {} twice, and it would be counted twice", file.path);
    } else if let Some(file) = hidden
        .iter()
        .find(|file| files.is_empty() && file.size > 0 && !file.path.ends_with(JOB_COPY))
    {
        bail!(
            "there is nothing to read but {}, and Hadoop skips names that start with _ or .",
            file.path
        );
    }
    let sample = sample(cluster, &files, (first, head))?;
    // ORC may go on as text does, and then only its end tells.
    let may_be_columnar =
        sample.text.starts_with(b"ORC") || InputFormat::of_content(&sample.text, &[]).is_some();
    let copy = may_be_columnar.then(|| cluster.fetch(&literally(&sample.name)));
    Ok(Survey { files, hidden, old_output: old_output?, sample, copy: copy.transpose()? })
}

/// Parts a listing into the files that Hadoop skips and those that it reads. The listing lacks the
/// folders that a pattern has `matched`, so they come apart.
fn part_hidden(mut listed: Vec<Listed>, matched: &[Listed]) -> (Vec<Listed>, Vec<Listed>) {
    let folders =
        matched.iter().chain(&listed).filter(|entry| entry.is_folder && entry.is_hidden());
    let folders: HashSet<_> = folders.map(|folder| folder.path.clone()).collect();
    let is_in_one =
        |path: &str| path.match_indices('/').any(|(end, _)| folders.contains(&path[..end]));
    listed.retain(|entry| !entry.is_folder);
    listed.into_iter().partition(|file| file.is_hidden() || is_in_one(&file.path))
}

/// The first lines of the first files. Those of one file may be `known` already.
fn sample(
    cluster: &dyn ClusterFiles,
    files: &[Listed],
    mut known: (&String, Option<Vec<u8>>),
) -> Result<Sample> {
    let mut sample = Sample { name: known.0.clone(), ..Sample::default() };
    // `hadoop fs` cannot name a file that has a colon in its name, although tasks can read it.
    let has_colon =
        |file: &Listed| file.path.rsplit('/').next().is_some_and(|name| name.contains(':'));
    let filled = || files.iter().filter(|file| file.size > 0);
    for file in filled().filter(|file| !has_colon(file)) {
        let head = known.1.take().filter(|_| file.path == *known.0);
        sample.extend(
            0,
            file.path.clone(),
            &head.map_or_else(|| cluster.head(&literally(&file.path)), Ok)?,
        );
        if sample.is_enough() {
            return Ok(sample);
        }
    }
    match filled().find(|file| has_colon(file)).filter(|_| sample.is_blank()) {
        Some(file) => bail!(
            "hadoop fs cannot read {}, since its name has a colon; add a file whose name has none",
            file.path
        ),
        None => Ok(sample),
    }
}

impl Survey {
    /// Fails if a file of an inventory has another size than its manifest says.
    pub fn check_sizes(&self, delivery: &Delivery) -> Result<()> {
        let name = |path: &str| path.rsplit('/').next().map(str::to_owned);
        let found: HashMap<_, _> = self.files.iter().map(|file| (name(&file.path), file)).collect();
        Ok(delivery.files.iter().try_for_each(|listed| match found.get(&name(&listed.name)) {
            Some(file) => listed.check_size(&file.path, file.size),
            None => Ok(()),
        })?)
    }

    /// Fails if the input has parts of a job that did not finish.
    pub fn refuse_unfinished(&self, inputs: &[String]) -> Result<()> {
        let finished: HashSet<_> =
            self.hidden.iter().filter_map(|file| file.path.strip_suffix(SUCCESS)).collect();
        let is_unfinished = |file: &&Listed| {
            let (folder, name) =
                file.path.split_at(file.path.rfind('/').map_or(0, |slash| slash + 1));
            let is_named = inputs.iter().any(|input| {
                input.rsplit('/').next().is_some_and(|last| last.starts_with("part-"))
            });
            files::is_part(name.as_bytes()) && !finished.contains(folder) && !is_named
        };
        self.files
            .iter()
            .find(is_unfinished)
            .map_or(Ok(()), |file| Err(files::unfinished(&file.path).into()))
    }
}

/// One file has many spellings: relative, with a host, through a mount table. So a file is known by
/// its size, its time, and its own and its folder's name.
pub fn refuse_overlap(old_output: &[Listed], inputs: &[Listed], output: &str) -> Result<()> {
    let names = |file: &Listed| {
        file.path
            .rsplit('/')
            .take(2)
            .take_while(|name| !matches!(*name, "." | ".."))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let stamps: HashSet<_> = old_output.iter().map(|file| (file.size, &file.modified)).collect();
    for input in inputs {
        let is_same = |old: &Listed| {
            (old.size, &old.modified) == (input.size, &input.modified)
                && names(old).iter().zip(names(input)).all(|(a, b)| *a == b)
        };
        let is_alike =
            stamps.contains(&(input.size, &input.modified)) && old_output.iter().any(is_same);
        if is_alike || input.path.starts_with(&format!("{output}/")) {
            bail_usage!(
                "--output {output} holds the input {}, which --overwrite would delete; name another --output",
                input.path
            );
        }
    }
    Ok(())
}

pub fn volume(files: &[Listed]) -> Volume {
    let text = |file: &Listed| file.size * if is_compressed(&file.path) { 5 } else { 1 };
    let sizes = || files.iter().map(|file| file.size);
    Volume {
        files: files.len() as u64,
        largest: sizes().max().unwrap_or(0),
        stored: sizes().sum(),
        text: files.iter().map(text).sum(),
    }
}
