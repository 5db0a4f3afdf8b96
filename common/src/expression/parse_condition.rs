//! Parses a condition.

use std::str::FromStr;

use super::column::ColumnName;
use super::cursor::{Cursor, Parsed};
use super::literal::{seconds_from_now, size};
use super::syntax::{Comparand, Comparison, Condition, Operator};
use crate::decimal::Decimal;
use crate::pattern::TextRegex;

const EXPECTED: &str = "expected COL OP VALUE, where OP is =, !=, <, <=, >, >=, ~ or !~";

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        Cursor::parse_all(text, Cursor::condition)
    }
}

impl<'a> Cursor<'a> {
    pub(super) fn condition(&mut self) -> Parsed<Condition> {
        let all = |cursor: &mut Self| cursor.joined(("&&", "and"), Self::single, Condition::All);
        self.joined(("||", "or"), all, Condition::Any)
    }

    fn joined(
        &mut self,
        (sign, word): (&str, &str),
        part: impl Fn(&mut Self) -> Parsed<Condition>,
        join: fn(Vec<Condition>) -> Condition,
    ) -> Parsed<Condition> {
        let mut parts = vec![part(self)?];
        while self.take(sign) || self.take_word(word) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn single(&mut self) -> Parsed<Condition> {
        let mut ahead = *self;
        if ahead.take_word("not") && ahead.operator().is_none() {
            *self = ahead;
            let inner = self.nested(self.closers, Self::single)?;
            let rival = match &inner {
                Condition::Compare(it) if !ahead.rest.starts_with(['(', '`']) => {
                    format!("not {}", it.column).parse().ok()
                }
                _ => None,
            };
            Ok(Condition::Not { inner: inner.into(), rival })
        } else if self.take("(") {
            let inner = self.nested(&[')'], Self::condition)?;
            self.expect(")").map(|()| inner)
        } else {
            self.comparison()
        }
    }

    fn comparison(&mut self) -> Parsed<Condition> {
        let column: ColumnName = match self.take_between('`')? {
            Some(name) => name.parse()?,
            None => {
                let len = self.column_len().ok_or(EXPECTED)?;
                std::mem::replace(self, self.after(len)).rest[..len].parse()?
            }
        };
        if let Some(list) = self.list(&column) {
            return Ok(list);
        }
        let operator = self.operator().ok_or(EXPECTED)?;
        let is_search = operator.sign().ends_with('~');
        // `=~`, `<>` and `=>` would quietly compare with a text that starts with their second half.
        if !is_search && self.rest[operator.sign().len()..].starts_with(['=', '<', '>', '~']) {
            return Err(EXPECTED.to_owned());
        }
        self.take(operator.sign());
        let value = if is_search { self.pattern()? } else { self.comparand(operator)? };
        Ok(Condition::Compare(Comparison { column, operator, value }))
    }

    /// The operator that comes next.
    fn operator(&self) -> Option<Operator> {
        Operator::ALL.into_iter().find(|operator| self.rest.starts_with(operator.sign()))
    }

    /// The places in the rest where a sign or a word could start, and whether a space is before each.
    fn places(self) -> impl Iterator<Item = (usize, Self, bool)> {
        let starts = self.rest.char_indices().filter(|(_, next)| !next.is_whitespace());
        starts.map(move |(at, _)| {
            (at, self.after(at), self.rest[..at].ends_with(char::is_whitespace))
        })
    }

    /// How long the name is that an operator or a list follows.
    fn column_len(&self) -> Option<usize> {
        let any = ColumnName::numbered(1);
        let mut places = self.places().take_while(|(_, place, _)| !place.is_at_sign());
        let end = places.find(|&(_, mut place, is_word)| {
            place.operator().is_some() || (is_word && place.list(&any).is_some())
        });
        end.map(|(at, ..)| at)
    }

    fn is_at_sign(&self) -> bool {
        self.rest.starts_with("&&") || self.rest.starts_with("||")
    }

    /// Takes `in (a, b)` or `not in (a, b)`. In `amount in (eur) > 5`, that is part of a name.
    fn list(&mut self, column: &ColumnName) -> Option<Condition> {
        let mut ahead = *self;
        let is_negated = ahead.take_word("not");
        (ahead.take_word("in") && ahead.take("(")).then_some(())?;
        let mut parts = Vec::new();
        while parts.is_empty() || ahead.take(",") {
            let value = ahead.nested(&[',', ')'], Self::item).ok()?;
            parts.push(Condition::Compare(Comparison {
                column: column.clone(),
                operator: Operator::EQUAL,
                value,
            }));
        }
        (ahead.take(")") && ahead.operator().is_none()).then(|| *self = ahead)?;
        let any = Condition::Any(parts);
        Some(if is_negated { Condition::Not { inner: any.into(), rival: None } } else { any })
    }

    /// One value of a list. Only a comma or a bracket ends it.
    fn item(&mut self) -> Parsed<Comparand> {
        if let Some(text) = self.quoted()? {
            return Ok(Comparand::Quoted(text.to_owned()));
        }
        let len = self.rest.find(self.closers).ok_or(EXPECTED)?;
        Ok(bare(std::mem::replace(self, self.after(len)).rest[..len].trim_end(), Operator::EQUAL))
    }

    fn comparand(&mut self, operator: Operator) -> Parsed<Comparand> {
        if let Some(name) = self.take_between('`')? {
            return name.parse().map(Comparand::Column);
        }
        Ok(match self.quoted()? {
            Some(text) => Comparand::Quoted(text.to_owned()),
            None => bare(self.unquoted(false), operator),
        })
    }

    fn pattern(&mut self) -> Parsed<Comparand> {
        let text = self.quoted()?.unwrap_or_else(|| self.unquoted(true));
        TextRegex::new(text).map(Comparand::Pattern).map_err(|cause| format!("bad regex: {cause}"))
    }

    /// Takes text in quotes, if one comes next. It may hold its own quote, as `'O'Brien'` does.
    fn quoted(&mut self) -> Parsed<Option<&'a str>> {
        let Some(quote) = self.rest.chars().next().filter(|first| ['"', '\''].contains(first))
        else {
            return Ok(None);
        };
        let mut ends = self.rest.match_indices(quote).skip(1).map(|(at, _)| at);
        let end = ends.find(|&at| self.after(at + 1).ends_value(true, false));
        let end = end.ok_or_else(|| {
            format!(
                "a {quote} is never closed; to compare with it, put the value in the other quotes"
            )
        })?;
        Ok(Some(&std::mem::replace(self, self.after(end + 1)).rest[1..end]))
    }

