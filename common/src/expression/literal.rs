//! Sizes, and times that count from now.

use crate::decimal::Decimal;

/// The bytes that a size stands for. `128MB` counts in thousands; `128MiB` and `128M` in 1,024s.
///
/// A small letter alone, as in `10k`, is no size: people write amounts of money so.
pub fn size(text: &str) -> Option<Decimal> {
    let figures = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = &text[figures.len()..];
    let (power, base) = match unit.to_ascii_uppercase().as_bytes() {
        b"B" => (0, 1),
        [prefix, rest @ ..] => {
            let base = match rest {
                b"B" => 1000,
                b"IB" => 1024,
                b"" if unit.as_bytes() == [*prefix] => 1024,
                _ => return None,
            };
            (1 + b"KMGTPE".iter().position(|known| known == prefix)? as u32, base)
        }
        [] => return None,
    };
    let mut bytes = Decimal::parse(figures.trim_end().as_bytes())?;
    bytes *= &Decimal::from(i64::pow(base, power));
    bytes.trim(0);
    Some(bytes)
}

/// The seconds from now to a time such as `now` or `now-90d`.
pub(super) fn seconds_from_now(text: &str) -> Option<i64> {
    let compact = text.replace(' ', "").to_lowercase();
    let shift = compact.strip_prefix("now")?;
    if shift.is_empty() {
        return Some(0);
    }
    let units = [('h', 3600), ('d', 24 * 3600), ('w', 7 * 24 * 3600)];
    let (count, seconds) =
        units.into_iter().find_map(|(unit, seconds)| Some((shift.strip_suffix(unit)?, seconds)))?;
    Some(i64::from(count.parse::<i32>().ok().filter(|_| count.starts_with(['+', '-']))?) * seconds)
}
