//! The keys that one thread has seen, each linked to the folder that holds it.
//!
//! A record costs one look-up, of its whole key. Only a new key looks for its parent. A node that
//! has children is also a *folder*, and a folder's key is stored once, in `prefixes`. A node stores
//! only the name that follows. After `/a/b` and `/a/c`, and once the folders are linked:
//!
//! ```text
//! prefixes:  "/a/" "//"
//! folders:   0 = /a (node 2)      1 = / (node 3)
//! nodes:     0 = "/a/" + "b"      1 = "/a/" + "c"      2 = "" + "/a"      3 = "" + "/"
//! parents:   0 in folder 0        1 in folder 0        2 in folder 1      3 in none
//! ```
//!
//! These always hold:
//!
//! - Each key that gets a row has one node, and `parents` has one entry for each node.
//! - A node's folder exists as soon as the node does.
//! - The last `unlinked.len()` folders have no node yet, and all others have one. After
//!   `link_folders(0)`, every wanted ancestor of every key is a node.

use super::key_set::{Entry, KeyHasher, KeySet, Prefix};
use crate::budget::list_size;
use crate::path::{PathRules, path_start};
use crate::simd::Padded;
use crate::strings::Strings;

/// The number of records to add at once: enough for their cache misses to overlap, and few enough
/// to stay in the fastest cache.
pub const BATCH: usize = 256;

/// In place of the id of a key that the table has not recognized.
pub const UNKNOWN: u32 = u32::MAX;

/// In place of a folder's id: there is none.
pub const NO_FOLDER: u32 = u32::MAX;

/// The bytes that sorting and rolling up need for each node and each folder, beside their own.
const SORT_BYTES: usize = 28;

/// A node that has children.
#[derive(Clone, Copy, Debug)]
pub struct Folder {
    pub node: u32,
    /// Its key and a separator, in the prefix buffer.
    pub path: Prefix,
    /// How much of `path` it shares with its own folder, as its node does.
    pub shared: u32,
    /// The root's is 0.
    pub level: u32,
}

pub struct KeyTree<'a> {
    /// `None` if the keys have no hierarchy.
    pub paths: Option<&'a PathRules>,
    hasher: KeyHasher,
    pub nodes: KeySet,
    /// For each node, the folder that holds it.
    pub parents: Vec<u32>,
    pub folders: Vec<Folder>,
    pub prefixes: Vec<u8>,
    folder_keys: KeySet,
    /// The keys of the last folders, which have no nodes yet. They get them in batches, so that
    /// the cache misses overlap.
    unlinked: Strings,
}

/// The id of a node or a folder, and the stretch of `prefixes` that its key starts with.
type Found = (u32, Prefix);

impl<'a> KeyTree<'a> {
    pub fn new(paths: Option<&'a PathRules>) -> Self {
        let (hasher, nodes, parents, folders, prefixes, folder_keys, unlinked) = Default::default();
        Self { paths, hasher, nodes, parents, folders, prefixes, folder_keys, unlinked }
    }

    /// Sets the id of each key that the first probe of the hash table finds, and leaves the others.
    /// A key that collided with another may be missed, so a miss does not prove that it is new.
    pub fn recognize(&self, keys: &[Padded], ids: &mut [u32]) {
        self.nodes.recognize(&self.hasher, keys, &self.prefixes, |at, entry| ids[at] = entry.id);
    }

    /// The id of each key, and how many of them were new and have been added.
    pub fn locate(&mut self, keys: &[Padded]) -> (Vec<u32>, usize) {
        let before = self.nodes.len();
        let ids = self.add_nodes(keys, None).into_iter().map(|(id, _)| id).collect();
        let new_keys = self.nodes.len() - before;
        self.link_folders(BATCH / 2);
        (ids, new_keys)
    }

    /// The id of a key, if it is here.
    pub fn find(&self, key: &[u8]) -> Option<u32> {
        self.nodes.find(key.into(), self.hasher.hash(key), &self.prefixes).map(|entry| entry.id)
    }

    /// Adds a child that gets no row, and returns its id. One bit of its hash is flipped on purpose,
    /// so that no look-up finds it: a path in a record may be spelled just like its key.
    pub fn add_hidden_child(&mut self, parent: &[u8]) -> u32 {
        let key = PathRules::hidden_child(parent);
        let (folder, prefix) = self.folder_of(key[..].into(), None);
        self.parents.push(folder);
        self.nodes.insert(self.hasher.hash(&key) ^ 2, prefix, &key)
    }

    /// The starts of about `count` keys, spread over all.
    pub fn sample(&self, count: usize, longest: usize) -> Vec<Vec<u8>> {
        let entries = self.nodes.entries().iter().step_by(1 + self.nodes.len() / count);
        let keys = entries.filter(|(_, entry)| !PathRules::is_hidden(entry.name.bytes()));
        let start = |(_, entry): (_, Entry)| {
            let key = self.prefixes[entry.prefix.range()].iter().chain(entry.name.bytes());
            key.copied().take(longest).collect()
        };
        keys.map(start).collect()
    }

