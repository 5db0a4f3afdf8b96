//! Exact decimal numbers of any size, which remember their number of places.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{AddAssign, MulAssign, Neg};

use num_bigint::{BigInt, Sign};

use crate::simd::Padded;

/// The most digits that a number in a record may have, counting those that an exponent adds.
pub const MAX_DIGITS: usize = 1000;

/// A quotient has at least so many places before it is rounded.
const QUOTIENT_PLACES: u32 = 6;

/// Any number of this many digits fits an `i64`.
const SMALL_DIGITS: usize = 18;

/// The text of a lower number fits a word.
const EIGHT_DIGITS: u64 = 100_000_000;

/// `units / 10^places`. Sums overflow into the big form, so order never changes a result.
#[derive(Debug)]
pub struct Decimal(Form);

#[derive(Debug)]
enum Form {
    /// With narrower `places`, the padding would be copied in overlapping pieces, which stalls.
    Small {
        units: i64,
        places: u32,
    },
    Big(Box<Big>),
}

#[derive(Clone, Debug)]
struct Big {
    units: BigInt,
    places: u32,
}

impl Big {
    fn widen(&mut self, places: u32) {
        if places > self.places {
            self.units *= BigInt::from(10).pow(places - self.places);
            self.places = places;
        }
    }
}

