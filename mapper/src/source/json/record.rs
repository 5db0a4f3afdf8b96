//! Gets the wanted values from one line. The others are checked, but never built.

use bumpalo::Bump;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use pathroll_common::escape::quote;
use pathroll_common::path::PathRules;
use pathroll_common::simd::Padded;
use pathroll_evaluator::value::Fault;

use super::keys::WantedKeys;
use super::template::{Found, Template, Usage};
use crate::source::parsed::{Cell, CellKind};

/// Why a line is no record.
enum Flaw {
    Syntax(JiterError),
    NoObject,
    RepeatedKey,
}

impl From<JiterError> for Flaw {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

/// After a line has given a template, so many that do not fit it have to pass before the next does.
const MISFITS: u32 = 16;

/// Reads some lines that all lie in one buffer.
pub struct RecordReader<'a> {
    keys: &'a WantedKeys,
    paths: &'a PathRules,
    /// Holds the texts that the lines do not spell.
    arena: &'a Bump,
    template: Template<'a>,
    misfits: u32,
    found: Vec<Found>,
}

impl<'a> RecordReader<'a> {
    pub fn new(keys: &'a WantedKeys, paths: &'a PathRules, arena: &'a Bump) -> Self {
        Self { keys, paths, arena, template: Template::default(), misfits: 0, found: Vec::new() }
    }

    /// Fills the cells of a record from its line.
    #[inline(always)]
    pub fn read(&mut self, line: Padded<'a>, cells: &mut [Cell<'a>]) -> Result<(), Fault> {
        self.template.read(line, cells).map_or_else(|| self.parse(line, cells), Ok)
    }

    #[inline(never)]
    fn parse(&mut self, line: Padded<'a>, cells: &mut [Cell<'a>]) -> Result<(), Fault> {
        cells.fill(Cell::default());
        self.found.clear();
        let (json, found) = (Jiter::new(line.bytes()).with_allow_inf_nan(), &mut self.found);
        let mut parser = Parser { json, line, paths: self.paths, arena: self.arena, cells, found };
        parser.record(self.keys).map_err(|flaw| complain(line.bytes(), &flaw))?;
        // A template knows nothing of an object that is wanted both whole and in its parts.
        if self.misfits.is_multiple_of(MISFITS)
            && cells.iter().all(|cell| cell.kind != CellKind::Nested)
        {
            self.template = Template::new(line, &self.found);
        }
        self.misfits += 1;
        Ok(())
    }
}

#[cold]
fn complain(line: &[u8], flaw: &Flaw) -> Fault {
    let problem = match flaw {
        Flaw::NoObject => "is no JSON object".to_owned(),
        Flaw::RepeatedKey => "has one of the job's keys twice".to_owned(),
        Flaw::Syntax(error) => match error.error_type {
            JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
                "is nested deeper than the limit of 200 levels".to_owned()
            }
            ref what => format!("is no JSON: {what} at byte {}", error.index + 1),
        },
    };
    Fault::bad(format!("{} {problem}", quote(line)))
}

struct Parser<'a, 'r> {
    json: Jiter<'a>,
    line: Padded<'a>,
    paths: &'r PathRules,
    arena: &'a Bump,
    cells: &'r mut [Cell<'a>],
    found: &'r mut Vec<Found>,
}

