//! A user's regex.

pub use regex::bytes::Regex;
use regex::bytes::RegexBuilder;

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
