//! The choices that decide how a path becomes a node.

/// How a path becomes a node. The default splits at `/` and changes nothing.
#[derive(Clone, Debug, Default)]
pub struct PathOptions {
    /// What stands between segments, if not `/`.
    pub separator: Option<String>,
    /// The root is at the right, as in host names.
    pub reverse: bool,
    /// Records below this level count as descendants of their ancestor on it.
    pub max_depth: Option<usize>,
    /// Nodes above this level get no rows.
    pub min_depth: Option<usize>,
    /// If there are any, only these subtrees are kept.
    pub under: Vec<String>,
    /// So many segments are dropped from the top.
    pub strip: Option<usize>,
    /// A record counts on its parent, unless it is a directory.
    pub parent: bool,
    /// Empty segments are real, as in object stores.
    pub keep_empty: bool,
    /// Scheme, host, query and fragment are cut off.
    pub url: bool,
    /// The path is the target of an HTTP request line.
    pub request_line: bool,
    /// The encoding to undo.
    pub decode: Option<Decode>,
    /// Letter case is folded.
    pub lowercase: bool,
    /// Paths come with the escapes of our own results.
    pub escaped: bool,
}

impl PathOptions {
    /// Whether each segment is decoded on its own, after the split.
    #[inline]
    pub(super) fn decodes_segments(&self) -> bool {
        matches!(self.decode, Some(Decode::Percent | Decode::Twice))
    }
}

/// The kinds of URL encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Decode {
    /// Each segment is decoded on its own, so that `%2F` stays within it.
    Percent,
    /// The same, for a URL that was encoded again on its way into a log.
    Twice,
    /// The whole path is decoded before it is split, and `+` is a space.
    Form,
}
