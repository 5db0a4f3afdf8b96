//! Numbers as people and spreadsheets write them: `1,250.00`, `1.250,00 €`, `($5)`.

use bstr::ByteSlice;
use iso_currency::Currency;
use pathroll_common::decimal::{Decimal, MAX_DIGITS};
use pathroll_common::escape::quote;
use pathroll_common::plan::DecimalMark;
use pathroll_common::simd::Padded;

use super::fault::Fault;

/// What may stand between thousands, besides the mark that is not the decimal one. The last is a
/// no-break space in Windows-1252.
const SPACERS: [&[u8]; 7] = [
    b" ",
    b"'",
    "\u{a0}".as_bytes(),
    "\u{202f}".as_bytes(),
    "\u{2009}".as_bytes(),
    "’".as_bytes(),
    b"\xa0",
];

/// How the numbers of one column are written.
#[derive(Clone, Debug)]
pub struct NumberStyle {
    /// The column, for messages.
    pub index: usize,
    /// Their decimal mark.
    pub mark: DecimalMark,
    /// The one sign that its numbers may carry; empty for none.
    pub currency: Vec<u8>,
}

impl NumberStyle {
    /// Calls `then` on a field's number; `None` is a missing value. A number that was returned
    /// would pass through memory.
    #[inline(always)]
    pub fn read<T>(
        &self,
        field: Padded,
        then: impl FnOnce(Option<&Decimal>) -> T,
    ) -> Result<T, Fault> {
        Ok(match short_integer(field) {
            Some(integer) => then(Some(&Decimal::from(integer))),
            None => then(self.read_any(field.bytes().trim_ascii())?.as_ref()),
        })
    }

    /// Reads many fields. It builds the values in their places, which saves a costly copy of each.
    #[inline(always)]
    pub fn read_all<'f>(
        &self,
        fields: impl Iterator<Item = Padded<'f>>,
        numbers: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        let mut first_fault = Ok(());
        numbers.extend(fields.map(|field| match short_integer(field) {
            Some(integer) => Some(Decimal::from(integer)),
            None => self.read_any(field.bytes().trim_ascii()).unwrap_or_else(|fault| {
                first_fault = std::mem::replace(&mut first_fault, Ok(())).and(Err(fault));
                None
            }),
        }));
        first_fault
    }

    /// Whether a number as programs write it, such as `1.250`, means what it does to them.
    #[inline]
    pub fn reads_plainly(&self) -> bool {
        matches!(self.mark, DecimalMark::Point | DecimalMark::Presumed)
    }

    #[inline]
    fn read_any(&self, text: &[u8]) -> Result<Option<Decimal>, Fault> {
        match self.reads_plainly().then(|| Decimal::parse_small(text)) {
            Some(plain @ Some(_)) => Ok(plain),
            _ => self.read_formatted(text),
        }
    }

    #[inline(never)]
    fn read_formatted(&self, text: &[u8]) -> Result<Option<Decimal>, Fault> {
        if is_missing(text) {
            return Ok(None);
        }
        let Some(written) = NumberParts::dissect(text) else {
            return Err(self.complain(text, None));
        };
        let value = match self.mark {
            DecimalMark::Point | DecimalMark::Comma => written.value(self.mark),
            DecimalMark::Presumed if !written.figures.contains(&b',') => {
                written.value(DecimalMark::Point)
            }
            mark => match (written.value(DecimalMark::Point), written.value(DecimalMark::Comma)) {
                (Some(point), Some(comma)) if point != comma => {
                    return Err(Fault::doubt(format!(
                        "{} in column {} is {point} or {comma}; say which with --decimal point or --decimal comma",
                        quote(text),
                        self.index + 1
                    )));
                }
                (point, comma) => point.or(comma.filter(|_| mark == DecimalMark::Unproved)),
            },
        };
        if value.is_none() || (!written.currency.is_empty() && written.currency != self.currency) {
            return Err(self.complain(text, Some(written)));
        }
        Ok(value)
    }

    #[cold]
    fn complain(&self, text: &[u8], written: Option<NumberParts>) -> Fault {
        let problem = match written {
            Some(written) if written.value(self.mark).is_some() => match &self.currency[..] {
                [] if !is_known_currency(written.currency) => format!(
                    "has a unit that is no currency; if all numbers are in it, give --currency {}",
                    quote(written.currency)
                ),
                [] => format!(
                    "has a currency sign, but the first numbers had none; allow it with --currency {}",
                    quote(written.currency)
                ),
                ours => format!(
                    "is not in {}, and currencies are never added; keep one with --where and --currency",
                    quote(ours)
                ),
            },
            Some(written) if written.proved_mark().is_some() => {
                "has another decimal mark than the job; set the mark with --decimal".to_owned()
            }
            _ if text.len() > MAX_DIGITS => {
                format!("is longer than the limit of {MAX_DIGITS} digits")
            }
            _ => "is not a number".to_owned(),
        };
        Fault::bad(format!("{} in column {} {problem}", quote(text), self.index + 1))
    }
}

