//! The selected rows as a tree, and the choice of those that are shown.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{JOIN, quote};
use pathroll_common::measure::Answer;
use pathroll_common::path::path_start;
use pathroll_common::present::quote_key;

use super::compare::{change, twice};
use super::select::{Kept, Level, Selection};
use super::shape::Shape;
use super::source::{Scope, scopes};
use super::text::shown;

/// One measure of one node. Against a baseline, `own` and `total` are changes.
#[derive(Clone, Default)]
pub struct Amount {
    pub own: Option<Decimal>,
    pub total: Option<Decimal>,
    pub old: Option<Decimal>,
    pub new: Option<Decimal>,
    /// The size of the largest total here or below, so that amounts that cancel out are still seen.
    pub reach: f64,
}

impl Amount {
    pub fn size(&self) -> f64 {
        self.total.as_ref().map_or(0.0, |total| total.to_f64().abs())
    }

    fn add(&mut self, other: &Self) {
        for (sum, part) in [
            (&mut self.total, &other.total),
            (&mut self.old, &other.old),
            (&mut self.new, &other.new),
        ] {
            part.iter().for_each(|part| *sum.get_or_insert_default() += part);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Row,
    New,
    Gone,
    /// Stands for several rows: all at the top, or the children that are left out.
    Gathered,
}

pub struct Node {
    pub name: String,
    pub kind: Kind,
    pub amounts: Vec<Amount>,
    pub parent: usize,
    pub children: Vec<usize>,
}

pub struct Column {
    pub name: String,
    pub adds_up: bool,
    pub has_negatives: bool,
}

/// The root is node 0, and every node comes after its parent.
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The first is the chosen measure.
    pub columns: Vec<Column>,
    pub is_comparison: bool,
    /// Whether the root only gathers the top rows.
    pub is_forest: bool,
    /// The number of rows in the result.
    pub rows: u64,
    /// What stands between names in a path, and whether the root is at the right.
    pub separator: (String, bool),
}

/// What may be shown.
pub struct Limits {
    pub children: usize,
    pub share: f64,
    /// What all nodes together may cost.
    pub budget: usize,
    pub cost: fn(&Node) -> usize,
}

impl Tree {
    pub fn new(
        selection: &mut Selection,
        shape: &Shape,
        measures: &[usize],
        scope: &Scope,
        is_comparison: bool,
    ) -> Result<Self> {
        let mut levels = selection.finish();
        let tops = match (levels.first(), &scope.under) {
            (Some(level), _) => level.rows.len(),
            (None, Some(under)) => bail!("the result has no node {}; see --under", quote(under)),
            (None, None) => bail!("the result has no rows"),
        };
        ensure!(
            levels[0].is_whole(),
            "the result has too many trees to show; narrow it with --under, or use --format csv"
        );
        let is_foreign_root = |row: &&Kept| {
            let path = &row.key[path_start(&row.key)..];
            path != scope.paths.root() && path.iter().all(u8::is_ascii_punctuation)
        };
        if let Some(row) = levels[0].rows.iter().find(is_foreign_root).filter(|_| tops > 1) {
            bail!(
                "{} looks like the root of other paths; give the job's --separator",
                quote_key(&row.key)
            );
        }
        let column = |&index: &usize| {
            let measure = &shape.measures[index];
            Column {
                name: measure.name.clone(),
                adds_up: measure.answer == Answer::Additive,
                has_negatives: false,
            }
        };
        let mut tree = Self {
            nodes: Vec::new(),
            columns: measures.iter().map(column).collect(),
            is_comparison,
            is_forest: tops > 1,
            rows: selection.offered,
            separator: (shown(scope.paths.separator()).into(), scope.is_reversed),
        };
        if tree.is_forest {
            tree.push(
                0,
                "(all)".to_owned(),
                Kind::Gathered,
                vec![Amount::default(); measures.len()],
            );
        }
        levels.iter_mut().for_each(|level| level.rows.sort_unstable_by(|a, b| a.key.cmp(&b.key)));
        let (mut ids, mut scratch) = (HashMap::new(), Vec::new());
        for (depth, row) in levels
            .iter()
            .enumerate()
            .flat_map(|(depth, level)| level.rows.iter().map(move |row| (depth, row)))
        {
            let (parent, name) = match scope
                .paths
                .parent(&row.key, &mut scratch)
                .and_then(|parent| ids.get(parent.key))
            {
                _ if depth == 0 => (0, shown(&row.key.replace([JOIN], " ")).into_owned().into()),
                Some(&parent) => {
                    (parent, shown(scope.paths.name(&row.key[path_start(&row.key)..])))
                }
                None if !levels[..depth].iter().all(Level::is_whole) => continue,
                None => bail!(
                    "{} has no parent in the result; name all its parts, and give the job's --separator and --reverse",
                    quote_key(&row.key)
                ),
            };
            let kind = match (row.old_cells.is_empty(), row.cells.is_empty()) {
                (true, _) if is_comparison => Kind::New,
                (_, true) => Kind::Gone,
                _ => Kind::Row,
            };
            let amounts = measures
                .iter()
                .enumerate()
                .map(|(column, &measure)| tree.amount(row, column, measure))
                .collect::<Result<_>>()?;
            ensure!(
                ids.insert(&row.key[..], tree.push(parent, name.into_owned(), kind, amounts))
                    .is_none(),
                twice(&row.key)
            );
        }
        (0..measures.len()).for_each(|column| tree.settle(column));
        Ok(tree)
    }