impl Decimal {
    /// Reads a number as a user writes it: `-12.50`, `.5`, `1.0E-4`.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        Self::parse_small(text).or_else(|| Self::parse_any(text, MAX_DIGITS))
    }

    /// Reads a number that we wrote: sums of products outgrow [`MAX_DIGITS`].
    #[inline]
    pub fn decode(text: &[u8]) -> Option<Self> {
        Self::parse_small(text).or_else(|| Self::parse_any(text, 5 * MAX_DIGITS))
    }

    /// Reads a number of up to 18 digits that has no exponent.
    #[inline]
    pub fn parse_small(text: &[u8]) -> Option<Self> {
        let (sign, digits) = split_sign(text);
        if digits.len() > SMALL_DIGITS || matches!(digits, b"" | b".") {
            return None;
        }
        let (mut units, mut places) = (0, None);
        for (at, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => units = units * 10 + i64::from(byte - b'0'),
                b'.' if places.is_none() => places = Some((digits.len() - at - 1) as u32),
                _ => return None,
            }
        }
        Some(Self(Form::Small { units: sign * units, places: places.unwrap_or(0) }))
    }

    #[cold]
    fn parse_any(text: &[u8], max_digits: usize) -> Option<Self> {
        let (sign, text) = split_sign(text);
        let text = str::from_utf8(text).ok()?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent: i16 = exponent.parse().ok()?;
        if whole.len() + fraction.len() + usize::from(exponent.unsigned_abs()) > max_digits {
            return None;
        }
        let digits = [whole, fraction].concat();
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let places = fraction.len() as i32 - i32::from(exponent);
        let scale = BigInt::from(10).pow((-places).max(0) as u32) * sign;
        let units = digits.parse::<BigInt>().ok()? * scale;
        Some(Self::from_big(Big { units, places: places.max(0) as u32 }))
    }

    /// The units and the places, if they are small.
    #[inline]
    pub fn to_parts(&self) -> Option<(i64, u8)> {
        let Form::Small { units, places } = self.0 else { return None };
        Some((units, places.try_into().ok()?))
    }

    /// The number `units / 10^places`.
    #[inline]
    pub fn from_parts(units: i64, places: u8) -> Self {
        Self(Form::Small { units, places: places.into() })
    }

    fn from_big(big: Big) -> Self {
        match i64::try_from(&big.units) {
            Ok(units) => Self(Form::Small { units, places: big.places }),
            Err(_) => Self(Form::Big(Box::new(big))),
        }
    }

    /// The big form, with at least so many places.
    fn to_big(&self, places: u32) -> Big {
        let mut big = match &self.0 {
            &Form::Small { units, places } => Big { units: units.into(), places },
            Form::Big(big) => Big::clone(big),
        };
        big.widen(places);
        big
    }

    /// The units at `wanted` places, no fewer than our own, if they fit an `i64`.
    #[inline]
    fn small_units(&self, wanted: u32) -> Option<i64> {
        let Form::Small { units, places } = self.0 else { return None };
        match wanted - places {
            0 => Some(units),
            more => units.checked_mul(10_i64.checked_pow(more)?),
        }
    }

    /// The number of digits after the point.
    #[inline]
    pub fn places(&self) -> u32 {
        match &self.0 {
            Form::Small { places, .. } => *places,
            Form::Big(big) => big.places,
        }
    }

    /// Adds zeros until there are at least `places` places.
    #[inline]
    pub fn widen(&mut self, places: u32) {
        if places > self.places() {
            *self = match self.small_units(places) {
                Some(units) => Self(Form::Small { units, places }),
                None => Self::from_big(self.to_big(places)),
            };
        }
    }

    /// The quotient, unless the divisor is zero. It has six places, or our own if those are more,
    /// and a half goes to the even digit. Zeros beyond our own places are dropped.
    pub fn divide(&self, divisor: &Self) -> Option<Self> {
        let places = self.places().max(QUOTIENT_PLACES);
        // Dividing units by units leaves the difference of their places.
        let scale = places + divisor.places();
        let mut quotient = match (self.small_units(scale), divisor.small_units(divisor.places())) {
            (_, Some(0)) => return None,
            (Some(dividend), Some(by)) if dividend != i64::MIN => {
                let (units, rest) = (dividend / by, (dividend % by).unsigned_abs());
                let is_nearer =
                    2 * u128::from(rest) + u128::from(units % 2 != 0) > by.unsigned_abs().into();
                let away_from_zero = i64::from(is_nearer) * dividend.signum() * by.signum();
                Self(Form::Small { units: units + away_from_zero, places })
            }
            _ => {
                let (dividend, by) = (self.to_big(scale).units, divisor.to_big(0).units);
                let (top, bottom) = (dividend.magnitude(), by.magnitude());
                let units = (by.sign() != Sign::NoSign).then(|| top / bottom)?;
                let is_nearer = top % bottom * 2_u8 + u8::from(units.bit(0)) > *bottom;
                let units =
                    BigInt::from_biguint(dividend.sign() * by.sign(), units + u8::from(is_nearer));
                Self::from_big(Big { units, places })
            }
        };
        quotient.trim(self.places());
        Some(quotient)
    }

    /// Drops zeros at the end of the fraction until only `places` places are left.
    pub fn trim(&mut self, places: u32) {
        match &mut self.0 {
            Form::Small { units, places: own } => {
                while *own > places && *units % 10 == 0 {
                    (*units, *own) = (*units / 10, *own - 1);
                }
            }
            Form::Big(big) => {
                while big.places > places && (&big.units % 10_u8).sign() == Sign::NoSign {
                    (big.units, big.places) = (&big.units / 10_u8, big.places - 1);
                }
            }
        }
    }

    /// The shortest decimal that reads back as this float, unless that is infinite or NaN.
    pub fn from_f64(value: f64) -> Option<Self> {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Some(Self::from(value as i64));
        }
        Self::decode(value.to_string().as_bytes())
    }

    /// A number of things.
    #[inline]
    pub fn from_count(count: u64) -> Self {
        i64::try_from(count)
            .map_or_else(|_| Self::from_big(Big { units: count.into(), places: 0 }), Self::from)
    }

    /// Reads a number only if [`Decimal::write`] would spell it the same way.
    #[inline]
    pub fn decode_canonical(text: &[u8]) -> Option<Self> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let is_tidy = matches!(digits, [b'0'] | [b'0', b'.', _, ..] | [b'1'..=b'9', ..])
            && digits.last() != Some(&b'.');
        let has_no_exponent = || text.iter().all(|byte| !byte.is_ascii_alphabetic());
        let number = Self::parse_small(text)
            .or_else(|| Self::decode(text).filter(|_| has_no_exponent()))
            .filter(|_| is_tidy)?;
        (digits.len() == text.len() || number.is_negative()).then_some(number)
    }

    /// Whether it is below zero.
    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Form::Small { units, .. } => *units < 0,
            Form::Big(big) => big.units.sign() == Sign::Minus,
        }
    }

    /// The number without its sign.
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The nearest float, or the largest one.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        match self.0 {
            Form::Small { units, places: 0 } => units as f64,
            // Both operands are exact, so the quotient is rounded once, as parsing would round it.
            Form::Small { units, places: places @ ..=18 } if units.unsigned_abs() < 1 << 53 => {
                units as f64 / 10_u64.pow(places) as f64
            }
            _ => self.to_string().parse().unwrap_or(0.0_f64).clamp(f64::MIN, f64::MAX),
        }
    }

    /// Calls `with` on whether the number is negative and on the digits of its units, which have
    /// eight bytes of padding.
    #[inline(always)]
    pub fn with_digits<T>(&self, with: impl FnOnce(bool, Padded) -> T) -> T {
        let mut short = [0; 32];
        let long;
        let digits = match &self.0 {
            Form::Small { units, .. } if units.unsigned_abs() < EIGHT_DIGITS => {
                let (digits, len) = short_digits(units.unsigned_abs());
                short[..8].copy_from_slice(&digits);
                Padded::within(&short, 0, len)
            }
            Form::Small { units, .. } => {
                let mut buffer = itoa::Buffer::new();
                let digits = buffer.format(units.unsigned_abs()).as_bytes();
                short[..digits.len()].copy_from_slice(digits);
                Padded::within(&short, 0, digits.len())
            }
            Form::Big(big) => {
                long = format!("{}00000000", big.units.magnitude());
                Padded::within(long.as_bytes(), 0, long.len() - 8)
            }
        };
        with(self.is_negative(), digits)
    }

    /// Appends the number, with all its places and no exponent.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self.0 {
            Form::Small { units: units @ 0.., places: 0 } => write_count(units as u64, out),
            _ => self.write_any(out),
        }
    }

    fn write_any(&self, out: &mut Vec<u8>) {
        let places = self.places() as usize;
        self.with_digits(|negative, digits| {
            let (whole, fraction) = digits.bytes().split_at(digits.len().saturating_sub(places));
            out.extend(negative.then_some(b'-'));
            out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
            out.extend((places > 0).then_some(b'.'));
            out.resize(out.len() + places - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        });
    }

    /// Bytes held outside the value itself.
    #[inline]
    pub fn heap(&self) -> usize {
        match &self.0 {
            Form::Small { .. } => 0,
            Form::Big(big) => 2 * size_of::<Big>() + big.units.bits() as usize / 8,
        }
    }

    fn cmp_any(&self, other: &Self) -> Ordering {
        let places = self.places().max(other.places());
        match (self.small_units(places), other.small_units(places)) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.to_big(places).units.cmp(&other.to_big(places).units),
        }
    }

    fn add_any(&mut self, other: &Self) {
        let places = self.places().max(other.places());
        let small = self.small_units(places).zip(other.small_units(places));
        match (small.and_then(|(a, b)| a.checked_add(b)), &mut self.0) {
            (Some(units), _) => self.0 = Form::Small { units, places },
            (None, Form::Big(big)) => {
                big.widen(places);
                match other.small_units(places) {
                    Some(units) => big.units += units,
                    None => big.units += other.to_big(places).units,
                }
            }
            (None, Form::Small { .. }) => {
                let units = self.to_big(places).units + other.to_big(places).units;
                *self = Self::from_big(Big { units, places });
            }
        }
    }
}

