//! The values of one of Arrow's arrays, as text, numbers or times. Each gives what its text would.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::downcast_integer_array;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BinaryViewArray, GenericByteArray, RecordBatch};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer};
use arrow_schema::{DataType, TimeUnit};
use bumpalo::Bump;
use pathroll_common::decimal::Decimal;
use pathroll_common::path::PathRules;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_evaluator::batch::Codes;
use pathroll_evaluator::value::Fault;

use super::schema::Leaf;

/// The most bytes that a view of a string holds in itself, behind the four of its length.
const INLINE: usize = 12;

pub struct Column {
    array: ArrayRef,
    /// With those of the structs above it.
    nulls: Option<NullBuffer>,
    dictionary: Option<Dictionary>,
}

/// The one buffer that all long strings of a column lie in. Where Parquet has stored a dictionary,
/// that is this buffer, and it serves all rows of the group.
#[derive(Clone)]
pub struct Dictionary {
    buffer: Buffer,
    serial: u64,
}

impl Column {
    /// A column of some rows, if they have it.
    pub fn of(rows: &RecordBatch, leaf: &Leaf) -> Option<Self> {
        let mut column = Self::new(rows.column_by_name(&leaf.steps[0])?, None);
        for step in &leaf.steps[1..] {
            let inner = column.array.as_struct_opt()?.column_by_name(step)?;
            column = Self::new(inner, column.nulls.as_ref());
        }
        Some(column)
    }

    fn new(array: &ArrayRef, above: Option<&NullBuffer>) -> Self {
        let nulls = NullBuffer::union(array.logical_nulls().as_ref(), above);
        Self {
            array: array.clone(),
            nulls: nulls.filter(|nulls| nulls.null_count() > 0),
            dictionary: None,
        }
    }

    /// Finds its dictionary, which is the `last` one if the rows before had the same buffer.
    pub fn find_dictionary(&mut self, last: &mut Option<Dictionary>) {
        static DICTIONARIES: AtomicU64 = AtomicU64::new(0);
        let Some([buffer]) = self.array.as_binary_view_opt().map(|it| it.data_buffers()) else {
            return;
        };
        last.take_if(|last| !last.buffer.ptr_eq(buffer));
        let next = || Dictionary {
            buffer: buffer.clone(),
            serial: DICTIONARIES.fetch_add(1, Ordering::Relaxed),
        };
        self.dictionary = Some(last.get_or_insert_with(next).clone());
    }

    /// A string's code comes from its place in the buffer. Those there are longer than [`INLINE`],
    /// so no two get the same; the short ones get none.
    pub fn codes(&self, wanted: &[usize]) -> Option<Codes> {
        let Dictionary { buffer, serial } = self.dictionary.as_ref()?;
        let (views, mut codes) =
            (self.array.as_binary_view().views(), Vec::with_capacity(wanted.len()));
        self.each(wanted, u32::MAX, &mut codes, |row| {
            let (len, start) = (views[row] as u32, (views[row] >> 96) as u32);
            if len > INLINE as u32 { start / INLINE as u32 } else { u32::MAX }
        });
        Some(Codes { dictionary: *serial, count: buffer.len() / INLINE, codes })
    }

    pub fn is_list(&self) -> bool {
        matches!(self.array.data_type(), DataType::List(_))
    }

    /// Appends the `value` of each wanted row, or `missing` for one that is null.
    #[inline(always)]
    fn each<T: Clone>(
        &self,
        wanted: &[usize],
        missing: T,
        out: &mut Vec<T>,
        mut value: impl FnMut(usize) -> T,
    ) {
        match &self.nulls {
            None => out.extend(wanted.iter().map(|&row| value(row))),
            Some(nulls) => out.extend(
                wanted
                    .iter()
                    .map(|&row| if nulls.is_null(row) { missing.clone() } else { value(row) }),
            ),
        }
    }

