//! From a path as written to the key of its node, and from a key to its parent's.
//!
//! A key's path is its escaped segments joined by the separator. Splitting it from the left gives
//! those segments again, so different nodes never share a key.

mod ancestry;
mod key;
mod rewrite;

use anyhow::Result;
use memchr::memmem::Finder;

pub use ancestry::path_start;
pub use key::{MAX_LEVELS, PathFault, Scratch};

use crate::escape;
use crate::job::PathFlags;
use crate::usage;

/// Ends the key of a hidden child, which holds what `--max-depth` cut off its parent.
const HIDDEN: u8 = 0;

/// A job's rules for paths.
#[derive(Clone, Debug)]
pub struct Paths {
    flags: PathFlags,
    /// Whether paths come with escapes, as in our own results.
    escaped: bool,
    /// Finds the separator in paths as written.
    written: Finder<'static>,
    /// Finds the separator in keys.
    separator: Finder<'static>,
    /// The separator, if it is one byte and a tidy path can be copied into its key.
    plain: Option<u8>,
    /// Whether keys start with the separator.
    leading: bool,
    root: Vec<u8>,
    /// The segments of `--under`, joined, and their number.
    under: Option<(Vec<u8>, usize)>,
    /// Nodes above this level are not wanted.
    top_level: usize,
    rewrites: bool,
    narrows: bool,
}

impl Paths {
    /// Checks the flags and prepares their rules.
    pub fn new(flags: &PathFlags, escaped: bool) -> Result<Self> {
        let text = flags.separator.as_deref().unwrap_or("/");
        // Such a separator could be found inside an escape.
        if text.is_empty()
            || text.starts_with(|first: char| first.is_ascii_alphanumeric())
            || text.contains(|any: char| any.is_ascii_control())
            || (text.contains('\\') && text != "\\")
        {
            usage!(
                "--separator {} cannot be used: give punctuation, such as / or ' > '",
                escape::quote(text.as_bytes())
            );
        }
        let separator = escape::escaped(text.as_bytes());
        let root =
            if text.trim_ascii().is_empty() { &separator[..] } else { separator.trim_ascii() };
        let mut paths = Self {
            flags: flags.clone(),
            escaped,
            written: Finder::new(if escaped { &separator[..] } else { text.as_bytes() })
                .into_owned(),
            separator: Finder::new(&separator).into_owned(),
            plain: (separator.len() == 1).then(|| separator[0]),
            leading: text == "/" && !flags.reverse,
            root: root.to_vec(),
            under: None,
            top_level: flags.min_depth.unwrap_or(0),
            rewrites: flags.request_line || flags.url || flags.lowercase || flags.decode.is_some(),
            narrows: flags.reverse
                || flags.keep_empty
                || flags.parent
                || flags.under.is_some()
                || flags.strip.or(flags.max_depth).or(flags.min_depth).is_some(),
        };
        if let Some(under) = &flags.under {
            paths.keep_only(under);
        }
        if flags.max_depth.is_some_and(|deepest| deepest < paths.top_level) {
            usage!(
                "--max-depth is above --min-depth or --under, which leaves no rows; depths count from the root"
            );
        }
        Ok(paths)
    }

    /// `--under` names a node as results print it, so it is not decoded again.
    fn keep_only(&mut self, under: &str) {
        let under = if self.flags.lowercase { under.to_lowercase() } else { under.to_owned() };
        let text = self.flags.separator.as_deref().unwrap_or("/");
        let under = under.strip_prefix(text).unwrap_or(&under);
        let under = under.strip_suffix(text).unwrap_or(under);
        let segments =
            under.split(text).filter(|segment| self.flags.keep_empty || !segment.is_empty());
        let (mut joined, mut levels) = (Vec::new(), 0_usize);
        for segment in segments {
            self.write_segment(segment.as_bytes().into(), levels == 0, &mut joined);
            levels += 1;
        }
        if !under.is_empty() && levels > 0 {
            self.top_level =
                self.top_level.max(levels.saturating_sub(self.flags.strip.unwrap_or(0)));
            self.under = Some((joined, levels));
        }
    }

    /// The path of the topmost node that is wanted, as it stands in keys before `--strip`.
    pub fn top(&self) -> Vec<u8> {
        let Some((joined, _)) = &self.under else { return self.root.clone() };
        let mut top = [if self.leading { b"/" } else { &b""[..] }, joined].concat();
        self.mark_empty_top(&mut top, usize::from(self.leading));
        top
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

    /// Whether a key belongs to no row, and only passes its values up.
    #[inline]
    pub fn is_hidden(key: &[u8]) -> bool {
        key.last() == Some(&HIDDEN)
    }

    /// Whether a path that is spelled like a key with no backslash has that key.
    pub fn keeps_keys(&self) -> bool {
        self.plain.is_some() && !self.rewrites && !self.narrows
    }
}
