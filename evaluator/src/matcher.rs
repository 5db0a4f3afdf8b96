//! Finds the row that each record has in a look-up or a tree.

use std::sync::Arc;

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{quote, unescaped};
use pathroll_common::expression::{ColumnName, LookupTable};
use pathroll_common::memo;
use pathroll_common::path::{KeyScratch, PathRules};
use pathroll_common::plan::PathColumn;
use pathroll_common::simd::Padded;
use pathroll_common::table::KeyIndex;

use crate::batch::Batch;
use crate::scope::Scope;
use crate::value::Fault;
use crate::value::number::is_missing;

/// A table, bound to the column that holds its keys.
pub struct Matcher {
    pub table: Arc<LookupTable>,
    column: usize,
    are_escaped: bool,
    /// Set if that column is the path.
    prefixes: Option<Prefixes>,
}

/// The keys of a table as nodes.
struct Prefixes {
    /// Those for a path as written, and for one that is a list.
    rules: [PathRules; 2],
    /// The id of a node is its row.
    nodes: KeyIndex,
    /// The levels that have any, the deepest first.
    levels: Vec<usize>,
}

/// The starts of the paths that one thread has met. Paths may all differ, but their starts do not.
#[derive(Default)]
pub struct KnownStarts {
    index: KeyIndex,
    /// For each id in the index.
    matches: Vec<Match>,
}

/// What a path, or the start of one, has matched.
#[derive(Clone, Copy)]
struct Match {
    row: Option<u32>,
    /// Whether it was read as a list.
    is_list: bool,
    /// Whether it reaches the table's deepest level, so that nothing behind it matters.
    is_settled: bool,
}

impl Matcher {
    pub fn new(table: &Arc<LookupTable>, key: &ColumnName, scope: &Scope) -> Result<Self> {
        let path = match &scope.scan.path {
            PathColumn::Named(name) => scope.index(name).ok(),
            _ => scope.columns.path,
        };
        let column = match (scope.index(key), path) {
            (Err(_), Some(path)) if *key == ColumnName::path() => path,
            (column, _) => column.map_err(|error| error.in_file(&table.origin))?,
        };
        let is_path = Some(column) == path && !table.is_tree;
        let prefixes = is_path.then(|| Prefixes::new(table, &scope.scan.paths)).transpose()?;
        Ok(Self { table: table.clone(), column, are_escaped: scope.columns.are_escaped, prefixes })
    }

    /// The row of each record, if it has one.
    pub fn rows(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        known: &mut KnownStarts,
    ) -> Result<Vec<Option<Decimal>>, Fault> {
        let (texts, number) =
            (batch.texts(self.column, wanted)?, |row: u32| Decimal::from(i64::from(row)));
        if let Some(prefixes) = &self.prefixes {
            let is_list = |at: usize| batch.is_list(self.column, wanted[at]);
            return Ok(prefixes.rows(&texts, is_list, known).map(|row| row.map(number)).collect());
        }
        let check = |(row, text): (Option<u32>, &Padded)| {
            let row = match self.are_escaped {
                true => self.table.index.find(&unescaped(text.bytes())),
                false => row,
            };
            match row {
                None if self.table.is_tree && !is_missing(text.bytes()) => Err(Fault::bad(
                    format!("{} is no id in {}", quote(text.bytes()), self.table.origin),
                )),
                row => Ok(row.map(number)),
            }
        };
        self.table.index.find_all(&texts).zip(&texts).map(check).collect()
    }
}

impl Prefixes {
    fn new(table: &LookupTable, paths: &PathRules) -> Result<Self> {
        let rules = PathRules::new(paths.options().spelling())?;
        let (mut nodes, mut levels) = (KeyIndex::default(), Vec::new());
        for (row, name) in table.keys.iter().enumerate() {
            let node = rules.key_of(&name.to_str_lossy());
            let id = nodes.add(&[node[..].into()])[0] as usize;
            if id != row {
                bail_data!(
                    "{}: rows {} and {} below the header both name {}",
                    table.origin,
                    id + 1,
                    row + 1,
                    quote(&node)
                );
            }
            levels.push(rules.level(&node));
        }
        levels.sort_unstable_by(|a, b| b.cmp(a));
        levels.dedup();
        let for_lists = rules.for_lists();
        Ok(Self { rules: [rules, for_lists], nodes, levels })
    }

    fn deepest(&self) -> usize {
        self.levels.first().copied().unwrap_or(0)
    }

    /// The row of each path. `is_list` says whether the one at an index is a list.
    fn rows(
        &self,
        paths: &[Padded],
        is_list: impl Fn(usize) -> bool,
        known: &mut KnownStarts,
    ) -> impl Iterator<Item = Option<u32>> {
        if known.index.memory() + size_of_val(&known.matches[..]) > memo::BYTES {
            *known = KnownStarts::default();
        }
        let [rules, _] = &self.rules;
        let starts: Vec<_> = paths.iter().map(|&path| rules.start(path, self.deepest())).collect();
        let (mut scratch, mut key) = (KeyScratch::default(), Vec::new());
        known.index.add(&starts).into_iter().enumerate().map(move |(at, id)| {
            let (path, start) = (paths[at], starts[at]);
            let is_list = is_list(at) && rules.may_differ_as_list(path);
            let mut search = |text| self.longest(text, is_list, &mut scratch, &mut key);
            if id as usize == known.matches.len() {
                known.matches.push(search(start));
            }
            let found = known.matches[id as usize];
            let holds = found.is_list == is_list && (found.is_settled || start.len() == path.len());
            if holds { found.row } else { search(path).row }
        })
    }

    /// Finds the deepest node that a path is at or below.
    fn longest(
        &self,
        path: Padded,
        is_list: bool,
        scratch: &mut KeyScratch,
        key: &mut Vec<u8>,
    ) -> Match {
        let rules = &self.rules[usize::from(is_list)];
        key.clear();
        if rules.write_key(path, false, scratch, key).is_err() {
            return Match { row: None, is_list, is_settled: false };
        }
        let mut node = &key[..];
        let row = self.levels.iter().find_map(|&level| {
            node = rules.ancestor(node, level);
            self.nodes.find(node)
        });
        Match { row, is_list, is_settled: !key.is_empty() && rules.level(key) >= self.deepest() }
    }
}
