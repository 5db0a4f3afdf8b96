//! Brings the rows of two results together by key, in bounded memory, with the mapper's table.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::JOIN;
use pathroll_common::line::Schema;
use pathroll_common::measure::{COUNT, MAX_AS_TEXT, Values};
use pathroll_common::path::path_start;
use pathroll_common::present::quote_key;
use pathroll_common::rows::Rows;
use pathroll_common::strings::Strings;
use pathroll_common::system::{Resources, parallel::lock};
use pathroll_common::table::{Collector, Overflow, Sink, UNKNOWN};

use super::source::{Batch, Source, Visit, number};

/// Two sorts can be under way at once, beside a selection.
const MEMORY: usize = 72 << 20;

/// Takes keys, with the old and the new cells of each. Either list may be empty.
pub type Feed<'a> = &'a (dyn Fn(&Strings, [&Strings; 2]) -> Result<()> + Sync);

/// Gives `take` all that `fill` has fed, each key once. What `take` writes goes to `write` in key order.
pub fn sort(
    threads: usize,
    fill: impl FnOnce(Feed) -> Result<()>,
    take: impl Fn(Batch, &mut Vec<u8>) -> Result<()> + Sync,
    write: impl Fn(&[u8]) -> Result<()> + Sync,
) -> Result<()> {
    let columns = [&COUNT, &MAX_AS_TEXT, &MAX_AS_TEXT].map(|kind| (kind, String::new()));
    let (schema, sink) =
        (Schema::new(columns.into(), None).expect("no parameters"), Sorted(take, write));
    let collector = Collector::new(
        &schema,
        None,
        Resources { threads, memory: MEMORY },
        Overflow::Spill,
        &sink,
    );
    let idle = Mutex::new(Vec::new());
    fill(&|keys, [old, new]| {
        let values = [&Strings::default(), old, new].map(|cells| {
            let mut values = Values::default();
            cells.iter().for_each(|cells| values.texts.push(&cells.replace("\t", [JOIN])));
            (cells.len()..keys.len()).for_each(|_| values.texts.close());
            values
        });
        let mut table = lock(&idle).pop().unwrap_or_else(|| collector.table());
        table.add(&mut vec![UNKNOWN; keys.len()], keys, &values);
        collector.relieve(&mut table)?;
        lock(&idle).push(table);
        Ok(())
    })?;
    lock(&idle).drain(..).for_each(|table| collector.keep(table));
    collector.finish().map(drop)
}

struct Sorted<Take, Write>(Take, Write);

impl<Take, Write> Sink for Sorted<Take, Write>
where
    Take: Fn(Batch, &mut Vec<u8>) -> Result<()> + Sync,
    Write: Fn(&[u8]) -> Result<()> + Sync,
{
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()> {
        let (mut batch, mut line) =
            (Batch { keys: rows.keys.clone(), ..Batch::default() }, Vec::new());
        for row in 0..count {
            line.clear();
            rows.columns.iter_mut().for_each(|column| column.present(row, &mut line));
            let mut parts = line[1..].split(|&byte| byte == b'\t');
            let [times, old, new] = [(); 3].map(|()| parts.next().unwrap_or_default());
            let sides = b'0' + u8::from(!old.is_empty()) + u8::from(!new.is_empty());
            ensure!(times == [sides], twice(rows.keys.get(row)));
            batch.old_cells.push(&old.replace([JOIN], "\t"));
            batch.cells.push(&new.replace([JOIN], "\t"));
        }
        self.0(batch, out)
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.1(bytes)
    }
}

pub fn twice(key: &[u8]) -> String {
    format!("{} has two rows; name one result, and an earlier one with --baseline", quote_key(key))
}

/// From old to new, where what is absent counts as 0.
pub fn change(old: &Option<Decimal>, new: &Option<Decimal>) -> Decimal {
    let mut change = new.clone().unwrap_or_default();
    old.iter().for_each(|old| change += &-old);
    change
}

/// As [`Source::read`], for the nodes of both results.
pub fn join(
    old: &Source,
    new: &Source,
    measures: &[usize],
    threads: usize,
    visit: Visit,
) -> Result<()> {
    ensure!(
        old.is_empty || old.shape.matches(&new.shape),
        "--baseline has other groups or measures than the result"
    );
    let fill = |feed: Feed| {
        old.read(measures, threads, &|batch| {
            feed(&batch.keys, [&batch.cells, &Strings::default()])
        })?;
        new.read(measures, threads, &|batch| feed(&batch.keys, [&Strings::default(), &batch.cells]))
    };
    let weigh = |mut batch: Batch, _: &mut Vec<u8>| {
        for (row, key) in batch.keys.iter().enumerate() {
            batch.levels.push(new.scope.paths.level(&key[path_start(key)..]));
            for &measure in measures {
                let [old, new] = [&batch.old_cells, &batch.cells]
                    .map(|cells| number(cells.get(row), measure, 2));
                batch.weights.push(change(&old?, &new?).to_f64().abs());
            }
        }
        visit(&batch)
    };
    sort(threads, fill, weigh, |_| Ok(()))
}
