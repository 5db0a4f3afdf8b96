//! Times that are written as text.

use pathroll_common::escape::quote;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;

use super::fault::Fault;
use super::number::is_missing;

/// Reads the fields of a column, in this `format` if there is one. `None` is a missing value.
#[inline(always)]
pub fn read_times<'f>(
    fields: impl ExactSizeIterator<Item = Padded<'f>>,
    format: Option<&str>,
    column: usize,
) -> Result<Vec<Option<Time>>, Fault> {
    let mut times = Vec::with_capacity(fields.len());
    for field in fields {
        let text = field.bytes().trim_ascii();
        // Built in its place here, a date saves the copies that take most of `parse`'s time.
        if let (None, Some(date)) = (format, Time::parse_date(text)) {
            times.push(Some(date));
            continue;
        }
        let time = Time::parse(text, format);
        if time.is_none() && !is_missing(text) {
            let problem = match format {
                Some(format) => format!("does not fit --date-format '{format}'"),
                None => "is no ISO time; say how it is written, as in --date-format '%d/%m/%Y'"
                    .to_owned(),
            };
            return Err(Fault::bad(format!("{} in column {} {problem}", quote(text), column + 1)));
        }
        times.push(time);
    }
    Ok(times)
}
