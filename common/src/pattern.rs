//! A user's regex.

use bstr::ByteSlice;
pub use regex::bytes::Regex;
use regex::bytes::RegexBuilder;

/// A regex on names or values, whose classes match one character. Text that is not UTF-8 is matched
/// byte by byte, since `.*` would otherwise stop at the first such byte.
#[derive(Clone, Debug)]
pub struct TextRegex {
    /// The regex for UTF-8.
    pub on_characters: Regex,
    /// A class such as `\p{Greek}` has no meaning for bytes.
    on_bytes: Option<Regex>,
}

impl TextRegex {
    /// Fails as [`compile_regex`] does.
    pub fn new(text: &str) -> Result<Self, String> {
        Ok(Self {
            on_characters: compile_regex(text, true)?,
            on_bytes: compile_regex(text, false).ok(),
        })
    }

    /// The regex to run on this text.
    #[inline]
    pub fn suited_to(&self, text: &[u8]) -> &Regex {
        self.on_bytes.as_ref().filter(|_| !text.is_utf8()).unwrap_or(&self.on_characters)
    }

    /// Whether any part of the text matches.
    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.suited_to(text).is_match(text)
    }
}

/// Compiles a regex, or says in one line what is wrong with it, and where. Without `unicode`, a
/// class matches one byte.
pub fn compile_regex(text: &str, unicode: bool) -> Result<Regex, String> {
    RegexBuilder::new(text).unicode(unicode).build().map_err(|error| {
        let mut parser = regex_syntax::ParserBuilder::new().unicode(unicode).utf8(false).build();
        let (cause, start) = match parser.parse(text) {
            Err(regex_syntax::Error::Parse(it)) => (it.kind().to_string(), it.span().start),
            Err(regex_syntax::Error::Translate(it)) => (it.kind().to_string(), it.span().start),
            _ => return error.to_string(),
        };
        let rest = &text[start.offset..];
        format!("{cause} at '{}'", &rest[..rest.floor_char_boundary(20)])
    })
}
