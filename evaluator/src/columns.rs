//! The columns of a source, and how the options' names find them.

use pathroll_common::error::Result;
use pathroll_common::escape::to_text;
use pathroll_common::plan::{ColumnName, DecimalMark, Notation, TupleFields};
use pathroll_common::{bail_usage, suggest};

use crate::needs::{FolderColumn, Needs};
use crate::value::ValueKind;
use crate::value::number::NumberStyle;

/// What the records of a source hold.
#[derive(Clone, Debug)]
pub struct Columns {
    /// Their names, in lower case, as far as they have any.
    pub names: Vec<Vec<u8>>,
    /// How many there are. An input with no lines does not say, and then any column will do.
    pub count: Option<usize>,
    /// What the first records hold in each, as far as the job has to know.
    pub kinds: Vec<ValueKind>,
    /// Whether those kinds are certain, as in a result.
    pub are_typed: bool,
    /// The one that holds the path.
    pub path: Option<usize>,
    /// Whether texts come with the escapes of our own results.
    pub are_escaped: bool,
    /// The decimal mark of numbers that are written as text.
    pub mark: DecimalMark,
    /// The signs that numbers may carry, each in one column or in all.
    pub currencies: Vec<(Option<usize>, Vec<u8>)>,
    /// The fields in the tuples of the bag, if the job reads one and has seen a tuple.
    pub tuple_fields: Option<TupleFields>,
    /// Whether this is a task, which cannot count on seeing a header.
    pub is_split: bool,
    /// Whether a value may be a list.
    pub has_lists: bool,
    /// Further columns, which count where none of the others has their name.
    pub folders: Vec<FolderColumn>,
}

impl Columns {
    /// So many columns with these names, and nothing else to say of them.
    pub fn new(names: Vec<Vec<u8>>, count: Option<usize>) -> Self {
        Self {
            names,
            count,
            kinds: Vec::new(),
            are_typed: false,
            path: None,
            are_escaped: false,
            mark: DecimalMark::Point,
            currencies: Vec::new(),
            tuple_fields: None,
            is_split: false,
            has_lists: false,
            folders: Vec::new(),
        }
    }

    /// Where a column is.
    pub fn index(&self, column: &ColumnName) -> Result<usize> {
        let mut named =
            (0..self.names.len()).filter(|&index| self.names[index] == column.as_str().as_bytes());
        let count = self.count.unwrap_or(usize::MAX);
        match (column.number(), named.next(), named.next()) {
            (Some(number), ..) if number <= count => Ok(number - 1),
            (_, Some(index), None) if index < count => Ok(index),
            (_, Some(first), Some(second)) => bail_usage!(
                "columns {} and {} are both named '{column}'; give the number instead",
                first + 1,
                second + 1
            ),
            (Some(_), ..) | (_, Some(_), None) => {
                bail_usage!(
                    "there is no column {column}: records have {count} (see --delimiter and --fields)"
                )
            }
            _ if self.count.is_none() => Ok(0),
            _ if self.names.is_empty() && self.is_split => {
                bail_usage!(
                    "a task sees no header, so no column is named '{column}'; give --columns"
                )
            }
            _ if self.names.is_empty() => bail_usage!(
                "no header names a column '{column}'; give its number, or name the columns with --columns"
            ),
            _ => {
                let names: Vec<_> = self.names.iter().map(|name| to_text(name)).collect();
                let advice = suggest::choices(column.as_str(), names.iter().map(String::as_str));
                bail_usage!("no column is named '{column}'; {advice}")
            }
        }
    }

    /// The columns that a job reads, in order.
    pub fn used(&self, needs: &Needs) -> Vec<usize> {
        let asked =
            needs.all.iter().chain(&needs.possible).filter_map(|name| self.index(name).ok());
        let mut used: Vec<_> = asked.chain(self.path).collect();
        let last = used.iter().max().filter(|_| needs.breaks_ties).copied();
        used.extend(0..self.count.filter(|_| needs.whole_rows).or(last).unwrap_or(0));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The currency signs that the options give, each for one column or for all.
    pub fn given_currencies(&self, notation: &Notation) -> Result<Vec<(Option<usize>, Vec<u8>)>> {
        let given = notation.currencies.iter().map(|(column, sign)| {
            Ok((column.as_ref().map(|column| self.index(column)).transpose()?, sign.clone()))
        });
        given.collect()
    }

    /// Whether a column has this name.
    pub fn has(&self, name: &ColumnName) -> bool {
        self.names.iter().any(|known| known == name.as_str().as_bytes())
    }

    /// The name that a word may be a mistyping of.
    pub fn nearest(&self, word: &str) -> Option<&str> {
        suggest::nearest(word, self.names.iter().filter_map(|name| str::from_utf8(name).ok()))
    }

    /// What the first records hold in a column. Where none were seen, that is any text.
    pub fn kind(&self, index: usize) -> ValueKind {
        self.kinds.get(index).copied().unwrap_or(ValueKind::Text)
    }

    /// How to read the numbers in a column, where they are written as text.
    pub fn number_style(&self, index: usize) -> NumberStyle {
        let sign =
            self.currencies.iter().find(|(column, _)| column.is_none_or(|column| column == index));
        NumberStyle {
            index,
            mark: self.mark,
            currency: sign.map(|(_, sign)| sign.clone()).unwrap_or_default(),
        }
    }

    /// The currency sign of each of some columns, or no list at all if none has a sign.
    pub fn currency_signs(&self, columns: &[ColumnName]) -> Vec<String> {
        let indexes = columns.iter().filter_map(|column| self.index(column).ok());
        let signs: Vec<_> =
            indexes.map(|index| to_text(&self.number_style(index).currency)).collect();
        if signs.iter().all(String::is_empty) { Vec::new() } else { signs }
    }
}
