//! What a job's lines say of its options, and whether some lines contradict them.
//!
//! Stored signatures depend on every spelling in this file.

use super::jobs::{Expectation, Merge, PathColumn, Rank, RankedRows, Rollup, Scan};
use super::spec::MeasureSpec;
use crate::bail_data;
use crate::end_mark::is_mark;
use crate::error::Result;
use crate::expression::{ColumnName, Let};
use crate::input::{Sample, lines};
use crate::line::{Digests, Origin, Schema, digest};
use crate::measure::{Answer, COUNT, top::TOP};
use crate::path::PathOptions;

impl Rollup {
    /// The schema of this job's lines, whose numbers carry these currency signs.
    pub fn schema(&self, currencies: &[String]) -> Schema {
        let mut arguments: Vec<_> =
            self.measures.iter().map(MeasureSpec::canonical).chain(lets(&self.scan)).collect();
        arguments.extend(self.inclusive.then(|| "inclusive".to_owned()));
        let keys = keys_digest(&self.scan, None);
        let digests =
            Digests { arguments: digest(&arguments), keys, currencies: digest(currencies) };
        schema_of(&self.measures, digests)
    }
}

impl Rank {
    /// The schema of this job's lines, whose numbers carry these currency signs.
    pub fn schema(&self, currencies: &[String]) -> Schema {
        let by = match &self.rows {
            RankedRows::Records { by } | RankedRows::Bag { by: Some(by), .. } => by.as_str(),
            RankedRows::Bag { by: None, .. } => "bag",
        };
        let values: Vec<_> = self.values.iter().map(ColumnName::as_str).collect();
        let parent =
            if let PathColumn::Named(column) = &self.scan.path { Some(column) } else { None };
        let order = format!("{by} {} {}", self.ascending, values.join(","));
        let digests = Digests {
            arguments: digest(&[order].into_iter().chain(lets(&self.scan)).collect::<Vec<_>>()),
            keys: keys_digest(&self.scan, parent),
            currencies: digest(currencies),
        };
        let parameter = self.top.map(|top| top.to_string()).unwrap_or_default();
        schema_of(&[MeasureSpec { parameter, ..MeasureSpec::bare(&TOP) }], digests)
    }
}

fn lets(scan: &Scan) -> impl Iterator<Item = String> {
    scan.lets.iter().map(|Let { name, value }| format!("let {name}={value}"))
}

fn schema_of(measures: &[MeasureSpec], digests: Digests) -> Schema {
    let kinds = measures.iter().map(|measure| (measure.kind, measure.parameter.clone())).collect();
    Schema::new(kinds, Origin::Pathroll(digests)).expect("parameters that were checked")
}

fn keys_digest(scan: &Scan, group_by_parent: Option<&ColumnName>) -> String {
    let PathOptions {
        separator,
        reverse,
        max_depth,
        min_depth,
        under,
        strip,
        parent,
        keep_empty,
        url,
        request_line,
        decode,
        lowercase,
        escaped: _,
        rooted: _,
        rewrites,
        trim,
        fold_ids,
        include,
        exclude,
        stop_at,
    } = scan.paths.options();
    let switches = [
        ("reverse", reverse),
        ("parent", parent),
        ("keep-empty", keep_empty),
        ("url", url),
        ("request-line", request_line),
        ("lowercase", lowercase),
        ("trim", trim),
        ("fold-ids", fold_ids),
    ];
    let in_any_order = |list: &[String]| {
        let mut list = list.to_vec();
        list.sort();
        (!list.is_empty()).then(|| list.join("\n"))
    };
    let rewrites: Vec<_> =
        rewrites.iter().map(|(regex, text)| format!("{regex}\0{text}")).collect();
    let values = [
        ("separator", separator.clone().filter(|separator| separator != "/")),
        ("max-depth", max_depth.map(|depth| depth.to_string())),
        ("min-depth", min_depth.filter(|&depth| depth > 0).map(|depth| depth.to_string())),
        ("strip", strip.filter(|&levels| levels > 0).map(|levels| levels.to_string())),
        ("under", in_any_order(under)),
        ("directory-if", scan.directory_if.as_ref().map(ToString::to_string)),
        ("decode", decode.map(|decode| decode.to_string())),
        ("group-by-parent", group_by_parent.map(ToString::to_string)),
        ("rewrite", (!rewrites.is_empty()).then(|| rewrites.join("\n"))),
        ("include", in_any_order(include)),
        ("exclude", in_any_order(exclude)),
        ("stop-at", stop_at.clone()),
    ];
    let switches = switches.into_iter().filter(|(_, set)| **set).map(|(name, _)| name.to_owned());
    let values = values.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    let groups = (scan.groups.iter()).map(|group| {
        format!("{}({})", group.period.map(|it| it.to_string()).unwrap_or_default(), group.column)
    });
    digest(&switches.chain(values).chain(groups).collect::<Vec<_>>())
}

