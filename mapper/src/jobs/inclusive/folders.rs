//! The nodes that have others below them, and what their records' amounts hold of those others.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use pathroll_common::bail_data;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::quote_key;
use pathroll_common::measure::{Argument, Values};
use pathroll_common::parallel::{self, lock};
use pathroll_common::path::path_start;
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::table::{BATCH, KeyIndex, pack};

use super::Job;
use super::waiting::{Record, Waiting};

/// What a folder takes beside its amounts and two copies of its path.
const FOLDER_BYTES: usize = 200;

/// Past so many bytes of folders, the offsets in their index could overflow.
const MAX_BYTES: usize = 7 << 30;

/// The id of what holds the roots. Its node is empty.
const TOP: usize = 0;

/// So many deductions wait in one extent.
const DEDUCTIONS: usize = 16 * BATCH;

pub struct Folders<'j> {
    job: &'j Job<'j>,
    /// Whether each group has a tree of its own, as months have. If not, as with owners, nodes lose their groups.
    groups_are_trees: bool,
    /// Gives each node its id in `list`.
    index: KeyIndex,
    list: Vec<Folder>,
    /// For each folder, one for each sum.
    amounts: Vec<Amounts>,
    bytes: usize,
}

#[derive(Default)]
struct Folder {
    parent: u32,
    /// Greater than its parent's.
    depth: u32,
    /// The label of its own record. Of several it is the greatest, whichever thread is first.
    label: Option<Box<[u8]>>,
}

#[derive(Clone, Default)]
struct Amounts {
    /// What the folder's records say, if they say anything.
    stated: Option<Decimal>,
    /// What the nearest records below it say.
    below: Decimal,
}

impl Folder {
    fn record(&self) -> Option<Record<'_>> {
        Some(Record::from_label(self.label.as_deref()?.into()))
    }
}

impl<'j> Folders<'j> {
    pub fn of(job: &'j Job, waiting: &Waiting) -> Result<Self> {
        let mut folders = Self::above_records(job, waiting, false)?;
        // One tree has one amount for a folder, so records in two groups prove that there are several.
        if folders.note_own_records(waiting)? {
            drop(folders);
            folders = Self::above_records(job, waiting, true)?;
            folders.note_own_records(waiting)?;
        }
        folders.pass_amounts_up();
        Ok(folders)
    }

    /// What the first sum makes of the records that have none above them.
    pub fn top_amount(&self) -> &Decimal {
        &self.amounts[TOP].below
    }

    /// Finds the folders, and adds each record's amounts to those below its parent.
    fn above_records(job: &'j Job, waiting: &Waiting, groups_are_trees: bool) -> Result<Self> {
        let (index, list, amounts, bytes) = Default::default();
        let mut folders = Self { job, groups_are_trees, index, list, amounts, bytes };
        folders.add(&[b""[..].into()])?;
        let (pass, shared) = (waiting.pass(), Mutex::new(&mut folders));
        parallel::on_threads(job.threads, || {
            pass.each(|records, values| {
                let parents = parents(job, &nodes(records, groups_are_trees));
                let (parents, folders) = (parents.all_padded(), &mut **lock(&shared));
                for (index, id) in folders.add(&parents)?.into_iter().enumerate() {
                    let amounts = &mut folders.amounts[id as usize * job.sums.len()..];
                    for (Amounts { below, .. }, amount) in
                        amounts.iter_mut().zip(sums(job, values, index))
                    {
                        amount.inspect(|&amount| *below += amount);
                    }
                }
                Ok(())
            })
        })?;
        Ok(folders)
    }

    /// The id of each node. New ones are added, with all above them.
    fn add(&mut self, nodes: &[Padded]) -> Result<Vec<u32>> {
        let (ids, mut unlinked) = self.add_unlinked(nodes)?;
        while !unlinked.is_empty() {
            let (first, parents) =
                (self.list.len() - unlinked.len(), parents(self.job, &unlinked.all_padded()));
            let of_parents;
            (of_parents, unlinked) = self.add_unlinked(&parents.all_padded())?;
            self.list[first..].iter_mut().zip(of_parents).for_each(|(it, id)| it.parent = id);
        }
        Ok(ids)
    }

    /// The id of each node, and the nodes that are new.
    fn add_unlinked(&mut self, nodes: &[Padded]) -> Result<(Vec<u32>, Strings)> {
        let (ids, mut new, sums) = (self.index.add(nodes), Strings::default(), self.job.sums.len());
        for (&id, node) in ids.iter().zip(nodes) {
            if id as usize == self.list.len() {
                let path = &node.bytes()[path_start(node.bytes())..];
                let depth = if path.is_empty() { 0 } else { 1 + self.job.as_written.level(path) };
                self.list.push(Folder { depth: depth as u32, ..Folder::default() });
                new.push(node.bytes());
            }
        }
        self.amounts.resize(self.list.len() * sums, Amounts::default());
        self.bytes += new.len() * (FOLDER_BYTES + sums * size_of::<Amounts>()) + 2 * new.size();
        if self.bytes > self.job.memory.min(MAX_BYTES) {
            bail_data!(
                "--inclusive holds each node that has children, and these take too much memory; raise --memory, of which they may take half, up to 7 GiB"
            );
        }
        Ok((ids, new))
    }

