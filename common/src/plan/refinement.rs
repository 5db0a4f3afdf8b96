//! What is done to the rows of a roll-up once their measures are known.

use crate::expression::{ColumnName, Condition, Let};
use crate::time::Time;

/// More measures, fewer rows, another order, and other columns. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Refinement {
    /// More measures, each computed from those before it.
    pub derived: Vec<Let>,
    /// A row is kept only if all of these hold of its totals.
    pub having: Vec<Condition>,
    /// The order, if it is not that of the keys.
    pub sort: Option<Sort>,
    /// The cells that each measure keeps. If there are none, it keeps all.
    pub scopes: Vec<MeasureScope>,
    /// More columns.
    pub extras: Vec<Extra>,
    /// What conditions take for `now`.
    pub now: Option<Time>,
}

/// An order of rows.
#[derive(Clone, Debug)]
pub struct Sort {
    /// What they go by. Ties go by key.
    pub by: ColumnName,
    /// The smallest comes first.
    pub ascending: bool,
    /// Only so many are kept.
    pub limit: Option<usize>,
}

/// One of a measure's three cells, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum MeasureScope {
    /// The records of the node itself.
    #[strum(serialize = "self")]
    Own,
    /// Those below it.
    Descendants,
    /// Both.
    Total,
}

/// A column that `--with` adds.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Extra {
    /// The node's level.
    Depth,
    /// The path of the row above it.
    Parent,
    /// Its last segment.
    Name,
    /// For each measure that adds up, its total over the parent's.
    Share,
}

impl Refinement {
    /// Whether the rows become other than those of a roll-up, and so are no tree any more.
    pub fn is_flat(&self) -> bool {
        self.has_other_columns() || self.sort.is_some() || !self.having.is_empty()
    }

    /// Whether the columns are other than three for each measure.
    pub fn has_other_columns(&self) -> bool {
        !self.scopes.is_empty() || !self.extras.is_empty()
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.derived.is_empty() && !self.is_flat()
    }

    /// An option that needs the whole result in one place, if it has one.
    pub fn whole_result_option(&self) -> Option<&'static str> {
        let share = self.extras.contains(&Extra::Share).then_some("--with share");
        self.sort.as_ref().map(|_| "--sort").or(share)
    }
}