impl Expectation {
    /// Expects all that the signature of `schema` says, but for its currencies.
    pub fn of(schema: &Schema) -> Self {
        let digests = match &schema.origin {
            Origin::Pathroll(digests) => Some(digests),
            Origin::Foreign => None,
        };
        let kinds = schema.measures.iter().map(|(kind, parameter)| (kind.code, parameter.clone()));
        Self {
            may_be_foreign: digests.is_none(),
            is_rank: schema.is_rank(),
            kinds: Some(kinds.collect()),
            arguments: digests.map(|digests| digests.arguments.clone()),
            keys: digests.map(|digests| digests.keys.clone()),
        }
    }
}

impl Merge {
    /// The schema of the lines that `sample` starts with, unless it contradicts the options.
    pub fn schema(&self, sample: &Sample) -> Result<Schema> {
        let Some(line) = lines(&sample.text).find(|line| !line.is_empty() && !is_mark(line)) else {
            return Ok(self.schema_of_no_lines());
        };
        let checked = Schema::of_line(line).and_then(|schema| self.check(&schema).map(|()| schema));
        checked.map_err(|error| error.in_file(&sample.name).at_line(1))
    }

    /// Even an empty result has a header.
    fn schema_of_no_lines(&self) -> Schema {
        let top = self.expected.kinds.iter().flatten().next().map(|(_, top)| top.clone());
        let measures = match &self.measures[..] {
            _ if self.expected.is_rank => {
                &[MeasureSpec { parameter: top.unwrap_or_default(), ..MeasureSpec::bare(&TOP) }]
            }
            [] => &[MeasureSpec::bare(&COUNT)],
            named => named,
        };
        schema_of(measures, Digests::default())
    }

    fn check(&self, lines: &Schema) -> Result<()> {
        fn contradicts<T: PartialEq>(expected: &Option<T>, found: &Option<T>) -> bool {
            expected.is_some() && expected != found
        }
        if lines.origin == Origin::Foreign {
            return self.check_foreign(lines);
        }
        let (expected, found) = (&self.expected, Expectation::of(lines));
        let differing = if expected.is_rank && !found.is_rank {
            "job"
        } else if contradicts(&expected.kinds, &found.kinds)
            || contradicts(&expected.arguments, &found.arguments)
        {
            "measures"
        } else if contradicts(&expected.keys, &found.keys) {
            "groups or path options"
        } else {
            return Ok(());
        };
        bail_data!(
            "the lines were made with other {differing} than the options give; give the mapper's options, or none"
        )
    }

    fn check_foreign(&self, lines: &Schema) -> Result<()> {
        let are_sums = self.measures.len() == lines.measures.len()
            && self.measures.iter().all(|measure| measure.kind.answer == Answer::Additive);
        if !self.expected.may_be_foreign {
            bail_data!(
                "the line has no signature: merge reads results that were stored with --partial"
            );
        } else if self.expected.is_rank || !(self.measures.is_empty() || are_sums) {
            bail_data!(
                "the line has no signature, so it holds plain sums, which the options contradict; give no measures"
            );
        }
        Ok(())
    }
}
