//! The columns that a job adds to those of its source: `--let`, `--assume`, the names of folders,
//! the decoded path, and what look-ups, trees and levels give.

use std::cell::RefCell;

use bumpalo::Bump;
use pathroll_common::bail_data;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::parallel::Spool;
use pathroll_common::plan::{ColumnName, Scan};
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::time::Time;

use crate::batch::{Batch, Codes};
use crate::columns::Columns;
use crate::formula::{Formula, rows};
use crate::matcher::KnownStarts;
use crate::needs::{FolderColumn, Needs};
use crate::scope::{ComputedColumn, FIRST_COMPUTED, Scope};
use crate::value::Fault;

/// The formula of each computed column.
pub struct Computed(Vec<Formula>);

impl Computed {
    /// Binds the columns that a job reads. Returns them with the scope in which they are found.
    pub fn new<'a>(
        scan: &'a Scan,
        needs: &Needs,
        columns: &'a Columns,
    ) -> Result<(Self, Scope<'a>)> {
        let (mut computed, mut scope) = (Self(Vec::new()), Scope::new(scan, columns));
        if let Some((path, decode)) = columns.path.zip(scan.paths.options().decode) {
            scope.decoded_path =
                Some(computed.define(None, Formula::Decoded(path, decode), &mut scope));
        }
        for FolderColumn { name, values, stray } in
            columns.folders.iter().filter(|it| !columns.has(&it.name))
        {
            if let Some(file) = stray {
                bail_data!(
                    "{} is in no folder {name}=..., as other files are; name only the files of one table",
                    file.display()
                );
            }
            computed.define(Some(name), Formula::PerFile(values.clone()), &mut scope);
        }
        for (name, value) in &scan.assumed {
            if scope.index(name).is_ok() {
                continue;
            }
            computed.define(Some(name), Formula::Text(value.as_bytes().into()), &mut scope);
        }
        // A preset's columns may be computed from some that the input lacks, as long as none is used.
        for (definition, _) in scan.lets.iter().zip(&needs.lets).filter(|(_, is_used)| **is_used) {
            computed.define(
                Some(&definition.name),
                Formula::new(&definition.value, &scope)?,
                &mut scope,
            );
        }
        Ok((computed, scope))
    }

    fn define(&mut self, name: Option<&ColumnName>, formula: Formula, scope: &mut Scope) -> usize {
        let (kind, is_constant) =
            (formula.kind(scope), matches!(formula, Formula::Text(_) | Formula::Number(_)));
        scope.computed.push(ComputedColumn { name: name.cloned(), kind, is_constant });
        self.0.push(formula);
        FIRST_COMPUTED + self.0.len() - 1
    }

    /// If a column holds the paths of a tree: those of all its rows, and the column of each record's row.
    pub fn tree(&self, column: usize) -> Option<(&Strings, usize)> {
        match self.0.get(column.checked_sub(FIRST_COMPUTED)?)? {
            Formula::Cell(table, _, row) if table.is_tree => Some((&table.columns[0].texts, *row)),
            _ => None,
        }
    }

    /// A batch with these columns beside its own. Each thread has its own `memos`.
    pub fn extend<'b>(&'b self, inner: &'b dyn Batch, memos: &'b mut Memos) -> ExtendedBatch<'b> {
        memos.0.resize_with(self.0.len(), RefCell::default);
        ExtendedBatch {
            inner,
            formulas: &self.0,
            memos,
            arena: Bump::new(),
            known: RefCell::default(),
        }
    }
}

/// For each computed column, what it has found out in earlier batches.
#[derive(Default)]
pub struct Memos(Vec<RefCell<KnownStarts>>);

pub struct ExtendedBatch<'b> {
    inner: &'b dyn Batch,
    formulas: &'b [Formula],
    memos: &'b Memos,
    arena: Bump,
    /// Several measures often read one computed column, so its numbers are kept.
    known: RefCell<Vec<KnownNumbers>>,
}