    /// Gives folders their nodes, which may make folders above them, until at most `rest` wait.
    pub fn link_folders(&mut self, rest: usize) {
        while self.unlinked.len() > rest {
            let keys = std::mem::take(&mut self.unlinked);
            let first = self.folders.len() - keys.len();
            let nodes = self.add_nodes(&keys.all_padded(), Some(first));
            for (folder, (node, prefix)) in self.folders[first..].iter_mut().zip(nodes) {
                (folder.node, folder.shared) = (node, prefix.len);
            }
        }
    }

    /// Finds or adds a node for each key. If the keys are those of folders, their ids count from
    /// `first_folder`.
    fn add_nodes(&mut self, keys: &[Padded], first_folder: Option<usize>) -> Vec<Found> {
        let (mut nodes, hashes) = self.look_up(&self.nodes, keys);
        let missed: Vec<_> = (0..keys.len()).filter(|&at| nodes[at].0 == UNKNOWN).collect();

        // Most parents are the start of their child's key. The others are looked up one by one.
        let mut rebuilt = Vec::new();
        let start_of = |&at: &usize| {
            let parent = self.paths.and_then(|paths| paths.parent(keys[at].bytes(), &mut rebuilt));
            keys[at].slice(0, parent.filter(|it| it.shared > 0).map_or(0, |it| it.key.len()))
        };
        let starts: Vec<_> = missed.iter().map(start_of).collect();
        let (folders, _) = self.look_up(&self.folder_keys, &starts);

        let separator = self.paths.map_or(0, |paths| paths.separator().len() as u32);
        for (at, (folder, start)) in missed.into_iter().zip(folders) {
            if let Some(entry) = self.nodes.find(keys[at], hashes[at], &self.prefixes) {
                nodes[at] = (entry.id, entry.prefix);
                continue;
            }
            let key = keys[at].bytes();
            let (folder, prefix) = if folder != UNKNOWN {
                (folder, Prefix { len: start.len + separator, ..start })
            } else {
                let stored = first_folder.map(|first| self.folders[first + at].path.start);
                self.folder_of(keys[at], stored)
            };
            self.parents.push(folder);
            nodes[at] =
                (self.nodes.insert(hashes[at], prefix, &key[prefix.len as usize..]), prefix);
        }
        nodes
    }

    /// What the first probe finds of each key, as in [`KeyTree::recognize`], and the keys' hashes.
    #[inline(always)]
    fn look_up(&self, set: &KeySet, keys: &[Padded]) -> (Vec<Found>, Vec<u32>) {
        let mut found = vec![(UNKNOWN, Prefix::default()); keys.len()];
        let hashes = set.recognize(&self.hasher, keys, &self.prefixes, |at, entry| {
            found[at] = (entry.id, entry.prefix);
        });
        (found, hashes)
    }

    /// Finds or makes the folder that holds a key, and returns it with the start that they share.
    /// If the prefix buffer holds the key at `stored`, the folder points there too, so a deep path
    /// is stored once.
    #[inline(never)]
    fn folder_of(&mut self, key: Padded, stored: Option<u32>) -> Found {
        let mut rebuilt = Vec::new();
        let Some((paths, parent)) =
            self.paths.and_then(|paths| Some((paths, paths.parent(key.bytes(), &mut rebuilt)?)))
        else {
            return (NO_FOLDER, Prefix::default());
        };
        let (hash, len) = (self.hasher.hash(parent.key), parent.shared as u32);
        let padded = if len > 0 { key.slice(0, parent.key.len()) } else { parent.key.into() };
        if let Some(entry) = self.folder_keys.find(padded, hash, &self.prefixes) {
            return (entry.id, Prefix { len, ..entry.prefix });
        }
        let start = stored.filter(|_| len > 0).unwrap_or_else(|| {
            let start = self.prefixes.len() as u32;
            self.prefixes.extend_from_slice(parent.key);
            self.prefixes.extend_from_slice(paths.separator());
            start
        });
        self.unlinked.push(parent.key);
        self.folders.push(Folder {
            node: UNKNOWN,
            path: Prefix { start, len: (parent.key.len() + paths.separator().len()) as u32 },
            shared: 0,
            level: paths.level(&parent.key[path_start(parent.key)..]) as u32,
        });
        let whole = Prefix { start, len: parent.key.len() as u32 };
        (self.folder_keys.insert(hash, whole, b""), Prefix { start, len })
    }

    /// The most folders that can be above a node.
    pub fn depth(&self, node: u32) -> u32 {
        self.folders.get(self.parents[node as usize] as usize).map_or(0, |folder| folder.level + 1)
    }

    /// The most bytes that the tree takes while it gets another `batch` keys, or is sorted.
    pub fn memory(&self, batch: usize) -> usize {
        let (nodes, folders) = (self.nodes.len(), self.folders.len());
        let lasting = list_size(self.nodes.entry_bytes())
            + list_size(self.prefixes.len())
            + list_size(4 * nodes)
            + list_size(size_of::<Folder>() * folders);
        let to_look_up = self.nodes.bucket_bytes(batch.min(nodes))
            + self.folder_keys.bucket_bytes(batch.min(folders))
            + list_size(self.folder_keys.entry_bytes());
        let to_sort = SORT_BYTES * (nodes + folders);
        lasting + to_look_up.max(to_sort)
    }
}
