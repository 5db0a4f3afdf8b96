//! Puts a tree's keys in byte order, sibling by sibling.
//!
//! Byte order is not tree order: `/a-b` comes between `/a` and `/a/b`. So a folder stands among
//! its siblings twice, as `a` for its own row and as `a/` for all the rows below it:
//!
//! ```text
//! members of the top:   row "/"   row "/a"   row "/a-b"   folder "/a/"
//! members of "/a/":     row "b"   row "c"
//! order:                /   /a   /a-b   /a/b   /a/c
//! ```
//!
//! A folder's name ends in the separator, so no sibling's name starts with it. All keys below a
//! folder therefore sort exactly where its name does, and a walk that descends there is in byte
//! order. Only names are compared, never the long starts that siblings share.

use std::num::NonZeroU32;

use super::key_set::{Entries, Entry};
use super::tree::Folder;
use crate::path::PathRules;
use crate::simd::prefetch;
use crate::stages::steps;

/// The rows between two marks weigh about this many bytes.
pub const MARK_BYTES: usize = 4096;

/// One row has at most so many marks, which is more than any stretch has.
const MAX_MARKS: usize = 256;

/// The keys in order.
#[derive(Debug, Default)]
pub struct KeyOrder {
    /// The offset of each row's entry.
    pub rows: Vec<u32>,
    /// Indexes into `rows`, for cutting them into stretches of a known size.
    pub marks: Vec<u32>,
}

/// One of the things in a folder. No entry is at offset 0, which lets this fit in eight bytes.
#[derive(Clone, Copy)]
enum Member {
    Row { offset: NonZeroU32, bytes: u32 },
    Folder { id: u32 },
}

#[derive(Clone, Copy)]
struct Item {
    /// Eight bytes of the name, in the form that compares fastest.
    digits: u64,
    member: Member,
}

/// So many members start to load at once.
const GROUP: usize = 16;

/// The parts of a tree that ordering reads.
pub struct KeyLists<'a> {
    pub entries: &'a Entries,
    pub parents: &'a [u32],
    pub folders: &'a [Folder],
    pub prefixes: &'a [u8],
    /// Whether some keys may be hidden, and get no row.
    pub hides: bool,
    /// Further nodes that get no row, in order.
    pub omitted: &'a [u32],
    /// For each node, what its states hold on the heap. Empty if none holds anything.
    pub heaps: &'a [u32],
}

