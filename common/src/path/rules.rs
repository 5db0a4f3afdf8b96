//! A job's path options, checked and prepared for the hot loops.

use memchr::memmem::Finder;

use super::options::PathOptions;
use super::patterns::Patterns;
use crate::error::Result;
use crate::{bail_usage, escape};

/// Ends the key of a hidden child, which holds what `--max-depth` cut off its parent.
pub(super) const HIDDEN: u8 = 0;

/// A job's rules for paths.
#[derive(Clone, Debug)]
pub struct PathRules {
    pub(super) options: PathOptions,
    /// Finds the separator in paths as written.
    pub(super) written: Finder<'static>,
    /// Finds the separator in keys.
    pub(super) separator: Finder<'static>,
    /// The separator, if it is one byte, so that a tidy path can be copied into its key.
    pub(super) plain: Option<u8>,
    /// Whether keys start with the separator.
    pub(super) leading: bool,
    /// Whether paths do too, although empty segments are real.
    pub(super) skips_lead: bool,
    pub(super) root: Vec<u8>,
    /// The subtrees that are kept. If there are none, all is.
    pub(super) subtrees: Vec<Subtree>,
    /// Nodes above this level get no rows.
    pub(super) top_level: usize,
    /// The paths at the tops of those subtrees, as they stand in keys.
    tops: Vec<Vec<u8>>,
    /// The tops of kept subtrees that lie below that level. Their parents get no rows either.
    pub(super) lower_tops: Vec<Vec<u8>>,
    /// Whether a path's text is changed before it is split.
    pub(super) rewrites: bool,
    /// Whether a key is anything but all segments of its path.
    pub(super) narrows: bool,
    /// Set if any option looks at each segment.
    pub(super) patterns: Option<Box<Patterns>>,
}

/// The top of one `--under`.
#[derive(Clone, Debug)]
pub(super) struct Subtree {
    /// Its escaped segments, joined.
    pub segments: Vec<u8>,
    pub levels: usize,
}

impl PathRules {
    /// Checks the options and prepares their rules.
    pub fn new(options: PathOptions) -> Result<Self> {
        let text = options.separator.as_deref().unwrap_or("/");
        // Such a separator could be found inside an escape.
        if text.is_empty()
            || text.starts_with(|first: char| first.is_ascii_alphanumeric())
            || text.contains(|any: char| any.is_ascii_control())
            || (text.contains('\\') && text != "\\")
        {
            bail_usage!(
                "--separator {} cannot be used: give punctuation, such as / or ' > '",
                escape::quote(text.as_bytes())
            );
        }
        let separator = escape::escaped(text.as_bytes());
        let root =
            if text.trim_ascii().is_empty() { &separator[..] } else { separator.trim_ascii() };
        let written = if options.escaped { &separator[..] } else { text.as_bytes() };
        let leading = text == "/" && !options.reverse;
        let skips_lead = leading && options.keep_empty && options.rooted;
        let rules = Self {
            written: Finder::new(written).into_owned(),
            separator: Finder::new(&separator).into_owned(),
            plain: (separator.len() == 1).then(|| separator[0]),
            leading,
            root: root.to_vec(),
            subtrees: Vec::new(),
            top_level: options.min_depth.unwrap_or(0),
            tops: Vec::new(),
            lower_tops: Vec::new(),
            rewrites: options.changes_text() || skips_lead,
            skips_lead,
            narrows: options.keep_empty || options.moves_nodes(),
            patterns: options
                .edits_segments()
                .then(|| Patterns::new(&options))
                .transpose()?
                .map(Box::new),
            options,
        };
        rules.with_subtrees()
    }

    /// Adds `--under`, whose paths can only be read once the other rules stand.
    fn with_subtrees(mut self) -> Result<Self> {
        let subtrees = self.options.under.iter().map(|name| self.subtree(name));
        // If one of them is the root, all is kept.
        self.subtrees = subtrees.collect::<Option<_>>().unwrap_or_default();
        let stripped = |subtree: &Subtree| {
            let Subtree { segments, .. } = subtree;
            let rest =
                self.split(segments, Some(0..segments.len()), self.options.strip.unwrap_or(0));
            rest.1.map_or(self.root.clone(), |rest| self.path_of(&segments[rest]))
        };
        let tops: Vec<_> = self.subtrees.iter().map(stripped).collect();
        let levels: Vec<_> = tops.iter().map(|top| self.level(top)).collect();
        self.top_level = self.top_level.max(levels.iter().copied().min().unwrap_or(0));

        let is_outermost =
            |top: &&Vec<u8>| tops.iter().all(|other| other == *top || !self.is_within(top, other));
        let lower = tops.iter().filter(is_outermost).filter(|top| self.level(top) > self.top_level);
        self.lower_tops = lower.cloned().collect();
        self.tops = tops;
        let deepest = self.lower_tops.iter().map(|top| self.level(top)).max();
        if self.options.max_depth.is_some_and(|limit| limit < deepest.unwrap_or(self.top_level)) {
            bail_usage!(
                "--max-depth is above --min-depth or --under, which leaves no rows; depths count from the root"
            );
        }
        Ok(self)
    }