/// Reads one to eight digits at once, with no branch on their number.
#[inline(always)]
fn short_integer(field: Padded) -> Option<i64> {
    let len = Some(field.len()).filter(|len| (1..=8).contains(len))?;
    // The shift drops what follows the field and puts zeros before it.
    let digits = (u64::from_le_bytes(*field.window(0)?) ^ 0x3030_3030_3030_3030) << (64 - 8 * len);
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff) as i64)
}

pub fn is_missing(text: &[u8]) -> bool {
    matches!(text, b"" | b"-" | b"NULL" | b"null" | b"NA" | b"N/A" | b"n/a" | b"\\N")
}

/// Whether a field is a number in any style.
pub fn is_number(text: &[u8]) -> bool {
    NumberParts::dissect(text.trim_ascii()).is_some_and(|written| {
        written.value(DecimalMark::Point).or_else(|| written.value(DecimalMark::Comma)).is_some()
    })
}

/// The parts of what may be a number.
#[derive(Clone, Copy, Debug)]
pub struct NumberParts<'a> {
    negative: bool,
    pub currency: &'a [u8],
    /// From the first digit or mark to the last.
    figures: &'a [u8],
}

impl<'a> NumberParts<'a> {
    pub fn dissect(text: &'a [u8]) -> Option<Self> {
        let is_figure = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b',');
        let Some(start) = text.iter().position(is_figure) else {
            return Self::accounting_zero(text);
        };
        let end = text.iter().rposition(is_figure)? + 1;
        let mut written = Self { negative: false, currency: b"", figures: &text[start..end] };
        let (mut before, mut after) = (&text[..start], &text[end..]);
        // In `1.250,-` the dash stands for no cents.
        if !text[end - 1].is_ascii_digit() {
            after = ["--", "-", "–", "—"]
                .iter()
                .find_map(|dash| after.strip_prefix(dash.as_bytes()))
                .unwrap_or(after);
        }
        if matches!((before, after), (b"" | b"-", b"")) {
            return Some(Self { negative: start > 0, ..written });
        }
        // `ABC123` and `ABC-123` are the codes of things, not amounts.
        if matches!(before, [_, _, b'A'..=b'Z'] | [_, _, b'A'..=b'Z', b'-']) {
            return None;
        }
        let mut signs = 0;
        let opens = strip(&mut before, &[b"("]);
        if opens != strip(&mut after, &[b")"]) {
            return None;
        }
        written.negative = opens;
        for mut affix in [before, after] {
            let minus = strip(&mut affix, &[b"-", "−".as_bytes()]);
            signs += usize::from(minus) + usize::from(strip(&mut affix, &[b"+"]));
            written.negative |= minus;
            if !affix.is_empty() {
                written.currency =
                    Some(affix).filter(|sign| written.currency.is_empty() && is_currency(sign))?;
            }
        }
        (signs + usize::from(opens) <= 1).then_some(written)
    }

    /// A spreadsheet's accounting format writes zero as a dash beside the currency: `$ -`.
    fn accounting_zero(mut text: &'a [u8]) -> Option<Self> {
        let is_zero = strip(&mut text, &[b"-", "–".as_bytes()]) && is_known_currency(text);
        is_zero.then_some(Self { negative: false, currency: text, figures: b"0" })
    }

    /// The value if `mark` is the decimal mark, and all else is in its place.
    pub fn value(&self, mark: DecimalMark) -> Option<Decimal> {
        let (point, grouper) = if mark == DecimalMark::Comma { (b',', b'.') } else { (b'.', b',') };
        let mut short = [0; 64];
        let mut long = Vec::new();
        let plain = short.get_mut(..=self.figures.len()).unwrap_or_else(|| {
            long.resize(self.figures.len() + 1, 0);
            &mut long
        });
        plain[0] = if self.negative { b'-' } else { b'+' };
        let (mut len, mut rest) = (1, self.figures);
        // The digits since the last spacer, and that spacer. Groups of two are India's.
        let (mut group, mut spacer) = (0, None);
        while let Some(&byte) = rest.first().filter(|&&byte| byte != point && byte | 0x20 != b'e') {
            if byte.is_ascii_digit() {
                plain[len] = byte;
                (len, group, rest) = (len + 1, group + 1, &rest[1..]);
                continue;
            }
            let this = if byte == grouper {
                &rest[..1]
            } else {
                SPACERS.into_iter().find(|spacer| rest.starts_with(spacer))?
            };
            let fits = match spacer.replace(this) {
                None => (1..=3).contains(&group) && plain[1] != b'0',
                Some(earlier) => earlier == this && (group == 3 || (group == 2 && this == b",")),
            };
            (group, rest) = (0, rest.get(this.len()..).filter(|_| fits)?);
        }
        if (spacer.is_some() && group != 3) || rest.contains(&grouper) {
            return None;
        }
        for &byte in rest {
            plain[len] = if byte == point { b'.' } else { byte };
            len += 1;
        }
        Decimal::parse(&plain[..len])
    }

    /// Whether it has thousands and nothing between them, as `1234` has.
    pub fn is_ungrouped(&self) -> bool {
        self.figures.len() > 3 && self.figures.iter().all(u8::is_ascii_digit)
    }

    /// Whether it has a point, whatever that means.
    pub fn has_point(&self) -> bool {
        self.figures.contains(&b'.')
    }

    /// The decimal mark, if only one makes this a number.
    pub fn proved_mark(&self) -> Option<DecimalMark> {
        match (self.value(DecimalMark::Point), self.value(DecimalMark::Comma)) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

/// Takes one of `marks` off either end of an affix, with the spaces around it.
fn strip(affix: &mut &[u8], marks: &[&[u8]]) -> bool {
    let trim = |text| <[u8]>::trim_with(text, char::is_whitespace);
    if affix.is_empty() {
        return false;
    }
    *affix = trim(affix.strip_prefix(b"\xa0").unwrap_or(affix));
    let rest =
        marks.iter().find_map(|mark| affix.strip_prefix(*mark).or(affix.strip_suffix(*mark)));
    *affix = rest.map_or(affix, trim);
    rest.is_some()
}

/// Whether a sign is certainly a currency. Three capitals may also be a unit: `5 MIO`, `5 PCS`.
pub fn is_known_currency(sign: &[u8]) -> bool {
    let is_code = sign.iter().all(u8::is_ascii_uppercase);
    is_currency(sign)
        && (!is_code || sign.to_str().is_ok_and(|code| Currency::from_code(code).is_some()))
}

/// What may be a currency's symbol or code, and not a unit such as `K`, `MB` or `%`, which would scale the number.
fn is_currency(sign: &[u8]) -> bool {
    const WORDS: [&str; 8] = ["kr", "zł", "Kč", "Ft", "lei", "Rp", "円", "元"];
    let is_symbol = |symbol| matches!(symbol, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}');
    let letters = sign.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    match &sign[letters..] {
        [] => letters == 3 && !sign.ends_with(b"IB"),
        // The euro, the pound and the yen in Windows-1252.
        [0x80 | 0xa3 | 0xa5] => true,
        symbol => {
            (letters <= 3 && symbol.chars().count() == 1 && symbol.chars().all(is_symbol))
                || WORDS.map(str::as_bytes).contains(&sign)
        }
    }
}
