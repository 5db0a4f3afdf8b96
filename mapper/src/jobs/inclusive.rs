//! `--inclusive`: turns records whose sums hold their descendants' into ordinary ones.
//!
//! Each record keeps its amount, and takes as much from the nearest node above it that has a record.
//! Which nodes those are is only known at the end, so the records wait on disk. They go by their paths
//! as written; the options that merge, cut or drop nodes then see ordinary records.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::measure::{Argument, Values};
use pathroll_common::path::{PathOptions, PathRules};
use pathroll_common::plan::{Plan, Rollup, Totals};
use pathroll_common::strings::Strings;
use pathroll_common::table::{Collector, Intake, Packed, UNKNOWN, pack};
use pathroll_common::temp_file::{Extent, TempFile};
use pathroll_common::{bail_data, bail_usage};

use crate::extract::{Extracted, Extractor};
use crate::source::Source;

/// What a folder takes beside its two keys.
const FOLDER_BYTES: usize = 200;

/// The records that wait. The key of each is its node as written, a line end, and then the key that
/// it counts on, unless the options drop it.
struct Waiting<'a> {
    rollup: &'a Rollup,
    as_written: &'a PathRules,
    file: Arc<TempFile>,
    extents: Vec<Extent>,
    count: usize,
    /// The node of the last one.
    last: Vec<u8>,
    /// Every node that has another below it.
    folders: HashMap<Box<[u8]>, Folder>,
    /// The memory that is left for more of those.
    room: usize,
}

#[derive(Default)]
struct Folder {
    /// The key that its records count on. It is empty if there is none.
    key: Box<[u8]>,
    /// The sums to which its records give an amount.
    sums: Vec<usize>,
}

/// One record that has waited.
struct Record<'r> {
    node: &'r [u8],
    key: &'r [u8],
    values: &'r [Values],
    index: usize,
}

impl Record<'_> {
    fn number(&self, measure: usize) -> Option<&Decimal> {
        self.values[measure].numbers.get(self.index)?.as_ref()
    }
}

/// Fills the collector's table with all records. The folders may take `memory` bytes.
pub fn fill(
    source: &dyn Source,
    (plan, rollup): (&Plan, &Rollup),
    collector: &Collector,
    memory: usize,
    context: &Context,
) -> Result<()> {
    if context.split.is_some() {
        bail_usage!("--inclusive has to see all records, so it works only on one machine");
    }
    let as_written = &PathRules::new(PathOptions {
        rewrites: Vec::new(),
        fold_ids: false,
        lowercase: false,
        ..rollup.scan.paths.options().spelling()
    })?;
    let (file, (extents, count, last, folders)) =
        (TempFile::new(&context.temp_dir), Default::default());
    let mut waiting =
        Waiting { rollup, as_written, file, extents, count, last, folders, room: memory };
    waiting.read(source, plan, context)?;
    if rollup.scan.reading.totals != Some(Totals::Keep) && waiting.ends_in_grand_total()? {
        waiting.count -= 1;
    }
    waiting.mark_folders(waiting.count)?;
    waiting.add_all(collector.intake(0))
}

