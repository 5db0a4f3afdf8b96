//! Runs shell sessions that are written down with their output.
//!
//! `$ ` starts a command and `> ` continues it. What it prints follows, then `[exit N]` unless N
//! is 0. In a Markdown file, only `console` blocks are sessions. With `UPDATE` set, the files are
//! rewritten with what the commands print now, for review in the diff.

use std::path::Path;
use std::{env, fs};

use crate::Scratch;

/// Returns the number of commands that it checked.
pub fn check(file: &Path) -> usize {
    let written = fs::read_to_string(file).unwrap();
    let scratch = Scratch::default();
    let is_manual = file.extension().is_some_and(|suffix| suffix == "md");
    let mut is_session = !is_manual;
    let (mut actual, mut differences, mut commands) = (String::new(), String::new(), 0);
    let mut lines = written.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        actual += line;
        if line.starts_with("```") {
            is_session = line == "```console\n";
        }
        let Some(command) = line.strip_prefix("$ ").filter(|_| is_session) else { continue };
        let mut command = command.to_owned();
        while let Some(more) = lines.next_if(|line| line.starts_with("> ")) {
            actual += more;
            command += &more[2..];
        }
        let is_output = |line: &&str| {
            !["$ ", "## ", "```"].iter().any(|start| line.starts_with(start))
                && (is_manual || *line != "\n")
        };
        let expected: String = std::iter::from_fn(|| lines.next_if(is_output)).collect();
        let finished = scratch.sh(&format!("exec 2>&1\n{command}"));
        let mut printed = finished.out.to_string();
        if finished.code != Some(0) {
            printed += &format!("[exit {}]\n", finished.code.unwrap_or(-1));
        }
        if printed != expected {
            differences += &format!("\n$ {command}--- written\n{expected}--- printed\n{printed}");
        }
        actual += &printed;
        commands += 1;
    }
    if env::var_os("UPDATE").is_some() {
        fs::write(file, actual).unwrap();
    }
    assert!(differences.is_empty(), "{}:{differences}", file.display());
    commands
}
