//! One column of a result in Parquet: which type holds all its cells, and how they are encoded.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};
use pathroll_common::decimal::Decimal;
use pathroll_common::json;
use pathroll_common::measure::Cell;
use pathroll_common::simd::Padded;

/// The most digits that Spark, Hive and DuckDB keep in a decimal.
pub const MAX_DIGITS: u32 = 38;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A group or a path, which may be empty but is never missing.
    Key,
    Text,
    /// The JSON of a ranking, which has no escapes of ours.
    Map,
    /// Numbers, as far as they have been seen.
    Numbers(Digits),
}

/// What all numbers of a column need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digits {
    /// Before the point, and after it.
    whole: u32,
    places: u32,
    /// Whether any is no integer of 64 bits.
    is_decimal: bool,
}

impl Digits {
    #[inline]
    fn of(number: &Decimal) -> Self {
        if let Some((units, 0)) = number.to_parts() {
            let whole = units.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
            return Self { whole, ..Self::default() };
        }
        let places = number.places();
        let whole = number.with_digits(|_, digits| (digits.len() as u32).saturating_sub(places));
        Self { whole, places, is_decimal: places > 0 || number.to_string().parse::<i64>().is_err() }
    }

    pub fn count(self) -> u32 {
        self.whole + self.places
    }
}

impl Content {
    #[inline]
    pub fn of(cell: &Cell) -> Self {
        match cell {
            Cell::Missing => Self::Numbers(Digits::default()),
            Cell::Number(number) => Self::Numbers(Digits::of(number)),
            Cell::Text(_) => Self::Text,
        }
    }

    /// Makes room for more cells. A stored result may turn out to have text among its numbers.
    #[inline]
    pub fn widen(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Numbers(ours), Self::Numbers(theirs)) => {
                *ours = Digits {
                    whole: ours.whole.max(theirs.whole),
                    places: ours.places.max(theirs.places),
                    is_decimal: ours.is_decimal | theirs.is_decimal,
                }
            }
            (Self::Numbers(_), _) => *self = other,
            _ => {}
        }
    }

    /// The column as the file's schema has it.
    pub fn field(self, name: &str) -> Result<TypePtr> {
        let field = |physical| Type::primitive_type_builder(name, physical);
        let field = match self {
            Self::Numbers(Digits { is_decimal: false, .. }) => field(Physical::INT64),
            Self::Numbers(Digits { places, .. }) => field(Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(size_of::<i128>() as i32)
                .with_logical_type(Some(LogicalType::decimal(places as i32, MAX_DIGITS as i32)))
                .with_precision(MAX_DIGITS as i32)
                .with_scale(places as i32),
            _ => field(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)),
        };
        field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    }

    /// Writes cells, which are spelled as in TSV.
    pub fn encode(self, cells: &[Padded], writer: &mut ColumnWriter) -> Result<usize> {
        let is_present = |cell: &&Padded| self == Self::Key || !cell.is_empty();
        let levels: Vec<_> = cells.iter().map(|cell| i16::from(is_present(&cell))).collect();
        let present = cells.iter().filter(is_present);
        match (writer, self) {
            (ColumnWriter::Int64ColumnWriter(writer), _) => {
                let values: Vec<_> = present.map(|cell| units(cell.bytes(), 0) as i64).collect();
                writer.write_batch(&values, Some(&levels), None)
            }
            (ColumnWriter::FixedLenByteArrayColumnWriter(writer), Self::Numbers(digits)) => {
                let values = packed(present, |cell, out| {
                    out.extend(units(cell.bytes(), digits.places).to_be_bytes())
                });
                writer.write_batch(&Vec::from_iter(values.map(Into::into)), Some(&levels), None)
            }
            (ColumnWriter::ByteArrayColumnWriter(writer), _) => {
                let values = packed(present, |cell, out| match self {
                    Self::Map => out.extend_from_slice(cell.bytes()),
                    _ => json::write_content(cell, out),
                });
                writer.write_batch(&Vec::from_iter(values), Some(&levels), None)
            }
            _ => unreachable!("the writer has the type of our field"),
        }
    }
}

/// A number that we wrote, times ten to the power of `places`. [`Digits`] has shown that it fits.
#[inline]
fn units(text: &[u8], places: u32) -> i128 {
    let own_places =
        text.iter().rposition(|&byte| byte == b'.').map_or(0, |at| text.len() - at - 1);
    let digits = text.iter().filter(|byte| byte.is_ascii_digit());
    let units = digits.fold(0, |units, digit| units * 10 + i128::from(digit - b'0'));
    let units = units * 10_i128.pow(places - own_places as u32);
    if text[0] == b'-' { -units } else { units }
}

/// What `write` makes of each cell, with one allocation for all.
fn packed<'c>(
    cells: impl Iterator<Item = &'c Padded<'c>>,
    write: impl Fn(Padded, &mut Vec<u8>),
) -> impl Iterator<Item = ByteArray> {
    let (mut bytes, mut ranges) = (Vec::new(), Vec::new());
    for &cell in cells {
        let start = bytes.len();
        write(cell, &mut bytes);
        ranges.push(start..bytes.len());
    }
    let bytes = Bytes::from(bytes);
    ranges.into_iter().map(move |range| bytes.slice(range).into())
}
