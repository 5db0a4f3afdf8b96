//! Lines of any form, whose columns are the named groups of a regex.

mod steps;

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::input::Sample;
use pathroll_common::path::PathRules;
use pathroll_common::pattern::Regex;
use pathroll_common::plan::Reading;
use pathroll_common::simd::Padded;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::Fault;

use super::named;
use super::parsed::{self, Cell, CellKind, LineSyntax};
use super::traits::Request;
use steps::Steps;

pub struct RegexSyntax {
    regex: Regex,
    /// The group of each column that is read.
    groups: Vec<usize>,
    steps: Option<Steps>,
    comment: Option<String>,
    titles: Vec<Vec<u8>>,
}

fn regex(reading: &Reading) -> &Regex {
    reading.regex.as_ref().expect("a job with --regex")
}

/// The named groups, each with its number.
fn named_groups(regex: &Regex) -> impl Iterator<Item = (usize, &str)> {
    regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)))
}

impl LineSyntax for RegexSyntax {
    const FORMAT: (&str, &str) = ("lines that match a regex", "the options say so");

    fn columns(request: &Request, sample: &Sample) -> Result<Columns> {
        let names =
            named_groups(regex(&request.reading)).map(|(_, name)| name.to_lowercase().into_bytes());
        let columns = Columns { has_lists: false, ..named::columns(names.collect(), request)? };
        Ok(parsed::with_kinds::<Self>(columns, request, sample))
    }

    fn new(reading: &Reading, _: &Columns, used: &[usize]) -> Self {
        let regex = regex(reading).clone();
        let named: Vec<_> = named_groups(&regex).map(|(group, _)| group).collect();
        let groups: Vec<_> = used.iter().map(|&column| named[column]).collect();
        let (comment, titles) = (reading.fields.comment.clone(), reading.heading.titles.clone());
        Self { steps: Steps::new(regex.as_str(), &groups), regex, groups, comment, titles }
    }

    #[inline]
    fn skips(&self, line: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|mark| line.trim_ascii_start().starts_with_str(mark))
            || self.titles.iter().any(|title| title == line)
    }

    fn reader<'a>(
        &'a self,
        _: &'a PathRules,
        _: &'a Bump,
    ) -> impl FnMut(Padded<'a>, &mut [Cell<'a>]) -> Result<(), Fault> {
        let mut found = self.regex.capture_locations();
        move |line, cells| {
            if self.steps.as_ref().is_some_and(|steps| steps.read(line, cells).is_some()) {
                return Ok(());
            } else if self.regex.captures_read(&mut found, line.bytes()).is_none() {
                return Err(Fault::bad(format!(
                    "{} does not match the regex",
                    quote(line.bytes())
                )));
            }
            for (cell, &group) in cells.iter_mut().zip(&self.groups) {
                let (start, end) = found.get(group).unwrap_or_default();
                *cell = Cell { text: line.slice(start, end), kind: CellKind::Text };
            }
            Ok(())
        }
    }
}
