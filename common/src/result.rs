//! A result as typed rows, which every format starts from.

use std::collections::BTreeMap;

use crate::decimal::Decimal;
use crate::error::{Error, Result};
use crate::escape::{JOIN, quote, quote_key};
use crate::line::{Origin, Schema};
use crate::measure::{Answer, Argument, Cell, LongList, MeasureKind, RowLists};
use crate::path::PathRules;
use crate::plan::{Group, MeasureSpec, Merge, Plan, Rank, Rollup, TreeOptions, plain_name};
use crate::rows::Rows;
use crate::strings::Strings;
use crate::{bail_data, bail_usage, data_error, suggest};

/// The endings of the names of a measure's three columns in a roll-up.
pub const SCOPES: [&str; 3] = ["_self", "_descendants", "_total"];

/// Where self stands among the cells of a measure in a roll-up.
pub const SELF: usize = 0;
/// Where the descendants stand.
pub const DESCENDANTS: usize = 1;
/// Where the total stands.
pub const TOTAL: usize = 2;
/// Where the cells of the old result start in a comparison.
pub const OLD: usize = 3;

/// What kind of rows a result has. That decides the cells of each measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultKind {
    /// A key is groups and a path. The cells are self, descendants and total.
    Rollup,
    /// Two roll-ups side by side: the three cells of the new one, then those of the old.
    Comparison,
    /// One measure of two roll-ups: the old total, the new one, and the change.
    Changes,
    /// A key is groups. The one cell holds the best rows; see [`crate::measure::top::values`].
    Ranking {
        /// The most rows that a group has, if there is a limit.
        top: Option<usize>,
    },
    /// The chosen columns of a roll-up. Each counts as a measure, and has one cell.
    Columns,
    /// The sums of another program's lines, one cell each. Their keys are not escaped.
    ForeignSums,
}

impl ResultKind {
    /// Whether its rows make a tree.
    pub fn is_tree(self) -> bool {
        matches!(self, Self::Rollup | Self::Comparison | Self::Changes)
    }

    /// The number of cells that each measure has in a row.
    pub fn cells(self) -> usize {
        match self {
            Self::Rollup | Self::Changes => 3,
            Self::Comparison => 6,
            Self::Ranking { .. } | Self::Columns | Self::ForeignSums => 1,
        }
    }
}

/// One measure of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MeasureInfo {
    /// Its name, which is unique in the result.
    pub name: String,
    /// What its cells are.
    pub answer: Answer,
    /// What they are amounts of, if the job says.
    pub unit: Option<Unit>,
}

/// What the numbers of a measure are amounts of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// They are sizes.
    Bytes,
    /// They are counts, and never sizes.
    Things,
}

impl MeasureInfo {
    /// A measure of this kind, with what the options say of it.
    pub fn new(name: String, kind: &MeasureKind, spec: Option<&MeasureSpec>) -> Self {
        let counts =
            matches!(kind.argument, Argument::Nothing | Argument::Condition | Argument::Text);
        let unit = if spec.is_some_and(|spec| spec.is_size) {
            Some(Unit::Bytes)
        } else {
            counts.then_some(Unit::Things)
        };
        Self { name, answer: kind.answer, unit }
    }
}

/// What the rows of a result mean.
#[derive(Clone, Debug)]
pub struct Shape {
    /// What kind of rows they are.
    pub kind: ResultKind,
    /// The names of the groups, as far as they are known. Keys may have more.
    pub groups: Vec<String>,
    /// The measures.
    pub measures: Vec<MeasureInfo>,
    /// How the paths in the keys nest.
    pub paths: PathRules,
}

