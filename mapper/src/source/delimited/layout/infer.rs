//! Infers a layout step by step. Each step sees only what the earlier ones have found.

use std::convert::Infallible;

use pathroll_common::context::Split;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::input::lines;
use pathroll_common::plan::{
    NO_DELIMITER, PathColumn, Reading, Scan, Surplus, TupleFields, delimiter_name,
};
use pathroll_common::{bail_data, data_error};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;
use pathroll_evaluator::value::bag::Bag;

use super::header::{self, Clues, Verdict};
use super::non_records::{Head, Prefilter, Recognizer};
use super::row::{self, Row};
use super::{delimiter, fields, known, numbers, path};
use crate::source::delimited::scan::{Dialect, declared_fields};
use crate::source::traits::{Finding, Request};

/// The records that settle a layout, if the sample has so many.
const ROWS: usize = 1000;

const GIVEN: &str = "the options say so";

/// How the lines of a job's input are read.
#[derive(Clone, Debug)]
pub struct Layout {
    pub reading: Reading,
    pub dialect: Dialect,
    pub head: Head,
    pub columns: Columns,
    /// The columns that the job reads, in order.
    pub used: Vec<usize>,
    /// The number of fields in a record; with `--ignore-rest`, the number that is used.
    pub width: usize,
    pub prefilter: Option<Prefilter>,
    /// The first records.
    pub records: Vec<Row>,
    /// Each choice with its reason.
    pub findings: Vec<Finding>,
    needs: Needs,
    separator: Vec<u8>,
}

impl Layout {
    /// Infers the layout of an input that starts with `text`. In a task, that is a split of it.
    pub fn infer(text: &[u8], request: &Request) -> Result<Self> {
        let Request { scan, reading, needs, folders, context, .. } = request;
        let split = context.split.as_ref();
        let separator = scan.paths.written_separator();
        let reading = &with_declared_fields(reading.clone(), text, split);
        let inference =
            Inference { text, scan, reading, needs, split, separator, findings: Vec::new() };
        let mut layout = inference.run().map_err(|error| match known::advice(text) {
            Some(advice) if reading.fields.delimiter.is_none() => error.with_advice(advice),
            _ => error,
        })?;
        layout.columns.folders = folders.clone();
        Ok(layout)
    }

    pub fn recognizer(&self) -> Recognizer<'_> {
        let Self { reading, dialect, head, columns, needs, separator, width, .. } = self;
        Recognizer { reading, dialect, head, columns, needs, separator, width: *width }
    }
}

/// A log in the W3C's format names its columns in a comment, and those names are the true ones.
fn with_declared_fields(mut reading: Reading, text: &[u8], split: Option<&Split>) -> Reading {
    let mut comments = lines(text).take_while(|line| line.is_empty() || line.starts_with(b"#"));
    if let Some(names) =
        comments.find_map(declared_fields).filter(|_| split.is_none() && !reading.pinned)
    {
        reading.fields.comment.get_or_insert("#".to_owned());
        (reading.heading.columns, reading.heading.has_header) = (Some(names), Some(false));
    }
    reading
}

struct Inference<'a> {
    text: &'a [u8],
    scan: &'a Scan,
    reading: &'a Reading,
    needs: &'a Needs,
    split: Option<&'a Split>,
    separator: &'a [u8],
    findings: Vec<Finding>,
}

