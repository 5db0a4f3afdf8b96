//! Reads times, to compare them and to group records by them.
//!
//! A time is a date, then perhaps a clock, then perhaps a zone. Every byte has to be one of those,
//! so that `9:00 p.m.` can never pass for nine in the morning.

use std::cmp::Ordering;
use std::fmt;
use std::io::Write;

use jiff::civil::{self, Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// Besides ISO, dates that cannot be misread: the year comes first, or the month has its name.
const KNOWN_FORMATS: [&str; 5] = ["[%d/%b/%Y", "%d/%b/%Y", "%Y-%m-%d", "%Y/%m/%d", "%d %b %Y"];

/// A stretch of time to group by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Period {
    /// `2024`
    Year,
    /// `2024-Q1`
    Quarter,
    /// `2024-01`
    Month,
    /// `2024-W05`, as ISO counts weeks
    Week,
    /// `2024-01-31`
    Day,
    /// `2024-01-31T09`
    Hour,
}

/// A time as it is written.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// What is not written is the start of what is: a date alone is its midnight.
    civil: DateTime,
    /// The shortest period that it names.
    precision: Period,
    offset: Option<Offset>,
}

impl Time {
    /// The present second, in UTC.
    pub fn now() -> Self {
        Self::of_timestamp(Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default())
    }

    fn of_timestamp(timestamp: Timestamp) -> Self {
        Self {
            civil: Offset::UTC.to_datetime(timestamp),
            precision: Period::Hour,
            offset: Some(Offset::UTC),
        }
    }

    /// The day that is so many after 1970-01-01, if its year has four digits.
    pub fn from_unix_days(days: i32) -> Option<Self> {
        let start = Self::from_unix_nanoseconds(i128::from(days) * 86_400_000_000_000, false)?;
        Some(Self { precision: Period::Day, ..start })
    }

    /// The time that is so long after the start of 1970, in UTC or in no zone, if its year has four digits.
    pub fn from_unix_nanoseconds(nanoseconds: i128, is_utc: bool) -> Option<Self> {
        let (seconds, rest) = (nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000);
        let since = SignedDuration::new(seconds.try_into().ok()?, rest as i32);
        let civil = civil::datetime(1970, 1, 1, 0, 0, 0, 0).checked_add(since).ok()?;
        let offset = is_utc.then_some(Offset::UTC);
        (civil.year() >= 0).then_some(Self { civil, precision: Period::Hour, offset })
    }

    /// Appends it in ISO form: a date alone if it has no clock.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self.precision {
            Period::Hour => _ = write!(out, "{self}"),
            period => _ = self.write_period(period, out),
        }
    }

    /// Reads a time in this format, or else in one that cannot be misread.
    pub fn parse(text: &[u8], format: Option<&str>) -> Option<Self> {
        let time = match format {
            // One file may have ISO times in another column.
            Some(format) => by_format(text, format)
                .or_else(|| by_iso(text).filter(|_| !format.starts_with("%Y-"))),
            None => by_iso(text).or_else(|| by_other_forms(text)),
        };
        time.filter(|time| time.civil.year() >= 0)
    }

    /// Reads an ISO date or month that stands alone. This commonest form is read by hand, which is
    /// several times as fast as by a format.
    #[inline(always)]
    pub fn parse_date(text: &[u8]) -> Option<Self> {
        let pair = |tens: u8, ones: u8| {
            Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?) as i8)
        };
        let &[y1, y2, y3, y4, b'-', m1, m2, ref rest @ ..] = text else { return None };
        let (day, precision) = match *rest {
            [] => (1, Period::Month),
            [b'-', d1, d2] => (pair(d1, d2)?, Period::Day),
            _ => return None,
        };
        let year = i16::from(pair(y1, y2)?) * 100 + i16::from(pair(y3, y4)?);
        let date = Date::new(year, pair(m1, m2)?, day).ok()?;
        Some(Self { civil: date.into(), precision, offset: None })
    }

    /// So many seconds later. A time that has no zone is taken as UTC.
    pub fn shifted(self, seconds: i64) -> Option<Self> {
        let civil = self.civil.checked_add(SignedDuration::from_secs(seconds)).ok()?;
        Some(Self { civil, offset: self.offset.or(Some(Offset::UTC)), ..self })
    }

    /// Compares two times: as instants if both have a zone, and else as they are written.
    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.offset, other.offset) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                self.civil.duration_since(other.civil).cmp(&ours.duration_since(theirs))
            }
            _ => self.civil.cmp(&other.civil),
        }
    }

    /// Whether it names a whole month.
    pub fn is_month(&self) -> bool {
        self.precision == Period::Month
    }

    /// As [`Time::compare`], but all times within the day or month that `other` names are equal to it.
    pub fn compare_within(&self, other: &Self) -> Ordering {
        match other.precision {
            Period::Month => self.civil.date().first_of_month().cmp(&other.civil.date()),
            Period::Day => self.civil.date().cmp(&other.civil.date()),
            _ => self.compare(other),
        }
    }

    /// Appends the period that it lies in, unless it is too vague to say.
    #[inline(always)]
    pub fn write_period(&self, period: Period, out: &mut Vec<u8>) -> Option<()> {
        let (time, year) = (self.civil, self.civil.year());
        let len = match period {
            _ if period > self.precision => return None,
            Period::Quarter => return write!(out, "{year:04}-Q{}", (time.month() + 2) / 3).ok(),
            Period::Week => {
                let week = time.date().iso_week_date();
                return write!(out, "{:04}-W{:02}", week.year(), week.week()).ok();
            }
            Period::Year => "2024".len(),
            Period::Month => "2024-01".len(),
            Period::Day => "2024-01-31".len(),
            Period::Hour => "2024-01-31T09".len(),
        };
        let [[c1, c2], [y1, y2], [m1, m2], [d1, d2], [h1, h2]] =
            [(year / 100) as i8, (year % 100) as i8, time.month(), time.day(), time.hour()]
                .map(|part| [b'0' + part as u8 / 10, b'0' + part as u8 % 10]);
        let end = out.len() + len;
        out.extend_from_slice(&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, b'T', h1, h2]);
        out.truncate(end);
        Some(())
    }
}

