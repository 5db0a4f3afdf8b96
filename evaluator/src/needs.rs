//! The columns that a job's plan asks for.

use std::path::PathBuf;

use bstr::ByteSlice;
use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::expression::{Comparand, Condition, Expression, Let};
use pathroll_common::measure::Argument;
use pathroll_common::plan::{ColumnName, PathColumn, Plan, Rank, RankedRows, Surplus, TupleFields};

/// The most parts that a job's expressions may have, once each `--let` is written out wherever it
/// is used. A chain of them could otherwise double the work at each step.
const MAX_PARTS: usize = 20_000;

/// The columns of its source that a job reads, and as what. A source can skip the others, and can
/// take these as clues to its layout.
#[derive(Clone, Debug)]
pub struct Needs {
    /// All columns that are asked for.
    pub all: Vec<ColumnName>,
    /// Those whose numbers are added or ranked.
    pub amounts: Vec<ColumnName>,
    /// Those that a condition compares with a number or with another column.
    pub compared: Vec<ColumnName>,
    /// Those that a condition compares with a word or a text.
    pub matched: Vec<ColumnName>,
    /// Words in conditions, which are columns if the source has such names.
    pub possible: Vec<ColumnName>,
    /// The column of the path. It is absent if the job computes its paths.
    pub path: PathColumn,
    /// The column of a Pig bag, and the fields of its tuples if the options say.
    pub bag: Option<(ColumnName, Option<TupleFields>)>,
    /// Whether every other column is read too, as far as records have them.
    pub whole_rows: bool,
    /// Whether those before the last one that is asked for are read in any case, to break ties.
    pub breaks_ties: bool,
    /// For each `--let`, whether the job uses it.
    pub lets: Vec<bool>,
    /// Whether a condition counts from `now`.
    pub reads_clock: bool,
    /// The parts of all expressions so far.
    pub parts: usize,
    /// A column of a look-up that is added up, but has no numbers.
    pub mismatch: Option<String>,
}

/// A column that the folders above the files give, as `dt=2024-01-31` does.
#[derive(Clone, Debug)]
pub struct FolderColumn {
    /// What stands before the `=`.
    pub name: ColumnName,
    /// What stands behind it, for each file.
    pub values: Vec<Vec<u8>>,
    /// A file that is in no such folder, which is an error unless the files have the column.
    pub stray: Option<PathBuf>,
}

/// What a column is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Text,
    Amount,
    Compared,
    Matched,
    Possible,
}

impl Needs {
    /// No column at all.
    pub fn nothing() -> Self {
        let (all, amounts, compared, matched, possible, lets) = Default::default();
        Self {
            all,
            amounts,
            compared,
            matched,
            possible,
            path: PathColumn::Absent,
            bag: None,
            whole_rows: false,
            breaks_ties: false,
            lets,
            reads_clock: false,
            parts: 0,
            mismatch: None,
        }
    }

    /// What a plan asks for.
    pub fn of(plan: &Plan) -> Result<Self> {
        let lets = plan.scan().map_or(&[][..], |scan| &scan.lets);
        let mut needs = Self { lets: vec![false; lets.len()], ..Self::nothing() };
        let Some(scan) = plan.scan() else { return Ok(needs) };
        needs.path = scan.path.clone();
        if let PathColumn::Named(column) = &scan.path {
            needs.add(column, Role::Text, lets);
            if lets.iter().any(|definition| definition.name == *column) {
                needs.path = PathColumn::Absent;
            }
        }
        scan.groups.iter().for_each(|group| needs.add(&group.column, Role::Text, lets));
        match plan {
            Plan::Rollup(rollup) => {
                for measure in &rollup.measures {
                    let role = if measure.kind.argument == Argument::Text {
                        Role::Text
                    } else {
                        Role::Amount
                    };
                    measure.columns.iter().for_each(|column| needs.add(column, role, lets));
                    measure
                        .condition
                        .iter()
                        .for_each(|condition| needs.add_condition(condition, lets));
                }
            }
            Plan::Rank(rank) => needs.add_ranked(rank),
            Plan::Expand(_) | Plan::Merge(_) => {}
        }
        let conditions = scan.filters.iter().chain(&scan.expected).chain(&scan.directory_if);
        conditions.for_each(|condition| needs.add_condition(condition, lets));
        if let Some(mismatch) = needs.mismatch {
            bail_usage!("{mismatch}");
        } else if needs.parts > MAX_PARTS {
            bail_usage!(
                "with each --let written out, the conditions and expressions pass the limit of {MAX_PARTS} parts"
            );
        }
        Ok(needs)
    }

