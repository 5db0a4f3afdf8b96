//! Cuts a stored row into its fields.

use std::borrow::Cow;

use bstr::ByteSlice;
use pathroll_common::data_error;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::json;
use pathroll_common::measure::{Answer, Cell};
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A field as escaped text. A missing value is empty.
pub type Field<'a> = Cow<'a, [u8]>;

/// How rows are stored.
pub enum Syntax {
    Tsv,
    /// Every line has to have members of these names.
    JsonLines(Vec<String>),
}

impl Syntax {
    pub fn of(line: &[u8]) -> Self {
        if line.starts_with(b"{\"") && !line.trim_end().contains(&b'\t') {
            let members: serde_json::Map<_, _> = serde_json::from_slice(line).unwrap_or_default();
            Self::JsonLines(members.into_iter().map(|(name, _)| name).collect())
        } else {
            Self::Tsv
        }
    }

    /// Replaces `fields` with those of a line.
    #[inline]
    pub fn split<'a>(&self, line: &'a [u8], fields: &mut Vec<Field<'a>>) -> Result<()> {
        fields.clear();
        if let Self::JsonLines(names) = self {
            let mut parser = serde_json::Deserializer::from_slice(line);
            let parsed = parser.deserialize_map(Members(fields, names)).and_then(|()| parser.end());
            return parsed.map_err(|error| data_error!("{error}"));
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\t', line).chain([line.len()]) {
            fields.push(line[start..end].into());
            start = end + 1;
        }
        Ok(())
    }
}

/// The cell of a measure that has these answers.
#[inline]
pub fn cell_of(answer: Answer, field: &[u8]) -> Cell {
    if answer == Answer::Text && !field.is_empty() { Cell::Text(field.into()) } else { cell(field) }
}

/// The cell of a measure that should have numbers. What is not spelled as we spell numbers is text.
#[inline]
pub fn cell(field: &[u8]) -> Cell {
    match Decimal::decode_canonical(field) {
        Some(number) => Cell::Number(number),
        None if field.is_empty() => Cell::Missing,
        None => Cell::Text(field.into()),
    }
}

/// Gathers the values of a JSON object. Numbers stay as they are written, so they stay exact.
struct Members<'a, 'f>(&'f mut Vec<Field<'a>>, &'f [String]);

impl<'a> Visitor<'a> for Members<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a row as an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut members: Map) -> Result<(), Map::Error> {
        while let Some((name, value)) = members.next_entry::<&RawValue, &RawValue>()? {
            let is_name = |expected: &String| {
                name.get().trim_matches('"') == expected
                    || serde_json::from_str::<String>(name.get())
                        .is_ok_and(|name| name == *expected)
            };
            if !self.1.get(self.0.len()).is_some_and(is_name) {
                return Err(Error::custom(format!(
                    "the first row has no {name} there, so this is another result"
                )));
            }
            self.0.push(match value.get() {
                "null" => Field::default(),
                text if text.starts_with('"') => {
                    let mut field = Vec::new();
                    json::restore(
                        &serde_json::from_str::<String>(text).map_err(Error::custom)?,
                        &mut field,
                    );
                    field.into()
                }
                number => number.as_bytes().into(),
            });
        }
        Ok(())
    }
}
