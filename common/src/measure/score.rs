//! Numbers as text whose byte order is their order, or the reverse. The text ends by itself: it
//! is a class, the power of ten in two digits of base 64, the digits, and a terminator.

use crate::decimal::Decimal;

/// Less a digit, this is the digit that it has to nine.
const MIRROR: u64 = u64::from_le_bytes([b'0' + b'9'; 8]);

/// Appends the text of a number.
#[inline]
pub fn write_score(score: &Decimal, ascending: bool, out: &mut Vec<u8>) {
    write_score_within(u64::MAX, score, ascending, out);
}

/// The same, unless the text is seen to sort behind `bar`, which is eight bytes of another as a
/// number. Says whether it was appended.
#[inline(always)]
pub fn write_score_within(bar: u64, score: &Decimal, ascending: bool, out: &mut Vec<u8>) -> bool {
    score.with_digits(
        #[inline(always)]
        |negative, digits| {
            let Some(last) = digits.bytes().iter().rposition(|&digit| digit != b'0') else {
                out.push(b'1');
                return true;
            };
            let power = (2048 + digits.len() - score.places() as usize) as u16;
            let largest_first = negative == ascending;
            let (class, power, terminator) =
                if largest_first { (b'0', 4095 - power, b'~') } else { (b'2', power, b'!') };
            let head = [class, b'0' + (power >> 6) as u8, b'0' + (power & 63) as u8];
            let eight_from = |at| {
                let word = u64::from_le_bytes(*digits.window(at).expect("padded digits"));
                if largest_first { MIRROR.wrapping_sub(word) } else { word }.to_le_bytes()
            };
            // With zeros for all that follows the digits, which can only sort it earlier.
            let first_digits =
                u64::from_be_bytes(eight_from(0)) & !(u64::MAX >> 8).unbounded_shr(8 * last as u32);
            if u64::from_be_bytes([head[0], head[1], head[2], 0, 0, 0, 0, 0]) | first_digits >> 24
                > bar
            {
                return false;
            }
            out.extend_from_slice(&head);
            let (start, end) = (out.len(), out.len() + last + 1);
            while out.len() < end {
                out.extend_from_slice(&eight_from(out.len() - start));
            }
            out.truncate(end);
            out.push(terminator);
            true
        },
    )
}
