//! Puts a tree's keys in byte order, sibling by sibling.
//!
//! Byte order is not tree order: `/a-b` comes between `/a` and `/a/b`. So a folder stands among
//! its siblings twice, as `a` for its own row and as `a/` for all the rows below it.

use super::key_set::Entries;
use super::tree::Folder;
use crate::path::Paths;
use crate::simd::prefetch;

/// Set in a sibling that is a folder's id; otherwise it is an entry's offset.
const FOLDER: u32 = 1 << 31;

/// The rows between two marks weigh about this many bytes.
pub const MARK_BYTES: usize = 4096;

/// The keys in order.
#[derive(Debug, Default)]
pub struct Order {
    /// The offset of each row's entry.
    pub rows: Vec<u32>,
    /// Indexes into `rows`, for cutting them into stretches of a known size.
    pub marks: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Item {
    /// Eight bytes of the name, in the form that compares fastest.
    digits: u64,
    sibling: u32,
    len: u32,
}

/// The parts of a tree that ordering reads.
pub struct Keys<'a> {
    pub entries: &'a Entries,
    pub parents: &'a [u32],
    pub folders: &'a [Folder],
    pub prefixes: &'a [u8],
    /// Whether some keys may be hidden, and get no row.
    pub hides: bool,
}

impl Keys<'_> {
    /// Orders the rows. Each weighs its key and `row_bytes` more.
    pub fn order(&self, row_bytes: usize) -> Order {
        let (siblings, bounds) = self.group();
        let mut order = Order { rows: Vec::with_capacity(self.parents.len()), marks: Vec::new() };
        let mut weight = 0;
        // Items still to visit, the next one last.
        let mut stack = Vec::new();
        let mut ties = Vec::new();
        let mut enter = |group: usize, prefix_len: u32, stack: &mut Vec<Item>| {
            let members = &siblings[bounds[group] as usize..bounds[group + 1] as usize];
            let start = stack.len();
            stack.extend(members.iter().map(|&sibling| Item {
                digits: 0,
                sibling,
                len: prefix_len,
            }));
            self.sort_descending(&mut stack[start..], &mut ties);
        };
        enter(self.folders.len(), 0, &mut stack);
        while let Some(item) = stack.pop() {
            if item.sibling & FOLDER != 0 {
                let folder = (item.sibling ^ FOLDER) as usize;
                enter(folder, self.folders[folder].path.len, &mut stack);
            } else {
                order.rows.push(item.sibling);
                weight += item.len as usize + row_bytes;
                if weight >= MARK_BYTES {
                    let marks =
                        std::iter::repeat_n(order.rows.len() as u32, (weight / MARK_BYTES).min(64));
                    order.marks.extend(marks);
                    weight = 0;
                }
            }
        }
        order
    }

    /// A counting sort by folder: the siblings, and where each folder's start. Those that share no
    /// prefix come last, as if in one more folder.
    fn group(&self) -> (Vec<u32>, Vec<u32>) {
        let mut bounds = vec![0; self.folders.len() + 3];
        self.each_sibling(|group, _| bounds[group + 2] += 1);
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut siblings = vec![0; bounds[bounds.len() - 1] as usize];
        self.each_sibling(|group, sibling| {
            siblings[bounds[group + 1] as usize] = sibling;
            bounds[group + 1] += 1;
        });
        (siblings, bounds)
    }

    #[inline(always)]
    fn each_sibling(&self, mut visit: impl FnMut(usize, u32)) {
        let group = |node: u32, shared: u32| {
            if shared == 0 { self.folders.len() } else { self.parents[node as usize] as usize }
        };
        for (offset, entry) in self.entries.iter() {
            if !(self.hides && Paths::is_hidden(entry.name)) {
                visit(group(entry.id, entry.prefix.len), offset);
            }
        }
        for (id, folder) in
            self.folders.iter().enumerate().filter(|(_, folder)| folder.children > 0)
        {
            visit(group(folder.node, folder.shared), id as u32 | FOLDER);
        }
    }

    #[inline(always)]
    fn name(&self, sibling: u32) -> &[u8] {
        if sibling & FOLDER == 0 {
            return self.entries.get(sibling).name;
        }
        let folder = &self.folders[(sibling ^ FOLDER) as usize];
        &self.prefixes[folder.path.range()][folder.shared as usize..]
    }

    #[inline(always)]
    fn prefetch(&self, item: &Item) {
        match item.sibling & FOLDER {
            0 => self.entries.prefetch(item.sibling),
            _ => prefetch(self.folders, (item.sibling ^ FOLDER) as usize),
        }
    }

    /// Sorts by eight bytes of the names, then each stretch of ties by the next eight.
    fn sort_descending(&self, items: &mut [Item], ties: &mut Vec<(usize, usize, usize)>) {
        const LOOKAHEAD: usize = 32;
        ties.push((0, items.len(), 0));
        while let Some((start, end, depth)) = ties.pop() {
            let tied = &mut items[start..end];
            tied.iter().take(LOOKAHEAD).for_each(|item| self.prefetch(item));
            let mut longest = 0;
            for index in 0..tied.len() {
                tied.get(index + LOOKAHEAD).inspect(|item| self.prefetch(item));
                let name = self.name(tied[index].sibling);
                longest = longest.max(name.len());
                tied[index].digits = digits(name, depth);
                tied[index].len += if depth == 0 { name.len() as u32 } else { 0 };
            }
            if longest < depth {
                // Anyone's keys may end in zeros, which look like the padding.
                tied.sort_unstable_by_key(|item| std::cmp::Reverse(item.len));
                continue;
            }
            tied.sort_unstable_by_key(|item| !item.digits);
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