    /// Adds a column, or all that it is computed from if it is among the `lets`.
    fn add(&mut self, column: &ColumnName, role: Role, lets: &[Let]) {
        self.parts += 1;
        if let Some(at) = lets.iter().rposition(|definition| definition.name == *column) {
            self.lets[at] = true;
            let role = if role == Role::Possible { Role::Compared } else { role };
            return self.add_expression(&lets[at].value, role, &lets[..at]);
        }
        let list = match role {
            Role::Possible => return self.possible.push(column.clone()),
            Role::Text => None,
            Role::Amount => Some(&mut self.amounts),
            Role::Compared => Some(&mut self.compared),
            Role::Matched => Some(&mut self.matched),
        };
        list.into_iter().chain([&mut self.all]).for_each(|list| list.push(column.clone()));
    }

    fn add_expression(&mut self, expression: &Expression, role: Role, lets: &[Let]) {
        self.parts += 1;
        match expression {
            _ if self.parts > MAX_PARTS => {}
            Expression::Null | Expression::Number(_) | Expression::Text(_) => {}
            Expression::Column(column) => self.add(column, role, lets),
            Expression::Arithmetic(_, sides) => {
                let role = if role == Role::Amount { role } else { Role::Compared };
                sides.iter().for_each(|side| self.add_expression(side, role, lets));
            }
            Expression::If(condition, sides) => {
                self.add_condition(condition, lets);
                sides.iter().for_each(|side| self.add_expression(side, role, lets));
            }
            Expression::Period(_, time) => self.add_expression(time, Role::Text, lets),
            Expression::Levels(levels) | Expression::IsTotal(levels) => {
                levels.columns.iter().for_each(|column| self.add(column, Role::Text, lets));
                self.whole_rows |= levels.is_open;
            }
            // A look-up's `path` is the path, whatever the records call that.
            Expression::Match(table, key) => {
                let is_path = *key == ColumnName::path() && !table.is_tree;
                self.add(key, if is_path { Role::Possible } else { Role::Text }, lets)
            }
            Expression::Cell(table, index, row) => {
                if let (Role::Amount, Err(cause)) = (role, &table.columns[*index].numbers) {
                    self.mismatch = Some(format!("{}: {cause}", table.origin));
                }
                self.add(row, Role::Text, lets)
            }
        }
    }

    fn add_condition(&mut self, condition: &Condition, lets: &[Let]) {
        for comparison in condition.comparisons() {
            let role = match &comparison.value {
                Comparand::Number(_) | Comparand::Column(_) => Role::Compared,
                Comparand::Quoted(_) | Comparand::Bare(_) => Role::Matched,
                Comparand::Pattern(_) | Comparand::Now(_) => Role::Text,
            };
            self.add(&comparison.column, role, lets);
            match &comparison.value {
                Comparand::Column(other) => self.add(other, Role::Compared, lets),
                Comparand::Bare(word) => {
                    word.parse().iter().for_each(|other| self.add(other, Role::Possible, lets))
                }
                Comparand::Now(_) => self.reads_clock = true,
                _ => {}
            }
        }
    }

    fn add_ranked(&mut self, rank: &Rank) {
        match &rank.rows {
            RankedRows::Records { by } => {
                rank.values.iter().for_each(|column| self.add(column, Role::Text, &rank.scan.lets));
                self.add(by, Role::Amount, &rank.scan.lets);
            }
            RankedRows::Bag { column, fields, .. } => {
                self.all.push(column.clone());
                self.bag = Some((column.clone(), *fields));
            }
        }
        // Ties go by the whole row, but what `--ignore-rest` ignores is no part of it.
        let ignores_rest = rank.scan.reading.fields.surplus == Surplus::Ignored;
        self.whole_rows = rank.values.is_empty() || !ignores_rest;
        self.breaks_ties = true;
    }

    /// The same, but the files need not have the columns that their folders give.
    pub fn without(mut self, folders: &[FolderColumn]) -> Self {
        for FolderColumn { name, .. } in folders {
            for list in [&mut self.all, &mut self.amounts, &mut self.compared, &mut self.matched] {
                list.retain(|column| column != name);
            }
            self.possible.push(name.clone());
            if self.path == PathColumn::Named(name.clone()) {
                self.path = PathColumn::Absent;
            }
        }
        self
    }

    /// The columns that are read as numbers.
    pub fn numbers(&self) -> impl Iterator<Item = &ColumnName> {
        self.amounts.iter().chain(&self.compared)
    }

    /// The columns that are asked for by name.
    pub fn named(&self) -> impl Iterator<Item = &ColumnName> {
        self.all.iter().filter(|column| column.number().is_none())
    }

    /// The fewest fields that can serve. A column of numbers is not the path's.
    pub fn width(&self) -> usize {
        let last = self.all.iter().filter_map(ColumnName::number).max().unwrap_or(1);
        last.max(1 + usize::from(self.numbers().next().is_some()))
    }

    /// Whether a cell is `path`, or the name of a column asked for.
    pub fn is_name(&self, cell: &[u8]) -> bool {
        let name = cell.to_lowercase();
        name == b"path" || self.named().any(|column| column.as_str().as_bytes() == name)
    }
}
