//! Each node's own amount behind its stack, for flame graph tools.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;
use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::escape::{JOIN, quote_key, shown};
use pathroll_common::measure::Answer;
use pathroll_common::output::Output;
use pathroll_common::parallel::{Spool, lock};
use pathroll_common::path::{PathRules, path_start};
use pathroll_common::plan::Presentation;
use pathroll_common::result::{DESCENDANTS, ResultKind, ResultRows, SELF, Shape, TOTAL, change};
use pathroll_common::{bail_data, bail_usage};
use tempfile::SpooledTempFile;

use super::renderer::{Format, Renderer, Shows};

pub static FOLDED: Format = Format {
    name: "folded",
    suffixes: &["folded"],
    comes_in_parts: false,
    holds_rows: false,
    shows: Shows::OneMeasure,
    open,
};

struct Folded {
    shape: Shape,
    measure: usize,
    deepest: Mutex<Deepest>,
    folder: PathBuf,
    balance: Mutex<Balance>,
}

/// The deepest level so far. Its nodes also have to carry what `--max-depth` or `--depth` cut off,
/// so those lines wait until no deeper level can come.
struct Deepest {
    level: usize,
    lines: SpooledTempFile,
    /// The sum of their amounts.
    sum: Decimal,
}

impl Deepest {
    fn new(level: usize, folder: &Path) -> Self {
        Self {
            level,
            sum: Decimal::default(),
            lines: tempfile::spooled_tempfile_in(16 << 20, folder),
        }
    }
}

/// All lines together have to make the totals at the top. If rows are missing, they do not.
#[derive(Default)]
struct Balance {
    /// The depth of the topmost rows so far, and the sum of their totals.
    top: Option<(usize, Decimal)>,
    own_amounts: Decimal,
}

impl Balance {
    fn add(&mut self, depth: usize, own: &Decimal, below: &Decimal) {
        self.own_amounts += own;
        self.top.take_if(|(top, _)| depth < *top);
        let (top, totals) = self.top.get_or_insert((depth, Decimal::default()));
        if depth == *top {
            *totals += own;
            *totals += below;
        }
    }
}

fn open(shape: &Shape, presentation: &Presentation) -> Result<Box<dyn Renderer>> {
    match shape.kind {
        ResultKind::Rollup => {}
        ResultKind::Comparison | ResultKind::Changes => {
            bail_usage!(
                "--format folded takes no --baseline; fold both results, and use difffolded.pl"
            )
        }
        _ => bail_usage!("only a roll-up can be folded; give --format tsv, csv or jsonl"),
    }
    let measure = shape.choose(&presentation.tree)?;
    Ok(Box::new(Folded {
        shape: shape.clone(),
        measure,
        deepest: Deepest::new(0, Path::new("")).into(),
        folder: PathBuf::new(),
        balance: Mutex::default(),
    }))
}

fn cannot_wait() -> String {
    "cannot write to TMPDIR".to_owned()
}

impl Renderer for Folded {
    fn settle_in(&mut self, context: &Context) {
        let folder = &context.temp_dir;
        (self.folder, self.deepest) = (folder.to_owned(), Deepest::new(0, folder).into());
    }

    fn render(&self, rows: &ResultRows, Spool { bytes: out, .. }: &mut Spool) -> Result<()> {
        let (paths, deepest, mut cut_off) =
            (&self.shape.paths, &mut *lock(&self.deepest), Vec::new());
        let levels: Vec<_> =
            rows.keys.iter().map(|key| paths.level(&key[path_start(key)..])).collect();
        if let Some(&level) = levels.iter().max().filter(|&&level| level > deepest.level) {
            *deepest = Deepest::new(level, &self.folder);
        }
        let balance = &mut *lock(&self.balance);
        for (row, key) in rows.keys.iter().enumerate() {
            let (own, below) = self.amounts(rows, row)?;
            write_line(key, paths, " ", own, out);
            balance.add(paths.depth(&key[path_start(key)..]).unwrap_or(0), own, below);
            if levels[row] == deepest.level {
                write_line(key, paths, ";(others) ", below, &mut cut_off);
                deepest.sum += below;
            }
        }
        deepest.lines.write_all(&cut_off).or_fail(cannot_wait)
    }

    fn finish(&self, output: &dyn Output) -> Result<()> {
        let (Deepest { lines, sum, .. }, mut bytes) = (&mut *lock(&self.deepest), vec![0; 1 << 16]);
        let Balance { top, own_amounts } = &*lock(&self.balance);
        *sum += own_amounts;
        if let Some((_, total)) = top.as_ref().filter(|(_, total)| total != sum) {
            bail_data!(
                "the rows add up to {sum}, but the result's total is {total}: rows are missing, or the measure does not add up"
            );
        }
        lines.rewind().or_fail(cannot_wait)?;
        while let count @ 1.. = lines.read(&mut bytes).or_fail(cannot_wait)? {
            output.write(&bytes[..count])?;
        }
        Ok(())
    }

    fn reads(&self, measure: usize) -> bool {
        measure == self.measure
    }

    fn is_sequential(&self) -> bool {
        true
    }
}

impl Folded {
    /// A row's self and descendants, if a flame graph can show them.
    fn amounts<'r>(&self, rows: &'r ResultRows, row: usize) -> Result<(&'r Decimal, &'r Decimal)> {
        let measure = &self.shape.measures[self.measure];
        let [own, below, total] =
            [SELF, DESCENDANTS, TOTAL].map(|cell| rows.number(row, self.measure, cell));
        if let (Some(own), Some(below), total) = (own?, below?, total?)
            && matches!(measure.answer, Answer::Additive | Answer::Unknown)
            && change(Some(own), total) == *below
            && !(own.is_negative() || below.is_negative())
        {
            return Ok((own, below));
        }
        bail_data!(
            "a flame graph needs amounts that add up and are not negative, unlike {} at {}; choose another --measure",
            measure.name,
            quote_key(rows.keys.get(row))
        )
    }
}

fn write_line(
    key: &[u8],
    paths: &PathRules,
    before_amount: &str,
    amount: &Decimal,
    out: &mut Vec<u8>,
) {
    if *amount > Decimal::default() {
        write_stack(key, paths, out);
        out.extend_from_slice(before_amount.as_bytes());
        amount.write(out);
        out.push(b'\n');
    }
}

fn write_stack(key: &[u8], paths: &PathRules, out: &mut Vec<u8>) {
    let ((groups, path), is_reversed) = (key.split_at(path_start(key)), paths.options().reverse);
    let is_plain =
        groups.is_empty() && !is_reversed && path != paths.root() && !path.contains(&b';');
    if let (&[separator], true) = (paths.separator(), is_plain) {
        let frames = shown(paths.segments(path));
        return out.extend(frames.bytes().map(|byte| if byte == separator { b';' } else { byte }));
    }
    let mut frames: Vec<_> = paths.segments(path).split_str(paths.separator()).collect();
    if path == paths.root() {
        frames = vec![path];
    } else if is_reversed {
        frames.reverse();
    }
    let groups =
        groups.split_inclusive(|&byte| byte == JOIN).map(|group| &group[..group.len() - 1]);
    out.extend(bstr::join(
        ";",
        groups.chain(frames).map(|frame| shown(frame).replace(';', r"\x3b")),
    ));
}
