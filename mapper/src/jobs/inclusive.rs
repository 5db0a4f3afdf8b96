//! `--inclusive`: turns records whose sums hold their descendants' into ordinary ones.
//!
//! Each record keeps its amount, and takes as much from the nearest node above it that has a record.
//! Which nodes those are is only known at the end, so the records wait on disk. They go by their paths
//! as written; the options that merge, cut or drop nodes then see ordinary records.

use std::cell::RefCell;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, quote_key};
use pathroll_common::measure::{Argument, Values};
use pathroll_common::path::{PathOptions, PathRules, path_start};
use pathroll_common::plan::{Plan, Rollup, Totals};
use pathroll_common::strings::Strings;
use pathroll_common::table::{BATCH, Collector, Intake, Packed, UNKNOWN, pack};
use pathroll_common::temp_file::{Extent, TempFile};
use pathroll_common::{bail_data, bail_usage};

use crate::extract::{Extracted, Extractor};
use crate::source::Source;

/// What a folder takes beside its two keys.
const FOLDER_BYTES: usize = 250;

/// The most records that may be grand totals, as from so many runs of `du`.
const MAX_TOTALS: usize = 100_000;

/// What stands before the node of a record that `--where` drops, as if it were one more group.
const FILTERED: [u8; 2] = [b'!', JOIN];

/// The records that wait. The key of each is its node as written, a line end, and then the key that
/// it counts on, unless the options drop it.
struct Waiting<'a> {
    rollup: &'a Rollup,
    as_written: &'a PathRules,
    file: Arc<TempFile>,
    extents: Vec<Extent>,
    /// Whether each group has a tree of its own, as months have. If not, as with owners, nodes lose their groups.
    groups_are_trees: bool,
    /// The numbers of the records that are grand totals, in order.
    totals: Vec<usize>,
    /// Every node that has another below it.
    folders: HashMap<Box<[u8]>, Folder>,
    /// The memory for those.
    memory: usize,
}

#[derive(Default)]
struct Folder {
    /// The key that its records count on. It is empty if there is none.
    key: Box<[u8]>,
    /// The sums to which its records give an amount.
    sums: Vec<usize>,
    /// What its children leave of its amounts that are sizes.
    own_size: RefCell<Decimal>,
}

/// One record that has waited.
struct Record<'r> {
    number: usize,
    groups: &'r [u8],
    node: &'r [u8],
    key: &'r [u8],
    values: &'r [Values],
    index: usize,
}

impl Record<'_> {
    fn amount(&self, measure: usize) -> Option<&Decimal> {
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
    let (file, (extents, totals, folders)) = (TempFile::new(&context.temp_dir), Default::default());
    let mut waiting = Waiting {
        rollup,
        as_written,
        file,
        extents,
        groups_are_trees: false,
        totals,
        folders,
        memory,
    };
    waiting.read(source, plan, context)?;
    waiting.find_folders()?;
    if waiting.has_folder_in_two_groups()? {
        waiting.groups_are_trees = true;
        waiting.find_folders()?;
    }
    if rollup.scan.reading.totals != Some(Totals::Keep) {
        waiting.find_grand_totals()?;
    }
    waiting.mark_folders()?;
    waiting.add_all(collector.intake(0))
}

