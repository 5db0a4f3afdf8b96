//! Each node's own amount behind its stack, for flame graph tools.

use std::io::{Read, Seek, Write};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::JOIN;
use pathroll_common::measure::Answer;
use pathroll_common::output::Output;
use pathroll_common::path::path_start;
use pathroll_common::present::quote_key;
use pathroll_common::system::parallel::lock;

use super::source::{Scope, Source, scopes};
use super::text::shown;

/// The deepest level also has to carry all that `--max-depth` or `--depth` cut off, so those
/// amounts wait until no deeper level can come.
pub fn write(source: &Source, measure: usize, output: &Output) -> Result<()> {
    let (column, zero) = (&source.shape.measures[measure], Some(Decimal::default()));
    let spool = || tempfile::spooled_tempfile(16 << 20);
    let deepest = Mutex::new((0, spool()));
    source.read(&[], 1, &|batch| {
        let (mut out, mut cut_off, (level, waiting)) = (Vec::new(), Vec::new(), &mut *lock(&deepest));
        if let Some(&deeper) = batch.levels.iter().max().filter(|&deeper| deeper > level) {
            (*level, *waiting) = (deeper, spool());
        }
        for (row, key) in batch.keys.iter().enumerate() {
            let [own, below, _] = scopes(batch.cells.get(row), measure)?;
            ensure!(
                column.answer == Answer::Additive && own >= zero && below >= zero,
                "a flame graph needs amounts that add up and are not negative, unlike {} at {}; choose another --measure",
                column.name,
                quote_key(key)
            );
            let below = below.filter(|_| batch.levels[row] == *level);
            for (amount, last_frame, out) in [(own, " ", &mut out), (below, ";(others) ", &mut cut_off)] {
                if amount > zero {
                    write_stack(key, source.scope, out);
                    out.extend_from_slice(last_frame.as_bytes());
                    amount.inspect(|amount| amount.write(out));
                    out.push(b'\n');
                }
            }
        }
        waiting.write_all(&cut_off).context("cannot write to TMPDIR")?;
        output.write(&out)
    })?;
    let (waiting, mut bytes) = (&mut lock(&deepest).1, vec![0; 1 << 16]);
    waiting.rewind()?;
    while let count @ 1.. = waiting.read(&mut bytes)? {
        output.write(&bytes[..count])?;
    }
    Ok(())
}

fn write_stack(key: &[u8], Scope { paths, is_reversed, .. }: &Scope, out: &mut Vec<u8>) {
    let (groups, path) = key.split_at(path_start(key));
    if let ([separator], true) = (
        paths.separator(),
        groups.is_empty() && !is_reversed && path != paths.root() && !path.contains(&b';'),
    ) {
        let frames = shown(paths.segments(path));
        return out.extend(frames.bytes().map(|byte| if byte == *separator { b';' } else { byte }));
    }
    let mut frames: Vec<_> = paths.segments(path).split_str(paths.separator()).collect();
    if path == paths.root() {
        frames = vec![path];
    } else if *is_reversed {
        frames.reverse();
    }
    let groups =
        groups.split_inclusive(|&byte| byte == JOIN).map(|group| &group[..group.len() - 1]);
    out.extend(bstr::join(
        ";",
        groups.chain(frames).map(|frame| shown(frame).replace(';', r"\x3b")),
    ));
}
