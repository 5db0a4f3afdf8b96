//! A short cut for lines that differ from an earlier one only in their values, as those of a log do.
//!
//! The parser has read that earlier line. Another that has the same bytes between its values has the
//! same keys in the same places, so only its values are left to check. Whatever is not plain about
//! them goes back to the parser.

use jiter::Jiter;
use pathroll_common::simd::Padded;

use crate::source::parsed::{Cell, CellKind};

/// The shape of a line that the parser has read.
#[derive(Default)]
pub struct Template<'a> {
    steps: Vec<Step<'a>>,
    /// What follows the last value. A template that fits no line has nothing there.
    end: &'a [u8],
}

/// One value, and all that stands between it and the one before.
struct Step<'a> {
    before: Padded<'a>,
    usage: Usage,
}

/// What a job wants of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Nothing,
    /// Some keys within it, where it is an object.
    Inner,
    /// Itself, in this slot.
    Slot(usize),
}

/// Where the parser has found a value that it did not step into.
pub struct Found {
    pub start: usize,
    pub end: usize,
    pub usage: Usage,
}

impl<'a> Template<'a> {
    pub fn new(line: Padded<'a>, values: &[Found]) -> Self {
        let mut done = 0;
        let steps = values.iter().map(|&Found { start, end, usage }| Step {
            before: line.slice(std::mem::replace(&mut done, end), start),
            usage,
        });
        Self { steps: steps.collect(), end: &line.bytes()[done..] }
    }

    /// Fills the cells of a record, if its line has this shape. If not, some may be filled.
    #[inline(always)]
    pub fn read(&self, line: Padded<'a>, cells: &mut [Cell<'a>]) -> Option<()> {
        let mut rest = line;
        for Step { before, usage } in &self.steps {
            rest = rest.strip_prefix(*before)?;
            let (cell, len) = match plain_value(rest) {
                Some(plain) => plain,
                None if *usage == Usage::Nothing => (Cell::default(), skip(rest.bytes())?),
                None => return None,
            };
            if let Usage::Slot(slot) = usage {
                cells[*slot] = cell;
            }
            rest = rest.slice(len, rest.len());
        }
        (!self.end.is_empty() && rest.bytes().iter().eq(self.end)).then_some(())
    }
}

/// The value at the start of a text and its length, if it is a string with no escape, a number with
/// no exponent, or `null`.
#[inline(always)]
fn plain_value(text: Padded) -> Option<(Cell, usize)> {
    match text.bytes() {
        [b'"', ..] => {
            let inside = text.slice(1, text.len());
            let len = inside.count_unquoted()?;
            let cell = Cell { text: inside.slice(0, len), kind: CellKind::Text };
            (inside.bytes().get(len) == Some(&b'"')).then_some((cell, len + 2))
        }
        [b'n', b'u', b'l', b'l', ..] => Some((Cell { kind: CellKind::Text, ..Cell::default() }, 4)),
        bytes => {
            let digits_from = |start: usize| {
                let count = text.slice(start, text.len()).count_digits()?;
                (count > 0).then_some(start + count)
            };
            let start = usize::from(*bytes.first()? == b'-');
            let mut len = digits_from(start)?;
            if bytes[start] == b'0' && len > start + 1 {
                return None;
            } else if bytes.get(len) == Some(&b'.') {
                len = digits_from(len + 1)?;
            }
            let cell = Cell { text: text.slice(0, len), kind: CellKind::Number };
            (bytes.get(len)? | 0x20 != b'e').then_some((cell, len))
        }
    }
}

/// The length of any value at the start of a text.
#[inline(never)]
fn skip(text: &[u8]) -> Option<usize> {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    json.next_skip().ok().map(|()| json.current_index())
}
