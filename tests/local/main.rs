//! The tests that need only this machine.

mod expressions;
mod formats;
mod fuzz;
mod guessing;
mod hierarchies;
mod lines;
mod memory;
mod rank;
mod refinement;
mod rollup;
mod sketches;
mod transcripts;

use bstr::{BString, ByteSlice};
use fastrand::Rng;
use pathroll_tests::random::pick;
use pathroll_tests::{local, mapper, reducer, sorted};

/// Runs a job in one of the many ways that must all give the same rows.
fn run_somehow(rng: &mut Rng, options: &[String], records: &[Vec<u8>]) -> BString {
    let with = |more: &[&str]| {
        [options, &more.iter().map(|&word| word.to_owned()).collect::<Vec<_>>()].concat()
    };
    let resources = |rng: &mut Rng| {
        ["--threads", pick(rng, &["1", "2", "5"]), "--memory", pick(rng, &["1K", "200K", "64M"])]
    };
    let mut records = records.to_vec();
    rng.shuffle(&mut records);
    let splits: Vec<_> = records
        .chunks(1 + rng.usize(records.len() / 4..=records.len()))
        .map(<[_]>::concat)
        .collect();
    match rng.u8(..5) {
        0 => local(&with(&resources(rng)), &records.concat()).ok(),
        1 => {
            let lines =
                mapper(&with(&[&resources(rng)[..], &["--sorted"]].concat()), &records.concat());
            reducer(options, &lines.ok()).ok()
        }
        2 => {
            let stored: Vec<_> =
                splits.iter().map(|split| local(&with(&["--partial"]), split).ok()).collect();
            local(&[&["merge"], &resources(rng)[..]].concat(), &bstr::concat(stored)).ok()
        }
        _ => {
            let mut shuffled = Vec::new();
            for split in splits {
                let form = if rng.bool() { &resources(rng)[..] } else { &["--no-combine"] };
                let mut lines = mapper(&with(form), &split).ok();
                for _ in 0..rng.usize(0..=3) {
                    lines = reducer(&with(&["--partial"]), &sorted(&lines)).ok();
                }
                shuffled.extend_from_slice(&lines);
            }
            // Hadoop sorts by key alone, and leaves a key's lines in any order.
            let mut lines: Vec<_> = shuffled.lines_with_terminator().collect();
            rng.shuffle(&mut lines);
            lines.sort_by_key(|line| line.split_str("\t").next());
            reducer(if rng.bool() { options } else { &[] }, &lines.concat()).ok()
        }
    }
}

/// Shows the first line that differs, and not two whole results.
#[track_caller]
fn assert_rows(actual: &[u8], expected: &[u8], options: &[String]) {
    let ends = || [&b"(the end)"[..]];
    for (actual, expected) in actual
        .lines_with_terminator()
        .chain(ends())
        .zip(expected.lines_with_terminator().chain(ends()))
    {
        assert_eq!(actual.as_bstr(), expected.as_bstr(), "{options:?}");
    }
}
