//! The selected rows as a tree.

use std::collections::HashMap;

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, escaped, quote, quote_key, shown};
use pathroll_common::measure::Answer;
use pathroll_common::path::{PathRules, path_start};
use pathroll_common::result::{Presence, ResultKind, Unit, repeated};

use crate::amount::Amount;
use crate::select::{KeptRow, Level, Selection};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeKind {
    Row,
    New,
    Gone,
    /// Stands for several rows: all at the top, or the children that are left out.
    Gathered,
}

pub(crate) struct Node {
    pub name: String,
    pub kind: NodeKind,
    pub amounts: Vec<Amount>,
    pub texts: Vec<String>,
    /// For a top row, its groups and its path.
    pub key: Vec<String>,
    pub parent: usize,
    pub children: Vec<usize>,
}

pub(crate) struct ShownMeasure {
    pub name: String,
    pub adds_up: bool,
    pub has_negatives: bool,
    pub is_size: bool,
    /// Whether the job says that it adds up. Its numbers cannot show that it does across trees.
    pub is_additive: bool,
}

/// The largest nodes of a result, each under its parent.
pub struct Tree {
    /// The root is node 0, and every node comes after its parent.
    pub(crate) nodes: Vec<Node>,
    /// The first is the chosen measure.
    pub(crate) measures: Vec<ShownMeasure>,
    /// The names of the groups, and those of the measures with text.
    pub(crate) groups: Vec<String>,
    pub(crate) texts: Vec<String>,
    /// The first group whose values are all periods of time.
    pub(crate) time_group: Option<usize>,
    pub(crate) is_comparison: bool,
    /// Whether the root only gathers the top rows.
    pub(crate) is_forest: bool,
    /// The number of rows in the result.
    pub(crate) rows: u64,
    pub(crate) paths: PathRules,
}

impl Tree {
    /// The tree of all that a selection has kept.
    pub fn new(selection: &Selection) -> Result<Self> {
        let (shape, levels) = (&selection.shape, selection.finish());
        let tops = check_top(levels.list.first(), &shape.paths)?;
        let show = |name: &String| shown(&escaped(name.as_bytes())).into_owned();
        let measure = |&index: &usize| ShownMeasure {
            name: show(&shape.measures[index].name),
            adds_up: matches!(shape.measures[index].answer, Answer::Additive | Answer::Unknown),
            is_size: shape.measures[index].unit == Some(Unit::Bytes),
            is_additive: shape.measures[index].answer == Answer::Additive,
            has_negatives: false,
        };
        let mut tree = Self {
            nodes: Vec::new(),
            measures: selection.measures.iter().map(measure).collect(),
            groups: shape.groups.iter().map(show).collect(),
            texts: selection.texts.iter().map(|&index| show(&shape.measures[index].name)).collect(),
            time_group: None,
            is_comparison: shape.kind == ResultKind::Comparison,
            is_forest: tops > 1,
            rows: levels.offered,
            paths: shape.paths.clone(),
        };
        if tree.is_forest {
            tree.push(0, "(all)".to_owned(), NodeKind::Gathered, levels.top_sum);
        }
        tree.link(levels.list)?;
        tree.time_group = tree.find_time_group();
        (0..tree.measures.len()).for_each(|measure| tree.examine(measure));
        Ok(tree)
    }

    /// Puts each row under its parent. A row whose parent was too small to keep is left out too.
    fn link(&mut self, levels: Vec<Level>) -> Result<()> {
        let (mut ids, mut scratch, mut is_whole) = (HashMap::new(), Vec::new(), true);
        for (depth, mut level) in levels.into_iter().enumerate() {
            level.rows.sort_unstable_by(|a, b| a.key.cmp(&b.key));
            for KeptRow { key, presence, amounts, texts } in level.rows.drain(..) {
                let (parent, name) = match self
                    .paths
                    .parent(&key, &mut scratch)
                    .and_then(|parent| ids.get(parent.key))
                {
                    _ if depth == 0 => (0, shown(&key.replace([JOIN], " ")).into_owned()),
                    Some(&parent) => {
                        (parent, shown(self.paths.name(&key[path_start(&key)..])).into_owned())
                    }
                    None if !is_whole => continue,
                    None => bail_data!(
                        "{} has no parent in the result; name all its parts, and give the job's --separator and --reverse",
                        quote_key(&key)
                    ),
                };
                let kind = match presence {
                    Presence::Both => NodeKind::Row,
                    Presence::New => NodeKind::New,
                    Presence::Gone => NodeKind::Gone,
                };
                if ids.contains_key(&key) {
                    return Err(repeated(&key));
                }
                let id = self.push(parent, name, kind, amounts);
                self.nodes[id].texts = texts;
                if depth == 0 {
                    self.nodes[id].key =
                        key.split_str(&[JOIN]).map(|part| shown(part).into_owned()).collect();
                }
                ids.insert(key, id);
            }
            is_whole &= level.is_whole();
        }
        Ok(())
    }