impl Waiting<'_> {
    fn read(&mut self, source: &dyn Source, plan: &Plan, context: &Context) -> Result<()> {
        let mut unfiltered = plan.clone();
        unfiltered.scan_mut().into_iter().for_each(|scan| scan.filters.clear());
        let extractor = |plan| Extractor::new(plan, source.columns());
        let extractors = [
            extractor(&unfiltered)?.with_paths(self.as_written),
            extractor(plan)?.with_paths(self.as_written),
            extractor(plan)?,
        ];
        let (mut chunk, mut extracted) = (source.chunk(), <[Extracted; 3]>::default());
        let (mut packed, mut both) = (Vec::new(), Vec::new());
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                for (extractor, out) in extractors.iter().zip(&mut extracted) {
                    extractor.extract(batch, records.clone(), None, out)?;
                }
                let [all, passed, kept] = &extracted;
                for (index, (record, node)) in all.wanted.iter().zip(all.keys.iter()).enumerate() {
                    both.clear();
                    both.extend(
                        FILTERED.iter().filter(|_| passed.wanted.binary_search(record).is_err()),
                    );
                    both.extend_from_slice(node);
                    both.push(b'\n');
                    both.extend_from_slice(
                        kept.wanted.binary_search(record).map_or(&[], |at| kept.keys.get(at)),
                    );
                    pack(&both, &all.values, index, &mut packed);
                }
                Ok(())
            })?;
            self.extents.push(self.file.append(&packed)?);
            packed.clear();
        }
        extracted[2].report(&context.counters);
        source.finish()
    }

    /// Calls `take` on all records but the grand totals.
    fn each(&self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let (mut bytes, mut values, mut numbers) = (Vec::new(), self.no_values(), 0..);
        for extent in &self.extents {
            self.file.read(extent, &mut bytes)?;
            let mut unread = Packed(&bytes);
            while !unread.0.is_empty() {
                for ((index, both), number) in
                    unread.unpack(&mut values).iter().enumerate().zip(&mut numbers)
                {
                    let (node, key) =
                        both.bytes().split_at(both.bytes().find_byte(b'\n').expect("two keys"));
                    let (groups, path) = node.split_at(path_start(node));
                    let node = if self.groups_are_trees { node } else { path };
                    if self.totals.binary_search(&number).is_err() {
                        take(Record {
                            number,
                            groups,
                            node,
                            key: &key[1..],
                            values: &values,
                            index,
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    fn find_folders(&mut self) -> Result<()> {
        self.folders = HashMap::default();
        let (mut folders, mut above, mut bytes) = (HashMap::default(), Vec::new(), 0);
        self.each(|record| {
            record.node.clone_into(&mut above);
            while self.as_written.move_up(&mut above, 0) && !folders.contains_key(&above[..]) {
                bytes += FOLDER_BYTES + 2 * above.len();
                if bytes > self.memory {
                    bail_data!("--inclusive holds each node that has children, and these take over half of the memory; raise --memory");
                }
                folders.insert(Box::from(&above[..]), Folder::default());
            }
            Ok(())
        })?;
        self.folders = folders;
        Ok(())
    }

    /// One tree has one amount for a folder, so that would prove that there are several.
    fn has_folder_in_two_groups(&self) -> Result<bool> {
        let (mut groups, mut found) = (HashMap::<&[u8], Vec<u8>>::default(), false);
        if !self.rollup.scan.groups.is_empty() || !self.rollup.scan.filters.is_empty() {
            self.each(|record| {
                if let Some((node, _)) = self.folders.get_key_value(record.node) {
                    found |=
                        groups.entry(node).or_insert_with(|| record.groups.into()) != record.groups;
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    fn no_values(&self) -> Vec<Values> {
        self.rollup.measures.iter().map(|_| Values::default()).collect()
    }

    /// The sums to which a record gives an amount.
    fn sums<'s>(&'s self, record: &'s Record) -> impl Iterator<Item = usize> {
        let measures = self.rollup.measures.iter().enumerate();
        measures.filter(|(at, it)| it.is_sum() && record.amount(*at).is_some()).map(|(at, _)| at)
    }

    /// A record's amount in a sum of sizes.
    fn size<'r>(&self, record: &'r Record, sum: usize) -> Option<&'r Decimal> {
        record.amount(sum).filter(|_| self.rollup.measures[sum].is_size)
    }

    /// A balance may be below zero, but a size that is proves that the amounts are not inclusive.
    fn refuse_negative_sizes(&self) -> Result<()> {
        let overfull = self.folders.iter().filter(|(_, it)| it.own_size.borrow().is_negative());
        if let Some(node) = overfull.map(|(node, _)| node).min() {
            bail_data!(
                "{} has fewer bytes than its children, so its size cannot include theirs; run du without -S, or leave out --inclusive, and list no folder twice",
                quote_key(node)
            );
        }
        Ok(())
    }

    /// Notes in the folders which of them have a record.
    fn mark_folders(&mut self) -> Result<()> {
        let mut folders = std::mem::take(&mut self.folders);
        folders.values_mut().for_each(|folder| *folder = Folder::default());
        self.each(|record| {
            if let Some(folder) = folders.get_mut(record.node) {
                folder.key = record.key.into();
                let new: Vec<_> =
                    self.sums(&record).filter(|sum| !folder.sums.contains(sum)).collect();
                folder.sums.extend(new);
                for sum in self.sums(&record) {
                    self.size(&record, sum).inspect(|&size| *folder.own_size.get_mut() += size);
                }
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

    /// `du -c` adds a record named `total`. A file may have that name too, so the amounts have to prove it:
    /// all such records, or else the largest, make as much as the top ones of the others.
    fn find_grand_totals(&mut self) -> Result<()> {
        let sum = self.rollup.measures.iter().position(|it| it.is_sum()).expect("a sum");
        let (name, mut named, mut above) =
            (self.as_written.key_of("total"), Vec::new(), Vec::new());
        self.each(|record| {
            let amount = record
                .amount(sum)
                .filter(|_| record.node.strip_prefix(record.groups).unwrap_or(record.node) == name);
            named.extend(
                amount.filter(|_| named.len() < MAX_TOTALS).map(|it| (it.clone(), record.number)),
            );
            Ok(())
        })?;
        let largest = Vec::from_iter(named.iter().max().cloned());
        for candidates in [named, largest].into_iter().filter(|it| !it.is_empty()) {
            self.totals = candidates.iter().map(|(_, number)| *number).collect();
            self.mark_folders()?;
            let mut rest = Decimal::default();
            candidates.iter().for_each(|(amount, _)| rest += &-amount);
            self.each(|record| {
                let top = record
                    .amount(sum)
                    .filter(|_| self.holder(record.node, sum, &mut above).is_none());
                top.inspect(|&amount| rest += amount);
                Ok(())
            })?;
            if rest == Decimal::default() {
                return Ok(());
            }
        }
        self.totals.clear();
        Ok(())
    }

    fn add_all(&self, mut intake: Intake) -> Result<()> {
        let (mut keys, mut values, mut above) = (Strings::default(), self.no_values(), Vec::new());
        let mut flush = |keys: &mut Strings, values: &mut [Values]| {
            intake.add(&mut vec![UNKNOWN; keys.len()], keys, values)?;
            keys.truncate(0);
            values.iter_mut().for_each(Values::clear);
            Ok(())
        };
        self.each(|record| {
            if !record.key.is_empty() {
                keys.push(record.key);
                self.push_values(
                    &mut values,
                    |at| record.amount(at).cloned(),
                    |at| record.values[at].texts.get(record.index),
                );
            }
            for sum in self.sums(&record) {
                let Some(holder) = self.holder(record.node, sum, &mut above) else { continue };
                self.size(&record, sum).inspect(|&size| *holder.own_size.borrow_mut() += &-size);
                if !holder.key.is_empty() {
                    keys.push(&holder.key);
                    self.push_values(
                        &mut values,
                        |at| record.amount(at).filter(|_| at == sum).map(|it| -it),
                        |_| b"",
                    );
                }
            }
            if keys.len() < BATCH { Ok(()) } else { flush(&mut keys, &mut values) }
        })?;
        self.refuse_negative_sizes()?;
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
