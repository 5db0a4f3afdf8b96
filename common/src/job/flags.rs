//! The job options as users write them. Their comments are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};

use super::condition::Condition;
use super::spec::{ColumnName, Group};

/// Every job option but the measures, whose order matters.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[allow(missing_docs)]
pub struct Flags {
    #[command(flatten)]
    pub reading: ReadingFlags,
    #[command(flatten)]
    pub paths: PathFlags,
    #[command(flatten)]
    pub rank: RankFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub run: RunFlags,
}

/// How lines become records.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Reading records (COL is a number from 1, or a name in the header)")]
pub struct ReadingFlags {
    /// The path's column [default: the one named path, else 2, else the only one]
    #[arg(long, value_name = "COL")]
    pub path: Option<ColumnName>,
    /// A character, or tab, comma, semicolon, pipe, space, none [default: as the first lines show]
    #[arg(long, value_name = "D", value_parser = delimiter, allow_hyphen_values = true)]
    pub delimiter: Option<u8>,
    /// The input has a header
    #[arg(long, overrides_with = "no_header")]
    pub header: bool,
    /// The input has no header
    #[arg(long)]
    pub no_header: bool,
    /// Names for the columns of a file without a header
    #[arg(long, value_name = "A,B,C")]
    pub columns: Option<String>,
    /// The decimal mark
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<DecimalMark>,
    /// The currency sign that numbers may carry, in all columns or in one; repeatable
    #[arg(long, value_name = "[COL:]SIGN")]
    pub currency: Vec<String>,
    /// Keep only records where 'COL OP VALUE' holds; OP is =, !=, <, <=, >, >=, ~ or !~ (regex); join with &&; repeatable
    #[arg(long = "where", value_name = "COND")]
    pub filters: Vec<Condition>,
    /// One tree or ranking for each value of COL, or of year(COL), month(COL), day(COL), hour(COL); repeatable
    #[arg(long, value_name = "COL")]
    pub group_by: Vec<Group>,
    /// How times are written, such as %d.%m.%Y [default: ISO, or as in access logs]
    #[arg(long, value_name = "FORMAT")]
    pub date_format: Option<String>,
    /// Count bad records, show the first few, and go on
    #[arg(long)]
    pub skip_bad: bool,
    /// How a field can hold a delimiter [default: csv]
    #[arg(long, value_name = "STYLE")]
    pub quoting: Option<Quoting>,
    /// A record is always one line, even if a quote is open
    #[arg(long)]
    pub one_line: bool,
    /// Skip lines that start with this text; implies --one-line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub comment: Option<String>,
    /// Skip lines that are this title; repeatable
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    pub title: Vec<String>,
    /// The number of fields in a record [default: as the first lines show]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub fields: Option<u16>,
    /// The path takes any surplus fields: it may hold the delimiter unquoted
    #[arg(long)]
    pub greedy_path: bool,
    /// Ignore whatever follows the last column used
    #[arg(long)]
    pub ignore_rest: bool,
    /// Fields have the escapes of our own results
    #[arg(long)]
    pub escaped: bool,
    /// The value of a column where the input lacks it; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub assume: Vec<String>,
    /// The inputs are S3 Inventory manifests, which name the columns and the files
    #[arg(long)]
    pub manifest: bool,
    /// The layout is settled by the other options: guess nothing. The launchers set this
    #[arg(long, hide = true)]
    pub pinned: bool,
    /// The header of a pinned layout, escaped
    #[arg(long, hide = true, allow_hyphen_values = true)]
    pub header_line: Option<String>,
}

/// How a path becomes a node.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Paths")]
pub struct PathFlags {
    /// Between segments, of any length [default: /]
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    pub separator: Option<String>,
    /// The root is at the right, as in host names
    #[arg(long)]
    pub reverse: bool,
    /// Print no level below N (the root is 0); deeper records count as descendants
    #[arg(long, value_name = "N")]
    pub max_depth: Option<usize>,
    /// Print no level above N
    #[arg(long, value_name = "N")]
    pub min_depth: Option<usize>,
    /// Only this subtree
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub under: Option<String>,
    /// Drop the first N segments
    #[arg(long, value_name = "N")]
    pub strip: Option<usize>,
    /// Count a record on its parent, unless its path ends in the separator
    #[arg(long)]
    pub parent: bool,
    /// With --parent, records where COND holds are directories, and count on themselves
    #[arg(long, value_name = "COND")]
    pub directory_if: Option<Condition>,
    /// Empty segments are real, as in object stores
    #[arg(long)]
    pub keep_empty: bool,
    /// Cut scheme, host, query and fragment
    #[arg(long)]
    pub url: bool,
    /// The path is the target of an HTTP request line: GET /a HTTP/1.1
    #[arg(long)]
    pub request_line: bool,
    /// Undo URL encoding
    #[arg(long, value_name = "KIND")]
    pub decode: Option<Decode>,
    /// Fold letter case
    #[arg(long)]
    pub lowercase: bool,
}

