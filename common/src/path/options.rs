//! The choices that decide how a path becomes a node.

/// How a path becomes a node. The default splits at `/` and changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// Even so, a slash that leads a path starts no segment. That is how levels and trees spell theirs.
    pub rooted: bool,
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
    /// Each regex is replaced with its text in the decoded path.
    pub rewrites: Vec<(String, String)>,
    /// The spaces around each segment are dropped.
    pub trim: bool,
    /// A segment that is an id becomes `:id`.
    pub fold_ids: bool,
    /// If there are any, only the subtrees that these globs match are kept.
    pub include: Vec<String>,
    /// The subtrees that these globs match are dropped.
    pub exclude: Vec<String>,
    /// A path ends before the first segment that this regex matches.
    pub stop_at: Option<String>,
}

impl PathOptions {
    /// The separator as the user has given it.
    #[inline]
    pub(super) fn separator(&self) -> &[u8] {
        self.separator.as_deref().unwrap_or("/").as_bytes()
    }

    /// A segment that a user has copied from a result, without the escapes that only results need.
    pub(super) fn unmarked(&self, segment: &str) -> String {
        let unmark = |segment: String, &byte: &u8| {
            segment.replace(&format!("\\x{byte:02x}"), &char::from(byte).to_string())
        };
        self.separator()
            .iter()
            .filter(|byte| byte.is_ascii())
            .fold(segment.replace("\\x--", ""), unmark)
    }

    /// Whether any option changes a path's text, or that of its segments.
    pub(super) fn changes_text(&self) -> bool {
        self.request_line || self.url || self.lowercase || self.decode.is_some()
    }

    /// Whether a record's node may be another than its path names, or its root at the other end.
    pub(super) fn moves_nodes(&self) -> bool {
        let cuts = self.strip.or(self.max_depth).or(self.min_depth).is_some();
        cuts || self.reverse || self.parent || !self.under.is_empty()
    }

    /// Whether any option looks at each segment.
    pub fn edits_segments(&self) -> bool {
        let lists = [self.rewrites.len(), self.include.len(), self.exclude.len()];
        self.trim || self.fold_ids || self.stop_at.is_some() || lists != [0; 3]
    }

    /// Those options that spell a path's segments, without those that choose among them.
    pub fn spelling(&self) -> Self {
        let (max_depth, min_depth, under, strip, parent, include, exclude, stop_at) =
            Default::default();
        Self {
            max_depth,
            min_depth,
            under,
            strip,
            parent,
            include,
            exclude,
            stop_at,
            ..self.clone()
        }
    }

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
