//! What the launcher learns of input and output before it submits a job.

use std::collections::HashSet;
use std::thread;

use anyhow::{Context, Result};
use pathroll_command::task::literally;
use pathroll_common::bail_usage;
use pathroll_common::input::Sample;

use super::client::{Hadoop, Listed};
use super::tasks::Volume;

/// What the launcher has learned.
pub struct Survey {
    /// The files that Hadoop will read.
    pub files: Vec<Listed>,
    /// What the output holds, if it exists.
    pub old_output: Option<Vec<Listed>>,
    pub sample: Sample,
}

/// Each question starts a JVM, so all are asked at once, and the first input is read in case it is
/// a file.
pub fn survey(hadoop: &Hadoop, inputs: &[String], output: Option<&str>) -> Result<Survey> {
    let first = inputs.first().context("the manifest lists no files")?;
    let (listed, old_output, head) = thread::scope(|scope| {
        let old_output = scope
            .spawn(|| output.map_or(Ok(None), |output| hadoop.list_if_there(&literally(output))));
        let head = scope.spawn(|| hadoop.head(first));
        (hadoop.list(inputs), old_output.join().expect("no panic"), head.join().expect("no panic"))
    });
    let mut hidden: Option<String> = None;
    let mut files = listed.context("cannot read the input")?;
    // A folder is listed just before what it holds.
    files.retain(|entry| {
        if !hidden.as_ref().is_some_and(|folder| entry.path.starts_with(folder)) {
            hidden = entry.is_hidden().then(|| format!("{}/", entry.path));
        }
        hidden.is_none() && !entry.is_folder
    });

    let (mut head, mut sample) = (head.ok(), Sample { name: first.clone(), ..Sample::default() });
    for file in files.iter().filter(|file| file.size > 0) {
        let text = head
            .take()
            .filter(|_| file.path == *first)
            .map_or_else(|| hadoop.head(&literally(&file.path)), Ok)?;
        sample.extend(0, file.path.clone(), &text);
        if sample.is_enough() {
            break;
        }
    }
    Ok(Survey { files, old_output: old_output?, sample })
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
    const COMPRESSED: [&str; 6] = [".gz", ".bz2", ".zst", ".deflate", ".lz4", ".snappy"];
    let text = |file: &Listed| {
        file.size * if COMPRESSED.iter().any(|suffix| file.path.ends_with(suffix)) { 5 } else { 1 }
    };
    let sizes = || files.iter().map(|file| file.size);
    Volume {
        files: files.len() as u64,
        largest: sizes().max().unwrap_or(0),
        stored: sizes().sum(),
        text: files.iter().map(text).sum(),
    }
}