    pub(crate) fn push(
        &mut self,
        parent: usize,
        name: String,
        kind: NodeKind,
        amounts: Vec<Amount>,
    ) -> usize {
        let id = self.nodes.len();
        if let Some(parent) = self.nodes.get_mut(parent) {
            parent.children.push(id);
        }
        let (texts, key, children) = Default::default();
        self.nodes.push(Node { name, kind, amounts, texts, key, parent, children });
        id
    }

    /// Periods are written as in ISO 8601, so their texts have the order of time. Four digits alone may be
    /// any number, unless their group is named `year`.
    fn find_time_group(&self) -> Option<usize> {
        let tops: Vec<_> = self.nodes[0].children.iter().map(|&top| &self.nodes[top].key).collect();
        let is_time = |&group: &usize| {
            let is_period = |text: &String| match text.as_bytes().split_at_checked(4) {
                Some((year, rest)) if year.iter().all(u8::is_ascii_digit) => match rest {
                    [] => self.groups.get(group).is_some_and(|name| name == "year"),
                    _ => matches!(rest, [b'-', b'0'..=b'9' | b'W' | b'Q', b'0'..=b'9', ..]),
                },
                _ => false,
            };
            let mut values =
                tops.iter().filter_map(|key| key.get(group)).filter(|it| !it.is_empty()).peekable();
            values.peek().is_some() && values.all(is_period)
        };
        (0..tops.first()?.len().saturating_sub(1)).find(is_time)
    }

    /// Whether a measure has a whole, of which each node is a share.
    pub(crate) fn has_whole(&self, measure: usize) -> bool {
        self.measures[measure].adds_up && self.nodes[0].amounts[measure].total.is_some()
    }

    pub(crate) fn sum_of_children(&self, id: usize, measure: usize) -> Amount {
        let mut sum = Amount::default();
        self.nodes[id]
            .children
            .iter()
            .for_each(|&child| sum.add(&self.nodes[child].amounts[measure]));
        sum
    }

    /// Learns from its numbers whether a measure adds up, and gives each node its reach.
    fn examine(&mut self, measure: usize) {
        let amounts = || self.nodes.iter().map(|node| &node.amounts[measure]);
        let has_negatives = amounts().any(|amount| amount.has_negative);
        // A distinct count under a name of its own gives itself away: children exceed their parent.
        let is_exceeded = |(id, node): (usize, &Amount)| {
            let children = self.sum_of_children(id, measure);
            if self.is_comparison { children.new > node.new } else { children.total > node.total }
        };
        let adds_up = self.measures[measure].adds_up
            && !amounts().any(|amount| amount.breaks_sum)
            && (has_negatives || !amounts().enumerate().any(is_exceeded));
        (self.measures[measure].adds_up, self.measures[measure].has_negatives) =
            (adds_up, has_negatives);
        if self.is_forest && !(adds_up && self.measures[measure].is_additive) {
            self.nodes[0].amounts[measure] = Amount::default();
        }
        for id in (0..self.nodes.len()).rev() {
            let (parent, amount) = (self.nodes[id].parent, &mut self.nodes[id].amounts[measure]);
            amount.reach = amount.reach.max(amount.size());
            let reach = amount.reach;
            let above = &mut self.nodes[parent].amounts[measure].reach;
            *above = above.max(reach);
        }
    }

    /// The nodes in the order in which they are printed, each with its depth.
    pub(crate) fn walk(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut stack = vec![(0, 0)];
        std::iter::from_fn(move || {
            let (id, depth) = stack.pop()?;
            stack.extend(self.nodes[id].children.iter().rev().map(|&child| (child, depth + 1)));
            Some((id, depth))
        })
    }
}

/// Counts the rows at the top, unless they show that the options are not those of the job.
fn check_top(level: Option<&Level>, paths: &PathRules) -> Result<usize> {
    let rows = match (level, paths.tops().first()) {
        (Some(level), _) => &level.rows,
        (None, Some(top)) => bail_data!("the result has no node {}; see --under", quote(top)),
        (None, None) => bail_data!("the result has no rows"),
    };
    let is_other_root = |row: &&KeptRow| {
        let path = &row.key[path_start(&row.key)..];
        path != paths.root() && path.iter().all(u8::is_ascii_punctuation)
    };
    match rows.iter().find(is_other_root).filter(|_| rows.len() > 1) {
        Some(row) => bail_data!(
            "{} looks like the root of other paths; give the job's --separator",
            quote_key(&row.key)
        ),
        None => Ok(rows.len()),
    }
}
