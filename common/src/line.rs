//! The lines between mapper and reducer: `key TAB cells TAB signature`.
//!
//! A roll-up has two cells for each measure, self and descendants. A signature such as
//! `@1cs:1k9zq` holds the format's version, a letter for each measure, and digests of the options
//! that two lines must share to be added up. Lines without one come from another program, and hold
//! plain sums.
//!
//! Format 2 is format 1 with a promise: somewhere among the lines, an end mark says how many there
//! are (see [`crate::end_mark`]). The two formats add up with each other.

use bstr::ByteSlice;

use crate::end_mark::Tally;
use crate::error::{Error, Result};
use crate::escape::quote;
use crate::measure::{MEASURES, MeasureKind, SUM, StateColumn, top::TOP};
use crate::{bail_data, data_error};

/// The version of lines that have no end mark, and of those that have one.
const VERSION: char = '1';
const COUNTED_VERSION: char = '2';

/// The last line of a mapper that failed after it wrote some: no later stage can mistake the
/// others for the whole.
pub const FAILED: &[u8] = b"\t@failed\n";

/// What a signature says beyond the measures' kinds. An empty digest stands for default options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Digests {
    /// Of the measures' arguments.
    pub arguments: String,
    /// Of the groups and the path options.
    pub keys: String,
    /// Of the currency signs that the numbers had.
    pub currencies: String,
}

/// Five characters that stand for `options`, or none if there are no options.
pub fn digest(options: &[String]) -> String {
    let hash = crc32fast::hash(options.join("\n").as_bytes());
    let digits = (0..5).filter_map(|place| char::from_digit(hash / 36_u32.pow(place) % 36, 36));
    digits.filter(|_| !options.is_empty()).collect()
}

/// Who wrote some lines, and so what their keys and cells are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Our mapper, which signs each line.
    Pathroll(Digests),
    /// Another program. Its keys are not escaped, and each cell is a number to add up.
    Foreign,
}

