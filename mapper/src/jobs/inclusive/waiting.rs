//! Records that wait on disk, for threads to go through several times.

use std::slice;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::measure::Values;
use pathroll_common::parallel::lock;
use pathroll_common::path::path_start;
use pathroll_common::simd::Padded;
use pathroll_common::table::Packed;
use pathroll_common::temp_file::{Extent, TempFile};

/// Stands between a record's node and its key, neither of which has one.
const BETWEEN: u8 = b'\n';

/// Packed records, each under the label that [`Record::write_label`] gives it.
pub struct Waiting {
    pub file: Arc<TempFile>,
    pub extents: Vec<Extent>,
    /// The number of values that a record has.
    pub measures: usize,
}

/// Where a record stands, and where it counts.
#[derive(Clone, Copy)]
pub struct Record<'r> {
    /// Its groups, and then its path as it is written.
    pub node: Padded<'r>,
    /// The key that it counts on, unless the options drop it.
    pub key: Option<&'r [u8]>,
}

impl<'r> Record<'r> {
    pub fn from_label(label: Padded<'r>) -> Self {
        match label.bytes().find_byte(BETWEEN) {
            None => Self { node: label, key: Some(label.bytes()) },
            Some(at) => Self {
                node: label.slice(0, at),
                key: Some(&label.bytes()[at + 1..]).filter(|key| !key.is_empty()),
            },
        }
    }

    /// Appends the node, and the key where that differs.
    pub fn write_label(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.node.bytes());
        if self.key != Some(self.node.bytes()) {
            out.push(BETWEEN);
            out.extend_from_slice(self.key.unwrap_or_default());
        }
    }

    pub fn groups(self) -> &'r [u8] {
        &self.node.bytes()[..path_start(self.node.bytes())]
    }

    pub fn path(self) -> Padded<'r> {
        self.node.slice(self.groups().len(), self.node.len())
    }
}

impl Waiting {
    pub fn bytes(&self) -> u64 {
        self.extents.iter().map(|extent| extent.end - extent.start).sum()
    }

    pub fn no_values(&self) -> Vec<Values> {
        (0..self.measures).map(|_| Values::default()).collect()
    }

    pub fn pass(&self) -> Pass<'_> {
        Pass { waiting: self, unread: Mutex::new(self.extents.iter()) }
    }
}

/// One way through all records, which threads share.
pub struct Pass<'w> {
    waiting: &'w Waiting,
    unread: Mutex<slice::Iter<'w, Extent>>,
}

impl Pass<'_> {
    /// Calls `take` on this thread's share, in batches of records with their values.
    pub fn each(&self, mut take: impl FnMut(&[Record], &[Values]) -> Result<()>) -> Result<()> {
        let (mut bytes, mut values) = (Vec::new(), self.waiting.no_values());
        let next = || lock(&self.unread).next();
        while let Some(extent) = next() {
            self.waiting.file.read(extent, &mut bytes)?;
            let mut rest = Packed(&bytes);
            while !rest.0.is_empty() {
                let labels = rest.unpack(&mut values);
                take(&Vec::from_iter(labels.into_iter().map(Record::from_label)), &values)?;
            }
        }
        Ok(())
    }
}