/// In ISO form.
impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.civil)?;
        match self.offset {
            Some(Offset::UTC) => formatter.write_str("Z"),
            offset => offset.map_or(Ok(()), |offset| write!(formatter, "{offset}")),
        }
    }
}

fn by_iso(text: &[u8]) -> Option<Time> {
    let (date, clock) = text.split_at(text.len().min("2024-01-31".len()));
    let time = Time::parse_date(date)?;
    if clock.is_empty() { Some(time) } else { Tail(clock).complete(time, &[]) }
}

fn by_other_forms(text: &[u8]) -> Option<Time> {
    text.first().filter(|first| matches!(first, b'0'..=b'9' | b'['))?;
    KNOWN_FORMATS.into_iter().find_map(|format| by_format(text, format)).or_else(|| {
        // What is left of ISO: `20240131T0900`, and zones in brackets.
        let pieces = Pieces::parse(text).ok()?;
        let precision = if pieces.time().is_some() { Period::Hour } else { Period::Day };
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        Some(Time { civil, precision, offset: pieces.to_numeric_offset() })
    })
}

/// The format may stop early: the rest of the clock and a zone are read without it.
fn by_format(text: &[u8], format: &str) -> Option<Time> {
    let (mut parts, read) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let mut tail = Tail(&text[read..]);
    if let Some(timestamp) = parts.timestamp() {
        let nanoseconds = SignedDuration::from_nanos(tail.fraction().into());
        return tail
            .0
            .is_empty()
            .then_some(Time::of_timestamp(timestamp.checked_add(nanoseconds).ok()?));
    }
    let lacks_day = parts.month().is_some() && parts.day().is_none();
    if lacks_day {
        parts.set_day(Some(1)).ok()?;
    }
    let date = parts.to_date().ok().filter(|date| date.year() > 999)?;
    let clock = if parts.hour().is_some() { parts.to_time().ok()? } else { civil::Time::MIN };
    let precision = if lacks_day { Period::Month } else { Period::Day };
    let time = Time { civil: date.to_datetime(clock), precision, offset: parts.offset() };
    let known = [parts.hour(), parts.minute(), parts.second()].iter().flatten().count();
    tail.complete(time, &[clock.hour(), clock.minute(), clock.second()][..known])
}

/// What follows a date, as far as it is not read yet.
#[derive(Clone, Copy)]
struct Tail<'a>(&'a [u8]);