impl Shape {
    /// The result of lines that have this schema, with the names that the plan gives.
    pub fn new(plan: &Plan, schema: &Schema) -> Self {
        let (groups, named, paths): (&[Group], &[MeasureSpec], _) = match plan {
            Plan::Rollup(Rollup { scan, measures, .. }) => (&scan.groups, measures, &scan.paths),
            Plan::Rank(Rank { scan, .. }) | Plan::Expand(scan) => (&scan.groups, &[], &scan.paths),
            Plan::Merge(Merge { groups, measures, paths, .. }) => (groups, measures, paths),
        };
        let kind = match schema.origin {
            Origin::Foreign => ResultKind::ForeignSums,
            _ if schema.is_rank() => ResultKind::Ranking { top: schema.measures[0].1.parse().ok() },
            Origin::Pathroll(_) => ResultKind::Rollup,
        };
        let mut taken = vec!["path".to_owned()];
        let groups = groups.iter().map(|group| unique(group.name(), &mut taken)).collect();
        let measures = schema.measures.iter().enumerate().map(|(index, (kind, _))| {
            let name =
                named.get(index).map_or_else(|| kind.flag.replace('-', "_"), MeasureSpec::name);
            MeasureInfo::new(unique(name, &mut taken), kind, named.get(index))
        });
        Self { kind, groups, measures: measures.collect(), paths: paths.for_results() }
    }

    /// The measures that are numbers.
    pub fn numeric(&self) -> impl Iterator<Item = usize> {
        (0..self.measures.len()).filter(|&index| self.measures[index].answer != Answer::Text)
    }

    /// The measure with numbers that has this name or number, or else the first such measure. For
    /// `--bytes`, that is the first size, or else the first that could be one.
    pub fn choose(&self, options: &TreeOptions) -> Result<usize> {
        let wanted = options.measure.as_deref();
        let with_unit = |unit| self.numeric().find(|&index| self.measures[index].unit == unit);
        if let Some(size) = with_unit(Some(Unit::Bytes))
            .or_else(|| with_unit(None))
            .filter(|_| options.bytes && wanted.is_none())
        {
            return Ok(size);
        }
        let name = |index: usize| self.measures[index].name.as_str();
        let is_wanted = |&index: &usize| {
            wanted.is_none_or(|wanted| {
                plain_name(wanted).eq_ignore_ascii_case(&plain_name(name(index)))
                    || wanted.parse() == Ok(index + 1)
            })
        };
        match (self.numeric().find(is_wanted), wanted.filter(|_| self.numeric().next().is_some())) {
            (Some(index), _) => Ok(index),
            (None, None) => {
                bail_data!("no measure of this result is a number, so there is nothing to show")
            }
            (None, Some(wanted)) => {
                let advice = suggest::choices(wanted, self.numeric().map(name));
                bail_usage!("--measure {wanted} is no measure with numbers; {advice}")
            }
        }
    }

    /// The name of a group, which is its number where it has no other.
    pub fn group_name(&self, index: usize) -> String {
        self.groups.get(index).cloned().unwrap_or_else(|| format!("group_{}", index + 1))
    }

    /// The names of a key's parts. Lines do not say how many groups they have, so the `first`
    /// rows have to.
    pub fn key_names(&self, first: Option<&ResultRows>) -> Vec<String> {
        let joins = first.map(|rows| memchr::memchr_iter(JOIN, rows.keys.get(0)).count());
        match self.kind {
            ResultKind::ForeignSums => vec!["key".to_owned()],
            ResultKind::Ranking { .. } => {
                numbered("group", joins.map_or(self.groups.len().max(1), |joins| joins + 1))
            }
            _ => {
                let groups = (0..joins.unwrap_or(self.groups.len())).map(|at| self.group_name(at));
                groups.chain(["path".to_owned()]).collect()
            }
        }
    }

    /// The names of a row's cells.
    pub fn cell_names(&self) -> Vec<String> {
        let names = self.measures.iter().map(|measure| &measure.name);
        match self.kind {
            ResultKind::Rollup | ResultKind::Comparison => {
                names.flat_map(|name| SCOPES.map(|scope| format!("{name}{scope}"))).collect()
            }
            ResultKind::Changes => ["old", "new", "change"].map(str::to_owned).into(),
            ResultKind::Ranking { .. } => vec!["mappedTuple".to_owned()],
            ResultKind::Columns | ResultKind::ForeignSums => names.cloned().collect(),
        }
    }
}

/// Names for so many columns: `name` alone, or `name_1`, `name_2` and so on.
pub fn numbered(name: &str, count: usize) -> Vec<String> {
    match count {
        1 => vec![name.to_owned()],
        _ => (1..=count).map(|number| format!("{name}_{number}")).collect(),
    }
}

