//! How a result is written. Nothing in here changes its measures.

use super::refinement::Refinement;

/// How a result is written.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// The name of a format. Without one, it is TSV.
    pub format: Option<String>,
    /// Whether a first line names the columns.
    pub header: Header,
    /// Write lines that can be added up again, and no result.
    pub partial: bool,
    /// Such lines get no end mark, as those of a combiner must not.
    pub omits_end_mark: bool,
    /// Which rows and columns are written.
    pub refinement: Refinement,
    /// How ranked rows are numbered.
    pub positions: Positions,
    /// What a tree shows.
    pub tree: TreeOptions,
    /// The text of the job file, for the formats that hold it.
    pub job: Option<String>,
    /// What a page says of its source.
    pub provenance: Provenance,
    /// Where a tree is shown.
    pub screen: Screen,
    /// Hadoop writes the opening brace of each JSON line, in place of its first tab.
    pub hadoop_adds_brace: bool,
}

/// Whether a first line names the columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// Only in a format that always has one.
    #[default]
    WhereRequired,
    /// In every format that can have one.
    WherePossible,
    /// The user has asked for one, so a format that cannot have one is an error.
    Always,
    /// The user has asked for none, so a format that needs one is an error.
    Never,
}

impl Header {
    /// Whether a format that may or may not have a header gets one.
    pub fn is_wanted(self) -> bool {
        matches!(self, Self::WherePossible | Self::Always)
    }
}

/// How the positions of ranked rows are named.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    /// What comes before the number in a map's key.
    pub prefix: String,
    /// The number of the best row.
    pub first: u32,
    /// Numbers are padded with zeros to so many digits.
    pub pad: u8,
    /// HBase's column family, if not `cf`.
    pub family: Option<String>,
}

/// Which part of a roll-up is shown, and how.
#[derive(Clone, Debug, Default)]
pub struct TreeOptions {
    /// The measure, by its name or its number from 1. Without one, it is the first with numbers.
    pub measure: Option<String>,
    /// At most so many levels below the top.
    pub depth: Option<usize>,
    /// At most so many children of each node.
    pub top: Option<usize>,
    /// Only nodes that have this share of the whole.
    pub min_percent: Option<f64>,
    /// The measure is a size.
    pub bytes: bool,
}

/// Where the numbers of a result come from, in words for its reader.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// What the result is called.
    pub title: String,
    /// The command that makes it.
    pub command: String,
    /// How old its data are.
    pub time: String,
}

/// What the place where text is shown can do. The default suits a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// A person reads it, so numbers get commas between their thousands.
    pub is_terminal: bool,
    /// It shows colours.
    pub has_colour: bool,
    /// Its width in characters.
    pub columns: Option<usize>,
}
