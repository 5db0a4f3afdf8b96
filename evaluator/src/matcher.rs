//! Finds the row that each record has in a look-up or a tree.

use std::convert::Infallible;
use std::sync::Arc;

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{quote, unescaped};
use pathroll_common::expression::{ColumnName, LookupTable};
use pathroll_common::memo::Memo;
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
        known: &mut Memo,
    ) -> Result<Vec<Option<Decimal>>, Fault> {
        let (texts, number) =
            (batch.texts(self.column, wanted)?, |row: u32| Decimal::from(i64::from(row)));
        if let Some(prefixes) = &self.prefixes {
            let (mut scratch, mut key, mut row) = (KeyScratch::default(), Vec::new(), Vec::new());
            let find = |(path, &record): (Padded, &usize)| {
                let is_list = prefixes.rules[0].may_differ_as_list(path)
                    && batch.is_list(self.column, record);
                // Paths may all differ, but their starts do not.
                for text in [prefixes.rules[0].start(path, prefixes.deepest()), path] {
                    row.clear();
                    let Ok(is_settled) =
                        known.answer((text.bytes(), is_list.into()), &mut row, |row| {
                            let found = prefixes.longest(text, is_list, &mut scratch, &mut key);
                            row.extend(found.iter().flat_map(|row| row.to_le_bytes()));
                            Ok::<_, Infallible>(
                                !key.is_empty()
                                    && prefixes.rules[0].level(&key) >= prefixes.deepest(),
                            )
                        });
                    if is_settled || text.len() == path.len() {
                        break;
                    }
                }
                row.first_chunk().map(|&row| number(u32::from_le_bytes(row)))
            };
            return Ok(texts.into_iter().zip(wanted).map(find).collect());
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

    /// The row of the deepest node that a path is at or below.
    fn longest(
        &self,
        path: Padded,
        is_list: bool,
        scratch: &mut KeyScratch,
        key: &mut Vec<u8>,
    ) -> Option<u32> {
        let rules = &self.rules[usize::from(is_list)];
        key.clear();
        rules.write_key(path, false, scratch, key).ok()?;
        let mut node = &key[..];
        self.levels.iter().find_map(|&level| {
            node = rules.ancestor(node, level);
            self.nodes.find(node)
        })
    }
}