/// Appends a whole number.
#[inline]
pub fn write_count(count: u64, out: &mut Vec<u8>) {
    if count < 10 {
        out.push(b'0' + count as u8);
    } else if count < EIGHT_DIGITS {
        // All eight bytes are appended and then some dropped, which spares a copy of varying length.
        let ((digits, len), start) = (short_digits(count), out.len());
        out.extend_from_slice(&digits);
        out.truncate(start + len);
    } else {
        out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
    }
}

/// The text of a number below [`EIGHT_DIGITS`], and its length.
///
/// The number is cut into halves, those into halves, and so on, each side by side in one word. A
/// multiplication and a shift divide all parts at once: by 100 as `* 10486 >> 20`, and by 10 as
/// `* 103 >> 10`.
#[inline]
fn short_digits(number: u64) -> ([u8; 8], usize) {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | ((twos - 10 * tens) << 8);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros)).to_le_bytes(), 8 - zeros)
}

#[inline]
fn split_sign(text: &[u8]) -> (i64, &[u8]) {
    match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] => (1, rest),
        _ => (1, text),
    }
}

/// Written out, so that copying a small number is inlined without the code for a big one.
impl Clone for Decimal {
    #[inline(always)]
    fn clone(&self) -> Self {
        #[cold]
        fn clone_big(big: &Big) -> Box<Big> {
            Box::new(big.clone())
        }
        Self(match &self.0 {
            &Form::Small { units, places } => Form::Small { units, places },
            Form::Big(big) => Form::Big(clone_big(big)),
        })
    }
}

