//! The keys that one thread has seen, each linked to the folder that holds it.
//!
//! A record costs one look-up, of its whole key. Only a new key looks for its parent.

use std::hash::{BuildHasher, Hasher};

use fearless_simd::{Level, dispatch};
use foldhash::fast::RandomState;

use super::UNKNOWN;
use super::key_set::{KeySet, Prefix};
use crate::path::Paths;
use crate::simd::{Padded, prefetch};
use crate::strings::Strings;

/// In place of a folder's id: there is none.
pub const NO_FOLDER: u32 = u32::MAX;

/// A node that has children. Its id is larger than that of every folder above it.
#[derive(Clone, Copy, Debug)]
pub struct Folder {
    pub node: u32,
    /// Its key and a separator, in the prefix buffer.
    pub path: Prefix,
    /// How much of `path` it shares with its own folder, as its node does.
    pub shared: u32,
    /// The number of folders from the top down to this one.
    pub depth: u32,
}

pub struct Tree<'a> {
    /// `None` if the keys have no hierarchy.
    paths: Option<&'a Paths>,
    hasher: RandomState,
    pub nodes: KeySet,
    /// For each node, the folder that holds it.
    pub parents: Vec<u32>,
    pub folders: Vec<Folder>,
    pub prefixes: Vec<u8>,
    folder_keys: KeySet,
}

/// Buffers that [`Tree::locate`] reuses.
#[derive(Default)]
pub struct Lookup {
    pub ids: Vec<u32>,
    pub hashes: Vec<u32>,
    missed: Vec<usize>,
    parent_hashes: Vec<u32>,
    /// The hashes of parents that are no folders yet, and of their parents.
    new_folders: [Vec<u32>; 2],
    parent_key: Vec<u8>,
}

impl<'a> Tree<'a> {
    pub fn new(paths: Option<&'a Paths>) -> Self {
        Self {
            paths,
            hasher: RandomState::default(),
            nodes: KeySet::default(),
            parents: Vec::new(),
            folders: Vec::new(),
            prefixes: Vec::new(),
            folder_keys: KeySet::default(),
        }
    }

    /// Reads 64 bytes at a time, the last ones twice if need be, since a branch on the length
    /// would be mispredicted for most keys.
    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        match key.len().checked_sub(16) {
            None => hasher.write(key),
            Some(last) => {
                for start in (0..key.len()).step_by(64) {
                    for offset in [0, 16, 32, 48] {
                        let bytes =
                            key[last.min(start + offset)..].first_chunk().unwrap_or(&[0; 16]);
                        hasher.write_u128(u128::from_le_bytes(*bytes));
                    }
                }
                hasher.write_usize(last);
            }
        }
        (hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }

