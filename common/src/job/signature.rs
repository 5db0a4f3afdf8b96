//! What a job's lines say of its options, and whether some lines contradict them.

use anyhow::Result;

use super::{ColumnName, Decode, Job, JobKind, MeasureSpec, PathFlags, RankFlags};
use crate::line::{Digests, Schema, digest};

impl Job {
    /// The schema of this job's lines, whose numbers carry these currency signs.
    pub fn schema(&self, currencies: &[String]) -> Schema {
        let digests = Digests {
            measures: self.measures_digest(),
            keys: self.keys_digest(),
            currencies: digest(currencies),
        };
        let measures =
            self.measures.iter().map(|measure| (measure.kind, measure.parameter.clone())).collect();
        Schema::new(measures, Some(digests)).expect("parameters that were checked")
    }

    /// Stored signatures depend on these spellings.
    fn measures_digest(&self) -> String {
        let RankFlags { by, ascending, values, bag, .. } = &self.flags.rank;
        if self.kind != JobKind::Rank {
            return digest(&self.measures.iter().map(MeasureSpec::canonical).collect::<Vec<_>>());
        }
        let by = by.as_ref().map_or(if bag.is_some() { "bag" } else { "2" }, ColumnName::as_str);
        let values: Vec<_> = values.iter().map(ColumnName::as_str).collect();
        digest(&[format!("{by} {ascending} {}", values.join(","))])
    }

    /// Stored signatures depend on these spellings.
    fn keys_digest(&self) -> String {
        let PathFlags {
            separator,
            reverse,
            max_depth,
            min_depth,
            under,
            strip,
            parent,
            directory_if,
            keep_empty,
            url,
            request_line,
            decode,
            lowercase,
        } = &self.flags.paths;
        let switches = [
            ("reverse", reverse),
            ("parent", parent),
            ("keep-empty", keep_empty),
            ("url", url),
            ("request-line", request_line),
            ("lowercase", lowercase),
        ];
        let text = |value: Option<&dyn std::fmt::Display>| value.map(ToString::to_string);
        let values = [
            ("separator", separator.clone().filter(|separator| separator != "/")),
            ("max-depth", max_depth.map(|depth| depth.to_string())),
            ("min-depth", min_depth.filter(|&depth| depth > 0).map(|depth| depth.to_string())),
            ("strip", strip.filter(|&levels| levels > 0).map(|levels| levels.to_string())),
            ("under", under.clone()),
            ("directory-if", text(directory_if.as_ref().map(|condition| condition as _))),
            (
                "decode",
                decode.map(|decode| {
                    if decode == Decode::Form { "form" } else { "percent" }.to_owned()
                }),
            ),
            (
                "group-by-parent",
                text(self.flags.rank.group_by_parent.as_ref().map(|column| column as _)),
            ),
        ];
        let mut options: Vec<_> = switches
            .into_iter()
            .filter(|(_, set)| **set)
            .map(|(name, _)| name.to_owned())
            .collect();
        options.extend(
            values.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))),
        );
        options.extend(
            self.groups()
                .iter()
                .map(|group| format!("{}({})", group.period.unwrap_or_default().0, group.column)),
        );
        digest(&options)
    }

    /// The schema of the lines that `sample` starts with, unless it contradicts the options.
    pub fn schema_of_lines(&self, sample: &[u8]) -> Result<Schema> {
        let Some(line) = crate::input::lines(sample).find(|line| !line.is_empty()) else {
            return Ok(self.schema(&[]));
        };
        let schema = Schema::of_line(line)?;
        self.check_lines(&schema)?;
        Ok(schema)
    }

    /// Options that were left out contradict nothing.
    fn check_lines(&self, lines: &Schema) -> Result<()> {
        let ours = self.schema(&[]);
        let (Some(ours_digests), Some(theirs)) = (&ours.digests, &lines.digests) else {
            return self.check_plain_lines(lines);
        };
        let kinds = |schema: &Schema| {
            schema
                .measures
                .iter()
                .map(|(kind, parameter)| (kind.code, parameter.clone()))
                .collect::<Vec<_>>()
        };
        let has = |option: &str| self.settings.0.contains_key(option);
        let is_rank = self.kind == JobKind::Rank;
        let names_kinds = self.names_measures() || (is_rank && has("top"));
        let names_arguments = self.names_measures()
            || (is_rank && ["by", "ascending", "values"].into_iter().any(has));
        let names_keys = !ours_digests.keys.is_empty() && (self.has_paths() || has("group-by"));
        let differing = if is_rank && !lines.is_rank() {
            "job"
        } else if (names_kinds && kinds(&ours) != kinds(lines))
            || (names_arguments && ours_digests.measures != theirs.measures)
        {
            "measures"
        } else if names_keys && ours_digests.keys != theirs.keys {
            "groups or path options"
        } else {
            return Ok(());
        };
        anyhow::bail!(
            "the lines were made with other {differing} than the options give; give the mapper's options, or none"
        )
    }

    fn check_plain_lines(&self, lines: &Schema) -> Result<()> {
        let sums = self
            .measures
            .iter()
            .all(|measure| measure.kind.answer == crate::measure::Answer::Additive);
        if self.kind == JobKind::Merge {
            anyhow::bail!(
                "the line has no signature: merge reads results that were stored with --partial"
            );
        } else if self.kind == JobKind::Rank
            || (self.names_measures() && (!sums || self.measures.len() != lines.measures.len()))
        {
            anyhow::bail!(
                "the line has no signature, so it holds plain sums, which the options contradict; give no measures"
            );
        }
        Ok(())
    }
}
