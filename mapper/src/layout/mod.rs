//! A job's one layout, settled from its first lines. What is plain needs no option; what is
//! ambiguous is an error that names the option that decides it.

mod columns;
mod delimiter;
mod furniture;
mod header;
pub mod manifest;
mod needs;
mod numbers;
mod sample;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use clap::ValueEnum;
use pathroll_common::escape::{quote, to_text, unescape};
use pathroll_common::job::{ColumnName, DecimalMark, Job, ReadingFlags, Settings};
use pathroll_common::system::task;

pub use furniture::Furniture;

use crate::record::{Dialect, NO_DELIMITER, tuples};
use furniture::Suspects;
use header::{Clues, Verdict};
use needs::Needs;
use sample::Row;

/// The records that settle a layout, if the sample has so many.
const ROWS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Layout {
    pub flags: ReadingFlags,
    pub dialect: Dialect,
    /// The number of fields in a record; with `--ignore-rest`, the number that is used.
    pub width: usize,
    pub path: Option<usize>,
    /// The columns that the job reads, in order.
    pub used: Vec<usize>,
    /// The number of fields in a tuple of `--bag`, and whether the last takes surplus commas.
    pub tuple_fields: Option<usize>,
    pub tuples_are_greedy: bool,
    /// Whether a record in the sample spans lines, so that Hadoop must not split files.
    pub has_long_records: bool,
    /// The column that holds the path, or else the first.
    key: usize,
    /// The file that the sample is from.
    file: usize,
    needs: Needs,
    separator: Vec<u8>,
    titles: Vec<Row>,
    header: Option<Row>,
    /// The columns' names, in lower case.
    names: Vec<Vec<u8>>,
    suspects: Suspects,
    mark: DecimalMark,
    /// Signs, each for one column or for all.
    currencies: Vec<(Option<usize>, Vec<u8>)>,
}

impl Layout {
    /// Settles the layout from `sample`, the first lines of the file with this index.
    pub fn settle(job: &Job, sample: &[u8], file: usize) -> Result<Self> {
        let flags = &job.flags.reading;
        let needs = Needs::of(job);
        // One task's guess could differ from another's.
        let guesses = !flags.pinned && !task::is_task();
        let delimiter = match flags.delimiter {
            Some(delimiter) => delimiter,
            None => {
                refuse_json(sample)?;
                let shown = delimiter::settle(sample, job, &needs)?;
                if !guesses && ![b',', NO_DELIMITER].contains(&shown) {
                    bail!(
                        "a task guesses no delimiter, and these lines have no commas between their fields; give --delimiter {}",
                        delimiter::name(shown)
                    );
                }
                if guesses { shown } else { b',' }
            }
        };
        let dialect = Dialect::new(delimiter, flags);
        let row_of = |line: &String| {
            let mut text = Vec::new();
            unescape(line.as_bytes(), &mut text);
            Row::of(&text, &dialect)
        };
        let mut layout = Self {
            titles: flags.title.iter().filter_map(row_of).collect(),
            header: flags.header_line.as_ref().and_then(row_of),
            flags: flags.clone(),
            dialect,
            width: usize::MAX,
            path: None,
            used: Vec::new(),
            tuple_fields: job.flags.rank.tuple_fields.map(usize::from),
            tuples_are_greedy: job.flags.rank.tuple_fields.is_some(),
            has_long_records: false,
            key: needs
                .path
                .as_ref()
                .and_then(ColumnName::number)
                .map_or(usize::from(job.has_paths()), |number| number - 1),
            file,
            needs,
            separator: job.paths.written_separator().to_vec(),
            names: Vec::new(),
            suspects: Suspects::new([].into_iter()),
            mark: DecimalMark::Point,
            currencies: Vec::new(),
        };

        let mut rows = sample::rows(sample, &layout.dialect, if flags.pinned { 0 } else { ROWS });
        layout.has_long_records = rows.iter().any(|row| row.raw.find_byteset(b"\r\n").is_some());
        rows.retain(|row| !layout.titles.iter().any(|title| title.names() == row.names()));
        layout.settle_header(&mut rows, guesses)?;
        layout.settle_width(&rows, sample.trim_ascii().is_empty());
        if job.has_paths() {
            layout.path = Some(layout.settle_path(&rows, guesses)?);
        }
        layout.key = layout.path.unwrap_or(0);
        layout.settle_numbers(if guesses { &rows } else { &[] })?;
        if let Some(bag) = &job.flags.rank.bag {
            layout.settle_tuples(layout.index(bag)?, &rows, job);
        }
        layout.settle_used(job);

        let lines = layout.titles.iter().chain(&layout.header).map(|row| row.cell(layout.key));
        let asked = layout
            .needs
            .all
            .iter()
            .filter(|column| column.number().is_none())
            .map(|column| column.as_str().as_bytes());
        let names = layout
            .names
            .iter()
            .map(Vec::as_slice)
            .chain(asked)
            .chain([&b"path"[..]])
            .filter(|_| !flags.no_header);
        layout.suspects = Suspects::new(lines.chain(names).chain(layout.total_labels()));
        Ok(layout)
    }

