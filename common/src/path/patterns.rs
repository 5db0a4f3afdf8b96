//! The regexes and globs among the path options, checked and compiled.

use std::borrow::Cow;

use globset::GlobBuilder;
use regex::bytes::Regex;

use super::options::PathOptions;
use crate::error::Result;
use crate::pattern::TextRegex;
use crate::simd::Padded;
use crate::{bail_usage, usage_error};

/// In the text that a glob sees, stands for a slash within a segment.
const INNER_SLASH: u8 = 0x1f;

/// One character of UTF-8 within a segment.
const CHARACTER: &str = r"[^/\x80-\xbf][\x80-\xbf]*";

#[derive(Clone, Debug)]
pub struct Patterns {
    pub rewrites: Vec<(TextRegex, String)>,
    pub stop_at: Option<TextRegex>,
    /// Whether `--fold-ids` is all that is asked, and `:id` can stand in a path as it is.
    pub only_folds_ids: bool,
    include: Option<Regex>,
    exclude: Option<Regex>,
}

impl Patterns {
    pub fn new(options: &PathOptions) -> Result<Self> {
        let regex = |option: &str, text: &str| {
            TextRegex::new(text).map_err(|cause| usage_error!("--{option} '{text}': {cause}"))
        };
        let rewrite = |(pattern, text): &(String, String)| {
            let pattern = regex("rewrite", pattern)?;
            check_replacement(&pattern.on_characters, text).map(|()| (pattern, text.clone()))
        };
        let others = PathOptions { fold_ids: false, ..options.clone() };
        Ok(Self {
            only_folds_ids: !others.edits_segments()
                && !options.rooted
                && options.separator() != b":",
            rewrites: options.rewrites.iter().map(rewrite).collect::<Result<_>>()?,
            stop_at: options.stop_at.as_ref().map(|text| regex("stop-at", text)).transpose()?,
            include: subtrees("include", &options.include, options)?,
            exclude: subtrees("exclude", &options.exclude, options)?,
        })
    }

    /// The text after all rewrites.
    #[inline]
    pub fn rewrite<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        self.rewrites.iter().fold(text.into(), |text, (pattern, replacement)| {
            match pattern.suited_to(&text).replace_all(&text, replacement.as_bytes()) {
                Cow::Owned(changed) => changed.into(),
                Cow::Borrowed(_) => text,
            }
        })
    }

    /// Whether the globs keep the path that has these segments, from the root down.
    #[inline]
    pub fn keeps(&self, segments: &[Padded], text: &mut Vec<u8>) -> bool {
        if self.include.is_none() && self.exclude.is_none() {
            return true;
        }
        text.clear();
        for segment in segments {
            text.extend(
                segment.bytes().iter().map(|&byte| if byte == b'/' { INNER_SLASH } else { byte }),
            );
            text.push(b'/');
        }
        self.include.as_ref().is_none_or(|glob| glob.is_match(text))
            && !self.exclude.as_ref().is_some_and(|glob| glob.is_match(text))
    }
}

/// The library would put nothing in place of a group that does not exist.
fn check_replacement(pattern: &Regex, text: &str) -> Result<()> {
    let references = regex::Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)|\\([1-9])")
        .expect("a valid regex");
    for found in references.captures_iter(text) {
        let is_group = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < pattern.captures_len(),
            Err(_) => pattern.capture_names().any(|known| known == Some(name)),
        };
        match (found.get(1).or(found.get(2)), found.get(3)) {
            (Some(name), _) if !is_group(name.as_str()) => bail_usage!(
                "--rewrite '{pattern}' has no group {}; write ${{1}}x for group 1 before a letter, and $$ for a dollar",
                &found[0]
            ),
            (_, Some(number)) if is_group(number.as_str()) => {
                bail_usage!(
                    "--rewrite '{pattern}': write ${{{0}}} for the group, not \\{0}",
                    number.as_str()
                )
            }
            _ => {}
        }
    }
    Ok(())
}

/// One regex for all paths at or below those that any of the globs match.
fn subtrees(option: &str, globs: &[String], options: &PathOptions) -> Result<Option<Regex>> {
    let separator = options.separator.as_deref().unwrap_or("/");
    let translate = |glob: &String| {
        let cased = if options.lowercase { glob.to_lowercase() } else { glob.clone() };
        let segments = cased.split(separator).filter(|segment| !segment.is_empty());
        let inner_slash = char::from(INNER_SLASH).to_string();
        let mut segments: Vec<_> =
            segments.map(|it| options.unmarked(it).replace('/', &inner_slash)).collect();
        if options.reverse {
            segments.reverse();
        }
        // As in .gitignore, a name alone matches on any level.
        if !glob.contains(separator) && !segments.is_empty() {
            segments.insert(0, "**".to_owned());
        }
        segments.push("**".to_owned());
        let built = GlobBuilder::new(&segments.join("/")).literal_separator(true).build();
        match built {
            _ if glob.is_empty() => bail_usage!("--{option} needs a glob, such as '**/.Trash'"),
            // The library's `?` is one byte, and ours is one character.
            Ok(built) => {
                let parts = built.regex().split("[^/]*").map(|it| it.replace("[^/]", CHARACTER));
                Ok(format!("(?s:{})", parts.collect::<Vec<_>>().join("[^/]*")))
            }
            Err(error) => bail_usage!("--{option} '{glob}': {}", error.kind()),
        }
    };
    let all = globs.iter().map(translate).collect::<Result<Vec<_>>>()?.join("|");
    let regex = (!globs.is_empty()).then(|| Regex::new(&all)).transpose();
    regex.map_err(|error| usage_error!("--{option}: {error}"))
}
