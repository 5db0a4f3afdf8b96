//! `--quantile`: the values themselves while they are few, then a UDDSketch.

use std::io::Write;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use datasketches::uddsketch::UddSketch;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::decimal::Decimal;
use crate::escape::ITEM_END;
use crate::simd::prefetch_item;

/// Up to this many values the answer is exact. Only their number decides, never their order.
const EXACT_VALUES: usize = 128;

/// Leaves room within the stated 1% for rounding the answer to four digits.
const RELATIVE_ERROR: f64 = 0.009;

/// Enough for every float of both signs, so that buckets are never joined and the error stays.
const BUCKETS: u32 = 1 << 18;

/// Where the crate's bytes hold that limit. Format 1 was first written with a limit of 4,096.
const BUCKETS_FIELD: Range<usize> = 4..8;

/// A bucket with its index, room to grow and a sorted copy. The crate's own estimate cannot be
/// kept count of, since it grows when a sketch is only read.
const BUCKET_BYTES: usize = 56;

pub static QUANTILE: MeasureKind = MeasureKind {
    flag: "quantile",
    code: 'q',
    argument: Argument::ParameterAndNumber,
    answer: Answer::Number,
    help: "The quantile Q, from 0 to 1: '0.5:size' (approximate: within 1%)",
    column: |rank| column(Quantile::new(rank)?),
};

/// Q, times [`Quantile::ONE`]. As a float, 0.29 times 100 would fall just short of 29.
#[derive(Clone)]
struct Quantile(u64);

impl Quantile {
    const ONE: u64 = 10_u64.pow(18);

    fn new(text: &str) -> Option<Self> {
        let mut scaled = Decimal::parse(text.as_bytes())?;
        scaled *= &Decimal::from_count(Self::ONE);
        let whole = scaled.to_string().split('.').next()?.parse().ok();
        whole.filter(|&scaled| scaled <= Self::ONE).map(Self)
    }

    /// Where the answer stands among so many sorted values.
    fn position(&self, count: u64) -> u64 {
        (u128::from(self.0) * u128::from(count.saturating_sub(1)) / u128::from(Self::ONE)) as u64
    }
}

/// Reads a stored sketch, whatever limit on buckets it was made with.
fn read_sketch(mut bytes: Vec<u8>) -> Option<UddSketch> {
    let stored = UddSketch::deserialize(&bytes).ok()?;
    if stored.max_buckets() == BUCKETS {
        return Some(stored);
    } else if stored.num_collapses() == 0 {
        bytes.get_mut(BUCKETS_FIELD)?.copy_from_slice(&BUCKETS.to_le_bytes());
        return UddSketch::deserialize(&bytes).ok();
    }
    // Its buckets were joined, so they are not ours. Its values are read off at even steps.
    let (count, mut sketch) = (stored.total_weight(), new_sketch());
    let step = count.div_ceil(1 << 16);
    let starts: Vec<_> = (0..count).step_by(step as usize).collect();
    let ranks: Vec<_> = starts.iter().map(|&start| rank(start, count)).collect();
    for (value, start) in stored.quantiles(&ranks).ok()??.into_iter().zip(starts) {
        sketch.update_with_weight(value, step.min(count - start));
    }
    Some(sketch)
}

fn new_sketch() -> UddSketch {
    UddSketch::new(BUCKETS, RELATIVE_ERROR).expect("valid settings")
}

/// The rank for which a sketch of `count` values answers with the one at `position`. It lies
/// midway to the next, where rounding cannot move it. A rank of 0 or 1 gets the exact extreme.
fn rank(position: u64, count: u64) -> f64 {
    if position == 0 { 0.0 } else { ((position as f64 + 0.5) / (count - 1) as f64).min(1.0) }
}

#[derive(Clone, Default)]
struct Sample {
    /// The values that are not in the sketch.
    loose: Vec<f64>,
    sketch: Option<Box<UddSketch>>,
}

impl Sample {
    fn extend(&mut self, values: &[f64]) {
        self.loose.extend_from_slice(values);
        if self.loose.len() > EXACT_VALUES {
            self.sketch_all();
        }
    }

    fn sketch_all(&mut self) -> &mut UddSketch {
        let sketch = self.sketch.get_or_insert_with(|| new_sketch().into());
        self.loose.drain(..).for_each(|value| sketch.update(value));
        sketch
    }
}

impl Measure for Quantile {
    type State = Sample;

    const MAX_HEAP: usize = BUCKET_BYTES * BUCKETS as usize;

    fn add(&self, sample: &mut Sample, values: &Values, record: usize) {
        if let Some(number) = &values.numbers[record] {
            sample.extend(&[number.to_f64()]);
        }
    }

    fn merge(&self, sample: &mut Sample, other: &Sample) {
        sample.extend(&other.loose);
        if let Some(sketch) = &other.sketch {
            // Settings are equal, so this fails only past 2^64 values.
            let _ = sample.sketch_all().merge(sketch);
        }
    }

    fn compact(&self, sample: &mut Sample) {
        if sample.sketch.is_some() {
            sample.sketch_all();
        }
        sample.loose.sort_unstable_by(f64::total_cmp);
    }

    fn encode(&self, sample: &Sample, cells: &mut CellWriter) {
        if let Some(sketch) = &sample.sketch {
            cells.line.extend(BASE64_STANDARD_NO_PAD.encode(sketch.serialize()).bytes());
        }
        for &value in &sample.loose {
            write_float(value, cells.line);
            cells.line.push(ITEM_END);
        }
    }

    fn decode(&self, cell: &[u8]) -> Option<Sample> {
        let mut sample = Sample::default();
        if let Some(values) = cell.strip_suffix(&[ITEM_END]) {
            for value in str::from_utf8(values).ok()?.split(char::from(ITEM_END)) {
                sample.extend(&[value.parse().ok().filter(|value: &f64| value.is_finite())?]);
            }
        } else {
            let stored = read_sketch(BASE64_STANDARD_NO_PAD.decode(cell).ok()?)?;
            sample.sketch_all().merge(&stored).ok()?;
        }
        Some(sample)
    }

    fn answer(&self, sample: &Sample) -> Cell {
        let answer = match (&sample.sketch, sample.loose.len()) {
            (Some(sketch), _) => {
                let count = sketch.total_weight();
                sketch.quantile(rank(self.position(count), count)).ok().flatten().map(four_digits)
            }
            (None, 0) => None,
            (None, count) => Some(sample.loose[self.position(count as u64) as usize]),
        };
        answer.and_then(Decimal::from_f64).into()
    }

    fn prefetch(sample: &Sample) {
        sample.loose.last().map(prefetch_item);
    }

    fn heap(sample: &Sample) -> usize {
        8 * sample.loose.capacity()
            + sample.sketch.as_ref().map_or(0, |sketch| BUCKET_BYTES * sketch.num_retained())
    }
}

fn four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().ok().filter(|rounded: &f64| rounded.is_finite()).unwrap_or(value)
}

/// Adding zero turns `-0` into `0`.
fn write_float(value: f64, out: &mut Vec<u8>) {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        out.extend_from_slice(itoa::Buffer::new().format(value as i64).as_bytes());
    } else {
        write!(out, "{}", value + 0.0).expect("writing to memory");
    }
}