    /// Takes a value that has no quotes. Brackets within it stay whole.
    fn unquoted(&mut self, is_pattern: bool) -> &'a str {
        let mut open = 0_usize;
        let end = self.places().find(|&(at, place, is_word)| {
            let is_escaped = is_pattern && self.rest[..at].ends_with('\\');
            let ends = place.rest.starts_with("&&")
                || (open == 0 && !is_escaped && place.ends_value(is_word, is_pattern));
            match place.rest.as_bytes()[0] {
                _ if is_escaped => {}
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
            ends
        });
        let len = end.map_or(self.rest.len(), |(at, ..)| at);
        std::mem::replace(self, self.after(len)).rest[..len].trim_end()
    }

    /// Whether a value ends here. `and` and `or` end one only if a comparison follows them, so
    /// `dept = Research and Development` is one comparison.
    fn ends_value(mut self, may_be_word: bool, is_pattern: bool) -> bool {
        if self.rest.is_empty() || self.rest.starts_with(self.closers) || self.take("&&") {
            true
        } else if self.take("||") {
            !is_pattern || self.starts_comparison()
        } else {
            may_be_word && self.take_joining_word() && self.starts_comparison()
        }
    }

    fn take_joining_word(&mut self) -> bool {
        self.take_word("and") || self.take_word("or")
    }

    /// Whether an operator or a list comes before any word or sign that joins conditions.
    fn starts_comparison(self) -> bool {
        let is_joint = |mut place: Self, is_word: bool| {
            place.is_at_sign() || (is_word && place.take_joining_word())
        };
        let mut places = self.places().take_while(|&(_, place, is_word)| !is_joint(place, is_word));
        self.rest.starts_with('`')
            || places.any(|(at, mut place, is_word)| {
                at > 0
                    && (place.operator().is_some()
                        || (is_word && place.take_word("in") && place.take("(")))
            })
    }
}

/// What a value without quotes is, as far as its spelling tells.
fn bare(text: &str, operator: Operator) -> Comparand {
    let measured =
        || size(text).map(Comparand::Number).or_else(|| seconds_from_now(text).map(Comparand::Now));
    let number = Decimal::parse(text.as_bytes()).map(Comparand::Number);
    number
        .or_else(|| measured().filter(|_| operator.orders()))
        .unwrap_or_else(|| Comparand::Bare(text.to_owned()))
}
