//! Numbers as people read them.

use pathroll_common::decimal::Decimal;

/// Such as `1.5 GiB`.
pub fn as_size(bytes: &Decimal) -> String {
    let mut size = bytes.to_f64();
    for unit in ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] {
        if size.abs() < 1023.95 {
            return format!("{size:.*} {unit}", usize::from(unit != "B"));
        }
        size /= 1024.0;
    }
    format!("{size:.1} EiB")
}

/// With commas between the thousands.
pub fn grouped(number: &Decimal) -> String {
    let mut text = number.to_string();
    let (first, point) = (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
    (first + 1..point).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_never_round_up_to_1024_and_commas_skip_the_fraction() {
        assert_eq!(as_size(&Decimal::from((1 << 20) - 1)), "1.0 MiB");
        assert_eq!(grouped(&Decimal::parse(b"-123456.7890").unwrap()), "-123,456.7890");
    }
}