    /// The values as text. What the array does not spell goes to the `arena`.
    pub fn texts<'a>(
        &'a self,
        wanted: &[usize],
        paths: &PathRules,
        arena: &'a Bump,
    ) -> Result<Vec<Padded<'a>>, Fault> {
        let (array, empty) = (&*self.array, Padded::from(&b""[..]));
        let (mut texts, mut text) = (Vec::with_capacity(wanted.len()), Vec::new());
        let mut written = |write: &dyn Fn(&mut Vec<u8>)| {
            text.clear();
            write(&mut text);
            Padded::from(&*arena.alloc_slice_copy(&text))
        };
        match array.data_type() {
            DataType::BinaryView => self.viewed(array.as_binary_view(), wanted, &mut texts),
            DataType::Utf8 => self.joined(array.as_string::<i32>(), wanted, &mut texts),
            DataType::Binary => self.joined(array.as_binary::<i32>(), wanted, &mut texts),
            DataType::FixedSizeBinary(_) => {
                let array = array.as_fixed_size_binary();
                self.each(wanted, empty, &mut texts, |row| array.value(row).into());
            }
            DataType::Boolean => self.each(wanted, empty, &mut texts, |row| {
                if array.as_boolean().value(row) { "true" } else { "false" }.as_bytes().into()
            }),
            DataType::Float32 | DataType::Float64 => self
                .each(wanted, empty, &mut texts, |row| written(&|out| self.write_float(row, out))),
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                let items = Self::new(lists.values(), None);
                self.each(wanted, empty, &mut texts, |row| {
                    let [start, end] = [row, row + 1].map(|at| lists.offsets()[at].as_usize());
                    let items =
                        items.texts(&Vec::from_iter(start..end), paths, arena).unwrap_or_default();
                    written(&|out| paths.join_segments(items.iter().map(|item| item.bytes()), out))
                });
            }
            _ => {
                let mut numbers = Vec::new();
                self.numbers(wanted, &mut numbers);
                texts.extend(
                    numbers.iter().map(|it| written(&|out| it.iter().for_each(|it| it.write(out)))),
                );
                for time in self.times(wanted).transpose()?.unwrap_or_default() {
                    texts.push(written(&|out| time.iter().for_each(|time| time.write(out))));
                }
                texts.resize(wanted.len(), empty);
            }
        }
        Ok(texts)
    }

    /// Strings that are each held by, or pointed to from, sixteen bytes.
    #[inline(always)]
    fn viewed<'a>(&self, array: &'a BinaryViewArray, wanted: &[usize], out: &mut Vec<Padded<'a>>) {
        let (views, buffers) = (array.views(), array.data_buffers());
        self.each(wanted, b""[..].into(), out, |row| {
            let [len, _, buffer, start] =
                [0, 32, 64, 96].map(|bit| (views[row] >> bit) as u32 as usize);
            match len {
                ..=INLINE => Padded::within(views.inner(), 16 * row + 4, 16 * row + 4 + len),
                _ => Padded::within(&buffers[buffer], start, start + len),
            }
        });
    }

    /// Strings that stand one after the other.
    #[inline(always)]
    fn joined<'a>(
        &self,
        array: &'a GenericByteArray<impl ByteArrayType>,
        wanted: &[usize],
        out: &mut Vec<Padded<'a>>,
    ) {
        let (bounds, bytes) = (array.value_offsets(), array.value_data());
        self.each(wanted, b""[..].into(), out, |row| {
            Padded::within(bytes, bounds[row].as_usize(), bounds[row + 1].as_usize())
        });
    }

    /// Appends the values if they are integers or decimals, and says whether they are.
    pub fn numbers(&self, wanted: &[usize], out: &mut Vec<Option<Decimal>>) -> bool {
        let array = &*self.array;
        match *array.data_type() {
            DataType::Decimal128(_, scale) => {
                let array = array.as_primitive::<Decimal128Type>();
                self.each(wanted, None, out, |row| Some(scaled(array.value(row), scale)));
            }
            DataType::Decimal256(_, scale) => {
                let array = array.as_primitive::<Decimal256Type>();
                self.each(wanted, None, out, |row| Some(spelled(array.value(row), scale)));
            }
            _ => downcast_integer_array!(
                array => self.each(wanted, None, out, |row| Some(scaled(array.value(row), 0))),
                _ => return false
            ),
        }
        true
    }

    /// A float is the shortest decimal that reads back as it, in its own width. NaN is missing.
    fn write_float(&self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        let _ = match self.array.as_primitive_opt::<Float32Type>() {
            Some(singles) => write!(out, "{}", singles.value(row)),
            None => write!(out, "{}", self.array.as_primitive::<Float64Type>().value(row)),
        };
        if &out[start..] == b"NaN" {
            out.truncate(start);
        }
    }

    /// Whether its text spells numbers as programs do, whatever `--decimal` says of strings.
    pub fn has_floats(&self) -> bool {
        self.array.data_type().is_floating()
    }

    /// The values, unless their type is no time.
    pub fn times(&self, wanted: &[usize]) -> Option<Result<Vec<Option<Time>>, Fault>> {
        let (array, mut times, mut are_known) =
            (&*self.array, Vec::with_capacity(wanted.len()), true);
        let mut add = |time: &dyn Fn(usize) -> Option<Time>| {
            self.each(wanted, None, &mut times, |row| {
                time(row).or_else(|| {
                    are_known = false;
                    None
                })
            });
        };
        match array.data_type() {
            DataType::Date32 => {
                let days = array.as_primitive::<Date32Type>();
                add(&|row| Time::from_unix_days(days.value(row)));
            }
            DataType::Timestamp(unit, zone) => {
                let (ticks, nanoseconds) = match unit {
                    TimeUnit::Second => {
                        (array.as_primitive::<TimestampSecondType>().values(), 1_000_000_000)
                    }
                    TimeUnit::Millisecond => {
                        (array.as_primitive::<TimestampMillisecondType>().values(), 1_000_000)
                    }
                    TimeUnit::Microsecond => {
                        (array.as_primitive::<TimestampMicrosecondType>().values(), 1_000)
                    }
                    TimeUnit::Nanosecond => {
                        (array.as_primitive::<TimestampNanosecondType>().values(), 1)
                    }
                };
                add(&|row| {
                    Time::from_unix_nanoseconds(
                        i128::from(ticks[row]) * nanoseconds,
                        zone.is_some(),
                    )
                });
            }
            _ => return None,
        }
        let outside = || Fault::bad("a time lies outside the years 0 to 9999".to_owned());
        Some(if are_known { Ok(times) } else { Err(outside()) })
    }
}

/// The number `units / 10^scale`.
#[inline(always)]
fn scaled<Units: TryInto<i64> + Display + Copy>(units: Units, scale: i8) -> Decimal {
    match (units.try_into(), u8::try_from(scale)) {
        (Ok(units), Ok(places)) => Decimal::from_parts(units, places),
        _ => spelled(units, scale),
    }
}

#[cold]
fn spelled(units: impl Display, scale: i8) -> Decimal {
    let text = format!("{units}e{}", -i16::from(scale));
    Decimal::decode(text.as_bytes()).expect("digits and an exponent")
}