impl KeyLists<'_> {
    /// Orders the rows. Each weighs its key, its heap and `row_bytes` more.
    pub fn order(&self, row_bytes: usize) -> KeyOrder {
        let (mut members, bounds) = self.group();
        self.sort_groups(&mut members, &bounds);
        let mut order =
            KeyOrder { rows: Vec::with_capacity(self.parents.len()), marks: Vec::new() };
        let mut weight = 0;
        // For each folder on the way down, the members still to visit.
        let mut stack = vec![members[bounds[self.folders.len()] as usize..].iter()];
        while let Some(rest) = stack.last_mut() {
            match rest.next() {
                None => _ = stack.pop(),
                Some(&Member::Folder { id }) => {
                    let inner =
                        &members[bounds[id as usize] as usize..bounds[id as usize + 1] as usize];
                    for member in inner.iter().take(2 * GROUP) {
                        if let Member::Folder { id } = member {
                            prefetch(&members, bounds[*id as usize] as usize);
                        }
                    }
                    stack.push(inner.iter());
                }
                Some(&Member::Row { offset, bytes }) => {
                    order.rows.push(offset.get());
                    weight += bytes as usize + row_bytes;
                    if weight >= MARK_BYTES {
                        order.marks.extend(std::iter::repeat_n(
                            order.rows.len() as u32,
                            (weight / MARK_BYTES).min(MAX_MARKS),
                        ));
                        weight = 0;
                    }
                }
            }
        }
        order
    }

    /// A counting sort by folder: the members, and where each folder's start. Those that share no
    /// prefix come last, as if in one more folder.
    fn group(&self) -> (Vec<Member>, Vec<u32>) {
        let mut bounds = vec![0; self.folders.len() + 3];
        self.each_member(|group, _| bounds[group + 2] += 1);
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut members = vec![Member::Folder { id: 0 }; bounds[bounds.len() - 1] as usize];
        self.each_member(|group, member| {
            members[bounds[group + 1] as usize] = member;
            bounds[group + 1] += 1;
        });
        bounds.pop();
        (members, bounds)
    }

    #[inline(always)]
    fn each_member(&self, mut visit: impl FnMut(usize, Member)) {
        let group = |node: u32, shared: u32| {
            if shared == 0 { self.folders.len() } else { self.parents[node as usize] as usize }
        };
        let mut omitted = self.omitted.iter().peekable();
        for (offset, Entry { id, prefix, name }) in self.entries.iter() {
            let is_hidden = self.hides && PathRules::is_hidden(name.bytes());
            if omitted.next_if_eq(&&id).is_none() && !is_hidden {
                let offset = NonZeroU32::new(offset).expect("no entry is at offset 0");
                let heap = self.heaps.get(id as usize).copied().unwrap_or(0);
                let bytes = heap.saturating_add(prefix.len + name.len() as u32);
                visit(group(id, prefix.len), Member::Row { offset, bytes });
            }
        }
        for (id, folder) in self.folders.iter().enumerate() {
            visit(group(folder.node, folder.shared), Member::Folder { id: id as u32 });
        }
    }

    /// Most groups are small, so names are loaded ahead across their bounds.
    fn sort_groups(&self, members: &mut [Member], bounds: &[u32]) {
        let (mut items, mut ties) = (Vec::new(), Vec::new());
        let (mut loads, mut loaded) = (steps(members.len(), GROUP), 0);
        for group in bounds.windows(2).map(|bounds| bounds[0] as usize..bounds[1] as usize) {
            items.clear();
            items.extend(group.clone().map(|at| {
                while loaded <= at
                    && let Some([to_load, to_follow, to_read]) = loads.next()
                {
                    members[to_load].iter().for_each(|member| self.prefetch(member));
                    members[to_follow].iter().for_each(|member| self.prefetch_folder_name(member));
                    loaded = to_read.end;
                }
                Item { digits: digits(self.name(members[at]), 0), member: members[at] }
            }));
            self.sort(&mut items, &mut ties);
            for (member, item) in members[group].iter_mut().zip(&items) {
                *member = item.member;
            }
        }
    }

    #[inline(always)]
    fn name(&self, member: Member) -> &[u8] {
        match member {
            Member::Row { offset, .. } => self.entries.get(offset.get()).name.bytes(),
            Member::Folder { id } => {
                let folder = &self.folders[id as usize];
                &self.prefixes[folder.path.range()][folder.shared as usize..]
            }
        }
    }

    #[inline(always)]
    fn prefetch(&self, member: &Member) {
        match *member {
            Member::Row { offset, .. } => self.entries.prefetch(offset.get()),
            Member::Folder { id } => prefetch(self.folders, id as usize),
        }
    }

    #[inline(always)]
    fn prefetch_folder_name(&self, member: &Member) {
        if let Member::Folder { id } = *member {
            let folder = &self.folders[id as usize];
            prefetch(self.prefixes, (folder.path.start + folder.shared) as usize);
        }
    }

    /// Sorts by the first eight bytes of the names, then each stretch of ties by the next eight.
    fn sort(&self, items: &mut [Item], ties: &mut Vec<(usize, usize, usize)>) {
        ties.extend((items.len() > 1).then_some((0, items.len(), 0)));
        while let Some((start, end, depth)) = ties.pop() {
            let tied = &mut items[start..end];
            let mut longest = 0;
            for [to_load, to_read] in steps(tied.len(), GROUP).take_while(|_| depth > 0) {
                tied[to_load].iter().for_each(|item| self.prefetch(&item.member));
                for item in &mut tied[to_read] {
                    let name = self.name(item.member);
                    longest = longest.max(name.len());
                    item.digits = digits(name, depth);
                }
            }
            if longest < depth {
                // Foreign keys may end in zeros, which look like the padding.
                tied.sort_unstable_by_key(|item| self.name(item.member).len());
                continue;
            }
            tied.sort_unstable_by_key(|item| item.digits);
            let mut from = start;
            for equal in tied.chunk_by(|a, b| a.digits == b.digits) {
                if equal.len() > 1 {
                    ties.push((from, from + equal.len(), depth + 8));
                }
                from += equal.len();
            }
        }
    }
}

/// The eight bytes of `name` from `depth` on, padded with zeros.
#[inline(always)]
fn digits(name: &[u8], depth: usize) -> u64 {
    let rest = name.get(depth..).unwrap_or_default();
    match (rest.first_chunk(), name.last_chunk()) {
        (Some(eight), _) => u64::from_be_bytes(*eight),
        (None, Some(last)) => u64::from_be_bytes(*last).unbounded_shl(8 * (8 - rest.len() as u32)),
        (None, None) => {
            rest.iter().zip((0..8).rev()).map(|(&byte, place)| u64::from(byte) << (8 * place)).sum()
        }
    }
}
