//! Finds the header among the first rows, and the titles above it.
//!
//! A row is a header if some rule in [`HEADER`] holds and none in [`RECORD`], and a record if it is
//! the other way round. If both kinds hold, or neither, the user is asked.

use bstr::ByteSlice;
use pathroll_common::plan::{Heading, PathColumn};
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;

use super::row::{self, Row};

/// A header is among so many first rows.
pub const SEARCHED: usize = 20;

/// One proof that a row is a header, or that it is a record.
struct Rule {
    reason: &'static str,
    holds: fn(&Candidate) -> bool,
}

const HEADER: [Rule; 3] = [
    // `id,path` or, with `--sum size`, `name,size`.
    Rule {
        reason: "it names the path, or a column that the job asks for",
        holds: |row| row.names_a_column(),
    },
    // `Q1` above 5 with `--sum 2`. As a record it would be bad.
    Rule {
        reason: "it has no number in a column that is added up",
        holds: |row| {
            row.any(|cell| cell.is_summed && cell.below == ValueKind::Numbers && cell.differs())
        },
    },
    // `id` above 18. `A17` could be one more id.
    Rule {
        reason: "it has a word above numbers or times",
        holds: |row| row.any(|cell| cell.differs() && !cell.text.iter().any(u8::is_ascii_digit)),
    },
];

const RECORD: [Rule; 4] = [
    // 17 above 5. But years and the numbers of months may name columns.
    Rule {
        reason: "the first line has a number or a time, as those below it do",
        holds: |row| {
            !row.counts_up()
                && row.any(|cell| cell.own.is_value() && !cell.differs() && !cell.is_lone_year())
        },
    },
    // `de/by` above `fr/idf`. But `Folder/File` above `/a/b` is spelled otherwise than the paths.
    Rule {
        reason: "the first line has a path, as those below it do",
        holds: |row| {
            row.any(|cell| {
                cell.is_nested(cell.text)
                    && (row.below.is_empty() || cell.others().any(|it| cell.is_nested(it)))
            })
        },
    },
    // `Books` above `Books/Fiction`, or `ann` above another `ann`.
    Rule {
        reason: "a value of the first line comes again below it",
        holds: |row| {
            row.any(|cell| {
                cell.own == ValueKind::Text && cell.others().any(|other| cell.is_or_holds(other))
            })
        },
    },
    // `.gitignore`, or `README.md` above `docs/a.md`.
    Rule {
        reason: "the first line has the name of a file",
        holds: |row| {
            let suffix =
                |text: &'_ [u8]| text.rsplit_once_str(".").map(|(_, suffix)| suffix.to_vec());
            let is_file = |cell: &Cell| {
                suffix(cell.text).is_some()
                    && cell.others().any(|it| suffix(it) == suffix(cell.text))
            };
            row.any(|cell| cell.text.starts_with(b".") || is_file(cell))
        },
    },
];

/// What the first rows are. A header and a doubt come with their index; the rows above are titles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Header(usize, &'static str),
    Records(&'static str),
    Doubt(usize),
    /// The first row looks like a title, but no header follows.
    TitleAlone,
}

/// What the job says of a header.
#[derive(Clone, Copy)]
pub struct Clues<'a> {
    pub heading: &'a Heading,
    pub needs: &'a Needs,
    pub separator: &'a [u8],
}

/// The names that `--columns` gives, in lower case.
pub fn listed_names(heading: &Heading) -> Option<Vec<Vec<u8>>> {
    Some(heading.columns.as_ref()?.iter().map(|name| name.to_lowercase().into_bytes()).collect())
}

impl Clues<'_> {
    /// Judges the first rows. If the user has said that there is a header, it is `forced`.
    pub fn judge(self, rows: &[Row], forced: bool) -> Verdict {
        let lengths = || rows.iter().map(|row| row.cells.len());
        let usual = row::mode(lengths().filter(|&len| len >= self.needs.width()))
            .or_else(|| row::mode(lengths()));
        let Some((usual, _)) = usual else { return Verdict::Records("there are no lines") };
        let width = rows.last().map_or(usual, |last| usual.max(last.cells.len().min(2)));
        let is_ragged = |row: &Row| row.cells.len() != width;
        let is_title = |row: &&Row| {
            !self.has_rooted_path(row)
                && (is_ragged(row) || (width > 1 && row.filled().count() == 1))
        };
        let first = Some(rows.iter().take_while(is_title).count())
            .filter(|&first| first < SEARCHED.min(rows.len()))
            .unwrap_or(0);
        let verdict = |index: usize| {
            Candidate::new(self, &rows[index], &rows[index + 1..], width).verdict(index)
        };

        // A row that names what is asked for may stand below any row that has fewer cells, or that
        // would be bad as a record.
        let is_below_titles = |&index: &usize| {
            let cells = rows[index].filled().count();
            let is_summed = |name: &[u8]| {
                self.needs
                    .amounts
                    .iter()
                    .any(|it| name.eq_ignore_ascii_case(it.as_str().as_bytes()))
            };
            let is_bad =
                |row: &Row| {
                    rows[index].cells.iter().zip(&row.cells).any(|(name, cell)| {
                        is_summed(name) && ValueKind::of(cell) == ValueKind::Text
                    })
                };
            let is_above = |row: &Row| {
                is_title(&row)
                    || ((row.filled().count() < cells || is_bad(row)) && !self.has_rooted_path(row))
            };
            (cells >= width.min(2) || rows.len() == 1) && rows[..index].iter().all(is_above)
        };
        let places = || (0..SEARCHED.min(rows.len())).filter(is_below_titles);
        let is_header = |verdict: &Verdict| matches!(verdict, Verdict::Header(..));
        let named = places()
            .filter(|&index| rows[index].filled().any(|cell| self.needs.is_name(cell)))
            .map(verdict)
            .find(is_header);
        match named.unwrap_or_else(|| verdict(first)) {
            header @ Verdict::Header(..) => header,
            // Some programs end each record with a delimiter, but not the header.
            _ if first > 0
                && rows[first - 1].cells.len() + 1 == width
                && width > 2
                && is_header(&verdict(first - 1)) =>
            {
                verdict(first - 1)
            }
            _ if forced => Verdict::Header(first, ""),
            Verdict::Records(_) if first > 0 && !is_ragged(&rows[0]) => match verdict(0) {
                Verdict::Header(..) => Verdict::TitleAlone,
                other => other,
            },
            other => other,
        }
    }

    fn has_rooted_path(&self, row: &Row) -> bool {
        row.filled().any(|cell| cell.starts_with(self.separator))
    }
}

