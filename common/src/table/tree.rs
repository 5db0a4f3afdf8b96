//! The keys that one thread has seen, each linked to the folder that holds it.
//!
//! A record costs one look-up, of its whole key. Only a new key looks for its parent.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::key_set::{KeySet, Prefix};
use crate::path::Paths;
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
    pub children: u32,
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
    /// The nodes that share no prefix, and the most children of any folder: what is sorted at once.
    unshared: usize,
    most_children: u32,
}

/// Buffers that [`Tree::locate`] reuses.
#[derive(Default)]
pub struct Lookup {
    pub ids: Vec<u32>,
    hashes: Vec<u32>,
    guesses: Vec<u32>,
    missed: Vec<usize>,
    parent_hashes: Vec<u32>,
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
            unshared: 0,
            most_children: 0,
        }
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        std::hash::Hasher::write(&mut hasher, key);
        (std::hash::Hasher::finish(&hasher).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }

    /// Lists the id of each key in `lookup.ids`, adding new keys and their ancestors.
    pub fn locate(&mut self, keys: &Strings, lookup: &mut Lookup) {
        let Lookup { ids, hashes, guesses, missed, parent_hashes, parent_key } = lookup;
        hashes.clear();
        hashes.extend(keys.iter().map(|key| self.hash(key)));
        self.nodes.guess(hashes, &self.prefixes, guesses);
        ids.clear();
        missed.clear();
        ids.extend(keys.iter().zip(&*guesses).enumerate().map(|(index, (key, &guess))| {
            match (guess != 0).then(|| self.nodes.entries().get(guess)) {
                Some(entry) if entry.is(key, &self.prefixes) => entry.id,
                _ => {
                    missed.push(index);
                    0
                }
            }
        }));

        parent_hashes.clear();
        parent_hashes.extend(missed.iter().map(|&index| {
            let parent = self.paths.and_then(|paths| paths.parent(keys.get(index), parent_key));
            parent.map_or(0, |parent| self.hash(parent.key))
        }));
        self.folder_keys.guess(parent_hashes, &self.prefixes, guesses);
        for (&index, &parent_hash) in missed.iter().zip(&*parent_hashes) {
            ids[index] = self.node(keys.get(index), hashes[index], Some(parent_hash), None).0;
        }
    }

    /// Finds or adds a node, and returns its id and the length of its prefix. If the prefix buffer
    /// holds the key at `stored`, its ancestors point there too, so a deep path is stored once.
    #[inline]
    fn node(
        &mut self,
        key: &[u8],
        hash: u32,
        parent_hash: Option<u32>,
        stored: Option<u32>,
    ) -> (u32, u32) {
        if let Some(entry) = self.nodes.find(key, hash, &self.prefixes) {
            return (entry.id, entry.prefix.len);
        }
        let mut rebuilt = Vec::new();
        let (folder, prefix) = match self.paths.and_then(|paths| paths.parent(key, &mut rebuilt)) {
            Some(parent) => {
                let parent_hash = parent_hash.unwrap_or_else(|| self.hash(parent.key));
                let (folder, start) =
                    match self.folder_keys.find(parent.key, parent_hash, &self.prefixes) {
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
        if prefix.len == 0 {
            self.unshared += 1;
        } else {
            let children = &mut self.folders[folder as usize].children;
            *children += 1;
            self.most_children = self.most_children.max(*children);
        }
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
        let (node, shared) = self.node(key, hash, None, Some(start));
        let depth = 1 + self.depth(node);
        let path = Prefix { start, len: (key.len() + separator.len()) as u32 };
        self.folders.push(Folder { node, path, shared, depth, children: 0 });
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
        let siblings = self.unshared + self.most_children as usize;
        let to_sort = 8 * nodes + 12 * folders + 16 * (siblings + siblings.min(folders));
        lasting + to_look_up.max(to_sort)
    }
}