/// The options of `rank`.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "rank")]
pub struct RankFlags {
    /// The column of numbers to rank by, largest first [default: 2]
    #[arg(long, value_name = "COL")]
    pub by: Option<ColumnName>,
    /// Smallest first
    #[arg(long)]
    pub ascending: bool,
    /// Keep N rows of each group [default: all, held in memory]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub top: Option<u32>,
    /// Group by the parent of the path in COL
    #[arg(long, value_name = "COL")]
    pub group_by_parent: Option<ColumnName>,
    /// The fields of a value [default: all but the first]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    pub values: Vec<ColumnName>,
    /// The rows are the tuples of the Pig bag in COL, in their order
    #[arg(long, value_name = "COL")]
    pub bag: Option<ColumnName>,
    /// The number of fields in a tuple; the last takes surplus commas [default: as the first lines show]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub tuple_fields: Option<u16>,
    /// The number of fields in a tuple of a pinned layout
    #[arg(long, hide = true)]
    pub usual_tuple_fields: Option<usize>,
    /// What comes before the position in a map's key
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub key_prefix: Option<String>,
    /// The position of the best row [default: 0]
    #[arg(long, value_name = "N")]
    pub first_position: Option<u32>,
    /// Pad positions with zeros to N digits
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=20))]
    pub pad: Option<u8>,
    /// The column family for --format hbase [default: cf]
    #[arg(long, value_name = "NAME")]
    pub family: Option<String>,
}

/// How rows are printed.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The form of the result [default: tsv]
    #[arg(long)]
    pub format: Option<Format>,
    /// Name the columns in a first line
    #[arg(long)]
    pub output_header: bool,
    /// Write lines that can be added up again: for the combiner, or to store for merge
    #[arg(long)]
    pub partial: bool,
}

/// How the work is done. None of these changes the rows.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Memory for keys and states, such as 64M [default: 896M, in a Hadoop task 96M]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<usize>,
    /// Threads to work on [default: all cores, in a Hadoop task 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Mapper: write each key once, in order, spilling to TMPDIR past --memory
    #[arg(long, conflicts_with = "no_combine")]
    pub sorted: bool,
    /// Mapper: write one line for each prefix of each record
    #[arg(long)]
    pub no_combine: bool,
    /// Reducer: equal keys are together, but in any order
    #[arg(long)]
    pub grouped: bool,
}

/// Where other options come from.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None, next_help_heading = "Jobs")]
pub struct SourceFlags {
    /// Read options from a TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    pub job: Option<PathBuf>,
    /// Start from the options for a known format
    #[arg(long, value_name = "NAME", value_parser = super::presets::NAMES)]
    pub preset: Option<String>,
    /// Print the options as a job file, and stop
    #[arg(long)]
    pub print_job: bool,
}

/// `--decimal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
    /// Each number shows its own, and one that does not is an error.
    #[value(hide = true)]
    Unproved,
}

/// `--quoting`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Quoting {
    /// In double quotes, within which a quote is doubled
    Csv,
    /// In double quotes, within which a backslash protects a quote; implies --one-line
    Backslash,
    /// It cannot: quotes are plain text
    None,
}

/// `--decode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Decode {
    /// Each segment, so that %2F stays within it
    Percent,
    /// The whole path, with + for a space
    Form,
}

/// `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Tab-separated; for rank, the group and a JSON map
    Tsv,
    /// One JSON object a line
    Jsonl,
    /// rank: a line for each row, with its group and position
    Rows,
    /// rank: a column for each position, for ImportTsv
    Hbase,
}

/// The names of delimiters. A line end never falls within a line, so it stands for none.
pub const DELIMITERS: [(&str, u8); 6] = [
    ("tab", b'\t'),
    ("comma", b','),
    ("semicolon", b';'),
    ("pipe", b'|'),
    ("space", b' '),
    ("none", b'\n'),
];

fn delimiter(text: &str) -> Result<u8, &'static str> {
    let mut bytes = Vec::new();
    crate::escape::unescape(text.as_bytes(), &mut bytes);
    match (DELIMITERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)), &bytes[..]) {
        (Some(&(_, byte)), _) => Ok(byte),
        (None, &[byte]) if byte.is_ascii() && !b"\"\r".contains(&byte) => Ok(byte),
        _ => Err(
            "expected one ASCII character other than a quote, or tab, comma, semicolon, pipe, space or none",
        ),
    }
}

fn size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|any: char| !any.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_uppercase().trim_end_matches("IB").trim_end_matches('B')
    {
        "" => Some(0),
        "K" => Some(10),
        "M" => Some(20),
        "G" => Some(30),
        _ => None,
    };
    let bytes = digits
        .parse::<usize>()
        .ok()
        .zip(shift)
        .and_then(|(count, shift)| count.checked_mul(1 << shift));
    bytes
        .filter(|&bytes| bytes >= 1024)
        .ok_or("expected a whole number with K, M or G, such as 64M")
}