impl Default for Decimal {
    #[inline]
    fn default() -> Self {
        Self::from(0)
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(units: i64) -> Self {
        Self(Form::Small { units, places: 0 })
    }
}

impl AddAssign<&Self> for Decimal {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        if let (Form::Small { units, places }, Form::Small { units: more, places: theirs }) =
            (&mut self.0, &other.0)
            && places == theirs
            && let Some(sum) = units.checked_add(*more)
        {
            *units = sum;
        } else {
            self.add_any(other);
        }
    }
}

impl MulAssign<&Self> for Decimal {
    #[inline]
    fn mul_assign(&mut self, other: &Self) {
        if let (Form::Small { units, places }, Form::Small { units: by, places: more }) =
            (&mut self.0, &other.0)
            && let (Some(product), Some(sum)) = (units.checked_mul(*by), places.checked_add(*more))
        {
            (*units, *places) = (product, sum);
        } else {
            let (units, places) =
                (self.to_big(0).units * other.to_big(0).units, self.places() + other.places());
            *self = Self::from_big(Big { units, places });
        }
    }
}

impl Neg for &Decimal {
    type Output = Decimal;

    fn neg(self) -> Decimal {
        let mut negated = Decimal::from(-1);
        negated *= self;
        negated
    }
}

/// By value: `1.0` equals `1.00`.
impl Ord for Decimal {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Form::Small { units: a, places }, Form::Small { units: b, places: theirs })
                if places == theirs =>
            {
                a.cmp(b)
            }
            _ => self.cmp_any(other),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text);
        formatter.pad(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        Decimal::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn a_sum_is_exact_and_keeps_the_most_places() {
        for (a, b, expected) in [
            ("0.10", "0.2", "0.30"),
            ("-1.5", "1.50", "0.00"),
            ("9223372036854775807", "1", "9223372036854775808"),
            ("1e30", "-0.001", "999999999999999999999999999999.999"),
        ] {
            let mut sum = number(a);
            sum += &number(b);
            assert_eq!(sum.to_string(), expected);
        }
    }

    #[test]
    fn a_half_is_rounded_to_the_even_digit() {
        for (dividend, divisor, expected) in [
            ("0.000001", "2", "0.000000"),
            ("0.000003", "2", "0.000002"),
            ("0.000005", "-2", "-0.000002"),
            ("100000000000000.000003", "2", "50000000000000.000002"),
            ("1.50", "0.5", "3.00"),
            ("-2", "3000000000000000000000e-21", "-0.666667"),
        ] {
            assert_eq!(number(dividend).divide(&number(divisor)).unwrap().to_string(), expected);
        }
        assert_eq!(number("1").divide(&number("0.0")), None);
    }

    #[test]
    fn trimming_stops_at_the_wanted_places() {
        for (text, expected) in [
            ("2.5000", "2.50"),
            ("2.1230", "2.123"),
            ("90000000000000000000.0000", "90000000000000000000.00"),
        ] {
            let mut trimmed = number(text);
            trimmed.trim(2);
            assert_eq!(trimmed.to_string(), expected);
        }
    }

    #[test]
    fn only_our_own_spelling_is_canonical() {
        for text in ["0", "0.00", "-0.5", "120", "123456789012345678901.5"] {
            assert_eq!(Decimal::decode_canonical(text.as_bytes()).unwrap().to_string(), text);
        }
        for text in ["", "-0", "+1", "007", ".5", "5.", "1e3", "-0.00", "1x"] {
            assert_eq!(Decimal::decode_canonical(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn counts_are_written_as_the_standard_library_writes_them() {
        // Every value of either half, and both sides of the limit.
        let halves = (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]);
        for count in halves.chain([99_999_999, 100_000_000, u64::MAX]) {
            let mut written = Vec::new();
            write_count(count, &mut written);
            assert_eq!(written, count.to_string().as_bytes());
        }
    }
}
