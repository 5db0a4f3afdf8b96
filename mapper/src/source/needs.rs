//! The columns that a job's plan asks for.

use bstr::ByteSlice;
use pathroll_common::measure::Argument;
use pathroll_common::plan::{
    ColumnName, Comparand, PathColumn, Plan, Rank, RankedRows, Scan, Surplus, TupleFields,
};

/// The columns that a job reads, and as what. A source can skip the others, and can take these as
/// clues to its layout.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// All columns that are asked for.
    pub all: Vec<ColumnName>,
    /// Those whose numbers are added or ranked.
    pub amounts: Vec<ColumnName>,
    /// Those that a condition compares with a number.
    pub compared: Vec<ColumnName>,
    /// The column of a Pig bag, and the fields of its tuples if the options say.
    pub bag: Option<(ColumnName, Option<TupleFields>)>,
    /// Whether every other column is read too, as far as records have them.
    pub whole_rows: bool,
}

impl Needs {
    /// What a plan asks for.
    pub fn of(plan: &Plan) -> Self {
        let mut needs = Self::default();
        let Some(scan) = plan.scan() else { return needs };
        if let PathColumn::Named(column) = &scan.path {
            needs.all.push(column.clone());
        }
        needs.all.extend(scan.groups.iter().map(|group| group.column.clone()));
        let mut conditions = Vec::new();
        match plan {
            Plan::Rollup(rollup) => {
                for measure in &rollup.measures {
                    needs.all.extend_from_slice(&measure.columns);
                    if measure.kind.argument != Argument::Text {
                        needs.amounts.extend_from_slice(&measure.columns);
                    }
                    conditions.extend(&measure.condition);
                }
            }
            Plan::Rank(rank) => needs.add_ranked(rank),
            Plan::Expand(_) | Plan::Merge(_) => {}
        }
        let Scan { filters, directory_if, .. } = scan;
        for comparison in
            conditions.into_iter().chain(filters).chain(directory_if).flat_map(|it| &it.0)
        {
            needs.all.push(comparison.column.clone());
            if matches!(comparison.value, Comparand::Number(_)) {
                needs.compared.push(comparison.column.clone());
            }
        }
        needs
    }

    fn add_ranked(&mut self, rank: &Rank) {
        match &rank.rows {
            RankedRows::Records { by } => {
                self.all.extend(rank.values.iter().chain([by]).cloned());
                self.amounts.push(by.clone());
            }
            RankedRows::Bag { column, fields, .. } => {
                self.all.push(column.clone());
                self.bag = Some((column.clone(), *fields));
            }
        }
        // Ties go by the whole row, but what `--ignore-rest` ignores is no part of it.
        let ignores_rest = rank.scan.reading.fields.surplus == Surplus::Ignored;
        self.whole_rows = rank.values.is_empty() || !ignores_rest;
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