impl<'a> Parser<'a, '_> {
    #[inline(always)]
    fn record(&mut self, keys: &WantedKeys) -> Result<(), Flaw> {
        if self.json.peek()? != Peek::Object {
            return Err(Flaw::NoObject);
        }
        self.object(keys)?;
        Ok(self.json.finish()?)
    }

    fn object(&mut self, keys: &WantedKeys) -> Result<(), Flaw> {
        let mut next = self.json.known_object()?.map(|key| keys.find(key));
        while let Some(wanted) = next {
            let peek = self.json.peek()?;
            let start = self.json.current_index();
            match wanted {
                Some(key) if peek == Peek::Object && !key.inner.is_empty() => {
                    self.object(&key.inner)?;
                    key.slot.map_or(Ok(()), |slot| {
                        self.set(slot, self.since(start, CellKind::Nested))
                    })?;
                }
                _ => {
                    let usage = wanted
                        .map_or(Usage::Nothing, |key| key.slot.map_or(Usage::Inner, Usage::Slot));
                    match usage {
                        Usage::Slot(slot) => {
                            let cell = self.value(peek)?;
                            self.set(slot, cell)?
                        }
                        _ => self.skip(peek)?,
                    }
                    self.found.push(Found { start, end: self.json.current_index(), usage });
                }
            }
            next = self.json.next_key()?.map(|key| keys.find(key));
        }
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, cell: Cell<'a>) -> Result<(), Flaw> {
        let old = std::mem::replace(&mut self.cells[slot], cell);
        if old.kind == CellKind::Absent { Ok(()) } else { Err(Flaw::RepeatedKey) }
    }

    /// The text from `start` up to where the parser is.
    #[inline(always)]
    fn since(&self, start: usize, kind: CellKind) -> Cell<'a> {
        Cell { text: self.line.slice(start, self.json.current_index()), kind }
    }

    #[inline(always)]
    fn skip(&mut self, peek: Peek) -> Result<(), JiterError> {
        match peek {
            Peek::String => self.json.known_bytes().map(drop),
            _ => self.json.known_skip(peek),
        }
    }

    #[inline(always)]
    fn value(&mut self, peek: Peek) -> Result<Cell<'a>, JiterError> {
        let start = self.json.current_index();
        self.skip(peek)?;
        let kind = match peek {
            Peek::String => return self.string(start),
            Peek::Null | Peek::NaN => {
                return Ok(Cell { kind: CellKind::Text, ..Cell::default() });
            }
            Peek::Array => return Ok(self.array(start)),
            Peek::True | Peek::False => CellKind::Text,
            Peek::Object => CellKind::Nested,
            _ => CellKind::Number,
        };
        Ok(self.since(start, kind))
    }

    #[inline(always)]
    fn string(&self, start: usize) -> Result<Cell<'a>, JiterError> {
        let quoted = self.since(start, CellKind::Text).text;
        let mut text = quoted.slice(1, quoted.len() - 1);
        if text.places_of(*b"\\").next().is_some() {
            text = self.keep(&unescaped(text.bytes())?);
        }
        Ok(Cell { text, kind: CellKind::Text })
    }

    fn array(&self, start: usize) -> Cell<'a> {
        let whole = self.since(start, CellKind::Nested);
        let Ok(items) = strings(whole.text.bytes()) else { return whole };
        let mut path = Vec::new();
        self.paths.join_segments(items.iter().map(Vec::as_slice), &mut path);
        Cell { text: self.keep(&path), kind: CellKind::List }
    }

    fn keep(&self, text: &[u8]) -> Padded<'a> {
        Padded::from(&*self.arena.alloc_slice_copy(text))
    }
}

/// The items of an array, if all are strings. `null` is an empty one.
fn strings(array: &[u8]) -> Result<Vec<Vec<u8>>, JiterError> {
    let (mut json, mut items) = (Jiter::new(array), Vec::new());
    let mut next = json.next_array()?;
    while let Some(peek) = next {
        items.push(match peek {
            Peek::Null => json.known_null().map(|()| Vec::new())?,
            _ => unescaped(json.next_bytes()?)?,
        });
        next = json.array_step()?;
    }
    Ok(items)
}

/// What a string stands for, without its quotes. Servers log bytes that are not UTF-8 as they are, and
/// the parser would refuse those.
fn unescaped(text: &[u8]) -> Result<Vec<u8>, JiterError> {
    let mut bytes = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let quoted = ["\"", chunk.valid(), "\""].concat();
        bytes.extend_from_slice(Jiter::new(quoted.as_bytes()).next_str()?.as_bytes());
        bytes.extend_from_slice(chunk.invalid());
    }
    Ok(bytes)
}
