//! Says which partition a key belongs to, and which nodes belong to none.
//!
//! *Splitters* cut the keys into partitions. A node *spans* a splitter if it and the keys below it
//! may lie on both sides: `/` and `/a` span `/a/m`, and `/a/b` does not. No partition can know the
//! total of such a node, so the threads keep it in their own tables.
//!
//! The keys are cut further, at the edges of each spanning node and of what lies below it. Within
//! one of those finer *ranges*, all keys have the same partition and the same spanning ancestors.

use std::collections::BTreeSet;

use super::ranges::Ranges;
use crate::escape::JOIN;
use crate::path::PathRules;
use crate::simd::Padded;

/// So many bytes of each sampled key are enough.
pub const MAX_SPLITTER: usize = 1 << 10;

/// A splitter is not used if the nodes that span it have more bytes than this.
const MAX_SPANNING: usize = 16 << 10;

/// Where the records of a key go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route<'a> {
    /// It is a spanning node, or the hidden child of one.
    Stays,
    /// To its partition. The records also count on the nearest spanning ancestor, if there is one.
    Leaves { ancestor: Option<&'a [u8]> },
}

pub struct Router<'a> {
    paths: Option<&'a PathRules>,
    /// For each splitter, the nodes that span it. They are found from its bytes alone, so some, such
    /// as the empty key, never come up as nodes. That does no harm.
    spans: Vec<Vec<Vec<u8>>>,
    spanning: BTreeSet<Vec<u8>>,
    ranges: Ranges,
    /// The partition of each range.
    partitions: Vec<u16>,
}

impl<'a> Router<'a> {
    /// Makes up to `count` partitions, which share a sample of the keys evenly.
    pub fn new(mut sample: Vec<Vec<u8>>, count: usize, paths: Option<&'a PathRules>) -> Self {
        sample.sort_unstable();
        let pairs = (1..count).filter_map(|nth| sample[nth * sample.len() / count..].first_chunk());
        let mut splitters: Vec<_> = pairs.filter_map(|[low, high]| between(low, high)).collect();
        splitters.dedup();

        let (mut spans, mut cuts) = (Vec::new(), Vec::new());
        splitters.retain(|splitter| {
            let (nodes, edges) = paths.map(|paths| span(splitter, paths)).unwrap_or_default();
            let is_small = nodes.iter().map(Vec::len).sum::<usize>() <= MAX_SPANNING;
            if is_small {
                spans.push(nodes);
                cuts.extend(edges.into_iter().chain([splitter.to_vec()]));
            }
            is_small
        });
        let ranges = Ranges::new(cuts);
        let partition = |start: &Vec<u8>| splitters.partition_point(|it| *it <= &start[..]) as u16;
        let partitions = ranges.starts().iter().map(partition).collect();
        let spanning = spans.iter().flatten().cloned().collect();
        Self { paths, spans, spanning, ranges, partitions }
    }

    pub fn partition_count(&self) -> usize {
        self.spans.len() + 1
    }

    pub fn range_count(&self) -> usize {
        self.partitions.len()
    }

    /// The range of each key.
    pub fn ranges(&self, keys: &[Padded]) -> Vec<usize> {
        self.ranges.find(keys)
    }

    #[inline]
    pub fn partition(&self, range: usize) -> usize {
        self.partitions[range].into()
    }

    /// The spanning nodes that can be above the keys of a partition: those at its two ends.
    pub fn spanning(&self, partition: usize) -> Vec<&[u8]> {
        let ends = &self.spans[partition.saturating_sub(1)..self.spans.len().min(partition + 1)];
        ends.iter().flatten().map(Vec::as_slice).collect()
    }

    /// The route of a key, and so of all others in its range.
    pub fn route(&self, key: &[u8]) -> Route<'_> {
        let node = if PathRules::is_hidden(key) { &key[..key.len() - 1] } else { key };
        if self.spanning.contains(node) {
            return Route::Stays;
        }
        let mut above = node.to_vec();
        while self.paths.is_some_and(|paths| paths.move_up(&mut above, 0)) {
            if let Some(ancestor) = self.spanning.get(&above) {
                return Route::Leaves { ancestor: Some(ancestor) };
            }
        }
        Route::Leaves { ancestor: None }
    }
}

/// The shortest text that is above `low` and not above `high`. Few nodes span a short one.
fn between<'k>(low: &[u8], high: &'k [u8]) -> Option<&'k [u8]> {
    let shared = low.iter().zip(high).take_while(|(low, high)| low == high).count();
    high.get(..=shared)
}

/// The nodes that span a splitter, and the edges of each: around itself, and around what is below.
fn span(splitter: &[u8], paths: &PathRules) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let (mut nodes, mut edges, separator) = (Vec::new(), Vec::new(), paths.separator());
    let mut add = |node: Vec<u8>, below: Vec<u8>| {
        // No key has a byte as low as this one, so only the node itself lies between these two.
        edges.extend([node.clone(), [&node[..], &[1]].concat()]);
        edges.extend(past(&below));
        edges.push(below);
        nodes.push(node);
    };
    for (start, rest) in (0..=splitter.len()).map(|at| splitter.split_at(at)) {
        // A root is the one node that need not be the start of the keys below it.
        if matches!(start, [] | [.., JOIN]) {
            add([start, paths.root()].concat(), start.to_vec());
        }
        if !rest.is_empty() && (rest < separator || rest.starts_with(separator)) {
            add(start.to_vec(), [start, separator].concat());
        }
    }
    (nodes, edges)
}

/// The first text above all that start with `start`, if there is one.
fn past(start: &[u8]) -> Option<Vec<u8>> {
    let last = start.iter().rposition(|&byte| byte < u8::MAX)?;
    Some([&start[..last], &[start[last] + 1]].concat())
}