    /// `--header` speaks of the first file only: later ones may be the rest of one that was split.
    fn clues(&self, is_first: bool) -> Clues<'_> {
        Clues {
            flags: &self.flags,
            forced: self.flags.header && is_first,
            needs: &self.needs,
            separator: &self.separator,
            key: self.key,
        }
    }

    /// Takes the titles and the header out of `rows`, and names the columns.
    fn settle_header(&mut self, rows: &mut Vec<Row>, guesses: bool) -> Result<()> {
        let is_midway = task::is_task() && task::starts_midway();
        match if is_midway { Verdict::NoHeader } else { self.clues(true).judge(rows) } {
            Verdict::NoHeader => {}
            Verdict::Header(index) => {
                self.titles.extend(rows.drain(..index));
                let header = rows.remove(0);
                rows.retain(|row| row.names() != header.names());
                self.header = Some(header);
            }
            Verdict::Doubt(index) => {
                let Row { raw, line, .. } = &rows[index];
                let comment = if raw.starts_with(b"#") { ", or --comment '#'" } else { "" };
                bail!(
                    "line {}: {} could be a header or a record; give --header or --no-header{comment}",
                    line + 1,
                    quote(raw)
                );
            }
            Verdict::TitleAlone => {
                bail!(
                    "{} looks like a title, but no header follows; skip it with --title, or give --no-header if it is a record",
                    quote(&rows[0].raw)
                );
            }
        }
        let listed = header::listed_names(&self.flags);
        let written = self.header.as_ref().map(Row::names);
        let serves = |names: &Vec<Vec<u8>>| {
            self.needs.all.iter().all(|column| {
                column.number().is_some()
                    || names.iter().any(|name| name == column.as_str().as_bytes())
            })
        };
        // Other tasks do not see this header, so it may not name anything.
        let written = written.filter(|_| guesses || self.flags.pinned);
        self.names = written.clone().filter(serves).or(listed).or(written).unwrap_or_default();
        Ok(())
    }

    fn settle_width(&mut self, rows: &[Row], is_empty: bool) {
        let fewest = if self.flags.greedy_path {
            rows.iter().map(|row| row.cells.len()).min()
        } else {
            None
        };
        let wide_enough =
            rows.iter().map(|row| row.cells.len()).filter(|&len| len >= self.needs.width);
        let has_columns = rows.iter().any(|row| row.cells.len() > 1);
        let usual = sample::mode(wide_enough.filter(|&len| len > 1 || !has_columns))
            .map(|(width, _)| width);
        let named = self
            .header
            .as_ref()
            .map(|header| header.names().len())
            .or(Some(self.names.len()))
            .filter(|&len| len > 0);
        self.width = match (self.flags.fields, named, usual) {
            (Some(fields), ..) => fields.into(),
            // Some programs end the header with a delimiter, or the records, or both.
            (None, Some(named), Some(usual))
                if usual > named
                    && self.header.as_ref().is_some_and(|header| header.cells.len() == usual) =>
            {
                usual
            }
            (None, Some(named), Some(usual))
                if usual > named && rows.iter().all(|row| row.names().len() <= named) =>
            {
                usual
            }
            (None, Some(named), _) => named,
            // No record will come, so any column will do.
            (None, None, None) if is_empty => u16::MAX.into(),
            (None, None, usual) => fewest
                .filter(|&len| len >= self.needs.width.max(2))
                .or(usual)
                .or(rows.first().map(|row| row.cells.len()))
                .unwrap_or(2),
        };
    }

    fn settle_tuples(&mut self, bag: usize, rows: &[Row], job: &Job) {
        let lengths = rows
            .iter()
            .filter_map(|row| tuples(row.cell(bag).into()))
            .flatten()
            .map(|tuple| tuple.bytes().split_str(",").count());
        self.tuple_fields =
            self.tuple_fields.or(job.flags.rank.usual_tuple_fields).or(lengths.min());
    }

    /// The header as it is written.
    pub fn header_line(&self) -> Option<&[u8]> {
        self.header.as_ref().map(|header| &header.raw[..])
    }

    /// Writes the layout into a job's options, so that tasks that see other lines read them alike.
    pub fn pin(&self, settings: &mut Settings) {
        settings.set("pinned", true);
        settings.set("delimiter", delimiter::name(self.dialect.delimiter));
        settings.set("fields", self.width as i64);
        settings.set(
            "decimal",
            self.mark
                .to_possible_value()
                .map(|mark| mark.get_name().to_owned())
                .unwrap_or_default(),
        );
        let sign = |(column, sign): &(Option<usize>, Vec<u8>)| {
            column.map_or(String::new(), |index| format!("{}:", index + 1)) + &to_text(sign)
        };
        settings.set("currency", self.currencies.iter().map(sign).collect::<Vec<_>>());
        settings
            .set("title", self.titles.iter().map(|title| to_text(&title.raw)).collect::<Vec<_>>());
        if let Some(header) = &self.header {
            settings.set("header-line", to_text(&header.raw));
        }
        if let Some(fields) = self.tuple_fields.filter(|_| !self.tuples_are_greedy) {
            settings.set("usual-tuple-fields", fields as i64);
        }
    }
}

/// A column that the job asks for by a name that only a header could give it.
pub fn unnamed_column(job: &Job) -> Option<ColumnName> {
    let named = Needs::of(job).all.into_iter().find(|column| column.number().is_none());
    named.filter(|_| job.flags.reading.columns.is_none())
}

fn refuse_json(sample: &[u8]) -> Result<()> {
    let mut signs = sample.iter().filter(|byte| !byte.is_ascii_whitespace());
    if let (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b'"')) =
        (signs.next(), signs.next())
    {
        bail!("this is JSON; turn it into CSV or TSV first, for example with jq and @csv");
    }
    Ok(())
}
