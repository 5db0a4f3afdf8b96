//! Records on their way to a partition: a key, then a tagged value for each measure that has one.

use super::tree::BATCH;
use crate::decimal::Decimal;
use crate::measure::Values;
use crate::simd::Padded;

/// The tags. Any lower one is the places of a small number, whose units follow.
const BIG_NUMBER: u8 = 252;
const NO_NUMBER: u8 = 253;
const TEXT: u8 = 254;
const NOTHING: u8 = 255;

/// Appends one record of a batch.
#[inline]
pub fn pack(key: &[u8], values: &[Values], record: usize, out: &mut Vec<u8>) {
    write_sized(key, out);
    for values in values {
        match values.numbers.get(record) {
            Some(Some(number)) => pack_number(number, out),
            Some(None) => out.push(NO_NUMBER),
            None if values.texts.is_empty() => out.push(NOTHING),
            None => {
                out.push(TEXT);
                write_sized(values.texts.get(record), out);
            }
        }
    }
}

#[inline]
fn pack_number(number: &Decimal, out: &mut Vec<u8>) {
    if let Some((units, places @ ..BIG_NUMBER)) = number.to_parts() {
        out.push(places);
        out.extend_from_slice(&units.to_le_bytes());
    } else {
        out.push(BIG_NUMBER);
        write_sized(number.to_string().as_bytes(), out);
    }
}

#[inline]
fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

/// Records that [`pack`] wrote, and that are not read yet.
pub struct Packed<'a>(pub &'a [u8]);

impl<'a> Packed<'a> {
    /// Reads a batch: returns its keys, and replaces the values.
    pub fn unpack(&mut self, values: &mut [Values]) -> Vec<Padded<'a>> {
        let mut keys = Vec::with_capacity(BATCH);
        values.iter_mut().for_each(Values::clear);
        while keys.len() < BATCH && !self.0.is_empty() {
            keys.push(self.read_sized());
            for Values { numbers, texts } in &mut *values {
                match self.read() {
                    [NOTHING] => {}
                    [TEXT] => texts.push(self.read_sized().bytes()),
                    [NO_NUMBER] => numbers.push(None),
                    [BIG_NUMBER] => {
                        let number = Decimal::decode(self.read_sized().bytes());
                        numbers.push(Some(number.expect("a number that was packed")));
                    }
                    [places] => {
                        let units = i64::from_le_bytes(self.read());
                        numbers.push(Some(Decimal::from_parts(units, places)));
                    }
                }
            }
        }
        keys
    }

    #[inline(always)]
    fn read<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("a whole record");
        self.0 = rest;
        *first
    }

    #[inline(always)]
    fn read_sized(&mut self) -> Padded<'a> {
        let len = u32::from_le_bytes(self.read()) as usize;
        let bytes = Padded::within(self.0, 0, len);
        self.0 = &self.0[len..];
        bytes
    }
}
