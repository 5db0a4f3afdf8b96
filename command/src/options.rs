//! Every job option but the measures, which list themselves. Flags, job files and help all come
//! from this table, and `lower.rs` gives each option its meaning.

use JobKind::{Expand, Merge, Rank, Rollup};
use Takes::{Many, Nothing, One, OneOf, Pairs};

/// The jobs, by the words for them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum JobKind {
    /// One row for each node.
    Rollup,
    /// Each group's top rows.
    Rank,
    /// Each record once for each prefix.
    Expand,
    /// Adds up stored results.
    Merge,
}

const ALL: &[JobKind] = &[Rollup, Rank, Expand, Merge];
/// The jobs that read records.
const RECORDS: &[JobKind] = &[Rollup, Rank, Expand];
/// The jobs that combine what they read into a result.
const RESULTS: &[JobKind] = &[Rollup, Rank, Merge];
/// The jobs that have measures.
pub const MEASURING: &[JobKind] = &[Rollup, Merge];

/// What follows an option.
#[derive(Clone, Copy)]
pub enum Takes {
    Nothing,
    /// A value, which has this name in the help.
    One(&'static str),
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A value, and the option can be repeated.
    Many(&'static str),
    /// Two values, and the option can be repeated.
    Pairs([&'static str; 2]),
}

/// Which help shows an option.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prominence {
    /// None: only the launchers set it.
    Hidden,
    /// `--help`.
    Normal,
    /// `-h` too.
    Common,
}

#[derive(Clone, Copy)]
pub struct JobOption {
    pub name: &'static str,
    pub takes: Takes,
    /// The jobs on which it has an effect.
    pub jobs: &'static [JobKind],
    pub help: &'static str,
    pub prominence: Prominence,
}

const fn option(
    name: &'static str,
    takes: Takes,
    jobs: &'static [JobKind],
    help: &'static str,
) -> JobOption {
    JobOption { name, takes, jobs, help, prominence: Prominence::Normal }
}

impl JobOption {
    const fn common(self) -> Self {
        Self { prominence: Prominence::Common, ..self }
    }

    const fn hidden(self) -> Self {
        Self { prominence: Prominence::Hidden, ..self }
    }
}

pub struct Section {
    pub heading: &'static str,
    pub options: &'static [JobOption],
}

impl Section {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.options.iter().map(|option| option.name)
    }
}

pub const SECTIONS: [Section; 7] = [READING, HIERARCHY, PATHS, RANK, REFINING, OUTPUT, RUNNING];

pub fn all() -> impl Iterator<Item = &'static JobOption> {
    SECTIONS.iter().flat_map(|section| section.options)
}

/// Options that contradict each other. In an upper layer, either replaces the other.
pub const OPPOSITES: [[&str; 2]; 3] =
    [["header", "no-header"], ["output-header", "no-output-header"], ["sorted", "no-combine"]];

#[rustfmt::skip]
pub const READING: Section = Section { heading: "Reading records (COL is a number from 1, or a name in the header)", options: &[
    option("path", One("COL"), &[Rollup, Expand],
        "The path's column [default: the one named path, else 2, else the only one]").common(),
    option("input-format", OneOf(&["text", "jsonl", "parquet", "orc"]), RECORDS,
        "How records are stored [default: as the first file shows]"),
    option("regex", One("RE"), &[Rollup, Rank],
        "Each line is a record whose columns are the named groups of this regex: (?<size>\\d+)"),
    option("null", Nothing, &[Rollup, Rank],
        "NUL ends each record, as with find -print0; implies --quoting none"),
    option("delimiter", One("D"), RECORDS,
        "A character, or tab, comma, semicolon, pipe, space, none [default: as the first lines show]"),
    option("header", Nothing, RECORDS,
        "The input has a header"),
    option("no-header", Nothing, RECORDS,
        "The input has no header"),
    option("columns", One("A,B,C"), RECORDS,
        "Names for the columns of a file without a header"),
    option("decimal", OneOf(&["point", "comma"]), RECORDS,
        "The decimal mark"),
    option("currency", Many("[COL:]SIGN"), RECORDS,
        "The currency sign that numbers may carry, in all columns or in one"),
    option("where", Many("COND"), RECORDS,
        "Keep only the records where this holds, such as 'size > 1000'").common(),
    option("let", Many("'NAME = EXPR'"), ALL,
        "A computed column, such as 'cost = qty * price'"),
    option("lookup", Many("FILE"), RESULTS,
        "A table whose first column matches one of the records, and whose others become theirs"),
    option("now", One("TIME"), ALL,
        "What a condition takes for now, as in 'time > now-90d' [default: the start of the job]"),
    option("expect", Many("COND"), RECORDS,
        "A record where this does not hold is bad"),
    option("totals", OneOf(&["skip", "keep"]), RECORDS,
        "What to do with rows such as 'Total' [default: they are bad]"),
    option("group-by", Many("COL"), RESULTS,
        "A result for each value of COL, or of its year(), quarter(), month(), week(), day() or hour()").common(),
    option("date-format", One("FORMAT"), RECORDS,
        "How times are written, such as %d.%m.%Y [default: ISO, or as in access logs]"),
    option("skip-bad", Nothing, RECORDS,
        "Count bad records, show the first few, and go on").common(),
    option("quoting", OneOf(&["csv", "backslash", "none"]), RECORDS,
        "How a field can hold a delimiter [default: csv]"),
    option("one-line", Nothing, RECORDS,
        "A record is always one line, even if a quote is open"),
    option("comment", One("TEXT"), RECORDS,
        "Skip lines that start with this text; implies --one-line"),
    option("title", Many("LINE"), RECORDS,
        "Skip lines that are this title"),
    option("fields", One("N"), RECORDS,
        "The number of fields in a record [default: as the first lines show]"),
    option("greedy-path", Nothing, RECORDS,
        "The path takes any surplus fields, so it may hold the delimiter unquoted"),
    option("ignore-rest", Nothing, RECORDS,
        "Ignore whatever follows the last column used"),
    option("escaped", Nothing, RECORDS,
        "Fields have the escapes of pathroll's own results"),
    option("assume", Many("NAME=VALUE"), RECORDS,
        "The value of a column where the input lacks it"),
    option("manifest", Nothing, RECORDS,
        "The inputs are S3 Inventory manifests, which name the columns and the files"),
    option("pinned", Nothing, RECORDS,
        "The other options settle the layout, so nothing is inferred").hidden(),
    option("header-line", One("LINE"), RECORDS,
        "The header of a pinned layout, escaped").hidden(),
]};

#[rustfmt::skip]
pub const HIERARCHY: Section = Section { heading: "Other hierarchies", options: &[
    option("levels", One("A,B,C"), MEASURING,
        "One segment from each of these columns; 2.. is all from the second on"),
    option("tree", One("FILE"), MEASURING,
        "A table of parents and children; the column of --path holds its ids"),
    option("tree-columns", One("ID,PARENT[,NAME]"), MEASURING,
        "The columns of that table"),
    option("inclusive", Nothing, MEASURING,
        "A record's sum already holds its descendants', as in du"),
]};

#[rustfmt::skip]
pub const PATHS: Section = Section { heading: "Paths", options: &[
    option("separator", One("S"), ALL,
        "What stands between segments [default: /]").common(),
    option("reverse", Nothing, ALL,
        "The root is at the right, as in host names"),
    option("max-depth", One("N"), ALL,
        "Print no level below N (the root is 0); deeper records still count").common(),
    option("min-depth", One("N"), ALL,
        "Print no level above N"),
    option("under", Many("PATH"), ALL,
        "Keep only this subtree").common(),
    option("strip", One("N"), ALL,
        "Drop the first N segments"),
    option("parent", Nothing, ALL,
        "Count a record on its parent, unless its path ends in the separator"),
    option("directory-if", One("COND"), ALL,
        "With --parent, the records that are directories, and count on themselves"),
    option("keep-empty", Nothing, ALL,
        "Empty segments are real, as in object stores"),
    option("url", Nothing, ALL,
        "Cut scheme, host, query and fragment"),
    option("request-line", Nothing, ALL,
        "The path is the target of an HTTP request line: GET /a HTTP/1.1"),
    option("decode", OneOf(&["percent", "twice", "form"]), ALL,
        "Undo URL encoding: in each segment, once or twice, or in the whole path with + for a space"),
    option("lowercase", Nothing, ALL,
        "Fold letter case"),
    option("rewrite", Pairs(["REGEX", "TEXT"]), ALL,
        "Replace in the decoded path, where $1 is a group"),
    option("trim", Nothing, ALL,
        "Drop the spaces around each segment"),
    option("fold-ids", Nothing, ALL,
        "A segment that is a number, a UUID or a long hex string becomes :id"),
    option("include", Many("GLOB"), ALL,
        "Keep only the subtrees that match, such as '/warehouse/*/orders'"),
    option("exclude", Many("GLOB"), ALL,
        "Drop the subtrees that match, such as '**/.Trash'"),
    option("stop-at", One("REGEX"), ALL,
        "Cut the path before the first segment that matches; = gathers partitions on their table"),
]};

#[rustfmt::skip]
pub const RANK: Section = Section { heading: "Ranking", options: &[
    option("by", One("COL"), &[Rank, Merge],
        "The column of numbers to rank by, largest first [default: 2]").common(),
    option("top", One("N"), &[Rank, Merge],
        "Keep N rows of each group [default: all]").common(),
    option("group-by-parent", One("COL"), &[Rank, Merge],
        "Group by the parent of the path in COL").common(),
    option("values", Many("COL,..."), &[Rank, Merge],
        "The fields of a value [default: all but the first]").common(),
    option("bag", One("COL"), &[Rank, Merge],
        "The rows are the tuples of the Pig bag in COL, in their order"),
    option("tuple-fields", One("N"), &[Rank, Merge],
        "The number of fields in a tuple; the last takes surplus commas"),
    option("usual-tuple-fields", One("N"), &[Rank, Merge],
        "The number of fields in a tuple of a pinned layout").hidden(),
    option("key-prefix", One("TEXT"), &[Rank, Merge],
        "What comes before the position in a map's key"),
    option("first-position", One("N"), &[Rank, Merge],
        "The position of the best row [default: 0]"),
    option("pad", One("N"), &[Rank, Merge],
        "Pad positions with zeros to N digits"),
    option("family", One("NAME"), &[Rank, Merge],
        "The column family for --format hbase [default: cf]"),
]};

#[rustfmt::skip]
pub const REFINING: Section = Section { heading: "Rows and columns (NAME is a measure's)", options: &[
    option("add", Nothing, MEASURING,
        "The measures given join those of the preset or the job file"),
    option("derive", Many("'NAME = EXPR'"), MEASURING,
        "A measure that is computed from the others, such as 'small = small_files / files'"),
    option("having", Many("COND"), MEASURING,
        "Keep only the rows whose totals meet this"),
    option("sort", One("NAME"), MEASURING,
        "A flat list by this measure's total, largest first"),
    option("limit", One("N"), MEASURING,
        "Keep the first N rows of --sort"),
    option("scope", Many("WORD,..."), MEASURING,
        "Only these columns of each measure (self, descendants, total)"),
    option("with", Many("WORD,..."), MEASURING,
        "More columns (depth, parent, name, share)"),
]};

#[rustfmt::skip]
pub const OUTPUT: Section = Section { heading: "Output", options: &[
    option("ascending", Nothing, RESULTS,
        "Smallest first, in rank and with --sort").common(),
    option("format", One("FORMAT"), RESULTS,
        "The form of the result").common(),
    option("heading", One("TEXT"), MEASURING,
        "The title of a page [default: from the name of the input]"),
    option("output-header", Nothing, ALL,
        "Name the columns in a first line"),
    option("no-output-header", Nothing, ALL,
        "Write no such line"),
    option("partial", Nothing, RESULTS,
        "Write lines that can be added up again: for the combiner, or to store for merge"),
]};

#[rustfmt::skip]
pub const RUNNING: Section = Section { heading: "Running", options: &[
    option("memory", One("SIZE"), ALL,
        "Memory for keys and states, such as 64M [default: 896M or what a container allows, in a Hadoop task 96M]"),
    option("threads", One("N"), ALL,
        "Threads to work on [default: all cores, in a Hadoop task 1]"),
    option("sorted", Nothing, ALL,
        "Mapper: write each key once, in order, spilling to TMPDIR past --memory"),
    option("no-combine", Nothing, ALL,
        "Mapper: write one line for each prefix of each record"),
    option("grouped", Nothing, ALL,
        "Reducer: equal keys are together, but in any order"),
]};
