//! Cuts a stored row into its fields.

use std::borrow::Cow;

use bstr::ByteSlice;
use pathroll_common::data_error;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::json;
use pathroll_common::measure::Cell;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A field as escaped text. A missing value is empty.
pub type Field<'a> = Cow<'a, [u8]>;

/// How rows are stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Tsv,
    JsonLines,
}

impl Syntax {
    pub fn of(line: &[u8]) -> Self {
        if line.starts_with(b"{\"") && !line.trim_end().contains(&b'\t') {
            Self::JsonLines
        } else {
            Self::Tsv
        }
    }

    /// Replaces `fields` with those of a line.
    #[inline]
    pub fn split<'a>(self, line: &'a [u8], fields: &mut Vec<Field<'a>>) -> Result<()> {
        fields.clear();
        if self == Self::JsonLines {
            let mut parser = serde_json::Deserializer::from_slice(line);
            let parsed = parser.deserialize_map(Members(fields)).and_then(|()| parser.end());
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
struct Members<'a, 'f>(&'f mut Vec<Field<'a>>);

impl<'a> Visitor<'a> for Members<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a row as an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut members: Map) -> Result<(), Map::Error> {
        while let Some((IgnoredAny, value)) = members.next_entry::<_, &RawValue>()? {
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
