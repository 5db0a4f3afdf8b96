//! What the columns of a result are: from its header, the job's options, or its first row.

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{escaped, quote};
use pathroll_common::input::lines;
use pathroll_common::job::Job;
use pathroll_common::measure::{Answer, KINDS};
use pathroll_common::present::{SCOPES, json};
use pathroll_common::usage;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::text::shown;

pub struct Measure {
    pub name: String,
    /// `Additive` also where nothing says otherwise; the numbers may still disprove it.
    pub answer: Answer,
}

pub struct Shape {
    pub is_json: bool,
    pub header: Option<Vec<u8>>,
    pub groups: Vec<String>,
    pub measures: Vec<Measure>,
}

fn cells(line: &[u8]) -> Vec<&[u8]> {
    line.split_str("\t").collect()
}

pub fn is_header(line: &[u8]) -> bool {
    line.ends_with_str(SCOPES[2]) && line.contains_str("path\t") && line.contains_str(SCOPES[1])
}

impl Shape {
    pub fn new(sample: &[u8], job: &Job) -> Result<Self> {
        let mut rows: Vec<_> =
            lines(sample).filter(|line| !line.is_empty()).map(<[u8]>::to_vec).collect();
        let is_json = rows
            .first()
            .is_some_and(|row| row.starts_with(b"{\"") && !row.trim_end().contains(&b'\t'));
        let header = if is_json {
            let members: serde_json::Map<_, _> =
                serde_json::from_slice(&rows[0]).context("line 1")?;
            for row in &mut rows {
                let _ = json_to_tsv(&std::mem::take(row), row);
            }
            Some(bstr::join("\t", members.keys().map(|name| escaped(name.as_bytes()))))
        } else {
            rows.iter().position(|row| is_header(row)).map(|at| rows.remove(at))
        };
        let is_named = job.names_measures();
        let first = header.as_ref().or(rows.first()).map(|line| cells(line)).unwrap_or_default();
        let groups = match &header {
            Some(_) => first.iter().position(|name| name == b"path"),
            None if first.is_empty() => Some(job.groups().len()),
            None if is_named => first.len().checked_sub(1 + 3 * job.measures.len()),
            None if !job.groups().is_empty() => Some(job.groups().len()),
            None => (0..first.len())
                .find(|&at| first[at].starts_with(b"/") && (first.len() - at) % 3 == 1)
                .or(Some((first.len() - 1) % 3)),
        };
        let count = |groups: usize| match first.len().saturating_sub(groups + 1) {
            _ if first.is_empty() => Some(job.measures.len()),
            cells => Some(cells / 3).filter(|&count| {
                cells % 3 == 0 && count > 0 && (!is_named || count == job.measures.len())
            }),
        };
        let Some((groups, count)) = groups.and_then(|groups| Some((groups, count(groups)?))) else {
            bail!(
                "line 1: {} is no row of a roll-up{}, which has its groups, a path, and three cells for each measure",
                quote(&first.join(&b'\t')),
                if is_named { " with these options" } else { "" }
            );
        };
        ensure!(
            first.last().is_none_or(|last| !last.starts_with(b"@1")),
            "these are lines for the reducer; make a result of them with merge"
        );

        let written = |at: usize| header.as_ref().map(|_| shown(first[at]).into_owned());
        let measure = |index: usize| {
            let (total, spec) =
                (groups + 3 * index + 3, job.measures.get(index).filter(|_| is_named));
            let name = written(total).map(|name| name.trim_end_matches(SCOPES[2]).to_owned());
            let mut totals = rows.iter().filter_map(|row| row.split_str("\t").nth(total));
            let is_text = totals
                .find(|cell| !cell.is_empty())
                .is_some_and(|cell| Decimal::decode(cell).is_none());
            let answer = match (spec, &name) {
                (Some(spec), _) => spec.kind.answer,
                _ if is_text => Answer::Text,
                (None, name) => {
                    name.as_deref().and_then(answer_by_name).unwrap_or(Answer::Additive)
                }
            };
            let name =
                name.or(spec.map(|spec| shown(&escaped(spec.name().as_bytes())).into_owned()));
            Measure { name: name.unwrap_or_else(|| format!("measure_{}", index + 1)), answer }
        };
        let group = |index: usize| {
            let given = job
                .groups()
                .get(index)
                .map(|group| shown(&escaped(group.name().as_bytes())).into_owned());
            written(index).or(given).unwrap_or_else(|| format!("group_{}", index + 1))
        };
        let (groups, measures) =
            ((0..groups).map(group).collect(), (0..count).map(measure).collect());
        Ok(Self { is_json, groups, measures, header })
    }

    /// The measures that are numbers.
    pub fn numeric(&self) -> impl Iterator<Item = usize> {
        (0..self.measures.len()).filter(|&index| self.measures[index].answer != Answer::Text)
    }

    /// The measure that `--measure` names.
    pub fn choose(&self, wanted: Option<&str>) -> Result<usize> {
        let is_wanted = |&index: &usize| {
            wanted.is_none_or(|wanted| {
                wanted.eq_ignore_ascii_case(&self.measures[index].name)
                    || wanted.parse() == Ok(index + 1)
            })
        };
        let names: Vec<_> =
            self.numeric().map(|index| self.measures[index].name.as_str()).collect();
        match self.numeric().find(is_wanted) {
            Some(index) => Ok(index),
            None if names.is_empty() => {
                bail!("no measure of this result is a number, so there is nothing to show")
            }
            None => usage!(
                "--measure {} is no measure with numbers; there are {}",
                wanted.unwrap_or(""),
                names.join(", ")
            ),
        }
    }

    /// Whether the rows of two results can be compared cell by cell.
    pub fn matches(&self, other: &Self) -> bool {
        let are_named = self.header.is_some() && other.header.is_some();
        (self.groups.len(), self.measures.len()) == (other.groups.len(), other.measures.len())
            && (!are_named || self.header == other.header)
    }
}

/// A name such as `mean_size` starts with its measure's flag.
fn answer_by_name(name: &str) -> Option<Answer> {
    let flags = format!("{}-", name.replace('_', "-"));
    let kinds = KINDS.iter().filter(|kind| flags.starts_with(&format!("{}-", kind.flag)));
    kinds.max_by_key(|kind| kind.flag.len()).map(|kind| kind.answer)
}

/// Appends the row that a JSON line stands for.
pub fn json_to_tsv(line: &[u8], row: &mut Vec<u8>) -> Result<()> {
    struct Cells<'a>(&'a mut Vec<u8>);

    impl<'de> Visitor<'de> for Cells<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a row as an object")
        }

        fn visit_map<Members: MapAccess<'de>>(
            self,
            mut members: Members,
        ) -> Result<(), Members::Error> {
            while let Some((IgnoredAny, value)) = members.next_entry::<_, &RawValue>()? {
                match value.get() {
                    "null" => {}
                    text if text.starts_with('"') => json::restore(
                        &serde_json::from_str::<String>(text).map_err(serde::de::Error::custom)?,
                        self.0,
                    ),
                    number => self.0.extend_from_slice(number.as_bytes()),
                }
                self.0.push(b'\t');
            }
            self.0.pop();
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(line.to_str()?);
    parser.deserialize_map(Cells(row))?;
    Ok(parser.end()?)
}