impl Inference<'_> {
    fn run(mut self) -> Result<Layout> {
        let Self { reading, needs, separator, .. } = self;
        let is_access_log = self.scan.paths.options().request_line;
        let dialect = Dialect { is_access_log, ..Dialect::new(self.delimiter()?, &reading.fields) };
        let rows = row::rows(self.text, &dialect, if reading.pinned { 0 } else { ROWS });
        let (head, records) = self.head(rows, &dialect)?;
        let mut columns = self.columns(&head, &records, &dialect)?;
        let used = fields::used(&columns, columns.path.unwrap_or(0), needs);
        if reading.fields.surplus == Surplus::InPath && reading.fields.count.is_none() {
            fields::check_greedy(&records, &columns, &used)?;
        } else if reading.fields.surplus == Surplus::Ignored && !needs.whole_rows {
            columns.count = used.last().map(|last| last + 1);
        }
        let width = columns.count.unwrap_or(usize::MAX);
        let recognizer = Recognizer {
            reading,
            dialect: &dialect,
            head: &head,
            columns: &columns,
            needs,
            separator,
            width,
        };
        Ok(Layout {
            prefilter: recognizer.prefilter(),
            reading: reading.clone(),
            dialect,
            head,
            columns,
            used,
            width,
            records,
            findings: self.findings,
            needs: needs.clone(),
            separator: separator.to_vec(),
        })
    }

    /// One task's guess could differ from another's.
    fn guesses(&self) -> bool {
        !self.reading.pinned && self.split.is_none()
    }

    fn note(&mut self, subject: &'static str, choice: String, reason: &'static str) {
        self.findings.push(Finding { subject, choice, reason });
    }

    fn delimiter(&mut self) -> Result<u8> {
        if let Some(given) = self.reading.fields.delimiter {
            self.note("delimiter", delimiter_name(given), GIVEN);
            return Ok(given);
        }
        known::refuse(self.text)?;
        let shown = delimiter::infer(self.text, &self.reading.fields, self.separator, self.needs)?;
        if !self.guesses() && ![b',', NO_DELIMITER].contains(&shown) {
            bail_data!(
                "a task guesses no delimiter, and these lines have no commas between their fields; give --delimiter {}",
                delimiter_name(shown)
            );
        }
        let reason = match shown {
            NO_DELIMITER => "no character cuts the first lines into columns",
            _ => "it cuts the first lines into the most regular columns",
        };
        self.note("delimiter", delimiter_name(shown), reason);
        Ok(if self.guesses() { shown } else { b',' })
    }

    /// Parts the first rows into titles and header, and records.
    fn head(&mut self, mut rows: Vec<Row>, dialect: &Dialect) -> Result<(Head, Vec<Row>)> {
        let Self { needs, separator, .. } = *self;
        let heading = &self.reading.heading;
        let mut head = Head {
            titles: heading.titles.iter().filter_map(|line| Row::of(line, dialect)).collect(),
            header: heading.header_line.as_ref().and_then(|line| Row::of(line, dialect)),
        };
        rows.retain(|row| !head.titles.iter().any(|title| title.names() == row.names()));
        let verdict = match heading.has_header {
            Some(false) => Verdict::Records(GIVEN),
            _ if self.split.is_some_and(|split| split.starts_midway) => {
                Verdict::Records("the split starts midway")
            }
            given => Clues { heading, needs, separator }.judge(&rows, given.is_some()),
        };
        match verdict {
            Verdict::Records(reason) => self.note("header", "none".to_owned(), reason),
            Verdict::Header(index, reason) => {
                head.titles.extend(rows.drain(..index));
                let header = rows.remove(0);
                rows.retain(|row| row.names() != header.names());
                let reason = if heading.has_header.is_some() { GIVEN } else { reason };
                self.note("header", format!("line {}", header.line + 1), reason);
                head.header = Some(header);
            }
            Verdict::Doubt(index) => {
                let Row { raw, line, .. } = &rows[index];
                let comment = if raw.starts_with(b"#") { ", or --comment '#'" } else { "" };
                let doubt = data_error!(
                    "{} could be a header or a record; give --header or --no-header{comment}",
                    quote(raw)
                );
                return Err(doubt.at_line(line + 1));
            }
            Verdict::TitleAlone => bail_data!(
                "{} looks like a title, but no header follows; skip it with --title, or give --no-header if it is a record",
                quote(&rows[0].raw)
            ),
        }
        for title in &head.titles {
            self.note("title", quote(&title.raw), "it stands above the header");
        }
        Ok((head, rows))
    }

    /// The header's names if they serve the job, else those of `--columns`.
    fn names(&self, head: &Head) -> Vec<Vec<u8>> {
        let serves = |names: &Vec<Vec<u8>>| {
            self.needs
                .named()
                .all(|column| names.iter().any(|name| name == column.as_str().as_bytes()))
        };
        // Other tasks do not see this header, so it may not name anything.
        let is_shared = self.split.is_none() || self.reading.pinned;
        let written = head.header.as_ref().filter(|_| is_shared).map(Row::names);
        let listed = header::listed_names(&self.reading.heading);
        written.clone().filter(serves).or(listed).or(written).unwrap_or_default()
    }

    fn columns(&mut self, head: &Head, records: &[Row], dialect: &Dialect) -> Result<Columns> {
        let Self { reading, needs, .. } = *self;
        let names = self.names(head);
        let count =
            fields::count(records, head.header.as_ref(), names.len(), &reading.fields, needs);
        let named = Columns {
            are_escaped: self.scan.paths.options().escaped,
            is_split: self.split.is_some(),
            // A sample of nothing but titles, or of one long quoted field, says nothing.
            ..Columns::new(names, count.or((!self.text.trim_ascii().is_empty()).then_some(2)))
        };
        let path = self.path(head, records, &named)?;
        let evidence = if self.guesses() { records } else { &[] };
        let (mark, reason) = match reading.notation.decimal {
            Some(mark) => (mark, GIVEN),
            None => numbers::mark(evidence, &named, dialect.delimiter, needs),
        };
        if needs.numbers().next().is_some() {
            self.note("decimal mark", mark.to_string(), reason);
        }
        Ok(Columns {
            path,
            mark,
            currencies: numbers::currencies(evidence, &named, &reading.notation, needs)?,
            kinds: kinds(records, &named, needs),
            tuple_fields: self.tuple_fields(records, &named)?,
            ..named
        })
    }

    fn path(&mut self, head: &Head, records: &[Row], columns: &Columns) -> Result<Option<usize>> {
        let unshared = head.header.as_ref().filter(|_| !self.guesses());
        let (index, reason) = match &self.needs.path {
            PathColumn::Absent => return Ok(None),
            PathColumn::Named(column) => {
                (path::given(column, records, columns, self.separator)?, GIVEN)
            }
            PathColumn::Inferred => {
                let (index, reason) = path::infer(columns, unshared, self.needs)?;
                path::check(index, records, columns, self.separator).map(|()| (index, reason))?
            }
        };
        self.note("path", format!("column {}", index + 1), reason);
        Ok(Some(index))
    }

    /// A comma within a field makes a tuple look longer, so the shortest one is trusted.
    fn tuple_fields(&self, records: &[Row], columns: &Columns) -> Result<Option<TupleFields>> {
        let Some((column, given)) = &self.needs.bag else { return Ok(None) };
        let bag = columns.index(column)?;
        let mut widths = Vec::new();
        for bag in records.iter().filter_map(|row| Bag::new(row.cell(bag).into())) {
            let Ok(()) = bag.each_tuple(usize::MAX, |_, fields| {
                widths.push(fields.len());
                Ok::<_, Infallible>(())
            });
        }
        let shortest = widths.into_iter().min();
        Ok(given.or(shortest.map(TupleFields::Exactly)))
    }
}

/// What the records hold in each column. Where none is read as a number, that is all that tells a
/// later header from a record; otherwise only conditions need to know.
fn kinds(records: &[Row], columns: &Columns, needs: &Needs) -> Vec<ValueKind> {
    let count = if records.is_empty() || (needs.matched.is_empty() && !needs.amounts.is_empty()) {
        0
    } else {
        columns.count.unwrap_or(0)
    };
    (0..count)
        .map(|index| ValueKind::of_column(records.iter().map(|row| row.cell(index))))
        .collect()
}
