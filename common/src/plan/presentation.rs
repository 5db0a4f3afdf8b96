//! How a result is written. Nothing in here changes its numbers.

/// How a result is written.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// The name of a format. Without one, it is TSV.
    pub format: Option<String>,
    /// Whether a first line names the columns. If this is left open, only CSV has one.
    pub header: Option<bool>,
    /// Write lines that can be added up again, and no result.
    pub partial: bool,
    /// Such lines are those of a combiner, which get no end mark.
    pub is_combiner: bool,
    /// How ranked rows are numbered.
    pub positions: Positions,
    /// What a tree shows.
    pub tree: TreeOptions,
    /// Where a tree is shown.
    pub screen: Screen,
    /// Hadoop writes the opening brace of each JSON line, in place of its first tab.
    pub hadoop_adds_brace: bool,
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