    /// Users name a node as results print it, so it is not decoded again. The root is `None`.
    fn subtree(&self, name: &str) -> Option<Subtree> {
        let name = if self.options.lowercase { name.to_lowercase() } else { name.to_owned() };
        let separator = self.options.separator.as_deref().unwrap_or("/");
        let name = name.strip_prefix(separator).unwrap_or(&name);
        let name = name.strip_suffix(separator).unwrap_or(name);
        let mut subtree = Subtree { segments: Vec::new(), levels: 0 };
        for segment in name.split(separator) {
            let segment = if self.options.trim { segment.trim() } else { segment };
            if self.options.keep_empty || !segment.is_empty() {
                let is_first = subtree.levels == 0;
                match self.options.unmarked(segment) {
                    plain if plain == segment => self.write_segment(
                        segment.as_bytes().into(),
                        is_first,
                        &mut subtree.segments,
                    ),
                    plain => {
                        subtree.segments.extend(self.separator().iter().filter(|_| !is_first));
                        self.write_any_segment(plain.as_bytes().into(), &mut subtree.segments);
                    }
                }
                subtree.levels += 1;
            }
        }
        (!name.is_empty() && subtree.levels > 0).then_some(subtree)
    }

    /// The key of the node that a user names, as for `--under`.
    pub fn key_of(&self, name: &str) -> Vec<u8> {
        self.subtree(name).map_or(self.root.clone(), |subtree| self.path_of(&subtree.segments))
    }

    fn path_of(&self, segments: &[u8]) -> Vec<u8> {
        let mut path = [if self.leading { b"/" } else { &b""[..] }, segments].concat();
        self.mark_empty_top(&mut path, usize::from(self.leading));
        path
    }

    /// The rules for the paths of a result that these rules made, in which nothing is left to cut.
    pub fn for_results(&self) -> Self {
        let (tops, lower_tops) = (self.tops.clone(), self.lower_tops.clone());
        Self { tops, lower_tops, top_level: self.top_level, ..self.for_subtrees(&[]) }
    }

    /// The same rules for paths that [`PathRules::join_segments`] wrote.
    pub fn for_lists(&self) -> Self {
        let options = PathOptions { escaped: true, ..self.options.clone() };
        Self { written: self.separator.clone(), options, ..self.clone() }
    }

    /// The rules for some subtrees of such a result, which are named as it prints them.
    pub fn for_subtrees(&self, names: &[String]) -> Self {
        let PathOptions { separator, reverse, keep_empty, .. } = self.options.clone();
        let is_whole = names.iter().any(|name| name.as_bytes() == self.root);
        let under = if is_whole { Vec::new() } else { names.to_vec() };
        Self::new(PathOptions { separator, reverse, keep_empty, under, ..PathOptions::default() })
            .expect("a separator that was checked")
    }

    /// The paths at the tops of the subtrees that are kept. If there are none, all is.
    pub fn tops(&self) -> &[Vec<u8>] {
        &self.tops
    }

    /// How far a key's path lies below the topmost row above it, unless it gets no row.
    #[inline]
    pub fn depth(&self, path: &[u8]) -> Option<usize> {
        let above = self.tops.iter().filter(|top| self.is_within(path, top));
        let top = above.map(|top| self.level(top)).min().or(self.tops.is_empty().then_some(0))?;
        self.level(path).checked_sub(top.max(self.top_level))
    }

    /// The options that the rules come from.
    pub fn options(&self) -> &PathOptions {
        &self.options
    }

    /// The separator as it stands in keys.
    pub fn separator(&self) -> &[u8] {
        self.separator.needle()
    }

    /// The separator as it stands in records.
    pub fn written_separator(&self) -> &[u8] {
        self.written.needle()
    }

    /// The root's key.
    pub fn root(&self) -> &[u8] {
        &self.root
    }

    /// The key of a node's hidden child.
    pub fn hidden_child(parent: &[u8]) -> Vec<u8> {
        [parent, &[HIDDEN]].concat()
    }

    /// Whether a key belongs to no row, and only passes its values up.
    #[inline]
    pub fn is_hidden(key: &[u8]) -> bool {
        key.last() == Some(&HIDDEN)
    }

    /// Whether a path that is spelled like a key with no backslash has that key.
    pub fn keeps_keys(&self) -> bool {
        let options = &self.options;
        let is_changed =
            options.changes_text() || options.moves_nodes() || options.edits_segments();
        self.plain.is_some() && !is_changed && (options.rooted || !options.keep_empty)
    }
}
