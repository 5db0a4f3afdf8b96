//! The columns that a name can mean: those of the source, and those that are computed.

use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::plan::{ColumnName, Group, Scan};

use crate::columns::Columns;
use crate::value::ValueKind;

/// Computed columns are numbered from here, beyond any column of a source.
pub const FIRST_COMPUTED: usize = 1 << 24;

pub struct Scope<'a> {
    pub scan: &'a Scan,
    pub columns: &'a Columns,
    pub computed: Vec<ComputedColumn>,
    /// The path as conditions see it, if that is not as it is written.
    pub decoded_path: Option<usize>,
}

/// What is known of a computed column before any record is read.
pub struct ComputedColumn {
    pub name: Option<ColumnName>,
    pub kind: ValueKind,
    /// Whether all records have the same value.
    pub is_constant: bool,
}

/// What to call a column in a message.
pub fn label(index: usize) -> String {
    if index < FIRST_COMPUTED {
        format!("column {}", index + 1)
    } else {
        "a computed column".to_owned()
    }
}

impl<'a> Scope<'a> {
    /// The columns of a source, and no computed ones yet.
    pub fn new(scan: &'a Scan, columns: &'a Columns) -> Self {
        Self { scan, columns, computed: Vec::new(), decoded_path: None }
    }

    /// Fails if it is certain that a value of this `kind` is no number.
    pub fn refuse_text(&self, kind: ValueKind, value: &dyn std::fmt::Display) -> Result<()> {
        if self.columns.are_typed && kind == ValueKind::Text {
            bail_usage!("{value} is text, and a number has to stand there");
        }
        Ok(())
    }

    /// Where a column is. A later computed column hides an earlier one, and one of the source.
    pub fn index(&self, name: &ColumnName) -> Result<usize> {
        match self.computed.iter().rposition(|column| column.name.as_ref() == Some(name)) {
            Some(at) => Ok(FIRST_COMPUTED + at),
            None => self.columns.index(name),
        }
    }

    /// Where a condition finds a column.
    pub fn index_for_condition(&self, name: &ColumnName) -> Result<usize> {
        let is_period = name.as_str().parse::<Group>().is_ok_and(|group| group.period.is_some());
        let index = match self.index(name) {
            Err(_) if is_period => bail_usage!(
                "a condition takes no function; define a column first, as in --let 'x = {name}'"
            ),
            index => index?,
        };
        Ok(self.decoded_path.filter(|_| self.columns.path == Some(index)).unwrap_or(index))
    }

    /// The column that a word names, if it names one.
    pub fn named(&self, word: &str) -> Option<ColumnName> {
        let name: ColumnName = word.parse().ok()?;
        let is_computed = self.computed.iter().any(|column| column.name.as_ref() == Some(&name));
        (is_computed || self.columns.has(&name)).then_some(name)
    }

    fn computed(&self, index: usize) -> Option<&ComputedColumn> {
        self.computed.get(index.checked_sub(FIRST_COMPUTED)?)
    }

    pub fn kind(&self, index: usize) -> ValueKind {
        self.computed(index).map_or_else(|| self.columns.kind(index), |column| column.kind)
    }

    pub fn is_constant(&self, index: usize) -> bool {
        self.computed(index).is_some_and(|column| column.is_constant)
    }
}