    /// Gives the folders that have records what those say. Returns whether any has them in two groups.
    fn note_own_records(&mut self, waiting: &Waiting) -> Result<bool> {
        let Self { job, groups_are_trees, index, list, amounts, .. } = self;
        let (pass, shared) = (waiting.pass(), Mutex::new((list, amounts)));
        let has_two_groups = AtomicBool::new(false);
        parallel::on_threads(job.threads, || {
            let mut label = Vec::new();
            pass.each(|records, values| {
                let ids = Vec::from_iter(index.find_all(&nodes(records, *groups_are_trees)));
                let (list, amounts) = &mut *lock(&shared);
                for (index, (record, id)) in records.iter().zip(ids).enumerate() {
                    let Some(id) = id.map(|id| id as usize) else { continue };
                    let amounts = &mut amounts[id * job.sums.len()..];
                    for (Amounts { stated, .. }, amount) in
                        amounts.iter_mut().zip(sums(job, values, index))
                    {
                        amount.inspect(|&amount| *stated.get_or_insert_default() += amount);
                    }
                    label.clear();
                    record.write_label(&mut label);
                    let folder = &mut list[id];
                    if folder.label.as_deref() != Some(&label) {
                        if folder.record().is_some_and(|other| other.groups() != record.groups()) {
                            has_two_groups.store(true, Ordering::Relaxed);
                        }
                        folder.label = folder.label.take().max(Some(label[..].into()));
                    }
                }
                Ok(())
            })
        })?;
        Ok(has_two_groups.into_inner())
    }

    /// What is below a folder that states no amount is below its parent.
    fn pass_amounts_up(&mut self) {
        let (mut upwards, sums) = (Vec::from_iter(TOP + 1..self.list.len()), self.job.sums.len());
        upwards.sort_unstable_by_key(|&id| Reverse(self.list[id].depth));
        for (id, sum) in upwards.into_iter().flat_map(|id| (0..sums).map(move |sum| (id, sum))) {
            if let Amounts { stated: None, below } = &mut self.amounts[id * sums + sum] {
                let below = std::mem::take(below);
                self.amounts[self.list[id].parent as usize * sums + sum].below += &below;
            }
        }
    }

    /// The folders that have a record, with their amounts.
    fn with_records(&self) -> impl Iterator<Item = (Record<'_>, &[Amounts])> {
        let folders = self.list.iter().zip(self.amounts.chunks(self.job.sums.len()));
        folders.filter_map(|(folder, amounts)| Some((folder.record()?, amounts)))
    }

    /// A balance may be below zero, but a size that is proves that the amounts are not inclusive.
    pub fn refuse_negative_sizes(&self) -> Result<()> {
        let Job { rollup, sums, .. } = self.job;
        let is_overfull = |(&sum, Amounts { stated, below }): (&usize, &Amounts)| {
            rollup.measures[sum].is_size && stated.as_ref().is_some_and(|stated| stated < below)
        };
        let overfull = self.with_records().filter(|(_, it)| sums.iter().zip(*it).any(is_overfull));
        let node = |(record, _)| node(record, self.groups_are_trees).bytes();
        if let Some(node) = overfull.map(node).min() {
            bail_data!(
                "{} has fewer bytes than its children, so its size cannot include theirs; run du without -S, or leave out --inclusive, and list no folder twice",
                quote_key(node)
            );
        }
        Ok(())
    }

    /// Adds a record for each folder, which takes from its amounts what is below it.
    pub fn into_deductions(self, waiting: &mut Waiting) -> Result<()> {
        let (mut values, mut packed) = (waiting.no_values(), Vec::new());
        for (values, measure) in values.iter_mut().zip(&self.job.rollup.measures) {
            match measure.kind.argument {
                Argument::Text => values.texts.close(),
                _ => values.numbers.push(None),
            }
        }
        let mut folders =
            self.with_records().filter_map(|(it, amounts)| Some((it.key?, amounts))).peekable();
        while folders.peek().is_some() {
            packed.clear();
            for (key, amounts) in folders.by_ref().take(DEDUCTIONS) {
                for (&sum, Amounts { stated, below }) in self.job.sums.iter().zip(amounts) {
                    values[sum].numbers[0] = stated.as_ref().map(|_| -below);
                }
                pack(key, &values, 0, &mut packed);
            }
            waiting.extents.push(waiting.file.append(&packed)?);
        }
        Ok(())
    }
}

/// What a record is known by in the index.
fn node(record: Record<'_>, groups_are_trees: bool) -> Padded<'_> {
    if groups_are_trees { record.node } else { record.path() }
}

fn nodes<'r>(records: &[Record<'r>], groups_are_trees: bool) -> Vec<Padded<'r>> {
    records.iter().map(|&record| node(record, groups_are_trees)).collect()
}

/// The node above each. Above a root is the empty one, which is also its own.
fn parents(job: &Job, nodes: &[Padded]) -> Strings {
    let (mut parents, mut scratch) =
        (Strings::with_capacity(nodes.len(), 64 * nodes.len()), Vec::new());
    for node in nodes.iter().map(|node| node.bytes()) {
        let parent =
            (!node.is_empty()).then(|| job.as_written.parent(node, &mut scratch)).flatten();
        parents.push(parent.map_or(b"", |parent| parent.key));
    }
    parents
}

/// What the record at `index` gives each sum.
fn sums<'v>(
    job: &Job,
    values: &'v [Values],
    index: usize,
) -> impl Iterator<Item = Option<&'v Decimal>> {
    job.sums.iter().map(move |&sum| values[sum].numbers[index].as_ref())
}