    fn push(&mut self, parent: usize, name: String, kind: Kind, amounts: Vec<Amount>) -> usize {
        let id = self.nodes.len();
        if let Some(parent) = self.nodes.get_mut(parent) {
            parent.children.push(id);
        }
        self.nodes.push(Node { name, kind, amounts, parent, children: Vec::new() });
        id
    }

    fn amount(&mut self, row: &Kept, column: usize, measure: usize) -> Result<Amount> {
        let column = &mut self.columns[column];
        let mut read = |cells: &[u8]| {
            let [own, below, total] = scopes(cells, measure)?;
            column.adds_up &= cells.is_empty() || below.is_some();
            column.has_negatives |=
                [&own, &total].into_iter().flatten().any(|number| *number < Decimal::default());
            anyhow::Ok((own, total))
        };
        let ((own, total), (old_own, old)) = (read(&row.cells)?, read(&row.old_cells)?);
        Ok(match self.is_comparison {
            true => Amount {
                own: Some(change(&old_own, &own)),
                total: Some(change(&old, &total)),
                old,
                new: total,
                reach: 0.0,
            },
            false => Amount { own, total, ..Amount::default() },
        })
    }

    /// The sum of a node's children.
    fn below(&self, id: usize, column: usize) -> Amount {
        let mut sum = Amount::default();
        self.nodes[id]
            .children
            .iter()
            .for_each(|&child| sum.add(&self.nodes[child].amounts[column]));
        sum
    }

    fn settle(&mut self, column: usize) {
        // A distinct count under a name of its own gives itself away: children exceed their parent.
        let exceeds = |id: usize| {
            let (below, node) = (self.below(id, column), &self.nodes[id].amounts[column]);
            if self.is_comparison { below.new > node.new } else { below.total > node.total }
        };
        if !self.columns[column].has_negatives
            && (usize::from(self.is_forest)..self.nodes.len()).any(exceeds)
        {
            self.columns[column].adds_up = false;
        }
        if self.is_forest && self.columns[column].adds_up {
            self.nodes[0].amounts[column] = self.below(0, column);
        }
        for id in (0..self.nodes.len()).rev() {
            let (parent, amount) = (self.nodes[id].parent, &mut self.nodes[id].amounts[column]);
            amount.reach = amount.reach.max(amount.size());
            let reach = amount.reach;
            let above = &mut self.nodes[parent].amounts[column].reach;
            *above = above.max(reach);
        }
    }

    /// A node's largest share of the whole, in any measure.
    fn share(&self, id: usize) -> f64 {
        let shares = self.nodes[id]
            .amounts
            .iter()
            .zip(&self.nodes[0].amounts)
            .map(|(part, whole)| part.reach / whole.reach);
        shares.fold(0.0, f64::max)
    }

    /// Keeps the largest nodes within the limits, sorts them, and gathers the others.
    pub fn cut(&mut self, Limits { children, share, mut budget, cost }: Limits) {
        let (mut waiting, mut is_kept) =
            (BinaryHeap::from([(0, Reverse(0))]), vec![false; self.nodes.len()]);
        let mut taken = vec![0; self.nodes.len()];
        while let Some((_, Reverse(id))) = waiting.pop() {
            let node = &self.nodes[id];
            let is_still = self.is_comparison && self.share(id) == 0.0 && node.kind == Kind::Row;
            if id > 0
                && (taken[node.parent] == children
                    || self.share(id) < share
                    || is_still
                    || cost(node) > budget)
            {
                continue;
            }
            (is_kept[id], budget) = (true, budget.saturating_sub(cost(node)));
            taken[node.parent] += usize::from(id > 0);
            // Floats that are not negative sort as their bits do.
            waiting.extend(
                node.children.iter().map(|&child| (self.share(child).to_bits(), Reverse(child))),
            );
        }
        for id in (0..is_kept.len()).filter(|&id| is_kept[id]) {
            let mut children = std::mem::take(&mut self.nodes[id].children);
            children.retain(|&child| is_kept[child]);
            children.sort_by_cached_key(|&child| {
                Reverse(self.nodes[child].amounts[0].total.as_ref().map(Decimal::abs))
            });
            self.nodes[id].children = children;
            let others: Vec<_> =
                (0..self.columns.len()).map(|column| self.others(id, column)).collect();
            if !self.nodes[id].children.is_empty()
                && others.iter().any(|amount| amount.size() > 0.0)
            {
                self.push(id, "(others)".to_owned(), Kind::Gathered, others);
            }
        }
    }

    fn others(&self, id: usize, column: usize) -> Amount {
        let (node, mut shown) = (&self.nodes[id].amounts[column], self.below(id, column));
        shown.add(&Amount { total: node.own.clone(), ..Amount::default() });
        let others = Amount {
            total: self.columns[column].adds_up.then(|| change(&shown.total, &node.total)),
            ..Amount::default()
        };
        Amount { reach: others.size(), ..others }
    }

    /// The nodes in the order in which they are printed, each with its depth.
    pub fn walk(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut stack = vec![(0, 0)];
        std::iter::from_fn(move || {
            let (id, depth) = stack.pop()?;
            stack.extend(self.nodes[id].children.iter().rev().map(|&child| (child, depth + 1)));
            Some((id, depth))
        })
    }
}