/// `name`, numbered if it is taken.
pub fn unique(name: String, taken: &mut Vec<String>) -> String {
    let mut candidates =
        [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    let free = candidates.find(|candidate| !taken.contains(candidate)).unwrap_or_default();
    taken.push_mut(free).clone()
}

/// From old to new, where what is missing counts as 0.
#[inline]
pub fn change(old: Option<&Decimal>, new: Option<&Decimal>) -> Decimal {
    let mut change = new.cloned().unwrap_or_default();
    old.inspect(|&old| change += &-old);
    change
}

/// The error for a key that a stored result has more than once.
pub fn repeated(key: &[u8]) -> Error {
    data_error!(
        "{} has two rows; name one result, and an earlier one with --baseline",
        quote_key(key)
    )
}

/// Which of two compared results have a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// Both do.
    Both,
    /// Only the new one does.
    New,
    /// Only the old one does.
    Gone,
}

/// Some rows of a result.
#[derive(Debug)]
pub struct ResultRows {
    /// Each row's key: its escaped parts, with [`JOIN`] between them.
    pub keys: Strings,
    /// For each measure, its cells row by row. A measure that nobody reads may have none.
    pub columns: Vec<Vec<Cell>>,
    /// In a comparison, which results have each row.
    pub presence: Vec<Presence>,
    /// In a ranking, the entries of those groups that do not fit their cell.
    pub long_lists: BTreeMap<usize, LongList>,
    /// The cells of a measure in one row.
    width: usize,
}

impl ResultRows {
    /// No rows yet.
    pub fn new(shape: &Shape) -> Self {
        let columns = vec![Vec::new(); shape.measures.len()];
        let (keys, presence, long_lists) = Default::default();
        Self { keys, columns, presence, long_lists, width: shape.kind.cells() }
    }

    /// The answers of the first `count` merged rows, whose states are used up by this.
    pub fn answers(shape: &Shape, rows: &mut Rows, count: usize) -> Result<Self> {
        let (mut result, long_lists) = (Self::new(shape), rows.take_long_lists(count)?);
        result.keys = if count == rows.keys.len() {
            std::mem::take(&mut rows.keys)
        } else {
            rows.keys.copy_first(count)
        };
        for (states, cells) in rows.columns.iter_mut().zip(&mut result.columns) {
            match shape.kind {
                ResultKind::Rollup => states.answers_with_totals(count, cells),
                _ => states.answers(count, cells),
            }
        }
        for (row, lists) in long_lists {
            match shape.kind {
                ResultKind::Rollup => result.count_values(row, &lists)?,
                _ => result.long_lists.extend(lists.0.into_values().map(|list| (row, list))),
            }
        }
        Ok(result)
    }

    /// Sets the cells of a roll-up's row whose distinct values are on disk.
    fn count_values(&mut self, row: usize, RowLists(lists): &RowLists) -> Result<()> {
        for (&place, list) in lists {
            let (measure, scope) = (place / 2, place % 2);
            let cells = &mut self.columns[measure][row * self.width..];
            cells[scope] = Cell::count(list.count()?);
            cells[TOTAL] = match lists.get(&(2 * measure + SELF)) {
                Some(own) if scope == DESCENDANTS => {
                    let mut both = own.clone();
                    both.join(list);
                    Cell::count(both.count()?)
                }
                _ => cells[scope].clone(),
            };
        }
        Ok(())
    }

    /// Appends a row of other rows that have the same shape.
    pub fn push_from(&mut self, other: &Self, row: usize) {
        self.keys.push(other.keys.get(row));
        for (measure, cells) in self.columns.iter_mut().enumerate() {
            cells.extend_from_slice(other.cells(row, measure));
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The cells of one measure in a row.
    #[inline]
    pub fn cells(&self, row: usize, measure: usize) -> &[Cell] {
        &self.columns[measure][row * self.width..][..self.width]
    }

    /// One cell of a measure that has numbers. A stored result may turn out to have text there.
    #[inline]
    pub fn number(&self, row: usize, measure: usize, cell: usize) -> Result<Option<&Decimal>> {
        match &self.cells(row, measure)[cell] {
            Cell::Text(text) => {
                bail_data!("{} at {} is not a number", quote(text), quote_key(self.keys.get(row)))
            }
            cell => Ok(cell.number()),
        }
    }

    /// All cells of a row.
    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = &Cell> {
        (0..self.columns.len()).flat_map(move |measure| self.cells(row, measure))
    }
}
