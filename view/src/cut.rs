//! Chooses the nodes of a tree that are shown, and gathers the others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pathroll_common::decimal::Decimal;
use pathroll_common::result::change;

use crate::amount::Amount;
use crate::tree::{Node, NodeKind, Tree};

/// What may be shown.
pub(crate) struct Limits {
    /// The most children of one node.
    pub children: usize,
    /// The least share of the whole, from 0 to 1.
    pub share: f64,
    /// What all nodes together may cost.
    pub budget: usize,
    pub cost: fn(&Node) -> usize,
    /// Whether a node gets `(others)` even if none of its children is shown.
    pub gathers_all: bool,
}

impl Tree {
    /// Keeps the largest nodes within the limits, sorts them, and gathers the others.
    pub(crate) fn cut(&mut self, limits: Limits) {
        let (gathers_all, is_kept) = (limits.gathers_all, self.largest(limits));
        for id in (0..is_kept.len()).filter(|&id| is_kept[id]) {
            let mut children = std::mem::take(&mut self.nodes[id].children);
            let hides_trees = id == 0
                && self.is_forest
                && children.iter().any(|&child| !is_kept[child] && self.share(child) > 0.0);
            children.retain(|&child| is_kept[child]);
            children.sort_by_cached_key(|&child| {
                Reverse(self.nodes[child].amounts[0].total.as_ref().map(Decimal::abs))
            });
            if let Some(group) = self.time_group.filter(|_| id == 0) {
                children.sort_by_key(|&child| &self.nodes[child].key[group]);
            }
            self.nodes[id].children = children;
            let others: Vec<_> =
                (0..self.measures.len()).map(|measure| self.others(id, measure)).collect();
            let Node { children, amounts, .. } = &self.nodes[id];
            let has_more = hides_trees || others.iter().any(|amount| amount.size() > 0.0);
            let has_descendants = || has_more || amounts.iter().any(|it| it.total != it.own);
            let is_due =
                if children.is_empty() { gathers_all && has_descendants() } else { has_more };
            if is_due {
                self.push(id, "(others)".to_owned(), NodeKind::Gathered, others);
            }
        }
    }

    /// Says of each node whether it is kept. Starting from the root, the largest child of any kept
    /// node is taken next.
    fn largest(&self, Limits { children, share, mut budget, cost, .. }: Limits) -> Vec<bool> {
        let (mut is_kept, mut kept_children) =
            (vec![false; self.nodes.len()], vec![0; self.nodes.len()]);
        let mut waiting = BinaryHeap::from([(0, Reverse(0))]);
        while let Some((_, Reverse(id))) = waiting.pop() {
            let node = &self.nodes[id];
            let is_unchanged =
                self.is_comparison && self.share(id) == 0.0 && node.kind == NodeKind::Row;
            let fits = kept_children[node.parent] < children
                && self.share(id) >= share
                && cost(node) <= budget;
            if id == 0 || (fits && !is_unchanged) {
                (is_kept[id], budget) = (true, budget.saturating_sub(cost(node)));
                kept_children[node.parent] += usize::from(id > 0);
                // Floats that are not negative sort as their bits do.
                waiting.extend(
                    node.children
                        .iter()
                        .map(|&child| (self.share(child).to_bits(), Reverse(child))),
                );
            }
        }
        is_kept
    }

    /// A node's largest share of the whole, in any measure.
    fn share(&self, id: usize) -> f64 {
        let pairs = self.nodes[id].amounts.iter().zip(&self.nodes[0].amounts);
        pairs.map(|(part, whole)| part.reach / whole.reach).fold(0.0, f64::max)
    }

    /// What a node has beyond its own amount and the children that are shown.
    fn others(&self, id: usize, measure: usize) -> Amount {
        let (node, mut shown) =
            (&self.nodes[id].amounts[measure], self.sum_of_children(id, measure));
        shown.add(&Amount { total: node.own.clone(), ..Amount::default() });
        let rest = || change(shown.total.as_ref(), node.total.as_ref());
        let others = Amount {
            total: (self.measures[measure].adds_up && node.total.is_some()).then(rest),
            ..Amount::default()
        };
        Amount { reach: others.size(), ..others }
    }
}
