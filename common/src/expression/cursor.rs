//! A place in the text that is parsed, and the limits on that text.

const MAX_BYTES: usize = 16 << 10;
const MAX_NESTING: usize = 32;

/// What was parsed, or what was expected instead.
pub type Parsed<T> = Result<T, String>;

/// The text that is not parsed yet. A copy serves to look ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// It never starts with white space.
    pub rest: &'a str,
    /// How many brackets and prefixes are open.
    nesting: usize,
    /// The characters that end a value without quotes, because something around it expects them.
    pub closers: &'static [char],
}

impl<'a> Cursor<'a> {
    /// Parses all of a text.
    pub fn parse_all<T>(text: &'a str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if text.len() > MAX_BYTES {
            return Err(format!("it is longer than the limit of {} KiB", MAX_BYTES >> 10));
        }
        let mut cursor = Self { rest: text.trim(), nesting: 0, closers: &[] };
        let parsed = parse(&mut cursor)?;
        if cursor.rest.is_empty() { Ok(parsed) } else { Err(cursor.expected("the end")) }
    }

    /// The same place, so many bytes on.
    pub fn after(self, bytes: usize) -> Self {
        Self { rest: self.rest[bytes..].trim_start(), ..self }
    }

    /// Takes a sign, if it comes next.
    pub fn take(&mut self, sign: &str) -> bool {
        let is_next = self.rest.starts_with(sign);
        *self = self.after(if is_next { sign.len() } else { 0 });
        is_next
    }

    /// Takes a keyword in any letter case, if it comes next.
    pub fn take_word(&mut self, word: &str) -> bool {
        let is_next = self.rest.split_at_checked(word.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(word)
                && rest.starts_with(|next: char| next.is_whitespace() || next == '(')
        });
        *self = self.after(if is_next { word.len() } else { 0 });
        is_next
    }

    /// Takes a sign that has to come next.
    pub fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("'{sign}'"))) }
    }

    /// Takes the text between two of these marks, if one comes next.
    pub fn take_between(&mut self, mark: char) -> Parsed<Option<&'a str>> {
        let Some(rest) = self.rest.strip_prefix(mark) else { return Ok(None) };
        let (inner, _) =
            rest.split_once(mark).ok_or_else(|| format!("a {mark} is never closed"))?;
        *self = self.after(inner.len() + 2);
        Ok(Some(inner))
    }

    /// Parses something one level deeper, where these `closers` end a value.
    pub fn nested<T>(
        &mut self,
        closers: &'static [char],
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(format!("it is nested deeper than the limit of {MAX_NESTING} levels"));
        }
        let mut inner = Self { rest: self.rest, nesting: self.nesting + 1, closers };
        let parsed = parse(&mut inner)?;
        self.rest = inner.rest;
        Ok(parsed)
    }

    pub fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at '{}'", &rest[..rest.floor_char_boundary(20)]),
        }
    }
}
