//! `--approx-distinct`: a HyperLogLog sketch.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use datasketches::hash::value::raw_bytes;
use datasketches::hll::{HllSketch, HllType, HllUnion};

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::simd::prefetch_item;

/// 4,096 registers: a standard error of 1.6%.
const LOG_REGISTERS: u8 = 12;

pub static APPROX_DISTINCT: MeasureKind = MeasureKind {
    flag: "approx-distinct",
    code: 'h',
    argument: Argument::Text,
    answer: Answer::Number,
    help: "The number of different values (approximate: 1.6% standard error)",
    column: |_| column(ApproxDistinct),
};

#[derive(Clone)]
struct ApproxDistinct;

type Sketch = Option<Box<HllUnion>>;

fn union(sketch: &mut Sketch) -> &mut HllUnion {
    sketch.get_or_insert_with(|| Box::new(HllUnion::new(LOG_REGISTERS).expect("a valid size")))
}

impl Measure for ApproxDistinct {
    type State = Sketch;

    const MAX_HEAP: usize = (1 << LOG_REGISTERS) + 256;

    fn add(&self, sketch: &mut Sketch, values: &Values, record: usize) {
        match values.texts.get(record) {
            [] => {}
            value => union(sketch).update_value(raw_bytes::from_slice(value)),
        }
    }

    fn merge(&self, sketch: &mut Sketch, other: &Sketch) {
        match (sketch, other) {
            (_, None) => {}
            (Some(sketch), Some(other)) => sketch.update(&other.to_sketch(HllType::Hll8)),
            (sketch, other) => sketch.clone_from(other),
        }
    }

    fn encode(&self, sketch: &Sketch, cells: &mut CellWriter) {
        if let Some(sketch) = sketch {
            cells
                .line
                .extend(BASE64_STANDARD_NO_PAD.encode(sketch.serialize(HllType::Hll8)).bytes());
        }
    }

    fn decode(&self, cell: &[u8]) -> Option<Sketch> {
        let stored = HllSketch::deserialize(&BASE64_STANDARD_NO_PAD.decode(cell).ok()?).ok()?;
        let mut sketch = None;
        union(&mut sketch).update(&stored);
        (stored.lg_config_k() == LOG_REGISTERS).then_some(sketch)
    }

    /// The crate's default estimate depends on the order of the values; the composite one does not.
    fn answer(&self, sketch: &Sketch) -> Cell {
        Cell::count(sketch.as_ref().map_or(0, |sketch| sketch.composite_estimate().round() as u64))
    }

    fn prefetch(sketch: &Sketch) {
        sketch.as_deref().map(prefetch_item);
    }

    fn heap(sketch: &Sketch) -> usize {
        sketch.as_ref().map_or(0, |sketch| sketch.estimated_size() + 32)
    }
}
