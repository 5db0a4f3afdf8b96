//! `--tree`: a table of parents and children, which gives each id its path.

use std::sync::Arc;
use std::thread;

use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::expression::{Expression, Let, LookupColumn, LookupTable};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{ColumnName, Scan, TreeFile};
use pathroll_common::strings::Strings;
use pathroll_common::table::KeyIndex;
use pathroll_common::{bail_data, data_error};
use pathroll_evaluator::value::number::is_missing;

use super::sheet::{self, MAX_BYTES, Sheet};

/// What tables give their top nodes for a parent, where that is no id.
const NO_PARENT: [&[u8]; 2] = [b"0", b"-1"];

/// The definitions that lead from a record's id to its path.
pub fn read(file: &TreeFile, scan: &Scan) -> Result<[Let; 2]> {
    let Sheet { origin, cells, .. } = Sheet::read("tree", &file.file, &file.columns, scan)?;
    let (ids, names) = (&cells[0], cells.get(2).unwrap_or(&cells[0]));
    if let Some(row) = ids.iter().position(<[u8]>::is_empty) {
        bail_data!("{origin}: {} has no id", sheet::rows(&[row]));
    }
    let index = sheet::index(ids).map_err(|rows| {
        data_error!(
            "{origin}: {} both have the id {}, and a node has one parent",
            sheet::rows(&rows),
            quote(ids.get(rows[0]))
        )
    })?;
    let tree = Tree { origin: &origin, ids, names, parents: parents(&cells[1], &index, &origin)? };
    let (digest, texts) = thread::scope(|scope| {
        let checked = scope.spawn(|| {
            let checked = if cells.len() > 2 { tree.check_siblings() } else { Ok(()) };
            checked.map(|()| sheet::digest(&Vec::from_iter(&cells)))
        });
        let texts = tree.paths(&scan.paths);
        (checked.join().expect("no panic"), texts)
    });
    let (digest, texts) = (digest?, texts?);
    let columns = vec![LookupColumn { texts, numbers: Err("it holds paths".to_owned()) }];
    let table = Arc::new(LookupTable {
        origin,
        keys: Strings::default(),
        index,
        columns,
        is_tree: true,
        digest,
    });
    let row = ColumnName::hidden("tree");
    Ok([
        Let { name: row.clone(), value: Expression::Match(table.clone(), file.id.clone()) },
        Let { name: ColumnName::path(), value: Expression::Cell(table, 0, row) },
    ])
}

/// The row of each row's parent. A node that is its own parent is a top one, as in NCBI's taxonomy.
fn parents(cells: &Strings, index: &KeyIndex, origin: &str) -> Result<Vec<Option<u32>>> {
    let mut parents = Vec::with_capacity(cells.len());
    for (first, batch) in sheet::batches(cells) {
        for ((parent, cell), row) in index.find_all(&batch).zip(&batch).zip(first..) {
            let cell = cell.bytes();
            // pandas writes whole numbers so, in a column that has an empty cell.
            let parent = parent.or_else(|| index.find(cell.strip_suffix(b".0")?));
            if parent.is_none() && !is_missing(cell) && !NO_PARENT.contains(&cell) {
                bail_data!(
                    "{origin}: {} has the parent {}, which is no id; leave the parent of a top node empty",
                    sheet::rows(&[row]),
                    quote(cell)
                );
            }
            parents.push(parent.filter(|&parent| parent as usize != row));
        }
    }
    Ok(parents)
}

struct Tree<'a> {
    origin: &'a str,
    ids: &'a Strings,
    names: &'a Strings,
    parents: Vec<Option<u32>>,
}

impl Tree<'_> {
    fn name(&self, row: usize) -> &[u8] {
        Some(self.names.get(row)).filter(|name| !name.is_empty()).unwrap_or(self.ids.get(row))
    }

    /// Two siblings of one name would be one node.
    fn check_siblings(&self) -> Result<()> {
        let mut places = Strings::default();
        for (row, parent) in self.parents.iter().enumerate() {
            places.open().extend(parent.unwrap_or(u32::MAX).to_le_bytes());
            places.push(self.name(row));
        }
        sheet::index(&places).map(drop).map_err(|rows| {
            data_error!(
                "{}: {} are siblings that are both named {}; leave NAME out of --tree-columns for paths of ids",
                self.origin,
                sheet::rows(&rows),
                quote(self.name(rows[0]))
            )
        })
    }

    /// The rows in an order in which each comes after its parent.
    fn top_down(&self) -> Result<Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            None,
            Begun,
            Done,
        }
        let (mut visits, mut order) = (vec![Visit::None; self.parents.len()], Vec::new());
        for row in 0..self.parents.len() {
            let (start, mut next) = (order.len(), Some(row));
            while let Some(row) = next.filter(|&row| visits[row] != Visit::Done) {
                if visits[row] == Visit::Begun {
                    let cycle: Vec<_> =
                        order[start..].iter().copied().skip_while(|&it| it != row).collect();
                    bail_data!(
                        "{}: {} make a cycle, from the id {}",
                        self.origin,
                        sheet::rows(&cycle),
                        quote(self.ids.get(row))
                    );
                }
                visits[row] = Visit::Begun;
                order.push(row);
                next = self.parents[row].map(|parent| parent as usize);
            }
            order[start..].reverse();
            order[start..].iter().for_each(|&row| visits[row] = Visit::Done);
        }
        Ok(order)
    }

    /// What each row adds to the path of its parent, with any separator between the two.
    fn steps(&self, rules: &PathRules) -> Strings {
        let (mut steps, mut name) = (Strings::default(), Vec::new());
        for (row, parent) in self.parents.iter().enumerate() {
            name.clear();
            rules.join_segments([self.name(row)].into_iter(), &mut name);
            let parts = match parent {
                None => [&name[..], b""],
                Some(_) if rules.options().reverse => [&name[..], rules.separator()],
                Some(_) => [rules.separator(), rules.segments(&name)],
            };
            steps.open().extend_from_slice(parts[0]);
            steps.push(parts[1]);
        }
        steps
    }

    /// The path of each row, as a list. Their lengths come first, so that each is written in its place.
    fn paths(&self, rules: &PathRules) -> Result<Strings> {
        let (order, steps) = (self.top_down()?, self.steps(rules));
        let mut bounds = vec![0; order.len() + 1];
        for &row in &order {
            bounds[row + 1] =
                steps.get(row).len() + self.parents[row].map_or(0, |it| bounds[it as usize + 1]);
        }
        for row in 0..order.len() {
            bounds[row + 1] += bounds[row];
            if bounds[row + 1] > MAX_BYTES {
                return Err(sheet::too_large(self.origin, "paths"));
            }
        }
        let mut text = vec![0; bounds[order.len()]];
        for row in order {
            let above =
                self.parents[row].map_or(0..0, |it| bounds[it as usize]..bounds[it as usize + 1]);
            let (start, step) = (bounds[row], steps.get(row));
            let (of_above, of_step) =
                if rules.options().reverse { (step.len(), 0) } else { (0, above.len()) };
            text.copy_within(above, start + of_above);
            text[start + of_step..][..step.len()].copy_from_slice(step);
        }
        Ok(Strings::from_parts(text, bounds))
    }
}
