//! Reads times, to group records by year, month, day or hour, in the zone as written.

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Besides ISO, forms that cannot be misread: the year first, or the month by its name.
const KNOWN_FORMATS: [&str; 7] = [
    "[%d/%b/%Y:%H",
    "%d/%b/%Y:%H",
    "%Y-%m-%d %H",
    "%Y/%m/%d %H",
    "%Y/%m/%d",
    "%d %b %Y %H",
    "%d %b %Y",
];

/// A time, as far as groups need it.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    date: Date,
    hour: Option<i8>,
}

impl Time {
    /// Reads a time in this format, or else in one that cannot be misread.
    pub fn parse(text: &[u8], format: Option<&str>) -> Option<Self> {
        let (date, hour) = match format {
            Some(format) => by_format(text, format),
            None => by_iso(text)
                .or_else(|| KNOWN_FORMATS.into_iter().find_map(|format| by_format(text, format))),
        }?;
        (date.year() >= 0).then_some(Self { date, hour })
    }

    /// Appends the first `len` bytes of its ISO form, such as `2024-01-31T09`, if it has them.
    pub fn write_period(self, len: usize, out: &mut Vec<u8>) -> Option<()> {
        let (date, year) = (self.date, self.date.year());
        let hour = if len > "2024-01-31".len() { self.hour? } else { 0 };
        let [[c1, c2], [y1, y2], [m1, m2], [d1, d2], [h1, h2]] =
            [(year / 100) as i8, (year % 100) as i8, date.month(), date.day(), hour]
                .map(|part| [b'0' + part as u8 / 10, b'0' + part as u8 % 10]);
        let end = out.len() + len;
        out.extend_from_slice(&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, b'T', h1, h2]);
        out.truncate(end);
        Some(())
    }
}

fn by_iso(text: &[u8]) -> Option<(Date, Option<i8>)> {
    text.get(4).filter(|&&byte| byte == b'-' || byte.is_ascii_digit())?;
    // A date alone is common enough to skip the parser for.
    if let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text {
        let pair = |tens: u8, ones: u8| {
            Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?) as i8)
        };
        let year = i16::from(pair(y1, y2)?) * 100 + i16::from(pair(y3, y4)?);
        return Some((Date::new(year, pair(m1, m2)?, pair(d1, d2)?).ok()?, None));
    }
    let pieces = Pieces::parse(text.strip_suffix(b" UTC").unwrap_or(text)).ok()?;
    Some((pieces.date(), pieces.time().map(|time| time.hour())))
}

/// The format may leave out what follows, such as the minutes or the whole time of day.
fn by_format(text: &[u8], format: &str) -> Option<(Date, Option<i8>)> {
    let (mut parts, read) = BrokenDownTime::parse_prefix(format, text).ok()?;
    if text.get(read).is_some_and(u8::is_ascii_digit) {
        return None;
    } else if let Some(timestamp) = parts.timestamp() {
        let time = Offset::UTC.to_datetime(timestamp);
        return Some((time.date(), Some(time.hour())));
    }
    let hour = parts.hour().and(parts.to_time().ok()).map(|time| time.hour());
    let words = || text[read..].split(|byte| !byte.is_ascii_alphabetic());
    let has_word = |wanted: &[u8]| words().any(|word| word.eq_ignore_ascii_case(wanted));
    let hour = match (has_word(b"am"), has_word(b"pm")) {
        (false, false) => hour,
        (_, is_late) => {
            hour.map(|hour| if hour > 12 { hour } else { hour % 12 + 12 * i8::from(is_late) })
        }
    };
    if parts.month().is_some() && parts.day().is_none() {
        parts.set_day(Some(1)).ok()?;
    }
    Some((parts.to_date().ok().filter(|date| date.year() > 999)?, hour))
}

/// Whether a field is a time that needs no `--date-format`.
pub fn is_time(text: &[u8]) -> bool {
    Time::parse(text, None).is_some()
}
