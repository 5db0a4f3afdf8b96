//! The rows of a roll-up as columns that conditions and expressions can name.

use std::borrow::Cow;

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{JOIN, quote, quote_key, reescape};
use pathroll_common::measure::{Answer, Cell};
use pathroll_common::path::path_start;
use pathroll_common::plan::{Extra, Reading, Scan};
use pathroll_common::result::{ResultRows, SCOPES, Shape};
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::scope::Scope;
use pathroll_evaluator::value::time::read_times;
use pathroll_evaluator::value::{Fault, ValueKind};

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum RowColumn {
    /// A measure, and one of its cells. Without one, it is the cell that is being worked on.
    Measure(usize, Option<usize>),
    Group(usize),
    Path,
    Depth,
    Parent,
    Name,
}

impl RowColumn {
    /// The column that `--with` adds, unless that is the shares.
    pub fn of(extra: Extra) -> Option<Self> {
        match extra {
            Extra::Depth => Some(Self::Depth),
            Extra::Parent => Some(Self::Parent),
            Extra::Name => Some(Self::Name),
            Extra::Share => None,
        }
    }

    pub fn kind(self, shape: &Shape) -> ValueKind {
        match self {
            Self::Measure(index, _) if shape.measures[index].answer == Answer::Text => {
                ValueKind::Text
            }
            Self::Measure(..) | Self::Depth => ValueKind::Numbers,
            Self::Group(_) => ValueKind::Missing,
            Self::Path | Self::Parent | Self::Name => ValueKind::Text,
        }
    }
}

/// The names in the rows of one shape.
pub struct RowColumns {
    pub shape: Shape,
    pub meanings: Vec<RowColumn>,
    columns: Columns,
    scan: Scan,
}

impl RowColumns {
    /// Measures come first, so a number means a measure, and a measure hides any other name.
    pub fn new(shape: Shape, now: Option<Time>) -> Self {
        let measures = || shape.measures.iter().map(|it| &it.name).zip(0..);
        let mut all: Vec<_> =
            measures().map(|(name, at)| (name.clone(), RowColumn::Measure(at, None))).collect();
        for (scope, suffix) in SCOPES.iter().enumerate() {
            all.extend(measures().map(|(name, at)| {
                (format!("{name}{suffix}"), RowColumn::Measure(at, Some(scope)))
            }));
        }
        all.extend(shape.groups.iter().cloned().zip((0..).map(RowColumn::Group)));
        all.push(("path".to_owned(), RowColumn::Path));
        all.extend(
            [Extra::Depth, Extra::Parent, Extra::Name]
                .map(|it| Some(it.to_string()).zip(RowColumn::of(it)))
                .into_iter()
                .flatten(),
        );

        let (mut names, mut meanings) = (Vec::new(), Vec::new());
        for (name, meaning) in all {
            let name = name.to_lowercase().into_bytes();
            if !names.contains(&name) {
                names.push(name);
                meanings.push(meaning);
            }
        }
        let kinds = meanings.iter().map(|it| it.kind(&shape)).collect();
        let columns = Columns {
            kinds,
            are_escaped: true,
            are_typed: true,
            ..Columns::new(names, Some(meanings.len()))
        };
        let scan = Scan { now, ..Scan::bare(Reading::default(), shape.paths.clone()) };
        Self { shape, meanings, columns, scan }
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::new(&self.scan, &self.columns)
    }

    /// Some rows, in which a measure's name alone means the cell with this index.
    pub fn batch<'r>(&'r self, rows: &'r ResultRows, scope: usize) -> RowBatch<'r> {
        RowBatch { columns: self, rows, scope, arena: Bump::new() }
    }
}

pub struct RowBatch<'r> {
    columns: &'r RowColumns,
    pub rows: &'r ResultRows,
    scope: usize,
    arena: Bump,
}

/// The cell for a text that may lack some escapes.
pub fn text_cell(text: Padded) -> Cell {
    let mut escaped = Vec::new();
    reescape(text, &mut escaped);
    if escaped.is_empty() { Cell::Missing } else { Cell::Text(escaped.into()) }
}

impl<'r> RowBatch<'r> {
    #[inline]
    pub fn cell(&self, column: RowColumn, row: usize) -> Cow<'r, Cell> {
        let RowColumn::Measure(measure, scope) = column else {
            return Cow::Owned(self.part_of_key(column, row));
        };
        Cow::Borrowed(&self.rows.cells(row, measure)[scope.unwrap_or(self.scope)])
    }

    fn part_of_key(&self, column: RowColumn, row: usize) -> Cell {
        let (paths, key, mut scratch) =
            (&self.columns.shape.paths, self.rows.keys.get(row), Vec::new());
        let (start, path) = (path_start(key), &key[path_start(key)..]);
        let text = match column {
            RowColumn::Depth => return Cell::count(paths.level(path) as u64),
            RowColumn::Group(index) => key[..start].split_str(&[JOIN]).nth(index),
            RowColumn::Parent => paths.parent(key, &mut scratch).map(|parent| &parent.key[start..]),
            RowColumn::Name if path != paths.root() => Some(paths.name(path)),
            _ => Some(path),
        };
        text.filter(|text| !text.is_empty()).map_or(Cell::Missing, |text| Cell::Text(text.into()))
    }
}

impl Batch for RowBatch<'_> {
    fn file(&self) -> usize {
        0
    }

    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        let mut text = Vec::new();
        let spell = |&row: &usize| {
            text.clear();
            self.cell(self.columns.meanings[column], row).write(&mut text);
            Padded::from(&*self.arena.alloc_slice_copy(&text))
        };
        Ok(wanted.iter().map(spell).collect())
    }

    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        wanted.iter().try_for_each(|&row| {
            out.push(match &*self.cell(self.columns.meanings[column], row) {
                Cell::Text(text) => Some(Decimal::parse(text).ok_or_else(|| {
                    Fault::bad(format!(
                        "{} at {} is not a number",
                        quote(text),
                        quote_key(self.rows.keys.get(row))
                    ))
                })?),
                cell => cell.number().cloned(),
            });
            Ok(())
        })
    }

    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        read_times(self.texts(column, wanted)?.into_iter(), None, column)
    }
}
