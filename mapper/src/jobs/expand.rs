//! `expand`: each record again, once for each prefix of its path.

use std::convert::Infallible;

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::output::Output;
use pathroll_common::parallel::Spool;
use pathroll_common::path::PathRules;

use super::threads;
use crate::extract::{Extracted, Extractor, Target};
use crate::source::{Chunk, Source};

pub fn write(
    source: &dyn Source,
    extractor: &Extractor,
    paths: &PathRules,
    output: &dyn Output,
    context: &Context,
) -> Result<()> {
    threads::write_in_order(source, context, output, || {
        let mut extracted = Extracted::default();
        let mut prefixes = Prefixes::default();
        move |chunk: &dyn Chunk, out: &mut Spool| {
            chunk.read(&mut |batch, records| {
                extractor.extract(batch, records, Target::Keys, &mut extracted)?;
                let mut lines = 0;
                for (&record, key) in extracted.wanted.iter().zip(extracted.keys.iter()) {
                    let key = &key[..key.len() - usize::from(PathRules::is_hidden(key))];
                    let mut nodes = prefixes.of(key, paths);
                    lines += nodes.len();
                    batch.write_copies(record, key, &mut nodes, out)?;
                }
                extracted.report(&context.counters);
                context.counters.written.add(lines);
                Ok(())
            })
        }
    })
}

#[derive(Default)]
struct Prefixes {
    node: Vec<u8>,
    lengths: Vec<usize>,
}

impl Prefixes {
    /// A key's nodes from the top down. The root is among them only if it is the key's own.
    fn of<'k>(
        &mut self,
        key: &'k [u8],
        paths: &PathRules,
    ) -> impl ExactSizeIterator<Item = &'k [u8]> {
        key.clone_into(&mut self.node);
        self.lengths.clear();
        let Ok(()) = paths.walk_up(&mut self.node, |node| {
            if self.lengths.is_empty() || node != paths.root() {
                self.lengths.push(node.len());
            }
            Ok::<_, Infallible>(())
        });
        let is_reversed = paths.options().reverse;
        self.lengths
            .iter()
            .rev()
            .map(move |&len| if is_reversed { &key[key.len() - len..] } else { &key[..len] })
    }
}
