//! A short cut for the usual regex of a log: runs of bytes with fixed text between them.
//!
//! It follows only the way that a backtracking matcher would try first, from the start of the line. If
//! that way leads to the end, it is the match. If not, the library decides.

use pathroll_common::simd::Padded;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::source::parsed::{Cell, CellKind};

pub struct Steps(Vec<Step>);

enum Step {
    Text(Vec<u8>),
    Run(Box<Run>),
    /// A group starts, or ends, whose cell has this slot.
    Open(usize),
    Close(usize),
    LineStart,
    LineEnd,
}

/// Some bytes of one class.
struct Run {
    is_member: [bool; 256],
    /// Bytes among which are all that a line can have outside the class, where they are so few.
    stops: Option<[u8; 4]>,
    min: usize,
    max: usize,
    is_greedy: bool,
    /// The text that comes next. Each way that does not go on with it fails at once.
    then: Vec<u8>,
}

impl Steps {
    /// The steps of a regex, if it is so simple. The cells are those of `groups`.
    pub fn new(regex: &str, groups: &[usize]) -> Option<Self> {
        let hir = ParserBuilder::new().unicode(false).utf8(false).build().parse(regex).ok()?;
        let mut steps = Self(Vec::new());
        steps.add(&hir, groups)?;
        let mut next_text = Vec::new();
        for step in steps.0.iter_mut().rev() {
            match step {
                Step::Text(text) => next_text.clone_from(text),
                Step::Run(run) => run.then = std::mem::take(&mut next_text),
                Step::LineStart | Step::LineEnd => next_text.clear(),
                Step::Open(_) | Step::Close(_) => {}
            }
        }
        Some(steps)
    }

    fn add(&mut self, hir: &Hir, groups: &[usize]) -> Option<()> {
        match hir.kind() {
            HirKind::Empty => {}
            HirKind::Literal(text) => self.0.push(Step::Text(text.0.to_vec())),
            HirKind::Look(Look::Start) => self.0.push(Step::LineStart),
            HirKind::Look(Look::End) => self.0.push(Step::LineEnd),
            HirKind::Class(_) => self.0.push(Run::step(hir, 1, Some(1), true)?),
            HirKind::Repetition(it) => self.0.push(Run::step(&it.sub, it.min, it.max, it.greedy)?),
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part, groups))?,
            HirKind::Capture(group) => {
                let slot = groups.iter().position(|&wanted| wanted == group.index as usize);
                self.0.extend(slot.map(Step::Open));
                self.add(&group.sub, groups)?;
                self.0.extend(slot.map(Step::Close));
            }
            HirKind::Look(_) | HirKind::Alternation(_) => return None,
        }
        Some(())
    }

    /// Fills the cells of a line, if the first way matches it. If not, some may be filled.
    #[inline]
    pub fn read<'a>(&self, line: Padded<'a>, cells: &mut [Cell<'a>]) -> Option<()> {
        let mut rest = line;
        for step in &self.0 {
            match step {
                Step::Text(text) => {
                    starts_with(rest.bytes(), text).then_some(())?;
                    rest = rest.slice(text.len(), rest.len());
                }
                Step::Run(run) => rest = rest.slice(run.len(rest)?, rest.len()),
                &Step::Open(slot) => cells[slot] = Cell { text: rest, kind: CellKind::Text },
                &Step::Close(slot) => {
                    let text = &mut cells[slot].text;
                    *text = text.slice(0, text.len() - rest.len());
                }
                Step::LineStart => (rest.len() == line.len()).then_some(())?,
                Step::LineEnd => rest.is_empty().then_some(())?,
            }
        }
        Some(())
    }
}

/// For texts of a byte or two, this is faster than a call.
#[inline(always)]
fn starts_with(text: &[u8], start: &[u8]) -> bool {
    text.len() >= start.len() && text.iter().zip(start).all(|(a, b)| a == b)
}

impl Run {
    fn step(class: &Hir, min: u32, max: Option<u32>, is_greedy: bool) -> Option<Step> {
        let ranges: Vec<_> = match class.kind() {
            HirKind::Class(Class::Bytes(class)) => {
                class.iter().map(|it| it.start()..=it.end()).collect()
            }
            HirKind::Literal(text) if let [byte] = text.0[..] => {
                std::iter::once(byte..=byte).collect()
            }
            _ => return None,
        };
        let is_member: [bool; 256] =
            std::array::from_fn(|byte| ranges.iter().any(|it| it.contains(&(byte as u8))));
        let mut stops =
            (0..=u8::MAX).filter(|&byte| !is_member[usize::from(byte)] && !b"\r\n".contains(&byte));
        let first = std::array::from_fn(|_| stops.next().unwrap_or(b'\n'));
        let (stops, max) =
            (stops.next().is_none().then_some(first), max.map_or(usize::MAX, |max| max as usize));
        Some(Step::Run(Box::new(Self {
            is_member,
            stops,
            min: min as usize,
            max,
            is_greedy,
            then: Vec::new(),
        })))
    }

    /// The bytes that it takes from the start of a text.
    #[inline(always)]
    fn len(&self, text: Padded) -> Option<usize> {
        let (bytes, reach) = (text.bytes(), text.slice(0, text.len().min(self.max)));
        let longest = match self.stops {
            Some(stops) => reach.places_of(stops).next(),
            None => reach.bytes().iter().position(|&byte| !self.is_member[usize::from(byte)]),
        };
        let mut lengths = self.min..longest.unwrap_or(reach.len()) + 1;
        let goes_on = |&len: &usize| starts_with(&bytes[len..], &self.then);
        if self.is_greedy { lengths.rfind(goes_on) } else { lengths.find(goes_on) }
    }
}

#[cfg(test)]
mod tests {
    use pathroll_common::pattern::compile_regex;

    use super::*;

    #[test]
    fn what_the_steps_match_is_what_the_library_does() {
        let parts = [
            "a", " ", ":", r"\S+", r"\S*?", "[^:]*", ".+", ".*?", r"\d{1,2}", " +", "a?", "[ab]",
            "$", "^",
        ];
        let (mut rng, mut matches) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..1500 {
            let mut some =
                || (0..rng.usize(..3)).map(|_| parts[rng.usize(..parts.len())]).collect::<String>();
            let text = format!("{}(({}){}){}", some(), some(), some(), some());
            let (regex, steps) =
                (compile_regex(&text, false).unwrap(), Steps::new(&text, &[2, 1]).unwrap());
            for _ in 0..30 {
                let line: Vec<_> =
                    (0..rng.usize(..8)).map(|_| b"aab :1\xff"[rng.usize(..7)]).collect();
                let mut cells = [Cell::default(); 2];
                if steps.read(line[..].into(), &mut cells).is_some() {
                    let found = regex.captures(&line).unwrap();
                    assert_eq!(
                        cells.map(|it| it.text.bytes()),
                        [&found[2], &found[1]],
                        "{text} on {line:?}"
                    );
                    matches += 1;
                }
            }
        }
        assert!(matches > 3000, "{matches}");
    }
}