    /// Sets the id of each key that is found at first sight, and leaves the others.
    #[inline(always)]
    pub fn recognize<'k>(
        &self,
        key: impl Fn(usize) -> Padded<'k>,
        hashes: &mut Vec<u32>,
        ids: &mut [u32],
    ) {
        dispatch!(Level::new(), simd => {
            hashes.resize(ids.len(), 0);
            for (index, hash) in hashes.iter_mut().enumerate() {
                *hash = self.hash(key(index).bytes());
                self.nodes.prefetch(*hash);
            }
            let prefixes = &self.prefixes[..];
            self.nodes.guess(hashes, prefixes, #[inline(always)] |index, guess| match guess {
                Some(entry) if entry.is(simd, key(index), prefixes) => ids[index] = entry.id,
                _ => {}
            });
        })
    }

    /// Lists the id of each key in `lookup.ids`, adding new keys and their ancestors.
    pub fn locate(&mut self, keys: &Strings, lookup: &mut Lookup) {
        let Lookup { ids, hashes, missed, parent_hashes, .. } = lookup;
        ids.clear();
        ids.resize(keys.len(), UNKNOWN);
        self.recognize(|index| keys.padded(index), hashes, ids);
        missed.clear();
        missed.extend((0..ids.len()).filter(|&index| ids[index] == UNKNOWN));
        parent_hashes.clear();
        if self.paths.is_some() && !missed.is_empty() {
            self.load_folders(keys, lookup);
        }
        for (at, &index) in lookup.missed.iter().enumerate() {
            let parent_hash = lookup.parent_hashes.get(at).copied();
            lookup.ids[index] =
                self.node(keys.padded(index), lookup.hashes[index], parent_hash, None).0;
        }
    }

    /// Hashes the parents of the missed keys, and brings into the cache what adding those needs.
    #[inline(never)]
    fn load_folders(&self, keys: &Strings, lookup: &mut Lookup) {
        let Lookup { missed, parent_hashes, new_folders: [new, above], parent_key, .. } = lookup;
        let Some(paths) = self.paths else { return };
        for &index in &*missed {
            let hash =
                paths.parent(keys.get(index), parent_key).map_or(0, |parent| self.hash(parent.key));
            self.folder_keys.prefetch(*parent_hashes.push_mut(hash));
        }
        new.clear();
        above.clear();
        self.folder_keys.guess(parent_hashes, &self.prefixes, |at, guess| {
            if guess.is_none()
                && let Some(parent) = paths.parent(keys.get(missed[at]), parent_key)
            {
                let hash = paths
                    .parent(parent.key, &mut Vec::new())
                    .map_or(0, |parent| self.hash(parent.key));
                self.nodes.prefetch(*new.push_mut(parent_hashes[at]));
                self.folder_keys.prefetch(*above.push_mut(hash));
            }
        });
        self.nodes.guess(new, &self.prefixes, |_, guess| {
            guess.into_iter().for_each(|node| prefetch(&self.parents, node.id as usize))
        });
        self.folder_keys.guess(above, &self.prefixes, |_, guess| {
            guess.into_iter().for_each(|folder| prefetch(&self.folders, folder.id as usize))
        });
    }

    /// Finds or adds a node, and returns its id and the length of its prefix. If the prefix buffer
    /// holds the key at `stored`, its ancestors point there too, so a deep path is stored once.
    #[inline]
    fn node(
        &mut self,
        key: Padded,
        hash: u32,
        parent_hash: Option<u32>,
        stored: Option<u32>,
    ) -> (u32, u32) {
        if let Some(entry) = self.nodes.find(key, hash, &self.prefixes) {
            return (entry.id, entry.prefix.len);
        }
        let (padded, key, mut rebuilt) = (key, key.bytes(), Vec::new());
        let (folder, prefix) = match self.paths.and_then(|paths| paths.parent(key, &mut rebuilt)) {
            Some(parent) => {
                let parent_hash = parent_hash.unwrap_or_else(|| self.hash(parent.key));
                let (folder, start) = match self.folder_keys.find(
                    if parent.shared > 0 {
                        padded.slice(0, parent.key.len())
                    } else {
                        parent.key.into()
                    },
                    parent_hash,
                    &self.prefixes,
                ) {
                    Some(entry) => (entry.id, entry.prefix.start),
                    None => self.add_folder(
                        parent.key,
                        parent_hash,
                        stored.filter(|_| parent.shared > 0),
                    ),
                };
                (folder, Prefix { start, len: parent.shared as u32 })
            }
            None => (NO_FOLDER, Prefix::default()),
        };
        self.parents.push(folder);
        (self.nodes.insert(hash, prefix, &key[prefix.len as usize..]), prefix.len)
    }

    /// Returns the new folder's id, and where its key starts in the prefix buffer.
    #[inline(never)]
    fn add_folder(&mut self, key: &[u8], hash: u32, stored: Option<u32>) -> (u32, u32) {
        let separator = self.paths.map_or(&[][..], Paths::separator);
        let start = stored.unwrap_or(self.prefixes.len() as u32);
        if stored.is_none() {
            self.prefixes.extend_from_slice(key);
            self.prefixes.extend_from_slice(separator);
        }
        let (node, shared) = self.node(key.into(), hash, None, Some(start));
        let depth = 1 + self.depth(node);
        let path = Prefix { start, len: (key.len() + separator.len()) as u32 };
        self.folders.push(Folder { node, path, shared, depth });
        (self.folder_keys.insert(hash, Prefix { start, len: key.len() as u32 }, b""), start)
    }

    /// The number of folders above a node.
    pub fn depth(&self, node: u32) -> u32 {
        self.folders.get(self.parents[node as usize] as usize).map_or(0, |folder| folder.depth)
    }

    /// The most bytes that the tree takes while it gets another `batch` keys, or is sorted.
    pub fn memory(&self, batch: usize) -> usize {
        let (nodes, folders) = (self.nodes.len(), self.folders.len());
        let lasting = self.nodes.entry_bytes()
            + self.prefixes.len()
            + 4 * nodes
            + size_of::<Folder>() * folders;
        let to_look_up = self.nodes.slot_bytes(batch)
            + self.folder_keys.slot_bytes(batch)
            + self.folder_keys.entry_bytes();
        let to_sort = 28 * (nodes + folders);
        lasting + to_look_up.max(to_sort)
    }
}