/// What the cells of a line mean.
pub struct Schema {
    /// Each measure's kind and parameter.
    pub measures: Vec<(&'static MeasureKind, String)>,
    /// Who wrote the lines.
    pub origin: Origin,
    /// A tab and the signature. Foreign lines have none.
    ending: Vec<u8>,
    /// The same in format 2.
    counted_ending: Vec<u8>,
    columns: Vec<Box<dyn StateColumn>>,
}

impl Schema {
    /// The schema of these measures, unless a parameter is invalid.
    pub fn new(measures: Vec<(&'static MeasureKind, String)>, origin: Origin) -> Option<Self> {
        let columns = measures
            .iter()
            .map(|(kind, parameter)| (kind.column)(parameter))
            .collect::<Option<_>>()?;
        let ending = match &origin {
            Origin::Foreign => String::new(),
            Origin::Pathroll(Digests { arguments, keys, currencies }) => {
                let kinds: String = measures
                    .iter()
                    .map(|(kind, parameter)| format!("{}{parameter}", kind.code))
                    .collect();
                format!("\t@{VERSION}{kinds}:{arguments}:{keys}:{currencies}")
                    .trim_end_matches(':')
                    .to_owned()
            }
        };
        let counted_ending = ending.replacen(VERSION, &COUNTED_VERSION.to_string(), 1).into_bytes();
        Some(Self { measures, origin, ending: ending.into_bytes(), counted_ending, columns })
    }

    /// The schema of lines that hold so many plain numbers.
    fn of_sums(columns: usize) -> Self {
        Self::new(vec![(&SUM, String::new()); columns], Origin::Foreign)
            .expect("sums have no parameter")
    }

    /// The schema that a line declares.
    pub fn of_line(line: &[u8]) -> Result<Self> {
        const MAX_COLUMNS: usize = 1024;
        let Some((_, last)) = line.rsplit_once_str("\t") else {
            bail_data!(
                "{} has no tab: expected the mapper's lines, or a key, a tab and numbers",
                quote(line)
            );
        };
        let cells = line.find_iter("\t").count();
        match last {
            b"@failed" => {
                bail_data!("the mapper failed, so its lines are incomplete; see its message")
            }
            _ if cells > MAX_COLUMNS => bail_data!("the line has more than {MAX_COLUMNS} cells"),
            [b'@', version @ b'3'..=b'9', ..] => {
                bail_data!(
                    "the line has format {}, from a newer pathroll; this one reads up to format {COUNTED_VERSION}",
                    char::from(*version)
                )
            }
            [b'@', ..] => Self::of_signature(last).ok_or_else(|| {
                data_error!("the signature {} is cut short or damaged", quote(last))
            }),
            _ => Ok(Self::of_sums(cells)),
        }
    }

    fn of_signature(signature: &[u8]) -> Option<Self> {
        let mut parts = signature
            .to_str()
            .ok()?
            .strip_prefix('@')?
            .strip_prefix([VERSION, COUNTED_VERSION])?
            .split(':');
        let mut measures: Vec<(&MeasureKind, String)> = Vec::new();
        for character in parts.next()?.chars() {
            match MEASURES.iter().copied().chain([&TOP]).find(|kind| kind.code == character) {
                Some(kind) => measures.push((kind, String::new())),
                None => measures.last_mut()?.1.push(character),
            }
        }
        let [arguments, keys, currencies] = [(); 3].map(|()| parts.next().unwrap_or("").to_owned());
        let whole = arguments.len() == 5 && keys.len() % 5 == 0 && currencies.len() % 5 == 0;
        let ranks = measures.iter().any(|(kind, _)| kind.code == TOP.code);
        let fits = measures.len() == 1 || (measures.len() > 1 && !ranks);
        Self::new(measures, Origin::Pathroll(Digests { arguments, keys, currencies }))
            .filter(|_| whole && fits)
    }

    /// Whether the lines are those of `rank`.
    pub fn is_rank(&self) -> bool {
        self.measures.first().is_some_and(|(kind, _)| kind.code == TOP.code)
    }

    /// The cells of a line for each measure: 2 in a roll-up, else 1.
    pub fn scopes(&self) -> usize {
        if self.origin != Origin::Foreign && !self.is_rank() { 2 } else { 1 }
    }

    /// An empty column for each measure.
    pub fn columns(&self) -> Vec<Box<dyn StateColumn>> {
        self.columns.iter().map(|column| column.fresh()).collect()
    }

    /// What follows a line's cells, in format 2 if the lines `are_counted`.
    pub fn ending(&self, are_counted: bool) -> &[u8] {
        if are_counted { &self.counted_ending } else { &self.ending }
    }

    /// A line's key, and its cells with the tabs between them. A mark has none.
    #[inline]
    pub fn split<'a>(
        &self,
        line: &'a [u8],
        tally: &mut Tally,
    ) -> Result<Option<(&'a [u8], &'a [u8])>> {
        let counted = || line.strip_suffix(&self.counted_ending[..]).inspect(|_| tally.seen += 1);
        let Some(line) = line.strip_suffix(&self.ending[..]).or_else(counted) else {
            return tally.take_mark(line).then_some(None).ok_or_else(|| self.mismatch(line));
        };
        Ok(Some(match memchr::memchr(b'\t', line) {
            Some(tab) => (&line[..tab], &line[tab + 1..]),
            None => (line, b""),
        }))
    }

    /// Says how a line differs from those of this schema.
    #[cold]
    pub fn mismatch(&self, line: &[u8]) -> Error {
        let other = match Self::of_line(line) {
            Ok(other) => other,
            Err(error) => return error,
        };
        let (ours, theirs) =
            (self.ending.trim_ascii().as_bstr(), other.ending.trim_ascii().as_bstr());
        let problem = match (&self.origin, &other.origin) {
            (Origin::Pathroll(a), Origin::Pathroll(b)) if a.arguments == b.arguments && a.keys == b.keys && a.currencies != b.currencies => {
                "these lines are in another currency than the earlier ones; currencies are never added (see --currency)".to_owned()
            }
            (Origin::Pathroll(_), Origin::Pathroll(_)) if ours != theirs => format!(
                "lines of two different jobs ({ours} and {theirs}): their measures, groups, path options or look-ups differ"
            ),
            (Origin::Pathroll(_), Origin::Foreign) => format!("{} lacks the signature {ours}: it is cut short, or not from the mapper", quote(line)),
            (Origin::Foreign, Origin::Pathroll(_)) => "this line is from the mapper, but an earlier one is not, or is cut short".to_owned(),
            (Origin::Foreign, Origin::Foreign) => format!("{} does not hold a key and {} number(s), separated by tabs", quote(line), self.measures.len()),
            (Origin::Pathroll(_), Origin::Pathroll(_)) => format!("{} is damaged: its cells do not fit its signature", quote(line)),
        };
        data_error!("{problem}")
    }
}