impl Waiting<'_> {
    fn read(&mut self, source: &dyn Source, plan: &Plan, context: &Context) -> Result<()> {
        let for_keys = Extractor::new(plan, source.columns())?;
        let for_nodes = Extractor::new(plan, source.columns())?.with_paths(self.as_written);
        let (mut chunk, mut kept, mut all) =
            (source.chunk(), Extracted::default(), Extracted::default());
        let (mut packed, mut both) = (Vec::new(), Vec::new());
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                for_nodes.extract(batch, records.clone(), None, &mut all)?;
                for_keys.extract(batch, records, None, &mut kept)?;
                let mut keys = kept.wanted.iter().zip(kept.keys.iter()).peekable();
                for (index, (record, node)) in all.wanted.iter().zip(all.keys.iter()).enumerate() {
                    let key =
                        keys.next_if(|(kept, _)| *kept == record).map_or(&[][..], |(_, key)| key);
                    node.clone_into(&mut both);
                    both.push(b'\n');
                    both.extend_from_slice(key);
                    pack(&both, &all.values, index, &mut packed);
                    self.add_folders_above(node)?;
                }
                self.count += all.wanted.len();
                all.keys.last().inspect(|&node| node.clone_into(&mut self.last));
                Ok(())
            })?;
            self.extents.push(self.file.append(&packed)?);
            packed.clear();
        }
        kept.report(&context.counters);
        source.finish()
    }

    fn add_folders_above(&mut self, node: &[u8]) -> Result<()> {
        let mut above = node.to_vec();
        while self.as_written.move_up(&mut above, 0) && !self.folders.contains_key(&above[..]) {
            let Some(room) = self.room.checked_sub(FOLDER_BYTES + 2 * above.len()) else {
                bail_data!(
                    "--inclusive holds each node that has children, and these take over half of the memory; raise --memory"
                );
            };
            self.room = room;
            self.folders.insert(above[..].into(), Folder::default());
        }
        Ok(())
    }

    /// Calls `take` on the first `count` records.
    fn each(&self, mut count: usize, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let (mut bytes, mut values) = (Vec::new(), self.no_values());
        for extent in &self.extents {
            self.file.read(extent, &mut bytes)?;
            let mut unread = Packed(&bytes);
            while !unread.0.is_empty() {
                for (index, both) in unread.unpack(&mut values).iter().enumerate().take(count) {
                    let (node, key) = both.bytes().split_once_str("\n").expect("two keys");
                    take(Record { node, key, values: &values, index })?;
                    count -= 1;
                }
            }
        }
        Ok(())
    }

    fn no_values(&self) -> Vec<Values> {
        self.rollup.measures.iter().map(|_| Values::default()).collect()
    }

    /// The sums to which a record gives an amount.
    fn sums<'s>(&'s self, record: &'s Record) -> impl Iterator<Item = usize> {
        let measures = self.rollup.measures.iter().enumerate();
        measures.filter(|(at, it)| it.is_sum() && record.number(*at).is_some()).map(|(at, _)| at)
    }

    /// Notes in the folders which of them have one of the first `count` records.
    fn mark_folders(&mut self, count: usize) -> Result<()> {
        let mut folders = std::mem::take(&mut self.folders);
        self.each(count, |record| {
            if let Some(folder) = folders.get_mut(record.node) {
                folder.key = record.key.into();
                let new: Vec<_> =
                    self.sums(&record).filter(|sum| !folder.sums.contains(sum)).collect();
                folder.sums.extend(new);
            }
            Ok(())
        })?;
        self.folders = folders;
        Ok(())
    }

    /// The nearest folder above a node whose amount in this sum holds the node's.
    fn holder(&self, node: &[u8], sum: usize, above: &mut Vec<u8>) -> Option<&Folder> {
        node.clone_into(above);
        while self.as_written.move_up(above, 0) {
            if let Some(folder) = self.folders.get(&above[..]).filter(|it| it.sums.contains(&sum)) {
                return Some(folder);
            }
        }
        None
    }

    /// `du -c` ends in a record named `total`. A file may have that name too, so its amount has to prove it.
    fn ends_in_grand_total(&mut self) -> Result<bool> {
        if self.last != self.as_written.key_of("total") {
            return Ok(false);
        }
        self.mark_folders(self.count - 1)?;
        let sum = self.rollup.measures.iter().position(|it| it.is_sum()).expect("a sum");
        let (mut tops, mut last, mut above) = (Decimal::default(), None, Vec::new());
        self.each(self.count - 1, |record| {
            let top =
                record.number(sum).filter(|_| self.holder(record.node, sum, &mut above).is_none());
            top.inspect(|&amount| tops += amount);
            Ok(())
        })?;
        self.each(self.count, |record| {
            last = record.number(sum).cloned();
            Ok(())
        })?;
        Ok(last == Some(tops))
    }

    fn add_all(&self, mut intake: Intake) -> Result<()> {
        let (mut keys, mut values, mut above) = (Strings::default(), self.no_values(), Vec::new());
        let mut flush = |keys: &mut Strings, values: &mut [Values]| {
            intake.add(&mut vec![UNKNOWN; keys.len()], keys, values)?;
            keys.truncate(0);
            values.iter_mut().for_each(Values::clear);
            Ok(())
        };
        self.each(self.count, |record| {
            if !record.key.is_empty() {
                keys.push(record.key);
                self.push_values(
                    &mut values,
                    |at| record.number(at).cloned(),
                    |at| record.values[at].texts.get(record.index),
                );
            }
            for sum in self.sums(&record) {
                if let Some(holder) =
                    self.holder(record.node, sum, &mut above).filter(|it| !it.key.is_empty())
                {
                    keys.push(&holder.key);
                    self.push_values(
                        &mut values,
                        |at| record.number(at).filter(|_| at == sum).map(|it| -it),
                        |_| b"",
                    );
                }
            }
            if keys.len() < pathroll_common::table::BATCH {
                Ok(())
            } else {
                flush(&mut keys, &mut values)
            }
        })?;
        flush(&mut keys, &mut values)?;
        intake.finish()
    }

    /// Appends to each measure's values its `number` or its `text`, whichever it reads.
    fn push_values<'t>(
        &self,
        values: &mut [Values],
        number: impl Fn(usize) -> Option<Decimal>,
        text: impl Fn(usize) -> &'t [u8],
    ) {
        for (at, (values, measure)) in values.iter_mut().zip(&self.rollup.measures).enumerate() {
            match measure.kind.argument {
                Argument::Text => values.texts.push(text(at)),
                _ => values.numbers.push(number(at)),
            }
        }
    }
}