/// A row that may be the header, and the rows below it.
struct Candidate<'a> {
    clues: Clues<'a>,
    row: &'a Row,
    below: Vec<&'a Row>,
}

/// One cell of a candidate that is not missing.
struct Cell<'a> {
    candidate: &'a Candidate<'a>,
    column: usize,
    text: &'a [u8],
    own: ValueKind,
    /// What its column holds below it.
    below: ValueKind,
    is_summed: bool,
}

impl<'a> Candidate<'a> {
    fn new(clues: Clues<'a>, row: &'a Row, below: &'a [Row], width: usize) -> Self {
        // A later copy of the row says nothing about it.
        let below =
            below.iter().filter(|other| other.cells != row.cells && other.cells.len() >= width);
        Self { clues, row, below: below.collect() }
    }

    fn verdict(&self, index: usize) -> Verdict {
        let Clues { heading, needs, .. } = self.clues;
        let names = self.row.names();
        let is_asked = needs.named().next().is_some()
            && needs.named().all(|name| names.contains(&name.as_str().into()));
        if self.clues.has_rooted_path(self.row) {
            return Verdict::Records("the first line has a path");
        } else if listed_names(heading).map_or(is_asked, |listed| listed == names || is_asked) {
            // The options allow no other reading.
            return Verdict::Header(index, "it names the columns that the job asks for");
        }
        let proof =
            |rules: &[Rule]| rules.iter().find(|rule| (rule.holds)(self)).map(|rule| rule.reason);
        match (proof(&HEADER), proof(&RECORD)) {
            (Some(reason), None) => Verdict::Header(index, reason),
            (None, Some(reason)) => Verdict::Records(reason),
            _ => Verdict::Doubt(index),
        }
    }

    fn any(&self, test: impl Fn(&Cell) -> bool) -> bool {
        let cell = |(column, text): (usize, &'a Vec<u8>)| Cell {
            candidate: self,
            column,
            text,
            own: ValueKind::of(text),
            below: ValueKind::of_column(self.below.iter().map(|row| row.cell(column))),
            is_summed: self
                .clues
                .needs
                .amounts
                .iter()
                .any(|name| name.number() == Some(column + 1)),
        };
        self.row
            .cells
            .iter()
            .enumerate()
            .map(cell)
            .any(|cell| cell.own != ValueKind::Missing && test(&cell))
    }

    /// The word `path` is a name only above the paths. Elsewhere it could be a value, like `road`.
    fn names_a_column(&self) -> bool {
        let Clues { needs, .. } = self.clues;
        let has_paths =
            |cell: &Cell| cell.others().any(|other| other.contains_str(self.clues.separator));
        let is_paths = |cell: &Cell| match &needs.path {
            PathColumn::Named(name) if name.number().is_some() => {
                name.number() == Some(cell.column + 1)
            }
            _ => has_paths(cell) || !self.any(has_paths),
        };
        self.any(|cell| {
            needs.is_name(cell.text) && (!cell.text.eq_ignore_ascii_case(b"path") || is_paths(cell))
        })
    }

    /// Whether its numbers are such as 1, 2, 3.
    fn counts_up(&self) -> bool {
        let numbers: Vec<u32> =
            self.row.filled().filter_map(|cell| cell.to_str().ok()?.parse().ok()).collect();
        numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1))
    }
}

impl Cell<'_> {
    fn others(&self) -> impl Iterator<Item = &[u8]> {
        self.candidate.below.iter().map(|row| row.cell(self.column))
    }

    /// Whether it stands above numbers or times, and is not one of them.
    fn differs(&self) -> bool {
        self.below.is_value() && self.own != self.below
    }

    fn is_lone_year(&self) -> bool {
        let is_year = |text: &[u8]| matches!(text, [b'1', b'9', _, _] | [b'2', b'0', _, _]);
        is_year(self.text) && self.others().next().is_some() && !self.others().take(10).all(is_year)
    }

    /// Whether a text is a path of several segments that does not start with the separator.
    fn is_nested(&self, text: &[u8]) -> bool {
        text.find(self.candidate.clues.separator).is_some_and(|at| at > 0)
    }

    /// Whether another text is the same as this one, or a path below it.
    fn is_or_holds(&self, other: &[u8]) -> bool {
        other
            .strip_prefix(self.text)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(self.candidate.clues.separator))
    }
}