/// The numbers of a column for an unbroken run of records.
struct KnownNumbers {
    column: usize,
    first: usize,
    numbers: Vec<Option<Decimal>>,
}

impl ExtendedBatch<'_> {
    fn formula(&self, column: usize) -> Option<&Formula> {
        self.formulas.get(column.checked_sub(FIRST_COMPUTED)?)
    }

    /// How many of some records have no match in a look-up. To ask this first, of all records, spares
    /// each column of a table its own search. A record whose key is bad may yet be filtered out.
    pub fn count_unmatched(&self, wanted: &[usize]) -> usize {
        let mut misses = Vec::new();
        for (column, formula) in (FIRST_COMPUTED..).zip(self.formulas) {
            if let Formula::Match(matcher) = formula
                && let Ok(rows) = rows(self, column, wanted)
                && !matcher.table.is_tree
            {
                misses.resize(wanted.len(), false);
                misses.iter_mut().zip(rows).for_each(|(misses, row)| *misses |= row.is_none());
            }
        }
        misses.into_iter().filter(|&misses| misses).count()
    }
}

impl Batch for ExtendedBatch<'_> {
    fn file(&self) -> usize {
        self.inner.file()
    }

    fn codes(&self, column: usize, wanted: &[usize]) -> Option<Codes> {
        match self.formula(column) {
            None => self.inner.codes(column, wanted),
            // The paths of a tree are a dictionary, and a job has no other beside it.
            Some(Formula::Cell(table, _, row)) if table.is_tree => {
                let codes = rows(self, *row, wanted)
                    .ok()?
                    .map(|row| row.map_or(u32::MAX, |row| row as u32));
                Some(Codes {
                    dictionary: u64::MAX,
                    count: table.columns[0].texts.len(),
                    codes: codes.collect(),
                })
            }
            Some(_) => None,
        }
    }

    fn is_list(&self, column: usize, record: usize) -> bool {
        match self.formula(column) {
            Some(&Formula::Column(other)) => self.is_list(other, record),
            Some(Formula::Levels(_)) => true,
            Some(Formula::Cell(table, ..)) => table.is_tree,
            Some(_) => false,
            None => self.inner.is_list(column, record),
        }
    }

    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        match self.formula(column) {
            Some(formula) => formula.texts(self, wanted, &self.arena),
            None => self.inner.texts(column, wanted),
        }
    }

    fn paths(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        if self.formula(column).is_some() {
            self.texts(column, wanted)
        } else {
            self.inner.paths(column, wanted)
        }
    }

    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        let (Some(formula), Some(&first), Some(&last)) =
            (self.formula(column), wanted.first(), wanted.last())
        else {
            return if wanted.is_empty() {
                Ok(())
            } else {
                self.inner.numbers(column, wanted, out)
            };
        };
        let covers = |it: &&KnownNumbers| {
            it.column == column && it.first <= first && last < it.first + it.numbers.len()
        };
        if let Some(known) = self.known.borrow().iter().find(covers) {
            out.extend(wanted.iter().map(|record| known.numbers[record - known.first].clone()));
            return Ok(());
        }
        let numbers = match formula {
            Formula::Match(matcher) => matcher.rows(
                self,
                wanted,
                &mut self.memos.0[column - FIRST_COMPUTED].borrow_mut(),
            )?,
            _ => formula.numbers(self, wanted)?,
        };
        out.extend_from_slice(&numbers);
        if last - first + 1 == wanted.len() {
            self.known.borrow_mut().push(KnownNumbers { column, first, numbers });
        }
        Ok(())
    }

    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        match self.formula(column) {
            Some(formula) => formula.times(self, wanted),
            None => self.inner.times(column, wanted),
        }
    }

    fn write_copies(
        &self,
        record: usize,
        deepest: &[u8],
        nodes: &mut dyn Iterator<Item = &[u8]>,
        out: &mut Spool,
    ) -> Result<()> {
        self.inner.write_copies(record, deepest, nodes, out)
    }
}