impl Tail<'_> {
    /// Reads all that is left into `time`. The first parts of its clock may be `known` already.
    fn complete(mut self, mut time: Time, known: &[i8]) -> Option<Time> {
        let (mut clock, mut count) = ([0; 3], known.len());
        clock[..count].copy_from_slice(known);
        while count < clock.len() {
            let leads: &[&str] = if count == 0 { &["T", " ", ":", ", ", "  "] } else { &[":"] };
            let Some(part) = leads.iter().find_map(|lead| self.number_after(lead)) else { break };
            (clock[count], count) = (part, count + 1);
        }
        if count > 0 {
            let nanosecond = if count == clock.len() { self.fraction() } else { 0 };
            let (hour, nanosecond) =
                (self.hour_of_day(clock[0])?, nanosecond.max(time.civil.subsec_nanosecond()));
            // A leap second counts as the one before it.
            let clock =
                civil::Time::new(hour, clock[1], clock[2] - i8::from(clock[2] == 60), nanosecond)
                    .ok()?;
            (time.civil, time.precision) = (time.civil.date().to_datetime(clock), Period::Hour);
            time.offset = self.zone().or(time.offset);
        }
        matches!(self.0, b"" | b"]").then_some(time)
    }

    /// Takes a word in any letter case, if it comes next.
    fn take(&mut self, word: &str) -> bool {
        let rest = self
            .0
            .split_at_checked(word.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        rest.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    /// Takes `lead` and one or two digits, or nothing.
    fn number_after(&mut self, lead: &str) -> Option<i8> {
        let (number, rest) = match self.0.strip_prefix(lead.as_bytes())? {
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => {
                (10 * (tens - b'0') + (ones - b'0'), rest)
            }
            [ones @ b'0'..=b'9', rest @ ..] => (ones - b'0', rest),
            _ => return None,
        };
        self.0 = rest;
        Some(number as i8)
    }

    /// Takes any fraction of a second, and returns its nanoseconds.
    fn fraction(&mut self) -> i32 {
        let [b'.' | b',', rest @ ..] = self.0 else { return 0 };
        let (digits, rest) =
            rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = if digits.is_empty() { self.0 } else { rest };
        digits
            .iter()
            .chain(&[b'0'; 9])
            .take(9)
            .fold(0, |sum, digit| 10 * sum + i32::from(digit - b'0'))
    }

    /// Takes any `am` or `pm`, and applies it to the hour.
    fn hour_of_day(&mut self, hour: i8) -> Option<i8> {
        if self.0.is_empty() {
            return Some(hour);
        }
        // Newer systems put a narrow space before it.
        let mut rest = *self;
        let _ = rest.take(" ") || rest.take("\u{202f}") || rest.take("\u{a0}");
        let is_early = rest.take("am") || rest.take("a.m.") || rest.take("a. m.");
        let is_late = !is_early && (rest.take("pm") || rest.take("p.m.") || rest.take("p. m."));
        if !(is_early || is_late) {
            return Some(hour);
        }
        *self = rest;
        (hour <= 12 || is_late).then_some(hour % 12 + 12 * i8::from(is_late))
    }

    /// Takes any zone, and returns its offset. A name such as `CST` stands for several, so it has none.
    fn zone(&mut self) -> Option<Offset> {
        self.take(" ");
        let utc = (self.take("UTC") || self.take("GMT") || self.take("Z")).then_some(Offset::UTC);
        let signs = [("+", 1), ("-", -1)];
        let offset = signs.into_iter().find_map(|(lead, sign)| {
            let hours = self.number_after(lead)?;
            let minutes = self.number_after(":").or_else(|| self.number_after("")).unwrap_or(0);
            Offset::from_seconds(sign * 60 * (60 * i32::from(hours) + i32::from(minutes))).ok()
        });
        let name = self.0.strip_prefix(b" ").unwrap_or(self.0);
        if matches!(name, [_, _, b'T'] | [_, _, _, b'T'] | b"UTC" | b"MSK")
            && name.iter().all(u8::is_ascii_uppercase)
        {
            self.0 = b"";
        }
        offset.or(utc)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, format: Option<&str>) -> String {
        Time::parse(text.as_bytes(), format).map_or("none".to_owned(), |time| time.to_string())
    }

    #[test]
    fn every_byte_is_accounted_for() {
        for (text, format, expected) in [
            ("2024-01-31 9:00:00 p.m.", None, "2024-01-31T21:00:00"),
            ("2024/1/31 12:05\u{202f}AM", None, "2024-01-31T00:05:00"),
            ("2024-01-31T23:59:60.25-05:30", None, "2024-01-31T23:59:59.25-05:30"),
            ("[31/Jan/2024:10:05:03 +0000]", None, "2024-01-31T10:05:03Z"),
            ("31 Jan 2024 10:05 CET", None, "2024-01-31T10:05:00"),
            ("20240131T0900Z", None, "2024-01-31T09:00:00Z"),
            ("31.01.2024 9:30 pm", Some("%d.%m.%Y"), "2024-01-31T21:30:00"),
            ("31.01.2024 09:30:15", Some("%d.%m.%Y %H"), "2024-01-31T09:30:15"),
            ("86400.5", Some("%s"), "1970-01-02T00:00:00.5Z"),
            ("2024-01-31 9:00 nachm.", None, "none"),
            ("2024-01-31 13:00 am", None, "none"),
            ("2024-01-31 to 2024-02-02", None, "none"),
            ("2024-01-31 25:00", None, "none"),
            ("31.01.2024 BC", Some("%d.%m.%Y"), "none"),
        ] {
            assert_eq!(read(text, format), expected, "{text}");
        }
    }

    #[test]
    fn zones_count_only_if_both_times_have_one() {
        let time = |text: &str| Time::parse(text.as_bytes(), None).unwrap();
        let evening = time("2024-01-31T23:30-05:00");
        assert!(evening.compare(&time("2024-02-01")).is_lt());
        assert!(evening.compare(&time("2024-02-01T04:30Z")).is_eq());
        assert!(evening.compare(&time("2024-02-01T04:29Z")).is_gt());
    }
}
