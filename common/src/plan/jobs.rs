//! The four jobs, each with all that decides its rows.

use std::path::PathBuf;

use super::reading::Reading;
use super::spec::{Group, MeasureSpec};
use crate::expression::{ColumnName, Condition, Let};
use crate::path::PathRules;
use crate::time::Time;

/// What to compute. It is checked, as far as that is possible without the input.
#[derive(Clone, Debug)]
pub enum Plan {
    /// One row for each node.
    Rollup(Rollup),
    /// Each group's top rows.
    Rank(Rank),
    /// Each record once for each prefix of its path.
    Expand(Scan),
    /// Adds up lines that a mapper wrote.
    Merge(Merge),
}

impl Plan {
    /// How the job reads records. A merge reads none.
    pub fn scan(&self) -> Option<&Scan> {
        match self {
            Self::Rollup(Rollup { scan, .. })
            | Self::Rank(Rank { scan, .. })
            | Self::Expand(scan) => Some(scan),
            Self::Merge(_) => None,
        }
    }

    /// The same, to be changed.
    pub fn scan_mut(&mut self) -> Option<&mut Scan> {
        match self {
            Self::Rollup(Rollup { scan, .. })
            | Self::Rank(Rank { scan, .. })
            | Self::Expand(scan) => Some(scan),
            Self::Merge(_) => None,
        }
    }
}

/// How records are read, which of them count, and on which key.
#[derive(Clone, Debug)]
pub struct Scan {
    /// How bytes become records.
    pub reading: Reading,
    /// More columns, each computed from those before it.
    pub lets: Vec<Let>,
    /// The files of look-ups that are not read yet. Reading one turns it into `lets`.
    pub lookups: Vec<PathBuf>,
    /// The same for a tree.
    pub tree: Option<TreeFile>,
    /// A record is bad unless all of these hold.
    pub expected: Vec<Condition>,
    /// What conditions take for `now`. A task has none unless it is given one.
    pub now: Option<Time>,
    /// A record counts only if all of these hold.
    pub filters: Vec<Condition>,
    /// Values for columns that the input lacks.
    pub assumed: Vec<(ColumnName, String)>,
    /// What a key starts with.
    pub groups: Vec<Group>,
    /// Where the path is.
    pub path: PathColumn,
    /// How a path becomes a node.
    pub paths: PathRules,
    /// The records that count on their own node although the others count on their parent.
    pub directory_if: Option<Condition>,
}

impl Scan {
    /// Takes every record as it is, and no path from it.
    pub fn bare(reading: Reading, paths: PathRules) -> Self {
        let (lets, lookups, tree, expected, now, filters, assumed, groups, directory_if) =
            Default::default();
        let path = PathColumn::Absent;
        Self {
            reading,
            lets,
            lookups,
            tree,
            expected,
            now,
            filters,
            assumed,
            groups,
            path,
            paths,
            directory_if,
        }
    }

    /// Whether it names files that are not read yet.
    pub fn has_unread_files(&self) -> bool {
        !self.lookups.is_empty() || self.tree.is_some()
    }
}

/// A table of parents and children.
#[derive(Clone, Debug)]
pub struct TreeFile {
    /// Where it is.
    pub file: PathBuf,
    /// Its columns: that of the ids, that of their parents, and perhaps that of their names.
    pub columns: Vec<ColumnName>,
    /// The column in which a record has its id.
    pub id: ColumnName,
}

/// Where a record's path is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathColumn {
    /// The job needs none.
    Absent,
    /// The input has to show it.
    Inferred,
    /// The user has said so.
    Named(ColumnName),
}

/// A roll-up.
#[derive(Clone, Debug)]
pub struct Rollup {
    /// The records and their nodes.
    pub scan: Scan,
    /// At least one.
    pub measures: Vec<MeasureSpec>,
    /// What a record gives a sum holds its descendants' amounts already.
    pub inclusive: bool,
}

/// A ranking. If its scan has a path, that path's parent ends the key.
#[derive(Clone, Debug)]
pub struct Rank {
    /// The records and their groups.
    pub scan: Scan,
    /// What is ranked, and by what.
    pub rows: RankedRows,
    /// The smallest comes first.
    pub ascending: bool,
    /// How many rows of a group are kept, if not all.
    pub top: Option<u32>,
    /// The fields that a row is shown with. If there are none, all but the first are.
    pub values: Vec<ColumnName>,
}

/// What is ranked.
#[derive(Clone, Debug)]
pub enum RankedRows {
    /// The records, by the numbers in a column.
    Records {
        /// That column.
        by: ColumnName,
    },
    /// The tuples of a Pig bag in each record.
    Bag {
        /// The bag's column.
        column: ColumnName,
        /// The field to rank by. Without one, tuples keep their order.
        by: Option<ColumnName>,
        /// The number of fields in a tuple, unless the input has to show it.
        fields: Option<TupleFields>,
    },
}

/// The number of fields in a tuple. Pig does not escape the commas within a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TupleFields {
    /// A tuple with more is bad.
    Exactly(usize),
    /// The last field takes surplus commas.
    Greedy(usize),
}

impl TupleFields {
    /// The number itself.
    pub fn count(self) -> usize {
        let (Self::Exactly(count) | Self::Greedy(count)) = self;
        count
    }
}

/// A merge. The lines say what they hold, so all of this only checks and names them.
#[derive(Clone, Debug)]
pub struct Merge {
    /// What the options say of the lines.
    pub expected: Expectation,
    /// The groups that the options name.
    pub groups: Vec<Group>,
    /// The measures that the options name. There may be none.
    pub measures: Vec<MeasureSpec>,
    /// The measures that the options derive from those, which a stored result may have too.
    pub derived: Vec<ColumnName>,
    /// The rules by which the keys were made.
    pub paths: PathRules,
}

/// What some lines have to be. An option that was left out expects nothing.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// The lines of another program will do.
    pub may_be_foreign: bool,
    /// They are those of `rank`.
    pub is_rank: bool,
    /// The letter and parameter of each measure.
    pub kinds: Option<Vec<(char, String)>>,
    /// The digest of the measures' arguments.
    pub arguments: Option<String>,
    /// The digest of the groups and the path options.
    pub keys: Option<String>,
}
